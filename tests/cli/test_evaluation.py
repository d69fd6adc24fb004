"""Scores against PyTorch's in eval mode, and fine-tuning."""

import json
from pathlib import Path

import pytest
import torch
import torchvision
from harness import ask, export, metrics, mlp, refusal, rows
from safetensors.torch import load_file, save_file
from torch import nn


def with_test_data(inputs, classes):
    targets = torch.randint(classes, (len(inputs),))
    data = {
        "inputs": inputs[:16].clone(),
        "targets": targets[:16].clone(),
        "test_inputs": inputs,
        "test_targets": targets,
    }
    save_file(data, "data.safetensors")
    return data


def assert_scores_as_pytorch(result, model, data):
    with torch.no_grad():
        logits, targets = model.eval()(data["test_inputs"]), data["test_targets"]
    hits = (logits.topk(5).indices == targets[:, None]).double()
    assert result["test_loss"] == pytest.approx(nn.functional.cross_entropy(logits, targets).item(), 1e-5)
    assert result["test_accuracy"] == pytest.approx(hits[:, 0].mean().item())
    assert result["test_top5_accuracy"] == pytest.approx(hits.sum(1).mean().item())


class Noisy(nn.Module):
    """Every kind of dropout that PyTorch has, and stochastic depth as torchvision and Transformers write it."""

    def __init__(self):
        super().__init__()
        self.planes = nn.Sequential(
            nn.Conv2d(3, 4, 1),
            nn.BatchNorm2d(4),
            nn.InstanceNorm2d(4, track_running_stats=True),
            nn.Dropout(0.3, inplace=True),
            nn.Dropout2d(0.3),
            nn.AlphaDropout(0.3),
            nn.FeatureAlphaDropout(0.2),
            nn.RReLU(),
            torchvision.ops.StochasticDepth(0.3, "row"),
            torchvision.ops.StochasticDepth(0.4, "batch"),
        )
        self.attention = nn.MultiheadAttention(4, 2, dropout=0.5, batch_first=True)
        self.lstm = nn.LSTM(4, 4, 2, dropout=0.5, batch_first=True)
        self.last = nn.Linear(16, 10)

    def forward(self, x):
        h = self.planes(x).flatten(2)
        if self.training:
            h = h.div(0.7) * (0.7 + torch.rand(h.size(0), 1, 1)).floor_()
        h = h + self.attention(h, h, h, need_weights=False)[0] + self.attention(h, h, h)[0]
        return self.last((h + 5 * self.lstm(h)[0]).flatten(1))


@pytest.mark.parametrize("decompose", [False, True])
def test_every_dropout_is_off_in_each_epochs_scores_and_in_eval(decompose):
    model, data = Noisy(), with_test_data(torch.randn(45, 3, 2, 2), 10)
    export(model, {"inputs": data["inputs"][:8]}, dynamic=False, decompose=decompose)
    job = "model.pt2 --data data.safetensors --batch 16 --micro-batches 2 --label-smoothing 0.1"
    trained = ask(f"train {job} --stages 3 --steps 3 --out run")
    model.load_state_dict(load_file("run/weights.safetensors"))
    assert all("test_top5_accuracy" in line for line in metrics("run"))
    for result in (trained, metrics("run")[-1], ask("eval run")):
        assert_scores_as_pytorch(result, model, data)


def with_varied_state(model, inputs):
    """Fresh models have zeros and ones in places where a fault would then not show."""
    for parameter in model.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    with torch.no_grad():
        for _ in range(3):
            model(inputs[:4])
    save_file(model.state_dict(), "weights.safetensors")
    return model


def test_eval_of_an_exported_torchvision_model_with_stochastic_depth():
    block = torchvision.models.efficientnet.MBConvConfig
    blocks = [block(2, 3, 1, 8, 8, 2), block(2, 3, 2, 8, 16, 2)]
    model = torchvision.models.EfficientNet(blocks, dropout=0.3, stochastic_depth_prob=0.5, num_classes=10)
    data = with_test_data(torch.randn(37, 3, 16, 16), 10)
    export(model, {"inputs": data["inputs"][:4]})
    with_varied_state(model, data["inputs"])
    job = "eval model.pt2 --data data.safetensors --weights weights.safetensors --batch 16"
    for result in (ask(job), ask(f"{job} --stages 2 --micro-batches 2", processes=2)):
        assert (result["split"], result["test_samples"]) == ("test", 37)
        assert_scores_as_pytorch(result, model, data)
    assert ask(f"{job} --split train")["test_samples"] == 16


def test_eval_of_torchvisions_weights_in_the_zoos_model_on_image_files():
    pixels = torch.randint(256, (12, 3, 256, 256), dtype=torch.uint8)
    for index, image in enumerate(pixels):
        for split in ("train", "val"):
            Path(f"photos/{split}/{index % 6}").mkdir(parents=True, exist_ok=True)
            torchvision.io.write_png(image, f"photos/{split}/{index % 6}/{index}.png")
    data = {"test_inputs": (pixels[..., 16:-16, 16:-16] / 255 - 0.4) / 0.3, "test_targets": torch.arange(12) % 6}
    model = with_varied_state(torchvision.models.resnet18(num_classes=6), data["test_inputs"])
    result = ask("eval resnet18 --weights weights.safetensors --data photos --image-size 224 --mean 0.4 --std 0.3")
    assert_scores_as_pytorch(result, model, data)
    assert "--weights is missing" in refusal("eval resnet18 --data photos")


def test_fine_tuning_leaves_out_a_head_of_another_size_and_nothing_else():
    def network(classes=5, hidden=12):
        return nn.Sequential(nn.BatchNorm1d(12), nn.Linear(12, hidden), nn.Tanh(), nn.Linear(hidden, classes))

    model, pretrained = network(), network(classes=1000).state_dict()
    export(model, {"inputs": torch.randn(4, 12)})
    save_file(rows(), "data.safetensors")
    del pretrained["0.num_batches_tracked"]
    save_file(pretrained | {"4.weight": torch.ones(1)}, "pretrained")
    save_file(network(hidden=13).state_dict(), "wider")
    job = "model.pt2 --data data.safetensors --devices 1"
    log = ask(f"train {job} --weights pretrained --lr 0 --out run")["log"]
    assert "its head is left out" in log
    assert "'3.weight' is 1000x12, but the model's is 5x12" in log
    assert "no place for 1 tensor of it, such as '4.weight'" in log
    got = load_file("run/weights.safetensors")
    assert torch.equal(got["1.weight"], pretrained["1.weight"])
    assert torch.equal(got["3.weight"], model[3].weight)
    assert "'1.bias' is 13, but the model's is 12" in refusal(f"train {job} --weights wider --out other")
    assert "'3.bias' has another size" in refusal(f"eval {job} --weights pretrained")


def test_eval_under_mse_and_without_test_data():
    model, data = mlp(), rows() | {"targets": torch.randn(48, 5)}
    export(model, {"inputs": torch.randn(4, 12)})
    save_file(data, "data.safetensors")
    result = ask("eval model.pt2 --data data.safetensors --loss mse")
    assert (result["split"], result["test_accuracy"]) == ("train", None)
    assert result["test_loss"] == pytest.approx(nn.functional.mse_loss(model(data["inputs"]), data["targets"]).item())


def test_eval_of_a_wholly_frozen_export():
    model, data = mlp().requires_grad_(False), with_test_data(torch.randn(20, 12), 5)
    export(model, {"inputs": torch.randn(4, 12)})
    for plan in ("", "--stages 2"):
        assert_scores_as_pytorch(ask(f"eval model.pt2 --data data.safetensors {plan}"), model, data)


def write_grey_images(folder, levels):
    for name, level in levels.items():
        Path(folder, name).mkdir(parents=True)
        for index in range(2):
            torchvision.io.write_png(torch.full((1, 8, 8), level + index).byte(), f"{folder}/{name}/{index}.png")


def test_classes_keep_the_numbers_that_the_run_gave_them():
    write_grey_images("all", {"a": 0, "b": 100, "c": 200})
    write_grey_images("renamed", {"d": 0, "b": 100, "c": 200})
    write_grey_images("last", {"c": 200})
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, 3))
    export(model, {"inputs": torch.randn(4, 1, 8, 8)})
    ask("train model.pt2 --data all --mean 0 --std 1 --devices 1 --steps 2 --out run")
    assert json.loads(Path("run/classes.json").read_text())["classes"] == ["a", "b", "c"]
    model.load_state_dict(load_file("run/weights.safetensors"))
    images = torch.tensor([[200], [201]]).expand(2, 64) / 255
    wanted = nn.functional.cross_entropy(model(images), torch.tensor([2, 2])).item()
    for weights in ("run", "model.pt2 --weights run/weights.safetensors --mean 0 --std 1"):
        assert ask(f"eval {weights} --data last")["test_loss"] == pytest.approx(wanted, 1e-5)
    for command in ("eval run", "train --resume run --steps 3"):
        assert "has the class 'd', which the run was not trained on" in refusal(f"{command} --data renamed")


def test_weights_for_colour_say_how_to_read_grey_images():
    write_grey_images("grey", {"a": 0, "b": 100})
    save_file(torchvision.models.resnet18(num_classes=2).state_dict(), "weights.safetensors")
    job = "eval resnet18 --weights weights.safetensors --data grey --image-size 65"
    advice = refusal(job).strip().removesuffix(".").split(": ")[-1]
    assert ask(f"{job} {advice}")["test_samples"] == 4
