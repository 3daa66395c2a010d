"""The clips, classes and folds of `classify`."""

from collections.abc import Sequence
from pathlib import Path

from clip_classification.editions import EDITIONS, OWN, Corpus
from clip_classification.official_layouts import esc_clips, urbansound_clips
from common.audio.finding import files_under
from common.classification import preparation
from common.classification.preparation import folds
from common.classification.score_files import warn_of_look_alikes
from common.classification.system import Classifier
from common.console import warn
from common.data.clips import AIDS, NOISE, TRAIN, UNKNOWN, Clip, require_unique
from common.data.datasets import fetch_development, fetch_evaluation
from common.data.own_layouts import NOISE_FOLDER, own_clips
from common.data.splits import warn_of_leaks
from common.data.survey import survey
from common.errors import DcaseError, some

__all__ = ["classes", "fetch_development", "fetch_evaluation", "folds", "index", "prepare"]


def index(corpus: Corpus, folder: Path) -> list[Clip]:
    if corpus.name in ("esc10", "esc50"):
        clips = esc_clips(folder, only_esc10=corpus.name == "esc10")
    elif corpus.name == "urbansound8k":
        clips = urbansound_clips(folder)
    else:
        if corpus.name == OWN:
            _hint_at_official_folds(folder)
        clips = own_clips(folder)
    require_unique((clip.id for clip in clips), folder)
    labels = sorted({clip.label for clip in clips})
    if len(labels) < 2:
        raise DcaseError(
            f"{folder}: a classifier needs two classes or more, as folders or in a meta.csv; "
            f"found {some(labels) or 'none'}"
            + "".join(
                f"; to use {path.name}, give it as --data"
                for path in sorted(folder.glob("[!.]*.[ct]sv"))[:1]
                if path.name != "meta.csv"
            )
        )
    warn_of_look_alikes(labels, folder)
    return clips


def prepare(corpus: Corpus, system: Classifier, clips: Sequence[Clip]) -> tuple[Classifier, list[Clip]]:
    system, clips = preparation.prepare(system, clips)
    if corpus.name == OWN:
        warn_of_leaks([clip for clip in clips if clip.split not in AIDS])
    return system, clips + (_backgrounds(clips) if system.augmentation.noise else [])


def classes(corpus: Corpus, system: Classifier, clips: Sequence[Clip]) -> tuple[str, ...]:
    labels = {clip.label for clip in clips if clip.split not in AIDS}
    return tuple(sorted(labels - {UNKNOWN} if system.unknown_threshold else labels))


def _backgrounds(clips: Sequence[Clip]) -> list[Clip]:
    """Speech Commands' noise recordings; its test set has only the silence clips that were cut from them."""
    root = clips[0].path.parents[clips[0].id.count("/")]
    paths = files_under(root / NOISE_FOLDER) or [
        clip.path for clip in clips if clip.split == TRAIN and clip.path.parent.name == "_silence_"
    ]
    if not paths:
        raise DcaseError(f"{root / NOISE_FOLDER}: holds no audio to add; or set augmentation.noise=0")
    return survey([Clip(f"{NOISE}/{path.relative_to(root).as_posix()}", path, split=NOISE) for path in paths])


def _hint_at_official_folds(folder: Path) -> None:
    for name in ("esc50", "esc10", "urbansound8k"):
        if (dataset := EDITIONS[name].development) and dataset.is_in(folder):
            warn(f"{folder} looks like {name}; add --dataset {name} to use its official folds")
            return
