"""Task 1's clips and folds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from common.classification import preparation
from common.classification.preparation import folds
from common.classification.system import Classifier
from common.data import datasets, tau
from common.data.clips import TEST, TRAIN, Clip, listed_names
from common.data.download import RemoteFile
from common.data.tables import read_table
from common.errors import DcaseError, raise_all, some
from task1_asc.editions import SceneEdition
from task1_asc.settings import SUBSETS, SceneClassifier

__all__ = [
    "classes",
    "evaluation_clips",
    "fetch_development",
    "fetch_evaluation",
    "folds",
    "index",
    "prepare",
]

_LISTS = datasets.Dataset(
    "dcase2024-task1-subsets",
    tuple(
        RemoteFile(
            f"split{subset}.csv",
            f"https://github.com/CPJKU/dcase2024_task1_baseline/releases/download/files/split{subset}.csv",
        )
        for subset in SUBSETS[:-1]
    ),
    (("split25.csv",),),
    licence="as the dataset's",
    citation="Schmid et al., Data-efficient low-complexity acoustic scene classification, arXiv:2405.10018",
)


def fetch_development(edition: SceneEdition, data: Path | None, system: object = None) -> Path:
    folder = datasets.fetch_development(edition, data)
    if edition.year >= 2024 and not _LISTS.is_in(folder):
        datasets.fetch_into(_LISTS, folder.resolve().parent)
    return folder


def fetch_evaluation(edition: SceneEdition, data: Path | None) -> Path | None:
    if (wanted := edition.evaluation) and not wanted.archives and not datasets.locate(wanted, data):
        raise DcaseError(
            f"no address of {wanted.name} is known; unpack it beside the development set, or use --no-eval"
        )
    return datasets.fetch_evaluation(edition, data)


def index(edition: SceneEdition, folder: Path) -> list[Clip]:
    name = folder.resolve().name
    if name.startswith(tau.PREFIX) and edition.development and not name.startswith(edition.development.name):
        raise DcaseError(f"{folder}: {edition.name} uses {edition.development.name}; is --edition right?")
    clips = tau.development_clips(folder)
    if strange := sorted({clip.label for clip in clips} - set(edition.labels)):
        raise DcaseError(
            f"{folder}: has labels that {edition.name} has not ({some(strange)}); is --edition right?"
        )
    return _in_subsets(edition, clips, folder) if edition.year >= 2024 else clips


def prepare(
    edition: SceneEdition, system: SceneClassifier, clips: Sequence[Clip]
) -> tuple[Classifier, list[Clip]]:
    if edition.open_set != bool(system.unknown_threshold):
        raise DcaseError(
            f"{edition.name} {'needs an' if edition.open_set else 'allows no'} unknown_threshold"
        )
    if system.subsets != (100,) and not edition.has_subsets:
        raise DcaseError("only 2024 has training subsets")
    if system.device_tuning.epochs and edition.year != 2025:
        raise DcaseError("only 2025 allows a model for each device")
    if edition.year == 2022 and system.precision != "int8" and not system.oversize:
        raise DcaseError("2022 allows precision=int8 only; for a teacher, set oversize=true")
    largest = max(system.subsets)
    return preparation.prepare(system, [c for c in clips if not c.part.isdigit() or int(c.part) <= largest])


def classes(edition: SceneEdition, system: Classifier, clips: Sequence[Clip]) -> tuple[str, ...]:
    return edition.classes


def evaluation_clips(edition: SceneEdition, system: Classifier, folder: Path) -> list[Clip]:
    return preparation.check_clips(system, tau.evaluation_clips(folder))


def _in_subsets(edition: SceneEdition, clips: Sequence[Clip], folder: Path) -> list[Clip]:
    """The test clips and those that may be trained on, each with the smallest subset that it is in."""
    lists = folder if _LISTS.is_in(folder) else folder.resolve().parent / _LISTS.name
    smallest = {clip.id: 100 for clip in clips if clip.split == TRAIN}
    for subset in SUBSETS[-2::-1] if edition.has_subsets else (edition.training_list,):
        names = listed_names(table := read_table(lists / f"split{subset}.csv", ["filename"]), "filename")
        larger = max(smallest.values()) if not edition.has_subsets else SUBSETS[SUBSETS.index(subset) + 1]
        raise_all(
            f"{table.name}: not in the next larger training list",
            [name for name in names if smallest.get(name) != larger],
            5,
        )
        smallest |= dict.fromkeys(names, subset)
    return [
        replace(clip, part=str(smallest.get(clip.id, TEST)))
        for clip in clips
        if clip.split == TEST or smallest.get(clip.id, 101) <= edition.training_list
    ]
