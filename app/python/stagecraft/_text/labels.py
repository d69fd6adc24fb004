"""A table's labels, and the head that they call for."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from stagecraft._problems import refuse
from stagecraft._text.columns import value_in
from stagecraft._text.tables import Row

MOST_CLASSES = 10_000
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# How tools write a number that is not there.
MISSING = re.compile(r"nan|-?inf(inity)?|n/?a|null|none|#.*", re.IGNORECASE)


@dataclass
class Head:
    labels: list[str]
    problem: str = "single_label_classification"  # as Transformers' `problem_type`
    new: bool = True  # the model's own is for other labels
    by_number: bool = False  # the data gives a label by its place in the list
    multi_hot: bool = False  # the data has a 0 or a 1 for each label

    def __post_init__(self) -> None:
        self._places = {it.casefold(): index for index, it in enumerate(self.labels)}
        self._places |= {it: index for index, it in enumerate(self.labels)}
        if self.by_number:
            self._places |= {str(index): index for index in range(len(self.labels))}

    def index_of(self, value: Any, row: Row) -> int:
        name = name_of(value)
        index = self._places.get(name, self._places.get(name.casefold()))
        if index is None:
            refuse("unknown-label", "{}: has the label '{}', which the training data lacks.", row.place, name)
        return index

    def target_of(self, value: Any, row: Row) -> list[Any]:
        if self.problem == "regression":
            return [_number(value, row)]
        if self.problem == "multi_label_classification":
            if self.multi_hot:
                if len(_listed(value)) != len(self.labels) or not set(map(name_of, _listed(value))) <= {"0", "1"}:
                    refuse(
                        "label-not-multi-hot", "{}: its labels are not {} zeros and ones.", row.place, len(self.labels)
                    )
                return [float(name_of(it)) for it in _listed(value)]
            present = {self.index_of(it, row) for it in _listed(value)}
            return [float(index in present) for index in range(len(self.labels))]
        return [self.index_of(value, row)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _number(value: Any, row: Row) -> float:
    if not NUMBER.fullmatch(name_of(value)) or not math.isfinite(float(name_of(value))):
        refuse("label-not-number", "{}: its label '{}' is no number, as the others are. Fix it.", row.place, value)
    return float(name_of(value))


def name_of(value: Any) -> str:
    """Spreadsheets and pandas turn 1 into 1.0."""
    name = unicodedata.normalize("NFKC", str(value)).strip()
    is_real = NUMBER.fullmatch(name) and not name.lstrip("-").isdigit()
    return str(int(float(name))) if is_real and float(name).is_integer() else name


def head_for(names: list[str], own: list[str], problem: str) -> Head:
    """The model keeps its own head if that has all these names, or as many labels as they count from 0."""
    if own and {it.casefold() for it in names} <= {it.casefold() for it in own} and 2 * len(names) >= len(own):
        return Head(own, problem, new=False)
    if own and names == [str(it) for it in range(len(own))]:
        return Head(own, problem, new=False, by_number=True)
    return Head(names, problem)


def survey(rows: Iterable[Row], column: str, per_token: bool, stored: list[str] | None, own: list[str]) -> Head:
    """`stored` are the names that the file has for its numbers, and `own` those of the model's head."""
    counts: Counter[str] = Counter()
    several, repeats, lengths = False, False, set()
    for row in rows:
        value = value_in(row, column)
        several |= isinstance(value, list) and not per_token
        listed = [name_of(it) for it in _listed(value)]
        repeats |= len(set(listed)) < len(listed)
        lengths.add(len(listed))
        for name in listed:
            if re.fullmatch(r"-?\d+,\d+", name):
                refuse("decimal-comma", "{}: its label '{}' has a decimal comma. Write a point.", row.place, name)
            if NUMBER.fullmatch(name) and not float(name).is_integer() and not several and not per_token:
                return Head([column], "regression", new=len(own) != 1)
            counts[name] += 1
        if len(counts) > MOST_CLASSES:
            refuse(
                "too-many-labels",
                "{}: the column '{}' has over {} different labels. Give another @label-column.",
                *(row.path, column, MOST_CLASSES),
            )
    if per_token:
        del counts["-100"]
    problem = "multi_label_classification" if several else "single_label_classification"
    if several and counts.keys() <= {"0", "1"} and len(lengths) == 1 and (width := lengths.pop()) > 1:
        kept = width == len(own)
        return Head(own if kept else [str(it) for it in range(width)], problem, new=not kept, multi_hot=True)
    if several and repeats:
        refuse(
            "label-twice", "@data: a list in '{}' has a label twice. List each once, or give a 0 or 1 for each.", column
        )
    if stored:
        return Head(stored, problem, new=stored != own, by_number=True)
    names = sorted(counts, key=float if all(NUMBER.fullmatch(it) for it in counts) else None)
    missing = [it for it in names if MISSING.fullmatch(it)]
    if missing and (missing[0].lower() == "nan" or any(NUMBER.fullmatch(it) for it in names)):
        refuse("label-missing", "@data: has the label '{}', which marks a missing one. Remove those rows.", missing[0])
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name.casefold().rstrip("."), name)) != name:
            refuse("label-case", "@data: has both the labels '{}' and '{}'. Spell them alike.", other, name)
    if len(names) < 2:
        refuse("one-label", "@data: has one label in '{}', so there is nothing to tell apart. Add others.", column)
    return head_for(names, own, problem)
