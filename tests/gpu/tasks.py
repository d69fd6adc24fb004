"""What each model of the benchmarks is trained on, by Stagecraft and by PyTorch alike."""

from dataclasses import dataclass

# Tuning, compiling and capturing fall within these, which are not timed.
WARM_UP_STEPS = 6


@dataclass(frozen=True)
class Task:
    shape: tuple[int, ...]  # of one sample
    classes: int
    adamw: bool = False  # or else SGD with momentum

    @property
    def tokens(self) -> bool:
        return len(self.shape) == 1


CIFAR = Task((3, 32, 32), 10)
TASKS = {
    **dict.fromkeys(["resnet20", "resnet18", "resnet34", "resnet50", "vgg16"], CIFAR),
    "resnet50-224": Task((3, 224, 224), 1000),
    "vit-b16": Task((3, 224, 224), 1000, adamw=True),
    # The vocabulary is padded to a multiple of 64, as is usual for tensor cores.
    "gpt2": Task((1024,), 50304, adamw=True),
    "gpt2-tiny": Task((16,), 64, adamw=True),
}
