"""Jobs on a real Slurm cluster of one node, through a real sshd."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import ask, assert_same_run, command, metrics, refusal, wait_until
from remote import LAYOUT, ROUNDING, add_target, own_targets, small_training, start_endless, status_when  # noqa: F401
from servers import SshHost, missing, slurm_cluster

pytestmark = [
    pytest.mark.skipif(bool(missing("sshd", "slurmctld", "slurmd", "munged")), reason="needs openssh-server and Slurm"),
    pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for slurmd"),
]


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    """Runs one of Slurm's commands."""
    with slurm_cluster(tmp_path_factory.mktemp("cluster") / "slurm") as environment:

        def run(words):
            done = subprocess.run(
                shlex.split(words), env=environment, capture_output=True, text=True, timeout=120, check=False
            )
            assert done.returncode == 0, done.stderr
            return done.stdout.strip()

        run.configuration = environment["SLURM_CONF"]
        yield run


@pytest.fixture(scope="module")
def host(tmp_path_factory, slurm):
    host = SshHost(tmp_path_factory.mktemp("ssh"), {"SLURM_CONF": slurm.configuration, "SQUEUE_PARTITION": "other"})
    with host.running:
        host.start()
        yield host


def test_a_job_of_two_processes_waits_in_the_queue_and_trains(host, slurm):
    add_target(host, "--slurm --sbatch=--ntasks=2 '--sbatch=--comment=a \"b\" #c' --setup 'echo prepared >&2'")
    training = small_training()
    blocker = slurm("sbatch --parsable --exclusive --output=/dev/null --wrap 'sleep 600'")
    job = f"train {training.options()} {LAYOUT} --on lab --copy-data --out run --detach"
    first = ask(job)["job"]
    assert status_when(lambda it: it["reason"])["state"] == "queued"
    assert slurm(f"squeue -h -j {first} -o %k") == 'a "b" #c'
    assert "It can only be stopped" in refusal("pause run")
    assert ask("stop run --wait")["state"] == "cancelled"
    assert slurm("squeue -h -o %i") == blocker

    assert ask(job)["job"] != first
    assert "already has the job" in refusal(job)
    slurm(f"scancel {blocker}")
    done = ask("status run --follow")
    assert (done["state"], done["steps"]) == ("finished", 3)
    assert "prepared" in done["log"]
    assert Path(done["folder"], "kernels-1.jsonl").exists()
    assert_same_run(done["folder"], training.run(LAYOUT)["folder"], **ROUNDING)


def test_a_requeued_job_resumes_by_itself(host, slurm):
    add_target(host, "--slurm")
    job = start_endless("--sbatch=--comment=mine")["job"]
    status_when(lambda it: it["steps"] > 0)
    slurm(f"scontrol requeue {job}")
    saved = status_when(lambda it: it["state"] == "queued")
    assert saved["checkpoint_step"] == saved["steps"]
    status_when(lambda it: it["steps"] > saved["steps"])
    slurm(f"scancel {job}")
    ended = status_when(lambda it: it["state"] != "running")
    assert (ended["state"], ended["job"]) == ("stopped", job)
    assert json.loads(Path("run/status.json").read_text())["resumed_step"] == saved["steps"]
    assert [it["step"] for it in metrics("run")] == list(range(1, ended["steps"] + 1))
    held = ask("train --resume run --sbatch=--hold --detach")["job"]
    assert slurm(f"squeue -h -j {held} -o %k") == "mine"


def test_what_sbatch_refuses_leaves_nothing(host):
    add_target(host, "--slurm")
    assert "invalid partition" in refusal("train resnet20 --on lab --out run --sbatch=--partition=none")
    assert not Path("run").exists()


def test_a_login_node_is_a_target_without_ssh(slurm, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", slurm.configuration)
    ask(f"targets add here --slurm --runs {Path('there').resolve()} --sbatch=--ntasks=2 --launcher srun")
    assert len(ask("doctor --on here")["processes"]) == 2


def test_an_exported_script_saves_before_its_time_limit(slurm):
    job = small_training().options().replace("--steps 3", "--steps 1000000")
    ask(f"train {job} --backend cpu --out 'a run' --export job.sbatch --sbatch=--time=1")
    assert not Path("a run").exists()
    number = slurm("sbatch --parsable job.sbatch")
    wait_until(lambda: list(Path("a run/checkpoints").glob("*.safetensors")), seconds=50)
    assert ask("stop 'a run' --wait")["state"] == "stopped"
    wait_until(lambda: number not in slurm("squeue -h -o %i").split())


def test_a_plan_for_two_nodes_becomes_their_script():
    ask("plan resnet50 --machine h100 --devices 16 --batch 512 --export job.sbatch")
    script = Path("job.sbatch").read_text()
    assert {"#SBATCH --nodes=2", "#SBATCH --gpus-per-node=8", "#SBATCH --ntasks-per-node=1"} <= {*script.splitlines()}
    assert f"srun --mpi=pmi2 {command('')[0]} train resnet50 --devices 16" in script
    ask("train resnet20 --stages 4 --replicas 2 --out run --export job.sbatch")
    assert "#SBATCH --gpus-per-node=8\n" in Path("job.sbatch").read_text()
