"""Trains a benchmark model in PyTorch, and prints its samples per second and its peak memory as JSON.

    peers.py MODEL MODE STEPS [--bf16]      peers.py MODEL export FOLDER

eager is PyTorch as it comes. tuned has channels_last, a fused optimizer and a malloc that keeps its pages, and so have
the others: compile, ddp (a process on each core) and pipelining (two stages under 1F1B, in 8 micro-batches).
"""

# mypy: disable-error-code="import-not-found"

import json
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from safetensors.torch import save_file
from torch.distributed import pipelining
from workloads import Workload, workload

MICRO_BATCHES, WARM_UP_STEPS = 8, 2


class Wired(torch.nn.Sequential):  # type: ignore[misc]
    """Gloo sends only row-major tensors, in either direction."""

    def forward(self, x: Any) -> Any:
        if x.requires_grad:
            x = x.clone()
            x.register_hook(lambda gradient: gradient.contiguous())
        return super().forward(x.to(memory_format=torch.channels_last)).contiguous()


def even_cut(blocks: list[Any], x: Any) -> int:
    elapsed = [0.0]
    for block in blocks:
        for _ in range(2):
            start = time.perf_counter()
            y = block(x.detach().requires_grad_().clone())
            y.sum().backward()
        elapsed.append(elapsed[-1] + time.perf_counter() - start)
        x = y
    cut = torch.tensor(min(range(1, len(blocks)), key=lambda i: abs(2 * elapsed[i] - elapsed[-1])))
    dist.broadcast(cut, 0)
    return int(cut)


def loss(logits: Any, targets: Any) -> Any:
    return torch.nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten())


def prepare(work: Workload, mode: str, rank: int, ranks: int) -> tuple[Any, Callable[[], object]]:
    """What this process trains, and a step's passes."""
    model, x, y, _ = work
    if mode == "ddp":
        x, y = x.chunk(ranks)[rank], y.chunk(ranks)[rank]
    if mode != "eager" and x.dim() == 4:
        model, x = model.to(memory_format=torch.channels_last), x.to(memory_format=torch.channels_last)
    if mode == "pipelining":
        cut = even_cut(list(model), x[: len(x) // MICRO_BATCHES])
        model = Wired(*(model[:cut] if rank == 0 else model[cut:]))
        stage = pipelining.PipelineStage(model, rank, ranks, torch.device("cpu"))
        schedule = pipelining.Schedule1F1B(stage, MICRO_BATCHES, loss_fn=loss)
        return model, lambda: schedule.step(x) if rank == 0 else schedule.step(target=y)
    if mode == "ddp":
        model = torch.nn.parallel.DistributedDataParallel(model)
    if mode == "compile":
        model = torch.compile(model)
    return model, lambda: loss(model(x), y).backward()


def train(rank: int, ranks: int, folder: str, arguments: list[str]) -> None:
    name, mode, steps = arguments[:3]
    torch.set_num_threads(len(os.sched_getaffinity(0)) // ranks)
    dist.init_process_group("gloo", f"file://{folder}/group", rank=rank, world_size=ranks)
    work = workload(name)
    model, passes = prepare(work, mode, rank, ranks)
    if work.adamw:
        optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=mode != "eager")
    else:
        optimizer = torch.optim.SGD(model.parameters(), 0.01, 0.9, weight_decay=5e-4, fused=mode != "eager")
    seconds = []
    for _ in range(WARM_UP_STEPS + int(steps)):
        start = time.perf_counter()
        optimizer.zero_grad()
        with torch.autocast("cpu", enabled="--bf16" in arguments):
            passes()
        optimizer.step()
        dist.barrier()
        seconds.append(time.perf_counter() - start)
    peak = torch.tensor(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
    dist.all_reduce(peak)
    if rank == 0:
        rate = len(work.inputs) / statistics.median(seconds[WARM_UP_STEPS:])
        print(json.dumps({"rate": rate, "bytes": int(peak)}), flush=True)
    dist.barrier()
    os._exit(0)  # taking Gloo down can hang


def main(arguments: list[str]) -> None:
    name, mode = arguments[:2]
    if mode == "export":
        model, x, y, adamw = workload(name)
        program = torch.export.export(model, (x[:2].clone(),), dynamic_shapes=[{0: torch.export.Dim.AUTO}])
        torch.export.save(program, f"{arguments[2]}/model.pt2")
        save_file({"inputs": x.clone(), "targets": y.clone()}, f"{arguments[2]}/data.safetensors")
        print(json.dumps({"batch": len(x), "adamw": adamw}))
        return
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    if mode != "eager":
        os.environ["GLIBC_TUNABLES"] = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x1000000000"
    ranks = {"ddp": len(os.sched_getaffinity(0)), "pipelining": 2}.get(mode, 1)
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(train, (ranks, folder, arguments), ranks)


if __name__ == "__main__":
    main(sys.argv[1:])
