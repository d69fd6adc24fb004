"""Exports a Transformers model without its weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from stagecraft._export.agreement import is_close
from stagecraft._export.examples import Example
from stagecraft._export.graphs import Graphs, Modes, save, trace
from stagecraft._hub import models
from stagecraft._hub.job import Job
from stagecraft._hub.source import Source
from stagecraft._problems import Json, diagnose, first_line, refuse

SHORT = 5


@contextmanager
def _without_layer_drop() -> Iterator[None]:
    """BART and its kin skip a layer if `torch.rand([])` is below their rate, even one of 0. No graph can hold that."""
    draw = torch.rand

    def rand(*sizes: Any, **options: Any) -> Any:
        return 1.0 if sizes == ([],) and not options else draw(*sizes, **options)

    torch.rand = rand
    try:
        yield
    finally:
        torch.rand = draw


def _example(inputs: Json, batch: int, config: Any) -> Example:
    tensors = {}
    for name, (kind, shape) in inputs.items():
        tensors[name] = torch.full((batch, *shape), int(name == "attention_mask"), dtype=getattr(torch, kind))
    if "input_ids" in tensors and isinstance(end := getattr(config, "eos_token_id", None), int):
        tensors["input_ids"][:, -1] = end
    return Example((), tensors)


def _short_batch(inputs: Json, length: int, width: int, pad: int, config: Any) -> dict[str, torch.Tensor]:
    """The same two samples of `length` tokens at any `width`, padded on the right."""
    tokens = torch.randint(config.get_text_config().vocab_size, (2, length), generator=torch.Generator().manual_seed(0))
    rows = {"input_ids": (tokens, pad), "labels": (tokens, -100), "attention_mask": (torch.ones_like(tokens), 0)}
    filled = {name: rows.get(name, (torch.zeros_like(tokens), 0)) for name in inputs}
    return {name: torch.nn.functional.pad(it, (0, width - length), value=fill) for name, (it, fill) in filled.items()}


def _pads_freely(model: Any, graphs: Graphs, inputs: Json, pad: int) -> bool:
    """Whether the graph is right at other lengths, and padding changes nothing, so that no split of a batch does."""
    if not all(1 in axes for axes in graphs.open_axes()):
        return False
    model.eval()
    tight, padded = (_short_batch(inputs, SHORT, width, pad, model.config) for width in (SHORT, SHORT + 4))
    try:
        with torch.no_grad():
            wanted, graph = model(**tight).logits, graphs.evaluation.module(check_guards=False)
            results = [graph(**it).logits for it in (tight, padded)]
    except (RuntimeError, IndexError, ValueError, AssertionError):
        return False
    return all(is_close(it[:, :SHORT] if it.dim() == 3 else it, wanted) for it in results)


def export_graph(source: Source, job: Job, study: Json, folder: Path) -> Json:
    model, memory = models.skeleton(source, job)
    for module in model.modules():
        if hasattr(getattr(module, "config", None), "use_cache"):
            module.config.use_cache = False
    inputs, ragged = study["inputs"], study.get("ragged", False)
    sizes = {size for _, shape in inputs.values() for size in shape} | {
        it for p in model.parameters() for it in p.shape
    }
    # An axis is easiest to follow if no other has its size.
    batch = next(it for it in (3, 5, 7, 11, 13, 17, 19, 23) if it not in sizes or it == 23)
    example, modes = _example(inputs, batch, model.config), Modes(model)

    def traced(axes: list[int]) -> Graphs:
        with _without_layer_drop():
            return trace(modes, example, [axes for _ in inputs])

    notes = []
    try:
        graphs = traced([0, 1] if ragged else [0])
        if ragged:
            memory.normal_(0, 0.05, generator=torch.Generator().manual_seed(0))
            ragged = _pads_freely(model, graphs, inputs, study["pad"] or 0)
            graphs = graphs if ragged else traced([0])
    except Exception as error:
        refuse("cannot-export", "{}: torch.export cannot trace it: {}.", source.name, first_line(error))
    if study.get("ragged") and not ragged:
        if study["pads_left"]:
            refuse("pads-left", "{}: needs its padding on the left, which Stagecraft does not do.", source.name)
        notes.append(diagnose("fixed-padding", "The model depends on its length, so all samples are padded alike."))
    if any(getattr(it, "layerdrop", 0) for it in model.modules()):
        notes.append(diagnose("no-layer-drop", "The model's LayerDrop is off: every layer runs in every step."))
    head = models.head_names(model) if job.task.endswith("classification") else []
    save(graphs, folder / "model.pt2", with_weights=False, checked=False)
    return {"ragged": ragged, "head": head, "notes": notes}
