"""From a network's frame scores to those that are handed in. Each class has a step of its own."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from task4_sed.clip_scores import ClipScores
from task4_sed.scoring.timelines import spread
from task4_sed.settings import Detector

# Applied in this order, where present: "clip_power" multiplies each frame by its window's score to that
# power; "median" is a filter's length in frames; "boxes" is the frames in half a window, with an "absolute"
# or a "relative" limit; and "threshold" is the score that a power law, which keeps the order, moves to 0.5.
Step = dict[str, Any]


def fixed_steps(system: Detector, classes: int) -> list[Step]:
    """What the settings say; `tuned` stays with boxes for a class that no validation clip has."""
    settings = system.postprocessing
    if settings.method in ("boxes", "tuned"):
        return [{"boxes": frames_in(0.256, system), "relative": 2}] * classes
    lengths = settings.median_frames if settings.method == "median" else (1,)
    return [{"median": length} for length in lengths * (classes // len(lengths))]


def frames_in(seconds: float, system: Detector) -> int:
    return max(1, round(seconds / system.step_seconds))


def processed(scores: ClipScores, steps: Sequence[Step]) -> ClipScores:
    columns = [_processed_class(scores, label, step) for label, step in enumerate(steps)]
    return replace(scores, frames=np.stack(columns, axis=1))


def _processed_class(scores: ClipScores, label: int, step: Step) -> np.ndarray:
    values = scores.frames[:, label]
    if power := step.get("clip_power"):
        values = values * scores.gates[:, label] ** power
    values = _median(values, scores.bounds, step.get("median", 1))
    if "boxes" in step:
        from task4_sed.boxes import boxed

        limits = step.get("absolute", math.inf), step.get("relative", math.inf)
        values = boxed(values, scores.bounds, step["boxes"], *limits)
    return values ** math.log(0.5, step.get("threshold", 0.5))


def _median(values: np.ndarray, bounds: np.ndarray, length: int) -> np.ndarray:
    """Within each clip, mirrored at its ends."""
    if length == 1:
        return values
    from scipy.ndimage import median_filter

    counts = np.diff(bounds)
    clip, positions = spread(np.full(len(counts), -length), counts + length)
    folded = positions % (2 * counts[clip])
    padded = values[bounds[clip] + np.minimum(folded, 2 * counts[clip] - 1 - folded)]
    return median_filter(padded, length)[(positions >= 0) & (positions < counts[clip])]
