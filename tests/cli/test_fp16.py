"""fp16 against PyTorch's autocast and GradScaler."""

import copy

import pytest
import torch
from harness import ask, assert_same_run, call, export, metrics, mlp, rows
from safetensors.torch import load_file, save_file
from torch import nn

STEPS, BATCH, MICRO_BATCHES = 10, 16, 2
TRAIN = (
    f"train model.pt2 --data data.safetensors --precision fp16 --loss mse --batch {BATCH} "
    f"--micro-batches {MICRO_BATCHES} --no-shuffle --lr 0.01 --weight-decay 0.01"
)


@pytest.fixture
def problem():
    """Its first steps overflow, and then one more does, in which a batch has a far target."""
    model, data = mlp(), {"inputs": torch.randn(STEPS * BATCH, 12), "targets": 50 * torch.randn(STEPS * BATCH, 5)}
    data["targets"][7 * BATCH] = 20_000
    export(model, {"inputs": data["inputs"][:4]})
    save_file(data, "data.safetensors")
    return model, data


def train_in_pytorch(model, data, optimizer_for, clip_norm):
    model, scaler, scales = copy.deepcopy(model), torch.amp.GradScaler("cpu"), []
    optimizer = optimizer_for(model.parameters())
    for batch in torch.arange(STEPS * BATCH).split(BATCH):
        scales.append(scaler.get_scale())
        optimizer.zero_grad()
        for part in batch.tensor_split(MICRO_BATCHES):
            with torch.autocast("cpu", torch.float16):
                output = model(data["inputs"][part])
            scaler.scale(nn.functional.mse_loss(output.float(), data["targets"][part]) / MICRO_BATCHES).backward()
        if clip_norm:
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
        scaler.step(optimizer)
        scaler.update()
    return model.state_dict(), scales


@pytest.mark.parametrize(
    ("options", "optimizer_for", "clip_norm", "processes"),
    [
        ("--momentum 0.9 --devices 1", lambda it: torch.optim.SGD(it, 0.01, 0.9, weight_decay=0.01), 0, 1),
        ("--optimizer adamw --stages 3 --devices 3 --schedule zb-h1", lambda it: torch.optim.AdamW(it, 0.01), 0, 1),
        ("--clip-norm 1 --stages 2 --replicas 2", lambda it: torch.optim.SGD(it, 0.01, weight_decay=0.01), 1, 2),
    ],
)
def test_weights_scales_and_skipped_steps_are_gradscalers(problem, options, optimizer_for, clip_norm, processes):
    wanted, scales = train_in_pytorch(*problem, optimizer_for, clip_norm)
    assert scales[1] < scales[0]
    assert scales[7] == scales[6] > scales[8]
    result = ask(f"{TRAIN} {options} --steps {STEPS} --out run", processes)
    assert [line["loss_scale"] for line in metrics("run")] == scales
    assert 2 ** result["skipped_steps"] == scales[0] / scales[-1]
    got, start = load_file("run/weights.safetensors"), problem[0].state_dict()
    for name, tensor in wanted.items():
        assert (got[name] - tensor).norm() < 0.01 * (tensor - start[name]).norm(), name


def test_a_resumed_run_keeps_its_scale_and_its_count_of_steps(problem):
    options = f"{TRAIN} --optimizer adamw --stages 2 --schedule 1f1b --layer-streams 1 --no-kernels"
    whole = ask(f"{options} --steps {STEPS} --out whole")
    ask(f"{options} --steps 6 --out run")
    assert ask(f"train --resume run --steps {STEPS}")["skipped_steps"] == whole["skipped_steps"] > 1
    assert_same_run("run", "whole")


def test_verify_compares_steps_that_were_not_skipped(problem):
    verify = TRAIN.replace("train", "verify") + " --steps 1 --stages 1 --layer-streams 2 --devices 1"
    assert 0 < ask(verify)["stages"][0]["relative_difference"] < 0.05


def test_a_run_that_could_only_skip_fails():
    class Steep(nn.Linear):
        def forward(self, x):
            y = super().forward(x)
            return y + (y * 0).sqrt()

    data = rows()
    export(Steep(12, 5), {"inputs": data["inputs"][:4]})
    save_file(data, "data.safetensors")
    done = call("train model.pt2 --data data.safetensors --precision fp16 --devices 1 --steps 100 --out run")
    assert (done.returncode, "at any loss scale" in done.stderr) == (1, True)
