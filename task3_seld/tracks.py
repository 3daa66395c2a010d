"""Between labels and tracks, the arrays (frames, tracks, components, classes) that networks learn and give.

The components are a vector whose length is the activity, and then the distance if the edition has one.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from task3_seld.editions import SeldEdition
from task3_seld.geometry import STEREO, angles, folded, unit_vectors
from task3_seld.labels import Labels

TRACKS = 3
_FRAMES_AT_ONCE = 1 << 14
# Two tracks closer than this many degrees are one source.
_SAME_SOURCE = 15
_TRACK_PAIRS = ((0, 1), (1, 2), (0, 2))
# Metres. No source is nearer, and smaller values would pass for another unit.
_NEAREST = 0.25


def components(edition: SeldEdition) -> int:
    return edition.axes + edition.has_distance


def encode(edition: SeldEdition, labels: Labels, first: int, frames: int) -> np.ndarray:
    """Each class's sources fill the tracks in the order of their rows. Rows of other frames are left out."""
    rows = np.flatnonzero((labels.frame >= first) & (labels.frame < first + frames))
    cells = labels.frame[rows] * len(edition.classes) + labels.kind[rows]
    order = np.argsort(cells, kind="stable")
    track = np.arange(len(rows)) - np.searchsorted(cells[order], cells[order])
    kept = labels.only(rows[order][track < TRACKS])
    values = unit_vectors(folded(kept.azimuth) if edition.format == STEREO else kept.azimuth, kept.elevation)
    tracks = np.zeros((frames, TRACKS, components(edition), len(edition.classes)), np.float32)
    values = np.column_stack([values[:, : edition.axes], kept.distance])[:, : tracks.shape[2]]
    tracks[kept.frame - first, track[track < TRACKS], :, kept.kind] = values
    return tracks


def decode(edition: SeldEdition, tracks: np.ndarray, threshold: float) -> Labels:
    """The official rule: one similar pair of tracks gives its mean; two or more give the mean of all three.

    Degrees and centimetres are rounded, so that every form of output file scores the same.
    """
    axes = edition.axes
    active = np.square(tracks[:, :, :axes], dtype=np.float32).sum(axis=2) > threshold**2
    frames, kinds = np.nonzero(active.any(axis=1))
    values, active = tracks[frames, :, :, kinds].astype(np.float64), active[frames, :, kinds]
    if tracks.shape[1] == TRACKS:
        units = values[:, :, :axes] / np.maximum(
            np.linalg.norm(values[:, :, :axes], axis=2, keepdims=True), 1e-9
        )
        similar = [
            active[:, a]
            & active[:, b]
            & ((units[:, a] * units[:, b]).sum(axis=1) > np.cos(np.radians(_SAME_SOURCE)))
            for a, b in _TRACK_PAIRS
        ]
        count = np.sum(similar, axis=0)
        for members, chosen in [
            *zip(_TRACK_PAIRS, np.array(similar) & (count == 1), strict=True),
            ((0, 1, 2), count > 1),
        ]:
            values[chosen, members[0]] = values[chosen][:, members].mean(axis=1)
            active[np.ix_(chosen, members[1:])] = False
    cells, values = np.nonzero(active)[0], values[active]
    azimuth, elevation = np.round(angles(values[:, :axes]))
    distance = np.maximum(values[:, -1].round(2), _NEAREST) if edition.has_distance else np.zeros(len(cells))
    azimuth = folded(azimuth) if edition.format == STEREO else azimuth
    return Labels.of(frames[cells], kinds[cells], azimuth, elevation=elevation, distance=distance)


def merge(axes: int, members: Sequence[np.ndarray], weights: Sequence[float] = ()) -> np.ndarray:
    """The mean of several systems' tracks. In each frame and class, each is first put in the order that fits
    those before it best. A system with one track counts on all three."""
    if len(members) == 1:
        return members[0]
    shares = np.array(weights or np.ones(len(members)), np.float32) / (sum(weights) or len(members))
    order = sorted(range(len(members)), key=lambda number: -members[number].shape[1])
    merged = np.empty(members[order[0]].shape, np.float32)
    for first in range(0, len(merged), _FRAMES_AT_ONCE):
        own = slice(first, first + _FRAMES_AT_ONCE)
        merged[own] = _aligned_mean(
            axes, [members[number][own] * shares[number] for number in order], shares[order]
        )
    return merged


def _aligned_mean(axes: int, weighted: Sequence[np.ndarray], shares: np.ndarray) -> np.ndarray:
    """A distance counts by its track's length, since a silent track's means nothing."""
    total, lengths, tracks = np.zeros_like(weighted[0]), np.float32(1e-9), weighted[0].shape[1]
    orders = np.array(list(itertools.permutations(range(tracks))))
    for member, share in zip(weighted, shares, strict=True):
        member = np.broadcast_to(member, total.shape)
        fits = np.einsum("fiac,fjac->fijc", total[:, :, :axes], member[:, :, :axes])
        best = orders[fits[:, np.arange(tracks), orders].sum(axis=2).argmax(axis=1)]
        member = np.take_along_axis(member, best.transpose(0, 2, 1)[:, :, None], axis=1)
        length = np.linalg.norm(member[:, :, :axes], axis=2, keepdims=True)
        member[:, :, axes:] *= length / max(share, 1e-9)
        total, lengths = total + member, lengths + length
    total[:, :, axes:] /= lengths
    return total
