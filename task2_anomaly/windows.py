"""What a detector hears: windows of one length, from one channel of each clip."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from common.audio.reading import load, resample
from common.data.clips import Clip
from common.features.rows import Rows
from common.features.windows import ClipWindows, evenly_spread, window_samples
from task2_anomaly.names import TARGET
from task2_anomaly.settings import Detector


class Windows(ClipWindows[Detector]):
    """Starts are samples."""

    @classmethod
    def of(cls, system: Detector, clips: Sequence[Clip]) -> "Windows":
        return cls.covering(
            system, clips, lambda clip: evenly_spread(clip.info.frames, window_samples(system.duration, clip))
        )

    @property
    def is_target(self) -> np.ndarray:
        """For training clips only: a test clip's domain may not be used."""
        return np.array([clip.fold == TARGET for clip in self.clips])[self.owners]

    def samples(self, window: int, rate: int) -> np.ndarray:
        """As many as the clip has there."""
        clip = self.clip(window)
        signal, own_rate = load(clip.path, self.starts[window], window_samples(self.system.duration, clip))
        return resample(signal[self.system.channel], own_rate, rate)

    def filled(self, window: int, rate: int) -> np.ndarray:
        """A short clip is repeated to fill its window."""
        return np.resize(self.samples(window, rate), round((self.system.duration or 0) * rate))

    def rows(self, recipe: Mapping[str, Any], compute: Callable[[int], np.ndarray]) -> Rows:
        return self.rows_of(
            {"duration": self.system.duration, "channel": self.system.channel, **recipe}, compute
        )
