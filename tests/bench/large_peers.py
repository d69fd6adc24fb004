"""Trains a Llama on two cores under PyTorch's own ways to divide a model, and prints the median step's seconds.

large_peers.py CONFIG.json fully_shard|parallelize_module BATCH LENGTH STEPS
"""

# mypy: disable-error-code="import-not-found"

import os
import statistics
import sys
import tempfile
import time
from typing import Any

import torch
import torch.distributed as dist
import transformers
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Replicate, parallel

RANKS, WARM_UP_STEPS = 2, 2


def split(model: Any, mesh: Any) -> None:
    plan = {
        "model.embed_tokens": parallel.RowwiseParallel(input_layouts=Replicate()),
        "lm_head": parallel.ColwiseParallel(output_layouts=Replicate()),
    }
    columns, rows = ["mlp.gate_proj", "mlp.up_proj"], ["mlp.down_proj"]
    # PyTorch splits attention only where the heads divide evenly.
    if model.config.num_key_value_heads % RANKS == 0:
        columns += [f"self_attn.{it}_proj" for it in "qkv"]
        rows += ["self_attn.o_proj"]
    plan |= {f"model.layers.*.{it}": parallel.ColwiseParallel() for it in columns}
    plan |= {f"model.layers.*.{it}": parallel.RowwiseParallel() for it in rows}
    parallel.parallelize_module(model, mesh, plan)
    if model.config.tie_word_embeddings:
        model.lm_head.weight = model.model.embed_tokens.weight


def train(rank: int, folder: str, arguments: list[str]) -> None:
    config, mode = arguments[:2]
    batch, length, steps = map(int, arguments[2:])
    torch.set_num_threads(1)
    torch.manual_seed(0)
    dist.init_process_group("gloo", f"file://{folder}/group", rank=rank, world_size=RANKS)
    mesh = dist.init_device_mesh("cpu", (RANKS,))
    model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.from_pretrained(config)).train()
    if mode == "fully_shard":
        batch //= RANKS
        for part in [*model.model.layers, model]:
            fully_shard(part, mesh=mesh)
    else:
        split(model, mesh)
    groups = [[it for it in model.parameters() if isinstance(it, DTensor) == kind] for kind in (True, False)]
    optimizer = torch.optim.AdamW([{"params": it} for it in groups if it], 1e-4, fused=True)
    tokens = torch.randint(model.config.vocab_size, (batch, length))
    seconds = []
    for _ in range(WARM_UP_STEPS + steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        model(input_ids=tokens, labels=tokens, use_cache=False).loss.backward()
        optimizer.step()
        dist.barrier()
        seconds.append(time.perf_counter() - start)
    if rank == 0:
        print(statistics.median(seconds[WARM_UP_STEPS:]), flush=True)
    dist.barrier()
    os._exit(0)  # taking Gloo down can hang


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    os.environ["GLIBC_TUNABLES"] = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x1000000000"
    with tempfile.TemporaryDirectory() as scratch:
        torch.multiprocessing.spawn(train, (scratch, sys.argv[1:]), RANKS)
