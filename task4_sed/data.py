"""Task 4's clips, classes and its one fold."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from common.audio.finding import files_under
from common.console import say, warn
from common.data.clips import (
    EVALUATION,
    MISSING,
    TEST,
    TRAIN,
    UNUSED,
    VALIDATION,
    Clip,
    Fold,
    look_alikes,
    require_unique,
)
from common.data.splits import set_aside, warn_of_leaks
from common.data.survey import survey
from common.errors import DcaseError, raise_all, some
from common.settings import changed
from task4_sed.clip_scores import hard_events
from task4_sed.editions import EventEdition
from task4_sed.embeddings import settled_embeddings
from task4_sed.fetching import fetch_development, fetch_evaluation
from task4_sed.label_tables import tags
from task4_sed.maestro import scene_of
from task4_sed.official_layout import official_clips
from task4_sed.own_layout import has_official_layout, own_clips
from task4_sed.parts import EVALUATION_PART, MAESTRO, POOL_OF_PART, STRONG, SYNTHETIC, UNLABELED, WEAK
from task4_sed.pools import pools_of, quotas
from task4_sed.settings import Detector, StoredBeats
from task4_sed.windows import window_starts

__all__ = [
    "classes",
    "evaluation_clips",
    "fetch_development",
    "fetch_evaluation",
    "folds",
    "index",
    "prepare",
]

_TEST_SHARE = 0.2
# A weak label may belong to any moment, so at most this share of a clip can go unheard.
_WEAK_OVERHANG = 0.1
_COLUMN_NAMES = {"onset", "offset", "event_label", "filename"}


def index(edition: EventEdition, folder: Path) -> list[Clip]:
    is_official = edition.year or (folder.is_dir() and has_official_layout(folder))
    clips = official_clips(folder, edition.parts) if is_official else own_clips(folder)
    require_unique((clip.id for clip in clips), folder)
    labels = _labels(clips)
    if edition.year and (strange := sorted(labels - set(edition.classes))):
        raise DcaseError(
            f"{folder}: has labels that {edition.name} has not ({some(strange)}); try --edition own"
        )
    if not labels:
        raise DcaseError(f"{folder}: the tables hold no labels")
    raise_all("a class cannot have a column's name", sorted(x for x in labels if x.lower() in _COLUMN_NAMES))
    raise_all(f"{folder}: labels differ only in case or spelling", look_alikes(labels))
    return clips


def prepare(edition: EventEdition, system: Detector, clips: Sequence[Clip]) -> tuple[Detector, list[Clip]]:
    """Check the audio, set test and validation clips aside, and fill in settings left to the data."""
    missing, present = ([c for c in clips if (c.split == MISSING) == lost] for lost in (True, False))
    if not present:
        raise DcaseError("none of the listed audio is there")
    present = survey(present)
    _check_against_audio(system, present, is_own=not edition.year)
    if not any(clip.split == TEST for clip in present):
        if edition.year:
            raise DcaseError("no dev-test or public evaluation audio is there to test on")
        pools = {STRONG, SYNTHETIC} if any(clip.events for clip in present) else {WEAK}
        present = _with_split(present, pools, _TEST_SHARE, TEST)
        if not (count := sum(clip.split == TEST for clip in present)):
            raise DcaseError("too few clips or groups to set any aside for testing; each class needs two")
        say(f"No test clips are named, so {count:,} are set aside for testing")
    if share := system.training.validation_share:
        named = any(clip.split == VALIDATION for clip in present)
        for pools in ({WEAK}, {MAESTRO}) if edition.year else () if named else ({WEAK}, {STRONG, SYNTHETIC}):
            present = _with_split(present, pools, share, VALIDATION)
    if not any(clip.split == TEST and (clip.label or any(hard_events(clip))) for clip in present):
        raise DcaseError("the test clips have no labels, or none with a confidence above 0.5")
    if not edition.year:
        warn_of_leaks(present)
    elif isinstance(system.embeddings, StoredBeats) and not system.embeddings.folder:
        say("BEATs embeddings are computed once; --set embeddings.folder=DIR takes DESED_task's instead")
    system = system.model_copy(update={"embeddings": settled_embeddings(system.embeddings)})
    return _with_steps(system, [clip for clip in present if clip.split == TRAIN]), present + missing


def classes(edition: EventEdition, system: Detector, clips: Sequence[Clip]) -> tuple[str, ...]:
    labels = edition.classes or tuple(sorted(_labels(clips)))
    if (given := len(system.postprocessing.median_frames)) not in (1, len(labels)):
        raise DcaseError(f"postprocessing.median_frames has {given} lengths, for {len(labels)} classes")
    trained = _labels([clip for clip in clips if clip.split == TRAIN])
    if unseen := sorted(_labels([clip for clip in clips if clip.split == TEST]) - trained):
        warn(f"tested on but never trained on: {some(unseen)}")
    return labels


def folds(system: Detector, clips: Sequence[Clip], seed: int) -> list[Fold]:
    train, validation, test = ([c for c in clips if c.split == split] for split in (TRAIN, VALIDATION, TEST))
    if system.training.needs_validation and not validation:
        raise DcaseError("too few clips to set any aside for validation; use --set training.keep=last")
    return [Fold("development", train, validation, test)]


def evaluation_clips(edition: EventEdition, system: Detector, folder: Path) -> list[Clip]:
    paths = files_under(folder)
    require_unique((path.stem for path in paths), folder)
    return survey(
        [Clip(f"{EVALUATION_PART}/{p.name}", p, split=EVALUATION, part=EVALUATION_PART) for p in paths]
    )


def _labels(clips: Sequence[Clip]) -> set[str]:
    return {label for clip in clips for label in (*tags(clip.label), *(event.label for event in clip.events))}


def _check_against_audio(system: Detector, clips: Sequence[Clip], *, is_own: bool) -> None:
    longest = system.duration * (1 + _WEAK_OVERHANG)
    weak = [clip for clip in clips if POOL_OF_PART[clip.part] == WEAK and clip.split == TRAIN]
    if long := [clip for clip in weak if clip.seconds > longest]:
        raise DcaseError(
            f"a weakly labelled clip must fit in one window of {system.duration:g} s, unlike "
            f"{some(str(clip.path) for clip in long)}; cut them, or use "
            f"--set duration={math.ceil(max(clip.seconds for clip in long))}"
        )
    # DESED's own labels outlast videos that were cut short.
    late = [
        f"{clip.path} lasts {clip.seconds:.2f} s, but {event.label} starts at {event.onset:g}"
        for clip in (clips if is_own else ())
        for event in clip.events
        if event.onset >= clip.seconds
    ]
    raise_all("events after the audio's end (times are in seconds)", late)


def _with_split(clips: Sequence[Clip], pools: Collection[str], share: float, split: str) -> list[Clip]:
    """Move `share` of these pools' training clips, and their groups, to `split`. All seeds get the same."""
    candidates = [clip for clip in clips if clip.split == TRAIN and POOL_OF_PART[clip.part] in pools]
    counts = Counter(label for clip in candidates for label in _labels([clip]))

    def stratum(clip: Clip) -> str:
        if POOL_OF_PART[clip.part] == MAESTRO:
            return scene_of(clip.group)
        return min(sorted(_labels([clip])), key=counts.__getitem__, default="")

    aside = set_aside([replace(clip, label=stratum(clip)) for clip in candidates], share, seed=0)[1]
    ids, groups = {clip.id for clip in aside}, {clip.group or clip.digest for clip in aside}
    return [
        replace(clip, split=split if clip.id in ids else UNUSED)
        if clip.split == TRAIN and (clip.group or clip.digest) in groups
        else clip
        for clip in clips
    ]


def _with_steps(system: Detector, clips: Sequence[Clip]) -> Detector:
    pools = pools_of([POOL_OF_PART[clip.part] for clip in clips for _ in window_starts(system, clip)])
    counts = {pool: count for pool, count in quotas(system, pools).items() if pool != UNLABELED}
    if system.training.steps:
        return system
    labelled = len({row for pool in counts for row in pools[pool].tolist()})
    return changed(system, {"training.steps": math.ceil(labelled / sum(counts.values()))})
