"""The parts that check results: the devices, the tests, `verify` over a matrix of plans, and the zoo."""

import array
import functools
import json
import math
import os
import re
import shutil
from pathlib import Path

from session import FAILED, SKIPPED, Attempt, Row, Session, Unfinished

# GPUs, model, options. Each option is tried with the fewest GPUs that it can use.
PLANS = [
    (1, "resnet20", "--stages 3 --stage-streams 3 --schedule 1f1b"),
    (1, "resnet20", "--stages 1 --layer-streams 3"),
    (1, "resnet20", "--stages 2 --stage-streams 2 --schedule zb-h1 --cuda-graphs"),
    (1, "resnet20", "--stages 2 --stage-streams 2 --precision bf16"),
    (1, "resnet20", "--stages 2 --stage-streams 2 --precision tf32"),
    (1, "resnet20", "--stages 2 --stage-streams 2 --precision fp16"),
    (1, "mobilenet_v2", "--stages 2 --stage-streams 2 --schedule gpipe --recompute"),
    (1, "squeezenet", "--stages 2 --stage-streams 2 --layer-streams 2 --optimizer adamw"),
    (1, "resnet50", "--stages 2 --stage-streams 2 --precision bf16 --cuda-graphs"),
    (1, "resnet20", "--stages 2 --stage-streams 2 --no-kernels --clip-norm 1"),
    (1, "googlenet", "--stages 1 --layer-streams 3 --cuda-graphs"),
    (1, "vit", "--stages 2 --stage-streams 2 --schedule zb-h1 --precision bf16"),
    (1, "gpt", "--stages 2 --stage-streams 2 --optimizer adamw --cuda-graphs"),
    (1, "gpt", "--stages 2 --stage-streams 2 --optimizer muon"),
    (1, "vit", "--stages 2 --stage-streams 2 --lora 4 --optimizer adamw --cuda-graphs"),
    (1, "lstm", "--stages 2 --stage-streams 2 --precision bf16 --cuda-graphs"),
    (2, "resnet20", "--stages 2 --schedule 1f1b --cuda-graphs"),
    (2, "resnet20", "--stages 1 --replicas 2 --sync-streams 2 --clip-norm 1"),
    (2, "resnet20", "--stages 4 --schedule interleaved"),
    (2, "gpt", "--stages 4 --schedule zb-v"),
    (2, "gpt", "--stages 1 --tensor-parallel 2 --recompute"),
    (2, "gpt", "--stages 1 --replicas 2 --shard-weights --optimizer adamw --clip-norm 1"),
    (4, "vit", "--stages 1 --replicas 2 --tensor-parallel 2 --shard-optimizer"),
    (4, "resnet20", "--stages 2 --replicas 2 --schedule zb-h1"),
    (4, "resnet20", "--stages 3 --replicas 2,1,1 --recompute"),
    (8, "resnet20", "--stages 4 --replicas 2"),
]
ZOO = ["resnet50", "vgg16", "mobilenet_v2", "densenet121", "squeezenet", "googlenet", "vit", "gpt", "lstm"]
TOLERANCE = 0.05  # that of `verify`
# The large layers would take minutes under the sanitizer.
SMALL_TESTS = "--gtest_filter=-*LargeLayers*"


def doctor(session: Session) -> None:
    def ask(row: Row) -> None:
        session.execute("report", [session.programs / "bin/stagecraft", "doctor"])
        row.note = "see doctor-report.log"

    session.attempt("stagecraft doctor", ask, gpus=0)


def tests(session: Session) -> None:
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    sanitizer = shutil.which("compute-sanitizer", path=f"{home}/bin:{os.environ['PATH']}")

    def test(program: str, tool: str | None, row: Row) -> None:
        words: list[str | Path] = [session.programs / "tests/bin" / program]
        if session.rehearsal and not Path(words[0]).exists():
            raise Unfinished(SKIPPED, "not a CUDA build")
        if tool is not None:
            if sanitizer is None or not session.gpus:
                raise Unfinished(SKIPPED, "no compute-sanitizer on PATH or in CUDA_HOME" if session.gpus else "no GPU")
            words = [sanitizer, "--tool", tool, "--error-exitcode", "1", *words, SMALL_TESTS]
        output = session.execute(row.case, words)
        passed, skipped = (
            sum(map(int, re.findall(rf"\[ +{it} +\] (\d+) test", output))) for it in ("PASSED", "SKIPPED")
        )
        row.note = f"{passed} passed, {skipped} skipped"
        if skipped or not passed:
            row.status = FAILED if session.gpus else SKIPPED

    attempts: list[Attempt] = [
        ("random plans against the CPU", functools.partial(test, "test_gpu_plans", None), 0),
        ("kernels against float64", functools.partial(test, "test_gpu", None), 0),
    ]
    for tool in ("memcheck", "racecheck", "initcheck"):
        attempts.append((f"kernels under {tool}", functools.partial(test, "test_gpu", tool), 0))
    session.attempt_together(attempts)


def verify(session: Session) -> None:
    size = "--batch 4 --steps 1" if session.rehearsal else "--batch 64"

    def check(model: str, options: str, row: Row) -> None:
        options += "" if "--cuda-graphs" in options else " --no-cuda-graphs"
        words = f"verify {model} {options} {size} --micro-batches 4 --backend {session.backend}".split()
        result = session.stagecraft(row.case, *words)
        row.note = f"differs by {max(stage['relative_difference'] for stage in result['stages']):.1e}"
        if not result["passed"]:
            row.status = FAILED

    plans = [(gpus, model, f"--devices {gpus} {options}") for gpus, model, options in PLANS]
    session.attempt_together(
        [(f"{model} {it}", functools.partial(check, model, it), gpus) for gpus, model, it in plans]
    )


def checkpoint(run: Path, step: int) -> "dict[str, array.array[float]]":
    """Its float32 tensors."""
    content = memoryview(sorted(run.glob("checkpoints/*.safetensors"))[step - 1].read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    tensors = {}
    for name, entry in json.loads(bytes(content[8:start])).items():
        if entry.get("dtype") == "F32":
            begin, end = entry["data_offsets"]
            tensors[name] = array.array("f", bytes(content[start + begin : start + end]))
    return tensors


def difference(got: "dict[str, array.array[float]]", wanted: "dict[str, array.array[float]]", ending: str) -> float:
    """The norm of the difference over the norm, for every seventh number of the tensors whose names end so."""
    pairs = [(got[name][::7], values[::7]) for name, values in wanted.items() if name.endswith(ending)]
    distance = math.hypot(*(math.dist(*pair) for pair in pairs))
    return distance and distance / math.hypot(*(math.hypot(*values) for _, values in pairs))


def zoo(session: Session) -> None:
    """`verify` has the GPU's kernels on both sides. This holds them against LibTorch's on the CPU."""
    plan = "--devices 1 --stages 1 --layer-streams 1 --micro-batches 2 --batch 16"
    recipe = "--lr 1e-4 --momentum 0.9 --checkpoint-every 1 --no-eval --precision strict-fp32"

    def check(model: str, row: Row) -> None:
        cpu, whole, resumed = (session.scratch / f"zoo-{model}-{it}" for it in ("cpu", "whole", "resumed"))
        words = f"train {model} {plan} {recipe} --backend".split()
        session.stagecraft(model, *words, session.backend, "--steps", "2", "--out", whole)
        session.stagecraft(model, *words, "cpu", "--no-kernels", "--steps", "1", "--out", cpu)
        # After one step, SGD's momentum is the gradient.
        got, wanted = checkpoint(whole, 1), checkpoint(cpu, 1)
        gradients, means, variances = (difference(got, wanted, it) for it in ("momentum_buffer", "_mean", "_var"))
        shutil.copytree(whole, resumed, ignore=shutil.ignore_patterns("*2.safetensors", "weights.*"))
        session.stagecraft(model, "train", "--resume", resumed, "--steps", "2")
        repeats = checkpoint(resumed, 2) == checkpoint(whole, 2)
        row.note = f"gradients differ by {gradients:.1e}, statistics by {max(means, variances):.1e}; "
        row.note += "resumes bit for bit" if repeats else "resumes with OTHER BITS"
        if not (repeats and all(it <= TOLERANCE for it in (gradients, means, variances))):
            row.status = FAILED
        for run in (cpu, whole, resumed):
            shutil.rmtree(run)

    models = ["resnet20"] if session.rehearsal else ZOO
    session.attempt_together([(f"{it} against the CPU", functools.partial(check, it), 1) for it in models])
