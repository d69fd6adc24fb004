"""A run's weights, put into a live model. docs/formats.md has their names."""

import json
import os
import zlib
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn

from stagecraft._problems import StagecraftError


def weights_file(run: str | os.PathLike[str]) -> Path:
    """A run that has not ended in order has its newest weights in a checkpoint."""
    path = Path(run)
    if path.is_file():
        return path
    if not (path / "status.json").is_file():
        raise StagecraftError(f"{path} is neither a run's folder nor a file of weights. Check the path.")
    if json.loads((path / "status.json").read_bytes())["state"] in ("finished", "stopped"):
        return path / "weights.safetensors"
    checkpoints = sorted(path.glob("checkpoints/step-*.safetensors"))
    if not checkpoints:
        raise StagecraftError(f"{path} has neither weights nor a checkpoint yet. Train it further.")
    return checkpoints[-1]


def saved_tensors(path: Path) -> dict[str, Tensor]:
    """With those of a checkpoint's shards. They are mapped, not read."""
    with safe_open(path, "pt") as file:
        saved = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no mapping)
    progress = json.loads(saved["stagecraft/progress"].numpy().tobytes()) if "stagecraft/progress" in saved else {}
    folder = path.parent / "checkpoints" if path.name == "best.safetensors" else path.parent
    for shard in map(Path, progress.get("shards", [])):
        place = folder / shard.parent.name / shard.name
        if not place.is_file():
            raise StagecraftError(f"{path} needs its shard {place}. Copy the run's whole folder.")
        saved = saved_tensors(place) | saved
    return saved


def _checksum(tensor: Tensor) -> int:
    plain = tensor.detach().cpu()
    return zlib.crc32((plain.float() if plain.is_floating_point() else plain).contiguous().numpy())


def _merged(weight: Tensor, down: Tensor, up: Tensor, scale: float, transposed: bool) -> Tensor:
    change = up.flatten(1) @ down.flatten(1) * scale
    return weight.detach().cpu().float() + (change.T if transposed else change).reshape(weight.shape)


def load_trained(model: nn.Module, path: Path) -> None:
    """The model is changed only if all fits."""
    own = model.state_dict(keep_vars=True)
    saved = saved_tensors(path)
    covered = set()
    for name in [it for it in own if f"{it}/checksum" in saved]:
        if _checksum(own[name]) != saved[f"{name}/checksum"].item():
            raise StagecraftError(
                f"{path} holds only what the run trained, and the model's '{name}' is not the one that the run began "
                "with. Load the starting weights first."
            )
        covered.add(id(own[name]))
    for name in [it for it in own if f"{it}/lora" in saved]:
        down, up = (saved.pop(f"{name.removesuffix('weight')}lora_{it}.weight") for it in "AB")
        scale, transposed = saved[f"{name}/lora"].tolist()
        saved[name] = _merged(saved.get(name, own[name]), down, up, scale, bool(transposed))
    tensors = {name: it for name, it in saved.items() if "/" not in name}
    for name, tensor in tensors.items():
        if name not in own or own[name].shape != tensor.shape:
            raise StagecraftError(f"The model has no '{name}' of shape {list(tensor.shape)}, as {path} does.")
        covered.add(id(own[name]))
    for name, tensor in own.items():
        if id(tensor) not in covered:
            raise StagecraftError(f"{path} lacks the model's '{name}'. Give the model that the run trained.")
    for name, tensor in tensors.items():
        assign(own[name], tensor)


def assign(tensor: Tensor, value: Tensor) -> None:
    """In the tensor's type and place, and without writing to its memory, which others may share."""
    if tensor.is_meta:
        filled = value.to(tensor.dtype)
        is_parameter = isinstance(tensor, nn.Parameter)
        torch.utils.swap_tensors(tensor, nn.Parameter(filled, tensor.requires_grad) if is_parameter else filled)
    else:
        tensor.data = value.to(tensor.device, tensor.dtype)
