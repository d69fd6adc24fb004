"""The decoders that Stagecraft builds by itself train to Transformers' weights, however they are divided."""

import pytest
import torch
import transformers
from harness import ask
from safetensors.torch import save_file
from tiny_models import SGD, TOKENS, assert_same_weights, saved, step_through, tiny

ROPE = {"rope_type": "llama3", "factor": 8.0, "original_max_position_embeddings": 16, "rope_theta": 100.0}
GROUPED = {"intermediate_size": 22, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 4}
FAMILIES = {
    "gpt2": ({}, "--devices 2 --stages 1 --tensor-parallel 2 --recompute --selective-recompute"),
    "llama": (
        GROUPED | {"rope_parameters": ROPE | {"low_freq_factor": 1.0, "high_freq_factor": 4.0}},
        "--devices 4 --stages 1 --tensor-parallel 4",
    ),
    "mistral": (GROUPED | {"sliding_window": 3}, "--devices 2 --stages 4 --schedule dualpipe-v"),
    "qwen2": (GROUPED | {"tie_word_embeddings": True}, "--devices 2 --stages 1 --replicas 2 --shard-weights"),
    "qwen3": (GROUPED, "--devices 2 --stages 4 --schedule interleaved-zb --recompute-blocks 1"),
    "mixtral": (
        GROUPED | {"num_local_experts": 4, "intermediate_size": 24},
        "--devices 4 --stages 1 --tensor-parallel 2 --shard-optimizer",
    ),
}


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_family(kind):
    settings, plan = FAMILIES[kind]
    model = saved(tiny(kind, "CausalLM", **TOKENS, **settings))
    mask = torch.arange(7) < torch.randint(3, 8, (16, 1))
    ids = torch.randint(3, 20, (16, 7)) * mask
    data = {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.where(mask, -100)}
    save_file(data, "data.safetensors")
    ask(f"train base --data data.safetensors --batch 8 --micro-batches 4 --steps 2 {SGD} {plan} --out run")
    batches = [{name: it[rows] for name, it in data.items()} for rows in torch.arange(16).split(8)]
    assert_same_weights(transformers.AutoModelForCausalLM.from_pretrained("run/model"), step_through(model, batches))
