"""Transformers' configurations, classes and tokenizers. A model's own code is never run."""

from typing import Any

import torch
import transformers
from torch import nn
from transformers.initialization import no_init_weights

from stagecraft._hub.job import Job
from stagecraft._hub.source import Source
from stagecraft._problems import first_line, refuse

AUTO_CLASSES = {
    "causal-lm": ("CausalLM", "CAUSAL_LM"),
    "masked-lm": ("MaskedLM", "MASKED_LM"),
    "seq2seq": ("Seq2SeqLM", "SEQ_TO_SEQ_CAUSAL_LM"),
    "classification": ("SequenceClassification", "SEQUENCE_CLASSIFICATION"),
    "token-classification": ("TokenClassification", "TOKEN_CLASSIFICATION"),
    "image-classification": ("ImageClassification", "IMAGE_CLASSIFICATION"),
}
NO_LIMIT = 1 << 20


def read_config(source: Source) -> Any:
    settings = source.settings()
    if settings.get("quantization_config"):
        refuse("quantised-model", "{}: is quantised, and cannot be trained. Give its unquantised version.", source.name)
    if "pretrained_cfg" in settings:
        config = transformers.TimmWrapperConfig.from_dict(settings)
    elif settings.get("model_type") in transformers.CONFIG_MAPPING:
        config = transformers.CONFIG_MAPPING[settings["model_type"]].from_dict(settings)
    else:
        refuse(
            "unknown-architecture",
            "{}: Transformers {} has no architecture '{}', and Stagecraft never runs a model's own code. Upgrade "
            "Transformers, or load the model yourself and give it to stagecraft.export.",
            *(source.name, transformers.__version__, settings.get("model_type")),
        )
    # Any other value may name a kernel to download.
    is_eager = "eager" in (settings.get("attn_implementation"), settings.get("_attn_implementation"))
    config._attn_implementation = "eager" if is_eager else None
    config._experts_implementation = None
    return config


def _classes(config: Any, task: str) -> tuple[Any, ...]:
    mapping = getattr(transformers, f"MODEL_FOR_{AUTO_CLASSES[task][1]}_MAPPING")
    found = mapping.get(type(config), ())
    return tuple(found) if isinstance(found, tuple | list) else (found,)


def named_task(config: Any) -> str | None:
    """That of the class which the config names."""
    named = config.architectures or []
    tasks = sorted(AUTO_CLASSES, key=lambda it: it != "seq2seq")
    return next((task for task in tasks if any(it.__name__ in named for it in _classes(config, task))), None)


def language_task(config: Any, source: Source) -> str:
    """What the model learns from text without labels."""
    tasks = ("seq2seq", "masked-lm", "causal-lm")
    task = named_task(config)
    task = task if task in tasks else next((it for it in tasks if _classes(config, it)), None)
    if task is None:
        refuse(
            "no-language-model",
            "{}: is no language model or image classifier. Give @data as a .safetensors file of its inputs and labels.",
            source.name,
        )
    return task


def own_labels(config: Any, source: Source, task: str) -> list[str]:
    """Those of the head that it comes with, if that is for this task."""
    has_head = named_task(config) == task or (config.model_type == "timm_wrapper" and config.num_labels > 0)
    return [str(config.id2label[it]) for it in sorted(config.id2label)] if has_head else []


def position_limit(config: Any, tokenizer: Any = None) -> int:
    limits = [getattr(config.get_text_config(), "max_position_embeddings", None)]
    limits.append(getattr(tokenizer, "model_max_length", None))
    return min([NO_LIMIT, *(int(it) for it in limits if it and it > 0)])


def config_for(source: Source, job: Job) -> Any:
    config = read_config(source)
    if job.head:
        config.id2label = dict(enumerate(job.head.labels))
        config.label2id = {name: index for index, name in enumerate(job.head.labels)}
        config.problem_type = job.head.problem
    if job.pad_token is not None:
        config.pad_token_id = job.pad_token
    return config


def class_for(config: Any, source: Source, task: str) -> Any:
    if task == "own":
        classes = tuple(getattr(transformers, it) for it in config.architectures or [] if hasattr(transformers, it))
    else:
        classes = _classes(config, task)
    if not classes:
        refuse(
            "no-such-head", "{}: Transformers has no {} head for it. Give another @task or model.", source.name, task
        )
    # Of DeiT's two classifiers, one is for inference only.
    return classes[0]


def build(source: Source, job: Job) -> Any:
    """In float32, with its usual initialisation."""
    config = config_for(source, job)
    return class_for(config, source, job.task)._from_config(config, dtype=torch.float32)


def skeleton(source: Source, job: Job) -> tuple[Any, torch.Tensor]:
    """The model with real buffers, but with all its parameters in one piece of untouched memory, which is returned."""
    hook = nn.modules.module.register_module_parameter_registration_hook(
        lambda _module, _name, it: None if it.is_meta else nn.Parameter(it.to("meta"), it.requires_grad)
    )
    try:
        with no_init_weights():
            model = build(source, job)
    finally:
        hook.remove()
    model.tie_weights()
    memory = torch.empty(max(it.numel() for it in model.parameters()))
    filled = {
        id(it): nn.Parameter(memory[: it.numel()].view(it.shape).to(it.dtype), it.requires_grad)
        for it in model.parameters()
    }
    for module in model.modules():
        module._parameters.update({name: filled[id(it)] for name, it in module._parameters.items() if it is not None})
    return model, memory


def head_names(model: Any) -> list[str]:
    """Of the parameters outside the pretrained body."""
    body = model.base_model
    if model.config.model_type == "timm_wrapper":
        head = {id(it) for it in body.get_classifier().parameters()}
    elif body is model:
        head = {id(it) for name, it in model.named_parameters() if name.startswith(("lm_head.", "classifier."))}
    else:
        head = {id(it) for it in model.parameters()} - {id(it) for it in body.parameters()}
    return [name for name, it in model.named_parameters() if id(it) in head]


def has_tokenizer(source: Source) -> bool:
    return any("preprocessor" not in it.name for it in source.companions())


def read_tokenizer(source: Source, task: str) -> Any:
    if not has_tokenizer(source):
        refuse(
            "no-tokenizer",
            "{}: has no tokenizer. Save one into its folder, or give @data as a .safetensors file of input_ids and "
            "labels.",
            source.name,
        )
    # Words that come one by one have lost the space that byte-level tokenizers mark their start with.
    options = {"add_prefix_space": True} if task == "token-classification" else {}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            source.folder, config=read_config(source), trust_remote_code=False, **options
        )
    except (OSError, ValueError) as error:
        refuse("bad-tokenizer", "{}: its tokenizer cannot be read: {}.", source.name, first_line(error))
    if tokenizer.pad_token is None and tokenizer.eos_token is not None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer
