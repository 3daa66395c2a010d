"""Averaging detectors' frame scores, and tuning the post-processing again."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from common.data.clips import VALIDATION, Clip, Fold
from common.errors import raise_all
from common.runs.ensembles import Arrays, shares
from common.runs.folder import Run
from task4_sed.clip_scores import ClipScores
from task4_sed.output_files import file_names
from task4_sed.results import stored_fold
from task4_sed.score_files import read_frame_scores, tables_in
from task4_sed.scoring.timelines import spread
from task4_sed.tuning import tuned_steps

METHODS = ("mean",)


def stored_folds(run: Run) -> list[Fold]:
    return [stored_fold(run)]


def combine(run: Run, like: Arrays, members: Sequence[Arrays]) -> Arrays:
    """Each of the first member's frames takes, from the others, the frame that holds its middle."""
    clips, middles = _middles(like)
    rows = [
        each["bounds"][clips]
        + np.minimum((middles / each["step_seconds"]).astype(int), np.diff(each["bounds"])[clips] - 1)
        for each in members
    ]
    return like | {
        key: np.minimum(
            sum(
                share * each[key][own]
                for share, each, own in zip(shares(run).tolist(), members, rows, strict=True)
            ),
            1,
        )
        for key in ("frames", "gates")
    }


def outside_scores(lead: Run, name: str, path: Path) -> Arrays:
    """From a folder of score files, before any post-processing."""
    like = lead.read_scores(name)
    stems = [
        PurePosixPath(each).stem
        for each in file_names([Clip(id_, Path(id_)) for id_ in like["ids"].tolist()])
    ]
    tables = read_frame_scores(tables_in(path), lead.classes)
    raise_all(f"{path}: no score file for", [stem for stem in stems if stem not in tables])
    raise_all(
        f"{path}: scores must lie from 0 to 1",
        [stem for stem in stems if np.abs(tables[stem][:, 2:] - 0.5).max() > 0.5],
    )
    frames = [
        tables[stem][np.searchsorted(tables[stem][:-1, 1], middles, "right"), 2:]
        for stem, middles in zip(stems, np.split(_middles(like)[1], like["bounds"][1:-1]), strict=True)
    ]
    gates = [np.broadcast_to(each.max(axis=0), each.shape) for each in frames]
    return like | {
        "frames": np.concatenate(frames, dtype=np.float32),
        "gates": np.concatenate(gates, dtype=np.float32),
    }


def settle(run: Run, folds: Sequence[Fold]) -> dict[str, Any] | None:
    if not run.scores_path(VALIDATION).exists():
        return None
    return {
        "postprocessing": tuned_steps(
            run, folds[0].validation, ClipScores.of_arrays(run.read_scores(VALIDATION))
        )
    }


def _middles(scores: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's clip, and the seconds from that clip's start to its middle."""
    clips, positions = spread(np.zeros(len(scores["seconds"]), int), np.diff(scores["bounds"]))
    return clips, (positions + 0.5) * scores["step_seconds"]
