"""Parameter groups, Muon, LoRA and early stopping, against PyTorch and PEFT."""

import copy

import peft
import pytest
import stagecraft
import torch
import torch.nn.functional as F
from harness import ask, assert_same_run, checkpoints, export, held_out, metrics, mlp, refusal, rows
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

RUN = "model.pt2 --data data.safetensors --batch 16 --steps 3 --no-shuffle"
REPLICATED = "--devices 3 --stages 2 --replicas 2,1 --micro-batches 2"


def prepare(model, data):
    save_file(data, "data.safetensors")
    export(model, {"inputs": data["inputs"][:4]})
    return model, data


def step_through(model, data, *optimizers):
    for inputs, targets in zip(data["inputs"].split(16), data["targets"].split(16), strict=True):
        model.zero_grad()
        F.cross_entropy(model(inputs), targets).backward()
        for optimizer in optimizers:
            optimizer.step()


def assert_trained_as(model, start):
    got = stagecraft.load(copy.deepcopy(start), "run").state_dict()
    torch.testing.assert_close(got, model.state_dict(), rtol=1e-4, atol=1e-5)


def test_parameter_groups():
    model, data = prepare(mlp(3), rows())
    groups = "--fine-tune --no-decay 2.* --lr-scale '*=0.5' --lr-scale '4.*=3' --betas 0.5,0.8 --eps 1e-2"
    ask(f"train {RUN} --optimizer adamw --lr 0.01 --weight-decay 2 {groups} {REPLICATED} --out run")
    start = copy.deepcopy(model)
    each = [
        {
            "params": [it],
            "lr": 0.03 if name[0] == "4" else 0.005,
            "weight_decay": 2 * (name in ("0.weight", "4.weight")),
        }
        for name, it in model.named_parameters()
    ]
    step_through(model, data, torch.optim.AdamW(each, betas=(0.5, 0.8), eps=1e-2))
    assert_trained_as(model, start)
    assert "--lr-scale 'fc.*' matches no parameter" in refusal(f"train {RUN} --lr-scale fc.*=2 --out other")


def test_muon(monkeypatch):
    # On the CPU, Stagecraft orthogonalises in float32.
    monkeypatch.setattr(torch.Tensor, "bfloat16", torch.Tensor.clone)
    model, data = prepare(
        nn.Sequential(nn.Linear(12, 20), nn.Tanh(), nn.Linear(20, 8), nn.Tanh(), nn.Linear(8, 5)), rows()
    )
    recipe = f"{RUN} --optimizer muon --lr 0.01 --weight-decay 0.5 --muon-momentum 0.8 {REPLICATED}"
    ask(f"train {recipe} --out run")
    start, hidden = copy.deepcopy(model), [model[0].weight, model[2].weight]
    muon = torch.optim.Muon(hidden, 0.01, 0.5, momentum=0.8, adjust_lr_fn="match_rms_adamw")
    rest = [it for it in model.parameters() if all(it is not other for other in hidden)]
    step_through(model, data, muon, torch.optim.AdamW(rest, 0.01, weight_decay=0.5))
    assert_trained_as(model, start)
    saved = load_file(checkpoints("run")[3])
    assert ("0.weight/exp_avg_sq" in saved, "4.weight/exp_avg_sq" in saved) == (False, True)
    ask(f"train {recipe.replace('--steps 3', '--steps 2')} --out resumed")
    ask("train --resume resumed --steps 3")
    assert_same_run("resumed", "run")


@pytest.mark.parametrize(
    "option", ["--train-only 3.*", "--freeze '[01].*'", "--freeze '[01].*' --no-frozen-statistics"]
)
def test_a_frozen_batch_norm_keeps_its_statistics(option):
    model, data = prepare(nn.Sequential(nn.Linear(12, 12), nn.BatchNorm1d(12), nn.Tanh(), nn.Linear(12, 5)), rows())
    ask(f"train {RUN} --lr 0.1 {option} --stages 2 --micro-batches 1 --out run")
    start = copy.deepcopy(model)
    model[1].train("--no-frozen" in option)
    step_through(model, data, torch.optim.SGD(model[3].parameters(), 0.1))
    assert_trained_as(model, start)


def test_lora_on_convolutions_over_weights_that_must_stay():
    def build(classes):
        layers = [
            nn.Conv2d(3, 6, 3, 2, 1),
            nn.Tanh(),
            nn.Conv2d(6, 6, 3),
            nn.Tanh(),
            nn.Flatten(),
            nn.Linear(24, classes),
        ]
        return nn.Sequential(*layers)

    model, data = prepare(build(5), {"inputs": torch.randn(48, 3, 8, 8), "targets": torch.randint(5, (48,))})
    save_file(pretrained := build(7).state_dict(), "start.safetensors")
    recipe = f"{RUN} --weights start.safetensors --lora 2 --lr 0.1 {REPLICATED}"
    ask(f"train {recipe.replace('--steps 3', '--steps 1')} --out run")
    drawn = load_file("run/weights.safetensors")
    ask("train --resume run --steps 3")

    with pytest.raises(stagecraft.StagecraftError, match="not the one that the run began with"):
        stagecraft.load(model, "run")
    model.load_state_dict({name: it for name, it in pretrained.items() if name[0] != "5"}, strict=False)
    wanted = peft.get_peft_model(copy.deepcopy(model), peft.LoraConfig(r=2, target_modules=["0", "2"]))
    for layer in (0, 2):
        wanted.base_model.model[layer].lora_A.default.weight.data = drawn[f"{layer}.lora_A.weight"]
    wanted.base_model.model[5].requires_grad_()
    step_through(wanted, data, torch.optim.SGD([it for it in wanted.parameters() if it.requires_grad], 0.1))
    loaded = peft.PeftModel.from_pretrained(copy.deepcopy(model), "run/adapter")
    torch.testing.assert_close(loaded(data["inputs"]), wanted(data["inputs"]))
    assert_trained_as(wanted.merge_and_unload(), model)

    assert "--lora 2" in refusal(f"train {RUN} --weights run --out other")
    save_file(build(7).state_dict(), "start.safetensors")
    assert "is not the one that it began with" in refusal("eval run")


def test_lora_in_the_zoo():
    ask(
        "train gpt --lora 4 --lora-targets '*0*' --batch 4 --steps 2 --sequence-length 8 --no-eval --stages 2 --out run"
    )
    trained = [name for name in load_file("run/weights.safetensors") if "/" not in name]
    assert trained
    assert all(".0." in name and ".lora_" in name for name in trained)
    assert "matches no frozen linear layer" in refusal("inspect gpt --lora 4 --lora-targets q_proj")


def test_early_stopping_gives_the_best_weights_and_survives_a_resumption():
    data = rows()
    # What it learns of the training data is wrong for the test data.
    prepare(mlp(2), data | held_out({"inputs": data["inputs"].clone(), "targets": (data["targets"] + 1) % 5}))
    recipe = (
        "model.pt2 --data data.safetensors --batch 16 --lr 0.5 --eval-every 2 --patience 3 --stages 2 --micro-batches 2"
    )
    result = ask(f"train {recipe} --steps 100 --out run", processes=2)
    losses = {it["step"]: it["test_loss"] for it in metrics("run") if "test_loss" in it}
    best = min(losses, key=losses.get)
    assert list(losses) == list(range(2, best + 7, 2))
    assert (result["stopped_early"], result["steps"], result["best_step"]) == (True, best + 6, best)
    for weights in ("", "--weights run/best.safetensors"):
        assert ask(f"eval run {weights}")["test_loss"] == pytest.approx(losses[best])
    ask(f"train {recipe} --steps {best + 2} --out resumed")
    ask("train --resume resumed --steps 100")
    assert_same_run("resumed", "run", rtol=1e-4, atol=1e-5)
    save_file(data, "data.safetensors")
    assert "need test data" in refusal(f"train {recipe} --out other")


def test_tensorboard_reads_a_run_that_went_back_to_a_checkpoint():
    prepare(mlp(2), rows() | held_out(rows()))
    ask("train model.pt2 --data data.safetensors --batch 16 --steps 4 --checkpoint-every 2 --out run")
    checkpoints("run")[4].unlink()
    ask("train --resume run --steps 6 --lr 0.5")
    events = EventAccumulator("run").Reload()
    for tag, key in {"train/loss": "loss", "test/accuracy": "test_accuracy"}.items():
        wanted = [(it["step"], pytest.approx(it[key])) for it in metrics("run") if key in it]
        assert [(it.step, it.value) for it in events.Scalars(tag)] == wanted


def test_a_resumed_run_cannot_drop_what_it_has_trained():
    ask("train resnet20 --batch 8 --steps 1 --no-eval --devices 1 --out run")
    assert "hold only what it trains" in refusal("train --resume run --steps 2 --train-only 'fc.*'")
