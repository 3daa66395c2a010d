"""What the validation clips decide: the checkpoint, and each class's post-processing."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from common.data.clips import Clip
from common.runs.folder import Run
from task4_sed.clip_scores import ClipScores, reference_of
from task4_sed.editions import MAESTRO_CLASSES, EventEdition
from task4_sed.label_tables import tags
from task4_sed.parts import MAESTRO, POOL_OF_PART, STRONG, SYNTHETIC, WEAK
from task4_sed.postprocessing import Step, fixed_steps, frames_in, processed
from task4_sed.scoring.f_scores import collar_f1, f1_metric, intersection_f1
from task4_sed.scoring.psds import SCENARIOS, psds_of_scores
from task4_sed.scoring.segments import segment_metrics, segments_of
from task4_sed.scoring.timelines import Events, FrameScores, Metric
from task4_sed.scoring_inputs import THRESHOLD
from task4_sed.settings import Detector

Objective = Callable[[Events, FrameScores, np.ndarray], Metric]

_MEDIAN_SECONDS = (0, 0.2, 0.32, 0.45, 0.7, 1.1, 2, 4)
_HALF_WINDOW_SECONDS = (0.192, 0.256, 0.32, 0.448)
_LIMITS = (
    *({"absolute": limit} for limit in (0.15, 0.2, 0.3)),
    *({"relative": limit} for limit in (1.5, 2, 3, 6)),
)
_CLIP_POWERS = (0, 1)
# A class with this many validation events trusts its own scores as much as the mean over classes.
_EVENTS_FOR_EQUAL_TRUST = 100


def tagging_f1(clips: Sequence[Clip], scores: ClipScores, classes: Sequence[str]) -> Metric:
    """F1 of the clips' own scores against weak labels."""
    wanted, given = np.array([np.isin(classes, tags(clip.label)) for clip in clips]), scores.clips > THRESHOLD
    return f1_metric(1 * (wanted & given), 1 * wanted, 1 * given, needs=("reference",))


def checkpoint_score(run: Run, clips: Sequence[Clip], scores: ClipScores) -> float:
    """The official baseline's: weak F1 + intersection F1 + MAESTRO's best segment F1, of what there is."""
    scores, total = processed(scores, fixed_steps(run.system, len(run.classes))), 0.0
    if weak := _positions(clips, WEAK):
        total += float(
            tagging_f1([clips[n] for n in weak], scores.only(weak), run.classes)(np.ones(len(weak), int))[
                "value"
            ]
        )
    for pools, objective in (
        ((STRONG, SYNTHETIC), _intersection_f1),
        ((MAESTRO,), _segments("segment_best_f1")),
    ):
        labels, reference, own = _subset(run, clips, scores, pools)
        if labels:
            total += float(
                objective(reference, own.timed(), own.seconds)(np.ones(len(own.seconds), int))["value"]
            )
    return total


def tuned_steps(run: Run, clips: Sequence[Clip], scores: ClipScores, *, boxes: bool = True) -> list[Step]:
    """For each class the candidate with the best figure on the edition's ranking metric."""
    edition, steps = cast(EventEdition, run.edition), fixed_steps(run.system, len(run.classes))
    if edition.year:
        # A threshold on one-second segments gains nothing from boxes.
        steps = [
            {"median": 1} if label in MAESTRO_CLASSES else step
            for label, step in zip(run.classes, steps, strict=True)
        ]
    for pools, objective, candidates in (
        ((STRONG, SYNTHETIC), _collar_f1 if edition.year == 2020 else _psds1, _candidates(run.system, boxes)),
        ((MAESTRO,), _segments("mpauc"), _candidates(run.system, boxes=False)),
    ):
        labels, reference, own = _subset(run, clips, scores, pools)
        if not labels:
            continue
        everything = np.ones(len(own.seconds), int)
        figures = np.nan_to_num(
            [
                objective(reference, processed(own, [step] * len(labels)).timed(), own.seconds)(everything)[
                    "classes"
                ]
                for step in candidates
            ]
        )
        events = reference.per_cell().sum(axis=0)
        trust = events / (events + _EVENTS_FOR_EQUAL_TRUST)
        for label, best in zip(
            labels,
            (trust * figures + (1 - trust) * figures.mean(axis=1, keepdims=True)).argmax(axis=0),
            strict=True,
        ):
            steps[label] = candidates[best]
    return steps


def _candidates(system: Detector, boxes: bool) -> list[Step]:
    lengths = dict.fromkeys(frames_in(seconds, system) | 1 for seconds in _MEDIAN_SECONDS)
    halves = dict.fromkeys(frames_in(seconds, system) for seconds in _HALF_WINDOW_SECONDS if boxes)
    steps: list[Step] = [{"median": length} for length in lengths]
    steps += [{"boxes": half, **limit} for half, limit in itertools.product(halves, _LIMITS)]
    return [step | ({"clip_power": power} if power else {}) for power in _CLIP_POWERS for step in steps]


def _positions(clips: Sequence[Clip], *pools: str) -> list[int]:
    return [position for position, clip in enumerate(clips) if POOL_OF_PART[clip.part] in pools]


def _subset(
    run: Run, clips: Sequence[Clip], scores: ClipScores, pools: Sequence[str]
) -> tuple[list[int], Events, ClipScores]:
    """The classes that have events in these pools' clips, with their reference and scores."""
    positions = _positions(clips, *pools)
    chosen, own = [clips[position] for position in positions], scores.only(positions)
    labels = np.unique(reference_of(chosen, run.classes).label).tolist()
    reference = reference_of(chosen, [run.classes[label] for label in labels])
    return labels, reference, replace(own, frames=own.frames[:, labels], clips=own.clips[:, labels])


def _psds1(reference: Events, scores: FrameScores, seconds: np.ndarray) -> Metric:
    return psds_of_scores(reference, scores, seconds, {"psds1": SCENARIOS["psds1"]})["psds1"]


def _collar_f1(reference: Events, scores: FrameScores, seconds: np.ndarray) -> Metric:
    return collar_f1(reference, scores.detections(THRESHOLD), as_frames=True)


def _intersection_f1(reference: Events, scores: FrameScores, seconds: np.ndarray) -> Metric:
    return intersection_f1(reference, scores.detections(THRESHOLD), seconds, as_frames=True)


def _segments(name: str) -> Objective:
    return lambda reference, scores, seconds: segment_metrics(
        segments_of(reference, scores, seconds), THRESHOLD
    )[name]
