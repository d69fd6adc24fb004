"""How files of text become samples, without a trainer."""

import itertools
import json
import tracemalloc
from pathlib import Path

import numpy
import pyarrow
import pyarrow.parquet
import pytest
import transformers
from stagecraft import StagecraftError
from stagecraft._hub.study import Study
from stagecraft._text.files import find_files, pieces_of
from tiny_models import CHAT_TEMPLATE, SIZES, TOKENS, tokenizer

RECIPE = {"task": "auto", "text_column": [], "label_column": "", "answer_column": "", "sequence_length": None}
CLEAN = 'text,label\n"the film , a trip",good\nvery bad,bad\n'


def study(name, content=None, kind="bert", words=None, config=None, **recipe):
    if content is not None:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    transformers.AutoConfig.for_model(kind, **SIZES, **TOKENS, **config or {}).save_pretrained("base")
    (words or tokenizer()).save_pretrained("base")
    Path("out").mkdir(exist_ok=True)
    located = {"config": "base/config.json", "pretrained": False}
    request = {"name": "base", "located": located, "recipe": RECIPE | recipe, "settled": {}}
    return Study(request).of_text(find_files(Path(name)), Path("out"))


def rows(column, split="train"):
    values = numpy.fromfile(f"out/{split}.{column}", numpy.int32)
    return [it.tolist() for it in numpy.split(values, numpy.fromfile(f"out/{split}.{column}.ends", numpy.int64)[:-1])]


def spelt(tokens):
    return " ".join("_" if it < 0 else tokenizer().decode(it) for it in tokens)


def lines(*samples):
    return "".join(json.dumps(it) + "\n" for it in samples)


def content():
    return json.loads(Path("out/tokens.json").read_text())["content"]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.csv", "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n,\r\n"),
        ("a.csv", CLEAN.replace("\n", "\r").rstrip()),
        ("a.CSV", "\n Text ;LABEL\nthe film , a trip; good \nvery bad;bad\n"),
        ("a.csv", ',text,label,\n0,"the film , a trip",good,\n1,very bad,bad,\n'),
        ("a.tsv", "label\tsentence\ngood\tthe film , a trip\nbad\tvery bad\n"),
        ("a.jsonl", lines({"text": "the film , a trip", "label": "good"}, {"label": "bad", "text": "very bad"}) + "\n"),
        ("a.json", json.dumps([{"text": "the film , a trip", "label": "good"}, {"text": "very bad", "label": "bad"}])),
    ],
)
def test_a_table_as_people_save_it_is_the_clean_one(name, saved):
    clean = study("clean.csv", CLEAN)["job"]["head"], content()
    assert (study(name, saved)["job"]["head"], content()) == clean
    assert numpy.fromfile("out/train.targets", numpy.int32).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("name", "saved", "cause"),
    [
        ("a.csv", "text,label\nthe film, a trip,good\n", "a.csv:2: has 3 field"),
        ("a.csv", 'text,label\n"the film,good\nbad,bad\n', "cannot be read"),
        ("a.csv", "text,label\nfine,good\nbad,\n", "a.csv:3: has nothing in the column 'label'"),
        ("a.csv", "text,label\nfine,good\nbad,Good\n", "'Good' and 'good'"),
        ("a.csv", "text,label\nfine,good\n", "has one label"),
        ("a.csv", "text;label\nfine;0,5\n", "decimal comma"),
        ("a.csv", "text,label\nfine,0\nbad,1\na,#DIV/0!\n", "marks a missing one"),
        ("a.csv", "Our reviews,,\nid,text,label\n1,fine,good\n", "column without a name"),
        ("a.csv", "text,stars\nfine,5\n", "not plain which to use"),
        ("a.csv", "the film was fine,good\nvery bad,bad\n", "not plain which to use"),
        ("a.csv", "text,Text,label\na,b,c\n", "two columns named 'text'"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "text,label\ncafé,good\n".encode("cp1252"), "not in UTF-8"),
        ("a.txt", "the film".encode("utf-16"), "not in UTF-8"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "a.jsonl:2: is not JSON"),
        ("a.jsonl", lines({"messages": [{"role": "user", "content": "a"}]}), "does not fit the task masked-lm"),
        ("a.parquet", "text,label\n", "cannot be read as Parquet"),
        ("a.txt", "the film", "does not fill one sample"),
    ],
)
def test_what_is_not_plain_is_refused(name, saved, cause):
    with pytest.raises(StagecraftError, match=cause):
        study(name, saved)


def test_labels_give_the_head():
    def head(*labels, **options):
        table = lines(*({"review": "a", "stars": it} for it in labels))
        found = study("a.jsonl", table, label_column="Stars", **options)["job"]["head"]
        return found["labels"], found["problem"].split("_")[0], found["new"]

    assert head("1e1", "\uff19", 2.0) == (["2", "9", "10"], "single", True)
    assert head(1, 2.5) == (["stars"], "regression", True)
    assert head(["a", "b"], ["b"]) == (["a", "b"], "multi", True)
    tuned = {"architectures": ["BertForSequenceClassification"], "id2label": {0: "YES", 1: "NO"}}
    assert head("no", "yes", config=tuned) == (["YES", "NO"], "single", False)
    assert numpy.fromfile("out/train.targets", numpy.int32).tolist() == [1, 0]
    assert head("hot", "cold", config=tuned) == (["cold", "hot"], "single", True)


def test_parquet_splits_and_their_label_names():
    names = {"info": {"features": {"label": {"names": ["sad", "glad"], "_type": "ClassLabel"}}}}
    Path("set").mkdir()
    for split, labels in {"train": [1, 0, 1], "validation": [0], "test": [-1]}.items():
        table = pyarrow.table(
            {"sentence": ["a"] * len(labels), "label": labels}, metadata={"huggingface": json.dumps(names)}
        )
        pyarrow.parquet.write_table(table, f"set/{split}-00000-of-00001.parquet")
    assert study("set")["job"]["head"]["labels"] == ["sad", "glad"]
    assert [len(rows("input_ids", it)) for it in ("train", "test")] == [3, 1]


def test_only_answers_count():
    study("a.jsonl", lines({"instruction": "the film", "input": "", "output": "was good"}), "gpt2", tokenizer("<s> $A"))
    assert [spelt(rows(it)[0]) for it in ("input_ids", "labels")] == [
        "<s> the film was good </s>",
        "_ _ _ was good </s>",
    ]
    turns = [
        {"from": who, "value": text}
        for who, text in zip(["human", "gpt"] * 2, ["a", "good", "the", "bad"], strict=True)
    ]
    chats = lines({"conversations": turns}, {"conversations": turns[:1]})
    notes = study("a.jsonl", chats, "gpt2", tokenizer(chat_template=CHAT_TEMPLATE), sequence_length=15)["notes"]
    assert [spelt(it) for it in rows("labels")] == ["_ _ _ _ _ _ good </s> _ _ _ _ _ _ bad"]
    assert [it["code"] for it in notes] == ["samples-cut", "no-answer"]


def test_a_tag_goes_to_the_first_token_of_its_word():
    sample = lines({"tokens": ["the", "film.", "was"], "ner_tags": ["O", "THING", "O"]})
    assert study("a.jsonl", sample, words=tokenizer("<s> $A </s>"))["job"]["task"] == "token-classification"
    assert rows("targets") == [[-100, 0, 1, -100, 0, -100]]


def test_documents_are_packed_with_their_end():
    Path("texts").mkdir()
    Path("texts/2.txt").write_bytes(b"\xef\xbb\xbfa meal\r\nwas bad")
    Path("texts/1.md").write_text("the film was good")
    study("texts", kind="gpt2", sequence_length=4)
    assert spelt(numpy.fromfile("out/train.input_ids", numpy.int32).tolist()) == "the film was good </s> a meal was"


def test_a_long_text_is_read_in_pieces_between_words():
    Path("long.txt").write_text(text := "the film was good \n\n  a meal " * 40 + "x" * 300)
    pieces = list(pieces_of(Path("long.txt"), size=32))
    assert "".join(pieces) == text
    assert all(a[-1] == "x" or (not a[-1].isspace() and b[0].isspace()) for a, b in itertools.pairwise(pieces))


def test_memory_does_not_grow_with_the_text():
    def peak(megabytes):
        Path("long.txt").write_text(("x" * 63 + " ") * (megabytes << 14))
        tracemalloc.start()
        study("long.txt", kind="gpt2")
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # for what is imported
    assert peak(12) < 1.5 * peak(3)


def test_labels_may_be_a_zero_or_one_for_each():
    lines = [{"text": "good", "labels": [0, 1, 0]}, {"text": "bad", "labels": [1, 0, 1]}]
    assert study("a.jsonl", "\n".join(map(json.dumps, lines)))["job"]["head"]["labels"] == ["0", "1", "2"]
    assert numpy.fromfile("out/train.targets", numpy.float32).tolist() == [0, 1, 0, 1, 0, 1]
    with pytest.raises(StagecraftError, match="a label twice"):
        study("a.jsonl", "\n".join(map(json.dumps, [*lines, {"text": "so", "labels": [2]}])))


def test_a_test_file_is_never_trained_on_beside_another():
    study("data/reviews.csv", CLEAN)
    Path("data/test.csv").write_text(CLEAN)
    assert find_files(Path("data")).splits == {"train": [Path("data/reviews.csv")], "test": [Path("data/test.csv")]}
    assert len(find_files(Path("data"), by_split=False).splits["train"]) == 2


def test_no_part_of_an_input_is_left_out_unasked():
    table = "question,sentence,label\nthe film,good,a\na trip,bad,b\n"
    assert study("a.csv", table)["job"]["columns"]["texts"] == ["question", "sentence"]
    with pytest.raises(StagecraftError, match="not plain which"):
        study("a.csv", "system,prompt,response\nthe,film,good\n", "gpt2")
