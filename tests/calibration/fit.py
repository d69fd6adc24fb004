"""Fits the constants of the estimates to published measurements, and prints core/estimate/fitted.cpp.

    fit.py PROGRAMS DATA CACHE

PROGRAMS has stagecraft and fit_constants. DATA has calibration/*.tsv, one_gpu.tsv and clusters.tsv. CACHE keeps the
exported models and their profiles. The errors go to standard error.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path

from models import exported_models


def profile(programs: Path, model: Path, out: Path, *options: str) -> None:
    """For its graph: the fit estimates the costs anew."""
    if out.exists():
        return
    words = [str(programs / "stagecraft"), "profile", str(model), "--machine", "a100-80gb", "-o", str(out), *options]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"{model.name} is left out: {done.stderr.strip()}", file=sys.stderr)


def profile_gpts(programs: Path, data: Path, cache: Path) -> None:
    keys = {"n_layer": "layers", "n_embd": "hidden", "n_head": "heads", "vocab_size": "vocab", "n_positions": "seq"}
    with (data / "clusters.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            config = {key: int(row[column]) for key, column in keys.items()}
            (cache / "config.json").write_text(
                json.dumps({"model_type": "gpt2", "attn_implementation": "eager"} | config)
            )
            out = cache / f"gpt-{'-'.join(map(str, config.values()))}.json"
            profile(programs, cache / "config.json", out, "--sequence-length", row["seq"])


def main(programs: Path, data: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    for model in exported_models(data, cache):
        profile(programs, model, model.with_suffix(".json"))
    profile_gpts(programs, data, cache)
    return subprocess.run([programs / "fit_constants", data, cache], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
