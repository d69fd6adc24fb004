"""Data as NumPy, pickle and PIL write it, and downloads from a server on this machine."""

import hashlib
import http.server
import json
import os
import pickle
import shutil
import subprocess
import tarfile
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from harness import ask, call, command, export, metrics, refusal, rewrite, steps_logged, wait_until
from PIL import Image
from safetensors.torch import load_file
from torch import nn
from torchvision import transforms

MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
ONE_STEP = "--steps 1 --batch 10 --micro-batches 1 --devices 1 --lr 1 --no-shuffle --no-augment"


class Probe(nn.Sequential):
    """A linear layer that starts at zero. After one step on an image of each class, its weights tell the images."""

    def __init__(self, side):
        super().__init__(nn.Flatten(), nn.Linear(3 * side * side, 11, bias=False))
        nn.init.zeros_(self[1].weight)
        export(self, {"inputs": torch.zeros(2, 3, side, side)})

    def images_in(self, options):
        shutil.rmtree("run", ignore_errors=True)
        ask(f"train model.pt2 {ONE_STEP} {options} --out run")
        weights = load_file("run/weights.safetensors")["1.weight"]
        return 10 * (weights[:10] - weights[10])


def cifar_images():
    return np.random.default_rng(0).integers(256, size=(10, 3, 32, 32), dtype=np.uint8)


def write_cifar(folder, protocols=(3, 4, 5, 4, 5)):
    """Python 3's pickles, as users write their own: labels in lists and arrays, rows in either order."""
    Path(folder).mkdir()
    for part, protocol in enumerate(protocols):
        rows, labels = cifar_images()[2 * part : 2 * part + 2].reshape(2, -1), np.arange(2 * part, 2 * part + 2)
        batch = {
            "data": np.asfortranarray(rows) if part > 2 else rows,
            "labels": [labels.tolist(), labels, list(labels)][part % 3],
        }
        Path(folder, f"data_batch_{part + 1}").write_bytes(pickle.dumps(batch, protocol))


def test_what_numpy_and_pickle_write():
    probe, images = Probe(32), cifar_images()
    wanted = transforms.Normalize(MEAN, DEVIATION)(torch.from_numpy(images) / 255)
    write_cifar("cifar")
    np.savez("stored.npz", x_train=images.transpose(0, 2, 3, 1), y_train=np.arange(10), names=np.array(["a", None]))
    np.savez_compressed("deflated.npz", np.asfortranarray(wanted.double().numpy()), np.arange(10, dtype=np.uint8))
    for data in ("cifar", "stored.npz", "deflated.npz"):
        torch.testing.assert_close(probe.images_in(f"--data {data}"), wanted.flatten(1), rtol=0, atol=1e-4)


def test_odd_images_are_prepared_as_torchvision_does():
    def picture(size):
        return Image.fromarray(np.random.default_rng(size).integers(256, size=(9, 9, 3), dtype=np.uint8)).resize(size)

    sixteen_bits = Image.fromarray(np.asarray(picture((99, 80)).convert("L")).astype(np.uint16) * 257)
    kinds = {
        "grey.JPG": (picture((131, 90)).convert("L"), "JPEG", {}),
        "cmyk.jpeg": (picture((90, 133)).convert("CMYK"), "JPEG", {}),
        "progressive.jpg": (picture((200, 150)), "JPEG", {"progressive": True}),
        "misnamed.JPEG": (picture((85, 85)), "PNG", {}),
        "alpha 猫.png": (picture((100, 81)).convert("RGBA"), "PNG", {}),
        "palette.png": (picture((97, 120)).quantize(), "PNG", {}),
        "deep.png": (sixteen_bits, "PNG", {}),
        "bitmap.jpg": (picture((91, 93)), "BMP", {}),
        "portable.ppm": (picture((66, 70)), "PPM", {}),
        "portable.pgm": (picture((300, 70)).convert("L"), "PPM", {}),
    }
    prepare = transforms.Compose(
        [transforms.Resize(80), transforms.CenterCrop(70), transforms.ToTensor(), transforms.Normalize(0.5, 0.25)]
    )
    wanted = []
    for target, (name, (image, kind, options)) in enumerate(kinds.items()):
        Path(f"données/{target}").mkdir(parents=True)
        Path(f"données/{target}/._{name}").write_text("stray")
        image.save(f"données/{target}/{name}", kind, **options)
        # PIL would clip 16 bits to 8, not scale them.
        seen = picture((99, 80)).convert("L") if image is sixteen_bits else Image.open(f"données/{target}/{name}")
        wanted.append(prepare(seen.convert("RGB")).flatten())
    got = Probe(70).images_in("--data données --image-size 70 --mean 0.5 --std 0.25")
    levels = (got - torch.stack(wanted)).abs().amax(1) * 0.25 * 255
    assert levels.max() < 1.1, dict(zip(kinds, levels, strict=True))


def test_unreadable_images_are_named_counted_and_skipped_on_every_process():
    export(
        nn.Sequential(nn.Flatten(), nn.Linear(3072, 4), nn.Tanh(), nn.Linear(4, 2)),
        {"inputs": torch.zeros(2, 3, 32, 32)},
    )
    for split in ("train", "val"):
        for index, image in enumerate(cifar_images()):
            Path(f"pets/{split}/{index // 5}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(image.transpose(1, 2, 0)).save(f"pets/{split}/{index // 5}/{index}.jpg")
    broken = ["train/0/1.jpg", "train/1/7.jpg", "val/1/8.jpg", "val/1/9.jpg"]
    for name, size in zip(broken, (0, 900, 100, 0), strict=True):
        os.truncate(f"pets/{name}", size)

    options = "train model.pt2 --batch 4 --micro-batches 2 --devices 2 --stages 2"
    for processes in (1, 2):
        result = ask(f"{options} --epochs 2 --data pets --out run{processes}", processes)
        assert (result["skipped_images"], result["test_samples"]) == (4, 8)
        assert result["log"].count("do not remove it before the run ends") == 1
        assert [result["log"].count(name) for name in broken] == [1] * 4
        assert sum(line["samples"] for line in metrics(f"run{processes}")) == 2 * 8
    torch.testing.assert_close(load_file("run1/weights.safetensors"), load_file("run2/weights.safetensors"))

    def on_two_copies(folder, epochs):
        first, second = (command(f"{options} --data {data} --out {folder}") for data in ("pets", "copy"))
        words = [os.environ["MPIEXEC"], "-n", "1", *first, *epochs, ":", "-n", "1", *second, *epochs]
        return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    shutil.copytree("pets", "copy")
    with on_two_copies("run3", ["--epochs", "10000"]) as trainer:
        wait_until(lambda: steps_logged("run3"), trainer)
        os.truncate("pets/train/0/2.jpg", 0)  # of the process that reads the inputs
        log = trainer.stdout.read()
    assert trainer.returncode != 0
    assert "cannot read the same images" in log
    assert "pets/train/0/2.jpg" in log
    with on_two_copies("run4", []) as trainer:
        assert "do not have the same data" in trainer.stdout.read()
    assert trainer.returncode == 2


def test_a_zoo_model_has_at_most_a_million_classes_or_tokens():
    np.savez("images.npz", x=np.zeros((1, 3, 8, 8)), y=[10**6])
    np.savez("tokens.npz", x=[[10**6, 0]], y=[[0, 0]])
    assert "1000001 classes, over the limit" in refusal("inspect resnet20 --data images.npz")
    assert "1000001 kinds of token, over the limit" in refusal("inspect gpt --data tokens.npz")


class Touch:
    def __reduce__(self):
        return os.system, ("touch ran",)


def test_opening_runs_nothing_that_a_file_names():
    def add_save(text):
        model = json.loads(text)
        graph = model["graph_module"]["graph"]
        arguments = {"item": graph["inputs"][-1], "filename": {"as_string": "ran"}}
        inputs = [{"name": name, "arg": value, "kind": 1} for name, value in arguments.items()]
        graph["nodes"].insert(0, {"target": "torch.ops.aten.save.default", "inputs": inputs, "outputs": []})
        return json.dumps(model)

    Probe(32)
    hostile = pickle.dumps(Touch())
    pickled = {
        "weight_0": lambda _: hostile,
        "weights_config.json": lambda it: it.replace(b'"use_pickle": false', b'"use_pickle": true'),
    }
    assert "never runs" in refusal(f"inspect {rewrite(pickled)}")
    assert "reads or writes files" in refusal(f"inspect {rewrite({'model.json': add_save})}")
    # torch.export.load would unpickle these.
    ask(f"inspect {rewrite({'sample_inputs/model.pt': lambda _: hostile})}")
    plan = {
        "format": "stagecraft-plan",
        "version": 1,
        "model": "resnet20",
        "training": {"data": "$(touch ran)|touch ran"},
    }
    Path("plan.json").write_text(json.dumps(plan))
    assert "cannot be read" in refusal("inspect plan.json")
    assert not Path("ran").exists()


class Mirror(http.server.BaseHTTPRequestHandler):
    """/whole/ has the archive, /moved/ leads there, /cut/ breaks off half-way, /stuck/ waits there, /huge/ lies."""

    def do_GET(self):
        self.server.requests.append(self.path)
        _, way, name = self.path.split("/")
        if way == "moved":
            self.send_response(302)
            self.send_header("Location", f"/whole/{name}")
            return self.end_headers()
        if name != "cifar-10-python.tar.gz":
            return self.send_error(404)
        content = self.server.content
        self.send_response(200)
        self.send_header("Content-Length", str(2**30 + 1 if way == "huge" else len(content)))
        self.end_headers()
        self.wfile.write(content if way == "whole" else content[: len(content) // 2])
        if way == "stuck":
            self.server.half_way.set()
            self.rfile.read()
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    write_cifar("cifar-10-batches-py")
    with tarfile.open("served.tar.gz", "w:gz") as archive:
        archive.add("cifar-10-batches-py")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.content, server.requests, server.half_way = Path("served.tar.gz").read_bytes(), [], threading.Event()
        server.md5, server.url = hashlib.md5(server.content).hexdigest(), f"http://127.0.0.1:{server.server_port}"
        # Even a command without --from stays on this machine.
        monkeypatch.setenv("STAGECRAFT_DATA_MIRROR", f"{server.url}/moved")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def ready():
    return [it["name"] for it in ask("data list")["data"] if it["ready"] and not it["generated"]]


def test_a_download_is_checked_kept_and_known_by_name(mirror):
    assert ready() == []
    result = ask(f"data get cifar10 --md5 {mirror.md5}")
    assert (result["downloaded"], Path(result["path"]).read_bytes()) == (True, mirror.content)
    assert "Downloading cifar10 [####################] 100%" in result["log"]
    assert ready() == ["cifar10"]
    assert not ask(f"data get cifar10 --md5 {mirror.md5}")["downloaded"]
    assert mirror.requests == ["/moved/cifar-10-python.tar.gz", "/whole/cifar-10-python.tar.gz"]
    assert ask("inspect resnet20 --data cifar10")["nodes"] > 0

    Path(result["path"]).write_bytes(b"damaged")
    assert ask(f"data get cifar10 --md5 {mirror.md5} --from {mirror.url}/whole/cifar-10-python.tar.gz")["downloaded"]


def test_a_failed_download_leaves_nothing(mirror):
    for arguments, cause in {
        f"cifar10 --from {mirror.url}/whole": f"checksum {mirror.md5}, not c58f30108f718f92721af3b95e74349a",
        f"cifar10 --from {mirror.url}/cut/ --md5 {mirror.md5}": "cannot be downloaded",
        f"cifar10 --from {mirror.url}/huge": "file size exceeded",
        f"cifar100 --from {mirror.url}/whole": "404",
    }.items():
        done = call(f"data get {arguments} --json")
        assert (done.returncode, done.stdout, cause in done.stderr) == (1, "", True), done.stderr
        assert os.listdir("share/stagecraft/data") == [".lock"]
    assert "cifar10, cifar100" in refusal("data get imagenet")
    assert "http://" in refusal("data get cifar10 --from served.tar.gz")

    with subprocess.Popen(command(f"data get cifar10 --from {mirror.url}/stuck --md5 {mirror.md5}")) as process:
        arrived = mirror.half_way.wait(60)
        process.kill()
    assert arrived
    assert ready() == []
    assert ask(f"data get cifar10 --md5 {mirror.md5}")["downloaded"]
    assert sorted(os.listdir("share/stagecraft/data")) == [".lock", "cifar-10-python.tar.gz"]
