"""Predicted against measured step time and memory, on two cores.

    prediction.py STAGECRAFT [MODEL...] [--rounds N]

Each run starts with an empty cache, so it is predicted from a profile taken just before it, and never from itself. A
model's plans run in turn, round after round. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from statistics import mean, median, stdev

COMMON = "--batch 64 --lr 0.001 --no-eval --backend cpu --json"
CHOICE = "--devices 2"
REPLICAS = "--devices 2 --stages 1 --replicas 2"
TWO = "--devices 2 --stages 2"
# Per model: the steps of a run, and plans beside the planner's choice.
MODELS = {
    "resnet20": (
        10,
        [
            f"{REPLICAS} --micro-batches 4",
            f"{TWO} --schedule 1f1b --micro-batches 4",
            f"{TWO} --schedule gpipe --micro-batches 4 --recompute",
            "--devices 2 --stages 4 --schedule zb-v --micro-batches 4",
            "--devices 1 --stages 1 --layer-streams 2 --micro-batches 2",
        ],
    ),
    "mobilenet_v2": (
        6,
        [
            f"{REPLICAS} --micro-batches 2",
            f"{TWO} --schedule zb-h1 --micro-batches 4",
            f"{TWO} --schedule gpipe --micro-batches 2",
            "--devices 2 --stages 4 --schedule interleaved --micro-batches 4",
            "--devices 1 --stages 1 --layer-streams 1 --micro-batches 4",
        ],
    ),
    "vit": (
        8,
        [
            f"{REPLICAS} --micro-batches 8 --no-overlap",
            f"{TWO} --schedule 1f1b --micro-batches 8",
            f"{TWO} --schedule zb-h1 --micro-batches 16",
            "--devices 1 --stages 2 --stage-streams 2 --layer-streams 1 --schedule 1f1b --micro-batches 4",
            "--devices 3 --stages 2 --replicas 2,1 --schedule 1f1b --micro-batches 8",
        ],
    ),
    "gpt": (
        8,
        [
            f"{REPLICAS} --micro-batches 2 --optimizer adamw",
            f"{TWO} --schedule gpipe --micro-batches 8",
            f"{TWO} --schedule 1f1b --micro-batches 4 --recompute",
            "--devices 2 --stages 4 --schedule zb-v --micro-batches 8",
            "--devices 2 --stages 4 --stage-streams 2 --schedule 1f1b --micro-batches 8",
        ],
    ),
}
STEP_TARGET, MEMORY_TARGET, CHOICE_TARGET = 0.05, 0.10, 0.05


@dataclass
class Run:
    seconds: float
    step_error: float
    memory_error: float  # of the fullest device


def train(executable: str, options: str) -> Run:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    with tempfile.TemporaryDirectory() as folder:
        momentum = "" if "adamw" in options else "--momentum 0.9"
        words = [
            "taskset",
            "-c",
            cores,
            executable,
            "train",
            *f"{options} {momentum} {COMMON}".split(),
            "--out",
            f"{folder}/run",
        ]
        done = subprocess.run(words, env=os.environ | {"XDG_CACHE_HOME": folder}, capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    result = json.loads(done.stdout)
    return Run(
        result["step_seconds"],
        result["predicted_step_seconds"] / result["step_seconds"] - 1,
        max(result["predicted_peak_memory_bytes"]) / max(result["peak_memory_bytes"]) - 1,
    )


def spread_of(runs: list[Run]) -> float:
    seconds = [run.seconds for run in runs]
    return stdev(seconds) / mean(seconds)


def memory_error_of(runs: list[Run]) -> float:
    return max((run.memory_error for run in runs), key=abs)


def measure(executable: str, model: str, rounds: int) -> list[list[Run]]:
    """Prints a line for each plan, and returns each plan's runs, the planner's choice first."""
    steps, plans = MODELS[model]
    plans = [CHOICE, *plans]
    table = [[train(executable, f"{model} --steps {steps} {plan}") for plan in plans] for _ in range(rounds)]
    runs = [list(column) for column in zip(*table, strict=True)]
    print(f"\n{'step':>8}{'spread':>8}{'error':>7}{'bias':>8}{'memory':>8}  {model}")
    for plan, own in zip(plans, runs, strict=True):
        print(
            f"{median(it.seconds for it in own) * 1e3:5.0f} ms{spread_of(own):8.1%}"
            f"{mean(abs(it.step_error) for it in own):7.1%}{mean(it.step_error for it in own):+8.1%}"
            f"{memory_error_of(own):+8.1%}  {plan}",
            flush=True,
        )
    return runs


def behind_the_best(runs: list[list[Run]]) -> float:
    """By the median of the ratios within a round."""
    return max(median(a.seconds / b.seconds for a, b in zip(runs[0], other, strict=True)) for other in runs) - 1


def verdict(text: str, figure: float, target: float) -> bool:
    print(f"{text}: {figure:.1%}; the target is {target:.1%}: {'met' if figure <= target else 'MISSED'}")
    return figure <= target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("executable")
    parser.add_argument("models", nargs="*", choices=MODELS)
    parser.add_argument("--rounds", type=int, default=3, choices=range(2, 100), metavar="N")
    arguments = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("The benchmark needs two cores.")
    models = {it: measure(arguments.executable, it, arguments.rounds) for it in arguments.models or MODELS}
    plans = [own for runs in models.values() for own in runs]
    spread = mean(map(spread_of, plans))
    print(f"\n{len(plans)} plans; identical runs spread by {spread:.1%} (standard deviation over mean)")
    print(f"Bias of the step time, as the median error: {median(it.step_error for own in plans for it in own):+.1%}")
    step_error = mean(abs(it.step_error) for own in plans for it in own)
    met = [verdict("Mean error of the step time", step_error, max(STEP_TARGET, 1.5 * spread))]
    met.append(verdict("Largest error of peak memory", max(abs(memory_error_of(it)) for it in plans), MEMORY_TARGET))
    for model, runs in models.items():
        target = max(CHOICE_TARGET, 1.5 * mean(map(spread_of, runs)))
        met.append(verdict(f"The choice for {model} is behind the best plan by", behind_the_best(runs), target))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
