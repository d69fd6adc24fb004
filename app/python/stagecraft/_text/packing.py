"""Plain text as rows of equal length, without padding."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

# So that the tokens after the last whole row are few beside the rest.
FEWEST_ROWS = 32
USUAL_LENGTH, SHORTEST_LENGTH = 512, 16
PIECES_AT_A_TIME = 16


def special_ends(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The tokens that the tokenizer puts before and after a text."""
    plain, whole = (tokenizer("a", add_special_tokens=it)["input_ids"] for it in (False, True))
    start = next(at for at in range(len(whole)) if whole[at : at + len(plain)] == plain)
    return whole[:start], whole[start + len(plain) :]


def token_stream(tokenizer: Any, documents: Iterable[Iterable[str]], masked: bool) -> Iterator[list[int]]:
    """Documents, each in pieces, with the end-of-text token between them."""
    end = tokenizer.sep_token_id if masked and tokenizer.sep_token_id is not None else tokenizer.eos_token_id
    opening = [] if masked else special_ends(tokenizer)[0]
    between = ([] if end is None or [end] == opening else [end]) + opening
    pieces = (
        ([] if part else between if number else opening, text)
        for number, document in enumerate(documents)
        for part, text in enumerate(document)
    )
    while group := list(itertools.islice(pieces, PIECES_AT_A_TIME)):
        encoded = tokenizer([text for _, text in group], add_special_tokens=False, verbose=False)["input_ids"]
        yield from (before + tokens for (before, _), tokens in zip(group, encoded, strict=True))


def usual_length(stream: Iterator[list[int]], limit: int) -> int:
    """Shorter for a small text. Reads only the start of the stream."""
    length, count = min(limit, USUAL_LENGTH), 0
    for tokens in stream:
        count += len(tokens)
        if count >= FEWEST_ROWS * length:
            break
    while count < FEWEST_ROWS * length and length // 2 >= SHORTEST_LENGTH:
        length //= 2
    return length


def rows_from(stream: Iterator[list[int]], length: int) -> Iterator[list[int]]:
    rest: list[int] = []
    for tokens in stream:
        rest += tokens
        whole = len(rest) // length * length
        yield from (rest[at : at + length] for at in range(0, whole, length))
        rest = rest[whole:]
