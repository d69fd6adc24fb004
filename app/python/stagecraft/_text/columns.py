"""Which columns of a table the model reads, and what it is to learn from them."""

import re
from dataclasses import dataclass
from typing import Any

from stagecraft._problems import Json, refuse
from stagecraft._text.tables import Row, column_key

CHATS = ("messages", "conversations", "conversation")
TEXTS = ("text", "sentence", "review", "content", "document", "article", "tweet", "comment", "body", "tokens", "words")
TEXT_PAIRS = (
    ("question", "sentence"),
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("text1", "text2"),
)
LABELS = ("label", "labels", "class", "category", "sentiment", "intent", "ner_tags", "tags")
PROMPTS = ("prompt", "instruction", "question", "input", "source", "src", "input_text", "dialogue", *TEXTS)
CONTEXTS = ("input", "context")
ANSWERS = ("completion", "response", "answer", "output", "target", "tgt", "target_text", "summary", "highlights")
# Left unread, one of these would change what the model is asked.
INPUTS = ("system", "system_prompt", "prompt", "instruction", "question", "passage", *CONTEXTS)
IGNORED = re.compile(r"id|idx|index|url|meta|metadata|timestamp|date|source|title|.*_id|unnamed:.*|__index_level.*")


@dataclass
class Columns:
    texts: list[str]
    label: str = ""
    answer: str = ""
    chat: bool = False  # the one text is a list of messages


def _named(row: Row, name: str) -> str:
    if column_key(name) not in row.values:
        refuse("no-such-column", "{}: has no column '{}'. Its columns are: {}.", row.path, name, ", ".join(row.values))
    return column_key(name)


def _only(row: Row, names: tuple[str, ...], taken: list[str]) -> str:
    """The one of these that the row has; empty if it has none or several."""
    found = [it for it in names if it in row.values and it not in taken]
    return found[0] if len(found) == 1 else ""


def _texts(row: Row, taken: list[str], for_answer: bool) -> list[str]:
    free = [it for it in row.values if it not in taken]
    if for_answer and (prompt := next((it for it in PROMPTS if it in free), "")):
        return [prompt, *(it for it in CONTEXTS if it in free and it != prompt)]
    for pair in TEXT_PAIRS:
        if all(it in free for it in pair):
            return list(pair)
    others = [it for it in free if not IGNORED.fullmatch(it)]
    text = _only(row, TEXTS, taken) or (others[0] if len(others) == 1 else "")
    return [text] if text else []


def find_columns(row: Row, recipe: Json, writes_text: bool) -> Columns:
    """From the table's first row. `writes_text` is whether the model is a causal or sequence-to-sequence one."""
    texts = [_named(row, it) for it in recipe["text_column"]]
    label, answer = (_named(row, recipe[it]) if recipe[it] else "" for it in ("label_column", "answer_column"))
    task = recipe["task"]
    chat = texts[0] if texts else _only(row, CHATS, [])
    if isinstance(messages := row.values.get(chat), list) and messages and isinstance(messages[0], dict):
        return Columns([chat], chat=True)
    if not label and not answer:
        classifies = task.endswith("classification") or (task == "auto" and not writes_text)
        if classifies or task == "auto":
            label = _only(row, LABELS, texts) or (_only(row, ("target",), texts) if classifies else "")
        if not classifies and task != "masked-lm":
            answer = _only(row, ANSWERS, texts)
    unsettled = bool(label and answer)
    texts = texts or _texts(row, [label, answer], for_answer=bool(answer))
    unsettled |= not recipe["text_column"] and any(
        it in INPUTS and it not in (*texts, label, answer) for it in row.values
    )
    if not label and not answer and not recipe["text_column"] and task == "auto":
        known = len(row.values) == 1 or all(it in TEXTS for it in texts)
        unsettled |= not known or any(it not in texts and not IGNORED.fullmatch(it) for it in row.values)
    if unsettled or not texts or (not label and task.endswith("classification")) or (label and len(texts) > 2):
        refuse(
            "which-columns",
            "{}: its first row names the columns {}, and it is not plain which to use. Give @text-column, with "
            "@label-column for a classifier or @answer-column for answers.",
            row.path,
            ", ".join(f"'{it[:40]}'" for it in list(row.values)[:20]),
        )
    return Columns(texts, label, answer)


def value_in(row: Row, column: str) -> Any:
    value = row.values.get(column)
    if value is None or (isinstance(value, str) and not value.strip()):
        refuse("empty-cell", "{}: has nothing in the column '{}'. Fill it in, or remove the row.", row.place, column)
    return value


def text_in(row: Row, column: str) -> str:
    value = value_in(row, column)
    if isinstance(value, list | dict):
        refuse(
            "cell-not-text", "{}: the column '{}' does not hold a text. Give another @text-column.", row.place, column
        )
    return str(value).replace("\r\n", "\n")


def prompt_in(row: Row, columns: list[str]) -> str:
    """A context may be left empty."""
    given = [it for it in columns[1:] if str(row.values.get(it) or "").strip()]
    return "\n\n".join(text_in(row, it) for it in (columns[0], *given))
