"""Combining anomaly scores, whose scales mean nothing, by their ranks within each section."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata

from common.data.clips import Fold
from common.runs.ensembles import Arrays, shares, stored_folds
from common.runs.folder import Run
from task2_anomaly.names import SCORES, Unit, bare, unit_of
from task2_anomaly.score_files import Truth, read_outputs

__all__ = ["METHODS", "combine", "outside_scores", "settle", "stored_folds"]

METHODS = ("rank",)


def combine(run: Run, like: Arrays, members: Sequence[Arrays]) -> Arrays:
    """The threshold is the mean rank of the members' own, which came from normal training clips."""
    scores, thresholds = np.zeros((2, len(like["ids"])))
    for rows in _rows(like).values():
        scores[rows] = shares(run) @ [rankdata(each["scores"][rows]) / len(rows) for each in members]
        below = [
            (each["scores"][rows] <= each["thresholds"][rows]).sum()
            for each in members
            if "thresholds" in each
        ]
        thresholds[rows] = (np.mean(below) + 0.5) / len(rows)
    return {"scores": scores, "thresholds": thresholds}


def outside_scores(lead: Run, name: str, path: Path) -> Arrays:
    like = lead.read_scores(name)
    rows, scores = _rows(like), np.zeros(len(like["ids"]))
    unlabelled = {
        unit: Truth([bare(each) for each in like["ids"][own].tolist()], np.zeros(len(own), bool), None)
        for unit, own in rows.items()
    }
    for unit, values in read_outputs(path, unlabelled, SCORES).items():
        scores[rows[unit]] = values
    return {"scores": scores}


def settle(run: Run, folds: Sequence[Fold]) -> dict[str, Any]:
    """The thresholds are part of the scores."""
    return {}


def _rows(stored: Arrays) -> dict[Unit, list[int]]:
    rows = defaultdict(list)
    for row, name in enumerate(stored["ids"].tolist()):
        rows[unit_of(name)].append(row)
    return rows
