"""Recognising a sound from one recording of it, with a threshold that this recording alone sets."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from common.audio.rooms import Room, coloured_noise
from common.data.sources import at_level
from osr_fsl import steady
from osr_fsl.protocol import ACCEPTED
from osr_fsl.salience import MEL, RATE, clip_salience
from osr_fsl.templates import Bank, Template

_COPIES, _COPY_SNR, _COPY_RT60 = 6, (0, 20), (0.2, 0.8)
_BASE_THRESHOLD, _COPY_WEIGHT, _LOWEST_THRESHOLD = 0.22, 0.3, 0.32
# Noise alone gives a template of a smaller norm than this.
_DISTINCT_NORM = 5
# A frame counts as heard if it adds this much of the best frame's share to the match.
_HEARD_SHARE = 0.1


@dataclass(frozen=True)
class Shot:
    """A steady sound also has a `spectrum`, by which it is known however long it lasts."""

    template: Template
    threshold: float
    spectrum: np.ndarray | None

    @classmethod
    def of(cls, samples: np.ndarray) -> "Shot":
        """The better a recording matches itself in other rooms and noise, the more a match must score."""
        template, (responses, noises) = Template.of(salience := clip_salience(samples)), _disturbances()
        spectrum = steady.steady_spectrum(salience[template.frames])
        if spectrum is not None and template.clarity < _DISTINCT_NORM:
            return cls(template, math.inf, spectrum)
        # Only the sound and a second on each side, where the noise floor shows.
        first, stop = (frame * MEL.hop_length for frame in (template.frames.start, template.frames.stop))
        samples = samples[max(0, first - RATE) : stop + RATE]
        copies = scipy.fft.irfft(scipy.fft.rfft(samples, noises.shape[1]) * responses, noises.shape[1])
        bank, length = Bank([template]), len(samples)
        scores = [
            bank.best(clip_salience(at_level(copy[:length], RATE, 0) + noise[:length]))[0]
            for copy, noise in zip(copies, noises, strict=True)
        ]
        return cls(
            template,
            max(_BASE_THRESHOLD + _COPY_WEIGHT * float(np.mean(scores)), _LOWEST_THRESHOLD),
            spectrum,
        )

    @property
    def is_distinct(self) -> bool:
        return self.spectrum is not None or self.template.clarity >= _DISTINCT_NORM


class Recogniser:
    """Scores are from 0 to 1, a column a shot, and shifted so that each shot's threshold is `ACCEPTED`."""

    def __init__(self, shots: Sequence[Shot]) -> None:
        self._templates = [shot.template for shot in shots]
        self._bank, self._thresholds = (
            Bank(self._templates),
            np.array([s.threshold for s in shots], np.float32),
        )
        self._spectra = np.stack(
            [np.zeros(MEL.n_mels) if s.spectrum is None else s.spectrum for s in shots], 1
        ).astype(np.float32)

    def best(self, salience: np.ndarray) -> np.ndarray:
        """Of a whole clip."""
        cosines = steady.cosines(np.pad(salience, ((steady.FRAMES, 0), (0, 0))), self._spectra).max(axis=0)
        return self._scores(self._bank.best(salience), cosines)

    def latest(self, salience: np.ndarray, frames: int) -> np.ndarray:
        """Of the windows that end in each of the last `frames` frames."""
        cosines = steady.cosines(salience[-(frames + steady.FRAMES - 1) :], self._spectra)
        return self._scores(self._bank.latest(salience, frames), cosines)

    def heard_frames(self, shot: int, salience: np.ndarray) -> tuple[int, int]:
        """How many frames before the end of `salience` the part that matches the shot starts and stops."""
        image, spectrum = self._templates[shot].image, self._spectra[:, shot]
        if steady.cosines(salience[-steady.FRAMES :], spectrum[:, None])[0, 0] >= steady.THRESHOLD:
            image = np.tile(spectrum, (steady.FRAMES, 1))
        shares = np.maximum(image * salience[-len(image) :], 0).sum(axis=1)
        first, last = np.flatnonzero(shares >= _HEARD_SHARE * shares.max())[[0, -1]].tolist()
        return len(image) - first, len(image) - last - 1

    def _scores(self, correlations: np.ndarray, cosines: np.ndarray) -> np.ndarray:
        # Squashed, not clipped, so that the best of two clear matches stays the best.
        return (
            ACCEPTED
            + np.tanh(2 * np.maximum(correlations - self._thresholds, cosines - steady.THRESHOLD)) / 2
        )


@functools.cache
def _disturbances() -> tuple[np.ndarray, np.ndarray]:
    """The spectra of some rooms' responses, and a noise for each. Fixed, so a recording has one threshold."""
    rng, size = np.random.default_rng(0), 8 * RATE
    rooms = [Room.random((rt60, rt60), rng) for rt60 in rng.permutation(np.linspace(*_COPY_RT60, _COPIES))]
    responses = [scipy.fft.rfft(room.response(room.random_place(rng), RATE, rng), size) for room in rooms]
    noises = [
        coloured_noise(size, RATE, rng) * np.float32(10 ** (-snr / 20))
        for snr in np.linspace(*_COPY_SNR, _COPIES)
    ]
    return np.stack(responses), np.stack(noises)
