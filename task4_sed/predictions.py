"""Event lists for any recordings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.data.survey import probed_clips
from common.data.tables import table_text
from common.errors import DcaseError, raise_all
from common.files import read_json, write_text
from common.runs.ensembles import fresh_scores
from common.runs.folder import Run
from task4_sed.clip_scores import ClipScores
from task4_sed.output_files import EVENT_HEADER
from task4_sed.postprocessing import processed
from task4_sed.scoring_inputs import THRESHOLD


def predict_files(
    run: Run, inputs: Sequence[Path], threshold: float = THRESHOLD, labels: Path | None = None
) -> list[dict[str, Any]]:
    """Each file's events by onset. `labels` is a folder that gets them as Audacity label tracks."""
    if not 0 <= threshold < 1:
        raise DcaseError(f"--threshold must be at least 0 and below 1, not {threshold:g}")
    clips, (model,) = probed_clips(inputs), run.best_models()
    tracks = _track_paths([clip.path for clip in clips], labels) if labels else []
    raw = fresh_scores(run, [model], clips)
    scores = processed(ClipScores.of_arrays(raw), read_json(run.model_record(model))["postprocessing"])
    predictions: list[dict[str, Any]] = [
        {"filename": clip.id, "events": _events(scores.only([number]), run.classes, threshold)}
        for number, clip in enumerate(clips)
    ]
    for path, prediction in zip(tracks, predictions, strict=False):
        lines = (f"{e['onset']:.6f}\t{e['offset']:.6f}\t{e['event_label']}\n" for e in prediction["events"])
        write_text(path, "".join(lines))
    return predictions


def describe_predictions(predictions: Sequence[dict[str, Any]]) -> str:
    """DESED's table, which `score` reads. A file without events has a row of its name alone."""
    rows = [
        row
        for each in predictions
        for row in [
            (
                each["filename"],
                f"{e['onset']:.3f}",
                f"{e['offset']:.3f}",
                e["event_label"],
                f"{e['score']:.3f}",
            )
            for e in each["events"]
        ]
        or [(each["filename"], "", "", "", "")]
    ]
    return table_text([(*EVENT_HEADER, "score"), *rows]).rstrip("\n")


def _events(scores: ClipScores, classes: Sequence[str], threshold: float) -> list[dict[str, Any]]:
    timed = scores.timed()
    found = timed.detections(threshold)
    firsts, stops = (np.searchsorted(timed.onset, times) for times in (found.onset, found.offset))
    return [
        {
            "onset": float(found.onset[n]),
            "offset": float(found.offset[n]),
            "event_label": classes[found.label[n]],
            "score": float(timed.values[found.label[n], firsts[n] : stops[n]].mean()),
        }
        for n in np.argsort(found.onset, kind="stable")
    ]


def _track_paths(files: Sequence[Path], folder: Path) -> list[Path]:
    """Labels that someone may have corrected by ear are never overwritten."""
    paths, first = [folder / f"{file.stem}.txt" for file in files], dict[Path, Path]()
    clashes = [
        f"{first[p]} and {f}" for p, f in zip(paths, files, strict=True) if first.setdefault(p, f) != f
    ]
    raise_all("two recordings would share a label file", clashes)
    raise_all("already there; choose another --labels", [str(path) for path in paths if path.exists()])
    return paths
