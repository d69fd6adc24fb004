"""Training speed and peak memory against PyTorch's, on all the cores at hand.

    speed.py STAGECRAFT [MODEL...] [--rounds N] [--steps N] [--against MODE,MODE] [--bf16] [--python PYTHON]

Both sides train the same model, in turn, round after round. Rates are from the median step. A model's share of the
limit is three times its forward operations, over what the cores can do. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# Of the planner's choice over PyTorch's best: in float32, and in bf16 on a processor that multiplies it.
TARGETS = {
    "llama_135m": (2.2, 1.4),
    "bert_base": (2.2, 1.5),
    "distilgpt2": (2.2, 1.4),
    "vit_small": (2.2, 1.4),
    "resnet50_224": (1.6, 1.3),
    "efficientnet_b0": (2.0, 1.3),
    "convnext_tiny": (2.0, 1.3),
    "resnet18": (2.2, 1.5),
    "resnet34": (1.4, 1.0),
    "resnet50": (2.0, 1.5),
    "vgg16": (1.3, 1.0),
    "mobilenet_v2": (2.0, 1.5),
}
# Of two stages over torch.distributed.pipelining, for the models that are chains.
PIPELINE_TARGETS = {"resnet18": 1.6, "resnet34": 1.6, "resnet50": 1.5, "vgg16": 1.5, "mobilenet_v2": 2.0}
PLANS = {"planned": [], "two stages": ["--stages", "2"]}
RIVALS = {"planned": ("eager", "tuned", "ddp", "compile"), "two stages": ("pipelining",)}
RECIPES = {False: "--lr 0.01 --momentum 0.9 --weight-decay 5e-4", True: "--optimizer adamw --lr 1e-4"}
WARM_UP_STEPS = 2
CORES = len(os.sched_getaffinity(0))

Figures = dict[str, float]


def output_of(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def ours(arguments: argparse.Namespace, folder: str, work: Figures, plan: list[str]) -> Figures:
    options = [f"{folder}/model.pt2", "--data", f"{folder}/data.safetensors", "--batch", work["batch"], *plan]
    options += [*RECIPES[bool(work["adamw"])].split(), "--precision", "bf16" if arguments.bf16 else "fp32"]
    options += ["--devices", CORES, "--backend", "cpu", "--json"]
    # Profiling first leaves the peak to training, not to the profiler.
    output_of(arguments.executable, "profile", *options, "-o", f"{folder}/profile.json")
    flops = 3 * sum(it["flops"] for it in json.loads(Path(folder, "profile.json").read_text())["nodes"])
    limit = CORES * float(output_of(Path(arguments.executable).with_name("bench_kernels"), "limit"))
    with tempfile.TemporaryDirectory() as run:
        options += ["--no-eval", "--steps", WARM_UP_STEPS + arguments.steps, "--out", run]
        result = json.loads(output_of(arguments.executable, "train", *options))
        steps = [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()][WARM_UP_STEPS:]
    rate = statistics.median(it["samples_per_second"] for it in steps)
    return {"rate": rate, "bytes": sum(result["peak_process_bytes"]), "share": rate * flops / limit}


def measure(arguments: argparse.Namespace, name: str) -> list[dict[str, Figures]]:
    peer = [arguments.python, Path(__file__).with_name("peers.py"), name]
    modes = [it for it in arguments.against.split(",") if it != "pipelining" or name in PIPELINE_TARGETS]
    plans = {label: plan for label, plan in PLANS.items() if {*RIVALS[label]} & {*modes}}
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        work = json.loads(output_of(*peer, "export", folder))
        for _ in range(arguments.rounds):
            sides = {label: ours(arguments, folder, work, plan) for label, plan in plans.items()}
            for mode in modes:
                sides[mode] = json.loads(output_of(*peer, mode, arguments.steps, *["--bf16"] * arguments.bf16))
            rounds.append(sides)
    return rounds


def target_of(name: str, plan: str, bf16: bool) -> float:
    if not bf16:
        return TARGETS[name][0] if plan == "planned" else PIPELINE_TARGETS[name]
    return TARGETS[name][1] if plan == "planned" and "avx512_bf16" in Path("/proc/cpuinfo").read_text() else 1


def report(name: str, plan: str, rounds: list[dict[str, Figures]], bf16: bool) -> bool:
    def median(side: str, key: str) -> float:
        return statistics.median(it[side][key] for it in rounds)

    rival = max((mode for mode in RIVALS[plan] if mode in rounds[0]), key=lambda mode: median(mode, "rate"))
    ratios = [it[plan]["rate"] / it[rival]["rate"] for it in rounds]
    target, peaks = target_of(name, plan, bf16), [median(side, "bytes") / 2**20 for side in (plan, rival)]
    holds = statistics.median(ratios) >= target and peaks[0] <= peaks[1]
    print(
        f"{name:16}{plan:11}{median(plan, 'rate'):10.2f}{median(rival, 'rate'):9.2f} {rival:11}"
        f"{statistics.median(ratios):5.2f}{min(ratios):6.2f} to {max(ratios):.2f}{median(plan, 'share'):8.0%}"
        f"{peaks[0]:8.0f}{peaks[1]:9.0f}{target:8.1f} {'met' if holds else 'MISSED'}",
        flush=True,
    )
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("executable")
    parser.add_argument("models", nargs="*", choices=TARGETS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=5, help="timed, after two to warm up")
    parser.add_argument("--against", default="tuned,compile,ddp,pipelining", help="or eager")
    parser.add_argument("--bf16", action="store_true", help="against autocast")
    parser.add_argument("--python", default=sys.executable, help="one with another PyTorch")
    arguments = parser.parse_args()
    print(f"{'':27} samples/s  PyTorch{'':12}ratio{'range':>14}   limit     MiB  PyTorch  target")
    met = True
    for name in arguments.models or TARGETS:
        rounds = measure(arguments, name)
        for plan in filter(rounds[0].__contains__, PLANS):
            met &= report(name, plan, rounds, arguments.bf16)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
