"""Finds the files of a data set and their splits."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from stagecraft._problems import Json, diagnose, refuse

TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet")
METADATA = re.compile(
    r"(dataset_infos?|dataset_dict|state)\.json|readme(\..*)?|licen[cs]e(\..*)?|thumbs\.db|desktop\.ini"
)
SPLIT_WORDS = ({"train", "training"}, {"validation", "valid", "val", "dev", "eval"}, {"test", "testing"})


@dataclass
class DataFiles:
    root: Path
    splits: dict[str, list[Path]]  # "train", and "test" if there is one
    notes: list[Json] = field(default_factory=list)

    @property
    def all(self) -> list[Path]:
        return [path for paths in self.splits.values() for path in paths]

    @property
    def are_tables(self) -> bool:
        return is_table(self.all[0])


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLES


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(4096)
    return b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff"))


def _files_below(root: Path) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(root):
        is_run = "plan.json" in names and "status.json" in names
        folders[:] = [it for it in folders if not is_run and not it.startswith((".", "__"))]
        found += [
            Path(folder, it) for it in names if not is_run and it[0] != "." and not METADATA.fullmatch(it.lower())
        ]
    return sorted(it for it in found if it.is_file())


def _split_of(path: Path, root: Path) -> int | None:
    """A table is known by a word of its name. A text's name must be the split, or it may be 'the-night-train.txt'."""
    names = [*path.relative_to(root).parts[:-1], path.stem]
    if is_table(path):
        names += re.split(r"[^a-z]+", path.stem.lower())
    else:
        names.append(path.stem.rpartition(".")[2])
    return next((index for it in names for index, words in enumerate(SPLIT_WORDS) if it.lower() in words), None)


def find_files(root: Path, by_split: bool = True) -> DataFiles:
    if not root.exists():
        refuse("no-text-data", "@data {}: does not exist. Give a text file, a table, or a folder of them.", root)
    present = _files_below(root) if root.is_dir() else [root]
    usable = [it for it in present if is_table(it)] or [it for it in present if not _is_binary(it)]
    if not usable:
        refuse(
            "not-text",
            "@data {}: holds no text, and this model takes text. Give text, CSV, TSV, JSONL or Parquet files.",
            root,
        )
    marks = {it: _split_of(it, root) if by_split and root.is_dir() else None for it in usable}
    train, validation, test = ([it for it, mark in marks.items() if mark == index] for index in range(3))
    train = train or [it for it, mark in marks.items() if mark is None]
    files = DataFiles(root, {"train": train or usable})
    if train and (validation or test):
        files.splits["test"] = validation or test
    if left_out := sorted(set(present) - set(files.all)):
        files.notes.append(
            diagnose("files-left-out", "Left out: {} file(s) of the data, such as {}.", len(left_out), left_out[0])
        )
    return files


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Any line break reads as a line feed."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        refuse("not-utf8", "{}: is not in UTF-8. Save it as UTF-8.", path)


def pieces_of(path: Path, size: int = 1 << 16) -> Iterator[str]:
    """The text in pieces that end where a token ends: after the last word of a line, or else of any word."""
    rest = ""
    with open_text(path) as file:
        while more := file.read(size):
            text = rest + more
            end = len(text[: max(0, text.rfind("\n"))].rstrip()) or len(text[: max(0, text.rfind(" "))].rstrip())
            end = 0 if len(more) < size else end or (len(text) if len(text) > 4 * size else 0)
            rest = text[end:]
            if end:
                yield text[:end]
    if rest:
        yield rest
