"""Predicted figures against PyTorch's counts and against what a run takes, and what `verify` concludes."""

import json
import resource
from pathlib import Path

import pytest
import torch
from harness import ask, call, export, refusal, rows
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode


class Applies(nn.Module):
    """A function of the input and of weights of these shapes."""

    def __init__(self, function, *shapes):
        super().__init__()
        self.function, self.weights = function, nn.ParameterList(torch.randn(it) for it in shapes)

    def forward(self, x):
        return self.function(x, *self.weights)


def estimated_flops(model, inputs):
    export(model, {"inputs": inputs}, dynamic=False)
    ask("profile model.pt2 --machine h100 --loss mse -o profile.json")
    profile = json.loads(Path("profile.json").read_text())
    assert profile["unknown_costs"] == []
    return len(inputs) * max(it["flops"] for it in profile["nodes"])


def attend(x, key, value):
    query = x.unsqueeze(1)
    return functional.scaled_dot_product_attention(query, *(it.expand(len(x), 1, -1, -1) for it in (key, value)))


PRODUCTS = {
    "einsum": Applies(lambda x, w: torch.einsum("btd,edf->btef", x, w), (3, 16, 7)),
    "einsum with an ellipsis": Applies(lambda x, w: torch.einsum("...d,fd", x, w), (7, 16)),
    "baddbmm": Applies(torch.baddbmm, (4, 6, 9), (4, 9, 16)),
    "addbmm": Applies(lambda x, b, w: torch.addbmm(b, x, w), (6, 9), (4, 16, 9)),
    "addmm with a factor": Applies(lambda x, b, w: torch.addmm(b, x.flatten(1), w, alpha=2), (9,), (96, 9)),
    "tensordot": Applies(lambda x, w: torch.tensordot(x, w, 2), (6, 16, 9)),
    "a convolution padded to the same size": nn.Conv1d(6, 10, 5, padding="same"),
    "attention with narrower values": Applies(attend, (11, 16), (11, 5)),
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_products_have_their_flops(name):
    model, inputs = PRODUCTS[name], torch.randn(4, 6, 16)
    with FlopCounterMode(display=False) as counter:
        model(inputs)
    # PyTorch does not count addbmm.
    assert estimated_flops(model, inputs) == (counter.get_total_flops() or 2 * inputs.numel() * 9)


def test_experts_cells_and_bilinear_layers_have_their_flops():
    def experts(x, w):
        return torch._grouped_mm(x, w.transpose(1, 2), torch.arange(1, 5, dtype=torch.int32) * 2)

    inputs = torch.randn(8, 16)
    assert estimated_flops(Applies(experts, (4, 32, 16)).bfloat16(), inputs.bfloat16()) == 2 * 8 * 16 * 32
    bilinear = Applies(lambda x, w: functional.bilinear(x, x, w), (5, 16, 16))
    assert estimated_flops(bilinear, inputs) == 2 * 8 * 5 * 16 * (16 + 1)
    assert estimated_flops(nn.GRUCell(16, 5), inputs) == 2 * 8 * 3 * 5 * (16 + 5)


def test_an_operator_of_unknown_cost_is_named_in_estimates():
    export(Applies(lambda x, w: torch.linalg.matrix_exp(x @ w), (6, 6)), {"inputs": torch.randn(4, 6, 6)})
    result = ask("plan model.pt2 --loss mse --machine h100")
    assert result["unknown_costs"] == ["aten::linalg_matrix_exp"]
    assert "does not know the cost of aten::linalg_matrix_exp" in result["log"]
    assert "does not know" not in ask("plan model.pt2 --loss mse --devices 1 --batch 4")["log"]


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (torch.bfloat16, "--devices 1 --micro-batches 1 --optimizer adamw"),
        (torch.bfloat16, "--stages 2 --micro-batches 4 --schedule gpipe"),
        (torch.float16, "--stages 2 --micro-batches 4 --schedule 1f1b --recompute"),
        (torch.float64, "--stages 2 --micro-batches 4 --schedule zb-h1 --momentum 0.9"),
        (torch.float32, "--stages 2 --micro-batches 4 --schedule gpipe --precision bf16"),
        (torch.float32, "--devices 1 --micro-batches 1 --layer-streams 2 --precision bf16 --freeze '[1-6].*'"),
    ],
)
def test_memory_is_predicted_for_parameters_of_any_type(dtype, options):
    model, data = nn.Sequential(*(nn.Linear(512, 512, bias=False) for _ in range(8))).to(dtype), rows(8, 512)
    data["inputs"] = data["inputs"].to(dtype)
    export(model, {"inputs": data["inputs"]})
    save_file(data, "data.safetensors")
    result = ask(f"train model.pt2 --data data.safetensors --batch 4 --steps 2 --no-kernels {options} --out run")
    assert result["predicted_peak_memory_bytes"] == pytest.approx(result["peak_memory_bytes"], rel=0.1)


class Attends(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True)

    def forward(self, x):
        x = x.view(-1, 3, 4)
        return self.attention(x, x, x, need_weights=False)[0].flatten(1)


@pytest.mark.parametrize("processes", [1, 2])
def test_verify_passes_parameters_whose_true_gradient_is_zero(processes):
    normalised = [it for _ in range(3) for it in (nn.Linear(12, 12), nn.BatchNorm1d(12), nn.Tanh())]
    export(nn.Sequential(Attends(), *normalised, nn.Linear(12, 5)), {"inputs": torch.randn(4, 12)})
    plan = "--devices 2 --stages 3 --stage-streams 3 --replicas 2 --layer-streams 2 --batch 64 --micro-batches 4"
    result = ask(f"verify model.pt2 --optimizer adamw {plan}", processes)
    assert 0 < max(it["relative_difference"] for it in result["stages"]) < 1e-2


def within(gib):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (gib << 30, gib << 30))


def test_a_batch_that_is_too_large_is_refused_before_profiling():
    for command in ("verify resnet20 --image-size 1024", "verify resnet20 --image-size 256 --micro-batches 1"):
        message = refusal(f"{command} --batch 16000000")
        assert "--batch" in message
        assert "Profiling" not in message


def test_the_longest_step_is_simulated_in_little_memory():
    done = call("simulate --uniform 1,1,1,0 --stages 64 --micro-batches 65536 --json", preexec_fn=within(1))
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["step_seconds"] == pytest.approx(3e-3 * (65536 + 63))
    assert result["bubble_fraction"] == pytest.approx(63 / (65536 + 63))


def test_a_model_that_needs_every_device_and_single_samples_is_planned():
    with torch.device("meta"):
        blocks = [it for _ in range(32) for it in (nn.Linear(8192, 32768), nn.GELU(), nn.Linear(32768, 8192))]
        export(nn.Sequential(*blocks), {"inputs": torch.empty(2, 65536, 8192)})
    job = "model.pt2 --machine h100 --devices 16 --batch 300 --precision bf16 --optimizer adamw --loss mse"
    for network in ("1GB", "1000GB"):
        result = ask(f"plan {job} --bandwidth {network}")
        assert result["micro_batches"] == 300
        assert max(result["peak_memory_bytes"]) <= 80 * 2**30
