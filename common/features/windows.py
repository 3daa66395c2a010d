"""Covering clips with windows of one length. Each task's `Windows` adds what its system hears in one."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from common.data.clips import Clip
from common.features.cache import cached_rows
from common.features.extract import EXTRACTOR_VERSION
from common.features.rows import ComputedRows, Rows

System = TypeVar("System")

# A clip may overhang its last window by this share of a window without getting another.
_OVERHANG = 0.1


def evenly_spread(frames: int, length: int) -> list[int]:
    """The first frames of the windows that cover a clip from its start to its end."""
    count = max(1, math.ceil(frames / length - _OVERHANG))
    return [window * (frames - length) // max(1, count - 1) for window in range(count)]


def window_samples(duration: float | None, clip: Clip) -> int:
    assert duration, "the duration is settled before any audio is read"
    return round(duration * clip.info.rate)


@dataclass(frozen=True)
class ClipWindows(Generic[System]):
    """For each window, the position of its clip, and its start in the task's unit."""

    system: System
    clips: Sequence[Clip]
    owners: list[int]
    starts: list[int]

    @classmethod
    def covering(
        cls, system: System, clips: Sequence[Clip], starts_of: Callable[[Clip], Iterable[int]]
    ) -> Self:
        pairs = [(owner, start) for owner, clip in enumerate(clips) for start in starts_of(clip)]
        return cls(system, clips, [owner for owner, _ in pairs], [start for _, start in pairs])

    def __len__(self) -> int:
        return len(self.owners)

    def clip(self, window: int) -> Clip:
        return self.clips[self.owners[window]]

    @property
    def are_cached(self) -> bool:
        """Audio that is heard once, as in `predict`, has no fingerprints."""
        return all(clip.digest for clip in self.clips)

    def key(self, window: int) -> str:
        return f"{self.clip(window).digest}@{self.starts[window]}"

    def rows_of(self, recipe: Mapping[str, Any], compute: Callable[[int], np.ndarray]) -> Rows:
        """A row a window. `recipe` holds all that decides one, apart from its audio."""
        if not self.are_cached:
            return ComputedRows(compute, len(self))
        keys = list(map(self.key, range(len(self))))
        return cached_rows({"version": EXTRACTOR_VERSION, **recipe}, keys, compute)

    def per_clip(self, scores: np.ndarray) -> np.ndarray:
        """The mean of each clip's windows' scores."""
        totals = np.add.reduceat(scores.astype(np.float64), np.flatnonzero(np.diff(self.owners, prepend=-1)))
        return (totals.T / np.bincount(self.owners)).T
