"""From a signal to a feature image of shape (bands, frames, planes)."""

import numpy as np

from common.audio.reading import resample, to_mono
from common.errors import DcaseError
from common.features.settings import (
    Beats,
    FrontEnd,
    Gammatone,
    LogMel,
    Spatial,
    Waveform,
    channel_problem,
    planes,
)

# Part of every cache key: raise it when a change alters what any front end computes.
EXTRACTOR_VERSION = 1


def extract(signal: np.ndarray, rate: int, settings: FrontEnd) -> np.ndarray:
    """Features of a float32 (channels, samples) signal, resampled first if the settings name a rate."""
    if problem := channel_problem(settings, len(signal)):
        raise DcaseError(problem)
    new_rate, letters = settings.sample_rate or rate, planes(settings)
    if isinstance(settings, Spatial):
        from common.features.spatial import spatial

        return spatial([resample(samples, rate, new_rate) for samples in signal], new_rate, settings)
    images: list[np.ndarray] = []
    if letters.startswith("hp") and isinstance(settings, LogMel):
        from common.features.hpss import harmonic_percussive

        images += harmonic_percussive(resample(to_mono(signal), rate, new_rate), new_rate, settings)
    sources = (_source(signal, letter) for letter in letters.removeprefix("hp")) if letters else signal
    images += [_image(resample(samples, rate, new_rate), new_rate, settings) for samples in sources]
    return np.stack([image.T for image in images], axis=-1)


def _source(signal: np.ndarray, letter: str) -> np.ndarray:
    if letter == "m":
        return to_mono(signal)
    return signal[0] - signal[1] if letter == "d" else signal["lr".index(letter)]


def _image(samples: np.ndarray, rate: int, settings: FrontEnd) -> np.ndarray:
    if isinstance(settings, Waveform):
        return _normalised(samples, settings.normalisation)[:, None]
    # Each front end loads libraries that the others do not need.
    if isinstance(settings, LogMel):
        from common.features.mel import log_mel

        return log_mel(samples, rate, settings)
    if isinstance(settings, Gammatone):
        from common.features.gammatone import gammatone

        return gammatone(samples, rate, settings)
    if isinstance(settings, Beats):
        from common.features import beats

        return beats.embed(samples, settings)
    from common.features import yamnet

    return yamnet.embed(samples, settings)


def _normalised(samples: np.ndarray, normalisation: str) -> np.ndarray:
    if normalisation == "none":
        return samples
    if normalisation == "standard":
        samples = samples - samples.mean()
    return samples / ((samples.std() if normalisation == "standard" else np.abs(samples).max()) or 1)
