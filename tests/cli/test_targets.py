"""Commands on an SSH host: a real sshd on loopback."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import torch
from harness import ask, call, metrics, refusal, steps_logged, wait_until
from remote import (  # noqa: F401
    LAYOUT,
    ODD,
    ROUNDING,
    add_target,
    own_targets,
    small_training,
    start_endless,
    status_when,
)
from safetensors.torch import load_file, save_file
from servers import SshHost, missing

pytestmark = pytest.mark.skipif(bool(missing("sshd", "ssh")), reason="needs openssh-server")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    host = SshHost(tmp_path_factory.mktemp("ssh"))
    with host.running:
        host.start()
        yield host


def program_there(script):
    """An executable that stands in for the target's Stagecraft, or comes between us and it."""
    Path("between").write_text(script)
    Path("between").chmod(0o755)
    targets = Path(os.environ["XDG_CONFIG_HOME"], "stagecraft/targets.json")
    targets.write_text(targets.read_text().replace(os.environ["STAGECRAFT"], str(Path("between").resolve())))


def filtered_agent(condition, action):
    """The real agent, with `action` done to each answer whose question meets the condition."""
    program_there(f"""#!{sys.executable}
import json, os, subprocess, sys
agent = subprocess.Popen([{os.environ["STAGECRAFT"]!r}, "agent"], stdin=-1, stdout=-1)
os.write(1, agent.stdout.readline())
for line in sys.stdin.buffer:
    question = json.loads(line)
    agent.stdin.write(line + sys.stdin.buffer.read(question["bytes"]))
    agent.stdin.flush()
    answer = json.loads(agent.stdout.readline())
    payload = agent.stdout.read(answer["bytes"])
    if {condition}:
        {action}
    sys.stdout.buffer.write(json.dumps(answer).encode() + b"\\n" + payload)
    sys.stdout.flush()
""")


def test_targets_are_added_listed_and_removed(host):
    add_target(host, "--launcher \"env 'A=b c'\"")
    assert ask("targets list")["targets"][0]["launcher"] == ["env", "A=b c"]
    assert ask("targets test lab")["runs"].endswith(ODD)
    assert "already" in refusal("targets add lab --host other")
    assert "is no host" in refusal("targets add other --host=-oProxyCommand=true")
    assert "--gpus-per-node" in refusal("targets add other --slurm --sbatch=--gpus-per-task=1")
    assert "is no long option" in refusal("targets add other --slurm '--sbatch=--time=1\ntouch pwned'")
    assert "no effect on this machine" in refusal("train resnet20 --out run --detach")
    ask("targets remove lab")
    assert "There is no target 'lab'" in refusal("doctor --on lab")


def test_a_run_there_is_the_run_here(host):
    runs, training = add_target(host), small_training()
    here = training.run(LAYOUT)["folder"]
    ask(f"plan {training.options()} {LAYOUT} -o plan.json")
    run = shlex.quote(ODD)
    there = ask(f"train plan.json --on lab --copy-data --out {run}")
    assert there["loss"] == metrics(ODD)[-1]["loss"]
    assert [it["loss"] for it in metrics(ODD)] == pytest.approx([it["loss"] for it in metrics(here)], rel=1e-5)
    assert json.loads(Path(ODD, "trace.json").read_text())["traceEvents"]
    assert not Path(ODD, "weights.safetensors").exists()
    assert ask(f"fetch {run}")["fetched"] == ["weights.safetensors"]
    torch.testing.assert_close(*(load_file(f"{it}/weights.safetensors") for it in (ODD, here)), **ROUNDING)

    copies = {it: it.stat().st_mtime_ns for it in runs.glob(".stagecraft/files/*/*")}
    assert sorted(it.name for it in copies) == ["data.safetensors", "model.pt2", "plan.json"]
    assert ask("verify plan.json --on lab --copy-data")["passed"]
    assert copies == {it: it.stat().st_mtime_ns for it in runs.glob(".stagecraft/files/*/*")}
    assert "holds a run" in refusal(f"train plan.json --on lab --out {run}")

    loss = pytest.approx(ask(f"eval {here}")["test_loss"], rel=1e-5)
    assert ask(f"eval {run}")["test_loss"] == loss == ask(f"eval {here} --on lab --copy-data")["test_loss"]
    save_file({"inputs": torch.randn(2, 12)}, "new.safetensors")
    remote = ask(f"predict {run} --data new.safetensors --copy-data")["predictions"]
    local = ask(f"predict {here} --data new.safetensors")["predictions"]
    assert remote == [it | {"score": pytest.approx(it["score"], rel=1e-5)} for it in local]
    ask(f"replan {run} -o better.json")
    assert ask(f"train better.json --resume {run} --steps 5")["resumed_step"] == 3
    assert [it["step"] for it in metrics(ODD)] == [1, 2, 3, 4, 5]
    assert [it.relative_to(ODD) for it in Path(ODD).rglob("weights.*")] == [Path("earlier/step-3/weights.safetensors")]
    refusal(f"train --resume {run} --steps 2")
    assert ask(f"fetch {run}")["fetched"] == ["weights.safetensors"]
    assert not [*Path.cwd().rglob("pwned"), *host.home.rglob("pwned")]


def test_data_is_named_by_its_path_there(host):
    small_training()
    (host.home / "sets/mine").mkdir(parents=True)
    shutil.copy("data.safetensors", host.home / "sets/mine/rows.safetensors")
    runs = add_target(host, "--data '~/sets'")
    assert ask("targets browse lab")["entries"] == [{"name": "mine", "folder": True}]
    assert "On lab: --data data.safetensors: is not there" in refusal(
        "train model.pt2 --data data.safetensors --on lab --out run"
    )
    assert "neither on this machine nor there" in refusal("train resnet20 --weights '~/none.pth' --on lab --out run")
    assert not Path("run").exists()
    assert not runs.joinpath(".stagecraft/jobs").exists()
    ask("profile model.pt2 --data mine/rows.safetensors --batch 8 --on lab -o profile.json")
    assert json.loads(Path("profile.json").read_text())["model"] == str(Path("model.pt2").resolve())
    assert not list(runs.rglob("*.safetensors"))
    # What only the job can find ends it as bad input too, and the folder can be used again.
    assert "On lab: Cannot cut" in refusal(
        "train model.pt2 --data mine/rows.safetensors --cut-after nothing --on lab --out run"
    )
    assert ask("train model.pt2 --data mine/rows.safetensors --batch 8 --steps 1 --on lab --out run")["steps"] == 1


def test_a_run_outlives_its_connection(host, launch):
    add_target(host)
    start_endless()
    follower = launch("status run --follow")
    wait_until(lambda: steps_logged("run") > 0, follower)
    assert "already has the job" in refusal("train model.pt2 --on lab --out run")
    assert "Pause or stop" in refusal("fetch run")
    host.stop()
    try:
        lost = ask("status run")
        assert (lost["state"], lost["resumable"]) == ("unreachable", False)
        assert call("stop run").returncode == 1
    finally:
        host.start()
    wait_until(lambda: steps_logged("run") > lost["steps"], follower)
    paused = ask("pause run --wait")
    assert (paused["state"], paused["checkpoint_step"]) == ("paused", paused["steps"])
    assert ask("continue run --wait")["state"] == "running"
    stopped = ask("stop run --wait")
    assert (stopped["state"], stopped["resumable"]) == ("stopped", True)
    assert follower.wait(60) == 0
    assert Path("run/metrics.jsonl").read_bytes() == Path(stopped["folder"], "metrics.jsonl").read_bytes()


def test_only_what_is_new_is_fetched(host):
    add_target(host)
    ask(f"train {small_training().options().replace('--steps 3', '--steps 200')} --on lab --copy-data --out run")
    there = Path(ask("status run")["folder"], "metrics.jsonl")
    sizes = Path("sizes").resolve()
    filtered_agent("payload", f"open({str(sizes)!r}, 'a').write(f'{{len(payload)}} ')")
    lines = there.read_text().splitlines(keepends=True)
    there.write_text("".join([*lines, lines[-1]]))
    ask("status run")
    assert sum(map(int, sizes.read_text().split())) < 1000 < there.stat().st_size / 20
    assert steps_logged("run") == 201
    there.write_text("".join(lines[:50] + lines[:160]))
    ask("status run")
    assert Path("run/metrics.jsonl").read_bytes() == there.read_bytes()


def test_a_lost_answer_does_not_submit_twice(host):
    Path("talkative.sh").write_text('echo A banner; exec "$@"')
    runs, lost = add_target(host, f"--launcher 'sh {Path('talkative.sh').resolve()}'"), Path("lost").resolve()
    filtered_agent(
        f"question['question'] == 'submit' and not os.path.exists({str(lost)!r})", f"open({str(lost)!r}, 'w'); break"
    )
    assert ask(f"train {small_training().options()} --on lab --copy-data --out run")["steps"] == 3
    assert lost.exists()
    (output,) = runs.glob(".stagecraft/jobs/*/output.txt")
    assert output.read_text().count('"Plan: ') == 1
    assert '"error"' not in output.read_text()


def test_what_comes_back_stays_in_the_folder(host):
    add_target(host)
    ask(f"train {small_training().options()} --on lab --copy-data --out run")
    targets = Path(os.environ["XDG_CONFIG_HOME"], "stagecraft/targets.json")
    plain = targets.read_text()
    for name in ("../escaped", "model/../../escaped", str(Path("escaped").resolve()), "remote.json"):
        targets.write_text(plain)
        filtered_agent(
            "question['question'] == 'files'", f"answer['files'][{name!r}] = answer['files']['weights.safetensors']"
        )
        assert "no part of a run's results" in refusal("fetch run")
    assert not Path("escaped").exists()


def test_another_version_is_found_before_any_job(host):
    add_target(host)
    program_there("#!/bin/sh\necho \"error: There is no command 'agent'.\" >&2; exit 2")
    assert "or too old" in refusal("train resnet20 --on lab --out run")
    program_there("#!/bin/sh\necho stagecraft-agent 99 7.0.0")
    assert "has Stagecraft 7.0.0" in refusal("train resnet20 --on lab --out run")
    assert not Path("run").exists()


def test_ssh_checks_the_host_key_and_asks_the_user(host, monkeypatch):
    for name in ("unknown", "locked"):
        add_target(host, name=name)
    Path("ask").write_text(
        f'#!/bin/sh\necho "$1" >>asked\ncase $1 in *yes/no*) echo no;; *) echo {host.PASSPHRASE};; esac'
    )
    Path("ask").chmod(0o755)
    monkeypatch.setenv("STAGECRAFT_ASKPASS", str(Path("ask").resolve()))
    declined = call("targets test unknown")
    assert declined.returncode == 1
    assert "Host key verification failed" in declined.stderr
    assert ask("targets test locked")["version"]
    assert "fingerprint" in Path("asked").read_text()
    assert "passphrase" in Path("asked").read_text()


def test_install_unpacks_beside_what_is_there(host):
    add_target(host)
    Path("package/bin").mkdir(parents=True)
    Path("package/bin/stagecraft").symlink_to(os.environ["STAGECRAFT"])
    with tarfile.open("package.tar.gz", "w:gz") as archive:
        archive.add("package")
    for _ in range(2):
        installed = ask(f"targets install lab --from package.tar.gz --into {shlex.quote(ODD)}")["installed"]
    assert ask("targets list")["targets"][0]["program"] == installed
    Path("junk.tar.gz").write_text("no archive")
    os.mkfifo("pipe.tar.gz")
    assert "pipe.tar.gz" in refusal("targets install lab --from pipe.tar.gz")
    assert "cannot be installed" in refusal(f"targets install lab --from junk.tar.gz --into {shlex.quote(ODD)}")
    assert list((host.home / ODD).iterdir()) == [(host.home / installed).parents[1]]
    assert ask("doctor --on lab")["backend"] == "cpu"


@pytest.fixture
def small_disk():
    disk = Path("there").resolve()
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=False).returncode:
        pytest.skip("needs root, to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_there(host, small_disk):
    runs = add_target(host)
    save_file({"inputs": torch.randn(200_000, 12), "targets": torch.zeros(200_000).long()}, "large.safetensors")
    small_training()
    assert "No space left" in refusal("train model.pt2 --data large.safetensors --copy-data --on lab --out run")
    assert not list(runs.glob(".stagecraft/drafts/*"))
    start_endless("--checkpoint-every 20")
    status_when(lambda it: it["checkpoint_step"])
    subprocess.run(["dd", "if=/dev/zero", f"of={small_disk}/filler"], capture_output=True, check=False)
    ended = status_when(lambda it: it["state"] != "running")
    assert ended["state"] in ("failed", "killed")
    assert "full" in ended["error"]
    assert ask("fetch run")["fetched"] == ["checkpoints"]
    (small_disk / "filler").unlink()
    assert ask(f"train --resume run --steps {ended['checkpoint_step'] + 1}")["resumed_step"] == ended["checkpoint_step"]
