"""The commands of the `stagecraft` executable as calls.

Keywords are options: `micro_batches=4` is `--micro-batches 4`, and `shuffle=False` is `--no-shuffle`.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from stagecraft._problems import Json, StagecraftError

Place = str | os.PathLike[str]


def plan(model: Place, **options: object) -> Json:
    """What `stagecraft plan --json` prints."""
    return _call("plan", model, options)


def train(model: Place | None = None, **options: object) -> Json:
    """What `stagecraft train --json` prints. Give `out`, or `resume`."""
    return _call("train", model, options)


def evaluate(run: Place, **options: object) -> Json:
    """What `stagecraft eval --json` prints."""
    return _call("eval", run, options)


def predict(run: Place, **options: object) -> Json:
    """What `stagecraft predict --json` prints. Give `data`, or `prompt`."""
    return _call("predict", run, options)


def _words(name: str, value: object) -> Iterator[str]:
    if isinstance(value, bool):
        yield f"--{name}" if value else f"--no-{name}"
    elif not isinstance(value, list | tuple):
        yield from () if value is None else (f"--{name}={value}",)
    elif all(isinstance(it, int | float) for it in value):
        yield f"--{name}={','.join(map(str, value))}"
    else:
        yield from (f"--{name}={it}" for it in value)


def _call(command: str, subject: Place | None, options: dict[str, object]) -> Json:
    program = os.environ.get("STAGECRAFT", "stagecraft")
    words = [program, command, "--json", "--log-json"]
    words += [word for name, value in options.items() for word in _words(name.replace("_", "-"), value)]
    words += [] if subject is None else ["--", os.fspath(subject)]
    environment = {"STAGECRAFT_PYTHON": sys.executable, **os.environ}
    try:
        done = subprocess.run(words, capture_output=True, text=True, env=environment, check=False)
    except FileNotFoundError:
        raise StagecraftError(f"{program} is not found. Put it on the PATH, or set STAGECRAFT to its path.") from None
    events = [json.loads(line) for line in done.stderr.splitlines() if line.startswith('{"event"')]
    for event in events:
        if event["event"] == "warning":
            print(f"warning: {event['text']}", file=sys.stderr)
    if done.returncode != 0:
        errors = [it["text"] for it in events if it["event"] == "error"]
        raise StagecraftError(errors[-1] if errors else f"{program} ended with status {done.returncode}.")
    result: Json = json.loads(done.stdout)
    return result
