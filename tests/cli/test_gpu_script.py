"""tests/gpu/run.py, as far as it goes without a GPU or a build of its own."""

import json
import os
import sys
import tarfile
import time
from pathlib import Path

import pytest
import torch
from harness import ask, command

sys.path.insert(0, str(Path(__file__).parent.parent / "gpu"))
import benchmarks
import checks
from peer_models import MODELS
from session import FAILED, LATE, PASSED, SKIPPED, Session
from tasks import CIFAR, TASKS


def session_over(programs, gpus=1, seconds=60):
    """A session whose programs are these shell scripts."""
    for name, script in programs.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    return Session(Path.cwd(), Path.cwd(), gpus, False, time.monotonic() + seconds, "part")


@pytest.mark.parametrize("name", [name for name in MODELS if TASKS[name] == CIFAR])
def test_the_peers_train_the_zoos_models(name):
    with torch.device("meta"):
        count = sum(parameter.numel() for parameter in MODELS[name]().parameters())
    assert count == ask(f"inspect {name}")["parameters"]


def test_every_plan_of_the_matrix_exists():
    for gpus, model, options in checks.PLANS:
        plan = ask(f"plan {model} {options} --devices {gpus} --batch 64 --micro-batches 4 --machine a100-80gb")
        assert plan["devices"] == gpus


def test_without_a_gpu_rows_are_skipped_and_nothing_runs():
    session = session_over({}, gpus=0)
    for part in (
        checks.verify,
        checks.zoo,
        benchmarks.kernels,
        benchmarks.sizes,
        benchmarks.streams,
        benchmarks.groups,
    ):
        part(session)
    assert session.report()
    assert {row["status"] for row in json.loads(Path("table.json").read_text())["rows"]} == {SKIPPED}
    assert not list(Path().glob("*.log"))


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("""echo '{"passed": true, "stages": [{"relative_difference": 0}]}'""", PASSED),
        ("""echo '{"passed": false, "stages": [{"relative_difference": 1}]}'""", FAILED),
        ("echo nonsense", FAILED),
        ("kill -ABRT $$", FAILED),
    ],
)
def test_a_plan_passes_only_if_verify_says_so(script, status):
    session = session_over({"bin/stagecraft": script})
    checks.verify(session)
    assert [row.status for row in session.rows] == [status if gpus == 1 else SKIPPED for gpus, *_ in checks.PLANS]
    assert session.report() == (status == PASSED)


def test_checks_run_together_and_the_archive_keeps_up():
    """Each waits until a second has started."""
    wait = "touch started-$$; until [ $(ls started-* | wc -l) -gt 1 ]; do sleep 0.1; done"
    session = session_over({"bin/stagecraft": f"{wait}; exit 1"})
    session.jobs = 2
    checks.verify(session)
    assert [row.status for row in session.rows] == [FAILED if gpus == 1 else SKIPPED for gpus, *_ in checks.PLANS]
    with tarfile.open("results.tar.gz") as archive:
        assert len(json.load(archive.extractfile("table.json"))["rows"]) == len(checks.PLANS)
        assert {log.name for log in Path().glob("*.log")} < set(archive.getnames())


def test_the_zoo_and_the_exported_models_can_be_rehearsed():
    session = Session(Path.cwd(), Path(command("")[0]).parent.parent, 0, True, time.monotonic() + 500, "part")
    checks.zoo(session)
    benchmarks.sizes(session)
    assert [(row.status, row.gain is not None) for row in session.rows] == [(PASSED, False), *[(PASSED, True)] * 2]


def test_a_hang_ends_at_the_deadline_and_keeps_its_output():
    session = session_over({"bin/stagecraft": "echo so far; sleep 600"}, gpus=8, seconds=2)
    checks.verify(session)
    assert {row.status for row in session.rows} == {LATE}
    assert ["so far" in log.read_text() for log in Path().glob("*.log")] == [True]
    assert not session.report()


@pytest.mark.parametrize(
    ("summary", "sanitizer", "statuses"),
    [
        ("[  PASSED  ] 5 tests.", 0, [PASSED] * 5),
        ("[  PASSED  ] 5 tests.", 1, [PASSED] * 2 + [FAILED] * 3),
        ("[  PASSED  ] 0 tests.\n[  SKIPPED ] 5 tests, listed below:", 0, [FAILED] * 5),
    ],
)
def test_on_a_gpu_the_kernel_tests_must_run_and_be_clean(monkeypatch, summary, sanitizer, statuses):
    monkeypatch.setenv("CUDA_HOME", os.getcwd())
    programs = dict.fromkeys(["tests/bin/test_gpu", "tests/bin/test_gpu_plans"], f"echo '{summary}'")
    session = session_over({**programs, "bin/compute-sanitizer": f'"$5"; exit {sanitizer}'})
    checks.tests(session)
    assert [row.status for row in session.rows] == statuses
