"""What a system hears: consecutive windows of each recording, the last one filled with silence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from common.audio.reading import load
from common.data.clips import Clip
from common.features.cache import Rows, cached_rows
from common.features.extract import EXTRACTOR_VERSION, extract
from common.parallel import parallel_map
from task3_seld.labels import FRAMES_A_SECOND
from task3_seld.settings import Localizer


def label_frames(clip: Clip) -> int:
    return math.ceil(clip.info.frames * FRAMES_A_SECOND / clip.info.rate)


@dataclass(frozen=True)
class Windows:
    """For each window, its clip and its first label frame."""

    system: Localizer
    places: list[tuple[Clip, int]]

    @classmethod
    def of(cls, system: Localizer, clips: Sequence[Clip]) -> "Windows":
        return cls(
            system, [(c, first) for c in clips for first in range(0, label_frames(c), system.label_frames)]
        )

    def cached(self) -> Rows:
        recipe = {
            "version": EXTRACTOR_VERSION,
            "features": self.system.features.plain(),
            "label_frames": self.system.label_frames,
            "channels": self.places[0][0].info.channels,
        }
        return cached_rows(recipe, [f"{clip.digest}@{first}" for clip, first in self.places], self.image)

    def batches(self, size: int) -> Iterator[np.ndarray]:
        """Cached, unless the clips were not fingerprinted because they are seen once."""
        if self.places[0][0].digest:
            yield from self.cached().batches(size)
            return
        images = parallel_map(self.image, range(len(self.places)))
        while batch := list(islice(images, size)):
            yield np.stack(batch)

    def image(self, window: int) -> np.ndarray:
        """In half precision, which halves the cache and moves a level by 0.03 dB at most."""
        (clip, first), frames = self.places[window], self.system.label_frames
        start, length = (round(count * clip.info.rate / FRAMES_A_SECOND) for count in (first, frames))
        signal, rate = load(clip.path, min(start, clip.info.frames - 1), length)
        image = extract(np.pad(signal, ((0, 0), (0, length - signal.shape[1]))), rate, self.system.features)
        return image.take(np.arange(frames * self.system.time_pool), axis=1, mode="clip").astype(np.float16)
