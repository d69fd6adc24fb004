"""Kills, full disks, damage, NaN and lack of memory leave a run that can go on."""

import json
import os
import random
import re
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
import torch
from harness import (
    ask,
    assert_same_run,
    call,
    checkpoints,
    export,
    held_out,
    mlp,
    refusal,
    rows,
    steps_logged,
    wait_for_exit,
    wait_until,
)
from safetensors.torch import load_file, save_file
from torch import nn

JOB = "train model.pt2 --data data.safetensors --batch 16 --micro-batches 2 --schedule 1f1b"


def write_job(model, data):
    export(model, {"inputs": data["inputs"][:4]})
    save_file(data, "data.safetensors")


def drafts(run):
    return set(Path(run, "checkpoints").glob("*.part"))


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def failure(arguments, processes=1, **options):
    done = call(arguments, processes, **options)
    assert (done.returncode, done.stderr.count("error: ")) == (1, 1), done.stderr
    if processes > 1:
        wait_for_exit(lambda: ask("status run")["state"] == "running")
    status = ask("status run")
    assert status["state"] == "failed"
    assert status["error"] in done.stderr
    assert status["error"] in Path("run/log.txt").read_text()
    return status["error"]


def stop_during_a_save(trainer):
    """On a busy machine, a save may be over by the time that a signal arrives. Then the next one is tried."""
    while True:
        wait_until(lambda: drafts("run"), trainer, 0.0002)
        trainer.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, trainer.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if drafts("run"):
            return
        trainer.send_signal(signal.SIGCONT)


def wait_for_a_new_checkpoint(trainer):
    newest = max(checkpoints("run"), default=0)
    wait_until(lambda: max(checkpoints("run"), default=0) > newest, trainer, 0.002)


def test_fifty_kills_at_random_moments(launch):
    write_job(nn.Sequential(nn.BatchNorm1d(128), nn.Dropout(0.1), mlp(3, 128)), rows(72, 128))
    job = f"{JOB} --stages 2 --optimizer adamw --checkpoint-every 2"
    dice, startup = random.Random(0), 0
    for kill in range(50):
        status = Path("run/status.json")
        before, began = status.read_text() if kill else "", time.monotonic()
        trainer = launch("train --resume run" if kill else f"{job} --steps 100000000 --out run")
        if kill % 5 == 4:
            time.sleep(dice.uniform(0.5, 1.1) * startup)  # while it reads the checkpoint or cuts the metrics back
        else:
            wait_until(lambda: status.exists() and status.read_text() != before, trainer, 0.002)  # noqa: B023
            startup = time.monotonic() - began
            time.sleep(dice.uniform(0, 0.04) if kill else 0)
        if kill % 5 in (1, 3):
            stop_during_a_save(trainer)
        if kill % 10 == 2:
            wait_for_a_new_checkpoint(trainer)  # so that the run gets on, however slow the machine
        trainer.kill()
        assert trainer.wait() == -9, trainer.stdout.read()
    assert ask("status run").items() >= {"state": "killed", "resumable": True}.items()
    steps = steps_logged("run") + 3
    assert ask(f"train --resume run --steps {steps}")["resumed_step"] >= 10
    ask(f"{job} --steps {steps} --out whole")
    assert_same_run("run", "whole")
    assert (len(checkpoints("run")), drafts("run")) == (2, set())


def test_a_run_killed_before_its_first_checkpoint_starts_over(launch):
    write_job(mlp(), rows())
    Path("run/checkpoints").mkdir(parents=True)  # as one killed before it wrote its plan leaves it
    Path("run/lock").touch()
    trainer = launch(f"{JOB} --devices 1 --steps 100000000 --out run")
    wait_until(lambda: steps_logged("run") > 5, trainer)
    trainer.kill()
    trainer.wait()
    assert "starts over" in ask("train --resume run --steps 4")["log"]
    ask(f"{JOB} --devices 1 --steps 4 --out whole")
    assert_same_run("run", "whole")


def test_a_kill_during_an_evaluation_loses_no_step(launch):
    write_job(mlp(), rows() | held_out(rows(500_000)))
    job = "train model.pt2 --data data.safetensors --devices 1 --batch 1 --steps 3"
    trainer = launch(f"{job} --out run")
    wait_until(lambda: 3 in checkpoints("run"), trainer)
    trainer.kill()
    trainer.wait()
    assert steps_logged("run") == 2
    assert ask("train --resume run --no-eval")["resumed_step"] == 3
    ask(f"{job} --no-eval --out whole")
    assert_same_run("run", "whole")


def test_an_evaluation_that_fails_loses_no_step():
    ids, targets = torch.arange(32) % 4, torch.arange(32) % 5
    data = {"inputs": ids, "targets": targets, "test_inputs": ids + 1, "test_targets": targets.clone()}
    write_job(nn.Sequential(nn.Embedding(4, 12), mlp(2)), data)
    job = f"{JOB} --stages 2 --momentum 0.9 --epochs 2"
    done = call(f"{job} --out run")
    assert (done.returncode, "The checkpoint of step 2 is kept" in done.stderr) == (2, True), done.stderr
    assert ask("train --resume run --no-eval")["resumed_step"] == 2
    ask(f"{job} --no-eval --out whole")
    assert_same_run("run", "whole")


def test_a_full_disk_leaves_the_checkpoint_before():
    write_job(mlp(3, 256), rows(48, 256))
    job = f"{JOB} --stages 2 --momentum 0.9 --checkpoint-every 2"
    ask(f"{job} --steps 4 --out run")
    half = checkpoints("run")[4].stat().st_size // 2
    error = failure("train --resume run --steps 10", preexec_fn=limit(resource.RLIMIT_FSIZE, half))
    assert re.search(r"is the disk full\? .*step-0*6.*File too large", error)
    assert (list(checkpoints("run")), drafts("run")) == ([2, 4], set())
    ask("train --resume run")
    ask(f"{job} --steps 10 --out whole")
    assert_same_run("run", "whole")


def test_a_damaged_checkpoint_is_passed_over():
    def flip_a_bit(content):
        middle = len(content) // 2
        return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]

    write_job(mlp(), rows())
    ask(f"{JOB} --stages 2 --momentum 0.9 --checkpoint-every 3 --steps 6 --out whole")
    for run, damage in {
        "flipped": flip_a_bit,
        "cut": lambda it: it[:-100],
        "zeroed": lambda it: bytes(len(it)),
    }.items():
        shutil.copytree("whole", run)
        newest = checkpoints(run)[6]
        newest.write_bytes(damage(newest.read_bytes()))
        result = ask(f"train --resume {run}")
        assert "The checkpoint of step 6 is passed over" in result["log"]
        assert result["resumed_step"] == 3
        assert_same_run(run, "whole")
    for file in checkpoints("whole").values():
        file.write_bytes(flip_a_bit(file.read_bytes()))
    assert "every checkpoint is damaged" in refusal("train --resume whole")
    assert steps_logged("whole") == 6


class Root(nn.Module):
    """Stage 2 of 4 takes the root of the first input: NaN if that is negative, and NaN in the gradient if it is 0."""

    def __init__(self):
        super().__init__()
        self.a, self.b, self.c, self.d = (nn.Linear(12, size) for size in (12, 12, 12, 5))

    def forward(self, x):
        mask = torch.where(x > 100, 0, -torch.inf)  # crosses the cuts, and is no fault
        hidden = self.b(self.a(x + mask.exp())).sigmoid()
        return self.d(self.c((hidden * x[:, :1]).sqrt() + mask.exp()))


@pytest.mark.parametrize(
    ("value", "processes", "step", "place"),
    [
        (-1, 1, 6, "forward pass of stage 2. Lower --lr"),
        (-1, 2, 6, "forward pass of stage 2"),
        (0, 1, 7, "backward pass of stage 2, in the step before"),
        (torch.nan, 1, 6, "forward pass of stage 0. The batch holds NaN"),
    ],
)
def test_nan_names_its_stage_and_keeps_the_last_good_checkpoint(value, processes, step, place):
    data = rows(128)
    data["inputs"][:, 0] = 1
    data["inputs"][90, 0] = value  # in step 6
    write_job(Root(), data)
    options = "--cut-after a --cut-after sigmoid --cut-after c --no-shuffle --checkpoint-every 2"
    assert f"The loss is nan in step {step}. It began in the {place}" in failure(
        f"{JOB} {options} --out run", processes
    )
    assert list(checkpoints("run")) == [2, 4]
    assert all(it.isfinite().all() for it in load_file(checkpoints("run")[4]).values())
    data["inputs"][90, 0] = 1
    save_file(data, "data.safetensors")
    assert (ask("train --resume run --accept-changed-data")["resumed_step"], steps_logged("run")) == (4, 8)


class Hungry(nn.Module):
    """Between `first` and `last`, each sample leaves 4 MB in each of four layers."""

    def __init__(self):
        super().__init__()
        self.first, self.last, self.spread = nn.Linear(12, 1), nn.Linear(1, 5), nn.Parameter(torch.randn(1 << 20))

    def forward(self, x):
        return self.last((self.first(x) * self.spread).sin().sin().sin().sin().mean(1, keepdim=True))


def test_running_out_of_memory_names_the_stage_and_a_change_that_helps():
    write_job(Hungry(), rows(64))
    plan = "--cut-after first --batch 64 --micro-batches 64 --schedule gpipe --no-recompute --layer-streams 1"
    scarce = limit(resource.RLIMIT_DATA, 700 << 20)
    error = failure(f"train model.pt2 --data data.safetensors {plan} --out run", preexec_fn=scarce)
    assert re.match(r"Out of memory in the forward of stage 1, .* use --schedule 1f1b, add --recompute", error)
    assert call("train --resume run --schedule 1f1b", preexec_fn=scarce).returncode == 0


def test_memory_and_the_folder_stay_flat_over_ten_thousand_steps(launch):
    data = rows(1600) | held_out(rows(21))
    write_job(nn.Sequential(nn.Dropout(0.1), nn.BatchNorm1d(12), mlp(2)), data)
    trainer = launch(f"{JOB} --stages 2 --optimizer adamw --checkpoint-every 200 --steps 100000000 --out run")

    def sizes_after(steps):
        wait_until(lambda: steps_logged("run") >= steps, trainer, 0.2)
        step = ask("pause run --wait")["steps"]
        wait_until(lambda: step in checkpoints("run") and len(checkpoints("run")) == 2, trainer)
        resident = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{trainer.pid}/status").read_text())[1]
        files = [
            it for it in Path("run").rglob("*") if it.is_file() and it.stem not in ("metrics", "trace", "trace.json")
        ]
        folder = sum(it.stat().st_size for it in files if it.suffix != ".part" and "tfevents" not in it.name)
        ask("continue run --wait")
        return step, int(resident) * 1024, folder

    step, early_memory, early_folder = sizes_after(1000)
    _, late_memory, late_folder = sizes_after(step + 10_000)
    assert late_memory - early_memory < 10_000 * 100  # a leak of one tensor a step would be more
    assert late_folder - early_folder < 500  # the log of the pause
    events = json.loads(Path("run/trace.json").read_text())["traceEvents"]
    assert len({it["args"]["step"] for it in events if it["ph"] == "X"}) <= 6
