"""The project's kernels and fusion within training, and their tuner."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from harness import Training, ask, assert_same_run, call, refusal
from torch import nn


def unit(inputs, outputs, size, activation, **options):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, **options), nn.BatchNorm2d(outputs), activation
    )


class Mixed(nn.Module):
    """Every kind of kernel and fusion, and what must not be fused."""

    def __init__(self):
        super().__init__()
        self.stem = unit(3, 24, 3, nn.ReLU(inplace=True))
        self.dense = unit(24, 24, 3, nn.Identity(), bias=False)
        self.depthwise = unit(24, 24, 5, nn.ReLU6(), groups=24, stride=2)
        self.project = unit(24, 24, 1, nn.Identity())
        self.grouped = unit(24, 24, 3, nn.Identity(), groups=2)
        self.plain = nn.BatchNorm2d(24, affine=False, track_running_stats=False)
        self.head = nn.Linear(24, 5)

    def forward(self, x):
        x = self.stem(x)
        x = self.dense(x).add_(x).relu_()
        x = self.depthwise(self.dense(x))
        x = x + self.project(x)
        with torch.no_grad():
            x += self.plain(x * x)
        twice = self.grouped(x)
        x = twice.relu() + twice
        x = nn.functional.relu6(self.plain(x) + x).mul_(0.5)
        return self.head(x.mean((2, 3)))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "stagecraft"


@pytest.fixture
def training(cache):
    data = {"inputs": torch.randn(44, 3, 9, 10), "targets": torch.randint(5, (44,))}
    return Training(Mixed(), data, micro_batches=2, lr=0.02, clip_norm=0.5, tolerance=5e-3)


def lines_of(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def test_kernels_train_as_pytorch_does_under_any_plan(training):
    run = training.check("--devices 1 --stages 1")
    assert {it["algorithm"] for it in lines_of(f"{run['folder']}/kernels.jsonl")} - {"library"}
    training.check("--devices 2 --stages 1 --replicas 2 --layer-streams 2")
    training.check("--devices 2 --stages 2 --schedule zb-h1 --recompute")
    training.check_all_cuts()
    run = training.check("--devices 2 --stages 1 --replicas 2", processes=2)
    assert lines_of(f"{run['folder']}/kernels-1.jsonl")


def test_bf16_runs_on_the_kernels_too(cache):
    layers = [unit(ins, 32, 3, nn.Tanh(), groups=groups, bias=False) for ins, groups in ((3, 1), (32, 1), (32, 32))]
    model = nn.Sequential(*layers, nn.Conv2d(32, 5, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    data = {"inputs": torch.randn(48, 3, 20, 20), "targets": torch.arange(48) % 5}
    training = Training(model, data, micro_batches=2, lr=0.01, tolerance=0.05)
    training.check("--devices 1 --stages 1 --layer-streams 1")
    # The tuner could prefer the library everywhere in bf16, so it is given float32's choices.
    lines = [json.dumps(it | {"layer": it["layer"] + ", bf16"}) for it in lines_of(cache / "kernels.jsonl")]
    (cache / "kernels.jsonl").write_text("\n".join(lines) + "\n")
    run = training.check("--devices 1 --stages 1 --layer-streams 1 --precision bf16")
    assert {it["algorithm"] for it in lines_of(f"{run['folder']}/kernels.jsonl") if "bf16" in it["layer"]} - {"library"}


@pytest.mark.parametrize(
    "plan",
    ["--devices 2 --replicas 1 --cut-after layer2.0.downsample.1", "--devices 1 --stages 2 --stage-streams 2"],
    ids=["a cut inside a fusion", "lanes that divide the cores"],
)
def test_a_plan_leaves_bf16_rounding_alone(plan):
    stages = ask(f"verify resnet20 {plan} --batch 2 --micro-batches 2 --precision bf16 --steps 1")["stages"]
    assert max(it["relative_difference"] for it in stages) < 1e-3


def test_without_kernels_nothing_is_tuned(training, cache):
    run = training.check("--devices 1 --stages 1 --no-kernels --layer-streams 2")
    assert not (cache / "kernels.jsonl").exists()
    assert json.loads(Path(run["folder"], "plan.json").read_text())["training"]["kernels"] is False
    assert "--no-kernels" in refusal("tune model.pt2 --no-kernels")


def test_tune_never_loses_and_training_finds_its_choices(training, cache):
    plan = f"{training.options()} --devices 1 --stages 1 --layer-streams 1"
    tuned = ask(f"tune {plan}")
    assert all(it["gain"] >= 1 for it in tuned["kernels"])
    assert tuned["gain"] >= 1
    assert tuned["tuning_seconds"] > 0
    products = {it["product"] for it in tuned["kernels"] if it["module"] == "depthwise.0"}
    assert products == {"forward", "input-gradient", "weight-gradient"}
    assert "input-gradient" not in {it["product"] for it in tuned["kernels"] if it["module"] == "stem.0"}
    shutil.rmtree(cache / "profiles")
    again = ask(f"tune {plan}")
    assert (again["tuning_seconds"], again["kernels"]) == (0, tuned["kernels"])
    assert "depthwise.0" in call(f"tune {plan}").stdout


def test_a_run_resumes_bit_for_bit_whatever_the_cache_says(training, cache):
    plan = f"{training.options()} --devices 1 --stages 1".replace("--steps 3", "")
    ask(f"train {plan} --steps 5 --out whole")
    ask(f"train {plan} --steps 3 --out parted")
    library = {"algorithm": "library", "block": [1, 1, 1], "thread": [1, 1, 1]}
    lines = [json.dumps(it | library) for it in lines_of(cache / "kernels.jsonl")]
    (cache / "kernels.jsonl").write_text("\n".join(lines) + "\n")
    ask("train --resume parted --steps 5")
    assert_same_run("parted", "whole")


def test_a_damaged_cache_is_tuned_again(training, cache):
    training.run("--devices 1 --stages 1")
    lines = [
        json.dumps(it | {"algorithm": "matrix", "thread": [99, 0, -4]}) for it in lines_of(cache / "kernels.jsonl")
    ]
    (cache / "kernels.jsonl").write_bytes("\n".join(lines).encode() + b'\n[]\n\xff{"format": "sta')
    training.check("--devices 1 --stages 1")
