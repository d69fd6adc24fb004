"""Prompts with their answers, and conversations, as tokens of which only the answers' count."""

from dataclasses import dataclass
from typing import Any

from stagecraft._problems import first_line, refuse
from stagecraft._text.tables import Row

IGNORED = -100
ROLES = {"human": "user", "gpt": "assistant", "bot": "assistant", "model": "assistant"}
Messages = list[dict[str, Any]]


@dataclass
class Marked:
    text: str
    answers: list[tuple[int, int]]  # as ranges of characters
    whole: bool  # the text has its special tokens


def messages_in(row: Row, column: str) -> Messages:
    """In OpenAI's form or ShareGPT's."""
    given = row.values.get(column)
    messages = []
    for entry in given if isinstance(given, list) and given else [None]:
        it = entry if isinstance(entry, dict) else {}
        role, content = it.get("role", it.get("from")), it.get("content", it.get("value"))
        if not isinstance(role, str) or not (isinstance(content, str) or it.get("tool_calls")):
            refuse("bad-message", "{}: '{}' is not a list of messages with a role and a text.", row.place, column)
        others = {key: value for key, value in it.items() if key not in ("from", "value") and value is not None}
        messages.append(others | {"role": ROLES.get(role.lower(), role.lower()), "content": content or ""})
    return messages


def rendered(tokenizer: Any, messages: Messages, opens_answer: bool, place: str) -> str:
    import jinja2

    if not tokenizer.chat_template:
        refuse(
            "no-chat-template",
            "{}: is a conversation, but the model has no chat template. Give a chat model, or prompts and completions.",
            place,
        )
    try:
        return str(tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=opens_answer))
    except jinja2.TemplateError as error:
        refuse("template-refuses", "{}: the model's chat template refuses it: {}.", place, first_line(error))


def conversation(tokenizer: Any, messages: Messages, place: str) -> Marked:
    """An answer runs from where the model would begin to write, to the token that ends its turn."""
    text = rendered(tokenizer, messages, False, place)
    answers: list[tuple[int, int]] = []
    for index, message in enumerate(messages):
        if message["role"] != "assistant" or index == 0:
            continue
        before = rendered(tokenizer, messages[:index], True, place)
        through = rendered(tokenizer, messages[: index + 1], False, place).rstrip()
        if text.startswith(before) and text.startswith(through):
            answers.append((len(before), len(through)))
            continue
        # Some templates write earlier turns in another way than the last.
        content, asked = message["content"].strip(), messages[index - 1]["content"].strip()
        start = text.find(content, text.find(asked, answers[-1][1] if answers else 0) + len(asked))
        if start < 0:
            refuse("answer-lost", "{}: the model's chat template changes an answer, so it cannot be found.", place)
        end = start + len(content)
        closing = max((len(it) for it in tokenizer.get_added_vocab() if text.startswith(it, end)), default=0)
        answers.append((start, end + closing))
    return Marked(text, answers, whole=True)


def completion(prompt: str, answer: str, separator: str) -> Marked:
    start = prompt if prompt[-1:].isspace() or answer[:1].isspace() else prompt + separator
    return Marked(start + answer, [(len(start), len(start + answer))], whole=False)


def encode(tokenizer: Any, marked: Marked, opening: list[int]) -> tuple[list[int], list[int]]:
    """The tokens, and their labels. `opening` is what the tokenizer puts before a text."""
    encoded = tokenizer(marked.text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    tokens = list(encoded["input_ids"])
    labels = [
        token if any(start < end <= last or start <= first < last for start, last in marked.answers) else IGNORED
        for token, (first, end) in zip(tokens, encoded["offset_mapping"], strict=True)
    ]
    if marked.whole:
        return tokens, labels
    end = [] if tokenizer.eos_token_id in (None, *tokens[-1:]) else [tokenizer.eos_token_id]
    return opening + tokens + end, [IGNORED] * len(opening) + labels + end
