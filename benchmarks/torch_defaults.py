"""The default networks of Tasks 2 and 3 and of `classify`, and the waveform ResNet, in PyTorch."""

import itertools

import torch
from torch import nn
from torch.nn import functional

from benchmarks.torch_networks import StandardPost, convolution


def unit(inputs: int, filters: int, size: object, pool: object = None, **options: object) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, filters, size, bias=False, **options),
        nn.MaxPool2d(pool) if pool else nn.Identity(),
        nn.BatchNorm2d(filters),
        nn.ReLU(),
    )


class Cnn(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            unit(3, 24, 5, stride=2, padding=2),
            *(unit(24 * n, 24 * (n + 1), 3, (2, time), padding=1) for n, time in ((1, 2), (2, 1), (3, 2))),
            unit(96, 128, (4, 1)),
        )
        self.temporal = nn.ModuleList(unit(128, 128, (1, 5), padding=(0, 2)) for _ in range(2))
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(256, classes))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        grain = x - functional.avg_pool2d(x, (5, 9), 1, (2, 4))
        x = self.body(torch.cat([x, 2 * (x - x.mean(3, keepdim=True)), 4 * grain], 1))
        for block in self.temporal:
            x = x + block(functional.dropout(x, 0.1))
        return self.head(torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1))


class M34(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()

        def half(inputs: int, filters: int) -> list[nn.Module]:
            return [nn.ReLU(), nn.Conv1d(inputs, filters, 3, padding=1), nn.BatchNorm1d(filters)]

        self.first = nn.Sequential(nn.Conv1d(1, 48, 80, 4, 38), nn.BatchNorm1d(48), nn.ReLU())
        self.stages, self.head, width = nn.ModuleList(), nn.Linear(384, classes), 48
        for stage, depth in enumerate((3, 4, 6, 3)):
            widths = [width] + [width := 48 << stage] * depth
            blocks = (nn.Sequential(*half(a, b), *half(b, b)) for a, b in itertools.pairwise(widths))
            self.stages.append(nn.ModuleList(blocks))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.first(x[:, 0])
        for stage in self.stages:
            x = functional.max_pool1d(x, 4)
            for block in stage:
                y = block(x)
                x = y + (x if x.shape == y.shape else torch.cat([x, x], 1))
        return self.head(x.mean(2))


class TwoBranches(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        parts = [nn.Conv2d(1, 16, 7, 2, 3, bias=False), nn.MaxPool2d(3, 2, 1), nn.BatchNorm2d(16), nn.ReLU()]
        for inputs, filters in itertools.pairwise((16, 16, 32, 64, 128)):
            parts += [nn.MaxPool2d(2, ceil_mode=True)] * (filters > 16) + [StandardPost(inputs, filters, 4)]
        self.image, self.image_head = (
            nn.Sequential(*parts),
            nn.Sequential(nn.Flatten(), nn.BatchNorm1d(2048), nn.Linear(2048, 128, bias=False)),
        )
        parts = []
        for inputs, size, stride in ((1, 256, 64), (128, 64, 32), (128, 16, 4)):
            parts += [nn.Conv1d(inputs, 128, size, stride, size // 2 - 1, bias=False), nn.ReLU()]
        parts.append(nn.Flatten())
        for inputs in (1280, 128, 128, 128):
            parts += [nn.Linear(inputs, 128, bias=False), nn.BatchNorm1d(128), nn.ReLU()]
        self.spectrum = nn.Sequential(*parts, nn.Linear(128, 128, bias=False))

    def forward(self, image: torch.Tensor, spectrum: torch.Tensor) -> torch.Tensor:
        image = self.image(image - image.mean(3, keepdim=True)).amax(3)
        return torch.cat([self.image_head(image), self.spectrum(spectrum)], 1)


class ConformerBlock(nn.Module):
    def __init__(self, size: int = 128) -> None:
        super().__init__()
        self.before, self.after = (
            nn.Sequential(nn.LayerNorm(size), nn.Linear(size, 2 * size), nn.SiLU(), nn.Linear(2 * size, size))
            for _ in range(2)
        )
        self.norms, self.dropout = nn.ModuleList(nn.LayerNorm(size) for _ in range(3)), nn.Dropout(0.05)
        self.attention = nn.MultiheadAttention(size, 4, batch_first=True)
        self.widen, self.narrow = nn.Linear(size, 2 * size), nn.Linear(size, size)
        self.local = nn.Sequential(
            nn.Conv1d(size, size, 7, padding=3, groups=size), nn.BatchNorm1d(size), nn.SiLU()
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.norms[0](x := x + 0.5 * self.dropout(self.before(x)))
        x = x + self.dropout(self.attention(y, y, y, need_weights=False)[0])
        x = x + self.dropout(self.narrow(self.local(functional.glu(self.widen(self.norms[1](x))).mT).mT))
        return self.norms[2](x + 0.5 * self.dropout(self.after(x)))


class Conformer(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        pairs = list(itertools.pairwise((32, 48, 64, 96)))
        self.first = unit(35, 32, (3, 1), padding=(1, 0))
        self.mains = nn.ModuleList(
            nn.Sequential(convolution(a, b, 3), nn.ReLU(), convolution(b, b, 3)) for a, b in pairs
        )
        self.shortcuts = nn.ModuleList(convolution(a, b, 1) for a, b in pairs)
        self.blocks = nn.Sequential(nn.Linear(768, 128), *(ConformerBlock() for _ in range(3)))
        self.by_frame, self.by_band = nn.Linear(128, (1 + 16 + 9) * classes), nn.Linear(48, 16 + 3)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        stages = [self.first(x.unflatten(3, (-1, 5)).permute(0, 4, 1, 2, 3).flatten(1, 2))]
        for main, shortcut in zip(self.mains, self.shortcuts, strict=True):
            x = functional.avg_pool2d(stages[-1], (2, 1))
            stages.append((main(x) + shortcut(x)).relu())
        x = self.by_frame(self.blocks(stages[-1].permute(0, 3, 1, 2).flatten(2))).unflatten(2, (26, -1))
        activity, queries, offsets = x.split([1, 16, 9], 2)
        keys, pointers = self.by_band(stages[1].permute(0, 3, 2, 1)).split([16, 3], 3)
        places = (pointers.mT @ (keys @ queries / 4).softmax(2))[:, :, None] + offsets.unflatten(2, (3, 3))
        return activity.sigmoid()[:, :, None] * functional.normalize(places, dim=3)
