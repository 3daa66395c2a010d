"""What the validation clips decide: the checkpoint, and each class's post-processing."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import cast

import numpy as np

from common.data.clips import Clip
from common.runs.folder import Run
from task4_sed.clip_scores import ClipScores, reference_of
from task4_sed.editions import MAESTRO_CLASSES, EventEdition
from task4_sed.label_tables import tags
from task4_sed.parts import MAESTRO, POOL_OF_PART, STRONG, SYNTHETIC, WEAK
from task4_sed.postprocessing import Step, fixed_steps, frames_in, processed
from task4_sed.score_files import place_in_recording
from task4_sed.scoring.f_scores import collar_f1, f1_metric, intersection_f1
from task4_sed.scoring.psds import SCENARIOS, psds_of_scores
from task4_sed.scoring.segments import segment_metrics, segments_of, stitched
from task4_sed.scoring.timelines import Events, Figures, FrameScores, Metric
from task4_sed.scoring_inputs import THRESHOLD
from task4_sed.settings import Detector

_MEDIAN_SECONDS = (0, 0.2, 0.32, 0.45, 0.7, 1.1, 2, 4)
_HALF_WINDOW_SECONDS = (0.192, 0.256, 0.32, 0.448)
_LIMITS = [{"absolute": x} for x in (0.15, 0.2, 0.3)] + [{"relative": x} for x in (1.5, 2, 3, 6)]
_CLIP_POWERS = (0, 1)
# Of equally good thresholds the first is taken.
_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1)
# A class with this many validation events trusts its own figures as much as the mean over classes.
_EVENTS_FOR_EQUAL_TRUST = 100


@dataclass(frozen=True)
class Subset:
    """Some pools' clips, and the `labels` that have events in them. Metrics are taken after `steps`."""

    clips: Sequence[Clip]
    labels: list[int]
    reference: Events
    scores: ClipScores

    @classmethod
    def of(cls, classes: Sequence[str], clips: Sequence[Clip], scores: ClipScores, *pools: str) -> "Subset":
        positions = _positions(clips, *pools)
        chosen, own = [clips[position] for position in positions], scores.only(positions)
        labels = np.unique(reference_of(chosen, classes).label).tolist()
        reference = reference_of(chosen, [classes[label] for label in labels])
        return cls(
            chosen, labels, reference, replace(own, frames=own.frames[:, labels], gates=own.gates[:, labels])
        )

    def psds1(self, steps: Sequence[Step]) -> Figures:
        metrics = psds_of_scores(
            self.reference, self._timed(steps), self.scores.seconds, {"": SCENARIOS["psds1"]}
        )
        return metrics[""](np.ones(len(self.clips), int))

    def collar_f1(self, steps: Sequence[Step]) -> Figures:
        detections = self._timed(steps).detections(THRESHOLD)
        return collar_f1(self.reference, detections, as_frames=True)(np.ones(len(self.clips), int))

    def intersection_f1(self, steps: Sequence[Step]) -> Figures:
        detections = self._timed(steps).detections(THRESHOLD)
        metric = intersection_f1(self.reference, detections, self.scores.seconds, as_frames=True)
        return metric(np.ones(len(self.clips), int))

    def by_seconds(self, steps: Sequence[Step], key: str = "mpauc") -> Figures:
        """With MAESTRO's windows averaged into their recordings' seconds, as at test time."""
        names, starts = zip(*(place_in_recording(PurePosixPath(c.id).stem) for c in self.clips), strict=True)
        owners, windows = np.unique(names, return_inverse=True)[1], defaultdict(list)
        for owner, start, rows in zip(owners, starts, self._timed(steps).by_clip(), strict=True):
            windows[owner].append((start, rows))
        seconds = np.array([max(start + rows[-1, 1] for start, rows in windows[n]) for n in sorted(windows)])
        scores = FrameScores.of_clips(
            [np.nan_to_num(stitched(windows[n], seconds[n])) for n in sorted(windows)]
        )
        events, shifts = self.reference, np.array(starts)[self.reference.clip]
        reference = Events(
            scores.shape, owners[events.clip], events.label, events.onset + shifts, events.offset + shifts
        )
        return segment_metrics(segments_of(reference, scores, seconds), THRESHOLD)[key](
            np.ones(len(seconds), int)
        )

    def best(
        self, metric: Callable[[Sequence[Step]], Figures], candidates: Sequence[Sequence[Step]]
    ) -> list[Step]:
        """For each class, its step in the candidate that does best; a rare class leans on the others."""
        figures = np.nan_to_num([metric(steps)["classes"] for steps in candidates])
        events = self.reference.per_cell().sum(axis=0)
        trust = events / (events + _EVENTS_FOR_EQUAL_TRUST)
        winners = (trust * figures + (1 - trust) * figures.mean(axis=1, keepdims=True)).argmax(axis=0)
        return [candidates[winner][label] for label, winner in enumerate(winners)]

    def _timed(self, steps: Sequence[Step]) -> FrameScores:
        return processed(self.scores, steps).timed()


def tagging_f1(clips: Sequence[Clip], scores: ClipScores, classes: Sequence[str]) -> Metric:
    """F1 of the clips' own scores against weak labels."""
    wanted = np.array([np.isin(classes, tags(clip.label)) for clip in clips])
    given = np.maximum.reduceat(scores.gates, scores.bounds[:-1]) > THRESHOLD
    return f1_metric(1 * (wanted & given), 1 * wanted, 1 * given, needs=("reference",))


def checkpoint_score(run: Run, clips: Sequence[Clip], scores: ClipScores) -> float:
    """The official baseline's: weak F1 + intersection F1 + MAESTRO's best segment F1, of what there is."""
    steps, figures = fixed_steps(run.system, len(run.classes)), []
    if weak := _positions(clips, WEAK):
        figures.append(
            tagging_f1([clips[n] for n in weak], scores.only(weak), run.classes)(np.ones(len(weak), int))
        )
    if (strong := Subset.of(run.classes, clips, scores, STRONG, SYNTHETIC)).labels:
        figures.append(strong.intersection_f1([steps[label] for label in strong.labels]))
    if (soft := Subset.of(run.classes, clips, scores, MAESTRO)).labels:
        figures.append(soft.by_seconds([steps[label] for label in soft.labels], "segment_best_f1"))
    return float(sum(each["value"] for each in figures))


def tuned_steps(run: Run, clips: Sequence[Clip], scores: ClipScores, *, boxes: bool = True) -> list[Step]:
    """For each class the step that does best on the edition's ranking metric, and a threshold for its F1."""
    year, steps = (
        cast(EventEdition, run.edition).year,
        dict(enumerate(fixed_steps(run.system, len(run.classes)))),
    )
    # One-second segments gain nothing from boxes.
    steps |= {
        number: {"median": 1} for number, label in enumerate(run.classes) if year and label in MAESTRO_CLASSES
    }
    if (strong := Subset.of(run.classes, clips, scores, STRONG, SYNTHETIC)).labels:
        ranking, f1 = (strong.collar_f1,) * 2 if year == 2020 else (strong.psds1, strong.intersection_f1)
        chosen = strong.best(
            ranking, [[step] * len(strong.labels) for step in _candidates(run.system, boxes)]
        )
        chosen = strong.best(f1, [[step | {"threshold": x} for step in chosen] for x in _THRESHOLDS])
        steps |= zip(strong.labels, chosen, strict=True)
    if (soft := Subset.of(run.classes, clips, scores, MAESTRO)).labels:
        chosen = soft.best(
            soft.by_seconds, [[step] * len(soft.labels) for step in _candidates(run.system, boxes=False)]
        )
        steps |= zip(soft.labels, chosen, strict=True)
    return list(steps.values())


def _candidates(system: Detector, boxes: bool) -> list[Step]:
    lengths = dict.fromkeys(frames_in(seconds, system) | 1 for seconds in _MEDIAN_SECONDS)
    halves = dict.fromkeys(frames_in(seconds, system) for seconds in _HALF_WINDOW_SECONDS if boxes)
    steps: list[Step] = [{"median": length} for length in lengths]
    steps += [{"boxes": half, **limit} for half, limit in itertools.product(halves, _LIMITS)]
    return [step | ({"clip_power": power} if power else {}) for power in _CLIP_POWERS for step in steps]


def _positions(clips: Sequence[Clip], *pools: str) -> list[int]:
    return [position for position, clip in enumerate(clips) if POOL_OF_PART[clip.part] in pools]
