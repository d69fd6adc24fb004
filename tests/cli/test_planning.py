"""Planning from the command line: the search, other hardware, and files of earlier versions."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from harness import Training, ask, call, export, mlp, refusal, rows
from safetensors.torch import save_file
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

BASELINES = ["one device", "data parallel", "equal layers", "equal parameters"]


def test_a_plan_and_profile_of_version_1_open_whole():
    shutil.copytree(Path(__file__).parent / "version1", "old")
    saved, profile = (json.loads(Path("old", name).read_text()) for name in ("plan.json", "profile.json"))
    result = ask("plan old/plan.json -o old/new.json")
    assert result["bottleneck_seconds"] == pytest.approx(0.020165417)
    assert ask("inspect old/profile.json")["nodes"] == len(profile["nodes"])
    again = json.loads(Path("old/new.json").read_text())
    assert saved["training"].items() <= again["training"].items()
    assert {**saved, "version": 3, "training": again["training"]} == again
    assert ask("train old/plan.json --steps 1 --no-eval --out run")["steps"] == 1


def test_a_preset_plans_without_running_and_says_that_it_estimates():
    result = ask("plan resnet50 --machine a100-80gb --devices 64 --batch 4096 -o plan.json")
    assert result["estimated"]
    assert 0 < result["mfu"] < 1
    assert "Profiling" not in result["log"]
    assert [it["kind"] for it in result["alternatives"] if it["kind"] != "runner-up"] == BASELINES
    assert all(it["explanation"] for it in result["alternatives"])
    assert sum(result["breakdown_seconds"].values()) == pytest.approx(result["step_seconds"])
    assert ask("simulate plan.json")["step_seconds"] == result["step_seconds"]
    assert "All times are estimates" in call("simulate plan.json").stdout


def test_an_edited_machine_file_changes_the_plan():
    ask("profile vgg16 --machine t4 -o estimate.json")
    ask("machines t4 -o machine.json")
    machine = json.loads(Path("machine.json").read_text())
    Path("machine.json").write_text(json.dumps(machine | {"link": {"bandwidth": "10000 GB/s"}}))
    fast = call("plan estimate.json --machine machine.json --batch 256 --stage-streams 1").stdout
    assert "Plain data parallelism wins" in fast
    Path("machine.json").write_text(json.dumps(machine | {"link": {"bandwidth": "1 GB/s"}}))
    slow = ask("plan estimate.json --machine machine.json --batch 256")
    assert slow["estimated"]
    assert not slow["data_parallel"]
    Path("machine.json").write_text(json.dumps(machine | {"memory": "10 MiB"}))
    assert "optimizer state alone are 116 MiB" in refusal("plan estimate.json --machine machine.json")
    assert "is a machine file" in refusal("plan machine.json")


def test_operations_are_counted_as_pytorch_counts_them():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.down, self.up = nn.Conv2d(4, 8, 3, 2, groups=2), nn.ConvTranspose2d(8, 6, 2)
            self.out = nn.Linear(25, 7)

        def forward(self, x):
            x = self.up(self.down(x)).flatten(2)
            return self.out(x @ x.transpose(1, 2) @ x)

    model, inputs = Mixed(), torch.randn(3, 4, 9, 9)
    with FlopCounterMode(display=False) as counter:
        model(inputs[:1])
    export(model, {"inputs": inputs})
    ask("profile model.pt2 --machine h100 --loss mse -o profile.json")
    assert sum(it["flops"] for it in json.loads(Path("profile.json").read_text())["nodes"]) == counter.get_total_flops()


@pytest.mark.parametrize("processes", [1, 2])
def test_the_chosen_size_is_measured(processes):
    export(mlp(width=14 + processes), {"inputs": torch.randn(4, 14 + processes)})
    ask("profile model.pt2 --devices 2 --batch 96 -o profile.json", processes)
    plan = ask("plan profile.json --devices 2 --batch 96")
    measured = [it["samples"] for it in json.loads(Path("profile.json").read_text())["costs"]]
    assert 96 // plan["micro_batches"] in measured


def test_under_batch_norm_the_count_is_printed_and_only_its_size_is_measured():
    data = rows(256)
    export(nn.Sequential(nn.Linear(12, 12), nn.BatchNorm1d(12), mlp()), {"inputs": data["inputs"][:4]})
    save_file(data, "data.safetensors")
    result = ask("plan model.pt2 --devices 1")
    assert result["micro_batches"] == 1
    assert "BatchNorm" in result["micro_batches_reason"]
    assert result["micro_batches_reason"] in call("plan model.pt2 --devices 1").stdout
    ask("train model.pt2 --data data.safetensors --devices 2 --steps 1 --out run")
    assert [it["samples"] for it in json.loads(Path("run/profile.json").read_text())["costs"]] == [64]
    ask("train --resume run --devices 1 --steps 2")
    assert json.loads(Path("run/plan.json").read_text())["micro_batches"] == 2


def test_devices_in_another_order_train_alike_even_with_one_left_out():
    training = Training(mlp(), rows(), clip_norm=0.1)
    training.check("--devices 4 --stages 3 --replicas 1 --device-order 3,1,2,0")
    assert "runs on the devices here" in refusal(f"train {training.options()} --machine h100 --out run")
