"""Change-point sound event bounding boxes (cSEBB; Ebbers, Germain, Wichern and Le Roux, 2024).

Each event's extent is fixed first and gets one confidence, so that a threshold decides only whether the
event is kept and no longer moves its edges.
"""

import numba
import numpy as np

_RATIO_OFFSET = 1e-3
# Smaller changes are rounding in the running sums.
_FLAT = 1e-12


def boxed(
    scores: np.ndarray, bounds: np.ndarray, half_window: int, absolute: float, relative: float
) -> np.ndarray:
    """One class's frame scores, of clips that start at `bounds`, as each box's mean inside it and 0 outside.

    A gap is closed if it lies less than `absolute` below, and less than `relative` times below, the peaks
    on both sides. A limit of infinity does not count.
    """
    out = np.zeros(len(scores), np.float32)
    _fill(
        np.ascontiguousarray(scores, np.float64), bounds, half_window, float(absolute), float(relative), out
    )
    return out


@numba.njit(cache=True, nogil=True)
def _fill(
    scores: np.ndarray, bounds: np.ndarray, half: int, absolute: float, relative: float, out: np.ndarray
) -> None:
    for clip in range(len(bounds) - 1):
        own, target = scores[bounds[clip] : bounds[clip + 1]], out[bounds[clip] : bounds[clip + 1]]
        edges, start = _tentative_edges(own, half), 0
        for event in range(0, len(edges), 2):
            if event + 2 < len(edges):
                peak = max(
                    own[edges[event] : edges[event + 1]].max(), own[edges[event + 2] : edges[event + 3]].max()
                )
                floor = own[edges[event + 1] : edges[event + 2]].min()
                if peak - floor < absolute and peak + _RATIO_OFFSET < relative * (floor + _RATIO_OFFSET):
                    continue
            target[edges[start] : edges[event + 1]] = own[edges[start] : edges[event + 1]].mean()
            start = event + 2


@numba.njit(cache=True, nogil=True)
def _tentative_edges(scores: np.ndarray, half: int) -> np.ndarray:
    """Onsets and offsets in turn: the maxima and minima of the change signal over frame boundaries."""
    count = len(scores)
    sums = np.concatenate((np.zeros(1), np.cumsum(scores)))
    change = np.empty(count + 1)
    for at in range(count + 1):
        change[at] = sums[min(at + half, count)] - 2 * sums[at] + sums[max(at - half, 0)]
    edges, found, level_since = np.empty(count + 2, np.int64), 0, 0
    for at in range(count):
        slope = change[at + 1] - change[at]
        if abs(slope) > _FLAT:
            if (slope < 0) == (found % 2 == 0):
                edges[found] = (level_since + at) // 2
                found += 1
            level_since = at + 1
    if found % 2:
        edges[found] = count
        found += 1
    return edges[:found]
