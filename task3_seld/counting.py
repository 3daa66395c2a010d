"""The official counters, by file and class. Any set of files is scored by summing them.

A cell is one class in one frame. A unit is one class in one second, or from 2024 the same as a cell.
"""

from collections.abc import Sequence

import numpy as np

from common.errors import DcaseError
from task3_seld.editions import SeldEdition
from task3_seld.labels import FRAMES_A_SECOND, Labels
from task3_seld.matching import Pairs, angle_between, match

Counters = dict[str, np.ndarray]

EPSILON = np.finfo(np.float64).eps
MAX_ANGLE = 20
# The 2025 scorer garbles any more.
MAX_SOURCES = 10
_FRAMES_IN_2020 = 600


def count(edition: SeldEdition, reference: Labels, estimate: Labels, names: Sequence[str]) -> Counters:
    """Arrays (files, classes); `errors` and `unscored`, the rows past the scored frames, are (files, 1)."""
    classes, span = len(edition.classes), 1 if edition.has_distance else FRAMES_A_SECOND
    ends, rows = _scored_frames(edition, reference, len(names)), Labels.joined([reference, estimate])
    is_scored = rows.frame < ends[rows.file]
    # Time runs on from file to file.
    firsts, scored = np.cumsum(ends) - ends, np.flatnonzero(is_scored)
    segment, within = np.divmod((firsts[rows.file] + rows.frame)[scored], span)
    keys = (segment * classes + rows.kind[scored]) * span + within
    by_key = np.argsort(keys, kind="stable")
    order, keys = scored[by_key], keys[by_key]

    starts, cell_of_row = _runs(keys)
    estimates = np.bincount(cell_of_row[order >= len(reference.frame)], minlength=len(starts))
    references = np.diff(starts, append=len(keys)) - estimates
    if (crowded := order[starts[np.maximum(references, estimates) > MAX_SOURCES]]).size:
        name, frame = names[rows.file[crowded[0]]], rows.frame[crowded[0]]
        raise DcaseError(f"{name}: more than {MAX_SOURCES} rows of one class in frame {frame}")
    pairs = match(order, starts, references, estimates, angle_between(rows, edition.angle))

    first_cells, unit_of_cell = _runs(keys[starts] // span)
    most = [np.maximum.reduceat(each, first_cells) if span > 1 else each for each in (references, estimates)]
    rule = _by_frame if edition.has_distance else _by_second if edition.year > 2020 else _as_in_2020
    by_unit = rule(most[0], most[1], unit_of_cell, pairs, rows)

    first_rows = order[starts[first_cells]]
    places = rows.file[first_rows] * classes + rows.kind[first_rows]
    counters = {
        key: np.bincount(places, values, len(names) * classes).reshape(-1, classes)
        for key, values in by_unit.items()
    }
    first_units, segment_of_unit = _runs(keys[starts[first_cells]] // (span * classes))
    # Substitutions, deletions and insertions add up to the larger of the two.
    errors = np.maximum(
        *(
            np.bincount(segment_of_unit, each)
            for each in (by_unit["false"] + by_unit["misplaced"], by_unit["missed"])
        )
    )
    return counters | {
        "errors": np.bincount(rows.file[first_rows[first_units]], errors, len(names))[:, None],
        "unscored": np.bincount(rows.file[~is_scored], minlength=len(names))[:, None],
    }


def _scored_frames(edition: SeldEdition, reference: Labels, files: int) -> np.ndarray:
    """From 2022 the last labelled frame's number is taken for the file's length."""
    if edition.year == 2020:
        return np.full(files, _FRAMES_IN_2020)
    last = np.zeros(files, np.int64)
    np.maximum.at(last, reference.file, reference.frame)
    return last if edition.has_distance else -(-last // FRAMES_A_SECOND) * FRAMES_A_SECOND


def _runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal keys starts, and each key's run."""
    is_new = np.diff(keys, prepend=-1) != 0
    return np.flatnonzero(is_new), np.cumsum(is_new) - 1


def _as_in_2020(
    references: np.ndarray, estimates: np.ndarray, units: np.ndarray, pairs: Pairs, rows: Labels
) -> Counters:
    """A class counts once, and a frame costs the sum of its angles. A wrong direction is a miss."""
    wanted, given = references > 0, estimates > 0
    frames = np.bincount(units[np.flatnonzero(np.bincount(pairs.cell))], minlength=len(wanted))
    angle = np.bincount(units[pairs.cell], pairs.angle, len(wanted)) / np.maximum(frames, 1)
    hits = (frames > 0) & (angle <= MAX_ANGLE)
    return {
        "references": wanted,
        "estimates": given,
        "matched": frames > 0,
        "angle": angle,
        "hits": hits,
        "misplaced": np.zeros(len(hits)),
        "false": given & ~wanted,
        "missed": wanted & ~hits,
    }


def _by_second(
    references: np.ndarray, estimates: np.ndarray, units: np.ndarray, pairs: Pairs, rows: Labels
) -> Counters:
    """A source is known by its rank in the frame. With no frame in common, the estimates count as misses."""
    ranks = int(references.max(initial=1))
    frames, totals = (
        np.bincount(units[pairs.cell] * ranks + pairs.rank, weights, len(references) * ranks).reshape(
            -1, ranks
        )
        for weights in (None, pairs.angle)
    )
    angles, matched = totals / np.maximum(frames, 1), (frames > 0).sum(axis=1)
    misplaced, apart = (angles > MAX_ANGLE).sum(axis=1), (matched == 0) & (references > 0) & (estimates > 0)
    return {
        "references": references,
        "matched": matched,
        "angle": angles.sum(axis=1),
        "hits": matched - misplaced,
        "misplaced": misplaced,
        "false": np.where(apart, 0, np.maximum(estimates - references, 0)),
        "missed": np.where(apart, estimates, np.maximum(references - estimates, 0)),
    }


def _by_frame(
    references: np.ndarray, estimates: np.ndarray, units: np.ndarray, pairs: Pairs, rows: Labels
) -> Counters:
    """A pair also fails if it is off by more than the true distance."""
    gap = np.abs(rows.distance[pairs.reference] - rows.distance[pairs.estimate])
    relative = gap / (rows.distance[pairs.reference] + EPSILON)
    hits, agree = (
        (pairs.angle <= MAX_ANGLE) & (relative <= 1),
        rows.onscreen[pairs.reference] == rows.onscreen[pairs.estimate],
    )
    by_pair = {
        "angle": pairs.angle,
        "distance": gap,
        "relative": relative,
        "hits": hits,
        "misplaced": ~hits,
        "onscreen": agree,
        "onscreen_hits": hits & agree,
    }
    matched = np.minimum(references, estimates)
    return {key: np.bincount(pairs.cell, values, len(references)) for key, values in by_pair.items()} | {
        "references": references,
        "matched": matched,
        "false": estimates - matched,
        "missed": references - matched,
    }
