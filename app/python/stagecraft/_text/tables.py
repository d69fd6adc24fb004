"""The rows of CSV, TSV, JSON and Parquet files, one at a time."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stagecraft._problems import first_line, refuse
from stagecraft._text.files import open_text

MOST_FIELD_BYTES = 64 << 20
MOST_JSON_BYTES = 1 << 30
csv.field_size_limit(MOST_FIELD_BYTES)


@dataclass
class Row:
    values: dict[str, Any]  # by `column_key`
    path: Path
    number: int  # the line of a text file, or else the row from 1
    done: float  # the share of the file that has been read

    @property
    def place(self) -> str:
        return f"{self.path}:{self.number}"


def column_key(name: object) -> str:
    return "_".join(str(name).lower().split())


def _keyed(names: list[Any], values: list[Any], path: Path) -> dict[str, Any]:
    keys = [column_key(it) for it in names]
    if twice := [it for it in keys if it and keys.count(it) > 1]:
        refuse("column-twice", "{}: has two columns named '{}'. Rename one.", path, twice[0])
    # pandas leaves the first, its index, without a name.
    if any(not key and str(value).strip() for key, value in zip(keys[1:], values[1:], strict=True)):
        refuse("column-unnamed", "{}: has a column without a name. Make the columns' names its first line.", path)
    return {key: value for key, value in zip(keys, values, strict=True) if key}


def _separated(path: Path, quoting: Any) -> Iterator[Row]:
    size = max(1, path.stat().st_size)
    with open_text(path) as file:
        skipped, header = next(((n, it) for n, it in enumerate(file) if it.strip()), (0, ""))
        usual = "\t" if path.suffix.lower() == ".tsv" else ","
        if header.lower().startswith("sep=") and len(header) == len("sep=,\n"):  # Excel's
            delimiter, header, skipped = header[4], next(file, ""), skipped + 1
        else:
            delimiter = max((usual, ",", ";", "\t"), key=header.count)
        spaced = delimiter + " " in header
        form: dict[str, Any] = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": spaced}
        names = next(csv.reader([header], **form), [])
        reader = csv.reader(file, strict=True, **form)
        try:
            for values in reader:
                number = skipped + 1 + reader.line_num
                if not any(it.strip() for it in values):
                    continue
                if len(values) < len(names) or any(it.strip() for it in values[len(names) :]):
                    refuse(
                        "ragged-row",
                        "{}:{}: has {} field(s), but the header has {}. Put a text that holds the separator in quotes.",
                        *(path, number, len(values), len(names)),
                    )
                yield Row(_keyed(names, values[: len(names)], path), path, number, file.buffer.tell() / size)
        except csv.Error as error:
            refuse(
                "bad-quotes",
                "{}:{}: cannot be read: {}. Write a quote within a quoted text twice.",
                *(path, skipped + 1 + reader.line_num, first_line(error)),
            )


def _has_quoted_fields(path: Path) -> bool:
    """Spreadsheets and pandas quote the fields of a TSV file. Elsewhere a quote in one is just a character."""
    with open_text(path) as file:
        try:
            return len({len(it) for it in csv.reader(file, delimiter="\t", strict=True) if it}) <= 1
        except csv.Error:
            return False


def _json_row(value: Any, path: Path, number: int, done: float) -> Row:
    if not isinstance(value, dict):
        refuse("row-no-object", "{}:{}: is not an object with named columns. Write one for each sample.", path, number)
    return Row(_keyed(list(value), list(value.values()), path), path, number, done)


def _parsed(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        refuse("bad-json", "{}:{}: is not JSON: {}. Fix that line.", path, line + error.lineno - 1, error.msg)
    except RecursionError:
        refuse("deep-json", "{}:{}: is nested too deeply. Check that line.", path, line)


def _json(path: Path) -> Iterator[Row]:
    size = max(1, path.stat().st_size)
    with open_text(path) as file:
        is_list = file.read(4096).lstrip().startswith("[")
        file.seek(0)
        if not is_list:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _json_row(_parsed(line.strip(), path, number), path, number, file.buffer.tell() / size)
            return
        if size > MOST_JSON_BYTES:
            refuse("json-too-large", "{}: is a JSON list of over 1 GiB. Save it as JSONL, a sample on each line.", path)
        values = _parsed(file.read(), path, 1)
    for number, value in enumerate(values, 1):
        yield _json_row(value, path, number, number / len(values))


def _parquet(path: Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        rows = (row for batch in file.iter_batches(batch_size=256) for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield _json_row(row, path, number, number / file.metadata.num_rows)
    except pyarrow.ArrowException as error:
        refuse("bad-parquet", "{}: cannot be read as Parquet: {}. Save or copy it again.", path, first_line(error))


def rows_of(path: Path) -> Iterator[Row]:
    kind = path.suffix.lower()
    if kind in (".csv", ".tsv"):
        return _separated(path, csv.QUOTE_MINIMAL if kind == ".csv" or _has_quoted_fields(path) else csv.QUOTE_NONE)
    return _parquet(path) if kind == ".parquet" else _json(path)


def class_names_in(path: Path, column: str) -> list[str] | None:
    """The `datasets` library stores labels as numbers, and their names in the Parquet file's schema."""
    if path.suffix.lower() != ".parquet":
        return None
    import pyarrow.parquet

    notes = json.loads((pyarrow.parquet.read_schema(path).metadata or {}).get(b"huggingface", b"{}"))
    features = {column_key(name): it for name, it in notes.get("info", {}).get("features", {}).items()}
    feature = features.get(column, {})
    feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    names: list[str] | None = feature.get("names")
    return names
