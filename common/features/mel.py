"""Mel spectrograms, without ever holding the whole STFT."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from common.console import warn
from common.errors import DcaseError
from common.features.settings import LogMel
from common.features.stft import frame_count, magnitudes, spectra
from common.parallel import parallel_map, workers

_MIN_SPAN, _MAX_SPAN = 128, 1024
_LINEAR_HZ_PER_MEL, _KNEE_MEL, _LOG_STEP = 200 / 3, 15, np.log(6.4) / 27


class Bank(NamedTuple):
    """Triangular filters (bands, bins), and the bins between which each is not zero."""

    weights: np.ndarray
    starts: np.ndarray
    stops: np.ndarray


def log_mel(samples: np.ndarray, rate: int, settings: LogMel) -> np.ndarray:
    """One channel as (frames, bands)."""
    bank = filter_bank(rate, settings)
    energies = np.empty((frame_count(len(samples), settings), settings.n_mels), np.float32)

    def fill(start: int, stop: int) -> None:
        for first, block in spectra(samples, settings, start, stop):
            mel_of_spectra(block, settings.power, *bank, energies[first:])

    over_spans(fill, len(energies))
    return compress(energies, settings)


def over_spans(fill: Callable[[int, int], None], frames: int) -> None:
    """Call `fill(start, stop)` on spans that cover the frames, on every free core."""
    size = min(max(-(-frames // workers()), _MIN_SPAN), _MAX_SPAN)
    list(parallel_map(lambda start: fill(start, min(start + size, frames)), range(0, frames, size)))


def compress(energies: np.ndarray, settings: LogMel) -> np.ndarray:
    """Take the logarithm that the settings ask for, in place."""
    if settings.log == "none":
        return energies
    if settings.offset:
        energies += settings.offset
    np.log(np.maximum(energies, settings.floor, out=energies), out=energies)
    if settings.log == "db":
        energies *= np.float32(20 / settings.power / np.log(10))
        if settings.top_db:
            np.maximum(energies, energies.max() - settings.top_db, out=energies)
    return np.clip(energies, *settings.clamp, out=energies) if settings.clamp else energies


@functools.lru_cache(32)
def filter_bank(rate: int, settings: LogMel) -> Bank:
    fmax = settings.fmax or rate / 2
    if not settings.fmin < fmax <= rate / 2:
        raise DcaseError(f"mel bands from {settings.fmin:g} to {fmax:g} Hz do not fit a rate of {rate} Hz")
    scale = settings.mel_scale
    bins = np.fft.rfftfreq(settings.n_fft, 1 / rate)
    lowest, highest = _to_mel(np.array([settings.fmin, fmax]), scale)
    edges_mel = np.linspace(lowest, highest, settings.n_mels + 2)
    edges_hz = _to_hz(edges_mel, scale)
    # Kaldi's triangles are straight on the mel axis, everyone else's on the Hz axis.
    axis, edges = (_to_mel(bins, scale), edges_mel) if scale == "kaldi" else (bins, edges_hz)
    weights = np.array(
        [np.interp(axis, edges[band : band + 3], (0, 1, 0)) for band in range(settings.n_mels)]
    )
    # Kaldi's own bank has an empty band.
    if scale != "kaldi" and (empty := np.count_nonzero(~weights.any(axis=1))):
        warn(f"{empty} of {settings.n_mels} mel bands hold no FFT bin; raise n_fft or lower n_mels")
    if settings.area_norm:
        weights *= 2 / (edges_hz[2:] - edges_hz[:-2])[:, None]
    return Bank(
        weights.astype(np.float32), np.searchsorted(axis, edges[:-2]), np.searchsorted(axis, edges[2:])
    )


def _to_mel(hz: np.ndarray, scale: str) -> np.ndarray:
    if scale != "slaney":
        return np.log1p(hz / 700)
    linear = hz / _LINEAR_HZ_PER_MEL
    return np.minimum(linear, _KNEE_MEL) + np.log(np.maximum(linear / _KNEE_MEL, 1)) / _LOG_STEP


def _to_hz(mel: np.ndarray, scale: str) -> np.ndarray:
    if scale != "slaney":
        return 700 * np.expm1(mel)
    return (
        _LINEAR_HZ_PER_MEL * np.minimum(mel, _KNEE_MEL) * np.exp(_LOG_STEP * np.maximum(mel - _KNEE_MEL, 0))
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def band_sums(
    row: np.ndarray, weights: np.ndarray, starts: np.ndarray, stops: np.ndarray, out: np.ndarray
) -> None:
    """One frame's bins summed into bands."""
    for band in range(len(starts)):
        total = np.float32(0)
        # Unsigned indices spare numba its wrap-around test, which would prevent vectorising.
        for bin_ in range(np.uint64(starts[band]), np.uint64(stops[band])):
            total += weights[band, bin_] * row[bin_]
        out[band] = total


@numba.njit(cache=True, nogil=True, fastmath=True)
def mel_of_spectra(
    block: np.ndarray, power: int, weights: np.ndarray, starts: np.ndarray, stops: np.ndarray, out: np.ndarray
) -> None:
    row = np.empty(block.shape[1], np.float32)
    for frame in range(len(block)):
        magnitudes(block[frame], power, row)
        band_sums(row, weights, starts, stops, out[frame])
