"""Tokenizes a data set for its task."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stagecraft._problems import Json, diagnose, refuse
from stagecraft._text import answers, packing
from stagecraft._text.arrays import ArrayWriter, Column
from stagecraft._text.columns import Columns, prompt_in, text_in, value_in
from stagecraft._text.files import DataFiles, pieces_of
from stagecraft._text.labels import Head, name_of
from stagecraft._text.tables import Row, rows_of

Sample = dict[str, Sequence[Any]]
LONGEST_BY_DEFAULT = 2048
NAME_LENGTH = 200


@dataclass
class Tokenized:
    length: int  # that samples are packed or cut to
    inputs: dict[str, list[int]]  # the model's, each with the shape of the longest sample
    ragged: bool
    notes: list[Json] = field(default_factory=list)


@dataclass
class Tokenizing:
    files: DataFiles
    tokenizer: Any
    task: str
    columns: Columns | None  # None for text files
    head: Head | None
    limit: int  # of the model's positions
    length: int | None
    progress: Callable[[float], None]

    def __post_init__(self) -> None:
        self._sizes = {it: it.stat().st_size for it in self.files.all}
        self._whole = max(1, sum(self._sizes.values()))
        self._counts = Counter[str]()
        self._opening, self._closing = packing.special_ends(self.tokenizer)

    def write(self, folder: Path) -> Tokenized:
        columns = self.columns
        if columns is None or not (columns.label or columns.answer or columns.chat):
            return self._write_packed(folder)
        return self._write_rows(folder, columns, self.length or min(self.limit, LONGEST_BY_DEFAULT))

    def _paths(self, split: str) -> Iterator[tuple[Path, int]]:
        """Each with the bytes of the files before it."""
        before = 0
        for its_split, paths in self.files.splits.items():
            for path in paths:
                if its_split == split:
                    yield path, before
                before += self._sizes[path]

    def _rows(self, split: str) -> Iterator[Row]:
        for path, before in self._paths(split):
            for row in rows_of(path):
                self.progress((before + row.done * self._sizes[path]) / self._whole)
                yield row

    def _pieces(self, path: Path, done: int) -> Iterator[str]:
        for piece in pieces_of(path):
            done += len(piece)
            self.progress(done / self._whole)
            yield piece

    def _documents(self, split: str) -> Iterator[Iterable[str]]:
        if self.columns is None:
            return (self._pieces(path, before) for path, before in self._paths(split))
        names = self.columns.texts
        # Published corpora have a row for each blank line.
        return ([prompt_in(row, names)] for row in self._rows(split) if str(row.values.get(names[0])).strip())

    def _write_packed(self, folder: Path) -> Tokenized:
        masked = self.task == "masked-lm"
        opening, closing = (self._opening, self._closing) if masked else ([], [])
        if masked and self.tokenizer.mask_token_id is None:
            refuse("no-mask-token", "The model's tokenizer has no mask token. Give another @task.")

        def stream(split: str) -> Iterator[list[int]]:
            return packing.token_stream(self.tokenizer, self._documents(split), masked)

        length = self.length or packing.usual_length(stream("train"), self.limit)
        with ArrayWriter(folder, [Column("input_ids", [length])]) as writer:
            for split in self.files.splits:
                for row in packing.rows_from(stream(split), max(1, length - len(opening) - len(closing))):
                    writer.add(split, {"input_ids": opening + row + closing})
        if writer.samples["train"] == 0 or length < len(opening) + len(closing) + 2:
            refuse(
                "too-few-tokens",
                "@data {}: does not fill one sample of {} tokens. Give more text, or another @sequence-length.",
                *(self.files.root, length),
            )
        masking = {"token": self.tokenizer.mask_token_id, "special": self.tokenizer.all_special_ids}
        self._describe(writer, packed=True, masking=masking if masked else None)
        return Tokenized(length, {"input_ids": [length], "labels": [length]}, ragged=False)

    def _write_rows(self, folder: Path, names: Columns, length: int) -> Tokenized:
        pad = self.tokenizer.pad_token_id or 0
        columns = [Column("input_ids", pad=pad), self._target_column(), Column("names", type="uint8")]
        if self.head and len(names.texts) == 2 and "token_type_ids" in self.tokenizer("a", "b"):
            columns.append(Column("token_type_ids"))
        with ArrayWriter(folder, columns) as writer:
            for split in self.files.splits:
                for row in self._rows(split):
                    if sample := self._sample(row, names, length):
                        name = row.place if names.chat else str(row.values[names.texts[0]])
                        writer.add(split, sample | {"names": name[:NAME_LENGTH].encode(errors="replace")})
        if writer.samples["train"] == 0:
            refuse(
                "no-answer-fits",
                "@data {}: no sample has an answer within {} tokens. Add answers, or raise @sequence-length.",
                *(self.files.root, length),
            )
        classes = self.head.labels if self.head and self.head.problem != "regression" else []
        self._describe(writer, packed=False, classes=classes)
        inputs = {it.name: writer.shape_of(it) for it in columns if it.name not in ("names", "targets")}
        return Tokenized(length, inputs | {"attention_mask": inputs["input_ids"]}, True, self._notes(length))

    def _describe(self, writer: ArrayWriter, **more: Any) -> None:
        examples = [self.tokenizer.decode(it)[:NAME_LENGTH] for it in writer.first_tokens]
        writer.describe(vocabulary=len(self.tokenizer), examples=examples, **more)

    def _notes(self, length: int) -> list[Json]:
        notes = []
        if count := self._counts["cut"]:
            notes.append(diagnose("samples-cut", "Cut to @sequence-length {}: {} sample(s).", length, count))
        if count := self._counts["unanswered"]:
            notes.append(diagnose("no-answer", "Left out: {} sample(s) with no answer within that length.", count))
        return notes

    def _target_column(self) -> Column:
        if self.head is None:
            return Column("labels", pad=answers.IGNORED)
        if self.task == "token-classification":
            return Column("targets", pad=answers.IGNORED)
        if self.head.problem == "single_label_classification":
            return Column("targets", [])
        return Column("targets", [len(self.head.labels)], type="float32")

    def _encoded(self, length: int, *texts: Any, **options: Any) -> Any:
        encoded = self.tokenizer(*texts, verbose=False, **options)
        if len(encoded["input_ids"]) <= length:
            return encoded
        self._counts["cut"] += 1
        return self.tokenizer(*texts, truncation=True, max_length=length, **options)

    def _sample(self, row: Row, names: Columns, length: int) -> Sample | None:
        if self.head and self.task == "token-classification":
            return self._tagged(row, names, self.head, length)
        if self.head:
            encoded = self._encoded(length, *(text_in(row, it) for it in names.texts))
            return {**encoded, "targets": self.head.target_of(value_in(row, names.label), row)}
        if self.task == "seq2seq":
            answer = self._encoded(length, text_target=text_in(row, names.answer))["input_ids"]
            return {"input_ids": self._encoded(length, prompt_in(row, names.texts))["input_ids"], "labels": answer}
        tokens, labels = answers.encode(self.tokenizer, self._marked(row, names), self._opening)
        answered = any(it != answers.IGNORED for it in labels[1:length])
        self._counts["cut" if answered else "unanswered"] += len(tokens) > length or not answered
        return {"input_ids": tokens[:length], "labels": labels[:length]} if answered else None

    def _marked(self, row: Row, names: Columns) -> answers.Marked:
        if names.chat:
            return answers.conversation(self.tokenizer, answers.messages_in(row, names.texts[0]), row.place)
        prompt, answer = prompt_in(row, names.texts), text_in(row, names.answer)
        if not self.tokenizer.chat_template:
            return answers.completion(prompt, answer, separator_after(names))
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
        return answers.conversation(self.tokenizer, messages, row.place)

    def _tagged(self, row: Row, names: Columns, head: Head, length: int) -> Sample:
        """A word's tag goes to its first token."""
        words, tags = value_in(row, names.texts[0]), value_in(row, names.label)
        if not isinstance(words, list) or not isinstance(tags, list) or len(words) != len(tags):
            refuse("tags-misfit", "{}: does not have a list of words with one tag for each. Fix that row.", row.place)
        encoded = self._encoded(length, [str(it) for it in words], is_split_into_words=True)
        places = encoded.word_ids()
        targets = [
            answers.IGNORED
            if word in (None, before) or name_of(tags[word]) == "-100"
            else head.index_of(tags[word], row)
            for before, word in zip([None, *places], places, strict=False)
        ]
        return {"input_ids": encoded["input_ids"], "targets": targets}


def separator_after(names: Columns) -> str:
    """A completion continues its prompt. Any other answer starts a line."""
    return "" if names.answer == "completion" else "\n"
