"""An epoch of Task 2's baseline against eager PyTorch, and a run's memory as machines are added."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import DCASE, measure
from benchmarks.timing import Work, show, timed
from common.audio.synthetic import class_sound
from task2_anomaly.synthesis import Recipe, write_machine

CLIPS, FRAMES, BANDS, CONTEXT, BATCH = 900, 313, 128, 5, 256


def frames() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((CLIPS, FRAMES, BANDS), np.float32)


def ours() -> Work:
    from common.training.trainer import compile_for_training, train
    from task2_anomaly.editions import EDITIONS
    from task2_anomaly.scorers.frame_autoencoder import STEPS_A_CALL, Stacking, build, epoch_batches
    from task2_anomaly.systems import systems

    system = systems(EDITIONS["2024"])["baseline"]
    model, settings = (
        Stacking(build(system.network, BANDS), CLIPS * FRAMES, BANDS),
        system.training.model_copy(update={"epochs": 1}),
    )
    firsts = (FRAMES * np.arange(CLIPS)[:, None] + np.arange(FRAMES - CONTEXT + 1)).ravel().astype(np.int32)
    model.frames.assign(frames().reshape(-1, BANDS))
    compile_for_training(model, None, settings, steps_a_call=STEPS_A_CALL)

    def epoch() -> int:
        with tempfile.TemporaryDirectory() as scratch:
            train(model, epoch_batches(firsts, settings), settings, checkpoint=Path(scratch, "none"), seed=0)
        return sum(int(np.prod(weight.shape)) for weight in model.trainable_weights)

    return epoch


def with_torch(through_loader: bool) -> Work:
    import torch
    from torch import nn

    vectors = torch.from_numpy(frames()).flatten(1).unfold(1, CONTEXT * BANDS, BANDS).flatten(0, 1)
    sizes, layers = [640, 128, 128, 128, 128, 8, 128, 128, 128, 128], []
    for inputs, units in itertools.pairwise(sizes):
        layers += [nn.Linear(inputs, units), nn.BatchNorm1d(units), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Linear(128, 640))
    optimizer = torch.optim.Adam(model.parameters())

    def epoch() -> int:
        loader = torch.utils.data.DataLoader(vectors, BATCH, shuffle=True, drop_last=True)
        sliced = (vectors[rows] for rows in torch.randperm(len(vectors)).split(BATCH)[: len(loader)])
        for batch in loader if through_loader else sliced:
            optimizer.zero_grad()
            nn.functional.mse_loss(model(batch), batch).backward()
            optimizer.step()
        return sum(weight.numel() for weight in model.parameters())

    return epoch


def take(number: int) -> np.ndarray:
    return class_sound(3, 10.5, 16_000, np.random.default_rng(number))[0]


def report() -> None:
    seconds, parameters = timed(ours)
    for name, through_loader in (("PyTorch, DataLoader", True), ("PyTorch, sliced batches", False)):
        peer_seconds, peer_parameters = timed(with_torch, through_loader, calls=2)
        assert parameters == peer_parameters, "the two networks differ"
        show("Task 2 baseline epoch, 900 clips", seconds, name, peer_seconds, 3)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "machines")
        write_machine(root / "0", take, take, Recipe(duration=10, test=5), [0])
        for count in (2, 8):
            for number in range(len(list(root.iterdir())), count):
                shutil.copytree(root / "0", root / str(number), copy_function=os.link)
            command = (
                "task2",
                "run",
                "--system",
                "baseline",
                "--data",
                root,
                "--out",
                f"{scratch}/run{count}",
            )
            megabytes = measure(*DCASE, *command, "--set", "training.epochs=1", repeats=1).megabytes
            print(f"task2 run, {count} machines of 1,000 clips: {megabytes:.0f} MB at most")
