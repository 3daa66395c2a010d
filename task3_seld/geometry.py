"""Directions. Azimuth is 0 ahead and 90 to the left, elevation 90 above; x is ahead, y left and z up."""

import numpy as np

FOA, MIC, STEREO = "foa", "mic", "stereo"
CHANNELS = {FOA: 4, MIC: 4, STEREO: 2}
# The axis of each Ambisonic channel after W.
FOA_AXES = [1, 2, 0]
MIC_RADIUS = 0.042


def unit_vectors(azimuth: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    """From degrees, with x, y and z on a new last axis."""
    azimuth, elevation = np.radians(azimuth), np.radians(elevation)
    level = np.cos(elevation)
    return np.stack([np.cos(azimuth) * level, np.sin(azimuth) * level, np.sin(elevation)], axis=-1)


def angles(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Azimuth and elevation in degrees. Vectors without z are level."""
    x, y = vectors[..., 0], vectors[..., 1]
    z = vectors[..., 2] if vectors.shape[-1] > 2 else np.zeros_like(x)
    return np.arctan2(y, x) * 180 / np.pi, np.arctan2(z, np.sqrt(x * x + y * y)) * 180 / np.pi


def folded(azimuth: np.ndarray) -> np.ndarray:
    """Mirrored to the front, which a stereo pair cannot tell from the back."""
    azimuth = (azimuth + 180) % 360 - 180
    return np.where(np.abs(azimuth) > 90, np.sign(azimuth) * 180 - azimuth, azimuth)


CAPSULES = unit_vectors(np.array([45, -45, 135, -135]), np.array([35, -35, -35, 35]))
