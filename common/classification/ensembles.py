"""Combining classifiers' probabilities."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.classification.metrics import Reference
from common.classification.score_files import read_estimate
from common.data.clips import Fold
from common.errors import DcaseError
from common.runs.ensembles import Arrays, shares, stored_folds
from common.runs.folder import Run

__all__ = ["METHODS", "combine", "outside_scores", "settle", "stored_folds"]

METHODS = ("mean", "geometric", "owa")
_SMALLEST = 1e-12


def combine(run: Run, like: Arrays, members: Sequence[Arrays]) -> Arrays:
    """Each kind of probabilities that the first has: Task 1 has one for each training subset."""
    keys = [key for key in like if key.startswith("probabilities")]
    if short := [key for key in keys for each in members if key not in each]:
        raise DcaseError(
            f"every member must be a run with the subset {short[0].removeprefix('probabilities_')}"
        )
    return {key: _combined(run, np.array([each[key] for each in members], np.float64)) for key in keys}


def _combined(run: Run, scores: np.ndarray) -> np.ndarray:
    """`owa` weighs each class's scores by their order, highest first; by default as n, n - 1, ..., 1."""
    assert run.ensemble
    method, weights = run.ensemble["method"], shares(run)
    if method == "geometric":
        combined = np.exp(np.tensordot(weights, np.log(np.maximum(scores, _SMALLEST)), 1))
    elif method == "owa":
        falling = np.arange(len(scores), 0, -1)
        combined = np.tensordot(
            weights if run.ensemble["weights"] else falling / falling.sum(), -np.sort(-scores, axis=0), 1
        )
    else:
        combined = np.tensordot(weights, scores, 1)
    # An open set's scores stand against a threshold, not against each other.
    return (
        combined
        if run.system.unknown_threshold
        else combined / np.maximum(combined.sum(axis=1, keepdims=True), _SMALLEST)
    )


def outside_scores(lead: Run, name: str, path: Path) -> Arrays:
    """From a file as `score` takes it, with a column a class. One file covers all folds."""
    names = [
        each
        for part in (lead.folds if name in lead.folds else [name])
        for each in lead.read_scores(part)["ids"].tolist()
    ]
    estimate = read_estimate(
        path, Reference(names, np.resize(lead.classes, len(names))), (*lead.classes, "unknown")
    )
    if estimate.probabilities is None or not set(lead.classes) <= set(estimate.classes):
        raise DcaseError(f"{path}: needs a column of probabilities for each class")
    row = {each: number for number, each in enumerate(names)}
    rows = [row[each] for each in lead.read_scores(name)["ids"].tolist()]
    return {
        "probabilities": estimate.probabilities[
            np.ix_(rows, [estimate.classes.index(each) for each in lead.classes])
        ]
    }


def settle(run: Run, folds: Sequence[Fold]) -> dict[str, Any]:
    """A classifier has nothing to tune."""
    return {}
