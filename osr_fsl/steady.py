"""Sounds that stay the same, such as a buzzer or fast beeps. They have no course in time to correlate."""

import numpy as np
from scipy.ndimage import uniform_filter1d

FRAMES = 8
# A match's least cosine with the enrolled spectrum.
THRESHOLD = 0.85
_SHORTEST_FRAMES = 18
_MOST_VARIATION = 0.3
# In norms of the mean salience. Noise alone stays far below.
_FAINTEST = 1.0


def steady_spectrum(salience: np.ndarray) -> np.ndarray | None:
    """Of unit length, if every half second of this stretch is about the same."""
    if len(salience) < _SHORTEST_FRAMES:
        return None
    # The ends hold the rise and the room's decay.
    means, spectrum = _means(salience[2:-4]), salience[2:-4].mean(axis=0)
    norm = np.linalg.norm(spectrum)
    is_steady = norm > _FAINTEST and np.linalg.norm(means - spectrum, axis=1).mean() < _MOST_VARIATION * norm
    return spectrum / norm if is_steady else None


def cosines(salience: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Of each half second, by its last frame, with each of the `spectra` (bands, sounds)."""
    means = _means(salience)
    return means @ spectra / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), _FAINTEST)


def _means(salience: np.ndarray) -> np.ndarray:
    return uniform_filter1d(salience, FRAMES, axis=0)[FRAMES // 2 : len(salience) - FRAMES // 2 + 1]
