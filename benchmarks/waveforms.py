"""A training step of `volterra` against one of `conv1d`."""

import numpy as np

from benchmarks.timing import Work, timed


def step(name: str) -> Work:
    from clip_classification.editions import EDITIONS
    from clip_classification.systems import systems
    from common.networks.backend import keras
    from common.training.trainer import compile_for_training

    system, rng = systems(EDITIONS["speech_commands"])[name], np.random.default_rng(0)
    samples = rng.standard_normal((system.training.batch_size, 1, 8000, 1), np.float32)
    model, targets = system.network.build(samples.shape[1:], 21), rng.integers(21, size=len(samples))
    compile_for_training(model, keras.losses.SparseCategoricalCrossentropy(True), system.training)
    return lambda: float(model.train_on_batch(samples, targets))


def report() -> None:
    plain, quadratic = (timed(step, name, calls=10)[0] for name in ("conv1d", "volterra"))
    verdict = "met" if quadratic <= 1.5 * plain else "MISSED"
    print(f"volterra step {quadratic * 1e3:.0f} ms, conv1d {plain * 1e3:.0f} ms: at most 1.5x {verdict}")
