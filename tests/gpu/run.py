#!/usr/bin/env python3
"""Builds Stagecraft on a machine with GPUs, checks it, measures it against PyTorch, and prints one table.

On a machine with a network, once:

    tests/gpu/run.py gather

Take the sources and build/gpu-kit along. The GPU machine needs PyTorch 2.10 or later, a CUDA toolkit of the same major
version and g++ 12 or later, but no network, conda, CMake, Qt or MPI. There, with the Python that has PyTorch:

    python tests/gpu/run.py [PART...]

    build     the headless trainer and the GPU's tests, in build/gpu
    doctor    what Stagecraft finds of the GPUs
    verify    a matrix of plans against one device
    zoo       the zoo's gradients against the CPU's, and whether a run resumes bit for bit
    tests     random plans against the CPU; the kernels against float64, plainly and under compute-sanitizer
    sizes     ResNet-50 at 224 pixels, ViT-B/16 and GPT-2 in bf16 against eager PyTorch
    streams   ResNet-18, -34 and -50 at 32 pixels, with streams and CUDA graphs, against eager PyTorch
    groups    pipelines of ResNet-50 and VGG-16 on 2, 4 and 8 GPUs against DDP and PyTorch's pipelining
    compiled  the models of `sizes` against torch.compile
    kernels   each convolution kernel against cuDNN

Without a PART all run. What needs more GPUs than there are is skipped. CUDA_VISIBLE_DEVICES, CUDA_HOME and CXX choose
the GPUs, the toolkit and the compiler. The exit status is 1 if a row failed or ran out of time, and 2 for bad input.
"""

import argparse
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import benchmarks
import checks
import kit
from session import PASSED, ROOT, Refusal, Session

from build import build, find_torch

# The most telling first, each with its weight in the sharing of time. What a part does not use goes to those after it.
PARTS: dict[str, tuple[Callable[[Session], None], int]] = {
    "doctor": (checks.doctor, 1),
    "verify": (checks.verify, 3),
    "zoo": (checks.zoo, 3),
    "tests": (checks.tests, 3),
    "sizes": (benchmarks.sizes, 5),
    "streams": (benchmarks.streams, 5),
    "groups": (benchmarks.groups, 5),
    "compiled": (benchmarks.compiled, 4),
    "kernels": (benchmarks.kernels, 1),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--minutes", type=float, default=15, help="for everything, the build included (default: 15)")
    parser.add_argument("--build", type=Path, default=ROOT / "build/gpu", help="the build's folder, such as build/cuda")
    parser.add_argument("--out", type=Path, help="the folder for the table and the logs (default: runs/gpu-DATE)")
    parser.add_argument("--rehearse", action="store_true", help="run on the CPU at a tiny size, to try the script")
    options = parser.parse_args()
    known = ["gather", "build", *PARTS]
    if unknown := [part for part in options.parts if part not in known]:
        parser.error(f"there is no part '{unknown[0]}'. Choose from {', '.join(known)}.")
    if "gather" in options.parts and len(options.parts) > 1:
        parser.error("gather runs alone, on the machine with a network.")
    if not 0 < options.minutes < 10_000:
        parser.error(f"--minutes is {options.minutes}. Give a number between 0 and 10000.")
    return options


def run(options: argparse.Namespace) -> bool:
    end = time.monotonic() + 60 * options.minutes
    torch = find_torch()
    out = options.out or ROOT / time.strftime("runs/gpu-%Y%m%d-%H%M%S")
    out.mkdir(parents=True, exist_ok=True)
    session = Session(out.resolve(), options.build.resolve(), len(torch.gpus), options.rehearse, end, "build")
    hardware = ", ".join(f"{count} x {name}" for name, count in Counter(torch.gpus).items()) or "No GPU"
    session.title = "A rehearsal on the CPU, whose speeds mean nothing" if options.rehearse else hardware
    session.title += f"; PyTorch {torch.version}"
    # A check takes up to 3 GB of a GPU's memory, and about a core.
    session.jobs = max(1, min(len(os.sched_getaffinity(0)), torch.memory // 4_000_000_000))
    chosen = [name for name in PARTS if name in options.parts or not options.parts]
    try:
        if "build" in options.parts or not options.parts:
            build(session, torch)
            if session.rows[-1].status != PASSED:
                chosen = []
        for index, name in enumerate(chosen):
            weights = [
                PARTS[name][1],
                *(PARTS[it][1] for it in chosen[index + 1 :] if it != "groups" or session.gpus > 1),
            ]
            # A part may take twice its share, since the shares are only guesses.
            share = min(1, 2 * weights[0] / sum(weights))
            session.part, session.deadline = name, time.monotonic() + share * (end - time.monotonic())
            PARTS[name][0](session)
    except KeyboardInterrupt:
        session.title += "; interrupted"
        session.report()
        return False
    return session.report()


def main() -> int:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.parts == ["gather"]:
            kit.gather()
            return 0
        return 0 if run(options) else 1
    except (Refusal, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
