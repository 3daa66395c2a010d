"""Templates of sounds, and their normalised cross-correlation over time with other audio."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LONGEST_FRAMES = 64
_MARGIN_FRAMES = 3
# Templates of one length share their windows, so lengths come in steps.
_LENGTH_STEP = 8
_ENERGY_CUT, _NEARLY = 0.005, 0.9
# A faint sound shows few of its peaks, which lowers its correlation even with itself. Below this norm the
# score is raised to make up for it, until there is too little left to trust.
_CLEAR_NORM, _FAINTNESS_POWER, _LARGEST_BOOST, _FAINTEST_NORM = 28, 0.3, 1.6, 3


@dataclass(frozen=True)
class Template:
    """`image` is (frames, bands), centred in each band and of unit norm. The sound fills the frames of `span`
    in it, and starts at frame `start` of the recording."""

    image: np.ndarray
    span: tuple[int, int]
    start: int
    clarity: float

    @property
    def frames(self) -> slice:
        """The sound's, in the recording."""
        return slice(self.start, self.start + self.span[1] - self.span[0])

    @classmethod
    def of(cls, salience: np.ndarray) -> "Template":
        """Of the recording's richest four seconds."""
        energy = np.square(salience).sum(axis=1)
        longest = min(LONGEST_FRAMES - 2 * _MARGIN_FRAMES, len(energy))
        totals = np.convolve(energy, np.ones(longest), "valid")
        # Of a long sound that stays as rich, the beginning is the part to know it by.
        start = int((totals >= totals.max() * (_NEARLY if len(energy) > LONGEST_FRAMES else 1)).argmax())
        shares = np.cumsum(energy[start : start + longest])
        first, last = start + np.searchsorted(shares, shares[-1] * np.array([_ENERGY_CUT, 1 - _ENERGY_CUT]))
        count = int(last - first + 1)
        length = -(-(count + 2 * _MARGIN_FRAMES) // _LENGTH_STEP) * _LENGTH_STEP
        lead = (length - count) // 2
        image = np.pad(salience, ((length, length), (0, 0)))[first + length - lead :][:length]
        image = image - image.mean(axis=0)
        norm = float(np.linalg.norm(image))
        return cls(image / max(norm, 1e-9), (lead, lead + count), int(first), norm)


class Bank:
    """Templates, ready to be compared with any audio."""

    def __init__(self, templates: Sequence[Template]) -> None:
        self.count, groups = len(templates), defaultdict(list)
        for number, template in enumerate(templates):
            groups[len(template.image)].append(number)
        self._groups = [
            (
                length,
                numbers,
                np.stack(
                    [templates[n].image.ravel() * _boost(templates[n].clarity) for n in numbers], 1
                ).astype(np.float32),
            )
            for length, numbers in groups.items()
        ]

    def latest(self, salience: np.ndarray, frames: int) -> np.ndarray:
        """Scores (frames, templates) of the windows that end in each of the last `frames` frames."""
        scores = np.empty((frames, self.count), np.float32)
        for length, numbers, matrix in self._groups:
            scores[:, numbers] = _correlations(salience[-(frames + length - 1) :], length, matrix)
        return scores

    def best(self, salience: np.ndarray) -> np.ndarray:
        """Each template's score where it fits a clip best; up to half of it may hang over either end."""
        scores = np.empty(self.count, np.float32)
        for length, numbers, matrix in self._groups:
            padded = np.pad(salience, ((length // 2, length // 2), (0, 0)))
            scores[numbers] = _correlations(padded, length, matrix).max(axis=0)
        return scores


def _boost(norms: np.ndarray | float) -> np.ndarray:
    return np.clip((_CLEAR_NORM / np.maximum(norms, 1e-9)) ** _FAINTNESS_POWER, 1, _LARGEST_BOOST)


def _correlations(salience: np.ndarray, length: int, matrix: np.ndarray) -> np.ndarray:
    """(windows, templates). Templates are centred already, so the windows need be only for their norm."""
    windows = sliding_window_view(salience.ravel(), length * salience.shape[1])[:: salience.shape[1]]
    sums = np.cumsum(np.pad(salience, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
    squares = np.convolve(np.square(salience).sum(axis=1, dtype=np.float64), np.ones(length), "valid")
    norms = np.sqrt(np.maximum(squares - np.square(sums[length:] - sums[:-length]).sum(axis=1) / length, 0))
    return (
        np.ascontiguousarray(windows) @ matrix * (_boost(norms) / np.maximum(norms, _FAINTEST_NORM))[:, None]
    )
