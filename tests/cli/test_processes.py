"""Runs under mpiexec, and how runs end."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from harness import (
    Training,
    ask,
    call,
    checkpoints,
    export,
    held_out,
    metrics,
    mlp,
    rows,
    steps_logged,
    wait_for_exit,
    wait_until,
)
from safetensors.torch import load_file, save_file
from torch import nn


class LargeMessages(nn.Module):
    """Tensors of 8 MB, one of them transposed and one channels_last, cross the cuts between `a`, `b`, `c` and `d`."""

    def __init__(self):
        super().__init__()
        self.a, self.b, self.c = nn.Conv2d(1, 32, 1), nn.Conv2d(32, 32, 1, groups=32), nn.Linear(128, 128)
        self.norm, self.d = nn.BatchNorm2d(32), nn.Linear(32, 5)

    def forward(self, x):
        first = self.a(x)
        second = self.c(self.norm(self.b(first).tanh()).transpose(2, 3))
        return self.d((second * first).mean((2, 3)))


def test_two_stages_on_each_of_two_processes_exchange_large_messages():
    data = {"inputs": torch.randn(16, 1, 128, 128), "targets": torch.arange(16) % 5}
    training = Training(LargeMessages(), data, batch=16, steps=2, clip_norm=0.1, tolerance=5e-3)
    for schedule in ("interleaved", "zb-v"):
        training.check(f"--devices 2 --cut-after a --cut-after transpose --cut-after c --schedule {schedule}", 2)


def test_one_folder_and_one_timeline():
    data = rows() | held_out(rows(21))
    result = Training(mlp(), data).check("--devices 6 --stages 3 --replicas 2 --sync-streams 2", processes=3)
    assert (result["test_samples"], len(result["peak_process_bytes"])) == (21, 3)
    assert [len(line["utilization"]) for line in metrics(result["folder"])] == [6, 6, 6]
    events = json.loads(Path(result["folder"], "trace.json").read_text())["traceEvents"]
    passes = {(it["args"]["step"], it["name"]): it for it in events if it.get("cat") == "forward"}
    assert {it["pid"] for it in passes.values()} == set(range(6))
    # Each of these needs the one before, which ran in another process.
    starts = [passes[step, f"forward {stage}:0"]["ts"] for step in (1, 2, 3) for stage in (0, 2)]
    assert starts == sorted(set(starts))


def test_a_process_holds_only_its_own_stages():
    export(mlp(16, 1448), {"inputs": torch.randn(2, 1448)})  # 120 MiB of weights, so 360 with gradients and momentum
    save_file(rows(8, 1448), "data.safetensors")
    options = "train model.pt2 --data data.safetensors --batch 8 --micro-batches 4 --momentum 0.9 --schedule 1f1b"
    split = ask(f"{options} --cut-after 7 --cut-after 15 --cut-after 23 --out split", processes=4)["peak_process_bytes"]
    whole = ask(f"{options} --devices 1 --out whole")["peak_process_bytes"][0]
    assert max(split) < whole - 200 * 2**20


def test_verify_across_processes():
    result = ask("verify resnet20 --stages 2 --batch 8 --micro-batches 2", processes=2)
    assert result["passed"]
    assert len(result["stages"]) == 2


def test_verify_fails_a_plan_that_is_outside_the_tolerance():
    export(mlp(), {"inputs": torch.randn(4, 12)})
    # Replicas and layer streams add their gradients in another order.
    verify = "verify model.pt2 --stages 1 --replicas 2 --layer-streams 2 --micro-batches 8 --lr 0.5 --tolerance 0"
    done = call(f"{verify} --json")
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (1, False)
    for precision in ("fp32", "bf16"):
        done = call(f"{verify} --precision {precision}")
        assert (done.returncode, "--precision fp32" in done.stdout) == (1, precision == "bf16")


@pytest.fixture
def start(launch):
    """Starts an endless run, and gives its launcher and the process ids of its trainers by rank."""

    def start_run(processes):
        Training(mlp(), rows())
        launcher = launch("train model.pt2 --data data.safetensors --stages 2 --steps 100000000 --out run", processes)
        wait_until(lambda: steps_logged("run"), launcher)
        return launcher, [launcher.pid] if processes == 1 else sorted(children(children(launcher.pid)[0]))

    return start_run


def children(pid):
    return [int(it) for it in subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(pid)], text=True).split()]


def status():
    return json.loads(Path("run/status.json").read_text())


@pytest.mark.parametrize(
    ("processes", "number", "to_launcher"),
    [
        (1, signal.SIGTERM, True),
        (1, signal.SIGINT, True),
        (1, signal.SIGHUP, True),
        (2, signal.SIGTERM, False),
        (2, signal.SIGTERM, True),
        (2, signal.SIGINT, True),
    ],
)
def test_a_signal_stops_the_run_saved(start, processes, number, to_launcher):
    launcher, trainers = start(processes)
    os.kill(launcher.pid if to_launcher else trainers[-1], number)
    assert "Stopped after" in launcher.communicate(timeout=60)[0]
    assert (launcher.returncode, status()["state"]) == (0, "stopped")
    assert load_file("run/weights.safetensors").keys() == mlp().state_dict().keys()
    assert list(checkpoints("run")) == [steps_logged("run")]


def test_a_repeated_sigterm_still_saves(start):
    launcher, _ = start(1)
    while launcher.poll() is None:
        launcher.terminate()
        time.sleep(0.001)
    assert (launcher.returncode, list(checkpoints("run"))) == (0, [steps_logged("run")])


def test_a_one_process_run_opens_no_socket(start):
    _, (trainer,) = start(1)
    assert not [it for it in Path(f"/proc/{trainer}/fd").iterdir() if int(it.name) > 2 and it.is_socket()]


def test_a_killed_process_ends_them_all(start):
    launcher, trainers = start(2)
    os.kill(trainers[1], signal.SIGKILL)
    assert "Killed" in launcher.communicate(timeout=10)[0]
    assert launcher.returncode != 0
    wait_for_exit(Path(f"/proc/{trainers[0]}/fd/1").exists)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_process_that_falls_silent_is_named(start, rank):
    launcher, trainers = start(2)
    os.kill(trainers[rank], signal.SIGSTOP)
    assert f"process {1 - rank} waits for process {rank}" in launcher.communicate(timeout=10)[0]
    assert launcher.returncode != 0


def test_a_fault_in_another_process_is_reported_once_with_its_cause():
    class LateLookup(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.words = nn.Linear(1, 5), nn.Embedding(4, 5)

        def forward(self, ids):
            return self.first(ids[:, None].float()) + self.words(ids)

    export(LateLookup(), {"inputs": torch.arange(4)})
    save_file({"inputs": torch.arange(16) // 3, "targets": torch.arange(16) % 5}, "data.safetensors")
    done = call("train model.pt2 --data data.safetensors --cut-after first --batch 8 --no-shuffle --out run", 2)
    assert (done.returncode, done.stderr.count("error: ")) == (2, 1)
    assert status()["state"] == "failed"
    assert "process 1" in status()["error"]
    assert "module 'words'" in status()["error"]
