"""A model's own loss is that of the whole batch, however the batch is split."""

import pytest
import torch
from harness import Training, ask, export, held_out, mlp, refusal
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional


class WithLoss(nn.Module):
    def __init__(self, loss):
        super().__init__()
        self.body, self.loss = mlp(3), loss
        self.register_buffer("class_weights", torch.tensor([0.1, 1, 2, 5, 0.5]))

    def forward(self, x, labels):
        logits = self.body(x)
        return {"loss": self.loss(self, logits, labels), "logits": logits}


def padded(samples=32):
    """The first micro-batch has no label, and the others have different counts."""
    labels = torch.randint(5, (samples, 6)).masked_fill(torch.rand(samples, 6) < torch.rand(samples, 1), -100)
    labels[:4] = -100
    return {"x": torch.randn(samples, 6, 12), "labels": labels}


def by_token(logits, labels, **options):
    return functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), **options)


def mean_over_labels(_, logits, labels):
    return by_token(logits, labels)


def class_weights(model, logits, labels):
    return by_token(logits, labels, weight=model.class_weights)


def summed(_, logits, labels):
    return by_token(logits, labels, reduction="sum") / 50


def divided_by_a_mask(_, logits, labels):
    return by_token(logits, labels, reduction="none").sum() / (labels != -100).sum().clamp(min=1)


def divided_by_the_samples(_, logits, labels):
    return by_token(logits, labels, reduction="sum") / logits.size(0)


def mean_of_the_chosen(_, logits, labels):
    return logits[labels >= 0].square().mean()


def three_kinds_of_term(model, logits, labels):
    return by_token(logits, labels) + 0.1 * logits.square().mean() + 0.01 * model.body[0].weight.square().sum()


@pytest.mark.parametrize(
    "loss",
    [
        mean_over_labels,
        class_weights,
        summed,
        divided_by_a_mask,
        divided_by_the_samples,
        mean_of_the_chosen,
        three_kinds_of_term,
    ],
)
def test_it_trains_and_is_evaluated_as_one_batch(loss):
    test = padded(21)
    training = Training(WithLoss(loss), padded(40) | held_out(test), loss="model")
    result = training.check("--devices 4 --stages 2 --replicas 2")
    wanted = training.trained(test["x"].double(), test["labels"])["loss"].item()
    assert result["test_loss"] == pytest.approx(wanted, 1e-3)
    assert "Samples meet" not in result["log"]


def test_a_decomposed_one():
    Training(WithLoss(mean_over_labels), padded(), loss="model", decompose=True).check("--stages 2")


def test_one_of_a_fixed_size():
    Training(WithLoss(divided_by_the_samples), padded(), loss="model", dynamic=False).check("--stages 2")


def test_a_classifier_reports_its_accuracy():
    test = padded(21)
    training = Training(WithLoss(mean_over_labels), padded() | held_out(test), loss="model")
    counted = test["labels"] != -100
    said = training.trained(test["x"].double(), test["labels"])["logits"].argmax(-1)
    wanted = (said == test["labels"])[counted].double().mean().item()
    assert training.check("--stages 2")["test_accuracy"] == pytest.approx(wanted)


class InATuple(WithLoss):
    def forward(self, x, labels):
        output = super().forward(x, labels)
        return output["logits"], output["loss"]


def test_it_is_found_in_a_tuple_and_needs_no_option():
    data, model = padded(), InATuple(mean_over_labels)
    save_file(data, "data.safetensors")
    export(model, {name: it[4:8] for name, it in data.items()})
    result = ask("train model.pt2 --data data.safetensors --batch 32 --micro-batches 4 --steps 1 --out run")
    assert result["loss"] == pytest.approx(model(**data)[1].item(), 1e-5)


class TwoTowers(nn.Module):
    def __init__(self):
        super().__init__()
        self.left, self.right = mlp(2), mlp(2)

    def forward(self, a, b):
        return {"loss": functional.cross_entropy(self.left(a) @ self.right(b).T, torch.arange(a.size(0)))}


def test_in_batch_negatives_are_split_only_on_request():
    data, model = {"a": torch.randn(32, 12), "b": torch.randn(32, 12)}, TwoTowers()
    save_file(data, "data.safetensors")
    export(model, {name: it[:4] for name, it in data.items()})
    options = "train model.pt2 --data data.safetensors --batch 32 --steps 1 --no-shuffle --devices 2"
    assert ask(f"{options} --stages 2 --out whole")["loss"] == pytest.approx(model(**data)["loss"].item(), 1e-5)
    assert "--micro-batches 2" in refusal(f"{options} --stages 1 --replicas 2 --out refused")
    halves = ask(f"{options} --micro-batches 2 --out halves")
    wanted = sum(model(a, b)["loss"].item() for a, b in zip(data["a"].chunk(2), data["b"].chunk(2), strict=True)) / 2
    assert halves["loss"] == pytest.approx(wanted, 1e-5)
    assert "Samples meet" in halves["log"]


def test_a_short_last_batch_reaches_batch_norm_in_one_piece():
    model = nn.Sequential(nn.BatchNorm1d(12, momentum=1.0), *mlp(2))
    data = {"inputs": torch.randn(36, 12), "targets": torch.randint(5, (36,))}
    save_file(data, "data.safetensors")
    export(model, {"inputs": data["inputs"][:4]})
    ask("train model.pt2 --data data.safetensors --batch 32 --micro-batches 4 --no-shuffle --out run")
    torch.testing.assert_close(load_file("run/weights.safetensors")["0.running_var"], data["inputs"][32:].var(0))
