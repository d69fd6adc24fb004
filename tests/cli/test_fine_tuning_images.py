"""Image classifiers of Transformers and timm see what their own processors would give them."""

import json
from pathlib import Path

import numpy
import pytest
import timm
import torch
import transformers
from harness import ask, refusal
from PIL import Image
from tiny_models import saved, tiny

SIZES = [(40, 52), (67, 45), (90, 101), (20, 24)]


@pytest.fixture
def photos():
    draw = numpy.random.default_rng(0)
    files = [Path("photos", name, f"{index}.png") for name in ("cat", "dog") for index in range(len(SIZES))]
    for file, size in zip(files, SIZES * 2, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(draw.integers(0, 256, (*size, 3), numpy.uint8)).save(file)
    return [str(it) for it in files]


def assert_predicts(photos, probabilities):
    ours = ask("predict run --data photos")["predictions"]
    assert [it["input"] for it in ours] == photos
    cats = [it["score"] if it["label"] == "cat" else 1 - it["score"] for it in ours]
    assert cats == pytest.approx(probabilities[:, 0].tolist(), abs=2e-3)


def test_vit_gets_a_head_for_the_folders(photos):
    # Its own head is for two other classes.
    base = tiny("vit", "ImageClassification", intermediate_size=24, image_size=16, patch_size=4, num_labels=2)
    saved(base, transformers.ViTImageProcessor(size={"height": 16, "width": 16}, image_mean=[0.3, 0.4, 0.5]))
    assert "new head: classifier" in ask("train base --data photos --steps 2 --lora 2 --stages 2 --out run")["log"]
    model = transformers.AutoModelForImageClassification.from_pretrained("run/model")
    assert model.config.id2label == {0: "cat", 1: "dog"}
    assert (model.classifier.weight - base.classifier.weight).abs().mean() > 0.05
    pixels = transformers.AutoImageProcessor.from_pretrained("run/model")(
        list(map(Image.open, photos)), return_tensors="pt"
    )
    assert_predicts(photos, model(**pixels).logits.softmax(-1))
    assert json.loads(Path("run/adapter/adapter_config.json").read_text())["modules_to_save"] == ["classifier"]
    assert "its image processor sets --image-size" in refusal("inspect base --image-size 32")


def test_timm_loads_its_result(photos):
    base = timm.create_model("test_resnet")
    base.pretrained_cfg |= {"input_size": (3, 32, 32), "crop_pct": 0.9, "test_input_size": None}
    timm.models._hub.save_for_hf(base, "base", safe_serialization=True)
    ask("train base --data photos --steps 2 --batch 4 --stages 2 --out run")
    model = timm.create_model("local-dir:run/model", pretrained=True).eval()
    assert model.pretrained_cfg["label_names"] == ["cat", "dog"]
    prepare = timm.data.create_transform(**timm.data.resolve_data_config(model.pretrained_cfg))
    assert_predicts(photos, model(torch.stack([prepare(Image.open(it)) for it in photos])).softmax(-1))
