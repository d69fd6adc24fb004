"""What a PyTorch user would run instead. Prints a line of JSON for each result.

describe   this PyTorch and its GPUs
layers     the seconds of the three products of each layer on standard input, as tests/bench/cuda_kernels.cpp
export     each model as a .pt2 file, for Stagecraft
train      each model in each mode, with channels_last, cuDNN's autotuner, a fused optimizer, and PyTorch's default of
           TF32 in convolutions: eager or compiled on one device; ddp; or pipelining, as copies of a 1F1B pipeline of
           two stages
"""

# mypy: disable-error-code="import-not-found, misc"

import argparse
import functools
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import torch
import torch.distributed as dist
from peer_models import MODELS
from tasks import TASKS, WARM_UP_STEPS, Task
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

CALLS, REPLAYS = 10, 5
LAST = torch.channels_last
Step = Callable[[torch.Tensor, torch.Tensor], object]

torch.set_num_threads(1)  # as torchrun does; the host only queues work
torch.backends.cudnn.benchmark = True


def say(result: object) -> None:
    print(json.dumps(result), flush=True)


def describe() -> None:
    gpus = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    versions = {"version": torch.__version__, "cuda": torch.version.cuda, "folder": os.path.dirname(torch.__file__)}
    architectures = sorted({10 * gpu.major + gpu.minor for gpu in gpus})
    memory = min((gpu.total_memory for gpu in gpus), default=0)
    say({**versions, "gpus": [gpu.name for gpu in gpus], "architectures": architectures, "memory": memory})


def seconds_of(call: Callable[[], object], device: str) -> float:
    call()
    if device == "cpu":
        began = time.perf_counter()
        call()
        return time.perf_counter() - began
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            call()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    seconds: list[float] = []
    for _ in range(1 + REPLAYS):
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        seconds.append(start.elapsed_time(end) / 1e3 / CALLS)
    return statistics.median(seconds[1:])


def layers(device: str) -> None:
    torch.backends.cudnn.allow_tf32 = False  # as the project's kernels
    for line in sys.stdin:
        samples, size, side, stride, inputs, outputs, groups = map(int, line.split())
        x = torch.randn(samples, inputs, size, size, device=device).to(memory_format=LAST)
        weight = torch.randn(outputs, inputs // groups, side, side, device=device).to(memory_format=LAST)
        geometry = (None, [stride] * 2, [side // 2] * 2, [1, 1], False, [0, 0], groups)
        forward = functools.partial(torch.ops.aten.convolution, x, weight, *geometry)
        backward = functools.partial(torch.ops.aten.convolution_backward, forward(), x, weight, *geometry)
        gradients = [functools.partial(backward, mask) for mask in ([True, False, False], [False, True, False])]
        say([seconds_of(call, device) for call in (forward, *gradients)])


class Stage(nn.Module):
    """Computes in channels_last, but what it sends either way is dense in the usual order, as sending requires."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.requires_grad:
            x = x.view_as(x)
            x.register_hook(torch.Tensor.contiguous)
        return self.body(x.contiguous(memory_format=LAST)).contiguous()


def middle(model: nn.Sequential, device: torch.device) -> int:
    """The cut that halves the multiplications best."""
    x, work = torch.zeros(2, 3, 32, 32, device=device), []
    for block in model:
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            x = block(x)
        work.append(counter.get_total_flops())
    return min(range(1, len(work)), key=lambda cut: max(sum(work[:cut]), sum(work[cut:])))


def pipeline(model: nn.Sequential, device: torch.device, micro_batches: int) -> tuple[nn.Module, Step]:
    from torch.distributed.pipelining import PipelineStage, Schedule1F1B  # takes a second

    rank, world = dist.get_rank(), dist.get_world_size()
    pair = [dist.new_group([first, first + 1]) for first in range(0, world, 2)][rank // 2]
    copies = [dist.new_group(list(range(stage, world, 2))) for stage in range(2)][rank % 2]
    cut = middle(model, device)
    part = Stage(model[cut:] if rank % 2 else model[:cut])
    stage = PipelineStage(part, rank % 2, 2, device, group=pair)
    schedule = Schedule1F1B(stage, micro_batches, loss_fn=nn.functional.cross_entropy)

    def step(x: torch.Tensor, y: torch.Tensor) -> None:
        if rank % 2:
            schedule.step(target=y)
        else:
            schedule.step(x)
        if world > 2:
            gradients = [parameter.grad for parameter in part.parameters()]
            flat = torch.cat([gradient.reshape(-1) for gradient in gradients]).div_(world // 2)
            dist.all_reduce(flat, group=copies)
            pieces = flat.split([gradient.numel() for gradient in gradients])
            torch._foreach_copy_(gradients, [it.view_as(to) for it, to in zip(pieces, gradients, strict=True)])

    return part, step


def batch_for(task: Task, samples: int) -> list[torch.Tensor]:
    if task.tokens:
        return [torch.randint(task.classes, (samples, *task.shape)) for _ in range(2)]
    return [torch.randn(samples, *task.shape), torch.randint(task.classes, (samples,))]


def export(index: int, options: argparse.Namespace) -> None:
    name = options.models[index]
    example = batch_for(TASKS[name], 2)[0]
    program = torch.export.export(MODELS[name](), (example,), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    torch.export.save(program, f"{options.folder}/{name}.pt2")
    say({"exported": name})


def measure(index: int, mode: str, device: torch.device, options: argparse.Namespace) -> object:
    torch.manual_seed(0)
    task, samples = TASKS[options.models[index]], options.batches[index]
    model = MODELS[options.models[index]]().to(device, memory_format=LAST)
    if mode == "pipelining":
        trained, step = pipeline(model, device, options.micro_batches)
    else:
        trained = nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True) if mode == "ddp" else model

        def loss_of(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            with torch.autocast(device.type, torch.bfloat16, enabled=options.precision == "bf16"):
                logits = trained(x if task.tokens else x.contiguous(memory_format=LAST))
                return nn.functional.cross_entropy(logits.flatten(0, -2), y.flatten())

        loss = torch.compile(loss_of) if mode == "compiled" else loss_of

        def step(x: torch.Tensor, y: torch.Tensor) -> object:
            return loss(x, y).backward()

    batch = batch_for(task, samples // options.world * (2 if mode == "pipelining" else 1))
    batch = [tensor.pin_memory() if device.type == "cuda" else tensor for tensor in batch]
    if task.adamw:
        optimizer = torch.optim.AdamW(trained.parameters(), 1e-4, fused=True)
    else:
        optimizer = torch.optim.SGD(trained.parameters(), 0.001, momentum=0.9, weight_decay=5e-4, fused=True)

    def seconds_for(steps: int) -> float:
        began = time.perf_counter()
        for _ in range(steps):
            optimizer.zero_grad()
            step(*(tensor.to(device, non_blocking=True) for tensor in batch))
            optimizer.step()
        if device.type == "cuda":
            torch.cuda.synchronize()
        if options.world > 1:
            dist.barrier()
        return time.perf_counter() - began

    seconds_for(WARM_UP_STEPS)
    steps = options.steps - WARM_UP_STEPS
    rate = samples * steps / seconds_for(steps)
    return {"samples_per_second": rate, "parameters": sum(it.numel() for it in model.parameters())}


def train(rank: int, options: argparse.Namespace, store: str) -> None:
    device = torch.device("cuda", rank) if options.device == "cuda" else torch.device("cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if options.world > 1:
        backend = "nccl" if device.type == "cuda" else "gloo"
        dist.init_process_group(backend, init_method=f"file://{store}", rank=rank, world_size=options.world)
    for index in range(len(options.models)):
        for mode in options.modes:
            result = measure(index, mode, device, options)
            if rank == 0:
                say(result)
    if options.world > 1:
        # All have passed the last step's barrier. Taking the groups down joins their threads, which can hang.
        os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["describe", "layers", "export", "train"])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["resnet18"])
    parser.add_argument("--modes", nargs="+", choices=["eager", "compiled", "ddp", "pipelining"], default=["eager"])
    parser.add_argument("--batches", nargs="+", type=int, default=[128], help="one for each model")
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    parser.add_argument("--folder", default=".", help="for the exports")
    for name, default in {"world": 1, "micro-batches": 4, "steps": 26}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    if options.task == "describe":
        describe()
    elif options.task == "layers":
        layers(options.device)
    elif options.task == "export":
        torch.multiprocessing.spawn(export, (options,), len(options.models))
    elif options.world == 1:
        train(0, options, "")
    else:
        os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.spawn(train, (options, f"{folder}/store"), options.world)


if __name__ == "__main__":
    main()
