"""Augmentations of whole batches of images (clips, bands, frames, planes)."""

import numpy as np

from common.training.settings import Augmentation, Variation

_EQUALISER_POINTS = 5
_MIXSTYLE_ALPHA = 0.3
# A frame this far below the clip's loudest is taken for silence.
_SILENCE_BELOW_PEAK = 30


def mixup(arrays: list[np.ndarray], alpha: float, rng: np.random.Generator) -> list[np.ndarray]:
    """Blend each clip with another. Inputs, embeddings and targets all get the same partner and weight."""
    count = len(arrays[0])
    weights, partners = rng.beta(alpha, alpha, count).astype(np.float32), rng.permutation(count)
    mixed = []
    for array in arrays:
        other = array[partners]
        mixed.append(other + weights.reshape(-1, *[1] * (array.ndim - 1)) * (array - other))
    return mixed


def mixstyle(images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blend each band's mean and deviation over time with another clip's (Schmid et al., 2022)."""
    mean = images.mean(axis=(2, 3), keepdims=True)
    centred = images - mean
    deviation = np.sqrt(np.square(centred).mean(axis=(2, 3), keepdims=True) + 1e-6)
    new_mean, new_deviation = mixup([mean, deviation], _MIXSTYLE_ALPHA, rng)
    return centred * (new_deviation / deviation) + new_mean


def add_noise(waveforms: np.ndarray, noise: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Add `share` times its row of `noise`, from a random moment on, to every other clip on average."""
    chosen = rng.random((len(waveforms), 1, 1, 1)) < 0.5
    return (
        waveforms
        + np.float32(share)
        * chosen
        * np.roll(noise, rng.integers(noise.shape[2]), axis=2)[:, :, : waveforms.shape[2]]
    )


def spec_augment(images: np.ndarray, settings: Variation, rng: np.random.Generator) -> np.ndarray:
    """Zero `masks` random stripes of bands, and as many of frames, in each standardised image."""
    count, bands, frames, _ = images.shape

    def kept(length: int, share: float) -> np.ndarray:
        widths = rng.integers(int(share * length) + 1, size=(count, settings.masks, 1))
        offsets = np.arange(length) - rng.integers(length - widths + 1)
        return np.logical_and.reduce((offsets < 0) | (offsets >= widths), axis=1)

    kept_bands, kept_frames = kept(bands, settings.band_mask_share), kept(frames, settings.time_mask_share)
    return images * (kept_bands[:, :, None, None] & kept_frames[:, None, :, None])


def warp(images: np.ndarray, settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """Crop around a frame that has sound (or shift, if nothing is cut), stretch time and shift bands."""
    count, _, frames, _ = images.shape
    length = min(settings.crop_frames or frames, frames)
    if length < frames:
        centres = (rng.random((count, frames)) * frames_with_sound(images)).argmax(axis=1)
        centres = centres + rng.uniform(-0.4, 0.4, count) * length
    elif settings.time_shift or settings.time_stretch or settings.band_shift:
        centres = frames * (0.5 + settings.time_shift * rng.uniform(-1, 1, count))
    else:
        return images
    return rearranged(images, stretched(centres, length, settings, rng) % frames, settings, rng)


def stretched(centres: np.ndarray, length: int, settings: Variation, rng: np.random.Generator) -> np.ndarray:
    """For each clip, `length` frame numbers around its centre, at a random speed."""
    speeds = np.exp(settings.time_stretch * rng.uniform(-1, 1, len(centres)))
    return np.floor(centres[:, None] + (np.arange(length) - length / 2) * speeds[:, None]).astype(np.intp)


def rearranged(
    images: np.ndarray, sources: np.ndarray, settings: Variation, rng: np.random.Generator
) -> np.ndarray:
    """Each image's frames as `sources` lists them, with its bands shifted at random."""
    count, bands = images.shape[:2]
    # Whole bands only: interpolating between them would smooth the grain that tells textures apart.
    shifts = rng.integers(-settings.band_shift, settings.band_shift + 1, (count, 1))
    source_bands = np.clip(np.arange(bands) + shifts, 0, bands - 1)
    return np.stack(
        [
            image[rows].take(columns, axis=1)
            for image, rows, columns in zip(images, source_bands, sources, strict=True)
        ]
    )


def frames_with_sound(images: np.ndarray) -> np.ndarray:
    """A mask (clips, frames) of logarithmic images."""
    levels = images.max(axis=(1, 3))
    return levels >= levels.max(axis=1, keepdims=True) - _SILENCE_BELOW_PEAK


def recolour(images: np.ndarray, settings: Variation, rng: np.random.Generator) -> np.ndarray:
    """Add a random gain and a smooth random equaliser curve to logarithmic images."""
    count, bands = images.shape[:2]
    points = settings.equaliser * rng.uniform(-1, 1, (count, _EQUALISER_POINTS))
    points += settings.gain * rng.uniform(-1, 1, (count, 1))
    distances = np.linspace(0, _EQUALISER_POINTS - 1, bands) - np.arange(_EQUALISER_POINTS)[:, None]
    curves = points @ np.maximum(1 - np.abs(distances), 0)
    return images + curves.astype(np.float32)[:, :, None, None]
