"""An anomaly detector's sections of the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from common.data.clips import EVALUATION
from common.files import read_json
from common.reports.content import Clips, Example, Section, Table, with_interval, worst
from common.reports.drawing import confusion, curves, roc_points
from common.runs.folder import Run
from task2_anomaly.names import ANOMALY, NORMAL
from task2_anomaly.results import Scored


def sections(run: Run, clips: Clips) -> list[Section]:
    metrics, scored = read_json(run.metrics_path), Scored.of([run], run.folds[0])
    (truths, rows), thresholds = scored.judged(), run.read_scores(run.folds[0])["thresholds"]
    if not truths:
        return []
    tables = [
        _table("By machine", metrics),
        *([_table("Evaluation machines", metrics[EVALUATION])] if EVALUATION in metrics else []),
    ]
    rocs = {
        str(unit): roc_points(truth.is_anomaly, scored.scores[rows[unit]]) for unit, truth in truths.items()
    }
    labels, given = np.array(scored.labels), np.where(scored.decisions, ANOMALY, NORMAL)
    ratios, is_known = np.log(np.maximum(scored.scores / thresholds, 1e-9)), labels != ""
    examples = [
        Example(
            clips[scored.ids[row]],
            f"is {labels[row]}; score {scored.scores[row]:.3g}, threshold {thresholds[row]:.3g}",
        )
        for label, sign in ((ANOMALY, -1), (NORMAL, 1))
        for row in worst((labels == label) * sign * ratios)[:2]
        if clips
    ]
    figures = [
        curves("ROC", rocs, "false positive rate", "true positive rate"),
        confusion(labels[is_known], given[is_known]),
    ]
    return [
        Section("Scores", tables, "In brackets: 95 % intervals over resampled test clips."),
        Section("Decisions", figures),
        Section("The worst misses and false alarms", examples),
    ]


def _table(title: str, metrics: Mapping[str, Any]) -> Table:
    keys = [key for key in ("auc_source", "auc_target", "auc", "pauc") if key in metrics] + ["f1"]
    units = {
        f"{machine} {name}": own
        for machine, each in metrics["machines"].items()
        for name, own in each["sections"].items()
    }
    rows = [
        [name, *(with_interval(own.get(key), own.get("intervals", {}).get(key)) for key in keys)]
        for name, own in (units | {"mean": metrics}).items()
    ]
    return Table(title, [["machine", *keys], *rows])
