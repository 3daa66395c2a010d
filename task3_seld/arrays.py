"""How each format's channels hear a plane wave, and a diffuse field."""

import functools
from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.special

from common.audio.rooms import SPEED_OF_SOUND
from task3_seld.geometry import CAPSULES, FOA, FOA_AXES, MIC, MIC_RADIUS, unit_vectors

RATE = 24_000
_TAPS = 32
# Enough for the sphere's series to converge at half the rate.
_ORDERS = np.arange(22)[:, None]
_DIFFUSE_DIRECTIONS = 400


@dataclass(frozen=True)
class Array:
    """MIC's capsules sit on a `rigid` sphere, as in the datasets, or else in free air."""

    format: str
    rigid: bool = True

    def filters(self, directions: np.ndarray) -> np.ndarray:
        """(directions, channels, taps) for unit vectors that point at the sources."""
        if self.format == MIC:
            degrees = np.degrees(np.arccos(np.clip(directions @ CAPSULES.T, -1, 1)))
            return _capsule_filters(self.rigid)[np.round(degrees).astype(int)]
        pressure, left = np.ones(len(directions)), directions[:, 1]
        gains = (
            [pressure, *directions.T[FOA_AXES]] if self.format == FOA else [pressure + left, pressure - left]
        )
        return np.stack(gains, axis=1)[:, :, None]

    def diffuse(self, signals: np.ndarray) -> np.ndarray:
        """Unrelated signals, one a channel, mixed so that they seem to come from everywhere."""
        mixing, size = _diffuse_mixing(self), scipy.fft.next_fast_len(signals.shape[1], real=True)
        if len(mixing) == 1:
            return mixing[0] @ signals
        spectra = scipy.fft.rfft(signals, size)
        for own, matrix in zip(np.array_split(spectra, len(mixing), axis=1), mixing, strict=True):
            own[:] = matrix @ own
        return scipy.fft.irfft(spectra, size)[:, : signals.shape[1]]


@functools.cache
def _capsule_filters(rigid: bool) -> np.ndarray:
    """For each whole degree between a capsule and the source."""
    cosines = np.cos(np.radians(np.arange(181)))
    size = 2 * np.pi * np.maximum(scipy.fft.rfftfreq(_TAPS, 1 / RATE), 1) * MIC_RADIUS / SPEED_OF_SOUND
    if rigid:
        slopes = scipy.special.spherical_jn(_ORDERS, size, True) - 1j * scipy.special.spherical_yn(
            _ORDERS, size, True
        )
        modes = 1j ** (_ORDERS - 1) * (2 * _ORDERS + 1) / (size**2 * slopes)
        response = scipy.special.eval_legendre(_ORDERS, cosines).T @ modes
    else:
        response = np.exp(1j * cosines[:, None] * size)
    return np.roll(scipy.fft.irfft(response), _TAPS // 2, axis=1) * np.hanning(_TAPS + 1)[:-1]


@functools.cache
def _diffuse_mixing(array: Array) -> np.ndarray:
    """For each band, the square root of the channels' covariance under waves from all around."""
    steps = np.arange(_DIFFUSE_DIRECTIONS)
    # Turning by the golden angle covers a sphere evenly.
    directions = unit_vectors(137.507764 * steps, np.degrees(np.arcsin((2 * steps + 1) / len(steps) - 1)))
    filters = array.filters(directions)
    responses = scipy.fft.rfft(filters, 256 if array.format == MIC else 1)
    values, vectors = np.linalg.eigh(np.einsum("dcf,dkf->fck", responses, responses.conj()).real / len(steps))
    return (vectors * np.sqrt(np.maximum(values, 0))[:, None] @ vectors.transpose(0, 2, 1)).astype(np.float32)
