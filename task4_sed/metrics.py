"""Task 4's official figures, for any system's files."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from common.console import columns
from common.errors import DcaseError
from common.task import Edition
from task4_sed.parts import STRONG, WEAK
from task4_sed.scoring.f_scores import collar_f1, intersection_f1, segment_f1
from task4_sed.scoring.psds import psds_of_detections, psds_of_scores
from task4_sed.scoring.segments import segment_metrics, segments_of
from task4_sed.scoring.timelines import Events, Figures, Metric
from task4_sed.scoring_inputs import THRESHOLD, Inputs, read_inputs

KEYS = (
    "psds1",
    "psds2",
    "psds1_50",
    "psds2_50",
    "collar_f1",
    "intersection_f1",
    "segment_f1",
    "segment_best_f1",
    "mpauc",
    "tagging_f1",
)
MAX_BOOTSTRAP_SAMPLES = 10_000


def score(
    edition: Edition,
    reference: Path,
    estimate: Path,
    durations: Path | None = None,
    bootstrap: int = 0,
    verify: bool = False,
) -> dict[str, Any]:
    """Every metric that the input allows. They are defined alike in all editions."""
    if not 0 <= bootstrap <= MAX_BOOTSTRAP_SAMPLES:
        raise DcaseError(f"--bootstrap must be from 0 to {MAX_BOOTSTRAP_SAMPLES:,}")
    inputs = read_inputs(reference, estimate, durations)
    metrics = metrics_of(inputs)
    result = summary(metrics, len(inputs.clips), inputs.classes, inputs.reference)
    keys = result["details"].keys()
    if bootstrap:
        samples = _bootstrap_weights(len(inputs.clips), bootstrap)
        result["intervals"] = {key: _interval(metrics[key], samples) for key in keys}
    if verify:
        from task4_sed.official import official_figures

        result["official"] = official_figures(inputs, keys)
    return result


def summary(
    metrics: dict[str, Metric], clips: int, classes: list[str], reference: Events | None = None
) -> dict[str, Any]:
    """Each metric's figures on all the clips, as JSON holds them."""
    figures = {key: metrics[key](np.ones(clips, int)) for key in KEYS if key in metrics}
    result: dict[str, Any] = {key: each["value"] for key, each in figures.items()} | {"clips": clips}
    if reference is not None:
        result |= {"events": len(reference), "merged_events": len(reference) - len(reference.merged())}
    return result | {"details": {key: _details(each, classes) for key, each in figures.items()}}


def metrics_of(inputs: Inputs) -> dict[str, Metric]:
    merged, scores, detections = inputs.reference.merged(), inputs.scores, inputs.detections
    durations = np.full(len(inputs.clips), np.inf) if inputs.durations is None else inputs.durations
    metrics: dict[str, Metric] = {}
    if scores and inputs.durations is not None:
        metrics |= segment_metrics(segments_of(merged, scores, durations), THRESHOLD)
    if scores and not inputs.from_windows:
        detections = scores.detections(THRESHOLD)
        if inputs.durations is not None:
            metrics |= psds_of_scores(merged, scores, durations)
    if inputs.operating_points:
        metrics |= psds_of_detections(
            merged, [each.merged(touching=False) for each in inputs.operating_points], durations
        )
    if detections is not None:
        as_frames = scores is not None
        metrics["collar_f1"] = collar_f1(inputs.reference, detections, as_frames=as_frames)
        apart = detections.merged(touching=False)
        metrics["intersection_f1"] = intersection_f1(merged, apart, durations, as_frames=as_frames)
        if not as_frames:
            metrics["segment_f1"] = segment_f1(inputs.reference, detections)
    return metrics


def describe(metrics: dict[str, Any]) -> str:
    """The figures of `score` or of a run, as text for a terminal."""
    if "test_sets" not in metrics:
        return _table(metrics)
    tables = []
    for part, figures in metrics["test_sets"].items():
        audio = metrics["audio"][part]
        heading = f"{part}: audio for {audio['present']:,} of {audio['listed']:,} clips\n"
        # The user's own tables are known only by their kind, which training clips share.
        tables.append(heading * (part not in (STRONG, WEAK)) + _table(figures))
    return "\n\n".join(tables)


def _table(metrics: dict[str, Any]) -> str:
    keys = list(metrics["details"])

    def row(title: str, values: list[float | None]) -> list[str]:
        return [title, *("-" if value is None else f"{value:.4f}" for value in values)]

    per_class = [metrics["details"][key]["classes"] for key in keys]
    rows = [["class", *keys], *(row(label, [each[label] for each in per_class]) for label in per_class[0])]
    rows += [[""] * len(rows[0]), row("overall", [metrics[key] for key in keys])]
    if "intervals" in metrics:
        for title, end in (("5th percentile", "p5"), ("95th percentile", "p95")):
            rows.append(row(title, [metrics["intervals"][key][end] for key in keys]))
    if "official" in metrics:
        rows.append(row("official packages", [metrics["official"][key] for key in keys]))
    if "events" not in metrics:
        return f"{columns(rows)}\n{metrics['clips']:,} weakly labelled clips"
    counts = f"{metrics['clips']:,} clips, {metrics['events']:,} reference events"
    if metrics["merged_events"]:
        counts += f", {metrics['merged_events']:,} fewer once those that overlap or touch are merged"
    if not {"psds1", "mpauc"} & set(keys):
        counts += "\nPSDS and mpAUC need --durations, and a folder as the estimate"
    return f"{columns(rows)}\n{counts}"


def _details(figures: Figures, classes: list[str]) -> dict[str, Any]:
    def plain(value: float | np.ndarray) -> Any:
        if isinstance(value, np.ndarray):
            return {
                label: None if math.isnan(each) else each
                for label, each in zip(classes, value.tolist(), strict=True)
            }
        return float(value)

    return {name: plain(value) for name, value in figures.items() if name != "value"}


def _bootstrap_weights(clips: int, samples: int) -> np.ndarray:
    """How often each clip is in each sample. The draws are those of sed_scores_eval since July 2024."""
    draws = np.tile(np.arange(clips, dtype=np.int32), samples)
    np.random.RandomState(0).shuffle(draws)
    return np.array([np.bincount(sample, minlength=clips) for sample in draws.reshape(samples, clips)])


def _interval(metric: Metric, samples: np.ndarray) -> dict[str, float]:
    values = np.array([metric(weights)["value"] for weights in samples])
    low, high = np.percentile(values, [5, 95])
    return {"mean": float(np.mean(values)), "p5": float(low), "p95": float(high)}
