"""A run's weights as a model of Transformers, and as the folders that it loads."""

import shutil
from pathlib import Path
from typing import Any

import transformers
from safetensors import safe_open
from safetensors.torch import save_file

from stagecraft._hub import models
from stagecraft._hub.cache import Cache
from stagecraft._hub.job import Job
from stagecraft._hub.preparation import starting_weights
from stagecraft._hub.source import Source
from stagecraft._problems import Json
from stagecraft._trained import assign, load_trained, saved_tensors


def _read(path: str, name: str) -> Any:
    with safe_open(path, "pt") as file:
        return file.get_tensor(name)


def trained_model(request: Json, source: Source, job: Job) -> Any:
    """The run's weights, over those that it started from if it has left any out."""
    model, _ = models.skeleton(source, job)
    if any(it.endswith("/checksum") and "stagecraft/" not in it for it in saved_tensors(Path(request["weights"]))):
        state = model.state_dict(keep_vars=True)
        places = starting_weights(source, job, request["recipe"]["seed"], Cache(request["cache"]))["places"]
        for name, place in places.items():
            assign(state[name], _read(*place))
    load_trained(model, Path(request["weights"]))
    if (source.folder / "generation_config.json").is_file() and model.can_generate():
        model.generation_config = transformers.GenerationConfig.from_pretrained(source.folder)
    return model.eval()


def _save_preprocessing(source: Source, job: Job, folder: Path) -> None:
    if job.task == "image-classification":
        from stagecraft._hub import images

        # timm's settings are a part of its config.
        if job.processor or (images.has_processor(source) and "pretrained_cfg" not in source.settings()):
            images.read_processor(source, job).save_pretrained(folder)
    elif job.length and models.has_tokenizer(source):
        models.read_tokenizer(source, job.task).save_pretrained(folder)
    else:
        for path in source.companions():
            shutil.copyfile(path, folder / path.name)


def save(request: Json) -> Json:
    """Fills the folder `model`, and adds the tokenizer or processor to `adapter` if there is that."""
    source, job = Source.of(request), Job.of(request["settled"]["job"])
    folder, adapter = Path(request["model"]), request["adapter"]
    if adapter:
        _save_preprocessing(source, job, Path(adapter))
    if request["refers_to_base"]:
        shutil.copytree(adapter, folder, dirs_exist_ok=True)
        return {}
    model = trained_model(request, source, job)
    if model.config.model_type == "timm_wrapper":
        # Under timm's own names, which both libraries read.
        model.config.save_pretrained(folder)
        tensors = {name: it.contiguous() for name, it in model.timm_model.state_dict().items()}
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    else:
        model.save_pretrained(folder)
    _save_preprocessing(source, job, folder)
    return {}
