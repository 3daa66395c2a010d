"""From a task's clip table to checked clips, settled settings and folds."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from common.audio.finding import expand
from common.classification.arrays import array_clips
from common.classification.heritage import heritage
from common.classification.system import Classifier
from common.classification.windows import require_channels
from common.console import say, warn
from common.data.clips import AIDS, RESPONSE, TEST, TRAIN, UNKNOWN, UNUSED, VALIDATION, Clip, Fold
from common.data.splits import set_aside
from common.data.survey import survey
from common.errors import DcaseError, some
from common.features.pretrained import settled
from common.features.settings import Arrays, Embedder
from common.files import digest, read_arrays, read_json
from common.runs.folder import METRICS, RECORD
from common.settings import changed

_TEST_SHARE = 0.2
_LONGEST_DEFAULT_WINDOW = 10.0


def check_clips(system: Classifier, clips: Sequence[Clip]) -> list[Clip]:
    """Make sure that every clip can go through the front end."""
    if isinstance(system.features, Arrays):
        return array_clips(system.features, clips)
    clips = survey(clips)
    require_channels(system.features, clips)
    return clips


def prepare(system: Classifier, clips: Sequence[Clip]) -> tuple[Classifier, list[Clip]]:
    """Check the clips, set test clips aside if none are named, and fill in settings left to the data."""
    if isinstance(system.features, Embedder):
        system = system.model_copy(update={"features": settled(system.features)})
    if all(clip.split in (TEST, VALIDATION) for clip in clips):
        raise DcaseError("no clips are left to train on: all are marked test or validation")
    clips = check_clips(system, clips)
    if system.keywords:
        clips = [clip if clip.label in system.keywords else replace(clip, label=UNKNOWN) for clip in clips]
        if all(clip.label == UNKNOWN for clip in clips):
            raise DcaseError(f"no clip has one of the keywords {some(system.keywords)}; set keywords=[]")
    if not any(clip.fold or clip.split == TEST for clip in clips):
        clips = _with_test_split(clips)
    if teacher := system.distillation.folder:
        system = changed(
            system, {"distillation": {"teacher": _teacher_digest(teacher), "heritage": heritage(teacher)}}
        )
    if isinstance(system.features, Arrays):
        return system, clips
    seen = [clip.info for clip in clips if clip.split != TEST]
    if system.features.sample_rate is None:
        rate = Counter(info.rate for info in seen).most_common(1)[0][0]
        system = changed(system, {"features.sample_rate": rate})
    if system.duration is None:
        usual = math.ceil(np.quantile([info.seconds for info in seen], 0.9) * 10 - 0.5) / 10
        system = changed(system, {"duration": min(max(usual, 0.5), _LONGEST_DEFAULT_WINDOW)})
    if folder := system.impulse_responses.folder:
        system = changed(system, {"impulse_responses.folder": folder.resolve()})
        base = folder if folder.is_dir() else folder.parent
        clips += survey(
            [
                Clip(f"{RESPONSE}/{p.relative_to(base).as_posix()}", p, split=RESPONSE)
                for p in expand([folder])
            ]
        )
    return system, clips


def folds(system: Classifier, clips: Sequence[Clip], seed: int) -> list[Fold]:
    """One fold for each value of `fold`, or else the single one that `split` describes."""
    names = sorted({clip.fold for clip in clips if clip.fold}, key=lambda name: (len(name), name))
    if absent := [name for name in system.folds if name not in names]:
        raise DcaseError(f"there is no fold {some(absent)}; the data has {some(names, 20) or 'none'}")
    if names := [name for name in names if name in (system.folds or names)]:
        parts = [
            (f"fold{n}", [c for c in clips if c.fold != n], [c for c in clips if c.fold == n]) for n in names
        ]
    else:
        rest = [clip for clip in clips if clip.split not in (TEST, UNUSED)]
        parts = [("development", rest, [clip for clip in clips if clip.split == TEST])]
    return [_fold(name, rest, test, system, seed) for name, rest, test in parts]


def _teacher_digest(folder: Path) -> str:
    """Of its scores, which stand for all that made them."""
    if not (folder / METRICS).exists():
        raise DcaseError(f"{folder}: a teacher must be a finished run")
    names = read_json(folder / RECORD)["folds"]
    return digest(
        [
            hashlib.sha256(
                read_arrays(folder / f"scores/{name}.npz").get("probabilities", np.zeros(0)).tobytes()
            ).hexdigest()
            for name in names
        ]
    )


def _with_test_split(clips: list[Clip]) -> list[Clip]:
    # The seed is fixed so that all runs on these clips share their test clips.
    kept, aside = set_aside([clip for clip in clips if clip.split != VALIDATION], _TEST_SHARE, seed=0)
    if not aside:
        raise DcaseError(
            "too few clips or groups to set any aside for testing; each class needs at least two"
        )
    say(f"No folds or test clips are named, so {len(aside):,} clips are set aside for testing")
    splits = {clip.id: TRAIN for clip in kept} | {clip.id: TEST for clip in aside}
    return [replace(clip, split=splits.get(clip.id, clip.split)) for clip in clips]


def _fold(name: str, rest: list[Clip], test: list[Clip], system: Classifier, seed: int) -> Fold:
    train = [clip for clip in rest if clip.split not in (VALIDATION, *AIDS)]
    validation = [clip for clip in rest if clip.split == VALIDATION]
    if not train:
        raise DcaseError(f"{name}: no clips are left to train on")
    if unseen := sorted({clip.label for clip in test} - {clip.label for clip in train}):
        warn(f"{name}: tested on but never trained on: {some(unseen)}")
    if system.protocol == "paper":
        validation = test
    elif not validation and system.training.validation_share:
        train, validation = set_aside(train, system.training.validation_share, seed)
        if not validation:
            raise DcaseError(f"{name}: too few groups to set validation clips aside; each class needs two")
    return Fold(name, train + [clip for clip in rest if clip.split in AIDS], validation, test)
