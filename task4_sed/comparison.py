"""A detector's test results, for resampling clips within each test set."""

import numpy as np

from common.files import read_json
from common.runs.folder import Run
from common.statistics.outcome import Figures, Outcome
from task4_sed.parts import POOL_OF_PART, WEAK
from task4_sed.results import stored_fold, stored_metrics, stored_scores
from task4_sed.scoring.timelines import Metric
from task4_sed.tuning import tagging_f1


def outcome(run: Run) -> Outcome:
    """Each figure comes from the test set that gave the run's headline."""
    figures_of_run, tested = read_json(run.metrics_path), stored_fold(run).test
    chosen: dict[str, tuple[Metric, slice]] = {}
    clips, strata, parts = list[str](), list[str](), dict[str, float]()
    for part, own in figures_of_run["test_sets"].items():
        keys = [
            key
            for key in run.task.headline
            if key in own and own[key] == figures_of_run.get(key) and key not in chosen
        ]
        if not keys:
            continue
        rows = [row for row, clip in enumerate(tested) if clip.part == part]
        if POOL_OF_PART[part] == WEAK:
            scores = stored_scores(run, run.folds[0], run.folds[0])[1].only(rows)
            names, metrics = (
                [tested[row].id for row in rows],
                {"tagging_f1": tagging_f1([tested[row] for row in rows], scores, run.classes)},
            )
        else:
            inputs, metrics = stored_metrics(run, part, sum(tested[row].seconds for row in rows))
            names = inputs.clips
        chosen |= {key: (metrics[key], slice(len(clips), len(clips) + len(names))) for key in keys}
        parts = parts or {label: value or 0 for label, value in own["details"][keys[0]]["classes"].items()}
        clips, strata = clips + names, strata + [part] * len(names)

    def figures(weights: np.ndarray) -> Figures:
        return {
            key: np.array([metric(row[own])["value"] for row in weights])
            for key, (metric, own) in chosen.items()
        }

    return Outcome(clips, figures, parts, "class", strata=strata)
