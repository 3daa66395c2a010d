"""What a detector hears: windows of one length, on each clip's grid of output frames (steps)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from common.audio.reading import load
from common.data.clips import Clip
from common.features.extract import extract
from common.features.rows import Rows
from common.features.settings import LOCATION_KEYS, Embedder
from common.features.windows import ClipWindows
from task4_sed.embeddings import StoredEmbeddings, pooled
from task4_sed.parts import WEAK
from task4_sed.settings import Detector, StoredBeats

# So little past a window gets no second one; the last frame is stretched over it.
_OVERHANG_SECONDS = 0.25


def step_count(system: Detector, clip: Clip) -> int:
    steps = max(1, round(clip.seconds / system.step_seconds))
    return min(steps, system.steps) if clip.seconds <= system.duration + _OVERHANG_SECONDS else steps


def window_starts(system: Detector, clip: Clip, *, for_scoring: bool = False) -> list[int]:
    """The first step of each window. For scoring they overlap by half, so that no event is only cut."""
    spare = step_count(system, clip) - system.steps
    if spare <= 0 or (clip.part == WEAK and not for_scoring):
        return [0]
    gaps = math.ceil(spare / max(1, system.steps // (1 + for_scoring)))
    return [window * spare // gaps for window in range(gaps + 1)]


class Windows(ClipWindows[Detector]):
    """Starts are steps. A window's inputs are an image and, if the system has them, embeddings
    (steps, values); both are kept in half precision."""

    @classmethod
    def of(cls, system: Detector, clips: Sequence[Clip], *, for_scoring: bool = False) -> "Windows":
        return cls.covering(system, clips, lambda clip: window_starts(system, clip, for_scoring=for_scoring))

    def key(self, window: int) -> str:
        return f"{self.clip(window).digest}@{self.start_seconds(window):.4f}"

    def start_seconds(self, window: int) -> float:
        """From the start of the file."""
        return self.clip(window).start + self.starts[window] * self.system.step_seconds

    @cached_property
    def cut_clips(self) -> list[Clip]:
        """Each window's clip, with only the events that the window has."""
        times = [np.array([event[1:3] for event in clip.events]).reshape(-1, 2) for clip in self.clips]
        clips = []
        for window, owner in enumerate(self.owners):
            clip, start, (onsets, offsets) = self.clips[owner], self.start_seconds(window), times[owner].T
            inside = np.flatnonzero((offsets > start) & (onsets < start + self.system.duration))
            clips.append(replace(clip, events=tuple(clip.events[n] for n in inside)))
        return clips

    def rows(self) -> list[Rows]:
        system, embeddings = self.system, self.system.embeddings
        recipe = {"windows": "task4", "duration": system.duration}
        images = self.rows_of(recipe | {"features": system.features.plain()}, self.image)
        if not isinstance(embeddings, Embedder):
            return [images]
        recipe |= {
            "features": embeddings.model_dump(mode="json", exclude=LOCATION_KEYS),
            "steps": system.steps,
        }
        folder = embeddings.folder if isinstance(embeddings, StoredBeats) and self.are_cached else None
        with StoredEmbeddings(folder) as stored:

            def embed(window: int) -> np.ndarray:
                tokens = None if self.starts[window] else stored.of(self.clip(window))
                return self.embeddings(window) if tokens is None else pooled(tokens, system.steps)

            return [images, self.rows_of(recipe, embed)]

    def image(self, window: int) -> np.ndarray:
        image = extract(*self._signal(window), self.system.features)
        return image.take(np.arange(self.system.frames), axis=1, mode="clip").astype(np.float16)

    def embeddings(self, window: int) -> np.ndarray:
        assert isinstance(self.system.embeddings, Embedder)
        return pooled(extract(*self._signal(window), self.system.embeddings)[:, :, 0].T, self.system.steps)

    def _signal(self, window: int) -> tuple[np.ndarray, int]:
        clip = self.clip(window)
        length = round(self.system.duration * clip.info.rate)
        signal, rate = load(clip.path, round(self.start_seconds(window) * clip.info.rate), length)
        return np.pad(signal, ((0, 0), (0, length - signal.shape[1]))), rate
