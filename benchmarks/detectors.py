"""A mean teacher step of each Task 4 network, at full size with embeddings, against eager PyTorch."""

import os
import resource
from unittest import mock

import numpy as np

from benchmarks.timing import Work, show, timed
from benchmarks.training import KEEP_FREED_MEMORY
from task4_sed.editions import EDITIONS
from task4_sed.systems import systems

SYSTEMS, CLASSES, SHAPES = systems(EDITIONS["2024"]), 27, [(128, 626, 1), (156, 768)]
# PyTorch's four convolutions would not fit a batch of 60 into memory.
CLIPS, TARGETS = 12, {"fdy-sct": 3, "fdy-boxes": 3, "baseline": 2}


def batch(clips: int) -> tuple[list[np.ndarray], np.ndarray]:
    rng = np.random.default_rng(0)
    targets = (rng.random((clips, 156, CLASSES)) < 0.01).astype(np.float32)
    return [rng.standard_normal((clips, *shape), np.float32) for shape in SHAPES], targets


def ours(name: str, clips: int) -> Work:
    from common.training.trainer import compile_for_training
    from task4_sed.mean_teacher import MeanTeacher
    from task4_sed.networks import build_crnn

    system, (inputs, frames), ones = SYSTEMS[name], batch(clips), np.ones(clips, np.float32)
    student = build_crnn(system.network, SHAPES, CLASSES, auxiliary=bool(system.losses.self_consistency))
    model = MeanTeacher(student, build_crnn(system.network, SHAPES, CLASSES), CLASSES, system.losses, 1)
    compile_for_training(model, None, system.training, system.training.clip_norm)
    targets = {"frames": frames, "clips": frames.max(axis=1), "valid": np.ones((clips, CLASSES), np.float32)}
    targets |= dict.fromkeys(("strong", "weak", "consistent"), ones)

    def step() -> tuple[int, float]:
        model.train_on_batch({"student": inputs}, targets)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        return sum(int(np.prod(weight.shape)) for weight in student.trainable_weights), peak

    return step


def with_torch(name: str) -> Work:
    import torch

    from benchmarks.torch_detector import Network, mean_teacher_step

    system, ((images, embeddings), targets) = SYSTEMS[name], batch(CLIPS)
    student = Network(system.network, CLASSES, auxiliary=bool(system.losses.self_consistency))
    tensors = [torch.from_numpy(each) for each in (images.transpose(0, 3, 1, 2).copy(), embeddings, targets)]
    train = mean_teacher_step(student)

    def step() -> int:
        train(*tensors)
        return sum(weight.numel() for weight in student.parameters())

    return step


def report() -> None:
    for name, target in TARGETS.items():
        title = f"{name} step, batch of {CLIPS}"
        (seconds, (parameters, _)), (peer_seconds, peer_parameters) = (
            timed(ours, name, CLIPS),
            timed(with_torch, name),
        )
        assert parameters == peer_parameters, "the two networks differ"
        show(title, seconds, "PyTorch", peer_seconds, target)
        with mock.patch.dict(os.environ, KEEP_FREED_MEMORY):
            show(title, seconds, "PyTorch, malloc tuned", timed(with_torch, name)[0], None)
    seconds, (_, peak) = timed(ours, "fdy-sct", 60, calls=1)
    print(f"fdy-sct step, batch of 60: {seconds:.1f} s, {peak:.1f} GB at most (target 20 GB)")
