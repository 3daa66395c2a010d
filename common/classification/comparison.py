"""A classifier's test results, for resampling."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from common.classification.metrics import log_losses
from common.classification.results import stored_estimate
from common.data.clips import UNKNOWN
from common.files import read_json
from common.runs.folder import Run
from common.statistics.outcome import FEWEST_GROUPS, Figures, Outcome


def sums_by_cell(
    weights: np.ndarray, subsets: np.ndarray, classes: np.ndarray, values: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """The weighted count of the clips, then the sum of each of `values`, as (samples, subsets, classes)."""
    shape, clips = (subsets.max() + 1, classes.max() + 1), np.arange(len(classes))
    cells, by_clip = (subsets * shape[1] + classes, clips), np.ascontiguousarray(weights.T, np.float64)
    return [
        (csr_array((1.0 * each, cells), (shape[0] * shape[1], len(clips))) @ by_clip).T.reshape(-1, *shape)
        for each in (np.ones(len(clips)), *values)
    ]


def outcome(run: Run) -> Outcome:
    """As in `evaluate`, folds count equally, and so do the classes that a fold has."""
    estimate, clips = stored_estimate([run]), run.stored_clips(*run.folds)
    assert estimate.probabilities is not None
    labels, classes = np.unique([clip.label for clip in clips], return_inverse=True)
    correct, is_open = labels[classes] == estimate.labels, bool(run.system.unknown_threshold)
    given = (estimate.probabilities * (labels[classes, None] == np.array(run.classes))).sum(axis=1)
    folds = np.unique([clip.fold for clip in clips], return_inverse=True)[1]

    def figures(weights: np.ndarray) -> Figures:
        counts, hits, loss = sums_by_cell(weights, folds, classes, [correct, log_losses(given)])
        recalls = hits / np.maximum(counts, 1)

        present = counts.any(axis=2)

        def over_folds(totals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
            return (totals.sum(axis=2) / np.maximum(sizes.sum(axis=2), 1)).sum(axis=1) / present.sum(axis=1)

        def mean_recall(among: np.ndarray) -> np.ndarray:
            return over_folds(recalls * among, (counts > 0) * among)

        accuracy = {"accuracy": mean_recall(np.ones(len(labels)))}
        if not is_open:
            return accuracy | {"log_loss": over_folds(loss, counts)}
        return accuracy | (
            {"score": (mean_recall(labels != UNKNOWN) + mean_recall(labels == UNKNOWN)) / 2}
            if UNKNOWN in labels
            else {}
        )

    metrics, word = read_json(run.metrics_path), "fold" if len(run.folds) > 1 else "class"
    parts = {
        name: own.get("score", own["accuracy"])
        for name, own in metrics["folds" if word == "fold" else "classes"].items()
    }
    # A fold of one speaker would always be drawn as itself, so such folds are drawn among each other.
    sizes = Counter(fold for fold, _ in {(clip.fold, clip.group or clip.id) for clip in clips})
    strata = [clip.fold for clip in clips] if min(sizes.values()) >= FEWEST_GROUPS else []
    return Outcome(estimate.names, figures, parts, word, [clip.group for clip in clips], strata, correct)
