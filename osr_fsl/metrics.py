"""The benchmark's accuracies, as fractions. The reference comes first."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.classification.score_files import read_estimate, read_reference
from common.data.clips import UNKNOWN
from common.data.tables import read_table
from common.errors import DcaseError, raise_all
from common.task import Edition
from osr_fsl.protocol import ACCEPTED, UNSEEN, Problem, openness_factor
from osr_fsl.tables import describe

__all__ = ["describe", "score"]

KEYS = ("acc_kk", "acc_unwanted", "acc_w")
REJECTED, TIED = -1, -2


def score(edition: Edition, reference: Path, estimate: Path) -> dict[str, Any]:
    """Of one fold's test clips. A reference's column `unwanted` may mark its unknown clips KU or UU."""
    truth = read_reference(reference)
    correct, unwanted = (
        read_estimate(estimate, truth, open_set=True).labels == truth.labels,
        truth.labels == UNKNOWN,
    )
    if unwanted.all() or not unwanted.any():
        raise DcaseError(f"{reference}: needs clips of known classes, and clips labelled {UNKNOWN!r}")
    table = read_table(reference, ["filename"], headerless=[("filename", "label")])
    marks = np.array([mark.upper() for mark in table.optional("unwanted") or ["UU"] * len(unwanted)])
    if len(marks) != len(unwanted):
        raise DcaseError(f"{reference}: with a column `unwanted`, it may list only the test clips")
    raise_all(
        "`unwanted` must be KU or UU",
        list(map(table.where, np.flatnonzero(unwanted & ~np.isin(marks, ("KU", "UU"))))),
    )
    figures = accuracies(correct, ~unwanted, unwanted & (marks == "KU"), unwanted & (marks == "UU"))
    return {key: value for key, value in figures.items() if key in KEYS or table.find("unwanted") is not None}


def accuracies(
    correct: np.ndarray, known: np.ndarray, seen: np.ndarray, unseen: np.ndarray
) -> dict[str, float]:
    """From marks by clip. As in the thesis, seen and unseen unwanted clips count half each."""
    kinds = {"acc_kk": known, "acc_ku": seen, "acc_uu": unseen}
    figures = {key: float(correct[marks].mean()) for key, marks in kinds.items() if marks.any()}
    if rejections := [figures[key] for key in ("acc_ku", "acc_uu") if key in figures]:
        figures["acc_unwanted"] = float(np.mean(rejections))
        figures["acc_w"] = (figures["acc_kk"] + figures["acc_unwanted"]) / 2
    return figures | ({"acc_kuu": figures["acc_unwanted"]} if len(rejections) == 2 else {})


def decisions(scores: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """For each clip its `choice`, the best `score`, and the best `other` among classes not its own."""
    best = scores.max(axis=1)
    # The authors' baseline marks every class of a tie, which is never right.
    choice = np.where((scores == best[:, None]).sum(axis=1) > 1, TIED, scores.argmax(axis=1))
    other = np.where(np.arange(scores.shape[1]) == truth[:, None], 0, scores).max(axis=1)
    return {
        "choice": np.where(best >= ACCEPTED, choice, REJECTED).astype(np.int16),
        "score": best.astype(np.float32),
        "other": other.astype(np.float32),
    }


def setting_figures(
    problem: Problem, stored: Mapping[str, np.ndarray], *, classes_are_independent: bool
) -> dict[str, Any]:
    """Means and population deviations over folds and repeats.

    `acc_unenrolled` is how often a pattern that is not enrolled is rejected: those outside a trio or, if no
    class's score depends on the others, each pattern as if it had been left out.
    """
    known, unwanted, rows = problem.truth >= 0, problem.labels == UNKNOWN, []
    strangers = ~known & ~unwanted if problem.setting.trio is not None else known & classes_are_independent
    for fold, choice, other in zip(stored["fold"], stored["choice"], stored["other"], strict=True):
        tested, unseen = problem.folds != fold, problem.folds == UNSEEN
        rows.append(accuracies(choice == problem.truth, known & tested, unwanted & tested & ~unseen, unseen))
        if strangers.any():
            rows[-1]["acc_unenrolled"] = float((other[strangers & tested] < ACCEPTED).mean())
    values = {key: [row[key] for row in rows if key in row] for row in rows for key in row}
    return {
        "shots": problem.setting.shots,
        "openness": problem.setting.openness,
        "trio": problem.setting.trio,
        "classes": problem.classes,
        "openness_factor": openness_factor(len(problem.classes), *problem.unwanted_classes()),
        "folds": len(set(stored["fold"].tolist())),
        "of_folds": problem.fold_count,
        "trainings": len(rows),
        **{key: float(np.mean(each)) for key, each in values.items()},
        "deviations": {key: float(np.std(each)) for key, each in values.items()},
    }


def headline(settings: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """The figures of the one setting, or the mean over its trios; nothing if there are several."""
    if len({(each["shots"], each["openness"], each["trio"] is None) for each in settings}) > 1:
        return {}
    return {
        key: float(np.mean([each[key] for each in settings])) for key in settings[0] if key.startswith("acc_")
    }
