"""What a cluster does to a trainer: other launchers, signals, and file systems without locks."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ask, assert_same_run, call, checkpoints, command, refusal, steps_logged, wait_until
from remote import ENDLESS, LAYOUT, ROUNDING, small_training
from servers import missing

TORCHRUN = (
    f"{sys.executable} -m torch.distributed.run --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1"
)
LAUNCHERS = [
    pytest.param(f"{TORCHRUN} --nproc-per-node=2 --no-python", id="torchrun"),
    pytest.param(
        "mpiexec.openmpi --allow-run-as-root --oversubscribe -n 2",
        id="Open MPI",
        marks=pytest.mark.skipif(bool(missing("mpiexec.openmpi")), reason="needs openmpi-bin"),
    ),
]


def endless():
    return f"train {small_training().options().replace('--steps 3', ENDLESS)} {LAYOUT} --out run"


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_another_launcher_gives_the_same_run(launcher):
    training = small_training()
    words = [*launcher.split(), *command(f"train {training.options()} {LAYOUT} --out run")]
    done = subprocess.run(words, capture_output=True, text=True, timeout=200, check=False)
    assert done.returncode == 0, done.stderr
    assert Path("run/kernels-1.jsonl").exists()
    assert_same_run("run", training.run(LAYOUT)["folder"], **ROUNDING)


def test_a_launcher_that_cannot_work_is_told_what_does():
    apart = {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_LOCAL_SIZE": "1"}
    done = call("doctor", env=os.environ | apart)
    assert done.returncode == 2
    assert "Set MASTER_ADDR" in done.stderr
    assert "MPICH's ABI" in call("doctor", env=os.environ | {"STAGECRAFT_LIBMPI": "/no/libmpi.so"}).stderr


@pytest.mark.parametrize("processes", [1, 2])
def test_sigusr1_saves_and_goes_on(launch, processes):
    trainer = launch(endless(), processes)
    wait_until(lambda: steps_logged("run") > 0, trainer)
    assert not checkpoints("run")
    trainer.send_signal(signal.SIGUSR1)
    wait_until(lambda: checkpoints("run"), trainer)
    wait_until(lambda: steps_logged("run") > max(checkpoints("run")) + 5, trainer)
    # The launcher passes the signal to each process, and they may get it in different steps.
    assert len(checkpoints("run")) <= processes
    ask("stop run --wait")


def test_only_the_job_that_began_a_run_resumes_it(monkeypatch):
    job = f"train {small_training().options()} --out run"
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    ask(job)
    assert "not an empty folder" in refusal(job)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert ask(job)["resumed_step"] == 3
    monkeypatch.setenv("SLURM_JOB_ID", "8")
    assert "not an empty folder" in refusal(job)


def test_a_file_system_without_locks(launch, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", os.environ["NO_LOCKS"])
    trainer = launch(endless())
    wait_until(lambda: steps_logged("run") > 0, trainer)
    assert Path("run/lease").exists()
    assert "another trainer" in refusal("train --resume run")
    paused = ask("pause run --wait")
    trainer.kill()
    trainer.wait()
    assert ask("status run")["state"] == "killed"
    assert ask(f"train --resume run --steps {paused['steps'] + 1}")["resumed_step"] == paused["steps"]
    assert not Path("run/lease").exists()
