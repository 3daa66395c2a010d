"""Standardising images with statistics of the training clips alone."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from common.files import read_arrays, write_arrays

FILE = "scaler.npz"
Scaling = Literal["band", "global", "none"]

# Below this a band is constant, and dividing would only amplify rounding.
_SMALLEST_DEVIATION = 1e-4


@dataclass(frozen=True)
class Scaler:
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, batches: Iterable[np.ndarray], scaling: Scaling) -> "Scaler":
        """From batches (clips, bands, frames, planes): per band and plane, or per plane only."""
        if scaling == "none":
            return cls(np.zeros(1, np.float32), np.ones(1, np.float32))
        axes = (0, 2) if scaling == "band" else (0, 1, 2)
        count, total, squares = 0, np.zeros(1), np.zeros(1)
        for batch in batches:
            values = batch.astype(np.float64)
            total = total + values.sum(axis=axes, keepdims=True)
            squares = squares + np.square(values, out=values).sum(axis=axes, keepdims=True)
            count += batch.size // total.size
        mean = total / count
        deviation = np.sqrt(np.maximum(squares / count - mean**2, 0))
        deviation[deviation < _SMALLEST_DEVIATION] = 1
        return cls(mean.astype(np.float32), deviation.astype(np.float32))

    @classmethod
    def load(cls, folder: Path) -> "Scaler":
        return cls(**read_arrays(folder / FILE))

    def save(self, folder: Path) -> None:
        write_arrays(folder / FILE, asdict(self))

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return (images - self.mean) / self.deviation
