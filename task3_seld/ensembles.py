"""Combining localizers source by source, whichever track each has put a source on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.data.clips import VALIDATION, Fold
from common.errors import raise_all
from common.runs.ensembles import Arrays, shares, stored_folds
from common.runs.folder import Run
from task3_seld.label_files import Reader, files_by_stem
from task3_seld.results import Scored, rules_of
from task3_seld.tracks import encode, merge

__all__ = ["METHODS", "combine", "outside_scores", "settle", "stored_folds"]

METHODS = ("tracks",)


def combine(run: Run, like: Arrays, members: Sequence[Arrays]) -> Arrays:
    return like | {
        "tracks": merge(
            rules_of(run).axes, [each["tracks"] for each in members], shares(run).tolist()
        ).astype(np.float16)
    }


def outside_scores(lead: Run, name: str, path: Path) -> Arrays:
    """Rows become tracks as a network would give them: a class's first source fills its spare tracks."""
    edition, like, files = rules_of(lead), lead.read_scores(name), files_by_stem(path)
    raise_all(f"{path}: no file for", [stem for stem in like["names"].tolist() if stem not in files])
    labels = (
        Reader(edition).read([files[stem] for stem in like["names"].tolist()]).by_file(len(like["names"]))
    )
    tracks = np.concatenate(
        [encode(edition, own, 0, frames) for own, frames in zip(labels, like["frames"].tolist(), strict=True)]
    )
    return {"tracks": np.where(tracks.any(axis=2, keepdims=True), tracks, tracks[:, :1])}


def settle(run: Run, folds: Sequence[Fold]) -> dict[str, Any] | None:
    return (
        {"threshold": Scored.of([run], VALIDATION).best_threshold()}
        if run.scores_path(VALIDATION).exists()
        else None
    )
