"""The systems that are trained anew in every fold."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from common.classification.model import Model, build_network
from common.classification.stages import Examples, Stages
from common.classification.windows import Windows
from common.data.clips import Clip
from common.networks.backend import start_afresh
from common.runs.folder import Run
from common.training.scaler import Scaler


class Learning:
    """One set of classes on a corpus. The networks are built once and serve every fold."""

    def __init__(self, run: Run, clips: Sequence[Clip], classes: Sequence[str]) -> None:
        self._run, self._windows = run, Windows.of(run.system, clips)
        self._rows, self._targets = self._windows.rows(), self._windows.targets(classes)
        start_afresh(run.seed)
        own = build_network(replace(run, classes=tuple(classes)), self._rows.shape) if run.network else None
        self._stages = Stages(run.system, self._rows.shape, len(classes), own)

    def scores(self, shots: np.ndarray, seed: int, scratch: Path) -> np.ndarray:
        """Of every clip, (clips, classes), after training on the clips that `shots` marks."""
        rows = np.flatnonzero(shots[self._windows.owners])
        images = self._rows[rows]
        self._scaler = scaler = Scaler.fit([images], self._run.system.scaling)
        self._history = self._stages.fit(
            Examples(scaler(images).__getitem__, self._targets[rows]), None, seed, scratch
        )
        shutil.rmtree(scratch, ignore_errors=True)
        return self._windows.per_clip(
            self._stages.scores(lambda some: scaler(self._rows[some]), len(self._rows))
        )

    def keep(self, shots: np.ndarray, name: str) -> None:
        """Store the model of the last `scores`."""
        Model(self._stages.network, self._scaler, self._rows.shape).save(
            self._run, name, asdict(self._history)
        )
