"""Finds the most open export of a model that agrees with it."""

import copy
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch import nn

from stagecraft._export.agreement import difference
from stagecraft._export.examples import Example
from stagecraft._export.functions import plain_functions
from stagecraft._export.graphs import Graphs, Modes, save, trace
from stagecraft._problems import StagecraftError, first_line

LONGEST_TRIED = 8192


def _twin(model: nn.Module) -> nn.Module:
    """A copy that shares the weights' memory, so that the model keeps its modes, buffers and gradients."""
    shared = {id(it): nn.Parameter(it.detach(), it.requires_grad) for it in model.parameters()}
    for module in model.modules():
        # A forward pass scales the rows of such an embedding.
        if getattr(module, "max_norm", None) is not None:
            shared.pop(id(module.weight), None)
    twin = copy.deepcopy(model, shared)
    for module in twin.modules():
        if hasattr(getattr(module, "config", None), "use_cache"):
            module.config.use_cache = False
    return twin


def _openings(example: Example) -> Iterator[list[list[int]]]:
    """The axes to leave open, from the most to none. Rows of tokens and sequences of vectors have a length."""

    def lengths(tensor: Any) -> list[int]:
        return [1, 2] if tensor.dim() == 3 else [1] if tensor.dim() == 2 else []

    tensors = example.tensors()
    if any(it.dim() == 3 or (it.dim() == 2 and not it.is_floating_point()) for it in tensors):
        yield [[0, *lengths(it)] if example.is_batched(it) else [] for it in tensors]
    yield [[0] if example.is_batched(it) else [] for it in tensors]
    yield [[] for _ in tensors]


def other_sizes(graphs: Graphs, example: Example) -> Iterator[Example]:
    """Small ones, and those just outside the range in which the tracer saw the model take the same branches."""
    open_axes = graphs.open_axes()
    trials = set()
    for tensor, symbols in zip(example.tensors(), open_axes, strict=True):
        for axis, symbol in symbols.items():
            old = tensor.shape[axis]
            bounds = [it.range_constraints.get(symbol) for it in (graphs.training, graphs.evaluation)]
            sizes = [3 if old != 3 else 5]
            sizes += [int(it.lower) - 1 for it in bounds if it is not None and it.lower > 2]
            sizes += [int(it.upper) + 1 for it in bounds if it is not None and it.upper < LONGEST_TRIED]
            trials |= {(axis == 0, old, new) for new in sizes}
    for is_batch, old, new in sorted(trials):
        yield example.with_sizes([[it for it in axes if (it == 0) == is_batch] for axes in open_axes], old, new)


def _fault(modes: Modes, graphs: Graphs, example: Example, gradients: bool) -> str | None:
    for training, program in ((True, graphs.training), (False, graphs.evaluation)):
        modes.set(training)
        if found := difference(modes.model, program, example, gradients and training):
            return f"{found} in {'training' if training else 'eval'} mode"
    return None


def _trace_agreeing(modes: Modes, example: Example, axes: list[list[int]], checks: bool) -> Graphs:
    functions: set[str] = set()
    for slopes in (False, True):
        with plain_functions(slopes, functions):
            graphs = trace(modes, example, axes)
        fault = _fault(modes, graphs, example, gradients=True) if checks else None
        if fault is None:
            return graphs
        if not functions:
            break
    cause = (
        f"The backward pass of {', '.join(sorted(functions))} is neither the derivative nor a slope for each element"
        if functions
        else "Backward hooks, and random numbers or state outside PyTorch, leave no trace in a graph"
    )
    raise StagecraftError(f"The export differs from the model: {fault}. {cause}. Write that part with plain operators.")


def _check_replaceable(path: Path) -> None:
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if any(it.endswith("/models/model.json") for it in archive.namelist()):
                return
    raise StagecraftError(f"{path} exists and is no exported model. Choose another name.")


def export_checked(model: nn.Module, given: Any, place: str | os.PathLike[str]) -> None:
    path, example = Path(place).resolve(), Example.of(given)
    _check_replaceable(path)
    modes = Modes(_twin(model))
    checks = not any(it.is_meta for it in model.parameters())
    failure: Exception | None = None
    for axes in _openings(example):
        try:
            graphs = _trace_agreeing(modes, example, axes, checks)
        except StagecraftError:
            raise
        except Exception as error:
            failure = error
            continue
        if checks and any(_fault(modes, graphs, it, gradients=False) for it in other_sizes(graphs, example)):
            continue
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            save(graphs, Path(scratch, "model.pt2"), with_weights=True, checked=checks)
            Path(scratch, "model.pt2").replace(path)
        return
    assert failure is not None
    raise StagecraftError(f"torch.export cannot trace the model: {first_line(failure)}.") from failure
