"""What a detector hears: windows of one length, on each clip's grid of output frames (steps)."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from common.audio.reading import load
from common.data.clips import Clip
from common.features.cache import Rows, cached_rows
from common.features.extract import EXTRACTOR_VERSION, extract
from common.features.settings import LOCATION_KEYS, Embedder
from common.parallel import parallel_map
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


@dataclass(frozen=True)
class Windows:
    """For each window, the position of its clip and its first step. Its inputs are an image and, if the
    system has them, embeddings (steps, values); both are kept in half precision."""

    system: Detector
    clips: Sequence[Clip]
    owners: list[int]
    starts: list[int]

    @classmethod
    def of(cls, system: Detector, clips: Sequence[Clip], *, for_scoring: bool = False) -> "Windows":
        starts = [window_starts(system, clip, for_scoring=for_scoring) for clip in clips]
        owners = [owner for owner, own in enumerate(starts) for _ in own]
        return cls(system, clips, owners, list(itertools.chain(*starts)))

    def __len__(self) -> int:
        return len(self.owners)

    def start_seconds(self, window: int) -> float:
        """From the start of the file."""
        return self.clips[self.owners[window]].start + self.starts[window] * self.system.step_seconds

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

    def cached(self) -> list[Rows]:
        system, embeddings = self.system, self.system.embeddings
        keys = [
            f"{self.clips[owner].digest}@{self.start_seconds(window):.4f}"
            for window, owner in enumerate(self.owners)
        ]
        recipe = {"version": EXTRACTOR_VERSION, "windows": "task4", "duration": system.duration}
        rows = [cached_rows(recipe | {"features": system.features.plain()}, keys, self.image)]
        if isinstance(embeddings, Embedder):
            settings = embeddings.model_dump(mode="json", exclude=LOCATION_KEYS)
            with StoredEmbeddings(
                embeddings.folder if isinstance(embeddings, StoredBeats) else None
            ) as stored:

                def embed(window: int) -> np.ndarray:
                    tokens = None if self.starts[window] else stored.of(self.clips[self.owners[window]])
                    return self.embeddings(window) if tokens is None else pooled(tokens, system.steps)

                rows.append(cached_rows(recipe | {"features": settings, "steps": system.steps}, keys, embed))
        return rows

    def computed(self, batch_size: int) -> Iterator[list[np.ndarray]]:
        """Batches straight from the files, for audio that is seen once."""
        makers = [self.image, self.embeddings][: 1 + isinstance(self.system.embeddings, Embedder)]
        inputs = parallel_map(lambda window: [make(window) for make in makers], range(len(self)))
        while batch := list(itertools.islice(inputs, batch_size)):
            yield [np.stack(each) for each in zip(*batch, strict=True)]

    def image(self, window: int) -> np.ndarray:
        image = extract(*self._signal(window), self.system.features)
        return image.take(np.arange(self.system.frames), axis=1, mode="clip").astype(np.float16)

    def embeddings(self, window: int) -> np.ndarray:
        assert isinstance(self.system.embeddings, Embedder)
        return pooled(extract(*self._signal(window), self.system.embeddings)[:, :, 0].T, self.system.steps)

    def _signal(self, window: int) -> tuple[np.ndarray, int]:
        clip = self.clips[self.owners[window]]
        length = round(self.system.duration * clip.info.rate)
        signal, rate = load(clip.path, round(self.start_seconds(window) * clip.info.rate), length)
        return np.pad(signal, ((0, 0), (0, length - signal.shape[1]))), rate
