"""`stagecraft.export` keeps what `torch.export` loses, or says why it cannot."""

import copy
import subprocess
import sys
from pathlib import Path

import pytest
import stagecraft
import torch
import torch.nn.functional as F
from harness import held_out, mlp, rows
from safetensors.torch import save_file
from torch import nn
from torch.utils.checkpoint import checkpoint

RECIPE = {"data": "data.safetensors", "out": "run", "batch": 16, "steps": 3, "lr": 0.1, "shuffle": False}


class Between(nn.Module):
    def __init__(self, middle):
        super().__init__()
        self.first, self.norm, self.last, self.middle = nn.Linear(12, 12), nn.BatchNorm1d(12), mlp(2), middle

    def forward(self, x):
        return self.last(self.middle(self, self.norm(self.first(x))))


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, strength):
        ctx.strength = strength
        return x.view_as(x)

    @staticmethod
    def backward(ctx, gradient):
        return -ctx.strength * gradient, None


class ClippedSign(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.sign()

    @staticmethod
    def backward(ctx, gradient):
        return gradient * (ctx.saved_tensors[0].abs() < 1)


class GradientClip(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return gradient.clamp(-50, 50)


def by_mode(model, x):
    if model.training:
        x = x + x.roll(1, 1)
        x.mul_(0.5)
    else:
        x = x * torch.arange(12) + torch.tensor(0.25)
    return x.relu_()


MIDDLES = {
    "modes": by_mode,
    "reversal": lambda _, x: Reversal.apply(x, 0.5),
    "straight-through": lambda _, x: ClippedSign.apply(x),
    "checkpoint": lambda model, x: checkpoint(model.first, x, use_reentrant=True),
}


@pytest.mark.parametrize("kind", MIDDLES)
def test_an_export_trains_and_evaluates_as_the_model(kind):
    model, data = Between(MIDDLES[kind]), rows() | held_out(rows(10))
    save_file(data, "data.safetensors")
    before = copy.deepcopy(model.state_dict())
    stagecraft.export(model, data["inputs"][:1], "model.pt2")
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    stages = stagecraft.plan("model.pt2", devices=2, stages=2)["stages"]
    result = stagecraft.train("model.pt2", **RECIPE, devices=2, stages=6, schedule="interleaved", micro_batches=1)

    ours, optimizer = stagecraft.load(copy.deepcopy(model), "run"), torch.optim.SGD(model.parameters(), 0.1)
    for inputs, targets in zip(data["inputs"].split(16), data["targets"].split(16), strict=True):
        optimizer.zero_grad()
        F.cross_entropy(model(inputs), targets).backward()
        optimizer.step()
    torch.testing.assert_close(ours.state_dict(), model.state_dict(), rtol=1e-3, atol=1e-5)
    wanted = F.cross_entropy(model.eval()(data["test_inputs"]), data["test_targets"]).item()
    assert result["test_loss"] == pytest.approx(wanted, rel=1e-4)
    assert len(stages) == 2


def test_a_dropout_that_stays_on_in_eval_mode_stays_on():
    save_file(data := rows(), "data.safetensors")
    model = Between(lambda _, x: F.dropout(x, 1.0))
    stagecraft.export(model, data["inputs"], "model.pt2")
    wanted = F.cross_entropy(model.eval()(data["inputs"]), data["targets"]).item()
    assert stagecraft.evaluate("model.pt2", data="data.safetensors")["test_loss"] == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        (lambda _, x: GradientClip.apply(x), "under a large loss.*GradientClip"),
        (lambda _, x: x if x.sum() > 0 else -x, "cannot trace"),
    ],
)
def test_what_no_graph_holds_is_refused(middle, cause):
    with pytest.raises(stagecraft.StagecraftError, match=cause):
        stagecraft.export(Between(middle), torch.randn(4, 12), "model.pt2")
    assert not list(Path().iterdir())


class Tied(nn.Module):
    def __init__(self, switch=None):
        super().__init__()
        self.table, self.head, self.switch = nn.Embedding(9, 6), nn.Linear(6, 9, bias=False), switch
        self.head.weight = self.table.weight

    def forward(self, tokens):
        long = self.switch is not None and tokens.shape[1] > self.switch
        return self.head(self.table(tokens).cumsum(1) * (2 if long else 1))


def test_length_stays_open_and_ties_survive_the_meta_device():
    model, tokens = Tied(), torch.randint(9, (16, 11))
    save_file({"inputs": tokens, "targets": tokens.roll(-1, 1)}, "data.safetensors")
    save_file({"head.weight": model.head.weight}, "start.safetensors")
    with torch.device("meta"):
        blank = Tied()
    stagecraft.export(blank, tokens[:2, :5].to("meta"), "model.pt2")
    stagecraft.train("model.pt2", **RECIPE | {"steps": 1}, weights="start.safetensors", stages=2)
    F.cross_entropy(model(tokens).transpose(1, 2), tokens.roll(-1, 1)).backward()
    torch.testing.assert_close(
        stagecraft.load(blank, "run").table.weight, model.head.weight - 0.1 * model.head.weight.grad
    )

    # This one takes another branch at the data's length.
    stagecraft.export(Tied(switch=8), tokens[:2, :5], "model.pt2")
    with pytest.raises(stagecraft.StagecraftError, match="takes int64 5"):
        stagecraft.evaluate("model.pt2", data="data.safetensors")


def test_it_replaces_no_other_file():
    Path("notes.txt").write_text("mine")
    with pytest.raises(stagecraft.StagecraftError, match="no exported model"):
        stagecraft.export(mlp(), torch.randn(2, 12), "notes.txt")


def test_it_installs_with_pip():
    source = Path(stagecraft.__file__).parents[1]
    subprocess.run(["cp", "-R", source, "source"], check=True)
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "./source"], check=True)
    installed = {it.relative_to("site") for it in Path("site/stagecraft").rglob("*") if it.suffix in (".py", ".typed")}
    assert installed == {
        it.relative_to(source) for it in source.glob("stagecraft/**/*") if it.suffix in (".py", ".typed")
    }
