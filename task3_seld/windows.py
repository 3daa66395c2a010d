"""What a system hears: consecutive windows of each recording, the last one filled with silence."""

import math
from collections.abc import Sequence

import numpy as np

from common.audio.reading import load
from common.data.clips import Clip
from common.features.extract import extract
from common.features.rows import Rows
from common.features.windows import ClipWindows
from task3_seld.labels import FRAMES_A_SECOND
from task3_seld.settings import Localizer


def label_frames(clip: Clip) -> int:
    return math.ceil(clip.info.frames * FRAMES_A_SECOND / clip.info.rate)


class Windows(ClipWindows[Localizer]):
    """Starts are label frames."""

    @classmethod
    def of(cls, system: Localizer, clips: Sequence[Clip]) -> "Windows":
        return cls.covering(system, clips, lambda clip: range(0, label_frames(clip), system.label_frames))

    def rows(self) -> Rows:
        recipe = {
            "features": self.system.features.plain(),
            "label_frames": self.system.label_frames,
            "channels": self.clips[0].info.channels,
        }
        return self.rows_of(recipe, self.image)

    def image(self, window: int) -> np.ndarray:
        """In half precision, which halves the cache and moves a level by 0.03 dB at most."""
        clip, first, frames = self.clip(window), self.starts[window], self.system.label_frames
        start, length = (round(count * clip.info.rate / FRAMES_A_SECOND) for count in (first, frames))
        signal, rate = load(clip.path, min(start, clip.info.frames - 1), length)
        image = extract(np.pad(signal, ((0, 0), (0, length - signal.shape[1]))), rate, self.system.features)
        return image.take(np.arange(frames * self.system.time_pool), axis=1, mode="clip").astype(np.float16)
