"""The loss, the output that it reads and the class axis follow from the model and the targets, or are asked for."""

import pytest
import torch
from harness import ask, export, mlp, refusal
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional

ONE_STEP = (
    "train model.pt2 --data data.safetensors --batch 16 --micro-batches 2 --steps 1 --lr 1 --no-augment --out run"
)


def prepare(model, inputs, targets):
    save_file({"inputs": inputs, "targets": targets.contiguous()}, "data.safetensors")
    export(model, {"inputs": inputs[:4]})


def assert_step(model, loss, options=""):
    """The first step has this loss, and its gradient."""
    assert ask(f"{ONE_STEP} {options}")["loss"] == pytest.approx(loss.item(), 1e-4)
    loss.backward()
    got = load_file("run/weights.safetensors")
    for name, it in model.named_parameters():
        torch.testing.assert_close(got[name], it.detach() - (0 if it.grad is None else it.grad), atol=1e-5, rtol=1e-4)


def test_class_probabilities():
    model, x, targets = mlp(2), torch.randn(16, 12), torch.randn(16, 5).softmax(1)
    prepare(model, x, targets)
    assert_step(model, functional.cross_entropy(model(x), targets))


@pytest.mark.parametrize("dtype", [torch.long, torch.float, torch.bool])
def test_one_logit(dtype):
    model, x, targets = mlp(2, classes=1), torch.randn(16, 12), torch.arange(16) % 2
    prepare(model, x, targets.to(dtype))
    assert_step(model, functional.binary_cross_entropy_with_logits(model(x)[:, 0], targets.float()))


def test_several_labels_after_a_sigmoid():
    model, x, targets = nn.Sequential(*mlp(2), nn.Sigmoid()), torch.randn(16, 12), (torch.rand(16, 5) < 0.5).float()
    prepare(model, x, targets)
    assert_step(model, functional.binary_cross_entropy(model(x), targets))


def test_real_targets_need_their_loss_named():
    model, x, targets = mlp(2), torch.randn(16, 12), torch.randn(16, 5)
    prepare(model, x, targets)
    assert "--loss mse" in refusal(ONE_STEP)
    assert "--label-smoothing applies only" in refusal(f"{ONE_STEP} --loss mse --label-smoothing 0.1")
    assert_step(model, functional.mse_loss(model(x), targets), "--loss mse")


def test_void_pixels():
    model, x, targets = nn.Conv2d(3, 4, 1), torch.randn(16, 3, 5, 6), torch.randint(4, (16, 5, 6))
    targets[:5, 1:] = 255
    prepare(model, x, targets)
    assert "--ignore-index 255" in refusal(ONE_STEP)
    assert_step(model, functional.cross_entropy(model(x), targets, ignore_index=255), "--ignore-index 255")


@pytest.mark.parametrize(("layer", "axis"), [(lambda: nn.Conv1d(4, 4, 1), 1), (lambda: nn.Linear(4, 4), 2)])
def test_the_class_axis_of_equal_sizes_is_that_of_the_last_layers_features(layer, axis):
    model, x, targets = nn.Sequential(layer(), nn.Tanh()), torch.randn(16, 4, 4), torch.randint(4, (16, 4))
    prepare(model, x, targets)
    assert_step(model, functional.cross_entropy(model(x).movedim(axis, 1), targets))


def test_a_class_axis_that_cannot_be_known():
    model, x, targets = nn.PReLU(), torch.randn(16, 4, 4), torch.randint(4, (16, 4))
    prepare(model, x, targets)
    assert "--class-axis" in refusal(ONE_STEP)
    assert_step(model, functional.cross_entropy(model(x), targets), "--class-axis 1")


def test_channels_last_targets():
    model, x, targets = nn.Conv2d(3, 2, 1), torch.randn(16, 3, 5, 6), torch.randn(16, 2, 5, 6)
    prepare(model, x, targets.permute(0, 2, 3, 1))
    assert_step(model, functional.mse_loss(model(x), targets), "--loss mse")


class Heads(nn.Module):
    def __init__(self, second_classes):
        super().__init__()
        self.body, self.first, self.second = nn.Linear(12, 12), nn.Linear(12, 5), nn.Linear(12, second_classes)

    def forward(self, x):
        features = self.body(x).tanh()
        return self.second(features), self.first(features)


def test_the_one_head_with_the_classes_of_the_data_is_read():
    model, x, targets = Heads(9), torch.randn(16, 12), torch.arange(16) % 5
    prepare(model, x, targets)
    assert_step(model, functional.cross_entropy(model(x)[1], targets))


def test_equal_heads_need_a_choice():
    model, x, targets = Heads(5), torch.randn(16, 12), torch.arange(16) % 5
    prepare(model, x, targets)
    assert "Choose one with --output" in refusal(ONE_STEP)
    assert "outputs are 0" in refusal(f"{ONE_STEP} --output 2")
    assert_step(model, functional.cross_entropy(model(x)[1], targets), "--output 1")
