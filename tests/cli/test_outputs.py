"""No command loses a file, and a run writes only into its own folder."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from harness import ask, call, checkpoints, command, export, held_out, mlp, refusal, rows, steps_logged, wait_until
from safetensors.torch import load_file, save_file
from torch import nn

PLAN = "--uniform 1,1,1,0 --devices 2 --micro-batches 4"
JOB = "train model.pt2 --data data.safetensors --batch 16 --micro-batches 2 --schedule 1f1b"


def write_job(model, data):
    export(model, {"inputs": data["inputs"][:4]})
    save_file(data, "data.safetensors")


def contents(folder="."):
    return {it: it.read_bytes() for it in Path(folder).rglob("*") if it.is_file()}


def test_only_a_file_of_the_same_kind_is_replaced_and_never_an_input():
    write_job(mlp(), rows())
    ask("profile model.pt2 --machine h100 -o profile.json")
    for _ in range(2):
        ask("plan profile.json --stages 2 -o plan.json --export s.csv --export g.dot --export g.svg --export s.py")
        ask("simulate plan.json --trace trace.json")
        ask("machines h100 -o machine.json")
    for ending in ("csv", "dot", "svg", "py", "json"):
        Path(f"mine.{ending}").write_text('{"label": "mine"}')
    os.link("plan.json", "hard.json")
    Path("soft.json").symlink_to("plan.json")
    before = contents()
    for arguments, message in {
        "plan model.pt2 -o model.pt2": "is an input",
        "profile model.pt2 --data data.safetensors -o ./data.safetensors": "is an input",
        "plan plan.json -o plan.json": "is an input",
        "plan plan.json -o hard.json": "is an input",
        "plan plan.json -o soft.json": "is an input",
        "plan plan.json -o profile.json": "is an input",
        "plan profile.json --schedule s.csv --export s.csv": "is an input",
        "machines machine.json -o machine.json": "is an input",
        "profile model.pt2 -o plan.json": "no profile",
        "plan model.pt2 -o data.safetensors": "no plan",
        "plan model.pt2 -o mine.json": "no plan",
        "machines h100 -o mine.json": "no machine file",
        "simulate model.pt2 --trace plan.json": "no trace",
        **{f"plan model.pt2 --export mine.{it}": "would replace" for it in ("csv", "dot", "svg", "py")},
        "plan model.pt2 -o new.dot --export ./new.dot": "is also written by --export",
        "profile model.pt2 -o nowhere/profile.json": "No such file",
        "profile model.pt2 -o .": "is a folder",
        "profile model.pt2 -o /dev/stdout": "not a regular file",
    }.items():
        error = refusal(arguments)
        assert (message in error, "Profiling" in error) == (True, False), error
    assert contents() == before


def test_an_output_goes_through_a_link_and_into_an_empty_file():
    Path("link.json").symlink_to("real.json")
    Path("empty.json").touch()
    for name in ("link.json", "link.json", "empty.json"):
        ask(f"simulate {PLAN} --trace {name}")
    assert Path("link.json").is_symlink()
    assert Path("real.json").read_text() == Path("empty.json").read_text() != ""


def test_a_runs_own_files_are_no_outputs():
    write_job(mlp(), rows())
    ask(f"{JOB} --devices 1 --out run")
    for arguments in ("plan model.pt2 -o run/plan.json", "simulate run/plan.json --trace run/trace.json"):
        assert "a run's own files" in refusal(arguments)
    ask("simulate run/plan.json --trace run/predicted.json")


@pytest.mark.parametrize("arguments", [f"simulate {PLAN}", "machines --json", "--help", "completion bash"])
def test_a_result_that_cannot_be_printed_is_a_failure(arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command(arguments), stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, "Standard output cannot be written" in done.stderr) == (1, True)


def empty(folder):
    for it in Path(folder).iterdir():
        shutil.rmtree(it) if it.is_dir() else it.unlink()


@pytest.mark.parametrize(("fate", "processes"), [("moved", 1), ("moved", 2), ("deleted", 1), ("emptied", 1)])
def test_a_trainer_leaves_the_next_run_of_its_name_alone(launch, fate, processes):
    write_job(mlp(), rows())
    first = launch(f"{JOB} --stages 2 --steps 100000000 --checkpoint-every 50 --out run", processes)
    wait_until(lambda: steps_logged("run") > 0, first)
    ask("pause run --wait")
    {"moved": lambda it: Path(it).rename("old"), "deleted": shutil.rmtree, "emptied": empty}[fate]("run")
    ask(f"{JOB} --devices 1 --steps 2 --out run")
    second = contents("run")
    if fate == "moved":
        steps = ask("continue old --wait")["steps"]
        wait_until(lambda: steps_logged("old") > steps + 60, first)
        assert ask("stop old --wait")["state"] == "stopped"
    log = first.communicate(timeout=60)[0]
    assert contents("run") == second
    if fate == "moved":
        assert (first.returncode, f"--resume {Path.cwd() / 'old'}" in log) == (0, True), log
        assert max(checkpoints("old")) == steps_logged("old")
    else:
        assert (first.returncode, "has been deleted" in log) == (1, True), log


def test_resuming_a_copy_made_of_links_leaves_the_original():
    write_job(mlp(), rows())
    ask(f"{JOB} --devices 1 --steps 2 --out run")
    before = contents("run")
    shutil.copytree("run", "copy", copy_function=os.link)
    assert ask("train --resume copy --steps 4")["steps"] == 4
    assert contents("run") == before


@pytest.mark.parametrize("processes", [1, 2])
def test_data_that_becomes_unreadable_loses_no_step(launch, processes):
    write_job(mlp(), rows(4096))
    whole = Path("data.safetensors").read_bytes()
    trainer = launch(f"{JOB} --stages 2 --steps 100000000 --out run", processes)
    wait_until(lambda: steps_logged("run") > 3, trainer)
    os.truncate("data.safetensors", 1000)
    log = trainer.communicate(timeout=60)[0]
    assert (trainer.returncode != 0, "is truncated" in log) == (True, True), log
    steps = steps_logged("run")
    assert list(checkpoints("run")) == [steps]
    Path("data.safetensors").write_bytes(whole)
    wait_until(lambda: ask("status run")["resumable"])
    assert ask(f"train --resume run --steps {steps + 1}")["resumed_step"] == steps


def test_several_processes_save_before_their_first_evaluation():
    ids, targets = torch.arange(32) % 4, torch.arange(32) % 5
    data = {"inputs": ids, "targets": targets} | held_out({"inputs": ids + 1, "targets": targets.clone()})
    write_job(nn.Sequential(nn.Embedding(4, 12), mlp(2)), data)
    assert call(f"{JOB} --stages 2 --epochs 2 --out run", processes=2).returncode != 0
    assert list(checkpoints("run")) == [2]


def test_running_statistics_that_overflow_are_not_saved():
    data = rows()
    data["inputs"][32:] *= 1e30  # in step 3: their variance overflows, and the loss stays finite
    write_job(nn.Sequential(nn.BatchNorm1d(12), mlp(2)), data)
    done = call(f"{JOB} --devices 1 --no-shuffle --checkpoint-every 2 --out run")
    assert (done.returncode, "'0.running_var' of stage 0 holds NaN or infinity" in done.stderr) == (1, True), (
        done.stderr
    )
    assert json.loads(Path("run/status.json").read_text())["state"] == "failed"
    assert (list(checkpoints("run")), Path("run/weights.safetensors").exists()) == ([2], False)
    assert load_file(checkpoints("run")[2])["0.running_var"].isfinite().all()
