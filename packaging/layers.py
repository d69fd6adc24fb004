"""layers.py ROOT QT_INCLUDE: fails if a source under ROOT includes what packaging/layers.txt does not allow it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LIBRARIES = {
    "LibTorch": r"(ATen|c10|torch)/.*",
    "CUDA": r"(cuda|nccl|cudnn|cublas).*",
    "MPI": r"mpi\.h",
    "Qt": r"Q.*",
}


def read_layers(text: str) -> dict[str, set[str]]:
    """For each layer, all that it may use."""
    layers = {name: {name} for name in LIBRARIES} | {"QtWidgets": {"QtWidgets", "Qt"}}
    for name, used in re.findall(r"^([^#\s]+):(.*)", text, re.MULTILINE):
        layers[name] = {name}.union(*(layers[other] for other in used.split()))
    return layers


def layer_of(path: str, layers: dict[str, set[str]], widgets: Path) -> str | None:
    if (widgets / path).exists():
        return "QtWidgets"
    library = next((name for name, pattern in LIBRARIES.items() if re.fullmatch(pattern, path)), None)
    return library or max((name for name in layers if f"{path}/".startswith(f"{name}/")), key=len, default=None)


def faults(root: Path, widgets: Path) -> Iterator[str]:
    layers = read_layers((root / "packaging/layers.txt").read_text())
    for file in sorted(file for top in ("app", "core", "kernels") for file in (root / top).rglob("*")):
        if file.suffix not in (".h", ".cpp", ".cu", ".inc"):
            continue
        path = file.relative_to(root).as_posix()
        own = layer_of(path, layers, widgets)
        if own is None:
            yield f"{path} is in no layer"
            continue
        for header in re.findall(r'^#include ["<]([^">]+)', file.read_text(), re.MULTILINE):
            used = layer_of(header, layers, widgets)
            if used is not None and used not in layers[own]:
                yield f"{path} includes {header}, but {own} may not use {used}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), Path(sys.argv[2]) / "QtWidgets")) or 0)
