"""Holds a graph against the model that it was traced from."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from stagecraft._export.examples import Example
from stagecraft._problems import first_line

# A backward pass that clips its gradient shows only under a large one.
GRADIENT_SCALES = (1.0, 1e4)


def is_close(got: Tensor, wanted: Tensor, floor: float = 0) -> bool:
    if got.shape != wanted.shape or not wanted.is_floating_point():
        return bool(torch.equal(got, wanted))
    tolerance = 1e-4 if wanted.element_size() >= 4 else 5e-2
    got, wanted = (it.detach().double().nan_to_num(0, 0, 0) for it in (got, wanted))
    return bool((got - wanted).norm() <= tolerance * (wanted.norm() + floor))


def _outcome(module: nn.Module, example: Example, parameters: dict[str, Any]) -> dict[str, Tensor]:
    """The outputs and the parameters' gradients, by what a message calls them. Buffers are left as they were."""
    buffers = [(it, it.clone()) for it in module.buffers()]
    fresh = example.changed(lambda it: it)
    with torch.random.fork_rng(), torch.set_grad_enabled(True):
        torch.manual_seed(0)
        outputs = [it for it in pytree.tree_leaves(module(*fresh.args, **fresh.kwargs)) if isinstance(it, Tensor)]
        found = {f"output {index}": it.detach().clone() for index, it in enumerate(outputs)}
        roots = [it for it in outputs if it.requires_grad]
        for scale in GRADIENT_SCALES if roots and parameters else ():
            torch.manual_seed(1)
            seeds = [torch.randn(it.shape).to(it) * scale for it in roots]
            for parameter in parameters.values():
                parameter.grad = None
            torch.autograd.backward(roots, seeds, retain_graph=True)
            for name, it in parameters.items():
                gradient = torch.zeros_like(it) if it.grad is None else it.grad.to_dense() / scale
                found[f"the gradient of '{name}'" + (" under a large loss" if scale > 1 else "")] = gradient
    with torch.no_grad():
        for buffer, value in buffers:
            buffer.copy_(value)
    return found


def difference(model: nn.Module, program: ExportedProgram, example: Example, gradients: bool) -> str | None:
    """What differs, if anything does. A size at which the model itself fails shows nothing."""
    parameters = {name: it for name, it in model.named_parameters() if gradients and it.requires_grad}
    try:
        wanted = _outcome(model, example, parameters)
    except (RuntimeError, IndexError, ValueError, AssertionError):
        return None
    try:
        got = _outcome(program.module(check_guards=False), example, parameters)
    except (RuntimeError, IndexError, AssertionError) as error:
        return f"the result, since the graph fails with '{first_line(error)}',"
    # A gradient that is truly 0, as of a bias before BatchNorm, is rounding on both sides.
    floor = 1e-2 * max((float(it.double().norm()) for name, it in wanted.items() if "gradient" in name), default=0)
    for name, value in wanted.items():
        if name not in got or not is_close(got[name], value, floor if "gradient" in name else 0):
            return name
    return None
