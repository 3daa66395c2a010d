"""The benchmark's results, for resampling clips within each class. Settings count equally."""

import numpy as np

from common.data.clips import UNKNOWN
from common.files import read_json
from common.runs.folder import Run
from common.statistics.outcome import Figures, Outcome
from osr_fsl.protocol import UNSEEN, Problem, Setting


def outcome(run: Run) -> Outcome:
    clips = run.stored_clips(run.folds[0])
    settings = [(Problem(Setting.named(name), clips), run.read_scores(name)) for name in run.folds]

    def figures(weights: np.ndarray) -> Figures:
        known, unwanted = np.mean(
            [_accuracies(*each, weights.astype(np.float64)) for each in settings], axis=0
        )
        return {"acc_w": (known + unwanted) / 2, "acc_kk": known, "acc_unwanted": unwanted}

    parts = {
        name: own["acc_w"]
        for name, own in zip(run.folds, read_json(run.metrics_path)["settings"], strict=True)
    }
    return Outcome(
        [clip.id for clip in clips], figures, parts, "setting", strata=[f"{c.label} {c.group}" for c in clips]
    )


def _accuracies(problem: Problem, stored: dict[str, np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Of known and of unwanted clips, as means over the trainings."""
    correct, tested = stored["choice"] == problem.truth, problem.folds != stored["fold"][:, None]
    unseen = np.broadcast_to(problem.folds == UNSEEN, tested.shape)
    kinds = ((problem.truth >= 0) & tested, (problem.labels == UNKNOWN) & tested & ~unseen, unseen)
    shares = [weights @ (correct & marks).T / np.maximum(weights @ marks.T, 1) for marks in kinds]
    present = [marks.any(axis=1) for marks in kinds[1:]]
    unwanted = (shares[1] + shares[2]) / np.maximum(np.sum(present, axis=0), 1)
    return np.array([shares[0].mean(axis=1), unwanted.mean(axis=1)])
