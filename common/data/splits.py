"""Setting clips aside by group, so that no location, speaker or recording is on both sides."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from common.console import warn
from common.data.clips import TEST, UNUSED, Clip
from common.errors import some


def set_aside(clips: Sequence[Clip], share: float, seed: int) -> tuple[list[Clip], list[Clip]]:
    """(kept, aside), with about `share` of each label aside. Every label keeps a clip.

    A clip without a group stays with its exact copies. The order of `clips` does not affect who goes where.
    """
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for clip in clips:
        groups[_group(clip)][clip.label] += 1
    totals = Counter(clip.label for clip in clips)
    taken: Counter[str] = Counter()
    chosen = set()
    order = sorted(groups, key=lambda group: hashlib.sha256(f"{seed} {group}".encode()).digest())

    def leaves_some(counts: Counter[str]) -> bool:
        return all(taken[label] + count < totals[label] for label, count in counts.items())

    def brings_closer(counts: Counter[str]) -> bool:
        gaps = [(share * totals[label] - taken[label], count) for label, count in counts.items()]
        return sum((gap - count) ** 2 - gap**2 for gap, count in gaps) < 0

    def fills_a_hole(counts: Counter[str]) -> bool:
        return any(not taken[label] for label in counts)

    for is_wanted in (brings_closer, fills_a_hole):
        for group in order:
            if group not in chosen and is_wanted(groups[group]) and leaves_some(groups[group]):
                chosen.add(group)
                taken += groups[group]
    return [c for c in clips if _group(c) not in chosen], [c for c in clips if _group(c) in chosen]


def warn_of_leaks(clips: Sequence[Clip]) -> None:
    """Say where the user's own split puts one group, or one file's copies, in training and test."""
    sides: dict[str, dict[str, str]] = defaultdict(dict)
    for clip in (clip for clip in clips if clip.split != UNUSED):
        sides[clip.group or clip.digest][clip.fold or str(clip.split == TEST)] = clip.id
    if leaks := [" and ".join(list(ids.values())[:2]) for ids in sides.values() if len(ids) > 1]:
        warn(f"one group, or copies of one file, on both sides inflates the score: {some(leaks, 3)}")


def copies_in(clips: Sequence[Clip]) -> list[str]:
    """Each clip that has the content of an earlier one, named with it."""
    first: dict[str, Clip] = {}
    return [f"{first[c.digest].id} and {c.id}" for c in clips if first.setdefault(c.digest, c) is not c]


def _group(clip: Clip) -> str:
    return clip.group or clip.digest or clip.id
