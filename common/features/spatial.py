"""Levels and direction cues of several channels, as the Task 3 baselines define them."""

import itertools

import numba
import numpy as np
import scipy.fft

from common.audio.rooms import SPEED_OF_SOUND
from common.features.mel import band_sums, compress, filter_bank, mel_of_spectra, over_spans
from common.features.settings import Spatial
from common.features.stft import spectra

PAIRS = list(itertools.combinations(range(4), 2))
_EPSILON = np.float32(1e-8)
_SALSA_LOWEST_HZ, _SALSA_HIGHEST_PHASE_HZ, _SALSA_HIGHEST_HZ = 50, 2000, 9000


def spatial(channels: list[np.ndarray], rate: int, settings: Spatial) -> np.ndarray:
    """(bands, frames, planes): each channel's level, then the cues. The frame past the end is left out."""
    count, cue, bank = len(channels), settings.cue, filter_bank(rate, settings)
    bins = salsa_bins(rate, settings)
    bands = len(bins) if cue == "salsa-lite" else settings.n_mels
    cues = {"none": 0, "balance": 1, "gcc": len(PAIRS)}.get(cue, 3)
    out = np.empty((count + cues, max(1, len(channels[0]) // settings.hop_length), bands), np.float32)

    def fill(start: int, stop: int) -> None:
        for each in zip(*(spectra(samples, settings, start, stop) for samples in channels), strict=True):
            blocks = tuple(block for _, block in each)
            own = out[:, each[0][0] : each[0][0] + len(blocks[0])]
            if cue == "salsa-lite":
                _salsa_lite(
                    np.stack([block[:, bins.start : bins.stop] for block in blocks]), rate, settings, own
                )
                continue
            for block, plane in zip(blocks, own, strict=False):
                mel_of_spectra(block, settings.power, *bank, plane)
            if cue == "gcc":
                lags = scipy.fft.irfft(_unit_products(blocks), settings.n_fft)
                own[count:, :, : bands // 2], own[count:, :, bands // 2 :] = (
                    lags[..., settings.n_fft - bands // 2 :],
                    lags[..., : bands - bands // 2],
                )
            elif cue == "balance":
                _balance(*blocks, *bank, own[count])
            elif cue != "none":
                _intensity(
                    *blocks, cue == "intensity-2020", *bank, own[count], own[count + 1], own[count + 2]
                )

    over_spans(fill, out.shape[1])
    for plane in out[:count]:
        compress(plane, settings)
    return out.transpose(2, 1, 0)


def salsa_bins(rate: int, settings: Spatial) -> range:
    lowest, highest = (int(hz * settings.n_fft / rate) for hz in (_SALSA_LOWEST_HZ, _SALSA_HIGHEST_HZ))
    return range(max(1, lowest), min(highest, settings.n_fft // 2 + 1))


def metres_a_radian(rate: int, settings: Spatial) -> np.ndarray:
    """For each band of SALSA-Lite that has phases, the path difference that turns one by a radian."""
    bins = np.array(salsa_bins(rate, settings)[: int(_SALSA_HIGHEST_PHASE_HZ * settings.n_fft / rate)])
    return (SPEED_OF_SOUND * settings.n_fft / (2 * np.pi * rate * bins)).astype(np.float32)


def _salsa_lite(blocks: np.ndarray, rate: int, settings: Spatial, out: np.ndarray) -> None:
    scale = metres_a_radian(rate, settings)
    low = blocks[:, :, : len(scale)]
    out[:4] = blocks.real**2 + blocks.imag**2
    out[4:, :, : len(scale)], out[4:, :, len(scale) :] = np.angle(low[1:] * low[0].conj()) * scale, 0


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _unit_products(blocks: tuple[np.ndarray, ...]) -> np.ndarray:
    """Each pair's cross-spectrum without its magnitude. Silence has no phase, and gives 0."""
    frames, bins = blocks[0].shape
    units, out = np.empty((2, 4, bins), np.float32), np.empty((6, frames, bins), np.complex64)
    for frame in range(frames):
        for channel in range(4):
            row = blocks[channel][frame]
            for at in range(bins):
                scale = np.float32(1) / np.sqrt(row[at].real ** 2 + row[at].imag ** 2 + np.float32(1e-30))
                units[0, channel, at], units[1, channel, at] = row[at].real * scale, row[at].imag * scale
        pair = 0
        for first in range(4):
            for second in range(first + 1, 4):
                a, b, c, d = units[0, first], units[1, first], units[0, second], units[1, second]
                parts = out[pair, frame].view(np.float32)
                for at in range(bins):
                    parts[2 * at], parts[2 * at + 1] = (
                        a[at] * c[at] + b[at] * d[at],
                        a[at] * d[at] - b[at] * c[at],
                    )
                pair += 1
    return out


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _intensity(
    w: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    x: np.ndarray,
    as_in_2020: bool,
    weights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
) -> None:
    """Along y, z and x, over the energy; as in 2020, along x, y and z, and of unit length."""
    rows = np.empty((3, w.shape[1]), np.float32)
    planes = (second, third, first) if as_in_2020 else (first, second, third)
    for frame in range(len(w)):
        for at in range(w.shape[1]):
            p, a, b, c = w[frame, at], y[frame, at], z[frame, at], x[frame, at]
            left, up, ahead = (
                p.real * a.real + p.imag * a.imag,
                p.real * b.real + p.imag * b.imag,
                p.real * c.real + p.imag * c.imag,
            )
            velocity = a.real**2 + a.imag**2 + b.real**2 + b.imag**2 + c.real**2 + c.imag**2
            energy = p.real**2 + p.imag**2 + velocity / np.float32(3)
            scale = np.float32(1) / (
                _EPSILON + (np.sqrt(left**2 + up**2 + ahead**2) if as_in_2020 else energy)
            )
            rows[0, at], rows[1, at], rows[2, at] = left * scale, up * scale, ahead * scale
        for axis in range(3):
            band_sums(rows[axis], weights, starts, stops, planes[axis][frame])


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _balance(
    left: np.ndarray,
    right: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    out: np.ndarray,
) -> None:
    row = np.empty(left.shape[1], np.float32)
    for frame in range(len(left)):
        for at in range(len(row)):
            a, b = left[frame, at], right[frame, at]
            ours, theirs = a.real**2 + a.imag**2, b.real**2 + b.imag**2
            row[at] = (ours - theirs) / (ours + theirs + _EPSILON)
        band_sums(row, weights, starts, stops, out[frame])
