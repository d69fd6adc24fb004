"""What the tests of targets share."""

import os
import shlex
import tempfile
from pathlib import Path

import pytest
from harness import Training, ask, call, mlp, rows, wait_until

# Any shell that read this name would leave a file behind.
ODD = 'it\'s "a" $(touch pwned) `touch pwned`; 100%j'
LAYOUT = "--devices 2 --stages 2 --schedule 1f1b"
# Each host and process tunes its own kernels, which round differently.
ROUNDING = {"rtol": 1e-5, "atol": 1e-6}
ENDLESS = "--steps 1000000"


@pytest.fixture(autouse=True)
def own_targets(tmp_path, monkeypatch):
    """Also ends the runs that a test has left."""
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
        monkeypatch.setenv("XDG_RUNTIME_DIR", short)
        yield
        for record in tmp_path.glob("*/remote.json"):
            call(f"stop --wait {shlex.quote(str(record.parent))}")


def add_target(host, options="", name="lab"):
    """Returns its folder for runs."""
    runs = Path.cwd() / "there" / ODD
    reach = f"--host {name} --ssh=-F{host.config} --program {os.environ['STAGECRAFT']}"
    ask(f"targets add {name} --replace {reach} --runs {shlex.quote(str(runs))} {options}")
    return runs


def small_training():
    return Training(mlp(), rows())


def start_endless(options=""):
    job = small_training().options().replace("--steps 3", ENDLESS)
    return ask(f"train {job} {LAYOUT} --on lab --copy-data --out run --detach {options}")


def status_when(condition):
    seen = {}

    def holds():
        seen.update(ask("status run"))
        assert condition(seen) or seen["state"] not in ("failed", "killed"), seen
        return condition(seen)

    wait_until(holds, pause=0.1, seconds=120)
    return seen
