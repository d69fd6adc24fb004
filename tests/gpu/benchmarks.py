"""The parts that measure speed, each beside what a PyTorch user would run instead."""

import array
import functools
import json
import math
import random
import re
import struct
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from session import FAILED, HERE, SKIPPED, Row, Session, Unfinished
from tasks import TASKS, WARM_UP_STEPS, Task

PRODUCTS = ["forward", "input gradient", "weight gradient"]
# Size, filter, stride, input and output channels, groups: ResNet-18's layers at 32x32, and every depthwise kernel.
LAYERS = [(32, 3, 1, 64, 64, 1), (32, 3, 2, 64, 128, 1), (8, 3, 1, 256, 256, 1), (4, 3, 1, 512, 512, 1)]
LAYERS += [(32, side, stride, 96, 96, 96) for side in (3, 5, 7) for stride in (1, 2)]
SGD, ADAMW = "--lr 0.001 --momentum 0.9 --weight-decay 5e-4", "--optimizer adamw --lr 1e-4"
ONE_STREAM = "--stages 1 --micro-batches 1 --layer-streams 1 --no-recompute"
WHOLE = {"1 stream": f"{ONE_STREAM} --no-cuda-graphs", "1 stream, CUDA graphs": f"{ONE_STREAM} --cuda-graphs"}
MICRO_BATCHES = 4  # of each pipeline


def batch_per_gpu(session: Session) -> int:
    return 4 if session.rehearsal else 128


class Once:
    """A command that gives figures to many rows. It runs when first asked, and a failure is that of all its rows."""

    def __init__(self, session: Session, name: str, words: list[str | Path], text: str = "") -> None:
        self.run = functools.partial(session.execute, name, words, text)
        self.outcome: list[Any] | Unfinished | None = None

    def line(self, index: int) -> Any:
        if self.outcome is None:
            try:
                # NCCL and Gloo may print there too.
                self.outcome = [json.loads(it) for it in self.run().splitlines() if re.match(r'\{"|\[\d', it)]
            except Unfinished as reason:
                self.outcome = reason
        if isinstance(self.outcome, Unfinished):
            raise self.outcome
        return self.outcome[index]


def peer(session: Session, name: str, options: str, *paths: Path, text: str = "") -> Once:
    words = ["--device", session.backend, *options.split()]
    return Once(session, name, [sys.executable, HERE / "peers.py", *words, *paths], text)


def kernels(session: Session) -> None:
    text = "".join(" ".join(map(str, (batch_per_gpu(session), *layer))) + "\n" for layer in LAYERS)
    ours = Once(session, "Stagecraft", [session.programs / "bin/bench_cuda_kernels"], text)
    theirs = peer(session, "cuDNN", "layers", text=text)

    def measure(layer: int, product: int, row: Row) -> None:
        row.unit, row.theirs = "µs", 1e6 * theirs.line(layer)[product]
        if session.rehearsal:
            raise Unfinished(SKIPPED, "CUDA kernels need a GPU")
        row.ours, row.note = 1e6 * ours.line(layer)[product], "against cuDNN"

    for layer, (size, side, stride, inputs, outputs, groups) in enumerate(LAYERS):
        kind = f"depthwise, {groups} channels" if groups > 1 else f"{inputs} to {outputs} channels"
        for product, name in enumerate(PRODUCTS):
            case = f"{side}x{side}/{stride} on {size}x{size}, {kind}, {name}"
            session.attempt(case, functools.partial(measure, layer, product))


@dataclass(frozen=True)
class Workload:
    """A model of peer_models.py, and how both sides train it."""

    model: str
    batch: int
    steps: int
    precision: str
    exported: bool = False  # Stagecraft trains an export of the peer's model, since its zoo lacks one of that size

    @property
    def options(self) -> str:
        return f"--steps {self.steps} --precision {self.precision}"


def small(session: Session, model: str, gpus: int = 1) -> Workload:
    return Workload(model, gpus * batch_per_gpu(session), WARM_UP_STEPS + (2 if session.rehearsal else 100), "fp32")


def large(session: Session) -> list[Workload]:
    if session.rehearsal:
        return [Workload("gpt2-tiny", 2, WARM_UP_STEPS + 2, "bf16", exported=True)]
    steps = WARM_UP_STEPS + 20
    return [
        Workload("resnet50-224", 128, steps, "bf16"),
        Workload("vit-b16", 128, steps, "bf16", exported=True),
        Workload("gpt2", 16, steps, "bf16", exported=True),
    ]


@functools.cache
def samples_file(session: Session, task: Task, count: int) -> Path:
    """Random samples as a safetensors file, so that neither side spends time on decoding."""
    draw, length = random.Random(0), math.prod(task.shape)
    # A prime number of values, repeated: each sample starts at another of them.
    period = 200_003
    classes = array.array("q", [task.classes - 1, *(draw.randrange(task.classes) for _ in range(period - 1))])
    pixels = array.array("f", (draw.gauss(0, 1) for _ in range(period)))
    tensors: dict[str, tuple[array.array[Any], str, list[int]]] = {
        "targets": (classes, "I64", [count, length] if task.tokens else [count]),
        "inputs": (classes[::-1], "I64", [count, length]) if task.tokens else (pixels, "F32", [count, *task.shape]),
    }
    entries, size = {}, 0
    for name, (values, kind, shape) in tensors.items():
        offsets = [size, size := size + values.itemsize * math.prod(shape)]
        entries[name] = {"dtype": kind, "shape": shape, "data_offsets": offsets}
    path, header = session.scratch / f"{count}x{length}.safetensors", json.dumps(entries).encode().ljust(256)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        for values, _, shape in tensors.values():
            for left in range(math.prod(shape), 0, -period):
                file.write(values[:left])
    return path


@functools.cache
def trained(session: Session, work: Workload, gpus: int, options: str) -> tuple[float, int] | Unfinished:
    """Stagecraft's samples per second after the warm-up, and the model's parameters."""
    task, name = TASKS[work.model], f"{work.model} on {gpus} {options}"
    model = session.scratch / f"{work.model}.pt2" if work.exported else work.model.partition("-")[0]
    plan = f"{options} {work.options} --devices {gpus} --batch {work.batch} --backend {session.backend}"
    recipe = f"{ADAMW if task.adamw else SGD} --no-eval --no-shuffle"
    data = samples_file(session, task, work.batch * work.steps)
    with tempfile.TemporaryDirectory(dir=session.scratch) as folder:
        run = Path(folder, "run")
        try:
            session.stagecraft(name, "train", model, *plan.split(), *recipe.split(), "--data", data, "--out", run)
        except Unfinished as reason:
            return reason
        times = [json.loads(line)["elapsed_seconds"] for line in (run / "metrics.jsonl").read_text().splitlines()]
        return work.batch * (work.steps - WARM_UP_STEPS) / (times[-1] - times[WARM_UP_STEPS - 1]), parameters_in(run)


def parameters_in(run: Path) -> int:
    """Each trained tensor has one first moment in a checkpoint."""
    with next(run.glob("checkpoints/*.safetensors")).open("rb") as file:
        entries = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return sum(
        math.prod(it["shape"]) for name, it in entries.items() if name.endswith(("/momentum_buffer", "/exp_avg"))
    )


def train(
    session: Session, work: Workload, gpus: int, options: str, peers: dict[str, tuple[Once, int]], case: str
) -> None:
    """One run of Stagecraft's, and a row for each peer's line."""

    def compare(name: str, row: Row) -> None:
        if work.exported:
            exports(session).line(0)
        result = trained(session, work, gpus, options)
        if isinstance(result, Unfinished):
            raise result
        row.ours, row.unit = result[0], "samples/s"
        theirs = peers[name][0].line(peers[name][1])
        row.theirs, row.note = theirs["samples_per_second"], f"against {name}"
        if theirs["parameters"] != result[1]:
            raise Unfinished(FAILED, f"{name}'s model has {theirs['parameters']} parameters, not {result[1]}")

    for name in peers:
        session.attempt(f"{work.model}, {case}", functools.partial(compare, name), gpus)


@functools.cache
def exports(session: Session) -> Once:
    models = " ".join(work.model for work in large(session) if work.exported)
    return peer(session, "exports", f"export --models {models} --folder", session.scratch)


def on_one_gpu(session: Session, works: list[Workload], mode: str, plans: dict[str, str]) -> None:
    models, batches = " ".join(it.model for it in works), " ".join(str(it.batch) for it in works)
    theirs = peer(session, "PyTorch", f"train {works[0].options} --modes {mode} --models {models} --batches {batches}")
    # If time runs out, every model has the first plans.
    first = len(session.rows)
    for case, options in plans.items():
        for index, work in enumerate(works):
            train(session, work, 1, options, {f"{mode} PyTorch": (theirs, index)}, case)
    session.rows[first:] = sorted(session.rows[first:], key=lambda row: row.case)


def sizes(session: Session) -> None:
    on_one_gpu(session, large(session), "eager", WHOLE)


def compiled(session: Session) -> None:
    on_one_gpu(session, large(session), "compiled", WHOLE)


def streams(session: Session) -> None:
    models = ["resnet20"] if session.rehearsal else ["resnet18", "resnet34", "resnet50"]
    layers = "--stages 1 --micro-batches 1 --layer-streams 2"
    stages = "--stages 2 --stage-streams 2 --layer-streams 1 --micro-batches 2"
    plans = {**WHOLE, "the planner's choice": ""}
    for case, options in {"2 layer streams": layers, "2 stage streams": stages}.items():
        plans |= {case: f"{options} --no-cuda-graphs", f"{case}, CUDA graphs": f"{options} --cuda-graphs"}
    on_one_gpu(session, [small(session, model) for model in models], "eager", plans)


def groups(session: Session) -> None:
    models = ["resnet20"] if session.rehearsal else ["resnet50", "vgg16"]
    for gpus in (2, 4) if session.rehearsal else (2, 4, 8):
        works = [small(session, model, gpus) for model in models]
        size = f"{works[0].options} --batches {' '.join(str(it.batch) for it in works)} --micro-batches {MICRO_BATCHES}"
        theirs = peer(
            session,
            f"PyTorch on {gpus}",
            f"train {size} --world {gpus} --modes ddp pipelining --models {' '.join(models)}",
        )
        copies = gpus // 2
        options = f"--stages 2 --replicas {copies} --micro-batches {copies * MICRO_BATCHES}"
        for index, work in enumerate(works):
            peers = {"DDP": (theirs, 2 * index), "pipelining": (theirs, 2 * index + 1)}
            train(session, work, gpus, options, peers, f"{gpus} devices as {copies} x 2 stages")
