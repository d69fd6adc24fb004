"""What an export has lost of the model's code is not trained as if it were there."""

import pytest
import torch
from harness import Training, ask, export, held_out, mlp, refusal, rows
from safetensors.torch import save_file
from test_models import Around
from torch.utils.checkpoint import checkpoint

TRAIN = "train model.pt2 --data data.safetensors --batch 16 --steps 1 --out run"


def prepare(model, **options):
    save_file(rows() | held_out(rows(8)), "data.safetensors")
    export(model, {"inputs": torch.randn(4, 12)}, **options)


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return x.view_as(x)

    @staticmethod
    def backward(_, gradient):
        return -gradient


class RoundThrough(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return x.round()

    @staticmethod
    def backward(_, gradient):
        return gradient


@pytest.mark.parametrize("function", [Reverse, RoundThrough])
def test_a_custom_backward_pass_is_refused(function):
    prepare(Around(lambda _, h: function.apply(h)))
    assert "custom autograd.Function" in refusal(TRAIN)
    assert ask(f"{TRAIN} --as-exported")["steps"] == 1


def test_the_same_in_plain_operators_trains():
    Training(Around(lambda _, h: h.detach() * 2 - h), rows()).check("--stages 2")


class Checkpointed(torch.nn.Module):
    def __init__(self, reentrant):
        super().__init__()
        self.first, self.rest, self.reentrant = torch.nn.Linear(12, 12), mlp(2), reentrant

    def forward(self, x):
        return checkpoint(self.rest, self.first(x), use_reentrant=self.reentrant)


def test_only_a_reentrant_checkpoint_is_refused():
    Training(Checkpointed(reentrant=False), rows()).check("--stages 2")
    prepare(Checkpointed(reentrant=True))
    assert "use_reentrant=False" in refusal(TRAIN)


def gated(_, h):
    with torch.no_grad():
        gate = h.sigmoid()
    return h * gate


def test_a_decomposed_graph_keeps_detach_and_is_refused_for_no_grad():
    Training(Around(lambda _, h: h * h.detach()), rows(), decompose=True).check("--stages 2")
    prepare(Around(gated), decompose=True)
    assert "run_decompositions()" in refusal(TRAIN)


def noisy(module, h):
    if module.training:
        h = h + torch.randn_like(h)
    return h


def test_noise_for_training_is_not_evaluated():
    prepare(Around(noisy))
    assert "--no-eval" in refusal(TRAIN)
    assert ask(f"{TRAIN} --no-eval")["steps"] == 1
    assert "draws random numbers" in refusal("eval run")


def test_a_parameter_that_can_get_no_gradient_is_named():
    prepare(Around(lambda _, h: h.detach()))
    assert "no gradient to 2 parameters with requires_grad: first.bias, first.weight" in ask(TRAIN)["log"]
