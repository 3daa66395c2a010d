"""Task 4's networks and their mean teacher step as one would write them in PyTorch."""

import copy
from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional

from task4_sed.settings import Crnn

EMBEDDING_SIZE = 768
ACTIVATIONS = {"gelu": nn.GELU, "silu": nn.SiLU, "relu": nn.ReLU}


class FourConvolutions(nn.Module):
    """FDY convolution in its usual form: apply every kernel, then weigh the results."""

    def __init__(self, inputs: int, filters: int, settings: Crnn) -> None:
        super().__init__()
        hidden, self.settings = max(inputs // 4, 4), settings
        self.convolution = nn.Conv2d(inputs, settings.kernels * filters, 3, padding=1, bias=False)
        self.chooser = nn.Sequential(
            nn.Conv1d(inputs, hidden, 3, padding=1, bias=False),
            nn.BatchNorm1d(hidden),
            nn.ReLU(),
            nn.Conv1d(hidden, settings.kernels, 1),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        shares = (self.chooser(x.mean(3)) / self.settings.temperature).softmax(1)
        return (
            self.convolution(x).unflatten(1, (self.settings.kernels, -1)) * shares[:, :, None, :, None]
        ).sum(1)


class Glu(nn.Conv2d):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x) * x.sigmoid()


class TemporalBlock(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.before = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        self.convolution = nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation, groups=width)
        self.after = nn.Sequential(nn.GELU(), nn.LayerNorm(width), nn.Linear(width, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.after(self.convolution(self.before(x).mT).mT)


class Branch(nn.Module):
    def __init__(self, width: int, settings: Crnn, classes: int, attention: bool) -> None:
        super().__init__()
        self.gru = nn.GRU(
            width, settings.gru_units, settings.gru_layers, batch_first=True, bidirectional=True
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.frames = nn.Linear(2 * settings.gru_units, classes)
        self.attention = nn.Linear(2 * settings.gru_units, classes) if attention else None

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x = self.dropout(self.gru(x)[0])
        frames = self.frames(x).sigmoid()
        weights = (self.attention(x).softmax(-1) if self.attention else frames).clamp(min=1e-7)
        return frames, (frames * weights).sum(1) / weights.sum(1)


class Network(nn.Module):
    def __init__(self, settings: Crnn, classes: int, auxiliary: bool, fused: bool = True) -> None:
        super().__init__()
        blocks, width = [], 1
        for block, filters in enumerate(settings.channels):
            blocks += [
                FourConvolutions(width, filters, settings)
                if settings.dynamic and block
                else nn.Conv2d(width, filters, 3, padding=1),
                nn.BatchNorm2d(filters),
                Glu(filters, filters, 1)
                if settings.activation == "glu"
                else ACTIVATIONS[settings.activation](),
                nn.Dropout(settings.conv_dropout),
                nn.AvgPool2d((2, 2 if block < 2 else 1)),
            ]
            width = filters
        self.encoder, self.dropout = nn.Sequential(*blocks), nn.Dropout(settings.dropout)
        self.gated = settings.fusion == "gated"
        self.projection = nn.Linear(EMBEDDING_SIZE + (0 if self.gated else width), width) if fused else None
        if self.gated:
            self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
            self.gate = nn.Linear(2 * width, width)
        self.temporal = nn.ModuleList(TemporalBlock(width, 2**block) for block in range(settings.hta_blocks))
        self.aggregator = nn.Linear(settings.hta_blocks * width, width) if settings.hta_blocks else None
        self.main = Branch(width, settings, classes, settings.pooling == "attention")
        self.auxiliary = Branch(width, settings, classes, attention=True) if auxiliary else None

    def forward(
        self, images: torch.Tensor, embeddings: torch.Tensor | None
    ) -> list[tuple[torch.Tensor, torch.Tensor]]:
        x = self.encoder(images)[:, :, 0].mT
        if self.gated:
            x, embeddings = self.norms[0](x), self.norms[1](self.projection(self.dropout(embeddings)))
            x = embeddings + self.gate(torch.cat([x, embeddings], -1)).sigmoid() * (x - embeddings)
        elif self.projection:
            x = self.projection(self.dropout(torch.cat([x, embeddings], -1)))
        levels = [x]
        for block in self.temporal:
            levels.append(block(levels[-1]))
        main = self.main(self.aggregator(torch.cat(levels[1:], -1)) if self.aggregator else x)
        return [main, self.auxiliary(x)] if self.auxiliary else [main]


def mean_teacher_step(student: Network, rate: float = 1e-3) -> Callable[..., float]:
    teacher = copy.deepcopy(student).requires_grad_(False)
    teacher.auxiliary = None
    optimizer = torch.optim.Adam(student.parameters(), rate)

    def step(images: torch.Tensor, embeddings: torch.Tensor | None, targets: torch.Tensor) -> float:
        (main, *auxiliary), (taught,) = student(images, embeddings), teacher(images, embeddings)
        loss = sum(map(functional.binary_cross_entropy, main, (targets, targets.amax(1))))
        loss += 2 * sum(map(functional.mse_loss, main, taught))
        for branch in auxiliary:
            loss += sum(
                functional.mse_loss(own, other.detach()) for own, other in zip(branch, main, strict=True)
            )
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(student.parameters(), 5)
        optimizer.step()
        with torch.no_grad():
            for own, other in zip(teacher.parameters(), student.parameters(), strict=False):
                own.lerp_(other, 0.001)
        return loss.item()

    return step
