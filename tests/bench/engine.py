"""Benchmarks of the engine on the cores at hand.

    engine.py STAGECRAFT [PART...] [--rounds N]

A machine's speed drifts, so each table runs its rows in turn, round after round, and gives the median of each row's
ratio to the first row of the same round. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

RECIPE = "--lr 0.01 --momentum 0.9 --weight-decay 5e-4 --no-eval --backend cpu --json"
PASSES = {"forward", "backward", "input gradient", "weight gradient"}
WARM_UP_STEPS = 2


@dataclass(frozen=True)
class Row:
    label: str
    options: str
    cores: int = 2
    processes: int = 1
    first_core: int = 0


@dataclass
class Run:
    result: dict[str, Any]
    steps: list[list[dict[str, Any]]]  # the slices of each traced step after warm-up

    @property
    def rate(self) -> float:
        return float(self.result["samples_per_second"])

    def median(self, seconds_in: Callable[[list[dict[str, Any]]], float]) -> float:
        return statistics.median(seconds_in(step) for step in self.steps)


class Bench:
    def __init__(self, executable: str, rounds: int) -> None:
        self.executable, self.rounds = executable, rounds

    def train(self, row: Row) -> Run:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[row.first_core :][: row.cores]))
        launcher = ["mpiexec", "-n", str(row.processes)] if row.processes > 1 else []
        with tempfile.TemporaryDirectory() as folder:
            words = [self.executable, "train", *RECIPE.split(), *row.options.split(), "--out", folder]
            done = subprocess.run(["taskset", "-c", cores, *launcher, *words], capture_output=True, check=False)
            if done.returncode:
                sys.exit(done.stderr.decode())
            steps = defaultdict(list)
            for event in json.loads(Path(folder, "trace.json").read_text())["traceEvents"]:
                if event["ph"] == "X" and event["args"]["step"] > WARM_UP_STEPS:
                    steps[event["args"]["step"]].append(event)
        return Run(json.loads(done.stdout), list(steps.values()))

    def compare(self, title: str, rows: list[Row]) -> list[list[Run]]:
        """Prints a line for each row, and returns each row's runs."""
        print(f"\n{title}\n{'':44}{'samples/s':>10}{'ratio':>8}{'range':>14}{'predicted':>11}", flush=True)
        rounds = [[self.train(row) for row in rows] for _ in range(self.rounds)]
        runs = [list(column) for column in zip(*rounds, strict=True)]
        for row, own in zip(rows, runs, strict=True):
            ratios = ratios_of(own, runs[0], lambda run: run.rate)
            predicted = runs[0][0].result["predicted_step_seconds"] / own[0].result["predicted_step_seconds"]
            print(
                f"{row.label:44}{statistics.median(run.rate for run in own):10.1f}{statistics.median(ratios):8.2f}"
                f"{min(ratios):7.2f} to {max(ratios):.2f}{predicted:10.2f}"
            )
        return runs


def ratios_of(runs: list[Run], baselines: list[Run], figure: Callable[[Run], float]) -> list[float]:
    return [figure(run) / figure(baseline) for run, baseline in zip(runs, baselines, strict=True)]


def verdict(text: str, met: bool) -> bool:
    print(f"{text}: {'met' if met else 'MISSED'}")
    return met


def scaling(bench: Bench) -> bool:
    def computing(run: Run) -> float:
        return run.median(lambda step: sum(it["dur"] for it in step if it["cat"] in PASSES))

    model, two = "resnet18 --steps 5", "--devices 2 --stages 2 --micro-batches 8"
    rows = [Row("one core, the planner's micro-batches", f"{model} --devices 1", cores=1)]
    rows += [Row(f"two stages, {it}", f"{model} {two} --schedule {it}") for it in ("1f1b", "zb-h1")]
    rows.append(Row("two stages, the planner's choice", f"{model} --devices 2 --stages 2 --replicas 1"))
    together, apart = bench.compare("ResNet-18 on one-core devices", rows)[1:3]
    shares = []
    for _ in range(bench.rounds):
        with ThreadPoolExecutor() as pool:
            independent = sum(run.rate for run in pool.map(bench.train, [rows[0], replace(rows[0], first_core=1)]))
        shares.append(bench.train(rows[-1]).rate / independent)
    share = statistics.median(shares)
    print(f"The planner's two stages over two runs of one core at once: {min(shares):.0%} to {max(shares):.0%}")
    extra = statistics.median(ratios_of(apart, together, computing)) - 1
    fast = verdict(f"Two stages reach {share:.0%} of two independent cores; the target is 90%", share >= 0.9)
    return verdict(f"Gradients apart take {extra:+.1%} of compute; the limit is +5%", extra <= 0.05) and fast


def reduction(bench: Bench) -> bool:
    def tail(step: list[dict[str, Any]]) -> float:
        last_pass: float = max(it["ts"] + it["dur"] for it in step if it["cat"] in PASSES)
        last_reduction: float = max(it["ts"] + it["dur"] for it in step if it["cat"] == "reduce")
        return max(0.0, last_reduction - last_pass) / 1e3

    model = "resnet18 --batch 32 --steps 8 --devices 2 --stages 1 --replicas 2 --micro-batches 2"
    ways = {
        "after the backward pass": "--no-overlap",
        "in buckets during it": "",
        "and on 2 streams": "--sync-streams 2",
    }
    rows = [Row(label, f"{model} {options}", processes=2) for label, options in ways.items()]
    runs = bench.compare("ResNet-18 at batch 32, gradients reduced between two MPI processes", rows)
    for row, own in zip(rows, runs, strict=True):
        print(f"{row.label:44}{statistics.median(run.median(tail) for run in own):10.1f} ms after the last pass")
    return True


def streams(bench: Bench) -> bool:
    model = "resnet20 --steps 24 --devices 1 --micro-batches 8 --schedule 1f1b"
    rows = [Row("1 stream", f"{model} --stages 1 --layer-streams 1")]
    rows += [Row(f"{count} stage streams", f"{model} --stages {count} --stage-streams {count}") for count in (2, 4)]
    rows += [Row(f"{count} layer streams", f"{model} --stages 1 --layer-streams {count}") for count in (2, 4)]
    one, *others = bench.compare("ResNet-20 on one device of two cores", rows)
    least = min(statistics.median(ratios_of(runs, one, lambda run: run.rate)) for runs in others[2:])
    model = "googlenet --batch 4 --micro-batches 1 --steps 16 --devices 1 --stages 1"
    rows = [Row("1 stream", f"{model} --layer-streams 1"), Row("2 layer streams", f"{model} --layer-streams 2")]
    bench.compare("GoogLeNet at batch 4 on the same", [*rows, Row("the planner's choice", model)])
    return verdict(f"The slowest layer streams reach {least:.2f} of one stream; the target is 0.95", least >= 0.95)


def memory(bench: Bench) -> bool:
    print("\nResNet-18, a process for each stage: peak resident MiB of each process")
    for count in (1, 2, 4):
        options = f"resnet18 --steps 2 --micro-batches 8 --schedule 1f1b --devices {count} --stages {count}"
        peaks = bench.train(Row("", options, processes=count)).result["peak_process_bytes"]
        print(f"{count} stage{'s' if count > 1 else ' '}", *(f"{peak / 2**20:7.0f}" for peak in peaks))
    return True


def main() -> int:
    parts = {part.__name__: part for part in (scaling, reduction, streams, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("executable")
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("The benchmarks need two cores.")
    bench = Bench(arguments.executable, arguments.rounds)
    met = [parts[name](bench) for name in arguments.parts or parts]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
