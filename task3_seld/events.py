"""Joining the labels of consecutive frames into events, for people to read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from task3_seld.editions import SeldEdition
from task3_seld.geometry import angles, unit_vectors
from task3_seld.labels import FRAMES_A_SECOND, Labels

# A source that jumps further than this many degrees in a frame is another one.
_FARTHEST_STEP = 30


def events_of(edition: SeldEdition, labels: Labels) -> list[dict[str, Any]]:
    """Of one recording, by onset. Each has its mean place, and under `frames` its place in every frame."""
    vectors, events = unit_vectors(labels.azimuth, labels.elevation), list[list[int]]()
    latest: dict[tuple[int, int], list[list[int]]] = {}
    for row, (frame, kind) in enumerate(zip(labels.frame.tolist(), labels.kind.tolist(), strict=True)):
        before = latest.get((frame - 1, kind), [])
        likeness = [vectors[each[-1]] @ vectors[row] for each in before]
        if likeness and max(likeness) > np.cos(np.radians(_FARTHEST_STEP)):
            event = before.pop(int(np.argmax(likeness)))
        else:
            events.append(event := [])
        event.append(row)
        latest.setdefault((frame, kind), []).append(event)
    return [_described(edition, labels, vectors, rows) for rows in events]


def _described(
    edition: SeldEdition, labels: Labels, vectors: np.ndarray, rows: Sequence[int]
) -> dict[str, Any]:
    own, (azimuth, elevation) = labels.only(np.array(rows)), angles(vectors[list(rows)].sum(axis=0))
    means = {
        "azimuth": round(float(azimuth)),
        "elevation": round(float(elevation)),
        "distance": round(float(own.distance.mean()), 2),
    }
    keys = ["azimuth", *["elevation"] * (edition.axes == 3), *["distance"] * edition.has_distance]
    return {
        "onset": int(own.frame[0]) / FRAMES_A_SECOND,
        "offset": int(own.frame[-1] + 1) / FRAMES_A_SECOND,
        "event_label": edition.classes[own.kind[0]],
        **{key: means[key] for key in keys},
        "frames": {key: getattr(own, key).tolist() for key in keys},
    }
