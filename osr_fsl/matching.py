"""The matcher on a corpus. Every pattern clip is compared with every clip once; a fold picks its rows."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from common.console import progress
from common.data.clips import UNKNOWN, Clip
from common.errors import DcaseError
from common.files import read_arrays, write_arrays, write_json
from common.parallel import parallel_map
from common.runs.folder import Run
from osr_fsl import store
from osr_fsl.matcher import Recogniser, Shot
from osr_fsl.recordings import read_recording
from osr_fsl.salience import clip_salience


class Matching:
    def __init__(self, run: Run, clips: Sequence[Clip], classes: Sequence[str]) -> None:
        if run.network:
            raise DcaseError("the matcher has no network to replace; give --system transfer or autoencoder")
        self._run, self._clips, self._classes = run, clips, classes
        self._labels = np.array([clip.label for clip in clips])
        self._patterns = np.flatnonzero(self._labels != UNKNOWN)
        self._scores = self._all_pairs(run.folder / "models" / "matches.npz")

    def scores(self, shots: np.ndarray, seed: int, scratch: Path) -> np.ndarray:
        """Of every clip, (clips, classes): each class's best among the clips that `shots` marks."""
        rows, labels = shots[self._patterns], self._labels[self._patterns]
        return np.stack(
            [self._scores[rows & (labels == label)].max(axis=0, initial=0) for label in self._classes], 1
        )

    def keep(self, shots: np.ndarray, name: str) -> None:
        """The model is a store of the shots, which `listen` takes too."""
        chosen = [self._clips[n] for n in self._patterns if shots[n]]
        store.replace_all(
            self._run.model_folder(name), [(clip.label, read_recording(clip.path)) for clip in chosen]
        )
        write_json(self._run.model_record(name), {"parameters": 0})

    def _all_pairs(self, path: Path) -> np.ndarray:
        """(pattern clips, clips). Each row depends on its own clip alone, threshold included."""
        with suppress(FileNotFoundError, DcaseError):
            return read_arrays(path)["scores"]
        shots, columns = [], []
        with progress("Matching", len(self._patterns) + len(self._clips)) as advance:
            for shot in parallel_map(
                lambda n: Shot.of(read_recording(self._clips[n].path)), self._patterns.tolist()
            ):
                shots.append(shot)
                advance()
            recogniser = Recogniser(shots)
            # The products already use every core.
            for clip in self._clips:
                columns.append(recogniser.best(clip_salience(read_recording(clip.path))))
                advance()
        write_arrays(path, {"scores": (scores := np.stack(columns, axis=1))})
        return scores
