"""A run knows its model, its data and how that was prepared, wherever they are moved."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from harness import ask, assert_same_run, export, held_out, mlp, refusal, rows
from PIL import Image
from safetensors.torch import save_file
from torch import nn

SMALL = "--batch 8 --micro-batches 1 --devices 1 --no-kernels"


class Scaled(nn.Sequential):
    def __init__(self, slope=0.1, scale=2.0):
        super().__init__(nn.Linear(12, 12), nn.LeakyReLU(slope), nn.Linear(12, 5))
        self.register_buffer("scale", torch.full((5,), scale), persistent=False)

    def forward(self, x):
        return super().forward(x) * self.scale


def train_on_rows(folder=".", out="run"):
    Path(folder).mkdir(exist_ok=True)
    data = rows(16) | held_out(rows(8))
    export(Scaled(), {"inputs": torch.randn(4, 12)}, path=f"{folder}/model.pt2")
    save_file(data, f"{folder}/data.safetensors")
    job = f"{folder}/model.pt2 --data {folder}/data.safetensors {SMALL}"
    return data, pytest.approx(ask(f"train {job} --steps 2 --out {folder}/{out}")["test_loss"], 1e-5)


def write_images(folder, side, count, classes="ab"):
    for name in classes:
        Path(folder, name).mkdir(parents=True)
        for index in range(count):
            Image.fromarray(torch.randint(256, (side, side, 3)).byte().numpy()).save(f"{folder}/{name}/{index}.bmp")


def test_a_changed_model_is_refused_but_not_one_that_was_exported_again():
    _, loss = train_on_rows()
    for model in (Scaled(slope=0.2), Scaled(scale=3.0)):
        export(model, {"inputs": torch.randn(4, 12)})
        assert "the model has changed" in refusal("train --resume run --steps 3")
        advice = refusal("eval run").split("stagecraft ")[-1].strip()
        assert ask(advice.replace("DATA", "data.safetensors"))["test_loss"] != loss
    export(Scaled(), {"inputs": torch.randn(7, 12)})
    assert ask("eval run")["test_loss"] == loss
    assert ask("train --resume run --steps 3")["resumed_step"] == 2


def test_changed_tensors_are_refused_unless_the_user_knows():
    data, loss = train_on_rows()
    save_file(data | {"unused": torch.ones(1)}, "data.safetensors", {"saved": "again"})
    assert ask("eval run")["test_loss"] == loss
    for name in ("inputs", "test_targets"):
        save_file(data | {name: data[name].flip(0)}, "data.safetensors")
        assert "the data has changed" in refusal("eval run")
        assert "--accept-changed-data" in refusal("train --resume run --steps 3")
    assert ask("eval run --data data.safetensors")["test_loss"] != loss
    ask("train --resume run --steps 3 --accept-changed-data")
    assert ask("train --resume run --steps 4")["resumed_step"] == 3


def test_a_project_is_moved_and_copied_and_a_run_leaves_it():
    data, loss = train_on_rows("first", "runs/a")
    shutil.copytree("first", "elsewhere/copy")
    Path("first").rename("moved")
    assert ask("eval moved/runs/a")["test_loss"] == loss
    shutil.copytree("moved", "first")
    save_file(data | {"inputs": data["inputs"] + 1}, "first/data.safetensors")
    export(mlp(), {"inputs": torch.randn(4, 12)}, path="first/model.pt2")
    for project in ("moved", "elsewhere/copy"):
        ask(f"train --resume {project}/runs/a --steps 4")
    assert_same_run("moved/runs/a", "elsewhere/copy/runs/a")
    Path("moved/runs/a").rename("alone")
    assert ask("train --resume alone --steps 5")["resumed_step"] == 4


def test_new_images_are_scored_whole_and_prepared_as_the_runs_were():
    write_images("old", 8, 8)
    write_images("new", 20, 6)
    job = f"resnet20 {SMALL} --data old --test-share 0.25 --seed 3 --mean 0.3"
    trained = ask(f"train {job} --steps 1 --out run")
    for line in ("12 training and 4 test samples", "2 classes: a (8), b (8)", "Images: 3x8x8, mean 0.3,0.3,0.3"):
        assert line in trained["log"]
        assert line in Path("run/log.txt").read_text()

    shutil.copy("run/weights.safetensors", "apart.safetensors")
    wanted = ask("eval resnet20 --weights apart.safetensors --data new --image-size 8 --mean 0.3")["test_loss"]
    for model in ("run", "resnet20 --weights run/weights.safetensors"):
        result = ask(f"eval {model} --data new")
        assert (result["test_samples"], result["test_loss"]) == (12, pytest.approx(wanted, 1e-5))

    # The run's own data keeps its split, under any name and seed.
    shutil.copytree("old", "copy")
    result = ask("eval run --data copy --seed 1")
    assert (result["test_samples"], result["test_loss"]) == (4, pytest.approx(trained["test_loss"], 1e-5))
    assert "has trained on some" in refusal("eval run --test-share 0.5")
    os.utime("old/a/0.bmp", (0, 0))
    ask("eval run")
    shutil.copy("old/a/1.bmp", "old/a/0.bmp")
    assert "the data has changed" in refusal("eval run")

    np.savez("first_class.npz", x=np.zeros((3, 3, 8, 8)), y=[0, 0, 0])
    assert ask("eval run --data first_class.npz")["test_samples"] == 3


def test_a_new_text_is_scored_whole_at_the_runs_length():
    Path("old.txt").write_text("to be or not to be " * 10)
    Path("new.txt").write_text("that is the question " * 8)
    ask(f"train gpt --data old.txt --sequence-length 8 {SMALL} --steps 1 --out run")
    assert ask("eval run --data new.txt")["test_samples"] == 20
    Path("old.txt").write_text("to be or not to do " * 10)
    assert "the data has changed" in refusal("eval run")


def test_data_options_that_cannot_take_effect_are_refused():
    write_images("images/train", 8, 2)
    write_images("images/test", 8, 1)
    write_images("one", 8, 2, "a")
    save_file({"inputs": torch.randn(4, 3, 8, 8), "targets": torch.arange(4) % 2}, "floats.safetensors")
    Path("a.txt").write_text("words " * 100)
    export(nn.Sequential(nn.Flatten(), nn.Linear(192, 2)), {"inputs": torch.randn(4, 3, 8, 8)})
    for job, options in {
        "model.pt2 --data floats.safetensors": [
            "--mean 0.5",
            "--std 1",
            "--image-size 8",
            "--flip",
            "--test-share 0.01",
        ],
        "model.pt2 --data images": ["--test-share 0.5", "--sequence-length 4", "--flip --no-augment"],
        "resnet20": ["--mean 0.5"],
        "gpt --data a.txt": ["--image-size 8"],
    }.items():
        for option in options:
            assert f"{option.split()[0]} cannot take effect" in refusal(f"train {job} {option} --out run")
    assert "exported for images of 8x8" in refusal("train model.pt2 --data images --image-size 9 --out run")
    assert "has one class, 'a'" in refusal("train resnet20 --data one --out run")


@pytest.mark.parametrize("dtype", [torch.float16, torch.float64])
def test_channels_last_tensors_of_another_type_are_scored_as_in_pytorch(dtype):
    model = nn.Sequential(nn.Conv2d(3, 2, 3), nn.Flatten(), nn.Linear(24, 4))
    inputs, labels = torch.randn(9, 5, 6, 3).to(dtype), torch.arange(9) % 4
    export(model, {"inputs": torch.randn(4, 3, 5, 6)})
    save_file({"images": inputs, "labels": labels}, "data.safetensors")
    wanted = nn.functional.cross_entropy(model(inputs.float().permute(0, 3, 1, 2)), labels).item()
    assert ask("eval model.pt2 --data data.safetensors")["test_loss"] == pytest.approx(wanted, 1e-5)


def test_a_plan_made_from_a_runs_has_no_record_of_it():
    train_on_rows()
    ask("plan run/plan.json -o other.json")
    assert ["run" in json.loads(Path(it).read_text()) for it in ("run/plan.json", "other.json")] == [True, False]
