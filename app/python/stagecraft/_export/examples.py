"""A model's arguments, and the same at other sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from stagecraft._problems import StagecraftError


@dataclass
class Example:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @staticmethod
    def of(given: Any) -> Example:
        if isinstance(given, Mapping):
            example = Example((), dict(given))
        else:
            example = Example(tuple(given) if isinstance(given, tuple | list) else (given,), {})
        if not any(it.dim() for it in example.tensors()):
            raise StagecraftError("The example has no tensor with a batch axis. Give a batch of the model's inputs.")
        # torch.export fixes any size of 1.
        return example.with_batch(max(2, example.batch))

    def tensors(self) -> list[Tensor]:
        return [it for it in pytree.tree_leaves((self.args, self.kwargs)) if isinstance(it, Tensor)]

    @property
    def batch(self) -> int:
        return next(len(it) for it in self.tensors() if it.dim())

    def is_batched(self, tensor: Tensor) -> bool:
        return tensor.dim() > 0 and len(tensor) == self.batch

    def changed(self, change: Callable[[Tensor], Tensor]) -> Example:
        """With a tensor of its own for each argument, since torch.export merges inputs that share one."""
        return Example(*pytree.tree_map_only(Tensor, lambda it: change(it).detach().clone(), (self.args, self.kwargs)))

    def with_batch(self, batch: int) -> Example:
        return self.changed(lambda it: _cycled(it, 0, batch) if self.is_batched(it) else it)

    def with_sizes(self, axes: list[list[int]], old: int, new: int) -> Example:
        """`axes` has, for each tensor, those that change if their size is `old`."""
        remaining = iter(axes)

        def resized(tensor: Tensor) -> Tensor:
            for axis in next(remaining):
                tensor = _cycled(tensor, axis, new) if tensor.shape[axis] == old else tensor
            return tensor

        return self.changed(resized)


def _cycled(tensor: Tensor, axis: int, size: int) -> Tensor:
    return tensor.index_select(axis, torch.arange(size, device=tensor.device) % tensor.shape[axis])
