"""From a language model's folder and a file of text to folders that Transformers and PEFT load."""

import copy
import csv
import json
import math
import os
from pathlib import Path

import peft
import pytest
import stagecraft
import torch
import transformers
from harness import ask, assert_same_run, call, checkpoints, metrics, refusal
from safetensors.torch import load_file, save_file
from tiny_models import (
    CHAT_TEMPLATE,
    SGD,
    TOKENS,
    assert_same_weights,
    saved,
    sentences,
    step_through,
    tiny,
    tokenizer,
)


def test_lora_on_packed_text_is_pefts_and_resumes():
    base = saved(tiny("gpt2", "CausalLM", **TOKENS), tokenizer())
    text = " . ".join(sentences(60))
    Path("notes.txt").write_text(text)
    recipe = f"base --data notes.txt --sequence-length 8 --batch 4 --lora 2 --lora-alpha 6 {SGD} --stages 2"
    # B starts at 0, so the first step leaves A as it was drawn.
    ask(f"train {recipe} --steps 1 --out run")
    drawn = {name: it for name, it in load_file("run/weights.safetensors").items() if "lora_A" in name}
    result = ask("train --resume run --steps 3")

    wanted = peft.get_peft_model(copy.deepcopy(base), peft.LoraConfig(r=2, lora_alpha=6, target_modules="all-linear"))
    start = {f"base_model.model.{name[:-7]}.default.weight": it for name, it in drawn.items()}
    assert start.keys() == {name for name in wanted.state_dict() if "lora_A" in name}
    wanted.load_state_dict(start, strict=False)
    rows = tokenizer()(text, return_tensors="pt").input_ids[0, :96].view(-1, 8)
    step_through(wanted, ({"input_ids": it, "labels": it} for it in rows.split(4)))
    assert_same_weights(peft.PeftModel.from_pretrained(copy.deepcopy(base), "run/adapter"), wanted)
    # Transformers' own loader needs a newer PEFT than conda-forge has.
    loaded = peft.AutoPeftModelForCausalLM.from_pretrained("run/model")
    torch.testing.assert_close(loaded(rows).logits, wanted(rows).logits, rtol=1e-3, atol=1e-4)

    for file in ("run/weights.safetensors", checkpoints("run")[3]):
        assert all("lora_" in name or "/" in name for name in load_file(file))
    assert result["test_perplexity"] == pytest.approx(math.exp(result["test_loss"]))
    assert metrics("run")[0]["tokens_per_second"] == pytest.approx(8 * metrics("run")[0]["samples_per_second"])
    prompt = tokenizer()("the film", return_tensors="pt").input_ids
    answer = tokenizer().decode(wanted.generate(input_ids=prompt, max_new_tokens=5)[0, 2:], skip_special_tokens=True)
    said = ask("predict run --prompt 'the film' --max-new-tokens 5")
    assert said["predictions"] == [{"input": "the film", "text": answer}]

    ask(f"train {recipe} --lr 0 --weights run --steps 1 --out further".replace(SGD, ""))
    further = transformers.AutoModelForCausalLM.from_pretrained("further/model")
    torch.testing.assert_close(further(rows).logits, wanted(rows).logits, rtol=1e-3, atol=1e-4)
    assert "holds a LoRA adapter" in refusal("plan run/adapter")


def test_a_table_gives_a_classifier_whatever_the_lengths_in_a_micro_batch():
    words = tokenizer("<s> $A </s>")
    saved(tiny("bert", "MaskedLM", intermediate_size=24, **TOKENS).bfloat16(), words, max_shard_size="4KB")
    texts, labels = sentences(24), ["praise", "complaint", "mixed"] * 8
    with open("reviews.csv", "w", newline="") as file:
        csv.writer(file).writerows([("id", "Review", "Label"), *zip(range(24), texts, labels, strict=True)])
    recipe = f"base --data reviews.csv --batch 8 {SGD}"
    assert "3 classes: complaint (8), mixed (8), praise (8)" in ask(f"train {recipe} --steps 1 --out first")["log"]
    ask(f"train {recipe} --steps 3 --devices 2 --stages 3 --micro-batches 4 --out run", processes=2)

    load = transformers.AutoModelForSequenceClassification.from_pretrained
    wanted = load("first/model").train()
    targets = torch.tensor([wanted.config.label2id[it] for it in labels])
    batches = [
        {**words(texts[at : at + 8], padding=True, return_tensors="pt"), "labels": targets[at : at + 8]}
        for at in (8, 16)
    ]
    assert_same_weights(load("run/model"), step_through(wanted, batches))
    # Tokens are counted without their padding.
    step = metrics("run")[1]
    assert step["tokens_per_second"] * step["step_seconds"] == pytest.approx(batches[0]["attention_mask"].sum())

    theirs = transformers.pipeline("text-classification", "run/model")(texts)
    ours = ask("predict run --data reviews.csv")["predictions"]
    assert [(it["input"], it["label"]) for it in ours] == [(a, b["label"]) for a, b in zip(texts, theirs, strict=True)]
    assert [it["score"] for it in ours] == pytest.approx([it["score"] for it in theirs], abs=1e-5)
    scores = ask("eval run")
    wrong = {text for text, label, it in zip(texts, labels, theirs, strict=True) if it["label"] != label}
    assert scores["test_accuracy"] == pytest.approx(
        sum(a == b["label"] for a, b in zip(labels, theirs, strict=True)) / 24
    )
    assert {it["input"] for it in scores["worst_mistakes"]} <= wrong


def test_a_conversation_counts_only_its_answers():
    words = tokenizer(chat_template=CHAT_TEMPLATE)
    model = saved(tiny("llama", "CausalLM", intermediate_size=24, tie_word_embeddings=True, **TOKENS), words)
    pairs = list(zip(sentences(8), sentences(8), strict=True))
    chats = [[{"role": "user", "content": a}, {"role": "assistant", "content": b}] for a, b in pairs]
    Path("chats.jsonl").write_text("".join(json.dumps({"messages": it}) + "\n" for it in chats))
    ask(f"train base --data chats.jsonl --batch 8 --steps 2 {SGD} --stages 2 --micro-batches 4 --recompute --out run")

    batch = words([f"user : {a} </s> assistant : {b} </s>" for a, b in pairs], padding=True, return_tensors="pt")
    asked = torch.tensor([len(a.split()) + 5 for a, _ in pairs])[:, None]
    counted = batch.attention_mask.bool() & (torch.arange(batch.input_ids.shape[1]) >= asked)
    step_through(model, [{**batch, "labels": batch.input_ids.where(counted, -100)}] * 2)
    assert_same_weights(transformers.AutoModelForCausalLM.from_pretrained("run/model"), model)


def test_pairs_have_two_lengths():
    words = tokenizer("$A </s>")
    model = saved(
        tiny("t5", "Seq2SeqLM", d_ff=24, d_kv=8, num_decoder_layers=1, decoder_start_token_id=0, **TOKENS), words
    )
    sources, targets = sentences(8), sentences(8, 1, 5)
    Path("pairs.tsv").write_text(
        "source\ttarget\n" + "".join(f"{a}\t{b}\n" for a, b in zip(sources, targets, strict=True))
    )
    ask(f"train base --data pairs.tsv --batch 8 --steps 2 {SGD} --stages 2 --micro-batches 4 --out run")
    batch = words(sources, text_target=targets, padding=True, return_tensors="pt")
    step_through(model, [{**batch, "labels": batch.labels.where(batch.labels > 0, -100)}] * 2)
    assert_same_weights(transformers.AutoModelForSeq2SeqLM.from_pretrained("run/model"), model)


def test_a_config_starts_from_its_usual_weights_and_needs_no_transformers_the_second_time(tmp_path):
    saved(tiny("bert", "MaskedLM", intermediate_size=24, **TOKENS), tokenizer("<s> $A </s>"))
    Path("notes.txt").write_text(" ".join(sentences(400)))
    recipe = "base/config.json --data notes.txt --sequence-length 32 --steps 2 --stages 2 --micro-batches 2"
    first = ask(f"train {recipe} --out run")
    assert first["loss"] == pytest.approx(math.log(TOKENS["vocab_size"]), rel=0.3)
    trained = transformers.AutoModelForMaskedLM.from_pretrained("run/model").bert.encoder.layer[0].output
    assert trained.dense.weight.std().item() == pytest.approx(0.2, rel=0.2)
    assert trained.LayerNorm.weight.mean().item() == pytest.approx(1, abs=0.01)
    second = ask(f"train {recipe} --out again")
    assert_same_run("again", "run")
    assert all(it in first["log"] and it not in second["log"] for it in ("Tokenizing", "Exporting", "Reading the"))

    without = call(f"train {recipe} --out other", env=os.environ | {"STAGECRAFT_PYTHON": str(tmp_path / "python")})
    assert without.returncode == 2
    assert "pip install torch transformers" in without.stderr
    assert "Hub does not give it" in refusal("plan nobody/no-such-model")
    assert "--task is for Hugging Face models" in refusal("inspect resnet20 --task masked-lm")


def test_prepared_tokens_train_an_export_without_python(tmp_path):
    model = saved(tiny("gpt2", "CausalLM", use_cache=False, **TOKENS), tokenizer())
    Path("notes.txt").write_text(" . ".join(sentences(60)))
    recipe = f"--batch 4 --steps 2 {SGD}"
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert call(f"train base --data notes.txt --sequence-length 8 {recipe} --out run", env=environment).returncode == 0
    (found,) = (tmp_path / "cache").rglob("tokens.json")
    found.parent.rename("tokens")
    rows = torch.randint(5, (4, 8))
    stagecraft.export(model, {"input_ids": rows, "labels": rows.clone()}, "model.pt2")
    environment["STAGECRAFT_PYTHON"] = "nowhere"
    done = call(f"train model.pt2 --data tokens {recipe} --out again", env=environment)
    assert done.returncode == 0, done.stderr
    assert [it["loss"] for it in metrics("again")] == pytest.approx([it["loss"] for it in metrics("run")], rel=1e-4)


def test_a_run_on_tensors_predicts_them():
    saved(tiny("bert", "SequenceClassification", intermediate_size=24, num_labels=9, **TOKENS), tokenizer())
    data = {"input_ids": torch.randint(5, 20, (8, 6)), "attention_mask": torch.ones(8, 6).long()}
    save_file(data | {"labels": torch.arange(8) % 3}, "data.safetensors")
    ask("train base --data data.safetensors --steps 1 --devices 1 --out run")
    wanted = transformers.AutoModelForSequenceClassification.from_pretrained("run/model")(**data).logits.softmax(1)
    assert wanted.shape == (8, 3)
    scores = [it["score"] for it in ask("predict run --data data.safetensors")["predictions"]]
    assert scores == pytest.approx(wanted.max(1).values.tolist(), abs=1e-5)
