"""Task 1's networks as one would write them in PyTorch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn


def convolution(inputs: int, filters: int, size: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, filters, size, padding=size // 2), nn.BatchNorm2d(filters))


class StandardPost(nn.Module):
    def __init__(self, inputs: int, filters: int, ratio: int = 2) -> None:
        super().__init__()
        self.main = nn.Sequential(convolution(inputs, filters, 3), nn.ELU(), convolution(filters, filters, 3))
        self.shortcut = convolution(inputs, filters, 1)
        self.channel_gate = nn.Sequential(
            nn.Linear(filters, filters // ratio, bias=False),
            nn.ReLU(),
            nn.Linear(filters // ratio, filters, bias=False),
        )
        self.spatial_gate = nn.Conv2d(filters, 1, 1, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        shortcut = self.shortcut(x)
        x = nn.functional.elu(self.main(x) + shortcut)
        gates = self.channel_gate(x.mean((2, 3))).sigmoid()[:, :, None, None] + self.spatial_gate(x).sigmoid()
        return x * gates + shortcut


def vgg_block(inputs: int, filters: int) -> nn.Module:
    return nn.Sequential(
        convolution(inputs, filters, 3), nn.ELU(), convolution(filters, filters, 3), nn.ELU()
    )


def stacked(block: Callable[[int, int], nn.Module], classes: int) -> nn.Module:
    layers = []
    for inputs, filters, pool in ((3, 32, 10), (32, 64, 5), (64, 128, 5)):
        layers += [block(inputs, filters), nn.MaxPool2d((2, pool)), nn.Dropout(0.3)]
    layers += [nn.Flatten(), nn.Linear(2048, 100), nn.BatchNorm1d(100), nn.ELU(), nn.Dropout(0.4)]
    return nn.Sequential(*layers, nn.Linear(100, classes), nn.BatchNorm1d(classes))


def baseline(classes: int) -> nn.Module:
    layers = []
    for inputs, filters, pool in ((1, 32, (5, 5)), (32, 64, (4, 100))):
        layers += [convolution(inputs, filters, 7), nn.ReLU(), nn.MaxPool2d(pool), nn.Dropout(0.3)]
    return nn.Sequential(
        *layers, nn.Flatten(), nn.Linear(128, 100), nn.ReLU(), nn.Dropout(0.3), nn.Linear(100, classes)
    )


def normalised(inputs: int, filters: int, size: int = 1, stride: Any = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, filters, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(filters),
    )


class MobileBlock(nn.Module):
    def __init__(self, inputs: int, wide: int, filters: int, stride: tuple[int, int]) -> None:
        super().__init__()
        self.main = nn.Sequential(
            *(normalised(inputs, wide), nn.ReLU(), normalised(wide, wide, 3, stride, wide), nn.ReLU()),
            normalised(wide, filters),
        )
        shortcut = nn.Identity() if stride == (1, 1) else nn.AvgPool2d(3, stride, 1)
        self.shortcut = shortcut if inputs == filters else None

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.main(x) + self.shortcut(x) if self.shortcut else self.main(x)).relu()


def cp_mobile(classes: int) -> nn.Module:
    blocks = [(32, 64, 32, (1, 1))] * 2 + [(32, 64, 32, (1, 2)), (32, 64, 56, (2, 1))]
    blocks += [(56, 120, 56, (1, 1)), (56, 120, 104, (1, 1))]
    return nn.Sequential(
        *(normalised(1, 8, 3, 2), nn.ReLU(), normalised(8, 32, 3, 2), nn.ReLU()),
        *(MobileBlock(*block) for block in blocks),
        *(normalised(104, classes), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
    )


NETWORKS = {
    "cp-mobile": cp_mobile,
    "se-resnet": lambda classes: stacked(StandardPost, classes),
    "vgg": lambda classes: stacked(vgg_block, classes),
    "baseline": baseline,
}
