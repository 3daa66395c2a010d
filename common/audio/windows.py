"""Covering a recording with windows of one length."""

import math
from collections.abc import Sequence

import numpy as np

# A clip may overhang its last window by this share of a window without getting another.
_OVERHANG = 0.1


def window_starts(frames: int, length: int) -> list[int]:
    """Spread evenly, from the start to the end."""
    count = max(1, math.ceil(frames / length - _OVERHANG))
    return [window * (frames - length) // max(1, count - 1) for window in range(count)]


def mean_by_owner(rows: np.ndarray, owners: Sequence[int]) -> np.ndarray:
    """The mean of each clip's rows. `owners` gives each row's clip, and rises."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    return np.add.reduceat(rows.astype(np.float64), firsts) / np.bincount(owners)[:, None]
