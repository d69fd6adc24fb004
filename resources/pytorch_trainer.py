"""Trains the plan with torch.distributed.pipelining. Start one process for each of the plan's devices:

    torchrun --nproc-per-node N THIS_FILE --data DATA.safetensors --steps N --out FOLDER

The data has a tensor for each input of the model, and `targets` unless the model has its own loss. It is read in order,
in whole batches. Each rank opens the whole model, and keeps its own stages.
"""

# mypy: disable-error-code="import-not-found, misc"

import argparse
import itertools
import json
import math
import os
import tempfile
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from safetensors.torch import load_file, save_file
from torch import fx, nn
from torch.distributed import pipelining
from torch.distributed.pipelining.schedules import _PipelineScheduleRuntime
from torch.utils.checkpoint import checkpoint

PLAN: dict[str, Any] = json.loads("{}")
Tensors = dict[str, Any]


def traced_model(example: Tensors) -> Any:
    source = PLAN["model"]
    if source.lower().endswith(".pt2"):
        return torch.export.load(source).module()
    import transformers

    config = transformers.AutoConfig.from_pretrained(source, use_cache=False)
    if source.endswith(".json"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    else:
        model = getattr(transformers, config.architectures[0]).from_pretrained(
            source, config=config, dtype=torch.float32
        )
    return torch.export.export(model.train(), (), example).module()


def writes(node: Any) -> bool:
    return bool(getattr(getattr(node.target, "_schema", None), "is_mutable", False))


def is_check(node: Any) -> bool:
    return not node.users and ("assert" in str(node.target) or node.op == "call_module")


class Pieces:
    """Cuts a traced model into a chain. Only what follows from both data and weights is handed along it.

    Masks, positions and the like are made again by each piece that needs them, so nothing skips a stage.
    """

    def __init__(self, model: Any, device: Any) -> None:
        self.model = model
        for module in model.modules():
            for node in module.graph.nodes if isinstance(module, fx.GraphModule) else []:
                node.args, node.kwargs = fx.node.map_aggregate(
                    (node.args, node.kwargs), lambda it: device if isinstance(it, torch.device) else it
                )
            if isinstance(module, fx.GraphModule):
                module.recompile()
        self.nodes = [it for it in model.graph.nodes if it.op != "output" and not is_check(it)]
        self.inputs = [it for it in self.nodes if it.op == "placeholder"]
        results = model.graph.output_node().all_input_nodes
        losses = [it for it in results if it.meta["val"].dim() == 0]
        self.result = losses[0] if PLAN["own_loss"] and losses else results[0]
        self.has_loss = self.result.meta["val"].dim() == 0
        self.handed = self.find_handed()
        starts = [0, *(self.position_of(it) for it in PLAN["pieces"][1:]), len(self.nodes)]
        self.ranges = list(itertools.pairwise(starts))

    def find_handed(self) -> set[Any]:
        names = {name for name, _ in self.model.named_parameters(remove_duplicate=False)}
        data = set(self.inputs)
        weights: set[Any] = set()
        handed: set[Any] = set()
        for node in self.nodes:
            reads = set(node.all_input_nodes)
            if reads & data and "sym_size" not in str(node.target):
                data.add(node)
            if reads & weights or (node.op == "get_attr" and node.target in names):
                weights.add(node)
            changes = writes(node) or any(writes(it) and it.args[0] is node for it in node.users)
            is_random = any(it in str(node.target) for it in ("dropout", "rand", "bernoulli"))
            if node.op == "call_function" and (reads & handed or changes or is_random or node in data & weights):
                handed.add(node)
        return handed

    def position_of(self, piece: dict[str, Any]) -> int:
        def is_within(node: Any) -> bool:
            return any(path == piece["module"] for path, _ in node.meta.get("nn_module_stack", {}).values())

        places = [place for place, node in enumerate(self.nodes) if node in self.handed and is_within(node)]
        places = places or [place for place, it in enumerate(self.nodes) if it.op != "get_attr" and is_within(it)]
        if not places:
            raise SystemExit(f"The model has no module {piece['module']}. Plan again for this model.")
        return places[-1] + 1 if piece["after"] else places[0]

    def crossing(self, position: int) -> list[Any]:
        later = {*self.nodes[position:]}
        earlier = (it for it in self.nodes[:position] if it in self.handed)
        return [it for it in earlier if it is self.result or not later.isdisjoint(it.users)]

    def module_of(self, received: list[Any], nodes: list[Any], results: list[Any]) -> Any:
        """It takes the model's inputs, and then what is received."""
        graph = fx.Graph()
        copies = {it: graph.placeholder(it.name) for it in [*self.inputs, *received]}

        def copy(node: Any) -> Any:
            if node not in copies:
                copies[node] = graph.node_copy(node, copy)
            return copies[node]

        for node in nodes:
            copy(node)
        graph.output(tuple(map(copy, results)))
        return fx.GraphModule(self.model, graph)

    def piece(self, index: int) -> Any:
        first, end = self.ranges[index]
        nodes = [it for it in self.nodes[first:end] if it in self.handed]
        return self.module_of(self.crossing(first), nodes, self.crossing(end))

    def arguments(self, data: Tensors) -> list[Any]:
        return [data[it.name if it.name in data else "inputs"] for it in self.inputs]

    def sum_own_loss(self) -> Any:
        """If the model's loss is a plain cross-entropy, makes it a sum, and returns a function for its divisor."""
        loss = self.result
        if loss.target != torch.ops.aten.cross_entropy_loss.default or loss.args[1] in self.handed:
            return None
        given = loss.normalized_arguments(self.model, normalize_to_only_use_kwargs=True).kwargs
        if given["weight"] is not None or given["reduction"] != 1 or loss.args[1].meta["val"].is_floating_point():
            return None
        loss.args, loss.kwargs = (*loss.args[:2], None, 2, given["ignore_index"], given["label_smoothing"]), {}
        targets = self.module_of([], [], [loss.args[1]])
        return lambda data: (targets(*self.arguments(data))[0] != given["ignore_index"]).sum()


class Stage(nn.Module):
    def __init__(self, pieces: Pieces, number: int) -> None:
        super().__init__()
        own = [index for index, it in enumerate(PLAN["pieces"]) if it["stage"] == number]
        self.chain = nn.ModuleList(pieces.piece(it) for it in own)
        self.recomputed = [PLAN["pieces"][it]["recompute"] for it in own]
        self.types = [it.meta["val"].dtype for it in pieces.crossing(pieces.ranges[own[0]][0])]
        self.arguments, self.has_loss = pieces.arguments, pieces.has_loss
        self.is_last = own[-1] + 1 == len(PLAN["pieces"])

    def forward(self, *received: Any, share: Any, **data: Any) -> Any:
        # PyTorch sends only row-major floats, and wants a gradient for each. The anchor is a zero that has one.
        values = [it.clone() for it in received[: len(self.types)]]
        anchor = torch.zeros((), device=share.device, requires_grad=True)
        for value in filter(lambda it: it.requires_grad, values):
            value.register_hook(lambda gradient: gradient.contiguous())
            anchor = anchor + value.flatten()[:0].sum()
        values = [it if kind.is_floating_point else it.to(kind) for it, kind in zip(values, self.types, strict=True)]
        with torch.autocast(share.device.type, torch.bfloat16, PLAN["autocast"]):
            for piece, recomputed in zip(self.chain, self.recomputed, strict=True):
                given = [*self.arguments(data), *values]
                values = checkpoint(piece, *given, use_reentrant=False) if recomputed else piece(*given)
        if self.is_last:
            return (self.loss_of(values[0], data) * share[0] + anchor).reshape(1)
        return tuple(((it if it.is_floating_point() else it.double()) + anchor).contiguous() for it in values)

    def loss_of(self, result: Any, data: Tensors) -> Any:
        if self.has_loss:
            return result
        scores = result.movedim(-1, 1) if result.shape[:-1] == data["targets"].shape else result
        return nn.functional.cross_entropy(scores.float(), data["targets"], reduction="sum", **PLAN["criterion"])


def learning_rate(step: int, steps: int) -> float:
    base, warm_up, final = PLAN["lr"], PLAN["warmup_steps"], PLAN["final_lr"]
    if step < warm_up:
        return float(base * (step + 1) / warm_up)
    done = (step - warm_up) / (steps - warm_up)
    left = {"constant": 1, "linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2}[PLAN["lr_schedule"]]
    return float(final + (base - final) * left)


class Trainer:
    def __init__(self, first_batch: Tensors, device: Any) -> None:
        ranks, self.device = PLAN["stage_ranks"], device
        rows = max(ranks) + 1
        if dist.get_world_size() != rows * PLAN["replicas"]:
            raise SystemExit(f"The plan needs {rows * PLAN['replicas']} processes.")
        self.replica, row = divmod(dist.get_rank(), rows)
        self.size = PLAN["batch"] // PLAN["replicas"] // PLAN["micro_batches"]
        example = {name: it[: self.size].clone() for name, it in first_batch.items() if name != "targets"}
        self.pieces = Pieces(traced_model(example), device)
        self.count_targets = self.pieces.sum_own_loss()
        stages = [Stage(self.pieces, number) for number in range(len(ranks))]
        self.own = nn.ModuleList(it for it, rank in zip(stages, ranks, strict=True) if rank == row)

        # A weight's gradient is summed over its replicas, and over the stages that share it.
        holders: dict[Any, set[int]] = {}
        for stage, rank in zip(stages, ranks, strict=True):
            for weight in filter(lambda it: it.requires_grad, stage.parameters()):
                holders.setdefault(weight, set()).update(range(rank, dist.get_world_size(), rows))
        groups = {it: dist.new_group(it) for it in sorted({tuple(sorted(it)) for it in holders.values()})}
        self.groups = {it: groups[tuple(sorted(held))] for it, held in holders.items() if dist.get_rank() in held}
        self.own.to(device)
        for weight in self.groups if PLAN["channels_last"] else []:
            weight.data = weight.data.to(memory_format=torch.channels_last) if weight.dim() == 4 else weight.data
        kind = torch.optim.AdamW if PLAN["optimizer"] == "adamw" else torch.optim.SGD
        self.optimizer = kind([{"params": list(self.groups)}], PLAN["lr"], **PLAN["optimizer_options"])

        pipelines = [dist.new_group(range(it, it + rows)) for it in range(0, dist.get_world_size(), rows)]
        parts = [
            pipelining.PipelineStage(stages[number], number, len(ranks), device, group=pipelines[self.replica])
            for number, rank in enumerate(ranks)
            if rank == row
        ]
        self.is_first, self.is_last = ranks[0] == row, ranks[-1] == row
        self.schedule = _PipelineScheduleRuntime(
            parts, PLAN["micro_batches"], loss_fn=lambda loss, _: loss.sum(), scale_grads=False
        )
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
            print(PLAN["schedule"], end="", file=file, flush=True)
            self.schedule._load_csv(file.name)

        # The first step also tries the shapes, which must leave no trace in running statistics.
        buffers = {it: it.clone() for it in self.own.buffers()}
        self.run_passes(first_batch)
        for buffer, before in buffers.items():
            buffer.copy_(before)

    def divisor(self, batch: Tensors) -> Any:
        parts = [
            {name: it[first : first + self.size] for name, it in batch.items()}
            for first in range(0, PLAN["batch"], self.size)
        ]
        if self.count_targets:
            return sum(map(self.count_targets, parts))
        return len(parts) if self.pieces.has_loss else (batch["targets"] != PLAN["criterion"]["ignore_index"]).sum()

    def run_passes(self, batch: Tensors) -> Any:
        """Returns this rank's part of the loss."""
        batch = {name: it.to(self.device) for name, it in batch.items()}
        own = {name: it.chunk(PLAN["replicas"])[self.replica] for name, it in batch.items()}
        share = torch.ones(self.size * PLAN["micro_batches"], device=self.device) / self.divisor(batch)
        losses: list[Any] = []
        self.optimizer.zero_grad()
        ends = {"target": share, "losses": losses} if self.is_last else {}
        self.schedule.step(*[share] * self.is_first, share=share, **ends, **own)
        return sum((it.detach() for it in losses), torch.zeros((), device=self.device))

    def step(self, batch: Tensors, rate: float) -> float:
        sums = torch.stack([self.run_passes(batch), torch.zeros((), device=self.device)])
        for weight, group in self.groups.items():
            weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad.contiguous()
            dist.all_reduce(weight.grad, group=group)
            sums[1] += weight.grad.square().sum() / dist.get_world_size(group)
        dist.all_reduce(sums)
        if PLAN["clip_norm"]:
            nn.utils.clip_grads_with_norm_(list(self.groups), PLAN["clip_norm"], sums[1].sqrt())
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        return float(sums[0])

    def state(self) -> Tensors:
        pieces = (piece for stage in self.own for piece in stage.chain)
        return {name: it.cpu().contiguous().clone() for piece in pieces for name, it in piece.state_dict().items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", required=True)
    parser.add_argument("--steps", type=int, default=PLAN["steps"], required=PLAN["steps"] is None)
    parser.add_argument("--out", type=Path, required=True, help="a new folder, which gets each rank's weights")
    arguments = parser.parse_args()
    has_gpu = torch.cuda.is_available()
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0"))) if has_gpu else torch.device("cpu")
    if has_gpu:
        torch.cuda.set_device(device)
    is_taken = arguments.out.exists()
    dist.init_process_group("nccl" if has_gpu else "gloo")
    data = {name: it for name, it in load_file(arguments.data).items() if not name.startswith("test_")}
    count = min(map(len, data.values())) // PLAN["batch"]
    if is_taken or count == 0:
        raise SystemExit(f"{arguments.out} exists." if is_taken else "The data has less than one batch.")

    def batch_of(step: int) -> Tensors:
        return {name: it.narrow(0, step % count * PLAN["batch"], PLAN["batch"]) for name, it in data.items()}

    torch.manual_seed(PLAN["seed"])
    trainer = Trainer(batch_of(0), device)
    torch.manual_seed(PLAN["seed"] + dist.get_rank())
    for step in range(arguments.steps):
        loss = trainer.step(batch_of(step), learning_rate(step, arguments.steps))
        if dist.get_rank() == 0:
            print(json.dumps({"step": step + 1, "loss": loss}), flush=True)
    if trainer.replica == 0:
        arguments.out.mkdir(parents=True, exist_ok=True)
        save_file(trainer.state(), arguments.out / f"rank-{dist.get_rank()}.safetensors")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
