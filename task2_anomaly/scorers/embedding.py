"""Nearest neighbours among a frozen model's embeddings."""

from pathlib import Path
from typing import Any

import numpy as np

from common.features.extract import extract
from common.features.settings import LOCATION_KEYS, Beats
from common.runs.folder import Run
from task2_anomaly.neighbours import Neighbours, unit_length
from task2_anomaly.windows import Windows

ONE_A_MACHINE = False
_BANDS_OF_BEATS = 8


class Scorer:
    remember, score = Neighbours().remember, Neighbours().score

    def __init__(self, run: Run) -> None:
        self._features = run.with_model_at_hand("features").system.features

    def fit(self, normal: Windows, held_out: Windows, folder: Path) -> dict[str, Any]:
        return {"parameters": 0, "macs": None}

    def load(self, folder: Path) -> None:
        """The pretrained model is all there is."""

    def describe(self, windows: Windows) -> np.ndarray:
        """Means over time. BEATs' bands stay apart, since a fault is often confined to a few."""
        features = self._features

        def pooled(window: int) -> np.ndarray:
            tokens = extract(
                windows.samples(window, features.sample_rate)[None], features.sample_rate, features
            )[:, :, 0]
            return (
                tokens.reshape(len(tokens), -1, _BANDS_OF_BEATS if isinstance(features, Beats) else 1)
                .mean(axis=1)
                .ravel()
            )

        recipe = {"features": features.model_dump(mode="json", exclude=LOCATION_KEYS), "pooling": "time"}
        return unit_length(windows.rows(recipe, pooled)[np.arange(len(windows))])
