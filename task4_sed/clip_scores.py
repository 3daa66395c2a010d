"""A detector's scores for a list of clips, and those clips' labels, in the forms that the metrics take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from common.data.clips import Clip, Event
from task4_sed.score_files import HARD_LABEL_ABOVE
from task4_sed.scoring.timelines import Events, FrameScores, spread


@dataclass(frozen=True)
class ClipScores:
    """Clip `n` lasts `seconds[n]` and has the rows of `frames` from `bounds[n]` up to `bounds[n + 1]`.

    `frames` is (steps, classes). `gates` has for each the score of the whole window around it.
    """

    frames: np.ndarray
    gates: np.ndarray
    bounds: np.ndarray
    seconds: np.ndarray
    step_seconds: np.ndarray

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "ClipScores":
        return cls(*(arrays[field.name] for field in fields(cls)))

    def only(self, clips: Sequence[int]) -> "ClipScores":
        starts, stops = self.bounds[:-1][clips], self.bounds[1:][clips]
        rows, bounds = spread(starts, stops)[1], np.r_[0, np.cumsum(stops - starts)]
        return ClipScores(self.frames[rows], self.gates[rows], bounds, self.seconds[clips], self.step_seconds)

    def timed(self) -> FrameScores:
        """Each clip's last frame ends where the clip does."""
        positions = spread(np.zeros(len(self.seconds), int), np.diff(self.bounds))[1]
        onsets, offsets = (np.round((positions + shift) * self.step_seconds, 6) for shift in (0, 1))
        offsets[self.bounds[1:] - 1] = self.seconds.round(6)
        return FrameScores(self.bounds, onsets, offsets, np.ascontiguousarray(self.frames.T, np.float64))


def hard_events(clip: Clip) -> Iterator[Event]:
    """The events that count as present, timed from the clip's start. Those of a span are cut to it."""
    for label, onset, offset, confidence in clip.events:
        if confidence > HARD_LABEL_ABOVE:
            if clip.span:
                onset, offset = max(onset, clip.span[0]) - clip.start, min(offset, clip.span[1]) - clip.start
            yield Event(label, onset, offset)


def reference_of(clips: Sequence[Clip], classes: Sequence[str]) -> Events:
    """The clips' events of these classes, merged."""
    numbers = {label: number for number, label in enumerate(classes)}
    rows = [
        (position, numbers[event.label], event.onset, event.offset)
        for position, clip in enumerate(clips)
        for event in hard_events(clip)
        if event.label in numbers
    ]
    owners, labels, onsets, offsets = np.array(rows, float).reshape(-1, 4).T
    return Events(
        (len(clips), len(classes)), owners.astype(int), labels.astype(int), onsets, offsets
    ).merged()
