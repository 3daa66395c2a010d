"""A classifier run's results: from raw scores to decisions, metrics and files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from common.audio.finding import expand
from common.classification.arrays import check_embeddings
from common.classification.metrics import Estimate, decide, evaluate
from common.classification.score_files import estimate_text, read_reference
from common.classification.windows import require_channels
from common.data.clips import Clip, Fold
from common.data.survey import probed_clips
from common.data.tables import table_text, write_table
from common.errors import raise_all
from common.features.settings import Arrays
from common.files import write_text
from common.runs.ensembles import fresh_scores
from common.runs.folder import Run

REFERENCE_FILE, PREDICTIONS_FILE = "reference.tsv", "predictions.tsv"


def stored_estimate(runs: Sequence[Run], *, evaluation: bool = False, key: str = "probabilities") -> Estimate:
    """Decisions on the test or evaluation clips, from the mean of the runs' raw scores."""
    first, scores = runs[0], [_scores_by_name(run, evaluation, key) for run in runs]
    strangers = [
        str(run.folder) for run, own in zip(runs, scores, strict=True) if own.keys() != scores[0].keys()
    ]
    raise_all(f"scored other clips than {first.folder}", strangers)
    names = list(scores[0])
    mean = np.mean([[own[name] for name in names] for own in scores], axis=0)
    return Estimate(names, decide(mean, first.classes, first.system.unknown_threshold), first.classes, mean)


def development_metrics(runs: Sequence[Run], key: str = "probabilities") -> dict[str, Any]:
    """The metrics of one run, or of several seeds averaged into one system."""
    estimate = stored_estimate(runs, key=key)
    reference = read_reference(runs[0].folder / REFERENCE_FILE)
    return evaluate(reference, estimate, open_set=bool(runs[0].system.unknown_threshold))


def write_development(run: Run, folds: Sequence[Fold], label_column: str) -> dict[str, Any]:
    """Write the test clips' labels and predictions as `score` reads them, and return their metrics."""
    estimate = stored_estimate([run])
    clips = {clip.id: clip for fold in folds for clip in fold.test}
    rows = [(name, clips[name].label, clips[name].device, clips[name].fold) for name in estimate.names]
    write_table(run.folder / REFERENCE_FILE, [("filename", label_column, "device", "fold"), *rows])
    if run.system.unknown_threshold:
        estimate = replace(estimate, probabilities=None)
    write_text(run.folder / PREDICTIONS_FILE, estimate_text(estimate, label_column))
    return development_metrics([run])


def predict_files(run: Run, inputs: Sequence[Path]) -> list[dict[str, Any]]:
    """A label and every class's probability for each file."""
    clips = heard_clips(run, inputs)
    return predictions_of(run, clips, fresh_scores(run, run.best_models(), clips)["probabilities"])


def heard_clips(run: Run, inputs: Sequence[Path]) -> list[Clip]:
    """The files in these files and folders, checked for the run's front end."""
    features = run.system.features
    if isinstance(features, Arrays):
        paths = expand(inputs, [".npy"])
        check_embeddings(paths)
        return [Clip(str(path), path) for path in paths]
    require_channels(features, clips := probed_clips(inputs))
    return clips


def predictions_of(run: Run, clips: Sequence[Clip], scores: np.ndarray) -> list[dict[str, Any]]:
    labels = decide(scores, run.classes, run.system.unknown_threshold).tolist()
    return [
        {"filename": clip.id, "label": label, "probabilities": dict(zip(run.classes, row, strict=True))}
        for clip, label, row in zip(clips, labels, scores.tolist(), strict=True)
    ]


def describe_predictions(predictions: Sequence[dict[str, Any]]) -> str:
    """A tab-separated table; `probability` is the highest of the classes'."""
    rows = [(p["filename"], p["label"], f"{max(p['probabilities'].values()):.4f}") for p in predictions]
    return table_text([("filename", "label", "probability"), *rows]).rstrip("\n")


def _scores_by_name(run: Run, evaluation: bool, key: str) -> dict[str, np.ndarray]:
    parts = [run.read_scores(name) for name in ([run.evaluation_name()] if evaluation else run.folds)]
    return {name: row for part in parts for name, row in zip(part["ids"].tolist(), part[key], strict=True)}
