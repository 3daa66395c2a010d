"""A training step of each Task 1 network against the same network in eager PyTorch."""

import os
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.timing import Work, show, timed

CLASSES = 10
SHAPES = {
    "se-resnet": (32, 64, 500, 3),
    "vgg": (32, 64, 500, 3),
    "baseline": (16, 40, 500, 1),
    "cp-mobile": (256, 256, 65, 1),
}
# glibc hands large blocks back to the kernel at once; PyTorch spends much of a step getting them again.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34)}


def batch(system: str) -> tuple[np.ndarray, np.ndarray]:
    rng, shape = np.random.default_rng(0), SHAPES[system]
    return rng.standard_normal(shape, np.float32), np.eye(CLASSES, dtype=np.float32)[
        rng.integers(CLASSES, size=shape[0])
    ]


def ours(system: str) -> Work:
    from common.networks.backend import keras
    from common.training.trainer import compile_for_training
    from task1_asc.editions import EDITIONS
    from task1_asc.systems import systems

    settings, (images, targets) = (
        systems(EDITIONS["2023" if system == "cp-mobile" else "2019a"])[system],
        batch(system),
    )
    body = settings.network.build(images.shape[1:], CLASSES)
    model = keras.Model(body.input, keras.layers.Activation("softmax")(body.output))
    compile_for_training(model, "categorical_crossentropy", settings.training)

    def step() -> int:
        model.train_on_batch(images, targets)
        return sum(int(np.prod(weight.shape)) for weight in model.trainable_weights)

    return step


def with_torch(system: str) -> Work:
    import torch

    from benchmarks.torch_networks import NETWORKS

    images, targets = map(torch.from_numpy, batch(system))
    images = images.permute(0, 3, 1, 2).contiguous()
    model: Any = NETWORKS[system](CLASSES)
    optimizer = torch.optim.Adam(model.parameters())

    def step() -> int:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), targets).backward()
        optimizer.step()
        return sum(weight.numel() for weight in model.parameters())

    return step


def report() -> None:
    for system, shape in SHAPES.items():
        title = f"{system} step, batch of {shape[0]}"
        seconds, parameters = timed(ours, system, calls=7)
        peer_seconds, peer_parameters = timed(with_torch, system, calls=7)
        assert parameters == peer_parameters, "the two networks differ"
        show(title, seconds, "PyTorch", peer_seconds, 2)
        with mock.patch.dict(os.environ, KEEP_FREED_MEMORY):
            show(title, seconds, "PyTorch, malloc tuned", timed(with_torch, system, calls=7)[0], None)
