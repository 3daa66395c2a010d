"""Joining a reference, an estimate and durations by name, into what the metrics take."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from common.console import say, warn
from common.data.clips import look_alikes
from common.errors import DcaseError, mismatches, misspelt, raise_all, some
from task4_sed.editions import MAESTRO_EVALUATED, MAESTRO_UNEVALUATED
from task4_sed.score_files import (
    EventList,
    holds_events,
    is_window,
    place_in_recording,
    read_durations,
    read_events,
    read_frame_scores,
    tables_in,
)
from task4_sed.scoring.segments import stitched
from task4_sed.scoring.timelines import Events, FrameScores

THRESHOLD = 0.5
_OFFICIAL_OPERATING_POINTS = 50
_AT_THRESHOLD = re.compile(r"(?<![\d.])0\.50*$")


@dataclass(frozen=True)
class Inputs:
    """The estimate is `scores` (`from_windows` if they were averaged into seconds), or `operating_points`
    with perhaps `detections` at 0.5, or `detections` alone."""

    clips: list[str]
    classes: list[str]
    reference: Events
    durations: np.ndarray | None
    scores: FrameScores | None = None
    from_windows: bool = False
    operating_points: list[Events] = field(default_factory=list)
    detections: Events | None = None


def read_inputs(
    reference: Path, estimate: Path, durations_file: Path | None, *, all_classes: bool = False
) -> Inputs:
    truth = read_events(reference)
    classes = sorted(set(truth.labels)) if all_classes else _evaluated_classes(truth)
    durations = read_durations(durations_file) if durations_file else None
    paths = tables_in(estimate) if estimate.is_dir() else [estimate]
    if holds_events(next((path for path in paths if path.stat().st_size), paths[0])):
        if estimate.is_dir():
            _require_operating_points(paths, truth, estimate)
        return _with_detections(truth, classes, durations, paths, estimate.is_dir())
    if not estimate.is_dir():
        raise DcaseError(f"{estimate}: has no event_label column; for frame scores give their folder")
    frames = read_frame_scores(paths, classes)
    if durations and all(map(is_window, frames)):
        by_window = all(name in durations for name in frames)
        if not by_window or set(classes) <= set(MAESTRO_EVALUATED):
            return _with_windows(truth, classes, _recording_lengths(durations), frames, estimate)
    clips = _clips(truth, durations)
    _require_same(clips, frames, estimate)
    scores = FrameScores.of_clips([frames[name] for name in clips])
    return Inputs(clips, classes, truth.numbered(clips, classes), _in_order(durations, clips), scores)


def _evaluated_classes(truth: EventList) -> list[str]:
    labels = {
        label for label, (onset, offset) in zip(truth.labels, truth.times, strict=True) if offset > onset
    }
    if not labels:
        raise DcaseError(f"{truth.path}: has no events")
    raise_all(f"{truth.path}: labels differ only in case or spelling", look_alikes(labels))
    # MAESTRO's tables also hold six classes that the challenge does not score.
    if labels <= {*MAESTRO_EVALUATED, *MAESTRO_UNEVALUATED} and labels & set(MAESTRO_EVALUATED):
        if unscored := sorted(labels & set(MAESTRO_UNEVALUATED)):
            say(f"Left out, as in the challenge: {some(unscored, 6)}")
        labels -= set(unscored)
    return sorted(labels)


def _clips(truth: EventList, durations: dict[str, float] | None) -> list[str]:
    if durations and truth.clips == [""]:
        raise DcaseError(f"{truth.path}: has no filename column to match the durations by")
    if durations and (lacking := [name for name in truth.clips if name not in durations]):
        raise DcaseError(f"{truth.path}: the durations file lacks {some(lacking)}")
    return sorted(durations or truth.clips)


def _in_order(durations: dict[str, float] | None, clips: Sequence[str]) -> np.ndarray | None:
    return np.array([durations[name] for name in clips]) if durations else None


def _require_same(wanted: Collection[str], given: Collection[str], folder: Path) -> None:
    raise_all(f"{folder} does not match the reference and durations", mismatches(wanted, given, "score file"))


def _require_operating_points(paths: Sequence[Path], truth: EventList, folder: Path) -> None:
    if len(paths) == 1 or {path.stem for path in paths} & set(truth.clips):
        raise DcaseError(
            f"{folder}: a folder of event lists needs one file a threshold, each with all clips; "
            "give a single list as a file"
        )


def _recording_lengths(durations: dict[str, float]) -> dict[str, float]:
    """Where the durations are by window, a recording ends with its last one."""
    lengths: dict[str, float] = {}
    for name, seconds in durations.items():
        recording, start = place_in_recording(name)
        lengths[recording] = max(lengths.get(recording, 0), start + seconds)
    return lengths


def _with_detections(
    truth: EventList,
    classes: list[str],
    durations: dict[str, float] | None,
    paths: list[Path],
    is_folder: bool,
) -> Inputs:
    if is_folder and not durations:
        raise DcaseError("PSDS needs the clips' lengths; give --durations")
    clips, lists = _clips(truth, durations), [read_events(path, soft_labels=not is_folder) for path in paths]
    named = {name for each in (truth, *lists) for name in each.clips}
    if is_folder and (unheard := [name for name in clips if name not in named]):
        warn(f"{len(unheard):,} clips, only in the durations file, count as error-free: {some(unheard)}")
    given_labels = {label for each in lists for label in each.labels}
    if others := sorted(given_labels - set(truth.labels)):
        spellings = {label.lower(): label for label in classes if label not in given_labels}
        typos = [
            f"{label!r} for {spellings[meant]!r}" for label in others if (meant := misspelt(label, spellings))
        ]
        raise_all(f"{paths[0].parent if is_folder else paths[0]}: misspelt labels", typos)
        warn(f"not classes of the reference, so left out: {some(others)}")
    events = [each.numbered(clips, classes) for each in lists]
    given = (clips, classes, truth.numbered(clips, classes), _in_order(durations, clips))
    if not is_folder:
        return Inputs(*given, detections=events[0])
    at_threshold = [each for each, path in zip(events, paths, strict=True) if _AT_THRESHOLD.search(path.stem)]
    if at_threshold and len(events) == _OFFICIAL_OPERATING_POINTS + 1:
        # 0.5 is not among the official thresholds; that file is there for the F1.
        events = [each for each in events if each is not at_threshold[0]]
    if len(events) != _OFFICIAL_OPERATING_POINTS:
        warn(f"PSDS from {len(events)} operating points; the challenge used {_OFFICIAL_OPERATING_POINTS}")
    return Inputs(*given, operating_points=events, detections=at_threshold[0] if at_threshold else None)


def _with_windows(
    truth: EventList,
    classes: list[str],
    durations: dict[str, float],
    frames: dict[str, np.ndarray],
    folder: Path,
) -> Inputs:
    if missing := [name for name in truth.clips if is_window(name) and name not in frames]:
        raise DcaseError(f"{folder}: no score file for {some(missing)}")
    windows = defaultdict(list)
    for name, rows in frames.items():
        recording, start = place_in_recording(name)
        windows[recording].append((start, rows))
    truth = truth.in_recordings()
    # The official durations file lists the training recordings too.
    clips = _clips(truth, {name: durations[name] for name in truth.clips if name in durations} or durations)
    _require_same(clips, windows, folder)
    recordings = [stitched(windows[name], durations[name]) for name in clips]
    gaps = [name for name, rows in zip(clips, recordings, strict=True) if _has_gap(windows[name], rows)]
    raise_all(f"{folder}: a window is missing", gaps)
    scores = FrameScores.of_clips([np.nan_to_num(rows) for rows in recordings])
    reference = truth.numbered(clips, classes)
    return Inputs(clips, classes, reference, _in_order(durations, clips), scores, from_windows=True)


def _has_gap(windows: Sequence[tuple[float, np.ndarray]], seconds: np.ndarray) -> bool:
    """Overlapping windows can cover for a missing one, which then shows only as an uneven hop."""
    hops = np.diff(sorted(start for start, _ in windows))
    return bool(np.isnan(seconds[:-1, 2]).any() or (len(hops) and hops.max() > 1.5 * np.median(hops)))
