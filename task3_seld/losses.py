"""The losses. Targets and outputs are (clips, frames, tracks, components, classes)."""

import itertools
from typing import Any

import numpy as np

from common.networks.backend import ops
from task3_seld.settings import Loss
from task3_seld.tracks import TRACKS

_DIRECTION_WEIGHT_IN_2020 = 1000
# Each way to give the tracks a source each such that all of the first one, two or three sources appear.
_FILLINGS = [
    each for each in itertools.product(range(TRACKS), repeat=TRACKS) if len(set(each)) == max(each) + 1
]


def loss(settings: Loss, axes: int, wanted: Any, given: Any) -> Any:
    active = ops.cast(ops.sum(ops.square(wanted[:, :, :, :axes]), axis=3) > 0.5, given.dtype)
    if settings.kind == "two-heads":
        return _two_heads(wanted, given, active)
    total = _adpit(settings, axes, wanted, given, active)
    if settings.activity:
        lengths = ops.sqrt(ops.mean(ops.sum(ops.square(given[:, :, :, :axes]), axis=3), axis=2) + 1e-12)
        total += settings.activity * ops.mean(ops.binary_crossentropy(active[:, :, 0], lengths))
    return total


def _two_heads(wanted: Any, given: Any, active: Any) -> Any:
    """As officially, the last source of a class wins, and the root is taken before dividing."""
    is_last = active - ops.pad(active[:, :, 1:], ((0, 0), (0, 0), (0, 1), (0, 0)))
    direction, present = ops.sum(wanted * is_last[:, :, :, None], axis=2), active[:, :, :1]
    squares = ops.sum(ops.square(given[:, :, 0, :-1] - direction) * present)
    error = ops.sqrt(squares + 1e-12) / ops.maximum(direction.shape[2] * ops.sum(present), 1)
    entropy = ops.binary_crossentropy(present, given[:, :, :, -1], from_logits=True)
    return ops.mean(entropy) + _DIRECTION_WEIGHT_IN_2020 * error


def _adpit(settings: Loss, axes: int, wanted: Any, given: Any, active: Any) -> Any:
    """The least mean squared error over the fillings, each summed from the costs of a track for a source."""
    errors = given[:, :, :, None] - wanted[:, :, None]
    costs = ops.sum(ops.square(errors[..., :axes, :]), axis=4)
    if wanted.shape[3] > axes:
        weights = 1.0
        if settings.relative_distance:
            weights = (
                settings.relative_distance * active / ops.maximum(ops.square(wanted[:, :, :, axes]), 0.1)
            )[:, :, None]
        costs += weights * ops.square(errors[..., axes, :])
    choices = np.eye(TRACKS, dtype=np.float32)[np.array(_FILLINGS)] / (TRACKS * wanted.shape[3])
    by_filling = ops.einsum("bftsc,pts->bfcp", costs, choices)
    fits = (
        ops.maximum(ops.sum(active, axis=2), 1)[..., None] == np.max(_FILLINGS, axis=1).astype(np.float32) + 1
    )
    return ops.mean(ops.min(ops.where(fits, by_filling, 1e9), axis=3))
