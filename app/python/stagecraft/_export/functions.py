"""torch.export records only the forward pass of an autograd.Function. These put plain operators in its place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.utils.checkpoint import CheckpointFunction


class _Context:
    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.needs_input_grad = tuple(isinstance(it, Tensor) and it.is_floating_point() for it in arguments)
        self.saved_tensors: tuple[Tensor, ...] = ()

    def save_for_backward(self, *tensors: Tensor) -> None:
        self.saved_tensors = tensors

    def set_materialize_grads(self, _: bool) -> None:
        pass


def _by_slopes(function: Any, arguments: tuple[Any, ...]) -> Tensor | None:
    """For a backward pass that multiplies each element's gradient by a slope, as gradient reversal and
    straight-through estimators do: the result is y + (x - x.detach()) * slope. None if the shapes rule that out."""
    context = _Context(arguments)
    detached = tuple(it.detach() if isinstance(it, Tensor) else it for it in arguments)
    if function.setup_context is Function.setup_context:
        result = function.forward(context, *detached)
    else:
        result = function.forward(*detached)
        function.setup_context(context, detached, result)
    if not isinstance(result, Tensor) or not result.is_floating_point():
        return None
    slopes = function.backward(context, torch.ones_like(result))
    for argument, slope in zip(arguments, slopes if isinstance(slopes, tuple) else (slopes,), strict=False):
        if slope is None:
            continue
        if argument.shape != result.shape:
            return None
        result = result + (argument - argument.detach()) * slope.detach()
    return result


@contextmanager
def _applying(replacement: Callable[[Any, tuple[Any, ...]], Any]) -> Iterator[None]:
    """A function for which `replacement` gives None runs as it is."""
    original = Function.__dict__["apply"]

    def apply(function: Any, *arguments: Any, **keywords: Any) -> Any:
        result = None if keywords else replacement(function, arguments)
        return original.__func__(function, *arguments, **keywords) if result is None else result

    Function.apply = classmethod(apply)
    try:
        yield
    finally:
        Function.apply = original


@contextmanager
def plain_functions(slopes: bool, seen: set[str]) -> Iterator[None]:
    """Reentrant checkpoints just call their function. The names of all other functions are added to `seen`."""

    def replacement(function: Any, arguments: tuple[Any, ...]) -> Any:
        if function is CheckpointFunction:
            return arguments[0](*arguments[2:])
        seen.add(function.__name__)
        return _by_slopes(function, arguments) if slopes else None

    with _applying(replacement):
        yield
