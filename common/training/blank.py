"""A model that is compiled once and trained many times. XLA never frees what it has compiled."""

from typing import Any

import numpy as np

from common.training.trainer import training_state


class Blank:
    """The state of a compiled model before training, to return to.

    Without `redraw` the model keeps the weights that it was built with, which may be pretrained.
    """

    def __init__(self, model: Any, *, redraw: bool = True) -> None:
        self._redrawn = {id(each) for each in model.variables if redraw and each.name == "kernel"}
        self._values = [(each, np.array(each.numpy())) for each in training_state(model)]

    def restore(self, seed: int) -> None:
        """Kernels are drawn as Keras draws them by default, and dropout gets a new seed."""
        rng = np.random.default_rng(seed)
        for variable, value in self._values:
            if id(variable) in self._redrawn:
                limit = np.sqrt(6 / (np.prod(value.shape[:-2]) * sum(value.shape[-2:])))
                value = (2 * rng.random(value.shape, np.float32) - 1) * np.float32(limit)
            elif variable.name == "seed_generator_state":
                value = np.array([rng.integers(2**31), 0], value.dtype)
            variable.assign(value)
