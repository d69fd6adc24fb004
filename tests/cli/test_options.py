"""An option means what it says, or is refused."""

import json
import shlex
from pathlib import Path

import pytest
import torch
from harness import ask, call, export, mlp, refusal, rows
from safetensors.torch import save_file

UNIFORM = "simulate --uniform 1,1,1,0 --devices 2"


@pytest.fixture
def profile():
    export(mlp(), {"inputs": torch.randn(4, 12)})
    ask("profile model.pt2 --machine H100 -o profile.json")


def saved(options):
    ask(f"plan profile.json {options} -o plan.json")
    plan = json.loads(Path("plan.json").read_text())
    return plan | plan["training"]


@pytest.mark.usefixtures("profile")
def test_values_are_read_as_people_write_them():
    for options, wanted in {
        "--steps 050 --batch 064 --seed 010": {"steps": 50, "batch": 64, "seed": 10},
        "--steps 1e4 --warmup-steps 1_000 --lr 1E-3": {"steps": 10000, "warmup_steps": 1000, "lr": 0.001},
        "--optimizer AdamW --schedule 1F1B --backend CPU": {"optimizer": "adamw", "schedule": "1f1b", "backend": "cpu"},
        "--precision BF16 --loss cross_entropy": {"precision": "bf16", "loss": "cross-entropy"},
        "--bandwidth 25Gb --memory 16Gb": {"bandwidth": 25e9 / 8, "memory": 16e9},
        "--mean '[0.1, 0.2, 0.3]' --data CIFAR-10": {"mean": [0.1, 0.2, 0.3], "data": "cifar10"},
        "--freeze '[02].weigh[t]' --freeze 4.bias": {"freeze": ["[02].weigh[t]", "4.bias"]},
        "--lr 0.1 --lr 1e-1 --no-shuffle=false --ignore-index -1": {"lr": 0.1, "shuffle": True, "ignore_index": -1},
        "--optimizer adamw --momentum 0 --lr-schedule constant --final-lr 0": {"optimizer": "adamw"},
    }.items():
        assert saved(options).items() >= wanted.items(), options
    assert ask("inspect ResNet-20")["nodes"] == ask("inspect resnet20")["nodes"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--lr 0,001", "--lr is '0,001'"),
        ("--lr ''", "--lr is empty"),
        ("--weights ''", "--weights is empty"),
        ("--trace --no-shuffle", "--trace has no value"),
        ("--steps 1,000", "--steps is '1,000'"),
        ("--steps 1.000", "--steps is '1.000'"),
        ("--epochs 2.5", "whole number"),
        ("--batch true", "whole number"),
        ("--seed -1", "out of range"),
        ("--micro-batches 4294967298", "out of range"),
        ("--replicas 1,,1", "--replicas is ''"),
        ("--bandwidth 100G", "bits or bytes"),
        ("--memory 1,5GB", "--memory is '1,5GB'"),
        ("--optimizer Adam", "Use one of: sgd, adamw"),
        ("--lr 0.1 --lr 0.2", "given twice"),
        ("--replicas 2 --replicas 1", "given twice"),
        ("--recompute --no-recompute", "both on and off"),
        ("--flip --no-flip", "--flip is turned both on and off"),
        ("--optimizer adamw --momentum 0.9", "--momentum has no effect"),
        ("--final-lr 0", "--final-lr has no effect"),
        ("--lr-schedule cosine --lr-switch 0.5", "--lr-switch has no effect"),
        ("--cut-after a --pin-after b", "--pin-after has no effect"),
        ("--no-recompute --recompute-stages 0", "contradicts"),
    ],
)
def test_what_is_unclear_or_idle_is_refused(options, message):
    assert message in refusal(f"{UNIFORM} {options}")


def test_a_saved_value_may_be_idle_but_not_a_given_one():
    export(mlp(), {"inputs": torch.randn(4, 12)})
    save_file(rows(), "data.safetensors")
    training = {"data": "data.safetensors", "steps": 2e0, "optimizer": "AdamW", "momentum": 0.9, "final_lr": 0.1}
    plan = {"format": "stagecraft-plan", "version": 2, "model": "model.pt2", "machine": "h100", "devices": 1}
    Path("plan.json").write_text(json.dumps(plan | {"training": training}))
    assert ask("train plan.json --lr-schedule cosine --out run")["steps"] == 2
    assert ask("train --resume run --steps 3 --final-lr 0")["steps"] == 3
    for arguments, option in {
        "train --resume run --momentum 0.5": "--momentum",
        "train plan.json --machine h100 --out other": "--machine",
        "train plan.json --backend cpu --cuda-graphs --out other": "--cuda-graphs",
        "verify plan.json --epochs 1": "--epochs",
        "eval run --steps 1": "--steps",
        "eval run --label-smoothing 0.1": "--label-smoothing",
    }.items():
        assert f"{option} has no effect" in refusal(arguments)


def test_hints_can_be_pasted_and_names_cannot_steer_the_terminal():
    export(mlp(), {"inputs": torch.randn(4, 12)})
    save_file(rows(), "data.safetensors")
    run = shlex.quote("Ann's run; 2")
    ask(f"train model.pt2 --data data.safetensors --devices 1 --steps 1 --out {run}")
    assert shlex.split(refusal(f"stop {run}").split("`")[1]) == ["stagecraft", "train", "--resume", "Ann's run; 2"]
    Path("model.pt2").rename("\x1b[2J.pt2")
    for arguments in (
        "inspect 'no\x1b[2J'",
        "machines h100 -o '\x1b[2J.json'",
        "train '\x1b[2J.pt2' --data data.safetensors --freeze '*' --out r",
    ):
        done = call(arguments)
        assert "\x1b" not in done.stdout + done.stderr
    assert "no\\u001b[2J" in refusal("inspect 'no\x1b[2J'")
