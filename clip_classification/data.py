"""The clips, classes and folds of `classify`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from clip_classification.editions import EDITIONS, OWN, Corpus
from clip_classification.official_layouts import esc_clips, urbansound_clips
from common.classification import preparation
from common.classification.preparation import folds
from common.classification.system import Classifier
from common.console import warn
from common.data.clips import UNKNOWN, Clip, require_unique
from common.data.datasets import fetch_development, fetch_evaluation
from common.data.own_layouts import own_clips
from common.data.splits import warn_of_leaks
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
        )
    spellings = Counter(label.casefold() for label in labels)
    if alike := [label for label in labels if spellings[label.casefold()] > 1]:
        warn(f"{folder}: these differ only in case, and count as different classes: {some(alike)}")
    return clips


def prepare(corpus: Corpus, system: Classifier, clips: Sequence[Clip]) -> tuple[Classifier, list[Clip]]:
    system, clips = preparation.prepare(system, clips)
    if corpus.name == OWN:
        warn_of_leaks(clips)
    return system, clips


def classes(corpus: Corpus, system: Classifier, clips: Sequence[Clip]) -> tuple[str, ...]:
    labels = {clip.label for clip in clips}
    return tuple(sorted(labels - {UNKNOWN} if system.unknown_threshold else labels))


def _hint_at_official_folds(folder: Path) -> None:
    for name in ("esc50", "esc10", "urbansound8k"):
        if (dataset := EDITIONS[name].development) and dataset.is_in(folder):
            warn(f"{folder} looks like {name}; add --dataset {name} to use its official folds")
            return
