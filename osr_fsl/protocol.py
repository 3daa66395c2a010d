"""The benchmark's settings, and which clips each of their folds trains and tests on."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from common.data.clips import UNKNOWN, Clip
from common.settings import Settings

Openness = Literal["low", "middle", "high"]
SHOTS, OPENNESSES = (1, 2, 4), ("low", "middle", "high")
# A clip's `fold` has a number for each of these: its training fold, counted from 1, or one of the two below.
SPLITS = tuple(itertools.product(SHOTS, OPENNESSES))
ONLY_TESTED, UNSEEN = 0, -1
# A clip is rejected unless some class scores at least this.
ACCEPTED = 0.5
# The name of the model that a run keeps for `predict`.
KEPT = "first-fold"

_OFFICIAL_TRIOS = (
    (1, 9, 17),
    (10, 12, 19),
    (2, 14, 22),
    (3, 6, 13),
    (4, 5, 16),
    (18, 21, 23),
    (8, 11, 24),
    (7, 15, 20),
)
_SEEN_AT_MIDDLE = ("car_horn", "cough", "engine", "keyboard_tap", "steps")
# The order in which the authors' baseline deals each class's 40 files into folds.
_OFFICIAL_ORDER = (
    *(8, 2, 18, 16, 15, 9, 7, 6, 28, 39, 1, 3, 34, 40, 17, 20, 30, 38, 32, 21),
    *(23, 14, 27, 36, 35, 13, 19, 24, 29, 22, 33, 5, 12, 31, 25, 26, 37, 11, 4, 10),
)


class Episodes(Settings):
    """The settings to run. Each fold is trained `repeats` times; `folds` keeps only so many of the first."""

    shots: tuple[Literal[1, 2, 4], ...] = Field((1, 2, 4), min_length=1)
    openness: tuple[Openness, ...] = Field(("low", "middle", "high"), min_length=1)
    sets: tuple[Literal["full", "trios"], ...] = Field(("full", "trios"), min_length=1)
    repeats: PositiveInt = 5
    folds: PositiveInt | None = None


@dataclass(frozen=True)
class Setting:
    """`trio` is None for the full set of patterns."""

    shots: int
    openness: str
    trio: int | None = None

    @classmethod
    def named(cls, name: str) -> "Setting":
        shots, openness, *trio = name.split("-")
        return cls(
            int(shots.removesuffix("shot")), openness, int(trio[0].removeprefix("trio")) if trio else None
        )

    @property
    def name(self) -> str:
        return f"{self.shots}shot-{self.openness}" + ("" if self.trio is None else f"-trio{self.trio}")


@dataclass(frozen=True)
class Problem:
    """A setting on a corpus. The arrays go by clip."""

    setting: Setting
    clips: Sequence[Clip]

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([clip.label for clip in self.clips])

    @cached_property
    def classes(self) -> list[str]:
        patterns = sorted({clip.label for clip in self.clips} - {UNKNOWN})
        return patterns if self.setting.trio is None else trios(patterns)[self.setting.trio]

    @cached_property
    def truth(self) -> np.ndarray:
        """The number of the clip's class, or -1."""
        numbers = {label: number for number, label in enumerate(self.classes)}
        return np.array([numbers.get(clip.label, -1) for clip in self.clips])

    @cached_property
    def folds(self) -> np.ndarray:
        """Patterns outside a trio are in none."""
        column = SPLITS.index((self.setting.shots, self.setting.openness))
        folds = np.array([int(clip.fold.split()[column]) for clip in self.clips])
        return np.where((self.truth >= 0) | (self.labels == UNKNOWN), folds, ONLY_TESTED)

    @property
    def fold_count(self) -> int:
        return int(self.folds[self.truth >= 0].max())

    def unwanted_classes(self) -> tuple[int, int]:
        """How many are seen in training, and how many are not."""
        classes = {
            (clip.group, fold == UNSEEN)
            for clip, fold in zip(self.clips, self.folds, strict=True)
            if clip.label == UNKNOWN
        }
        unseen = sum(is_unseen for _, is_unseen in classes)
        return len(classes) - unseen, unseen

    def is_possible(self) -> bool:
        """Whether every class has clips to train and to test on, and the openness is what its name says."""
        seen, unseen = self.unwanted_classes()
        sizes = np.bincount(self.truth[self.truth >= 0])
        return sizes.min() > self.setting.shots and (
            self.setting.openness != "middle" or min(seen, unseen) > 0
        )


def openness_factor(known: int, seen: int, unseen: int) -> float:
    trained, tested = known + seen, known + seen + unseen
    return 1 - math.sqrt(2 * trained / (trained + tested))


def trios(patterns: Sequence[str]) -> list[list[str]]:
    """The published ones of 24 patterns; of any other number, each next three."""
    if len(patterns) == 3 * len(_OFFICIAL_TRIOS):
        return [[patterns[number - 1] for number in trio] for trio in _OFFICIAL_TRIOS]
    return [list(patterns[first : first + 3]) for first in range(0, len(patterns) - 2, 3)]


def settings_of(episodes: Episodes, patterns: Sequence[str]) -> Iterator[Setting]:
    """The first is the full set with the most shots."""
    groups = [None] * ("full" in episodes.sets) + [*range(len(trios(patterns)))] * ("trios" in episodes.sets)
    for trio, shots, openness in itertools.product(groups, SHOTS[::-1], OPENNESSES):
        if shots in episodes.shots and openness in episodes.openness:
            yield Setting(shots, openness, trio)


def dealt_folds(clips: Sequence[Clip], shots: int, openness: str) -> list[int]:
    """Each clip's fold, as the authors' baseline makes them. The smallest pattern decides their number."""
    members = defaultdict(list)
    for position, clip in sorted(enumerate(clips), key=lambda pair: pair[1].id):
        members[clip.label, clip.group].append(position)
    count = min(len(own) for (label, _), own in members.items() if label != UNKNOWN) // shots
    unwanted = sorted(group for label, group in members if label == UNKNOWN)
    official = [name for name in unwanted if any(part in name for part in _SEEN_AT_MIDDLE)]
    half = official if len(official) == len(_SEEN_AT_MIDDLE) else unwanted[::2]
    seen, folds = {"low": unwanted, "middle": half, "high": []}[openness], [UNSEEN] * len(clips)
    for (label, group), own in members.items():
        if label != UNKNOWN or group in seen:
            order = (
                [own[number - 1] for number in _OFFICIAL_ORDER] if len(own) == len(_OFFICIAL_ORDER) else own
            )
            for rank, position in enumerate(order):
                folds[position] = rank // shots + 1 if rank < count * shots else ONLY_TESTED
    return folds
