"""Channel swapping: turning and mirroring a scene by rearranging its features, and its labels to match."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from common.features.settings import Spatial
from common.features.spatial import PAIRS, metres_a_radian
from task3_seld.geometry import CAPSULES, FOA, FOA_AXES, MIC


@dataclass(frozen=True)
class Swap:
    """A source at `v` moves to `matrix @ v` if channel `n` becomes `signs[n]` times channel `sources[n]`."""

    matrix: np.ndarray
    sources: np.ndarray
    signs: np.ndarray

    def of_features(self, image: np.ndarray, settings: Spatial) -> np.ndarray:
        """The features (bands, frames, planes) that the swapped channels would give."""
        count, sources = len(self.sources), self.sources
        mixing = np.zeros((image.shape[2],) * 2, np.float32)
        mixing[sources, np.arange(count)] = 1
        if settings.cue.startswith("intensity"):
            axes = FOA_AXES if settings.cue == "intensity" else [0, 1, 2]
            mixing[count:, count:] = self.matrix[np.ix_(axes, axes)].T
        elif settings.cue == "balance":
            mixing[count, count] = self.matrix[1, 1]
        elif settings.cue == "salsa-lite":
            against_first = np.eye(count)[1:]
            mixing[count:, count:] = against_first[:, sources[1:]] - against_first[:, sources[:1]]
        elif settings.cue == "gcc":
            for plane, pair in enumerate(PAIRS, count):
                mixing[count + PAIRS.index(tuple(sorted(sources[list(pair)]))), plane] = 1
        swapped = image @ mixing
        if settings.cue == "salsa-lite":
            turn = 2 * np.pi * metres_a_radian(settings.sample_rate, settings)[:, None, None]
            phases = swapped[: len(turn), :, count:]
            phases -= turn * np.round(phases / turn)
        elif settings.cue == "gcc":
            # A reversed pair has its lags mirrored. Of an even number, the first has no mirror image.
            planes = [plane for plane, (a, b) in enumerate(PAIRS, count) if sources[a] > sources[b]]
            mirrored = swapped[1 - len(image) % 2 :]
            mirrored[:, :, planes] = mirrored[::-1, :, planes]
        return swapped


@functools.cache
def swaps(format_: str) -> list[Swap]:
    """All that keep the vertical axis: 16 for FOA, 8 for MIC and 2 for stereo. The first changes nothing."""
    matrices = [
        np.eye(3)[order] * signs
        for order in ([0, 1, 2], [1, 0, 2])
        for signs in itertools.product((1, -1), repeat=3)
    ]
    if format_ == FOA:
        mixings = [matrix[np.ix_(FOA_AXES, FOA_AXES)] for matrix in matrices]
        return [
            Swap(matrix, np.r_[0, 1 + np.abs(mixing).argmax(axis=1)], np.r_[1, mixing.sum(axis=1)])
            for matrix, mixing in zip(matrices, mixings, strict=True)
        ]
    if format_ == MIC:
        likeness = [CAPSULES @ matrix @ CAPSULES.T for matrix in matrices]
        return [
            Swap(matrix, each.argmax(axis=1), np.ones(4))
            for matrix, each in zip(matrices, likeness, strict=True)
            if np.allclose(each.max(axis=1), 1)
        ]
    return [Swap(np.diag([1.0, sign, 1]), np.arange(2)[::sign], np.ones(2)) for sign in (1, -1)]
