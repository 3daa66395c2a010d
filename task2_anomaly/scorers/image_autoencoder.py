"""A convolutional autoencoder of whole gammatone images, one for all machines."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from common.classification.perceptrons import joined
from common.classification.stages import Examples, Reconstruction, Reusable
from common.features.extract import extract
from common.networks.backend import start_afresh
from common.networks.macs import count_macs
from common.networks.weights import load_weights, save_weights
from common.runs.folder import CHECKPOINT, Run
from common.training.scaler import Scaler
from common.training.trainer import in_batches
from task2_anomaly.names import unit_of
from task2_anomaly.windows import Windows

ONE_A_MACHINE = False
_WINDOWS_AT_ONCE = 16


class Scorer:
    def __init__(self, run: Run) -> None:
        self._run, self._system = run, run.system
        self._rate = run.system.features.sample_rate or 16_000
        self._shape = self._image(np.zeros(round(run.system.duration * self._rate), np.float32)).shape
        start_afresh(run.seed)
        self._encoder, self._decoder = (
            run.system.network.encoder(self._shape),
            run.system.network.decoder(self._shape),
        )
        self.network = joined(self._encoder, self._decoder)

    def fit(self, normal: Windows, held_out: Windows, folder: Path) -> dict[str, Any]:
        machines, rows = sorted({unit_of(clip.id).machine for clip in normal.clips}), self._rows(normal)
        self._scaler = Scaler.fit((rows[each] for each in in_batches(len(normal), _WINDOWS_AT_ONCE)), "band")

        def examples(windows: Windows) -> Examples:
            own, names = self._rows(windows), np.array([unit_of(clip.id).machine for clip in windows.clips])
            targets = (names[windows.owners, None] == np.array(machines)).astype(np.float32)
            return Examples(lambda numbers: self._scaler(own[numbers]), targets)

        model = Reconstruction(
            self._encoder, self._decoder, len(machines), self._system.classification, exclusive=True
        )
        history = Reusable(model, None, self._system.training).fit(
            examples(normal), examples(held_out), self._run.seed, folder / CHECKPOINT
        )
        save_weights(self.network, folder)
        self._scaler.save(folder)
        return {
            "parameters": self.network.count_params(),
            "macs": count_macs(self.network),
            "history": asdict(history),
        }

    def load(self, folder: Path) -> None:
        load_weights(self.network, folder)
        self._scaler = Scaler.load(folder)

    def describe(self, windows: Windows) -> np.ndarray:
        """The mean squared error."""
        rows, errors = self._rows(windows), []
        for numbers in in_batches(len(windows), _WINDOWS_AT_ONCE):
            rebuilt = self.network.predict_on_batch(images := self._scaler(rows[numbers]))
            errors.append(
                np.square(rebuilt - images[:, : rebuilt.shape[1], : rebuilt.shape[2]]).mean(axis=(1, 2, 3))
            )
        return np.concatenate(errors)[:, None]

    def remember(self, rows: np.ndarray, is_target: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def score(self, rows: np.ndarray, memory: Mapping[str, np.ndarray]) -> np.ndarray:
        return rows[:, 0]

    def _image(self, samples: np.ndarray) -> np.ndarray:
        return extract(samples[None], self._rate, self._system.features)

    def _rows(self, windows: Windows) -> Any:
        recipe = {"features": self._system.features.plain(), "padding": "repeat"}
        return windows.rows(recipe, lambda window: self._image(windows.filled(window, self._rate)))
