"""Hugging Face's models, exported, train as they do in PyTorch."""

import pytest
import torch
import transformers
from harness import Training, ask
from tiny_models import TOKENS, tiny

SIZES = {"vocab_size": 20, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "use_cache": False}
MODELS = {
    "bert": {"intermediate_size": 24, "hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0},
    "gpt2": {"attn_pdrop": 0, "embd_pdrop": 0, "resid_pdrop": 0},
    "llama": {"intermediate_size": 24, "num_key_value_heads": 1},
}


@pytest.mark.parametrize("kind", MODELS)
def test_padded_sequences_with_either_loss(kind):
    family = transformers.AutoModelForMaskedLM if kind == "bert" else transformers.AutoModelForCausalLM
    config = transformers.AutoConfig.for_model(
        kind, **SIZES, **MODELS[kind], initializer_range=0.2, max_position_embeddings=8
    )
    model = family.from_config(config).train()
    ids, mask = torch.randint(1, 20, (30, 7)), (torch.arange(7) < torch.randint(3, 8, (30, 1))).long()
    skipped = (mask == 0) | ((torch.rand(30, 7) < 0.3) & (torch.arange(7) != 1))
    labels = ids.masked_fill(skipped, -100)
    data = {"input_ids": ids, "attention_mask": mask, "labels": labels}
    training = Training(model, data, loss="model")
    training.check("--devices 2 --stages 4 --schedule zb-v")
    training.check("--devices 4 --stages 2 --tensor-parallel 2")
    whole, split = (ask(f"plan {training.options()} --devices {it} --tensor-parallel {it}") for it in (1, 2))
    assert split["memory_breakdown_bytes"][0]["weights"] < 0.65 * whole["memory_breakdown_bytes"][0]["weights"]

    # The same export serves: its second output is `logits`.
    on_logits = Training(model, data | {"targets": labels.roll(-1, 1)}, source="./model.pt2")
    on_logits.check("--devices 4 --stages 3 --replicas 1,2,1 --recompute")


class WithExperts(Training):
    def train_in_pytorch(self):
        self.model.set_experts_implementation("eager")  # the default has no float64
        return super().train_in_pytorch()


@pytest.mark.parametrize("router_loss", [False, True])
def test_mixtral_with_its_default_experts(router_loss):
    sizes = {"intermediate_size": 22, "num_key_value_heads": 1, "num_local_experts": 4, "use_cache": False}
    model = tiny("mixtral", "CausalLM", **sizes, **TOKENS, output_router_logits=router_loss, router_aux_loss_coef=0.5)
    ids = torch.randint(3, 20, (32, 7))
    training = WithExperts(
        model, {"input_ids": ids, "labels": ids.clone()}, loss="model", micro_batches=1 if router_loss else 4
    )
    training.check("--devices 2 --stages 3")
    # The router's loss ties the samples of a batch together.
    assert (ask("plan model.pt2 --loss model --batch 16 --stages 2")["micro_batches"] == 1) >= router_loss
