"""Runs the parts' commands against the clock, keeps their output, and makes the table of their results."""

import contextlib
import json
import math
import os
import re
import shlex
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PASSED, SKIPPED, FAILED, LATE = "ok", "skipped", "FAILED", "OUT OF TIME"


class Refusal(Exception):
    """Something that the user must put right first."""


class Unfinished(Exception):
    """A command gave no result. The arguments are its row's status and note."""


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends a command and its children. Ninja's are in groups of their own, so it is first asked to end them."""
    for order in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, order)
            process.wait(timeout=3)


@dataclass
class Row:
    part: str
    case: str
    status: str = PASSED
    note: str = ""
    ours: float | None = None
    theirs: float | None = None
    unit: str = ""

    @property
    def gain(self) -> float | None:
        if not self.ours or not self.theirs:
            return None
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours


# A row's case, what completes the row, and the GPUs that this needs.
Attempt = tuple[str, Callable[[Row], object], int]


@dataclass(eq=False)
class Session:
    out: Path
    programs: Path  # a build's folder
    gpus: int
    rehearsal: bool
    deadline: float  # of the current part, by time.monotonic
    part: str = ""
    title: str = ""
    jobs: int = 1  # the checks that run at once
    rows: list[Row] = field(default_factory=list)
    running: "set[subprocess.Popen[bytes]]" = field(default_factory=set)
    temporary: "tempfile.TemporaryDirectory[str]" = field(default_factory=tempfile.TemporaryDirectory)

    @property
    def scratch(self) -> Path:
        """For data, models and runs, which are too large to keep."""
        return Path(self.temporary.name)

    @property
    def backend(self) -> str:
        return "cpu" if self.rehearsal else "cuda"

    def execute(
        self, name: str, words: Sequence[str | Path], text: str = "", variables: Mapping[str, str] | None = None
    ) -> str:
        """Returns the standard output. At the deadline, the command ends with all its children."""
        seconds = self.deadline - time.monotonic()
        if seconds <= 0:
            raise Unfinished(LATE, "not started; give more --minutes")
        log = self.out / (re.sub(r"\W+", "-", f"{self.part} {name}").strip("-") + ".log")
        print(f"{self.part}: {name}", file=sys.stderr, flush=True)
        with log.open("a") as errors, tempfile.TemporaryFile("w+", errors="replace") as results:
            print("$", shlex.join(map(str, words)), file=errors, flush=True)
            # Checks disturb each other's timings, which must reach neither the user's cache nor a benchmark's.
            environment = {
                **os.environ,
                "XDG_CACHE_HOME": str(self.scratch / f"cache-{self.part}"),
                **(variables or {}),
            }
            try:
                process = subprocess.Popen(
                    words, stdin=subprocess.PIPE, stdout=results, stderr=errors, env=environment, start_new_session=True
                )
            except OSError as error:
                raise Unfinished(FAILED, f"{words[0]}: {error.strerror}; run the part 'build'") from error
            began = time.monotonic()
            self.running.add(process)
            try:
                process.communicate(text.encode(), timeout=seconds if math.isfinite(seconds) else None)
            except subprocess.TimeoutExpired as error:
                raise Unfinished(LATE, f"stopped after {seconds:.0f} s; see {log.name}") from error
            finally:
                stop(process)
                self.running.discard(process)
                results.seek(0)
                errors.write(output := results.read())
                print(f"Exit status {process.returncode} after {time.monotonic() - began:.1f} s", file=errors)
        if process.returncode:
            raise Unfinished(FAILED, f"exit status {process.returncode}; see {log.name}")
        return output

    def stagecraft(self, name: str, *words: str | Path) -> Any:
        if self.rehearsal:  # the CPU refuses these
            words = tuple("fp32" if it == "tf32" else it for it in words if it != "--cuda-graphs")
        return json.loads(self.execute(name, [self.programs / "bin/stagecraft", *words, "--json"]))

    def attempt(self, case: str, fill: Callable[[Row], object], gpus: int = 1) -> None:
        """Adds a row, which `fill` completes unless the machine has too few GPUs."""
        self.rows.append(self.row_for(case, fill, gpus))
        self.save()

    def attempt_together(self, attempts: Sequence[Attempt]) -> None:
        """The same for rows that measure no time."""
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                for row in pool.map(lambda attempt: self.row_for(*attempt), attempts):
                    self.rows.append(row)
                    self.save()
            except KeyboardInterrupt:
                self.deadline = 0
                for process in list(self.running):
                    stop(process)
                raise

    def row_for(self, case: str, fill: Callable[[Row], object], gpus: int) -> Row:
        row = Row(self.part, case)
        try:
            if gpus > self.gpus and not self.rehearsal:
                raise Unfinished(SKIPPED, f"needs {gpus} GPUs" if self.gpus else "no GPU")
            fill(row)
        except Unfinished as reason:
            row.status, row.note = reason.args
        except (ValueError, LookupError, TypeError, OSError) as error:
            row.status, row.note = FAILED, f"its output was not understood: {error!r}"
        return row

    def report(self) -> bool:
        """Prints and saves the table. Returns whether all that could run did so and passed."""
        print(self.save())
        return all(row.status in (PASSED, SKIPPED) for row in self.rows)

    def save(self) -> str:
        """Writes the table so far, and one archive of it and the logs, so that a machine may vanish at any time."""

        def figure(value: float | None) -> str:
            return "" if value is None else f"{value:.1f}"

        cells = [["Part", "Case", "Stagecraft", "Peer", "Unit", "Gain", "Status", "Note"]]
        for row in self.rows:
            gain = "" if row.gain is None else f"{row.gain:.2f}"
            cells.append(
                [row.part, row.case, figure(row.ours), figure(row.theirs), row.unit, gain, row.status, row.note]
            )
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, "<<>><><<", widths, strict=True))
            for line in cells
        ]
        counts = Counter(row.status for row in self.rows)
        summary = ", ".join(f"{count} {status}" for status, count in counts.items()) or "No rows"
        table = "\n".join([self.title, "", *map(str.rstrip, lines), "", f"{summary}. The logs are in {self.out}."])
        (self.out / "table.txt").write_text(table + "\n")
        rows = [{**asdict(row), "gain": row.gain} for row in self.rows]
        (self.out / "table.json").write_text(
            json.dumps({"version": 1, "title": self.title, "rows": rows}, indent=1) + "\n"
        )
        draft = self.out / "results.part"
        with tarfile.open(draft, "w:gz", compresslevel=1) as archive:
            for path in sorted([*self.out.glob("table.*"), *self.out.glob("*.log")]):
                archive.add(path, path.name)
        draft.replace(self.out / "results.tar.gz")
        return table
