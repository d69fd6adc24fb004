"""The models of the published training steps that the fit uses, exported on the meta device."""

# mypy: disable-error-code="import-not-found"

import csv
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import timm
import torch
import torchvision

# Exporting is slow, so a sample serves: one in so many of each library's models, by a hash of the name.
ONE_IN = {"timm": 8, "torchvision": 3}
MOST_MILLIONS = 120
Row = dict[str, str]


def export(row: Row, path: Path) -> None:
    """Writes nothing if today's library has no such model, or another under that name."""
    timm.layers.set_fused_attn(False)
    if row["library"] == "timm" and not timm.is_model(row["model"]):
        return
    model = (timm.create_model if row["library"] == "timm" else torchvision.models.get_model)(row["model"]).to("meta")
    millions = sum(it.numel() for it in model.parameters()) / 1e6
    if row["params_m"] and abs(millions / float(row["params_m"]) - 1) > 0.01:
        return
    example = torch.empty(2, 3, *[int(row["image_size"])] * 2, device="meta")
    torch.export.save(torch.export.export(model, (example,), dynamic_shapes=[{0: torch.export.Dim.AUTO}]), path)


def exported_models(data: Path, cache: Path) -> Iterator[Path]:
    """Each file is named LIBRARY-MODEL-SIZE.pt2."""
    with (data / "calibration/training.tsv").open() as table:
        rows = {f"{it['library']}-{it['model']}-{it['image_size']}": it for it in csv.DictReader(table, delimiter="\t")}
    # The models that the estimates are judged on are in that table too, some under several names.
    with (data / "one_gpu.tsv").open() as table:
        judged = {it["model"] for it in csv.DictReader(table, delimiter="\t")}
    for name, row in rows.items():
        if any(it in row["model"] for it in judged):
            continue
        if zlib.crc32(row["model"].encode()) % ONE_IN[row["library"]] or float(row["params_m"] or 0) > MOST_MILLIONS:
            continue
        path = cache / f"{name}.pt2"
        try:
            if not path.exists():
                export(row, path)
        except (RuntimeError, AssertionError, ValueError) as error:
            print(f"{name} does not export: {str(error).splitlines()[0]}", file=sys.stderr)
        if path.exists():
            yield path
