"""The benchmarks' models in PyTorch alone, as sequences of blocks that a pipeline may part."""

# mypy: disable-error-code="import-not-found, misc"

from collections.abc import Callable

import torch
from tasks import CIFAR, TASKS, Task
from torch import nn


def normed(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs)]


class Residual(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        relu = nn.ReLU(inplace=True)
        if bottleneck:
            body = [*normed(inputs, width, 1), relu, *normed(width, width, 3, stride), relu]
            body += normed(width, self.outputs, 1)
        else:
            body = [*normed(inputs, width, 3, stride), relu, *normed(width, width)]
        self.body = nn.Sequential(*body)
        projects = stride > 1 or inputs != self.outputs
        self.shortcut = nn.Sequential(*(normed(inputs, self.outputs, 1, stride) if projects else []))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.body(x).add_(self.shortcut(x)).relu_()


def resnet(counts: list[int], width: int = 64, bottleneck: bool = False, task: Task = CIFAR) -> nn.Sequential:
    relu = nn.ReLU(inplace=True)
    stem = [*normed(3, width), relu] if task == CIFAR else [*normed(3, width, 7, 2), relu, nn.MaxPool2d(3, 2, 1)]
    blocks, channels = [nn.Sequential(*stem)], width
    for layer, count in enumerate(counts):
        for index in range(count):
            blocks.append(Residual(channels, width << layer, 2 if layer and not index else 1, bottleneck))
            channels = blocks[-1].outputs
    return nn.Sequential(
        *blocks, nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, task.classes))
    )


def vgg16() -> nn.Sequential:
    blocks, channels = [], 3
    for width, count in [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]:
        for _ in range(count):
            blocks.append(nn.Sequential(nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)))
            channels = width
        blocks[-1].append(nn.MaxPool2d(2))
    hidden = [layer for _ in range(2) for layer in (nn.Linear(512, 512), nn.ReLU(inplace=True), nn.Dropout())]
    return nn.Sequential(*blocks, nn.Sequential(nn.Flatten(), *hidden, nn.Linear(512, CIFAR.classes)))


class Attention(nn.Module):
    """A transformer's block, with its norms first, heads of 64 and no dropout."""

    def __init__(self, width: int, causal: bool) -> None:
        super().__init__()
        self.causal = causal
        self.packed = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.projection = nn.Linear(width, width)
        gelu = nn.GELU("tanh" if causal else "none")
        self.mlp = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4 * width), gelu, nn.Linear(4 * width, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        heads = [it.unflatten(2, (-1, 64)).transpose(1, 2) for it in self.packed(x).chunk(3, 2)]
        mixed = nn.functional.scaled_dot_product_attention(*heads, is_causal=self.causal)
        x = x + self.projection(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Positions(nn.Module):
    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(length, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.table


class Patches(nn.Module):
    """A class token, and a token for each 16x16 pixels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Conv2d(3, width, 16, 16)
        self.token = nn.Parameter(torch.zeros(1, 1, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.token.expand(x.shape[0], -1, -1), self.projection(x).flatten(2).transpose(1, 2)], 1)


class FirstToken(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x[:, 0]


def vit(task: Task, width: int = 768, depth: int = 12) -> nn.Sequential:
    start = [Patches(width), Positions(1 + (task.shape[1] // 16) ** 2, width)]
    blocks = [Attention(width, causal=False) for _ in range(depth)]
    return nn.Sequential(*start, *blocks, nn.LayerNorm(width), FirstToken(), nn.Linear(width, task.classes))


def gpt2(task: Task, width: int = 768, depth: int = 12) -> nn.Sequential:
    embedding, head = nn.Embedding(task.classes, width), nn.Linear(width, task.classes, bias=False)
    embedding.weight = head.weight
    blocks = [Attention(width, causal=True) for _ in range(depth)]
    return nn.Sequential(embedding, Positions(task.shape[0], width), *blocks, nn.LayerNorm(width), head)


MODELS: dict[str, Callable[[], nn.Sequential]] = {
    "resnet20": lambda: resnet([3, 3, 3], width=16),
    "resnet18": lambda: resnet([2, 2, 2, 2]),
    "resnet34": lambda: resnet([3, 4, 6, 3]),
    "resnet50": lambda: resnet([3, 4, 6, 3], bottleneck=True),
    "vgg16": vgg16,
    "resnet50-224": lambda: resnet([3, 4, 6, 3], bottleneck=True, task=TASKS["resnet50-224"]),
    "vit-b16": lambda: vit(TASKS["vit-b16"]),
    "gpt2": lambda: gpt2(TASKS["gpt2"]),
    "gpt2-tiny": lambda: gpt2(TASKS["gpt2-tiny"], width=64, depth=1),
}
