"""Pairing the references and estimates of each class in each frame, for the least total angle."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from task3_seld.geometry import folded
from task3_seld.labels import Labels

_MOST_PAIRINGS_TRIED = 24
_TIE = 1e-9
# The official scorers add this to a vector's squared length.
_PADDING = 1e-10


class Pairs(NamedTuple):
    """`rank` is the reference's place among those of its cell; `reference` and `estimate` are rows."""

    cell: np.ndarray
    rank: np.ndarray
    reference: np.ndarray
    estimate: np.ndarray
    angle: np.ndarray


def angle_between(rows: Labels, kind: str) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Degrees between two arrays of row numbers, with the arithmetic of this kind of official scorer."""
    if kind == "folded":
        front = folded(rows.azimuth)
        return lambda first, second: np.abs(front[first] - front[second])
    azimuth, elevation = rows.azimuth * np.pi / 180, rows.elevation * np.pi / 180
    height, level = np.sin(elevation), np.cos(elevation)
    if kind != "polar":
        length = rows.length if kind == "vectors" else 1
        height, level = (part * length / np.sqrt(length**2 + _PADDING) for part in (height, level))

    def between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        cosine = height[first] * height[second] + level[first] * level[second] * np.cos(
            azimuth[first] - azimuth[second]
        )
        return np.arccos(np.clip(cosine, -1, 1)) * 180 / np.pi

    return between


def match(
    order: np.ndarray,
    starts: np.ndarray,
    references: np.ndarray,
    estimates: np.ndarray,
    between: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Pairs:
    """From `starts[cell]` on, `order` lists a cell's `references[cell]` rows and then its estimates."""
    base = int(estimates.max(initial=0)) + 1
    shapes, found = (references * base + estimates) * (estimates > 0), [Pairs(*np.zeros((5, 0), np.int64))]
    for shape in np.flatnonzero(np.bincount(shapes)):
        if shape < base:
            continue
        cells, (height, width) = np.flatnonzero(shapes == shape), divmod(int(shape), base)
        rows = order[starts[cells, None] + np.arange(height + width)]
        costs = between(rows[:, :height, None], rows[:, None, height:])
        (ranks, columns), each = cheapest(costs), np.arange(len(cells))[:, None]
        own = (
            np.broadcast_to(cells[:, None], ranks.shape),
            ranks,
            rows[each, ranks],
            rows[each, height + columns],
        )
        found.append(Pairs(*(part.ravel() for part in (*own, costs[each, ranks, columns]))))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def cheapest(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns that SciPy assigns in each matrix. Only ties and large matrices need it."""
    count, height, width = costs.shape
    size = min(height, width)
    chosen, unclear = np.zeros((2, count, size), np.int64), np.ones(count, bool)
    if math.perm(max(height, width), size) <= _MOST_PAIRINGS_TRIED:
        picks = np.array(list(itertools.permutations(range(max(height, width)), size)))
        pairings = np.stack(
            [np.broadcast_to(np.arange(size), picks.shape), picks][:: 1 if height <= width else -1]
        )
        totals = costs[:, pairings[0], pairings[1]].sum(axis=2)
        chosen = pairings[:, totals.argmin(axis=1)]
        # Of equal costs in a single row or column, SciPy takes the first as well.
        unclear = (size > 1) & ((totals <= totals.min(axis=1, keepdims=True) + _TIE).sum(axis=1) > 1)
    if unclear.any():
        from scipy.optimize import linear_sum_assignment

        chosen[:, unclear] = np.array([linear_sum_assignment(each) for each in costs[unclear]]).transpose(
            1, 0, 2
        )
    return chosen[0], chosen[1]
