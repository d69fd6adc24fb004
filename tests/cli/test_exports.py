"""What --export writes is read by the programs that it is for."""

import os
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest
import torch
import torch.distributed as dist
from harness import Training, ask, refusal, rows
from torch import nn
from torch.distributed.pipelining import pipeline
from torch.distributed.pipelining.schedules import _PipelineScheduleRuntime


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.tanh = nn.Linear(12, 12), nn.Linear(12, 12), nn.Tanh()

    def forward(self, x):
        return self.tanh(x + self.second(self.tanh(self.first(x))))


class Blocks(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(12, 12)  # in PyTorch, only the first stage may read the input
        self.blocks, self.head = nn.ModuleList(Block() for _ in range(4)), nn.Linear(12, 5)

    def forward(self, x):
        x = self.stem(x)
        for block in self.blocks:
            x = block(x)
        return self.head(x)


def train_one_rank(rank, training):
    """Trains with nothing but the exported files, and saves the parameters of each of its stages."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.FileStore("store", 2), rank=rank, world_size=2)
    exported = runpy.run_path("split.py")
    ranks, micro_batches = exported["stage_ranks"], exported["micro_batches"]
    inputs, targets = training.data["inputs"].double(), training.data["targets"]
    example = inputs[: training.batch // micro_batches]
    pipe = pipeline(training.model.double(), (example,), split_spec=exported["split_spec"])
    stages = [pipe.build_stage(stage, torch.device("cpu")) for stage, it in enumerate(ranks) if it == rank]
    schedule = _PipelineScheduleRuntime(stages, micro_batches, loss_fn=nn.functional.cross_entropy)
    schedule._load_csv("schedule.csv")
    optimizer = torch.optim.SGD(pipe.parameters(), training.lr, momentum=0.9, weight_decay=0.01)
    for x, y in zip(inputs.split(training.batch), targets.split(training.batch), strict=True):
        optimizer.zero_grad()
        schedule.step(*([x] if rank == ranks[0] else []), target=y if rank == ranks[-1] else None)
        optimizer.step()
    for stage in stages:
        torch.save(stage.submod.state_dict(), f"stage{stage.stage_index}.pt")
    dist.destroy_process_group()


@pytest.mark.parametrize(
    "options",
    [
        "--cut-after blocks.1.first --schedule zb-h1",
        "--cut-after blocks.0 --cut-after blocks.1 --cut-after blocks.2 --schedule interleaved",
        "--stages 4 --module-cuts --schedule interleaved --machine h100",  # estimated costs: the same cuts each time
    ],
)
def test_pytorch_trains_with_the_exported_split_and_schedule(options):
    training = Training(Blocks(), rows())
    plan = ask(
        f"plan model.pt2 --devices 2 --batch 16 --micro-batches 4 {options} --export split.py --export schedule.csv"
    )
    torch.multiprocessing.start_processes(train_one_rank, (training,), 2, start_method="fork")

    modules = {node["name"]: node["module"] for node in ask("inspect model.pt2 --nodes")["node_list"]}
    wanted = training.trained.state_dict()
    for index, stage in enumerate(plan["stages"]):
        planned = {modules[node] for node in stage["nodes"]}
        held = {name: it for name, it in wanted.items() if name.rpartition(".")[0] in planned}
        torch.testing.assert_close(dict(torch.load(f"stage{index}.pt")), held, rtol=1e-9, atol=1e-12)


def test_a_cut_that_pytorch_cannot_make_is_named_and_nothing_is_written():
    Training(Blocks(), rows())
    message = refusal("plan model.pt2 --cut-after blocks.0 --cut-after add_2 --export graph.dot --export split.py")
    assert "the cut after stage 1, between 'add_2' in 'blocks.2' and 'tanh_5' in 'blocks.2.tanh'" in message
    assert "--module-cuts" in message
    assert not Path("graph.dot").exists()


def test_the_schedule_reads_back():
    options = "simulate --uniform 1,2,3,0.5 --devices 3 --stages 6"
    first = ask(f"{options} --micro-batches 7 --schedule zb-v --export Schedule.CSV")
    assert ask(f"{options} --schedule Schedule.CSV")["step_seconds"] == first["step_seconds"]


def test_a_drawing_shows_each_node_with_its_stage():
    plan = ask("plan squeezenet --stages 3 --batch 4 --micro-batches 2 --export graph.svg")
    nodes = ElementTree.parse("graph.svg").findall(".//{*}g[@class='node']")
    labels = [[line.text for line in node.findall("{*}text")] for node in nodes]
    planned = {name: f"stage {index}" for index, stage in enumerate(plan["stages"]) for name in stage["nodes"]}
    assert {lines[0]: lines[-1] for lines in labels} == planned


def test_files_that_cannot_be_written():
    assert "Use .dot or .svg for the graph" in refusal("plan resnet20 --export graph.png")
    assert "needs a plan" in refusal("inspect resnet20 --export schedule.csv")
    Path("model.py").write_text("import torch\n")
    assert "would replace a file that is no script of Stagecraft's" in refusal("plan resnet20 --export model.py")
    assert "names none" in refusal("simulate --uniform 1,1,1,0 --devices 2 --export split.py")
