"""What transformers and modern image models do between their products runs fused, and trains as in PyTorch."""

import json
from pathlib import Path

import pytest
import torch
from harness import Training, ask, refusal
from safetensors.torch import save_file
from tiny_models import tiny
from torch import nn
from torch.nn import functional

CLASSES = 1030  # enough for a head to be fused with its loss
TOKENS = {"vocab_size": CLASSES, "pad_token_id": 3, "bos_token_id": 1, "eos_token_id": 2, "use_cache": False}
GATED = TOKENS | {"intermediate_size": 20, "num_key_value_heads": 1, "head_dim": 8}


class Logits(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids):
        return self.model(input_ids=ids).logits


class OwnLoss(Logits):
    def forward(self, input_ids, labels):
        return {"loss": self.model(input_ids=input_ids, labels=labels).loss}


def token_rows(samples=16, length=6, classes=CLASSES):
    inputs, targets = torch.randint(classes, (2, samples, length))
    inputs[::2, -1], targets[1::3, :2] = 3, -100
    return inputs, targets


def fused_operators(options):
    ask(f"profile {options} --machine h100 -o profile.json")
    return {it["op"] for it in json.loads(Path("profile.json").read_text())["nodes"] if it.get("fused")}


@pytest.mark.parametrize(
    ("kind", "settings", "operators"),
    [
        ("llama", GATED, {"rsqrt", "silu", "cat"}),
        ("gemma", GATED, {"rsqrt", "gelu", "cat"}),
        ("gpt2", TOKENS, {"tanh"}),
    ],
)
def test_an_export_is_fused_and_trains_as_in_pytorch(kind, settings, operators):
    inputs, targets = token_rows()
    model = Logits(tiny(kind, "CausalLM", **settings))
    training = Training(model, {"inputs": inputs, "targets": targets}, batch=8, micro_batches=2, label_smoothing=0.1)
    assert operators <= fused_operators("model.pt2")
    training.check("--devices 2 --stages 2 --schedule zb-h1 --layer-streams 2")
    training.check("--devices 2 --stages 1 --tensor-parallel 2 --recompute")


def test_a_head_is_fused_with_the_models_own_loss():
    inputs, labels = token_rows()
    model = OwnLoss(tiny("llama", "CausalLM", **GATED))
    training = Training(model, {"input_ids": inputs, "labels": labels}, batch=8, micro_batches=2, loss="model")
    assert "cross_entropy_loss" in fused_operators("model.pt2")
    training.check("--devices 2 --stages 2 --recompute")
    training.tolerance = 0.1
    training.check("--devices 1 --stages 1 --precision bf16")


def test_the_logits_of_a_large_vocabulary_are_never_whole():
    classes, rows = 1 << 18, 300  # 128 rows at a time
    inputs, targets = torch.randn(2, rows, 2), torch.randint(classes, (2, rows))
    data = {"inputs": inputs.flatten(0, 1), "targets": targets.flatten()}
    training = Training(nn.Sequential(nn.Linear(2, 2), nn.Linear(2, classes)), data, rows, micro_batches=1, steps=1)
    peak = training.check("--devices 1 --stages 1 --schedule zb-h1")["peak_memory_bytes"][0]
    assert peak < 0.6 * 4 * rows * classes


def test_a_fused_head_names_a_target_that_is_no_class():
    inputs, labels = token_rows()
    Training(
        OwnLoss(tiny("gpt2", "CausalLM", **TOKENS)), {"input_ids": inputs, "labels": labels}, loss="model", steps=1
    )
    labels[:, 3] = CLASSES
    save_file({"input_ids": inputs.contiguous(), "labels": labels.contiguous()}, "data.safetensors")
    assert str(CLASSES) in refusal("train model.pt2 --data data.safetensors --batch 16 --steps 1 --out run")


@pytest.mark.parametrize("options", [{"dropout_p": 0.1}, {"enable_gqa": True}])
def test_attention_never_holds_its_scores(options):
    class Attends(nn.Linear):
        def forward(self, x):
            query = super().forward(x)
            keys = query[:, :1] if "enable_gqa" in options else query
            return functional.scaled_dot_product_attention(query, keys, keys, x[:, :1, None, :, 0] > -1, **options)

    length, x = 2048, torch.randn(2, 2, 2048, 4)
    Training(Attends(4, 4), {"inputs": x, "targets": x.clone()}, loss="mse", example=2, steps=0)
    result = ask(
        "train model.pt2 --data data.safetensors --loss mse --batch 2 --steps 1 --devices 1 --no-eval --out run"
    )
    assert result["peak_memory_bytes"][0] < length * length


class Excited(nn.Module):
    """SiLU after a BatchNorm, squeeze-and-excitation, and the sums and writes that a fusion must not pass over."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.SiLU(inplace=True))
        self.excite = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.SiLU(inplace=True), nn.Sigmoid())
        self.norm, self.other, self.mix, self.head = (
            nn.LayerNorm(8),
            nn.RMSNorm(8, 1e-3),
            nn.Linear(8, 8),
            nn.Linear(8, 5),
        )

    def forward(self, x):
        x = self.stem(x)
        x = (self.excite(x) * x).permute(0, 2, 3, 1)
        total = x + self.mix(x)
        early = total.tanh()
        x = self.norm(total) + early
        shared = functional.gelu(x)
        x = self.other(shared * self.mix(x) + shared)
        half = self.mix(x)
        total = half + x
        x = self.norm(total) + half.mul_(2) + total
        return self.head(x.mean((1, 2)))


def test_fusions_of_images_train_as_in_pytorch_wherever_they_are_cut():
    data = {"inputs": torch.randn(32, 3, 6, 7), "targets": torch.randint(5, (32,))}
    training = Training(Excited(), data, micro_batches=2, lr=0.02)
    training.check("--devices 1 --stages 1")
    training.check_all_cuts()
