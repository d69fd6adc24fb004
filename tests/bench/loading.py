"""The loader against torchvision's DataLoader, and its share of a ResNet-18 step, on two cores.

    loading.py STAGECRAFT [--rounds N]

Loading overlaps training, but on the CPU it takes the cores from it. So its cost is the processor time of the thread
named "loader", and its share is that over the processor time of a step. Both come from one run, so a machine's drift
cancels out. The exit status is 1 if a share is 5% or more, or if the loader has under 1.5 times DataLoader's rate.
bench_loader must lie beside STAGECRAFT.
"""

import argparse
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

CORES = 2
STEPS = 4
BATCHES_AHEAD = 4
LIMIT = 0.05
TARGET = 1.5
PHOTOGRAPHS, BATCH, EPOCHS = 512, 64, 6


def write_photographs(folder: Path, count: int, size: tuple[int, int]) -> None:
    """Blotches with grain. At 500x375 a file has about 125 kB, like a photograph of that size."""
    image = import_module("PIL.Image")
    for index in range(count):
        blotches = image.frombytes("RGB", (16, 12), random.randbytes(16 * 12 * 3)).resize(size, image.BICUBIC)
        grain = image.frombytes("RGB", size, random.randbytes(size[0] * size[1] * 3))
        path = folder / str(index % 10) / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.blend(blotches, grain, 0.25).save(path, quality=94)


def write_cifar(folder: Path) -> None:
    folder.mkdir()
    for part in range(1, 6):
        records = (bytes([index % 10]) + random.randbytes(3072) for index in range(256))
        (folder / f"data_batch_{part}.bin").write_bytes(b"".join(records))


def loader_seconds(process: int) -> float:
    seconds = 0.0
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{process}/task").iterdir():
            if (thread / "comm").read_text() == "loader\n":
                seconds += int((thread / "schedstat").read_text().split()[0]) / 1e9
    return seconds


def measure(executable: str, data: Path, batch: int) -> tuple[float, float]:
    """The processor seconds that a batch takes to load, and the seconds of a step."""
    with tempfile.TemporaryDirectory() as folder:
        options = f"--batch {batch} --steps {STEPS} --devices 1 --micro-batches 1 --backend cpu --no-eval --json"
        words = [executable, "train", "resnet18", *options.split(), "--data", str(data), "--out", folder]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            loading = 0.0
            while process.poll() is None:
                loading = max(loading, loader_seconds(process.pid))
                time.sleep(0.1)
            result, log = process.communicate()
    if process.returncode or not loading:
        sys.exit(log.decode() + "Nothing was measured.")
    return loading / (STEPS + BATCHES_AHEAD), json.loads(result)["step_seconds"]


def torchvision_rate(data: Path) -> float:
    """Images a second, with a worker on each core and without their start."""
    torch, vision = import_module("torch"), import_module("torchvision")
    kinds = vision.transforms
    steps = [kinds.RandomResizedCrop(224), kinds.RandomHorizontalFlip(), kinds.ToTensor(), kinds.Normalize(0.45, 0.22)]
    images = vision.datasets.ImageFolder(data, kinds.Compose(steps))
    order = torch.utils.data.RandomSampler(images, num_samples=EPOCHS * PHOTOGRAPHS)
    batches = iter(torch.utils.data.DataLoader(images, BATCH, sampler=order, num_workers=CORES))
    for _ in range(CORES):
        next(batches)
    start = time.perf_counter()
    return sum(len(classes) for _, classes in batches) / (time.perf_counter() - start)


def compare(executable: str, data: Path, rounds: int) -> float:
    words = [Path(executable).with_name("bench_loader"), data, CORES, BATCH, EPOCHS * PHOTOGRAPHS // BATCH]
    rates = [(float(subprocess.check_output(list(map(str, words)))), torchvision_rate(data)) for _ in range(rounds)]
    ratio = statistics.median(ours / theirs for ours, theirs in rates)
    ours, theirs = (statistics.median(column) for column in zip(*rates, strict=True))
    verdict = "met" if ratio >= TARGET else "MISSED"
    print(f"Photographs: {ours:.0f} images/s, DataLoader {theirs:.0f}, ratio {ratio:.2f} of {TARGET}: {verdict}")
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("executable")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if len(os.sched_getaffinity(0)) < CORES:
        sys.exit("The benchmark needs two cores.")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    random.seed(0)
    shares = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cifar(folder / "cifar")
        write_photographs(folder / "small", 1280, (32, 32))
        write_photographs(folder / "large", PHOTOGRAPHS, (500, 375))
        ratio = compare(arguments.executable, folder / "large", arguments.rounds)
        print(f"{'':36}{'loading':>10}{'step':>10}{'share':>8}")
        for label, data, batch in [
            ("CIFAR binary, batch 128", "cifar", 128),
            ("32x32 JPEG, batch 128", "small", 128),
            ("500x375 JPEG to 224x224, batch 16", "large", 16),
        ]:
            rounds = [measure(arguments.executable, folder / data, batch) for _ in range(arguments.rounds)]
            shares.append(statistics.median(loading / (CORES * step) for loading, step in rounds))
            loading, step = (1e3 * statistics.median(column) for column in zip(*rounds, strict=True))
            print(f"{label:36}{loading:7.1f} ms{step:7.0f} ms{shares[-1]:8.2%}", flush=True)
    print(f"Loading takes under {LIMIT:.0%} of a step: {'met' if max(shares) < LIMIT else 'MISSED'}")
    return int(max(shares) >= LIMIT or ratio < TARGET)


if __name__ == "__main__":
    sys.exit(main())
