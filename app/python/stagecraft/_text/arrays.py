"""Writes samples as the arrays that core/data/sources/token_arrays.cpp reads. docs/formats.md has their layout."""

import hashlib
import json
from array import array
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from stagecraft._problems import Json

EXAMPLES = 15


@dataclass
class Column:
    name: str
    shape: list[int] | None = None  # of a sample; None for rows of any length
    pad: int = 0
    type: str = "int32"


class ArrayWriter(ExitStack):
    """Keeps nothing of a sample in memory."""

    def __init__(self, folder: Path, columns: list[Column]) -> None:
        super().__init__()
        self.folder, self.columns = folder, columns
        self.samples = Counter({"train": 0, "test": 0})
        self.longest = Counter[str]()
        self.first_tokens: list[Sequence[int]] = []
        self._files: dict[str, BinaryIO] = {}
        self._ends = Counter[str]()
        self._hash = hashlib.sha256()

    def _append(self, name: str, code: str, values: Sequence[Any]) -> None:
        if name not in self._files:
            self._files[name] = self.enter_context((self.folder / name).open("wb"))
        content = array(code, values).tobytes()
        self._files[name].write(content)
        self._hash.update(b"" if ".names" in name else content)

    def add(self, split: str, sample: dict[str, Sequence[Any]]) -> None:
        self.samples[split] += 1
        if len(self.first_tokens) < EXAMPLES:
            self.first_tokens.append(sample["input_ids"])
        for column in self.columns:
            values, file = sample[column.name], f"{split}.{column.name}"
            self._append(file, {"int32": "i", "float32": "f", "uint8": "B"}[column.type], values)
            if column.shape is None:
                self.longest[column.name] = max(self.longest[column.name], len(values))
                self._ends[file] += len(values)
                self._append(f"{file}.ends", "q", [self._ends[file]])

    def shape_of(self, column: Column) -> list[int]:
        # Exports take no axis of one element to be open.
        return [max(2, self.longest[column.name])] if column.shape is None else column.shape

    def describe(self, **more: Any) -> None:
        columns = [
            {"name": it.name, "type": it.type, "shape": self.shape_of(it), "ragged": it.shape is None, "pad": it.pad}
            for it in self.columns
        ]
        header: Json = {"format": "stagecraft-tokens", "version": 1, "content": self._hash.hexdigest()}
        (self.folder / "tokens.json").write_text(json.dumps(header | dict(self.samples) | {"columns": columns} | more))
