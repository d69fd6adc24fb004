import os
import subprocess
import sys

import pytest
import torch
from harness import command

# The tests use more devices than a machine has GPUs.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ["STAGECRAFT_PYTHON"] = sys.executable
os.environ["HF_HUB_OFFLINE"] = "1"
torch.set_num_threads(1)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


@pytest.fixture
def launch():
    """Starts a command without waiting for it, and kills it when the test ends."""
    started = []

    def launch_command(arguments, processes=1):
        words = command(arguments, processes)
        started.append(subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        return started[-1]

    yield launch_command
    for launcher in started:
        launcher.kill()
