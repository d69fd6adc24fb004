"""One request as JSON on standard input, its answer on standard output, and progress on standard error."""

import importlib
import json
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable

from stagecraft._problems import Json, RefusalError, StagecraftError, diagnose, first_line

MODULES = {"locate": "source", "prepare": "preparation", "save": "results", "predict": "predictions"}
PACKAGES = {"PIL": "pillow", "google": "protobuf"}
SECONDS_BETWEEN_REPORTS = 0.2


def announce(activity: str, **done: float) -> None:
    print("\n" + json.dumps({"activity": activity, **done}), file=sys.stderr, flush=True)


def reporter(activity: str) -> Callable[[float], None]:
    due = 0.0

    def report(done: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_REPORTS
            announce(activity, done=min(done, 1.0))

    return report


def _answer(request: Json) -> Json:
    action = request["action"]
    try:
        return {"result": getattr(importlib.import_module(f"stagecraft._hub.{MODULES[action]}"), action)(request)}
    except RefusalError as refusal:
        return {"error": refusal.diagnostic}
    except ImportError as error:
        package = (error.name or "").partition(".")[0]
        problem = diagnose(
            "python-package",
            "Hugging Face models need a package that {} lacks: {}. Install it with `{} -m pip install {}`, or set "
            "STAGECRAFT_PYTHON to another interpreter.",
            *(sys.executable, first_line(error), sys.executable),
            PACKAGES.get(package, package)
            if package not in ("", "torch", "transformers")
            else "torch transformers timm",
        )
        return {"error": problem}
    except Exception as error:
        traceback.print_exc()
        kind = "" if isinstance(error, StagecraftError | OSError) else f"{type(error).__name__}: "
        return {"error": diagnose("python-failed", "{}: {}{}.", request["name"], kind, first_line(error))}


def serve() -> None:
    # Libraries print too.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_DISABLE_PROGRESS_BARS="1")
    warnings.simplefilter("ignore")
    with output:
        json.dump(_answer(json.load(sys.stdin.buffer)), output)
    # Unloading PyTorch takes a second.
    os._exit(0)
