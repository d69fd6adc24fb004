"""Attention with dropout over short sequences, which Stagecraft computes itself."""

import pytest
import torch
from harness import Training, ask, export, metrics
from safetensors.torch import save_file
from torch import nn


class Attention(nn.Module):
    def __init__(self, kind, dropout):
        super().__init__()
        self.kind, self.dropout, self.mix, self.head = kind, dropout, nn.Linear(8, 24), nn.Linear(8, 5)
        self.offsets = nn.Parameter(torch.randn(4, 6, 6))

    def forward(self, x):
        query, key, value = self.mix(x).unflatten(-1, (3, 4, 2)).permute(2, 0, 3, 1, 4)
        options = {
            "causal": {"is_causal": True},
            "masked": {"attn_mask": (x[:, None, :, :6] > 0.5), "scale": 2.0},  # some rows see nothing
            "biased": {"attn_mask": self.offsets},
            "grouped": {"enable_gqa": True},
        }[self.kind]
        if self.kind == "grouped":
            key, value = key[:, :2], value[:, :2]
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, dropout_p=self.dropout, **options)
        return self.head(mixed.transpose(1, 2).flatten(2).mean(1))


@pytest.mark.parametrize("kind", ["causal", "masked", "biased", "grouped"])
def test_with_next_to_no_dropout_it_is_pytorchs(kind):
    data = {"inputs": torch.randn(48, 6, 8), "targets": torch.randint(5, (48,))}
    Training(Attention(kind, 1e-12), data).check("--stages 2")


def test_it_drops_its_share_of_the_weights():
    class Counting(nn.Linear):
        def forward(self, x):
            query = super().forward(x) * 0
            return nn.functional.scaled_dot_product_attention(query, query, x, dropout_p=0.25)

    ones = torch.ones(256, 2, 16, 1)
    export(Counting(1, 1), {"inputs": ones[:4]})
    save_file(
        {"inputs": ones, "targets": ones.clone(), "test_inputs": ones.clone(), "test_targets": ones.clone()},
        "d.safetensors",
    )
    result = ask("train model.pt2 --data d.safetensors --loss mse --batch 256 --steps 2 --devices 1 --out run")
    # The variance of the mean of 16 elements of a mask.
    losses = [line["loss"] for line in metrics("run")]
    assert losses == pytest.approx([0.25 / 0.75 / 16] * 2, rel=0.06)
    assert losses[0] != losses[1]
    assert result["test_loss"] < 1e-10
