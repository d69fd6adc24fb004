"""Tensor parallelism and sharding, in checkpoints and verification, and plans for models of billions of parameters."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from harness import ask, assert_same_run, checkpoints, export, mlp, refusal, rows
from safetensors.torch import save_file
from torch import nn

JOB = "model.pt2 --data data.safetensors --batch 16 --micro-batches 4 --optimizer adamw --lr 0.01 --clip-norm 0.5"


def write_job(width=12):
    model = mlp(6, width)
    model.insert(2, nn.Dropout(0.2))
    export(model, {"inputs": torch.randn(4, width)})
    save_file(rows(76, width), "data.safetensors")


def test_a_checkpoint_in_shards_resumes_under_other_plans():
    write_job()
    plan = "--devices 4 --stages 1 --replicas 2 --tensor-parallel 2 --shard-weights"
    ask(f"train {JOB} {plan} --steps 6 --checkpoint-every 3 --out sharded", processes=2)
    assert {it.name for it in Path("sharded/checkpoints").glob("shards-*/*")} == {"3-1.safetensors", "6-1.safetensors"}
    ask(f"train {JOB} --devices 1 --steps 6 --out whole")
    for name, other in {"piped": "--devices 2 --stages 2", "split": "--devices 3 --stages 1"}.items():
        shutil.copytree("sharded", name)
        checkpoints(name)[6].unlink()
        Path(name, "weights.safetensors").unlink()
        degree = 3 if name == "split" else 1
        ask(f"train --resume {name} {other} --replicas 1 --tensor-parallel {degree} --no-shard-weights")
        assert_same_run(name, "whole", rtol=1e-3, atol=1e-5)
    next(Path("sharded/checkpoints").glob("shards-*/6-1.safetensors")).unlink()
    assert "6-1.safetensors" in refusal(f"train {JOB} --weights {checkpoints('sharded')[6]} --out other")


def test_verify_compares_with_a_second_plan_where_one_device_is_too_small():
    write_job(width=512)
    result = ask(f"verify {JOB} --devices 4 --stages 1 --tensor-parallel 4 --memory 14MiB")
    assert result["passed"]
    assert result["reference"].startswith("4 stages")


def test_what_cannot_be_divided_is_refused_by_name():
    write_job()
    assert "only among 2, 3, 4, 6, 8, 12 devices" in refusal("plan model.pt2 --devices 5 --tensor-parallel 5")
    assert "Muon" in refusal("plan model.pt2 --devices 2 --shard-optimizer --optimizer muon")
    assert "same --replicas" in refusal("plan model.pt2 --stages 2 --replicas 2,1 --shard-weights")


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("llama3-8b", 8_030_261_248),
        ("llama3-70b", 70_553_706_496),
        ("gpt3-175b", 174_604_259_328),
        ("mixtral-8x7b", 46_702_792_704),
    ],
)
def test_named_decoders_have_their_published_sizes(name, parameters, monkeypatch):
    monkeypatch.setenv("STAGECRAFT_PYTHON", "/no/python")
    assert ask(f"inspect {name}")["parameters"] == parameters


def test_a_large_model_is_planned_from_its_configuration_alone(monkeypatch):
    monkeypatch.setenv("STAGECRAFT_PYTHON", "/no/python")
    config = {"model_type": "mistral", "num_hidden_layers": 40, "hidden_size": 5120, "intermediate_size": 14336}
    config |= {"num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 32000}
    Path("config.json").write_text(json.dumps(config))
    job = "config.json --machine h100 --sequence-length 4096 --batch 64 --precision bf16 --optimizer adamw"
    plan = ask(f"plan {job} --devices 16")
    others = {it["kind"]: it for it in plan["alternatives"]}
    assert {"FSDP alone", "Megatron's layout", "plain pipeline"} <= others.keys()
    assert all(it["step_seconds"] >= plan["step_seconds"] for it in others.values() if it["reason"] != "memory")
    assert plan["tokens_per_second"] == pytest.approx(64 * 4096 / plan["step_seconds"])
    assert 0.25 < plan["mfu"] < 0.7
    assert max(plan["peak_memory_bytes"]) + plan["reserved_memory_bytes"] <= 80 * 2**30
    for peak, parts in zip(plan["peak_memory_bytes"], plan["memory_breakdown_bytes"], strict=True):
        assert sum(parts.values()) == pytest.approx(peak)
    assert "alone are" in refusal(f"plan {job} --devices 2")
    # A key whose effect is not known is left to Transformers.
    Path("config.json").write_text(json.dumps(config | {"logit_scale": 2}))
    assert "Python" in refusal(f"plan {job}")
