"""Runs `stagecraft` as a user does, and the same training in plain PyTorch."""

import copy
import fnmatch
import itertools
import json
import os
import shlex
import subprocess
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

_run_numbers = itertools.count()


def command(arguments, processes=1):
    launcher = [os.environ["MPIEXEC"], "-n", str(processes)] if processes > 1 else []
    return [*launcher, os.environ["STAGECRAFT"], *shlex.split(arguments)]


def call(arguments, processes=1, **options):
    words = command(arguments, processes)
    return subprocess.run(words, capture_output=True, text=True, timeout=600, check=False, **options)


def ask(arguments, processes=1):
    """The command's JSON result, with what it printed beside that under "log"."""
    done = call(arguments + " --json", processes)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) | {"log": done.stderr}


def refusal(arguments):
    done = call(arguments + " --json")
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert done.stderr.count("error: ") == 1
    return done.stderr


def metrics(run):
    return [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]


def wait_until(condition, launcher=None, pause=0.02, seconds=300):
    """Fails, with what it printed, if the launcher ends first."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert launcher is None or launcher.poll() is None, launcher.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(pause)


def wait_for_exit(is_alive):
    """mpiexec returns once it has killed its processes, a moment before they are gone."""
    wait_until(lambda: not is_alive(), seconds=10)


def steps_logged(run):
    file = Path(run, "metrics.jsonl")
    return file.read_bytes().count(b"\n") if file.exists() else 0


def checkpoints(run):
    """By step, oldest first."""
    return {int(it.stem.removeprefix("step-")): it for it in sorted(Path(run, "checkpoints").glob("*.safetensors"))}


def load_checkpoint(file):
    """With the tensors of its shards."""
    state = load_file(file)
    for shard in json.loads(state["stagecraft/progress"].numpy().tobytes()).get("shards", []):
        state |= load_file(file.parent / shard)
    return state


def assert_same_run(got, wanted, **tolerance):
    """In weights, optimizer state and each step's figures; bit for bit, unless given a tolerance."""

    def outcome(run):
        state = load_checkpoint([*checkpoints(run).values()][-1])
        keys = ("step", "epoch", "samples", "loss", "learning_rate")
        return {
            "weights": load_file(f"{run}/weights.safetensors"),
            "state": {name: it for name, it in state.items() if not name.startswith("stagecraft/")},
            "steps": torch.tensor([[line[key] for key in keys] for line in metrics(run)], dtype=torch.double),
        }

    torch.testing.assert_close(outcome(got), outcome(wanted), **(tolerance or {"rtol": 0, "atol": 0}))


def mlp(layers=4, width=12, classes=5):
    hidden = [module for _ in range(layers - 1) for module in (nn.Linear(width, width), nn.Tanh())]
    return nn.Sequential(*hidden, nn.Linear(width, classes))


def rows(samples=48, width=12, classes=5):
    return {"inputs": torch.randn(samples, width), "targets": torch.randint(classes, (samples,))}


def held_out(data):
    """Under the names of test data."""
    return {f"test_{name}": it for name, it in data.items()}


def export(model, inputs, dynamic=True, decompose=False, path="model.pt2"):
    """`inputs` are the example's keyword arguments, or its one positional argument under the name "inputs"."""
    example = {name: tensor.clone() for name, tensor in inputs.items()}
    batch = len(next(iter(example.values())))
    shapes = {name: {0: torch.export.Dim.AUTO} if len(it) == batch else None for name, it in example.items()}
    if list(example) == ["inputs"]:
        arguments, keywords, shapes = (example["inputs"],), {}, (shapes["inputs"],)
    else:
        arguments, keywords = (), example
    program = torch.export.export(copy.deepcopy(model), arguments, keywords, dynamic_shapes=shapes if dynamic else None)
    torch.export.save(program.run_decompositions() if decompose else program, path)


def rewrite(changes):
    """A copy of model.pt2. `changes` has a function of the content for each ending of a name; None drops the entry."""
    with zipfile.ZipFile("model.pt2") as source, zipfile.ZipFile("changed.pt2", "w") as changed:
        for name in source.namelist():
            change = next((it for ending, it in changes.items() if name.endswith(ending)), bytes)
            if (content := change(source.read(name))) is not None:
                changed.writestr(name, content)
    return "changed.pt2"


@dataclass
class Training:
    """One model, its data and a recipe, written to the current folder."""

    model: nn.Module
    data: dict
    batch: int = 16
    micro_batches: int = 4
    steps: int = 3
    lr: float = 0.1
    optimizer: str = "sgd"
    cosine: bool = False
    nesterov: bool = False
    label_smoothing: float = 0
    clip_norm: float = 0
    freeze: str = ""
    loss: str = "cross-entropy"
    example: int = 4
    dynamic: bool = True
    decompose: bool = False
    source: str = "model.pt2"
    tolerance: float = 1e-3

    def __post_init__(self):
        save_file({name: tensor.contiguous() for name, tensor in self.data.items()}, "data.safetensors")
        if self.source == "model.pt2":
            export(self.model, self.inputs(torch.arange(self.example)), self.dynamic, self.decompose)
        self.losses = []
        self.trained = self.train_in_pytorch()

    @property
    def samples(self):
        return len(next(iter(self.data.values())))

    def inputs(self, indices):
        named = {name: it for name, it in self.data.items() if name != "targets" and not name.startswith("test_")}
        return {name: it[indices] if len(it) == self.samples else it for name, it in named.items()}

    def summed_loss(self, model, indices):
        inputs = {name: it.double() if it.is_floating_point() else it for name, it in self.inputs(indices).items()}
        output = model(inputs["inputs"]) if "inputs" in inputs else model(**inputs)
        if self.loss == "model":
            return output["loss"] * len(indices)
        if not isinstance(output, torch.Tensor):
            output = output["logits"] if isinstance(output, dict) else output.logits
        targets = self.data["targets"][indices]
        if self.loss == "mse":
            return (output - targets).square().sum()
        classes_second = output.movedim(-1, 1) if output.shape[:-1] == targets.shape else output
        smoothing = self.label_smoothing
        return nn.functional.cross_entropy(classes_second, targets, reduction="sum", label_smoothing=smoothing)

    def train_in_pytorch(self):
        model = copy.deepcopy(self.model).double()
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(parameter.requires_grad and not fnmatch.fnmatch(name, self.freeze))
        if self.optimizer == "sgd":
            optimizer = torch.optim.SGD(
                model.parameters(), self.lr, momentum=0.9, weight_decay=0.01, nesterov=self.nesterov
            )
        else:
            optimizer = torch.optim.AdamW(model.parameters(), self.lr, weight_decay=0.01)
        rate = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.steps) if self.cosine else None
        for batch in itertools.islice(itertools.cycle(torch.arange(self.samples).split(self.batch)), self.steps):
            count = len(batch) if self.loss == "model" else (self.data["targets"][batch] != -100).sum()
            optimizer.zero_grad()
            self.losses.append(0)
            # A model's own loss is that of the whole batch. Otherwise the parts matter only to BatchNorm and the like.
            for part in filter(len, batch.tensor_split(1 if self.loss == "model" else self.micro_batches)):
                loss = self.summed_loss(model, part) / count
                loss.backward()
                self.losses[-1] += loss.item()
            if self.clip_norm:
                nn.utils.clip_grad_norm_(model.parameters(), self.clip_norm)
            optimizer.step()
            if rate:
                rate.step()
        return model

    def options(self):
        return (
            f"{self.source} --data data.safetensors --batch {self.batch} --micro-batches {self.micro_batches} "
            f"--steps {self.steps} --no-shuffle --optimizer {self.optimizer} --lr {self.lr} "
            f"--weight-decay 0.01 --loss {self.loss} --lr-schedule {'cosine' if self.cosine else 'constant'} "
            + ("--momentum 0.9 " if self.optimizer == "sgd" else "")
            + ("--nesterov " if self.nesterov else "")
            + (f"--label-smoothing {self.label_smoothing} " if self.label_smoothing else "")
            + (f"--clip-norm {self.clip_norm} " if self.clip_norm else "")
            + (f"--freeze '{self.freeze}' " if self.freeze else "")
        )

    def run(self, plan, processes=1):
        folder = f"run{next(_run_numbers)}"
        return ask(f"train {self.options()} {plan} --out {folder}", processes) | {"folder": folder}

    def check(self, plan, processes=1):
        """Trains under the plan. Each tensor must end where PyTorch's does, judged by how far that one moved."""
        result = self.run(plan, processes)
        got, start = load_file(f"{result['folder']}/weights.safetensors"), self.model.state_dict()
        assert got.keys() == start.keys()
        for name, wanted in self.trained.state_dict().items():
            assert (got[name].dtype, got[name].shape) == (start[name].dtype, start[name].shape), name
            error, moved = (got[name].double() - wanted).norm(), (wanted.double() - start[name]).norm()
            assert error <= self.tolerance * moved + 1e-6 * (1 + wanted.double().norm()), f"{name} under {plan}"
        losses = torch.tensor([line["loss"] for line in metrics(result["folder"])], dtype=torch.double)
        torch.testing.assert_close(losses, torch.tensor(self.losses).double(), rtol=self.tolerance, atol=1e-5)
        return result

    def check_all_cuts(self, plan=""):
        """With a stage for each node, every tensor of the model crosses a cut."""
        nodes = ask(f"inspect model.pt2 --loss {self.loss}")["nodes"]
        return self.check(f"--devices 2 --stages {nodes} --schedule interleaved {plan}")
