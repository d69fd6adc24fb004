"""Help, completion, and where the program keeps its files."""

import os
import re
import subprocess
from pathlib import Path

from harness import ask, call, refusal


def commands(parent=""):
    text = call(f"{parent} --help").stdout.split("Examples:")[0]
    names = re.findall(r"^  ([a-z]+) ", text.partition("SUBCOMMANDS:")[2], re.MULTILINE)
    return [parent, *(it for name in names for it in commands(f"{parent} {name}".strip()))]


def test_every_help_has_examples_that_use_its_options():
    helps = {name: call(f"{name} --help").stdout for name in commands()}
    assert helps.keys() >= {"", "train", "data get"}
    for name, text in helps.items():
        examples = re.findall(r"^  stagecraft (.*)", text.partition("Examples:")[2], re.MULTILINE)
        assert examples, name
        for example in examples:
            command = max((it for it in helps if example.startswith(it)), key=len)
            assert command.startswith(name)
            assert set(re.findall(r"--[a-z-]+", example)) <= set(
                re.findall(r"--[a-z-]+", helps[command].split("Examples:")[0])
            )


def test_help_lists_only_what_a_command_uses_and_describes_each():
    helps = {name: call(f"{name} --help").stdout.split("Examples:")[0] for name in commands()}
    for name, text in helps.items():
        assert not re.search(r"\{false\}|Excludes|Needs:|\b(INT|FLOAT|TEXT)\b", text), name
        for entry in re.findall(r"^  -.*(?:\n {30}.*)*", text, re.MULTILINE):
            assert re.search(r"\S\s{2,}\w", entry), entry
    assert "--lr " in helps["train"]
    assert [name for name in ("inspect", "profile", "simulate", "eval") if "--lr " in helps[name]] == []
    assert "--machine" not in helps["train"]


def test_a_mistyped_command_or_option_gets_a_suggestion():
    assert "no command 'trian'. Did you mean 'train'?" in refusal("trian resnet20")
    assert "Did you mean '--micro-batches'?" in refusal("plan resnet20 --microbatches 4")
    assert "Did you mean" not in refusal("fly")


def test_version():
    project = (Path(__file__).parents[2] / "CMakeLists.txt").read_text()
    assert call("--version").stdout == f"stagecraft {re.search(r'Stagecraft VERSION (\S+)', project)[1]}\n"


def completed(line):
    script = """
        source <("$STAGECRAFT" completion bash)
        COMP_WORDS=("$STAGECRAFT" "$@") COMP_CWORD=$#
        _stagecraft "$STAGECRAFT" "${@: -1}"
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    words = ["bash", "-c", script, "bash", *line.split(" ")]
    return set(subprocess.check_output(words, text=True).splitlines()) - {""}


def test_bash_completes_commands_options_values_and_files():
    Path("vgg mine.pt2").touch()
    assert completed("st") == {"status", "stop"}
    assert completed("data g") == {"get"}
    assert completed("train vgg") == {"vgg16", "vgg mine.pt2"}
    assert completed("train --json --lr-s") == {"--lr-scale", "--lr-schedule", "--lr-switch"}
    assert completed("train --optimizer ") == {"sgd", "adamw", "muon"}
    assert completed("plan resnet18 --schedule = zb") == {"zb-h1", "zb-v"}
    assert completed("plan --stages ") == set()
    assert "bash, zsh or fish" in call("completion csh").stderr


def test_files_go_to_the_xdg_folders_and_relative_ones_are_ignored(monkeypatch):
    def download_path():
        return Path(next(it["path"] for it in ask("data list")["data"] if it["name"] == "cifar10")).parent

    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("XDG_DATA_HOME", str(Path.cwd() / "mine"))
    assert download_path() == Path.cwd() / "mine/stagecraft/data"
    monkeypatch.setenv("XDG_DATA_HOME", "relative")
    assert download_path() == Path.cwd() / ".local/share/stagecraft/data"
    monkeypatch.delenv("HOME")
    assert "HOME is not set" in refusal("data list")
