"""What the matcher sees of a sound: the spectral peaks that stand above the room's noise.

Silence and steady noise are zero, and neither level nor a microphone's colour changes the picture much.
"""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from common.features.mel import log_mel
from common.features.settings import LogMel

RATE = 16_000
MEL = LogMel(sample_rate=RATE, n_fft=2048, hop_length=1024, n_mels=256, fmin=50, fmax=7600, log="none")
FRAME_SECONDS = MEL.hop_length / RATE

_SMOOTHED_FRAMES = 3
_NEIGHBOURS = 21
_FLOOR_QUANTILE = 0.15
# In units of power. Noise alone seldom exceeds its floor by this much.
_ABOVE_FLOOR = 3
# A steady line is hum up to this far above the bands beside it; past that it is an alarm's tone.
_LOUDEST_HUM = 100
# Keeps a clean file from showing detail that no room would let through.
_DYNAMIC_RANGE = 1e5


def smoothed(powers: np.ndarray) -> np.ndarray:
    """(frames, bands), averaged over a few frames."""
    return uniform_filter1d(powers, _SMOOTHED_FRAMES, axis=0, mode="nearest")


def noise_floor(powers: np.ndarray) -> np.ndarray:
    rank = int(_FLOOR_QUANTILE * len(powers))
    quiet = np.partition(powers, rank, axis=0)[rank]
    broad = median_filter(quiet, _NEIGHBOURS)
    return np.maximum(np.clip(quiet, broad, _LOUDEST_HUM * broad), max(powers.max() / _DYNAMIC_RANGE, 1e-20))


def salience(powers: np.ndarray, floor: np.ndarray) -> np.ndarray:
    levels = np.log(np.maximum(powers / (_ABOVE_FLOOR * floor), 1))
    return np.maximum(levels - uniform_filter1d(levels, _NEIGHBOURS, axis=1, mode="nearest"), 0)


def clip_salience(samples: np.ndarray) -> np.ndarray:
    powers = smoothed(log_mel(samples, RATE, MEL))
    return salience(powers, noise_floor(powers))
