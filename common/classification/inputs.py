"""What a classifier sees: one image (bands, frames, planes) for each window of a clip."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np

from common.audio.reading import load
from common.audio.windows import mean_by_owner, window_starts
from common.classification.system import Classifier
from common.data.clips import Clip
from common.data.sources import read_source
from common.data.survey import content_digest
from common.errors import DcaseError, raise_all
from common.features.cache import Rows, cached_rows
from common.features.extract import EXTRACTOR_VERSION, extract
from common.features.settings import (
    LOCATION_KEYS,
    Arrays,
    Embedder,
    FrontEnd,
    Gammatone,
    Waveform,
    channel_problem,
)
from common.parallel import parallel_map, try_each

_LONGEST_RESPONSE = 1


@dataclass(frozen=True)
class Windows:
    """For each window, the position of its clip and its first sample."""

    system: Classifier
    clips: Sequence[Clip]
    owners: list[int]
    starts: list[int]

    @classmethod
    def of(cls, system: Classifier, clips: Sequence[Clip]) -> "Windows":
        pairs = [(owner, start) for owner, clip in enumerate(clips) for start in _starts(system, clip)]
        return cls(system, clips, [owner for owner, _ in pairs], [start for _, start in pairs])

    def cached(self) -> Rows:
        system = self.system
        recipe = {
            "version": EXTRACTOR_VERSION,
            "features": system.features.model_dump(mode="json", exclude=LOCATION_KEYS),
            "duration": system.duration,
            "padding": system.padding,
            "frames": system.frames,
            # Rows of one recipe share a shape, which for these two the settings do not fix.
            "shape": self.image(0).shape if _shape_follows_data(system) else None,
        }
        keys = [
            f"{self.clips[owner].digest}@{start}"
            for owner, start in zip(self.owners, self.starts, strict=True)
        ]
        return cached_rows(recipe, keys, self.image)

    def computed(self, batch_size: int) -> Iterator[np.ndarray]:
        """Batches straight from the files, for audio that is seen once."""
        images = parallel_map(self.image, range(len(self.owners)))
        while batch := list(itertools.islice(images, batch_size)):
            yield np.stack(batch)

    def image(self, window: int) -> np.ndarray:
        clip, features = self.clips[self.owners[window]], self.system.features
        if isinstance(features, Arrays):
            return _pooled(_read_embedding(clip.path).T[:, :, None])
        length = _window_length(self.system, clip)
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

    def per_clip(self, scores: np.ndarray) -> np.ndarray:
        """The mean of each clip's windows' scores."""
        return mean_by_owner(scores, self.owners)

    def _filled(self, signal: np.ndarray, length: int) -> np.ndarray:
        if not (short := length - signal.shape[1]):
            return signal
        return np.pad(signal, ((0, 0), (0, short)), "wrap" if self.system.padding == "repeat" else "constant")


def response_curves(features: FrontEnd, clips: Sequence[Clip]) -> np.ndarray:
    """(responses, bands): what each impulse response adds to a logarithmic image, apart from its loudness."""
    from common.audio.rooms import convolved

    rate = features.sample_rate or 48_000
    noise = np.random.default_rng(0).standard_normal(2 * rate, np.float32)

    def levels(samples: np.ndarray) -> np.ndarray:
        plain = features.model_copy(update={"channels": "mono"})
        return extract((samples / np.float32(10 * samples.std()))[None], rate, plain).mean(axis=(1, 2))

    responses = [read_source(clip, rate, _LONGEST_RESPONSE) for clip in clips]
    raise_all(
        "silent impulse responses",
        [str(c.path) for c, own in zip(clips, responses, strict=True) if not own.any()],
    )
    return np.array([levels(convolved(noise, response, len(noise))) for response in responses]) - levels(
        noise
    )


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


def array_clips(features: Arrays, clips: Sequence[Clip]) -> list[Clip]:
    """The clips with their checked .npy files in place of the audio."""
    folder = features.folder
    if folder is None:
        raise DcaseError("name the folder of .npy files with --set features.folder=DIR")
    names = [PurePosixPath(clip.id).with_suffix(".npy") for clip in clips]
    flat = len({name.name for name in names}) == len(names) and (folder / names[0].name).exists()
    paths = [folder / (name.name if flat else name) for name in names]
    check_embeddings(paths)
    return [
        replace(clip, path=path, digest=content_digest(path)) for clip, path in zip(clips, paths, strict=True)
    ]


def check_embeddings(paths: Sequence[Path]) -> None:
    problems: list[str] = []
    sizes = list(try_each(lambda path: (path, _read_embedding(path).shape[1]), paths, problems))
    if sizes:
        usual = Counter(size for _, size in sizes).most_common(1)[0][0]
        problems += [
            f"{path}: {size} values a frame, most have {usual}; arrays are (frames, values)"
            for path, size in sizes
            if size != usual
        ]
    raise_all("unusable embeddings", problems)


def _shape_follows_data(system: Classifier) -> bool:
    return isinstance(system.features, Arrays) or system.features.channels == "each"


def _window_length(system: Classifier, clip: Clip) -> int:
    assert system.duration, "the duration is settled before any audio is read"
    return round(system.duration * clip.info.rate)


def _starts(system: Classifier, clip: Clip) -> list[int]:
    if isinstance(system.features, Arrays):
        return [0]
    return window_starts(clip.info.frames, _window_length(system, clip))


def _pooled(embeddings: np.ndarray) -> np.ndarray:
    """Mean and maximum over time, as two frames."""
    return np.stack([embeddings.mean(axis=1), embeddings.max(axis=1)], axis=1)


def _read_embedding(path: Path) -> np.ndarray:
    if path.suffix != ".npy":
        raise DcaseError(f"{path}: this system takes embeddings as .npy files, not audio")
    try:
        array = np.asarray(np.load(path, allow_pickle=False), np.float32)
    except FileNotFoundError:
        raise DcaseError(f"{path}: no such file") from None
    except (ValueError, TypeError, EOFError):
        raise DcaseError(f"{path}: damaged, or not an .npy file of numbers") from None
    if array.ndim not in (1, 2) or not array.size:
        raise DcaseError(f"{path}: shape {array.shape}, expected (values,) or (frames, values)")
    if not np.isfinite(array).all():
        raise DcaseError(f"{path}: holds NaN or infinite values")
    return np.atleast_2d(array)
