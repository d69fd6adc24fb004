"""The commands' results and files, and what they say to bad input."""

import json
import os
from itertools import pairwise
from pathlib import Path

import pytest
import torch
import torchvision
from harness import Training, ask, call, export, metrics, mlp, refusal, rewrite, rows
from safetensors.torch import load_file, save_file
from torch import nn


def test_the_example_learns():
    example = Path(__file__).parents[2] / "resources" / "example.json"
    result = ask(f"train '{example}' --batch 32 --steps 100 --out run")
    assert (result["steps"], result["test_samples"]) == (100, 2048)
    assert result["test_accuracy"] > 0.5
    assert 0.1 < result["predicted_step_seconds"] / result["step_seconds"] < 10


def test_an_image_folder_trains():
    for split, count in (("train", 12), ("test", 3)):
        for name, level in (("dark", 0), ("light", 200)):
            Path("photos", split, name).mkdir(parents=True)
            for index in range(count):
                image = (torch.rand(3, 20, 20) * 50 + level).byte()
                torchvision.io.write_png(image, f"photos/{split}/{name}/{index}.png")
    result = ask("train resnet20 --data photos --stages 2 --batch 24 --epochs 30 --lr 0.05 --out run")
    assert (result["test_samples"], result["test_accuracy"]) == (6, 1)
    assert load_file("run/weights.safetensors")["fc.weight"].shape == (2, 64)


def test_a_runs_plan_repeats_it_and_options_override_a_saved_plan():
    first = Training(mlp(), rows(), cosine=True).run("--stages 3 --replicas 2,1,1 --schedule zb-h1 --seed 5")
    ask(f"train {first['folder']}/plan.json --out again")
    assert Path("again/weights.safetensors").read_bytes() == Path(first["folder"], "weights.safetensors").read_bytes()
    assert ask("train again/plan.json --stages 2 --steps 1 --out other")["steps"] == 1
    assert len(json.loads(Path("other/plan.json").read_text())["stages"]) == 2


def test_a_profile_is_cached_and_plans_as_its_model_does():
    export(mlp(width=13), {"inputs": torch.randn(4, 13)})
    assert "Profiling" in ask("profile model.pt2 --stages 2 --micro-batches 4 -o profile.json")["log"]
    # Each command measures the links anew, which may tip a search by step time. The bottleneck needs only the costs.
    options = "--stages 2 --micro-batches 4 --objective bottleneck"
    direct = ask(f"plan model.pt2 {options} -o plan.json")
    assert "Profiling" not in direct["log"]
    assert direct["optimal"]
    assert direct["lower_bound_seconds"] == pytest.approx(direct["bottleneck_seconds"])
    assert ask(f"plan profile.json {options}")["stages"] == direct["stages"]
    assert [it["nodes"] for it in ask("simulate plan.json")["stages"]] == [it["nodes"] for it in direct["stages"]]
    assert ask("inspect profile.json") == ask("inspect model.pt2")
    ask("plan profile.json --stages 2 -o from-profile.json")
    assert ask("verify from-profile.json")["passed"]
    assert "is a profile" in refusal("verify profile.json")


def test_uniform_stages():
    result = ask("simulate --uniform 1,1,1,0 --devices 4 --micro-batches 8 --trace trace.json")
    assert (result["step_seconds"], result["bubble_fraction"]) == pytest.approx((0.033, 3 / 11))
    assert result["peak_memory_bytes"] == [0, 0, 0, 0]
    assert json.loads(Path("trace.json").read_text())["otherData"]["simulated"]


def test_slices_on_a_track_never_overlap_in_part():
    result = Training(mlp(), rows()).run("--stages 3 --replicas 2 --layer-streams 2 --sync-streams 2")
    events = json.loads(Path(result["folder"], "trace.json").read_text())["traceEvents"]
    slices = sorted((it["tid"], it["ts"], it["ts"] + it["dur"]) for it in events if it["ph"] == "X")
    assert len(slices) > 100
    assert all(a[2] <= b[1] for a, b in pairwise(slices) if a[0] == b[0])


def test_a_loss_that_is_not_a_number_fails_the_run():
    data = rows()
    data["inputs"][20] = float("nan")
    export(mlp(), {"inputs": torch.randn(4, 12)})
    save_file(data, "data.safetensors")
    done = call("train model.pt2 --data data.safetensors --batch 16 --no-shuffle --out run")
    assert (done.returncode, len(metrics("run"))) == (1, 2)
    assert "The loss is nan in step 2" in json.loads(Path("run/status.json").read_text())["error"].replace("-", "")


def refusal_after(change, entry="models/model.json"):
    return refusal(f"inspect {rewrite({entry: change})}")


def test_files_that_are_no_model():
    export(mlp(), {"inputs": torch.randn(4, 12)})
    Path("half.pt2").write_bytes(Path("model.pt2").read_bytes()[:3000])
    Path("empty.pt2").touch()
    Path("photo.pt2").write_bytes(os.urandom(500).rjust(501, b"\x89"))
    torch.save(mlp().state_dict(), "saved.pt")
    assert "absent.pt2: is no file, folder with a config.json" in refusal("inspect absent.pt2")
    assert "half.pt2: is truncated" in refusal("inspect half.pt2")
    assert "empty.pt2: is empty" in refusal("inspect empty.pt2")
    assert "photo.pt2: is not a model" in refusal("inspect photo.pt2")
    assert "saved.pt: is from torch.save" in refusal("inspect saved.pt")
    assert "its save failed" in refusal_after(lambda _: None)
    assert "not a well-formed export" in refusal_after(lambda _: b"{}")
    assert "'0.weight' is missing or cut short" in refusal_after(lambda it: it[:9], "weight_0")
    assert "pickle" in refusal_after(
        lambda it: it.replace(b'"use_pickle": false', b'"use_pickle": true'), "weights_config.json"
    )


@pytest.mark.parametrize("operator", ["mine.squash", "aten.from_file"])
def test_an_operator_that_cannot_run_is_named_with_its_module(operator):
    export(nn.Sequential(mlp(2)), {"inputs": torch.randn(4, 12)})
    message = refusal_after(lambda it: it.replace(b"aten.tanh", operator.encode()))
    assert f"{operator.replace('.', '::')} (node 'tanh' in module '0.1') cannot run" in message


def test_options_and_data_that_do_not_fit_leave_no_run_behind():
    export(mlp(), {"inputs": torch.randn(4, 12)})
    save_file(rows(), "good")
    save_file(rows(width=11), "narrow")
    save_file(rows(classes=9), "classes")
    Path("stuck.csv").write_text("0F0,0B0,0F1,0B1\n1F0,1F1,1B0,1B1")
    for options, message in {
        "--data good --stages 8": "at most 7 stages",
        "--data good --cut-after nowhere": "nowhere",
        "--data good --schedule stuck.csv": "waits for backward of stage 1, micro-batch 0",
        "--data good --freeze 'fc.*'": "matches no parameter",
        "--data good --freeze '*'": "nothing to train",
        "--data good --lr -1": "--lr is -1",
        "--data good --batch many": "--batch",
        "--data narrow": "its samples are float32 11, but the input 'input' takes float32 12",
        "--data classes": "it has 9 classes, but the model has 5",
        "--data shapes": "float32 3x32x32",
        "--data absent": "absent",
    }.items():
        assert message in refusal(f"train model.pt2 {options} --out run")
        assert not Path("run").exists()
    assert "nothing is overwritten" in refusal("train model.pt2 --data good --out .")
