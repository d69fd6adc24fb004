"""No language model learns to copy its input."""

from pathlib import Path

import pytest
import torch
from harness import ask, export, refusal
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional

ONE_STEP = "train model.pt2 --batch 8 --steps 1 --no-shuffle --no-eval --out run --data"
TEXT = b"the quick brown fox jumps over the lazy dog. " * 20


class Attends(nn.Module):
    def __init__(self, causal=True, vocabulary=256):
        super().__init__()
        self.words, self.head, self.causal = nn.Embedding(vocabulary, 8), nn.Linear(8, vocabulary), causal

    def forward(self, input_ids):
        h = self.words(input_ids)[:, None]
        return {"logits": self.head(h + functional.scaled_dot_product_attention(h, h, h, is_causal=self.causal))[:, 0]}


class WithLabels(Attends):
    def __init__(self, shifts):
        super().__init__()
        self.shifts = shifts

    def forward(self, input_ids, labels):
        logits = super().forward(input_ids)["logits"]
        if self.shifts:
            logits, labels = logits[:, :-1], labels[:, 1:]
        return {"loss": functional.cross_entropy(logits.flatten(0, 1), labels.flatten())}


def next_token_loss(model, inputs, targets):
    logits = Attends.forward(model, inputs)["logits"][:, : targets.size(1)]
    return pytest.approx(functional.cross_entropy(logits.flatten(0, 1), targets.flatten()).item(), 1e-5)


@pytest.fixture
def ids():
    Path("text.txt").write_bytes(TEXT)
    return torch.randint(256, (8, 16))


def test_labels_that_repeat_the_inputs_are_shifted_and_such_targets_refused(ids):
    model = Attends()
    export(model, {"input_ids": ids[:4]})
    save_file({"input_ids": ids, "targets": ids.clone()}, "targets.safetensors")
    assert "learn to copy" in refusal(f"{ONE_STEP} targets.safetensors")
    save_file({"input_ids": ids, "labels": ids.clone()}, "labels.safetensors")
    assert ask(f"{ONE_STEP} labels.safetensors")["loss"] == next_token_loss(model, ids, ids[:, 1:])


@pytest.mark.parametrize("shifts", [True, False])
def test_a_text_teaches_the_next_token_whether_or_not_the_model_shifts(ids, shifts):
    model = WithLabels(shifts)
    export(model, {"input_ids": ids[:4], "labels": ids[:4]})
    text = torch.tensor(list(TEXT))
    inputs, following = text[:128].view(8, 16), text[1:129].view(8, 16)
    assert ask(f"{ONE_STEP} text.txt")["loss"] == next_token_loss(model, inputs, inputs[:, 1:] if shifts else following)


def test_a_text_is_refused_under_a_model_that_sees_later_tokens(ids):
    export(Attends(causal=False), {"input_ids": ids[:4]})
    assert "sees later tokens" in refusal(f"{ONE_STEP} text.txt")


def test_bytes_are_not_a_tokenizers_tokens(ids):
    export(Attends(vocabulary=3000), {"input_ids": ids[:4]})
    assert "--byte-tokens" in refusal(f"{ONE_STEP} text.txt")
    assert ask(f"{ONE_STEP} text.txt --byte-tokens")["steps"] == 1
