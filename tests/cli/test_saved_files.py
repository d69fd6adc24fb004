"""Files that an earlier Stagecraft wrote still open. Never write them anew: add a folder for a new version."""

import json
import shutil
from pathlib import Path

import pytest
from harness import ask, assert_same_run, metrics, refusal
from PIL import Image


@pytest.fixture(autouse=True)
def saved_run(in_scratch_folder):
    """Three steps of AdamW in two stages, with the model and the images in its folder."""
    shutil.copytree(Path(__file__).parent / "version2", "run")


def test_the_plan_and_the_profile_open():
    stages = [it["nodes"] for it in json.loads(Path("run/plan.json").read_text())["stages"]]
    assert [it["nodes"] for it in ask("simulate run/plan.json")["stages"]] == stages
    planned = ask("plan run/profile.json --stages 2 --batch 4 --micro-batches 2")
    assert [node for it in planned["stages"] for node in it["nodes"]] == [node for it in stages for node in it]
    assert planned["step_seconds"] > 0


def test_the_run_is_read_and_scored():
    assert ask("status run").items() >= {"state": "finished", "checkpoint_step": 3, "resumable": True}.items()
    assert ask("eval run")["test_loss"] == pytest.approx(metrics("run")[-1]["test_loss"], 1e-5)


def test_the_run_resumes_as_if_this_version_had_begun_it():
    ask("train run/plan.json --steps 7 --out whole")
    assert ask("train --resume run --steps 7")["resumed_step"] == 3
    assert_same_run("run", "whole", rtol=1e-4, atol=1e-5)


def test_the_run_keeps_the_defaults_that_it_began_with():
    """It was mirrored, had no GIF among its samples, and its options could be idle."""
    plan = json.loads(Path("run/plan.json").read_text())
    plan["training"]["augment"] = True
    Path("run/copy.json").write_text(json.dumps(plan))
    ask("train run/copy.json --flip --steps 3 --out mirrored")
    ask("train run/copy.json --steps 3 --out today")
    plan["training"] |= {"test_share": 0.5, "sequence_length": 7}
    Path("run/plan.json").write_text(json.dumps(plan))
    Image.new("L", (4, 4)).save("run/images/train/dark/4.gif")

    ask("train run/plan.json --steps 3 --out again")
    assert_same_run("again", "mirrored", rtol=1e-4, atol=1e-5)
    assert metrics("again")[0]["loss"] != pytest.approx(metrics("today")[0]["loss"], 1e-5)
    for steps in (4, 5):
        log = ask(f"train --resume run --steps {steps}")["log"]
        assert "8 training and 4 test samples" in log
        assert "cropped and mirrored" in log
    assert "cannot take effect" in refusal("train --resume run --steps 6 --sequence-length 7")
    assert ask("eval run --data run/images/train")["test_samples"] == 9


def test_fingerprints_are_the_same_in_every_release():
    ask("train --resume run --steps 4")
    record = json.loads(Path("run/plan.json").read_text())["run"]
    assert (record["model_fingerprint"], record["data_fingerprint"]) == ("2ca6091ebc92f84e", "4f51751dc6fb4cb2")
