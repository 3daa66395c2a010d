"""A localizer's test results, for resampling by room."""

import numpy as np

from common.runs.folder import Run
from common.statistics.outcome import Figures, Outcome
from task3_seld.metrics import official, summary
from task3_seld.results import Scored, threshold_of


def outcome(run: Run) -> Outcome:
    scored = Scored.of([run], run.folds[0])
    counters, edition = scored.counters(threshold_of([run])), scored.edition

    def figures(weights: np.ndarray) -> Figures:
        every = official(edition, {key: weights.astype(float) @ values for key, values in counters.items()})
        return {key: every[key] for key in edition.ranked}

    parts = {name: own["f"] for name, own in summary(edition, counters, intervals=False)["classes"].items()}
    return Outcome(
        scored.names, figures, parts, "class", [clip.group for clip in run.stored_clips(run.folds[0])]
    )
