"""A training step of the other tasks' networks against eager PyTorch, both on a plain squared error."""

import os
from unittest import mock

import numpy as np

from benchmarks.timing import Work, show, timed
from benchmarks.training import KEEP_FREED_MEMORY
from dcasekit.tasks import TASKS

# Each system's task, edition, and inputs.
CASES = {
    "discriminative": ("task2", "2024", [(64, 501, 313, 1), (64, 80_001, 1)]),
    "conformer": ("task3", "2023", [(16, 64, 250, 7)]),
    "cnn": ("classify", "esc10", [(32, 64, 128, 1)]),
    "m34-res": ("classify", "esc10", [(128, 1, 40_000, 1)]),
}


def inputs(name: str) -> list[np.ndarray]:
    return [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in CASES[name][2]]


def ours(name: str) -> Work:
    from common.training.trainer import compile_for_training

    task, batch = TASKS[CASES[name][0]], inputs(name)
    edition, shapes = task.edition(CASES[name][1]), [each.shape[1:] for each in batch]
    system = task.job("systems").systems(edition)[name]
    if name == "discriminative":
        model = task.job("networks").two_branches(system.network, *shapes)
    elif name == "conformer":
        model = task.job("networks").build(system, edition, *shapes)
    else:
        model = system.network.build(*shapes, 10)
    compile_for_training(model, "mse", system.training)
    targets = np.zeros((len(batch[0]), *model.output_shape[1:]), np.float32)

    def step() -> int:
        model.train_on_batch(batch if batch[1:] else batch[0], targets)
        return sum(int(np.prod(weight.shape)) for weight in model.trainable_weights)

    return step


def with_torch(name: str) -> Work:
    import torch

    from benchmarks.torch_defaults import M34, Cnn, Conformer, TwoBranches

    networks = {
        "discriminative": TwoBranches(),
        "conformer": Conformer(13),
        "cnn": Cnn(10),
        "m34-res": M34(10),
    }
    model, batch = (
        networks[name],
        [torch.from_numpy(np.moveaxis(each, -1, 1).copy()) for each in inputs(name)],
    )
    optimizer = torch.optim.Adam(model.parameters())

    def step() -> int:
        optimizer.zero_grad()
        model(*batch).square().mean().backward()
        optimizer.step()
        return sum(weight.numel() for weight in model.parameters())

    return step


def report() -> None:
    for name, (_, _, shapes) in CASES.items():
        (seconds, parameters), (peer_seconds, peer_parameters) = timed(ours, name), timed(with_torch, name)
        assert parameters == peer_parameters, "the two networks differ"
        show(title := f"{name} step, batch of {shapes[0][0]}", seconds, "PyTorch", peer_seconds, 2)
        with mock.patch.dict(os.environ, KEEP_FREED_MEMORY):
            show(title, seconds, "PyTorch, malloc tuned", timed(with_torch, name)[0], None)
