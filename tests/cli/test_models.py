"""What exported files hold trains as it does in PyTorch, wherever it is cut."""

import json
import zipfile

import pytest
import torch
from harness import Training, ask, export, held_out, mlp, refusal, rows
from safetensors.torch import save_file
from torch import nn


class Around(nn.Module):
    """Two layers with a function of the test's between them."""

    def __init__(self, function):
        super().__init__()
        self.first, self.last, self.function = nn.Linear(12, 12), nn.Linear(12, 5), function
        self.scale = torch.linspace(1, 2, 12)
        self.register_buffer("shift", torch.randn(12), persistent=False)

    def forward(self, x):
        return self.last(self.function(self, self.first(x)))


def in_place(_, h):
    before = h + 1
    h *= 2
    h += before
    return h.relu_()


def views_taken_before_a_write(_, h):
    left, grid = h[:, :6], h.view(-1, 3, 4)
    grid[:, 1].mul_(2)
    h[:, 9:] = left[:, :3].clone().tanh()
    return torch.cat([left, grid.flatten(1)[:, 6:]], 1)


def fills_a_new_tensor(_, h):
    out = torch.zeros(h.size(0), 12, dtype=h.dtype)
    out[:, 2:8] = h[:, :6].sin()
    mask = torch.ones(12)
    mask[::3].fill_(0.5)
    return out * mask + h


def writes_to_a_copy(_, h):
    turned = h.view(-1, 3, 4).transpose(1, 2).reshape(-1, 12)
    turned[:, :4].mul_(3)
    turned[:, 2:6].add_(1)
    return turned + h


def writes_after_operators_that_did_nothing(_, h):
    out = nn.functional.dropout(h * 2, 0.0, True).type_as(h)
    out += h
    return out


def reshapes_in_place(_, h):
    column = h[:, 0]
    column.unsqueeze_(1)
    turned = h * column
    return turned.transpose_(0, 1).t_() + h


def modes_and_constants(module, h):
    with torch.no_grad():
        gate = h.sigmoid() * module.scale
    with torch.autocast("cpu", enabled=False):
        return h * gate + module.shift + torch.arange(12) / 12 + h.detach().square()


def sizes_and_tuples(_, h):
    halves = h.view(h.size(0) * 2, 6).chunk(2, 1)
    values, places = h.max(1, keepdim=True)
    joined = torch.cat(halves[::-1], 1).view(h.size(0), -1)
    return joined.masked_fill(h < -1, float("-inf")).softmax(1) + values + h.gather(1, places) / h.size(0)


def sizes_from_the_data(_, h):
    return h * h[h > 0].mean()


def branches(_, h):
    return torch.cond(h[0, 0] > 0, lambda it: it.cos(), lambda it: it * 2, (h,))


@pytest.mark.parametrize(
    "function",
    [
        in_place,
        views_taken_before_a_write,
        fills_a_new_tensor,
        writes_to_a_copy,
        writes_after_operators_that_did_nothing,
        reshapes_in_place,
        modes_and_constants,
        sizes_and_tuples,
        sizes_from_the_data,
        branches,
    ],
)
def test_operators(function):
    training = Training(Around(function), rows())
    training.check("--devices 1 --layer-streams 2")
    training.check_all_cuts()


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.body, self.head = nn.Embedding(9, 12), mlp(2, classes=12), nn.Linear(12, 9, bias=False)
        self.side, self.never_used = nn.Linear(12, 2), nn.Linear(2, 2)
        self.head.weight = self.words.weight

    def forward(self, ids, weights, table):
        h = self.body(self.words(ids) * weights[..., None] + table)
        return {"side": self.side(h), "logits": self.head(h)}


def test_several_inputs_tied_weights_and_an_unused_output():
    targets = torch.randint(9, (48, 6)).masked_fill(torch.rand(48, 6) < 0.3, -100)
    data = {"ids": torch.randint(9, (48, 6)), "weights": torch.rand(48, 6), "table": torch.randn(6, 12)}
    training = Training(TwoInputs(), data | {"targets": targets}, clip_norm=0.5)
    training.check_all_cuts()
    training.check("--devices 4 --stages 3 --replicas 1,1,2 --schedule zb-h1")


class Segmenter(nn.Module):
    def __init__(self):
        super().__init__()
        self.down, self.norm = nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8, momentum=0.3)
        self.grouped, self.instance = (
            nn.Conv2d(8, 8, 3, padding="same", groups=4),
            nn.InstanceNorm2d(8, 0.1, 0.2, True, True),
        )
        self.up = nn.ConvTranspose2d(8, 5, 2, 2)

    def forward(self, x):
        h = self.norm(self.down(x)).tanh()
        flat = h.view(h.size(0), -1).transpose(0, 1).cos().transpose(0, 1)
        return self.up(self.norm(self.instance(self.grouped(h)) + flat.view_as(h)))


def test_images_with_classes_on_the_second_axis_and_a_batch_norm_called_twice():
    training = Training(Segmenter(), {"inputs": torch.randn(48, 3, 8, 6), "targets": torch.randint(5, (48, 8, 6))})
    training.check_all_cuts("--recompute")
    training.check("--devices 2 --stages 1 --replicas 2 --layer-streams 3")


class CopiesInAnotherLayout(nn.Module):
    """As exported, `contiguous` copies. With channels_last it has nothing to do."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 5, 1), nn.Conv2d(3, 5, 1)

    def forward(self, x):
        a, b = self.first(x), self.second(x)
        copy_of_a, copy_of_b = (it.permute(0, 2, 3, 1).contiguous() for it in (a, b))
        copy_of_a.mul_(2)
        b.mul_(3)
        return (copy_of_a * copy_of_b).mean((1, 2)) + (a + b).mean((2, 3))


def test_a_copy_stays_a_copy_in_channels_last():
    Training(CopiesInAnotherLayout(), {"inputs": torch.randn(48, 3, 4, 4), "targets": torch.arange(48) % 5}).check(
        "--devices 1"
    )


def test_wide_convolutions_of_uneven_shapes():
    layers = [nn.Conv2d(64, 64, (3, 2), (1, 2), (1, 0)), nn.Conv2d(64, 65, 1, 2), nn.Conv2d(65, 5, 3, padding=(0, 2))]
    model = nn.Sequential(*(it for layer in layers for it in (layer, nn.Tanh())), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    data = {"inputs": torch.randn(16, 64, 31, 24), "targets": torch.arange(16) % 5}
    Training(model, data, steps=2).check("--stages 3 --schedule zb-h1")


def normalised_mlp():
    return nn.Sequential(nn.Linear(12, 12), nn.BatchNorm1d(12, eps=0.1), *mlp(3))


def test_a_decomposed_graph():
    Training(normalised_mlp(), rows(), decompose=True).check("--stages 3")


def test_eval_mode_trains_as_exported():
    model = nn.Sequential(nn.Dropout(0.5), *normalised_mlp()).eval()
    assert "BatchNorm is frozen and dropout is off" in Training(model, rows()).check("--stages 3")["log"]


def test_a_buffer_that_changes_with_every_pass():
    model = mlp()
    model[2] = nn.utils.parametrizations.spectral_norm(model[2])
    training = Training(model, rows())
    assert "warning" not in training.check("--devices 2 --stages 3 --recompute")["log"]
    assert "Give --replicas 1" in refusal(f"train {training.options()} --stages 1 --replicas 2 --out run")


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.lstm, self.last = nn.Linear(4, 6), nn.LSTM(6, 6, 2, batch_first=True), nn.Linear(6, 3)

    def forward(self, x):
        return self.last(self.lstm(self.first(x))[0][:, -1])


@pytest.mark.parametrize("training", [True, False])
def test_an_lstm_with_mse(training):
    data = {"inputs": torch.randn(48, 5, 4), "targets": torch.randn(48, 3)}
    Training(Recurrent().train(training), data, loss="mse").check("--stages 3")


def test_a_fixed_batch_size_that_nothing_depends_on():
    Training(normalised_mlp(), rows(), micro_batches=3, dynamic=False).check("--stages 3")


@pytest.mark.parametrize("function", [lambda _, h: h.view(h.size(0), 3, 4).flatten(1), lambda _, h: h / h.size(0)])
def test_a_fixed_batch_size_that_is_baked_in(function):
    test = held_out(rows(10))
    training = Training(Around(function), rows() | test, dynamic=False)
    assert training.check("--stages 2")["test_samples"] == 10
    assert ask("plan model.pt2 --batch 24")["micro_batches"] == 6
    assert "dynamic_shapes=" in refusal("plan model.pt2 --batch 24 --micro-batches 4")


def test_weights_on_the_meta_device_plan_and_need_a_file_to_train():
    training = Training(mlp(), rows())
    save_file(training.model.state_dict(), "start.safetensors")
    with torch.device("meta"):
        export(mlp(), {"inputs": torch.empty(4, 12)})
    assert len(ask("plan model.pt2 --stages 3")["stages"]) == 3
    assert "--weights" in refusal(f"train {training.options()} --out run")
    training.check("--stages 3 --weights start.safetensors")


@pytest.mark.parametrize("dropped", [None, "words.weight", "head.weight"])
def test_ties_that_the_meta_device_lost_are_found_in_the_weights(dropped):
    data = {"ids": torch.randint(9, (48, 6)), "weights": torch.rand(48, 6), "table": torch.randn(6, 12)}
    training = Training(TwoInputs(), data | {"targets": torch.randint(9, (48, 6))})
    start = {name: it.clone() for name, it in training.model.state_dict().items() if name != dropped}
    save_file(start, "start.safetensors")
    with torch.device("meta"):
        export(
            TwoInputs(), {name: it.to("meta") for name, it in training.inputs(torch.arange(4, device="cpu")).items()}
        )
    training.check("--stages 2 --weights start.safetensors")


def test_too_many_operators_are_refused_before_they_are_read():
    with zipfile.ZipFile("model.pt2", "w") as archive:
        archive.writestr("model/models/model.json", json.dumps([{"target": "unread"}] * 100_001))
    assert "has 100001 operators, over the limit of 100000" in refusal("inspect model.pt2")


@pytest.mark.parametrize("freeze", ["", "0.*"])
def test_an_embedding_with_a_norm_limit(freeze):
    model = nn.Sequential(nn.Embedding(60, 4, max_norm=1.5), nn.Flatten(), mlp(2))
    data = {"inputs": torch.randint(60, (48, 3)), "targets": torch.randint(5, (48,))}
    Training(model, data, freeze=freeze).check("--devices 3 --stages 2 --replicas 2,1", processes=3)
