"""Export PyTorch models for Stagecraft, train them in pipelines, and load the results."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from stagecraft._commands import evaluate, plan, predict, train
from stagecraft._problems import StagecraftError

if TYPE_CHECKING:
    from torch import nn

__all__ = ["StagecraftError", "evaluate", "export", "load", "plan", "predict", "train"]

# Importing PyTorch takes seconds, which a command that finds its work in the cache must not spend.


def export(model: nn.Module, example: Any, path: str | os.PathLike[str]) -> None:
    """Writes a .pt2 file with the model's training and evaluation graphs, and checks them against the model.

    `example` is a batch: a tensor, a tuple of arguments, or a mapping of keyword arguments. The batch size and the
    sequence length stay open where the model allows it. Raises StagecraftError if the graphs would give other outputs
    or gradients than the model.
    """
    from stagecraft._export.checked import export_checked

    export_checked(model, example, path)


def load(model: nn.Module, run: str | os.PathLike[str]) -> nn.Module:
    """Puts a run's trained weights into the model, and returns it. LoRA adapters are merged into their layers.

    `run` is a run's folder, or one of its weight files or checkpoints.
    """
    from stagecraft._trained import load_trained, weights_file

    load_trained(model, weights_file(run))
    return model
