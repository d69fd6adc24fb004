"""Weights load in the forms in which people have them, and never as those of another model."""

import argparse
import json
import os
from pathlib import Path

import pytest
import torch
from harness import ask, checkpoints, export, mlp, refusal, rows
from safetensors.torch import load_file, save_file
from torch import nn

JOB = "model.pt2 --data data.safetensors"


class Network(nn.Module):
    def __init__(self, depth=2, bias=False):
        super().__init__()
        self.body = nn.Sequential(*(nn.Sequential(nn.Linear(12, 12, bias), nn.BatchNorm1d(12)) for _ in range(depth)))
        self.head = nn.Sequential(nn.Linear(12, 7), nn.Tanh(), nn.Linear(7, 5))

    def forward(self, x):
        return self.head(self.body(x).tanh())


@pytest.fixture
def data():
    data = rows()
    save_file(data, "data.safetensors")
    return data


@pytest.fixture
def exported(data):
    model = Network()
    export(model, {"inputs": data["inputs"][:4]})
    return model


def assert_loads(path, model, data):
    wanted = nn.functional.cross_entropy(model.eval()(data["inputs"]), data["targets"]).item()
    assert ask(f"eval {JOB} --weights {path}")["test_loss"] == pytest.approx(wanted, 1e-5), path


def prefixed(prefix, state):
    return {prefix + name: it for name, it in state.items()}


def without(prefix, state):
    return {name: it for name, it in state.items() if not name.startswith(prefix)}


@pytest.mark.usefixtures("exported")
def test_wrappers_prefixes(data):
    model = Network()
    state = model.state_dict()
    for tensors in (
        prefixed("module._orig_mod.", state),
        prefixed("model.", state) | {"criterion.weight": torch.ones(5)},
        {name.replace("body.1.", "body.1._orig_mod."): it for name, it in state.items()},
    ):
        save_file(tensors, "saved")
        assert_loads("saved", model, data)
    save_file(prefixed("teacher.", Network().state_dict()) | prefixed("student.", state), "saved")
    assert "'student.' as well as with 'teacher.'" in refusal(f"eval {JOB} --weights saved")


@pytest.mark.usefixtures("exported")
@pytest.mark.parametrize(("save", "ending"), [(save_file, "safetensors"), (torch.save, "bin")])
def test_shards_by_folder_index_or_any_one(data, save, ending):
    model = Network()
    state = model.state_dict()
    Path("saved").mkdir()
    places = {name: f"net-0000{1 + name.startswith('head')}-of-00002.{ending}" for name in state}
    for shard in set(places.values()):
        save({name: it for name, it in state.items() if places[name] == shard}, f"saved/{shard}")
    assert_loads(f"saved/net-00001-of-00002.{ending}", model, data)
    Path("saved/net.index.json").write_text(json.dumps({"weight_map": places}))
    for path in ("saved", "saved/net.index.json"):
        assert_loads(path, model, data)
    Path(f"saved/net-00002-of-00002.{ending}").unlink()
    assert "00002-of-00002" in refusal(f"train {JOB} --weights saved --out run")


@pytest.mark.usefixtures("exported")
@pytest.mark.parametrize("zipped", [True, False])
def test_files_of_torch_save(data, zipped):
    model = Network().bfloat16().float()
    state = model.state_dict()
    flat = torch.cat([torch.zeros(3), state["head.0.bias"], state["head.2.weight"].T.flatten()])
    state["head.0.bias"], state["head.2.weight"] = flat[3:10], flat[10:].view(7, 5).T
    state["head.0.weight"] = nn.Parameter(state["head.0.weight"].bfloat16())
    optimizer = torch.optim.AdamW(model.parameters(), 0, weight_decay=0)
    model.eval()(data["inputs"]).sum().backward()
    optimizer.step()
    rest = {
        "optimizer": optimizer.state_dict(),
        "args": argparse.Namespace(tags={1}),
        "loss": torch.ones(()),
        "n": 2**99,
    }
    for content in (state, rest | {"model": state, "ema": Network().state_dict()}, rest | {"mine": state}):
        torch.save(content, "saved.pth", _use_new_zipfile_serialization=zipped)
        assert_loads("saved.pth", model, data)


class Command:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_no_code_is_run_and_damage_is_found(exported):
    state = exported.state_dict()
    for content in (exported, Command(), state | {"extra": Command()}):
        torch.save(content, "saved.pth")
        assert "never runs code" in refusal(f"eval {JOB} --weights saved.pth")
    assert not Path("ran").exists()
    ask(f"train {JOB} --devices 1 --steps 1 --out run")
    torch.save(load_file("run/weights.safetensors"), "saved.pth")
    values = load_file("run/weights.safetensors")["head.0.weight"].numpy().tobytes()
    for file in (Path("saved.pth"), checkpoints("run")[1]):
        assert ask(f"eval {JOB} --weights {file}")["test_loss"] == ask(f"eval {JOB} --weights run")["test_loss"]
        file.write_bytes(file.read_bytes().replace(values, bytes([values[0] ^ 1]) + values[1:]))
        assert "is damaged" in refusal(f"eval {JOB} --weights {file}")


def test_a_backbone_without_its_head(exported):
    pretrained = Network()
    for run, tensors in {
        "whole": without("head.", pretrained.state_dict()),
        "bare": pretrained.body.state_dict() | {"pooler.weight": torch.ones(3, 3)},
    }.items():
        save_file(tensors, "saved")
        log = ask(f"train {JOB} --weights saved --devices 1 --lr 0 --out {run}")["log"]
        assert "starts fresh: 'head.0.bias' is missing; 'head.0.weight' is missing; 'head.2.bias'" in log
        got = load_file(f"{run}/weights.safetensors")
        assert torch.equal(got["body.1.0.weight"], pretrained.body[1][0].weight)
        assert torch.equal(got["head.2.weight"], exported.head[2].weight)
        assert "'head.0.bias'" in refusal(f"eval {JOB} --weights saved")


@pytest.mark.usefixtures("exported")
def test_another_models_weights_are_refused():
    state = Network().state_dict()
    for tensors, message in (
        (Network(depth=3).state_dict(), "of a deeper model"),
        (Network(bias=True).state_dict(), "lacks its 'body.0.0.bias'"),
        (Network(depth=1).state_dict(), "not just a head"),
        (without("head.", Network(depth=1).state_dict()), "not just a head"),
        (without("head.2.bias", state), "not just a head"),
        ({name.replace("head", "classifier"): it for name, it in state.items()}, "seem to be renamed"),
        (state | {"head.0.weight": torch.ones(7, 12, dtype=torch.int8)}, "quantised"),
    ):
        save_file(tensors, "saved")
        assert message in refusal(f"train {JOB} --weights saved --out run")


def test_tied_weights_must_agree(data):
    model = mlp(3)
    model[2].weight = model[0].weight
    export(model, {"inputs": data["inputs"][:4]})
    torch.save(model.state_dict(), "tied.pth")
    assert_loads("tied.pth", model, data)
    torch.save(mlp(3).state_dict(), "untied.pth")
    assert "which the model ties" in refusal(f"eval {JOB} --weights untied.pth")
