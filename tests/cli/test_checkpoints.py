"""Stopping, pausing and resuming lose nothing."""

import json
import shutil
import time
from pathlib import Path

import pytest
import torch
from harness import (
    ask,
    assert_same_run,
    checkpoints,
    export,
    held_out,
    metrics,
    mlp,
    refusal,
    rows,
    steps_logged,
    wait_until,
)
from safetensors.torch import load_file, save_file
from torch import nn

# Five steps to an epoch, the last of them short.
JOB = "model.pt2 --data data.safetensors --batch 16 --micro-batches 4"
ADAMW = "--optimizer adamw --lr 0.01 --lr-schedule cosine --warmup-steps 2 --clip-norm 0.5"
SGD = "--momentum 0.9 --nesterov --weight-decay 0.01 --lr 0.05 --lr-schedule linear"


def write_job(dtype=torch.float32):
    """With dropout, running statistics and a tied weight."""
    blocks = [(nn.Linear(12, 12, bias=False), nn.BatchNorm1d(12, eps=0.1), nn.Dropout(0.2)) for _ in range(3)]
    blocks[2][0].weight = blocks[0][0].weight
    model = nn.Sequential(*(it for block in blocks for it in block), nn.Linear(12, 5)).to(dtype)
    export(model, {"inputs": torch.randn(4, 12, dtype=dtype)})
    data = rows(76) | held_out(rows(21))
    save_file({name: it.to(dtype) if it.is_floating_point() else it for name, it in data.items()}, "data.safetensors")


def train_whole(options, processes=1):
    """Twelve steps, with a checkpoint in the middle of the second epoch."""
    return ask(f"train {JOB} {options} --steps 12 --checkpoint-every 7 --out whole", processes)


def cut_short(name):
    """The whole run as it would be had it been killed during its last step."""
    shutil.copytree("whole", name)
    checkpoints(name)[12].unlink()
    Path(name, "weights.safetensors").unlink()
    lines = Path(name, "metrics.jsonl")
    lines.write_bytes(lines.read_bytes()[:-40])
    return name


@pytest.mark.parametrize(
    ("options", "processes", "dtype"),
    [
        (f"{ADAMW} --stages 3 --replicas 2,1,2 --schedule zb-h1", 1, torch.float32),
        (f"{SGD} --stages 2 --replicas 2 --schedule 1f1b --recompute", 3, torch.float32),
        (f"{ADAMW} --stages 2 --schedule gpipe", 1, torch.bfloat16),
    ],
)
def test_resuming_under_the_same_plan_is_bit_identical(options, processes, dtype):
    write_job(dtype)
    whole = train_whole(options, processes)
    resumed = ask(f"train --resume {cut_short('run')}", processes)
    assert (resumed["resumed_step"], resumed["steps"], resumed["test_loss"]) == (7, 12, whole["test_loss"])
    assert_same_run("run", "whole")
    elapsed = [line["elapsed_seconds"] for line in metrics("run")]
    assert elapsed == sorted(elapsed)


def test_resuming_under_another_plan_is_equal_to_rounding():
    write_job()
    train_whole(f"{SGD} --stages 4 --replicas 2,1,1,1 --schedule 1f1b")
    Path("other.json").write_text(
        json.dumps({"format": "stagecraft-plan", "version": 1, "model": "model.pt2", "stages": 3})
    )
    ways = [("--stages 2", 1, 2), ("--devices 1 --stages 1", 1, 1), ("other.json", 1, 3), ("--schedule gpipe", 2, 4)]
    ways.append(("--shard-optimizer", 2, 4))
    for index, (plan, processes, stages) in enumerate(ways):
        ask(f"train {plan} --resume {cut_short(f'run{index}')}", processes)
        assert_same_run(f"run{index}", "whole", rtol=1e-4, atol=1e-5)
        saved = json.loads(Path(f"run{index}/plan.json").read_text())
        assert (len(saved["stages"]), saved["micro_batches"], saved["training"]["nesterov"]) == (stages, 4, True)


def test_more_processes_than_the_run_had_devices_and_more_steps():
    write_job()
    ask(f"train {JOB} --devices 1 --momentum 0.9 --steps 9 --out whole")
    ask(f"train {JOB} --devices 1 --momentum 0.9 --steps 3 --out run")
    ask("train --resume run --steps 9", processes=2)
    assert_same_run("run", "whole", rtol=1e-4, atol=1e-5)


def test_a_checkpoint_has_pytorchs_names_and_optimizer_state():
    model, data = mlp(), rows(16)
    export(model, {"inputs": torch.randn(4, 12)})
    save_file(data, "data.safetensors")
    ask(f"train {JOB} --stages 3 --optimizer adamw --steps 5 --checkpoint-every 1 --out run")
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(5):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(data["inputs"]), data["targets"]).backward()
        optimizer.step()
    assert list(checkpoints("run")) == [4, 5]
    saved = load_file(checkpoints("run")[5])
    for name, parameter in model.named_parameters():
        torch.testing.assert_close(saved[name], parameter.data)
        for key in ("exp_avg", "exp_avg_sq"):
            torch.testing.assert_close(saved[f"{name}/{key}"], optimizer.state[parameter][key], rtol=1e-3, atol=1e-7)


def test_a_run_resumes_after_its_files_have_moved():
    write_job()
    ask(f"train {JOB} --devices 1 --steps 1 --out first")
    train_whole(f"{SGD} --devices 1 --weights first/weights.safetensors")
    cut_short("run")
    shutil.rmtree("first")
    Path("model.pt2").rename("moved.pt2")
    Path("data.safetensors").rename("moved.safetensors")
    ask("train moved.pt2 --resume run --data moved.safetensors")
    assert_same_run("run", "whole")


def test_what_would_not_go_on_from_the_checkpoint_is_refused_and_changes_nothing():
    write_job()
    train_whole("--devices 1 --stages 1")
    save_file(rows(40), "fewer.safetensors")
    export(nn.Sequential(nn.Linear(12, 12, bias=False)), {"inputs": torch.randn(4, 12)}, path="smaller.pt2")
    before = {it: it.read_bytes() for it in Path("whole").rglob("*") if it.is_file()}
    for options, message in {
        "--resume whole --batch 32": "--batch is 32, but the run's is 16",
        "--resume whole --optimizer adamw": "--optimizer is adamw, but the run's is sgd",
        "--resume whole --seed 1": "--seed is 1",
        "--resume whole --data fewer.safetensors": "has 40 training samples, but the run's had 76",
        "smaller.pt2 --resume whole --devices 2": "the model has changed",
        "--resume whole --steps 5": "has done 12 steps, more than the 5 asked for",
        "--resume whole --weights whole/weights.safetensors": "takes its weights from its checkpoint",
        "--resume whole --out other": "continues in its own folder",
        "--resume absent": "is not a run's folder",
        f"{JOB} --out whole": "resume its run with --resume",
    }.items():
        assert message in refusal(f"train {options}")
    assert before == {it: it.read_bytes() for it in Path("whole").rglob("*") if it.is_file()}
    again = ask("train --resume whole")
    assert (again["steps"], again["loss"], steps_logged("whole")) == (12, metrics("whole")[-1]["loss"], 12)


def test_options_given_with_resume_count_over_the_runs_own():
    write_job()
    ask(f"train {JOB} --devices 1 --steps 1 --out first")
    ask(f"train {JOB} --stages 2 --momentum 0.9 --weights first/weights.safetensors --steps 1 --out run")
    ask("train --resume run --steps 2 --nesterov --recompute-stages 0 --weights first/weights.safetensors")
    saved = json.loads(Path("run/plan.json").read_text())
    assert (saved["training"]["nesterov"], [it["recompute"] for it in saved["stages"]]) == (True, [True, False])
    assert "--nesterov needs" in refusal("train --resume first --nesterov")


@pytest.mark.parametrize("run", ["resnet20", "shapes", "shapes/first"])
def test_a_run_may_be_named_after_its_model_or_data(run):
    job = "resnet20 --image-size 8 --batch 4 --devices 1 --stages 1 --micro-batches 1 --no-eval"
    ask(f"train {job} --steps 1 --out {run}")
    saved = json.loads(Path(run, "plan.json").read_text())
    assert (saved["model"], saved["training"]["data"]) == ("resnet20", "shapes")
    assert ask(f"train --resume {run} --steps 2")["resumed_step"] == 1


def test_a_run_from_before_checkpoints_opens_and_says_how_to_train_on():
    write_job()
    result = ask(f"train {JOB} --devices 1 --steps 2 --out run")
    shutil.rmtree("run/checkpoints")
    for name in ("lock", "profile.json", "log.txt"):
        Path("run", name).unlink()
    status = {"format": "stagecraft-status", "version": 1, "state": "finished", "total_steps": 2}
    Path("run/status.json").write_text(json.dumps(status))
    assert ask("status run").items() >= {"state": "finished", "steps": 2, "resumable": False}.items()
    assert ask("eval run")["test_loss"] == pytest.approx(result["test_loss"])
    advice = refusal("train --resume run").split("`")[1]
    assert advice == "stagecraft train run/plan.json --weights run/weights.safetensors --out NEW"
    assert ask(advice.removeprefix("stagecraft "))["steps"] == 2


@pytest.mark.parametrize("processes", [1, 2])
def test_a_run_is_paused_continued_and_stopped_through_its_folder(launch, processes):
    write_job()
    job = f"train {JOB} --stages 2 --schedule 1f1b --momentum 0.9 --no-eval"
    trainer = launch(f"{job} --steps 100000000 --out run", processes)
    wait_until(lambda: steps_logged("run") > 3, trainer)
    paused = ask("pause run --wait")
    assert (paused["state"], paused["resumable"], paused["checkpoint_step"]) == ("paused", False, paused["steps"])
    wait_until(Path("run/trace.json").exists, trainer)
    assert "another trainer is using this folder" in refusal("train --resume run")
    assert "another trainer is using this folder" in refusal(f"{job} --out run")
    time.sleep(0.3)
    assert steps_logged("run") == paused["steps"]

    assert ask("continue run --wait")["state"] == "running"
    wait_until(lambda: steps_logged("run") > paused["steps"], trainer)
    stopped = ask("stop run --wait")
    assert (stopped["state"], stopped["checkpoint_step"]) == ("stopped", stopped["steps"])
    assert trainer.wait(60) == 0
    assert "no trainer is using this folder" in refusal("pause run")
    assert f"Paused after step {paused['steps']}" in Path("run/log.txt").read_text()

    ask(f"train --resume run --steps {stopped['steps'] + 3}", processes)
    ask(f"{job} --steps {stopped['steps'] + 3} --out whole", processes)
    assert_same_run("run", "whole")


def test_a_run_says_that_it_has_paused_only_when_its_checkpoint_is_written(launch):
    export(mlp(3, 1024), {"inputs": torch.randn(4, 1024)})
    save_file(rows(16, 1024), "data.safetensors")
    trainer = launch(f"train {JOB} --devices 1 --stages 1 --optimizer adamw --steps 100000000 --out run")
    wait_until(lambda: steps_logged("run"), trainer)
    Path("run/pause").touch()
    wait_until(lambda: '"paused"' in Path("run/status.json").read_text(), trainer, 0.0005)
    assert list(checkpoints("run")) == [steps_logged("run")]


def test_a_stop_does_not_wait_for_a_long_evaluation(launch):
    export(mlp(), {"inputs": torch.randn(4, 12)})
    save_file(rows() | held_out(rows(500_000)), "data.safetensors")
    trainer = launch("train model.pt2 --data data.safetensors --devices 1 --batch 1 --steps 1 --out run")
    wait_until(Path("run/trace.json").exists, trainer)
    assert ask("stop run --wait").items() >= {"state": "stopped", "checkpoint_step": 1}.items()
    assert "test_loss" not in metrics("run")[0]
