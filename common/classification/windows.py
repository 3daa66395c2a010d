"""What a classifier sees: one image (bands, frames, planes) for each window of a clip."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from common.audio.reading import load
from common.classification.arrays import read_embedding
from common.classification.system import Classifier
from common.data.clips import Clip
from common.errors import raise_all
from common.features.extract import extract
from common.features.rows import Rows
from common.features.settings import (
    LOCATION_KEYS,
    Arrays,
    Embedder,
    FrontEnd,
    Gammatone,
    Waveform,
    channel_problem,
)
from common.features.windows import ClipWindows, evenly_spread, window_samples


class Windows(ClipWindows[Classifier]):
    """Starts are samples."""

    @classmethod
    def of(cls, system: Classifier, clips: Sequence[Clip]) -> "Windows":
        if isinstance(system.features, Arrays):
            return cls.covering(system, clips, lambda clip: [0])
        return cls.covering(
            system, clips, lambda clip: evenly_spread(clip.info.frames, window_samples(system.duration, clip))
        )

    def rows(self) -> Rows:
        system = self.system
        recipe = {
            "features": system.features.model_dump(mode="json", exclude=LOCATION_KEYS),
            "duration": system.duration,
            "padding": system.padding,
            "frames": system.frames,
            # Rows of one recipe share a shape, which for these two the settings do not fix.
            "shape": self.image(0).shape if _shape_follows_data(system) else None,
        }
        return self.rows_of(recipe, self.image)

    def image(self, window: int) -> np.ndarray:
        clip, features = self.clip(window), self.system.features
        if isinstance(features, Arrays):
            return _pooled(read_embedding(clip.path).T[:, :, None])
        length = window_samples(self.system.duration, clip)
        signal, rate = load(clip.path, self.starts[window], length)
        if isinstance(features, Waveform):
            # Padded afterwards, so that the silence does not count in the normalisation.
            samples = round((self.system.duration or 0) * features.sample_rate)
            return self._filled(extract(signal, rate, features)[:, :samples, 0], samples)[:, :, None]
        image = extract(self._filled(signal, length), rate, features)
        if isinstance(features, Embedder):
            return _pooled(image)
        new_rate = features.sample_rate or rate
        hop = features.lengths(new_rate)[1] if isinstance(features, Gammatone) else features.hop_length
        # Ten seconds at 20 ms make 500 frames, whether the front end gives 499 or 501.
        frames = self.system.frames or max(1, round((self.system.duration or 0) * new_rate) // hop)
        return image.take(np.arange(frames), axis=1, mode="clip")

    def targets(self, classes: Sequence[str]) -> np.ndarray:
        """(windows, classes). An `unknown` clip matches no class, so its target is all zeros."""
        labels = np.array([clip.label for clip in self.clips])[self.owners]
        return (labels[:, None] == np.array(classes)).astype(np.float32)

    def _filled(self, signal: np.ndarray, length: int) -> np.ndarray:
        if not (short := length - signal.shape[1]):
            return signal
        return np.pad(signal, ((0, 0), (0, short)), "wrap" if self.system.padding == "repeat" else "constant")


def require_channels(features: FrontEnd, clips: Sequence[Clip]) -> None:
    counts = Counter(clip.info.channels for clip in clips)
    causes = {count: channel_problem(features, count) for count in counts}
    if features.channels == "each":
        usual = counts.most_common(1)[0][0]
        causes = {
            count: f"has {count} channels, most clips have {usual}" for count in counts if count != usual
        }
    problems = [f"{clip.path} {cause}" for clip in clips if (cause := causes.get(clip.info.channels))]
    raise_all("wrong number of channels", problems)


def _shape_follows_data(system: Classifier) -> bool:
    return isinstance(system.features, Arrays) or system.features.channels == "each"


def _pooled(embeddings: np.ndarray) -> np.ndarray:
    """Mean and maximum over time, as two frames."""
    return np.stack([embeddings.mean(axis=1), embeddings.max(axis=1)], axis=1)
