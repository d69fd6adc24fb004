"""What large models need: quick searches, divided memory that is predicted, and speed against PyTorch.

    large.py STAGECRAFT [search] [memory] [speed] [--rounds N] [--python PYTHON]

The exit status is 1 if a target is missed.
"""

# mypy: disable-error-code="import-not-found"

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import torch
from safetensors.torch import save_file
from speed import output_of

SEARCHES = {
    "llama3-70b --machine h100 --devices 64 --batch 1024 --sequence-length 4096": 2,
    "gpt3-175b --machine a100-80gb --devices 3072 --batch 1536": 10,
}
# With each plan's largest share of one device's memory.
DIVIDED = {
    "--devices 4 --stages 1 --replicas 4 --shard-weights": 0.35,
    "--devices 4 --stages 1 --tensor-parallel 4": 0.35,
    "--devices 4 --stages 1 --replicas 4 --shard-optimizer": 1,
    "--devices 4 --stages 2 --replicas 2 --shard-weights --schedule 1f1b": 1,
    "--devices 4 --stages 2 --tensor-parallel 2 --schedule zb-h1": 1,
    "--devices 2 --stages 4 --schedule dualpipe-v": 1,
    "--devices 2 --stages 4 --schedule interleaved-zb": 1,
}
RECOMPUTED = ["--recompute", "--recompute-blocks 8", "--recompute --selective-recompute"]
RIVALS = {
    "fully_shard": "--devices 2 --stages 1 --replicas 2 --shard-weights",
    "parallelize_module": "--devices 2 --stages 1 --tensor-parallel 2",
}
SIZE_KEYS = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")
GIB, MEMORY_ERROR = 2**30, 0.10


def verdict(text: str, holds: bool) -> bool:
    print(f"{text}: {'met' if holds else 'MISSED'}", flush=True)
    return holds


def write_llama(folder: Path, sizes: tuple[int, ...], vocabulary: int, length: int, tied: bool) -> Path:
    config = {"model_type": "llama", "vocab_size": vocabulary, "tie_word_embeddings": tied}
    (folder / "config.json").write_text(json.dumps(config | dict(zip(SIZE_KEYS, sizes, strict=True))))
    tokens = torch.randint(vocabulary, (64, length))
    save_file({"input_ids": tokens, "labels": tokens.clone()}, folder / "data.safetensors")
    return folder / "config.json"


def train(executable: str, config: Path, options: str) -> Any:
    common = f"--optimizer adamw --lr 1e-4 --clip-norm off --no-eval --backend cpu --json {options}".split()
    with tempfile.TemporaryDirectory() as run:
        data = config.with_name("data.safetensors")
        return json.loads(output_of(executable, "train", config, "--data", data, "--out", run, *common))


def search(arguments: argparse.Namespace, _: Path) -> bool:
    met = True
    for options, target in SEARCHES.items():
        seconds, peak = [], 0
        for _round in range(arguments.rounds):
            start = time.perf_counter()
            child = subprocess.Popen([arguments.executable, "plan", *options.split()], stdout=subprocess.DEVNULL)
            _pid, status, usage = os.wait4(child.pid, 0)
            seconds.append(float("inf") if status else time.perf_counter() - start)
            peak = max(peak, usage.ru_maxrss * 1024)
        text = f"plan {options}: {median(seconds):.2f} s of {target}, in {peak / GIB:.2f} GiB of 1"
        met &= verdict(text, median(seconds) <= target and peak < GIB)
    return met


def memory(arguments: argparse.Namespace, folder: Path) -> bool:
    met = True
    alone = "--devices 1 --stages 1 --layer-streams 1"
    # The optimizer's state dominates the first job, and activations the second.
    for sizes, length, batch, plans in (
        ((256, 704, 16, 8, 4), 16, "--batch 4 --micro-batches 4", DIVIDED),
        ((128, 352, 16, 4, 2), 256, "--batch 8 --micro-batches 1", {f"{alone} {it}": 1.0 for it in RECOMPUTED}),
    ):
        config = write_llama(folder, sizes, 2048, length, tied=False)
        whole = max(train(arguments.executable, config, f"{batch} --steps 3 {alone}")["peak_memory_bytes"])
        for plan, target in plans.items():
            result = train(arguments.executable, config, f"{batch} --steps 3 {plan}")
            peak = max(result["peak_memory_bytes"])
            error = max(result["predicted_peak_memory_bytes"]) / peak - 1
            text = f"{plan}: {peak / whole:.2f} of one device's memory, predicted {error:+.1%}"
            met &= verdict(text, peak / whole <= target and abs(error) <= MEMORY_ERROR)
    return met


def speed(arguments: argparse.Namespace, folder: Path) -> bool:
    batch, length, steps = 4, 128, 5
    config = write_llama(folder, (576, 1536, 30, 9, 3), 49152, length, tied=True)
    peer = [arguments.python, Path(__file__).with_name("large_peers.py"), config]
    met = True
    for rival, plan in RIVALS.items():
        options = f"--batch {batch} --steps {steps + 2} {plan}"
        pairs = [
            (
                train(arguments.executable, config, options)["step_seconds"],
                float(output_of(*peer, rival, batch, length, steps)),
            )
            for _ in range(arguments.rounds)
        ]
        ratios = [theirs / ours for ours, theirs in pairs]
        text = (
            f"{plan}: {median(it[0] for it in pairs):.2f} s a step, {median(ratios):.2f} times "
            f"({min(ratios):.2f} to {max(ratios):.2f}) as fast as {rival}"
        )
        met &= verdict(text, median(ratios) > 1)
    return met


def main() -> int:
    parts = {it.__name__: it for it in (search, memory, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("executable")
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", default=sys.executable, help="one with another PyTorch")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](arguments, Path(folder)) for name in arguments.parts or parts]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
