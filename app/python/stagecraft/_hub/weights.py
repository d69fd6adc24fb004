"""Where each of a model's starting tensors lies.

Transformers renames and merges tensors as it loads them. So the model is loaded by Transformers, whose tensors stay
mapped to their files, and each is looked for among the files' by its content. Only the others are written out.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from stagecraft._hub import models
from stagecraft._hub.job import Job
from stagecraft._hub.source import Source
from stagecraft._problems import Json, diagnose, refuse

SAMPLED_ELEMENTS = 16


def _signature(tensor: Tensor) -> tuple[Any, ...]:
    return (*tensor.shape, *tensor.flatten()[:SAMPLED_ELEMENTS].tolist())


def _stored_tensors(source: Source) -> dict[tuple[str, str], Tensor]:
    tensors: dict[tuple[str, str], Tensor] = {}
    for path in (it for it in source.weight_files() if it.suffix == ".safetensors"):
        with safe_open(path, "pt") as file:
            tensors |= {(str(path), name): file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    return tensors


def _pretrained(source: Source, job: Job, kinds: set[Any]) -> tuple[Any, set[str]]:
    """The model, and the names of its parameters that start fresh."""
    config = models.config_for(source, job)
    model, report = models.class_for(config, source, job.task).from_pretrained(
        source.folder,
        config=config,
        dtype=next(iter(kinds)) if len(kinds) == 1 else torch.float32,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    parameters, head = dict(model.named_parameters()), models.head_names(model)
    fresh = {*report["missing_keys"], *(it[0] for it in report["mismatched_keys"])} & set(parameters)
    if lacking := sorted(it for it in fresh if it not in head and ".pooler." not in it):
        refuse(
            "weights-misfit-config",
            "{}: its weights lack '{}', or have it in another size than its config.json. Save or copy it again.",
            *(source.name, lacking[0]),
        )
    if job.head and job.head.new:
        # A head for as many other labels would be loaded.
        layers = [(name, it) for name, it in model.named_modules() if f"{name}.weight" in head]
        name, last = [(name, it) for name, it in layers if isinstance(it, nn.Linear | nn.Conv2d)][-1]
        nn.init.normal_(last.weight, std=getattr(config, "initializer_range", 0.02))
        if last.bias is not None:
            nn.init.zeros_(last.bias)
        fresh |= {f"{name}.{it}" for it, _ in last.named_parameters()}
    return model, fresh


def place_weights(source: Source, job: Job, seed: int, folder: Path) -> Json:
    torch.manual_seed(seed % (1 << 63))
    stored = _stored_tensors(source)
    kinds = {it.dtype for it in stored.values() if it.is_floating_point()}
    model, fresh = _pretrained(source, job, kinds) if source.pretrained else (models.build(source, job), set())
    alike = defaultdict(list)
    for place, tensor in stored.items():
        alike[_signature(tensor)].append(place)
    places, others, seen = {}, {}, set()
    for name, tensor in model.state_dict(keep_vars=True).items():
        if id(tensor) in seen:
            continue
        seen.add(id(tensor))
        found = (it for it in alike[_signature(tensor)] if torch.equal(stored[it].to(tensor.dtype), tensor))
        places[name] = next(found, (str(folder / "others.safetensors"), name))
        if places[name] not in stored:
            others[name] = tensor.detach().clone(memory_format=torch.contiguous_format)
    save_file(others, folder / "others.safetensors")
    modules = sorted({it.rpartition(".")[0] for it in fresh})
    notes = [diagnose("new-head", "The model gets a new head: {}.", ", ".join(modules))] if fresh else []
    return {"places": places, "fresh": sorted(fresh), "notes": notes}
