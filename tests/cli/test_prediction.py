"""`predict`, and what `eval` says of each class."""

import shutil
from pathlib import Path

import numpy
import pytest
import stagecraft
import torch
from harness import ask, call, export, mlp, refusal, rows
from PIL import Image
from safetensors.torch import save_file
from torch import nn


def train_on(model, data, options=""):
    save_file(data, "data.safetensors")
    save_file({"inputs": data["inputs"]}, "new.safetensors")
    export(model, {"inputs": data["inputs"][:4]})
    ask(f"train model.pt2 --data data.safetensors --batch 16 --steps 2 {options} --out run")
    return stagecraft.load(model, "run")(data["inputs"]).detach()


def test_classes_confusion_and_mistakes_under_any_plan():
    data = rows(50)
    shares, targets = train_on(mlp(), data).softmax(1), data["targets"]
    confusion = torch.bincount(5 * targets + shares.argmax(1), minlength=25).view(5, 5)
    own = shares[range(50), targets].where(shares.argmax(1) != targets, 1)
    for plan, processes in (("", 1), ("--devices 2 --stages 1 --replicas 2 --micro-batches 4", 2)):
        result = ask(f"eval run {plan}", processes)
        assert result["confusion_matrix"] == confusion.tolist()
        assert [it["accuracy"] for it in result["classes"]] == pytest.approx(
            (confusion.diag() / confusion.sum(1)).tolist()
        )
        assert [it["input"] for it in result["worst_mistakes"]] == [f"sample {it}" for it in own.argsort()[:10]]
        for cell in result["confusion_samples"]:
            members = ((targets == cell["row"]) & (shares.argmax(1) == cell["column"])).nonzero().flatten()
            assert [it["index"] for it in cell["samples"]] == members.tolist()[:12]
        assert len(result["confusion_samples"]) == confusion.count_nonzero()
    assert "predicted as" in call("eval run").stdout

    Path("data.safetensors").unlink()
    said = ask("predict run --data new.safetensors --stages 2")["predictions"]
    assert [(it["input"], int(it["label"])) for it in said] == list(enumerate(shares.argmax(1).tolist()))
    assert [it["score"] for it in said] == pytest.approx(shares.max(1).values.tolist())
    assert "not trained on text" in refusal("predict run --prompt hello")


def test_values_and_several_labels():
    inputs = torch.randn(16, 12)
    wanted = train_on(mlp(), {"inputs": inputs, "targets": torch.randn(16, 5)}, "--loss mse")
    said = ask("predict run --data new.safetensors")["predictions"]
    torch.testing.assert_close(torch.tensor([it["values"] for it in said]), wanted)
    shutil.rmtree("run")
    wanted = train_on(mlp(), {"inputs": inputs, "targets": torch.randint(2, (16, 5)).float()})
    said = ask("predict run --data new.safetensors")["predictions"]
    assert [it["labels"] for it in said] == [[str(it) for it in range(5) if row[it] > 0] for row in wanted]


def test_images_are_prepared_as_the_runs_were():
    pixels = numpy.random.default_rng(0).integers(0, 256, (6, 8, 8, 3), numpy.uint8)
    for index, image in enumerate(pixels):
        Path("photos", name := ["cat", "dog"][index // 3]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"photos/{name}/{index}.png")
    numpy.savez("new.npz", images=pixels)
    export(model := nn.Sequential(nn.Flatten(), nn.Linear(192, 2)), {"inputs": torch.randn(4, 3, 8, 8)})
    ask("train model.pt2 --data photos --batch 6 --steps 1 --mean 0.2 --std 0.7 --out run")
    ask("train resnet20 --data photos --batch 6 --steps 1 --out zoo")
    right = round(6 * ask("eval zoo")["test_accuracy"])
    Path("photos").rename("new")
    Path("new/cat/broken.png").write_text("no image")

    shares = stagecraft.load(model, "run")((torch.tensor(pixels).permute(0, 3, 1, 2) / 255 - 0.2) / 0.7).softmax(1)
    wanted = [(["cat", "dog"][it.argmax()], pytest.approx(it.max().item(), abs=1e-5)) for it in shares]
    for inputs, count in (("new/ --batch 1", 6), ("new.npz", 6), ("new/cat/0.png", 1)):
        assert [(it["label"], it["score"]) for it in ask(f"predict run --data {inputs}")["predictions"]] == wanted[
            :count
        ]
    assert sum(it["label"] in it["input"] for it in ask("predict zoo --data new")["predictions"]) == right


def test_a_model_of_bytes_continues_a_prompt():
    Path("notes.txt").write_text("abcdefg" * 200)
    ask("train lstm --data notes.txt --sequence-length 8 --batch 16 --steps 40 --optimizer adamw --lr 0.01 --out run")
    Path("prompts.txt").write_text("abcdefgabc\r\n\r\nfg\r\n")
    said = ask("predict run --prompt cd --data prompts.txt --max-new-tokens 9")["predictions"]
    assert [it["text"] for it in said] == ["efgabcdef", "defgabcde", "abcdefgab"]
