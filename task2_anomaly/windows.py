"""What a detector hears: windows of one length, from one channel of each clip."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from common.audio.reading import load, resample
from common.audio.windows import mean_by_owner, window_starts
from common.data.clips import Clip
from common.features.cache import Rows, cached_rows
from common.features.extract import EXTRACTOR_VERSION
from common.parallel import parallel_map
from task2_anomaly.names import TARGET
from task2_anomaly.settings import Detector


@dataclass(frozen=True)
class Windows:
    """For each window, the position of its clip and its first sample."""

    system: Detector
    clips: Sequence[Clip]
    owners: list[int]
    starts: list[int]

    @classmethod
    def of(cls, system: Detector, clips: Sequence[Clip]) -> "Windows":
        pairs = [
            (owner, start)
            for owner, clip in enumerate(clips)
            for start in window_starts(clip.info.frames, _length(system, clip))
        ]
        return cls(system, clips, [owner for owner, _ in pairs], [start for _, start in pairs])

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def is_target(self) -> np.ndarray:
        """For training clips only: a test clip's domain may not be used."""
        return np.array([clip.fold == TARGET for clip in self.clips])[self.owners]

    def samples(self, window: int, rate: int) -> np.ndarray:
        """As many as the clip has there."""
        clip = self.clips[self.owners[window]]
        signal, own_rate = load(clip.path, self.starts[window], _length(self.system, clip))
        return resample(signal[self.system.channel], own_rate, rate)

    def filled(self, window: int, rate: int) -> np.ndarray:
        """A short clip is repeated to fill its window."""
        return np.resize(self.samples(window, rate), round((self.system.duration or 0) * rate))

    def rows(self, recipe: Mapping[str, Any], compute: Callable[[int], np.ndarray]) -> "Rows | Computed":
        """A row a window: cached, unless the clips were not fingerprinted because they are seen once."""
        if not all(clip.digest for clip in self.clips):
            return Computed(compute)
        keys = [
            f"{self.clips[owner].digest}@{start}"
            for owner, start in zip(self.owners, self.starts, strict=True)
        ]
        shared = {
            "version": EXTRACTOR_VERSION,
            "duration": self.system.duration,
            "channel": self.system.channel,
        }
        return cached_rows({**shared, **recipe}, keys, compute)

    def per_clip(self, scores: np.ndarray) -> np.ndarray:
        return mean_by_owner(scores[:, None], self.owners)[:, 0]


@dataclass(frozen=True)
class Computed:
    compute: Callable[[int], np.ndarray]

    def __getitem__(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.stack(list(parallel_map(self.compute, list(numbers))))


def _length(system: Detector, clip: Clip) -> int:
    assert system.duration, "the duration is settled before any audio is read"
    return round(system.duration * clip.info.rate)
