"""A model's two graphs, and the file that holds them. docs/formats.md has its layout."""

from __future__ import annotations

import io
import json
import warnings
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram

from stagecraft._export.examples import Example


@dataclass
class Graphs:
    training: ExportedProgram
    evaluation: ExportedProgram
    ties: list[list[str]]

    def open_axes(self) -> list[dict[int, Any]]:
        """For each input tensor, the symbol of each axis that has stayed open in both graphs."""

        def of(program: ExportedProgram) -> list[dict[int, Any]]:
            names = program.graph_signature.user_inputs
            values = [it.meta["val"] for it in program.graph.nodes if it.op == "placeholder" and it.name in names]
            shapes = [it.shape for it in values if isinstance(it, Tensor)]
            return [{axis: n.node.expr for axis, n in enumerate(it) if _is_open(n)} for it in shapes]

        pairs = zip(of(self.training), of(self.evaluation), strict=True)
        return [{axis: symbol for axis, symbol in own.items() if axis in other} for own, other in pairs]


def _is_open(size: Any) -> bool:
    return isinstance(size, torch.SymInt) and bool(size.node.expr.free_symbols)


class Modes:
    """A model that is in training mode keeps the modules that its owner has put in eval mode so."""

    def __init__(self, model: nn.Module) -> None:
        if not model.training:
            model.train()
        self.model, self.in_training = model, [(it, it.training) for it in model.modules()]

    def set(self, training: bool) -> None:
        self.model.train(training)
        for module, flag in self.in_training if training else ():
            module.training = flag


def trace(modes: Modes, example: Example, axes: list[list[int]]) -> Graphs:
    """`axes` has, for each of the example's tensors, those that are to stay open if they can."""
    programs = []
    for training in (False, True):
        modes.set(training)
        shapes = torch.export.ShapesCollection()
        for tensor, its_axes in zip(example.tensors(), axes, strict=True):
            shapes[tensor] = dict.fromkeys(its_axes, Dim.AUTO)
        with torch.enable_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            programs.append(torch.export.export(modes.model, example.args, example.kwargs, dynamic_shapes=shapes))
    names = defaultdict(list)
    for name, tensor in modes.model.state_dict(keep_vars=True).items():
        names[id(tensor)].append(name)
    return Graphs(programs[1], programs[0], [it for it in names.values() if len(it) > 1])


def _write(program: ExportedProgram, file: Any, with_weights: bool) -> None:
    program.example_inputs = None  # they are the user's data
    for name, tensor in () if with_weights else list(program.state_dict.items()):
        blank = torch.empty_like(tensor, device="meta")
        is_parameter = isinstance(tensor, nn.Parameter)
        program.state_dict[name] = nn.Parameter(blank, tensor.requires_grad) if is_parameter else blank
    torch.export.save(program, file)


def save(graphs: Graphs, path: Path, *, with_weights: bool, checked: bool) -> None:
    """The graphs are of no more use afterwards."""

    def is_same(a: Any, b: Any) -> bool:
        alike = isinstance(a, Tensor) and isinstance(b, Tensor) and (a.dtype, a.shape) == (b.dtype, b.shape)
        return alike and (a.is_meta or torch.equal(a, b))

    constants = graphs.evaluation.constants
    shared = [name for name, it in graphs.training.constants.items() if is_same(it, constants.get(name))]
    notes = {"format": "stagecraft-export", "version": 1, "ties": graphs.ties, "shared": shared, "checked": checked}
    evaluation = io.BytesIO()
    _write(graphs.evaluation, evaluation, with_weights=False)
    _write(graphs.training, path, with_weights)
    with zipfile.ZipFile(path, "a") as whole, zipfile.ZipFile(evaluation) as part:
        root = whole.namelist()[0].partition("/")[0]
        whole.writestr(f"{root}/stagecraft/notes.json", json.dumps(notes))
        for name in part.namelist():
            whole.writestr(f"{root}/stagecraft/evaluation/{name.partition('/')[2]}", part.read(name))
