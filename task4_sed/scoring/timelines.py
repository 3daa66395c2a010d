"""Events and frame scores of many clips, as flat arrays. Clips and classes are numbers; times are seconds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# A metric's figures when each clip counts a whole number of times. `value` is the headline.
Figures = dict[str, float | np.ndarray]
Metric = Callable[[np.ndarray], Figures]


@dataclass(frozen=True)
class Events:
    """`shape` is (clips, classes); a cell is one class in one clip."""

    shape: tuple[int, int]
    clip: np.ndarray
    label: np.ndarray
    onset: np.ndarray
    offset: np.ndarray

    def __len__(self) -> int:
        return len(self.clip)

    def __getitem__(self, rows: np.ndarray) -> "Events":
        return Events(self.shape, self.clip[rows], self.label[rows], self.onset[rows], self.offset[rows])

    @cached_property
    def cell(self) -> np.ndarray:
        return self.clip * self.shape[1] + self.label

    def per_cell(self, amounts: np.ndarray | None = None) -> np.ndarray:
        """The number of events, or the sum of their `amounts`, shape (clips, classes)."""
        return np.bincount(self.cell, amounts, self.shape[0] * self.shape[1]).reshape(self.shape)

    def bounds(self) -> np.ndarray:
        """Of merged events: cell `n` has those from `bounds[n]` up to `bounds[n + 1]`."""
        return np.r_[0, np.cumsum(self.per_cell())]

    def merged(self, *, touching: bool = True) -> "Events":
        """Sorted by cell and onset, with overlapping events of a cell joined and empty ones dropped."""
        events = self[self.offset > self.onset]
        count = len(events)
        times, steps = np.r_[events.onset, events.offset], np.repeat([1, -1], count)
        order = np.lexsort((-steps if touching else steps, times, np.tile(events.cell, 2)))
        depth = np.cumsum(steps[order])
        starts, ends = order[(depth == 1) & (steps[order] == 1)], order[depth == 0]
        return Events(self.shape, events.clip[starts], events.label[starts], times[starts], times[ends])


@dataclass(frozen=True)
class FrameScores:
    """Clip `n` has the frames from `bounds[n]` up to `bounds[n + 1]`; `values` is (classes, frames)."""

    bounds: np.ndarray
    onset: np.ndarray
    offset: np.ndarray
    values: np.ndarray

    @classmethod
    def of_clips(cls, clips: list[np.ndarray]) -> "FrameScores":
        """From one array a clip, with the columns onset, offset and a score for each class."""
        columns = np.ascontiguousarray(np.concatenate(clips).T, np.float64)
        return cls(np.r_[0, np.cumsum([len(clip) for clip in clips])], columns[0], columns[1], columns[2:])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bounds) - 1, len(self.values)

    @cached_property
    def clip(self) -> np.ndarray:
        return np.repeat(np.arange(self.shape[0]), np.diff(self.bounds))

    def by_clip(self) -> list[np.ndarray]:
        """The arrays that `of_clips` takes."""
        return np.split(np.vstack([self.onset, self.offset, self.values]).T, self.bounds[1:-1])

    def detections(self, threshold: float) -> Events:
        """The runs of frames that score strictly above the threshold."""
        active = self.values > threshold
        joined = np.zeros((len(active), active.shape[1] + 1), bool)
        joined[:, 1:-1] = active[:, 1:] & active[:, :-1]
        joined[:, self.bounds] = False
        labels, firsts = np.nonzero(active & ~joined[:, :-1])
        _, lasts = np.nonzero(active & ~joined[:, 1:])
        return Events(self.shape, self.clip[firsts], labels, self.onset[firsts], self.offset[lasts])


def spread(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (row, position) with starts[row] <= position < stops[row]."""
    lengths = np.maximum(stops - starts, 0)
    rows = np.repeat(np.arange(len(starts)), lengths)
    return rows, np.arange(len(rows)) + (starts - np.cumsum(lengths) + lengths)[rows]
