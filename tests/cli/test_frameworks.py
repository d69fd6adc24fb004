"""Plans for other trainers: what they are said to be for, and that PyTorch trains its script to our result."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from harness import Training, ask, call, metrics, refusal, rows
from safetensors.torch import load_file, save_file
from test_exports import Blocks
from tiny_models import TOKENS, saved, tiny

LLAMA = "llama3-8b --devices 16 --batch 64 --sequence-length 4096"


def train_with_script(processes, steps):
    """The losses, and the weights of all ranks."""
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    launcher = ["-m", "torch.distributed.run", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    launcher += ["--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
    words = [sys.executable, *launcher, "train.py", "--data=data.safetensors", f"--steps={steps}", "--out=theirs"]
    done = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr[-6000:]
    weights = {name: it for file in Path("theirs").iterdir() for name, it in load_file(file).items()}
    return [json.loads(line)["loss"] for line in done.stdout.splitlines() if line.startswith("{")], weights


def assert_same_training(run, processes, steps):
    losses, weights = train_with_script(processes, steps)
    assert losses == pytest.approx([it["loss"] for it in metrics(run)], rel=1e-4)
    ours = load_file(f"{run}/weights.safetensors")
    compared = ours.keys() & weights.keys()
    assert len(compared) >= len(ours) - 1  # a tied weight has one of its names
    torch.testing.assert_close(*({name: it[name] for name in compared} for it in (weights, ours)), rtol=1e-3, atol=1e-5)


def test_a_llama_in_three_stages_with_padding_and_a_tied_head():
    sizes = {"num_hidden_layers": 3, "intermediate_size": 24, "num_key_value_heads": 1, "tie_word_embeddings": True}
    saved(tiny("llama", "CausalLM", **sizes, **TOKENS))
    mask = torch.arange(7) < torch.randint(3, 8, (16, 1))
    ids = torch.randint(3, 20, (16, 7)) * mask
    save_file({"input_ids": ids, "attention_mask": mask.long(), "labels": ids.where(mask, -100)}, "data.safetensors")
    job = "base --data data.safetensors --batch 8 --micro-batches 4 --steps 3 --optimizer sgd --lr 0.1 --clip-norm 0.5"
    layout = "--devices 3 --cut-after model.layers.0 --cut-after model.layers.1 --schedule 1f1b --recompute"
    ask(f"train {job} --no-shuffle --out ours")
    assert "skip stages" in ask(f"plan {job} {layout} --export split.py")["log"]
    ask(f"plan {job} {layout} --framework pytorch --export train.py")
    assert_same_training("ours", 3, 3)


def test_an_exported_model_with_replicas_and_a_cut_within_a_skip_connection():
    training = Training(Blocks(), rows(), optimizer="adamw", lr=0.01, cosine=True, label_smoothing=0.1)
    ours = training.run("--devices 1")["folder"]
    layout = "--devices 4 --replicas 2 --cut-after blocks.1.first --schedule zb-h1 --machine h100"
    ask(f"plan {training.options()} {layout} --framework pytorch --export train.py")
    assert_same_training(ours, 4, 3)


def test_the_planner_offers_only_what_megatron_runs():
    plan = ask(f"plan {LLAMA} --framework megatron --stages 4 --export plan.sh --total-tokens 1e9 --price 2")
    assert {it["schedule"] for it in [plan, *plan["alternatives"]]} <= {"1f1b", "interleaved"}
    assert not plan["shard_weights"]
    layout = "|".join(f"t*{it['blocks']}" for it in plan["stages"])
    assert f"--pipeline-model-parallel-layout 'E{layout}L'" in Path("plan.sh").read_text()
    assert plan["total"]["steps"] == 3815
    assert plan["total"]["cost"] == pytest.approx(3815 * plan["step_seconds"] * 16 / 3600 * 2)
    beyond = f"plan {LLAMA} --framework megatron --stages 2 --schedule zb-h1"
    assert "cannot run the schedule zb-h1" in refusal(f"{beyond} --export plan.sh")


def test_an_estimate_says_what_it_is_for_and_how_far_it_holds():
    text = call("plan resnet50 --machine b200 --devices 1 --batch 512").stdout
    assert "For NVIDIA B200, fp32, sgd, in stagecraft, samples of 3x32x32" in text
    assert "Their mean error" in text
    assert "Outside what was calibrated: this GPU in this precision" in text
    assert text.count("bubble") == 1
    assert "--price needs" in refusal("plan resnet50 --machine h100 --price 2")
