"""Simulated rooms: a box's early reflections by the image method, then a diffuse tail of decaying noise."""

import itertools
from dataclasses import dataclass

import numpy as np
import scipy.fft

SPEED_OF_SOUND = 343.0
# After this long the reflections are too dense to tell apart.
EARLY_SECONDS = 0.05
_CELLS = np.array(list(itertools.product(range(-4, 5), repeat=3)))
_WALL_MARGIN = 0.4
_TAIL_BANDS = (0, 500, 2000, 6000)
# Air and furniture absorb high frequencies sooner.
_DECAY_TIME_OF_BAND = (1.15, 1.0, 0.8, 0.55)


@dataclass(frozen=True)
class Room:
    """Lengths are in metres. `rt60` is the seconds that sound takes to fall by 60 dB."""

    size: np.ndarray
    microphone: np.ndarray
    rt60: float

    @classmethod
    def random(cls, rt60: tuple[float, float], rng: np.random.Generator) -> "Room":
        size = rng.uniform((3, 3, 2.4), (8, 7, 3.2))
        return cls(size, rng.uniform(_WALL_MARGIN, size - _WALL_MARGIN), rng.uniform(*rt60))

    def random_place(self, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(_WALL_MARGIN, self.size - _WALL_MARGIN)

    def reflections(self, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The direct path and each early one: the vector from the microphone to its image, and its gain."""
        vectors = _CELLS * self.size + np.where(_CELLS % 2, self.size - source, source) - self.microphone
        distances = np.maximum(np.linalg.norm(vectors, axis=1), 0.1)
        surface = 2 * self.size @ np.roll(self.size, 1)
        # Eyring's formula, for the amplitude. Its sign alternates, or coinciding images would pile up.
        kept = np.exp(-0.0805 * self.size.prod() / (surface * self.rt60))
        early = np.argsort(distances)[
            : np.count_nonzero(distances < distances.min() + EARLY_SECONDS * SPEED_OF_SOUND)
        ]
        return vectors[early], (-kept) ** np.abs(_CELLS[early]).sum(axis=1) / distances[early]

    def tail(self, rate: int, rng: np.random.Generator, channels: int = 1) -> np.ndarray:
        """The late response, (channels, samples) from the direct sound on, unrelated by channel."""
        length = scipy.fft.next_fast_len(round((EARLY_SECONDS + self.rt60) * rate), real=True)
        time, spectra = np.arange(length) / rate, scipy.fft.rfft(rng.standard_normal((channels, length)))
        band_of_bin = np.searchsorted(_TAIL_BANDS, scipy.fft.rfftfreq(length, 1 / rate), "right") - 1
        tail = np.zeros((channels, length))
        for band, factor in enumerate(_DECAY_TIME_OF_BAND):
            tail += scipy.fft.irfft(spectra * (band_of_bin == band), length) * 1e-3 ** (
                time / (factor * self.rt60)
            )
        # The energy that the images of a lossless box would bring in each sample.
        return (
            tail * (time >= EARLY_SECONDS) * np.sqrt(4 * np.pi * SPEED_OF_SOUND / (self.size.prod() * rate))
        )

    def response(self, source: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
        """To one microphone that hears all directions alike. The direct sound is its first sample."""
        (vectors, gains), response = self.reflections(source), self.tail(rate, rng)[0]
        distances = np.linalg.norm(vectors, axis=1)
        np.add.at(
            response,
            np.round((distances - distances[0]) / SPEED_OF_SOUND * rate)
            .astype(int)
            .clip(max=len(response) - 1),
            gains,
        )
        return response.astype(np.float32)


def convolved(samples: np.ndarray, response: np.ndarray, length: int) -> np.ndarray:
    """The first `length` samples of the convolution along the last axis."""
    size = scipy.fft.next_fast_len(max(length, samples.shape[-1] + response.shape[-1]), real=True)
    return scipy.fft.irfft(scipy.fft.rfft(samples, size) * scipy.fft.rfft(response, size), size)[..., :length]


def coloured_noise(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Of unit power, and between white and brown. The slope starts at 100 Hz, so that it is audible."""
    frequencies = scipy.fft.rfftfreq(length, 1 / rate)
    shape = (np.maximum(frequencies, 100) ** -rng.uniform(0, 1)).astype(np.float32)
    noise = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(length, np.float32)) * shape, length)
    return noise / noise.std()
