"""Task 1's clips and folds."""

from collections.abc import Sequence
from pathlib import Path

from common.classification import preparation
from common.classification.preparation import folds
from common.classification.system import Classifier
from common.data import tau
from common.data.clips import Clip
from common.data.datasets import fetch_development, fetch_evaluation
from common.errors import DcaseError, some
from task1_asc.editions import SceneEdition

__all__ = [
    "classes",
    "evaluation_clips",
    "fetch_development",
    "fetch_evaluation",
    "folds",
    "index",
    "prepare",
]


def index(edition: SceneEdition, folder: Path) -> list[Clip]:
    name = folder.resolve().name
    if name.startswith(tau.PREFIX) and edition.development and not name.startswith(edition.development.name):
        raise DcaseError(f"{folder}: {edition.name} uses {edition.development.name}; is --edition right?")
    clips = tau.development_clips(folder)
    if strange := sorted({clip.label for clip in clips} - set(edition.labels)):
        raise DcaseError(
            f"{folder}: has labels that {edition.name} has not ({some(strange)}); is --edition right?"
        )
    return clips


def prepare(
    edition: SceneEdition, system: Classifier, clips: Sequence[Clip]
) -> tuple[Classifier, list[Clip]]:
    if edition.open_set != bool(system.unknown_threshold):
        raise DcaseError(
            f"{edition.name} {'needs an' if edition.open_set else 'allows no'} unknown_threshold"
        )
    return preparation.prepare(system, clips)


def classes(edition: SceneEdition, system: Classifier, clips: Sequence[Clip]) -> tuple[str, ...]:
    return edition.classes


def evaluation_clips(edition: SceneEdition, system: Classifier, folder: Path) -> list[Clip]:
    return preparation.check_clips(system, tau.evaluation_clips(folder))
