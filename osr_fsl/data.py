"""The clips of a corpus in the FSL-OSR layout, and a fold of the pipeline for each setting."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from common.audio.finding import files_under
from common.classification import preparation
from common.console import say, warn
from common.data.clips import UNKNOWN, Clip, Fold, listed_names
from common.data.datasets import fetch_development, fetch_evaluation
from common.data.splits import copies_in
from common.data.survey import survey
from common.data.tables import read_table
from common.errors import DcaseError, raise_all, some
from common.task import Edition
from osr_fsl.editions import DEPTHS, PATTERNS, UNWANTED
from osr_fsl.protocol import SPLITS, UNSEEN, Problem, dealt_folds, settings_of
from osr_fsl.systems import Learner, Matcher, System

__all__ = ["classes", "fetch_development", "fetch_evaluation", "folds", "index", "prepare"]

# The matcher compares every pattern clip with every clip.
MAX_CLIPS = 20_000


def index(edition: Edition, folder: Path) -> list[Clip]:
    clips = [*_class_clips(folder, PATTERNS), *_class_clips(folder, UNWANTED)]
    if len(clips) > MAX_CLIPS:
        raise DcaseError(f"{folder}: {len(clips):,} clips are past the limit of {MAX_CLIPS:,}")
    columns, shipped = [], []
    for shots, openness in SPLITS:
        tables = [
            path
            for depth in DEPTHS
            for path in sorted(folder.glob(f"{depth}meta/{shots}shot_openness{openness}.csv"))
        ]
        columns.append(_shipped_folds(tables[0], clips) if tables else dealt_folds(clips, shots, openness))
        shipped += tables[:1]
    if shipped:
        say(f"Folds come from {len(shipped)} of the {len(SPLITS)} split files in {shipped[0].parent}")
    return [replace(clip, fold=" ".join(map(str, own))) for clip, *own in zip(clips, *columns, strict=True)]


def prepare(edition: Edition, system: System, clips: Sequence[Clip]) -> tuple[System, list[Clip]]:
    if isinstance(system, Matcher):
        clips = survey(clips)
    else:
        prepared, clips = preparation.prepare(system, clips)
        system = cast(Learner, prepared)
    if copies := copies_in(clips):
        warn(f"copies of one file inflate the score: {some(copies, 3)}")
    return system, clips


def classes(edition: Edition, system: System, clips: Sequence[Clip]) -> tuple[str, ...]:
    return tuple(sorted({clip.label for clip in clips} - {UNKNOWN}))


def folds(system: System, clips: Sequence[Clip], seed: int) -> list[Fold]:
    """Every clip is trained on in one of a setting's own folds, and tested in the others."""
    patterns = sorted({clip.label for clip in clips} - {UNKNOWN})
    possible = {
        each.name: Problem(each, clips).is_possible() for each in settings_of(system.episodes, patterns)
    }
    rule = "a pattern needs more clips than shots, `middle` two unwanted classes, a trio three patterns"
    if not any(possible.values()):
        raise DcaseError(f"this corpus allows none of the settings: {rule}")
    if skipped := [name for name in possible if not possible[name]]:
        warn(f"left out: {some(skipped)}; {rule}")
    return [Fold(name, clips, test=clips) for name in possible if possible[name]]


def _class_clips(root: Path, kind: str) -> list[Clip]:
    """An unwanted clip's class is its group."""
    # An archive may wrap its folder in another of the same name.
    found = [
        path for depth in DEPTHS for path in sorted(root.glob(f"{depth}{kind}")) if not (path / kind).is_dir()
    ]
    paths = files_under(found[0]) if found else []
    if not paths:
        raise DcaseError(f"{root}: has no audio in {kind}/<class>/")
    raise_all("in no class's folder", [str(path) for path in paths if path.parent == found[0]])
    clips = []
    for path in paths:
        name = path.relative_to(found[0])
        if kind == PATTERNS and name.parts[0] == UNKNOWN:
            raise DcaseError(
                f"{path.parent}: {UNKNOWN!r} is what a rejected clip is called; rename the folder"
            )
        label, group = (name.parts[0], "") if kind == PATTERNS else (UNKNOWN, name.parts[0])
        clips.append(Clip(f"{kind}/{name.as_posix()}", path, label, group=group))
    return clips


def _shipped_folds(path: Path, clips: Sequence[Clip]) -> list[int]:
    """There, a fold past the patterns' last marks the classes that training never sees."""
    table = read_table(path, ["filename"])
    names = ["/".join(name.split("/")[-2:]) for name in listed_names(table, "filename")]
    fold_of, own = (
        dict(zip(names, table.numbers(["fold"])[:, 0].tolist(), strict=True)),
        ["/".join(c.id.split("/")[-2:]) for c in clips],
    )
    raise_all(f"{path} and the audio differ in", sorted(fold_of.keys() ^ set(own)))
    raise_all(
        f"{path}: a fold is a whole number from 1",
        [name for name, fold in fold_of.items() if fold < 1 or fold % 1],
    )
    used = {fold_of[name] for name, clip in zip(own, clips, strict=True) if clip.label != UNKNOWN}
    if len(used) != max(used) or len(used) < 2:
        raise DcaseError(f"{path}: the patterns' folds must be 1, 2 and so on")
    return [int(fold_of[name]) if fold_of[name] in used else UNSEEN for name in own]
