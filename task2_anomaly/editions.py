"""Each edition's machines, archives and rules."""

import functools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from common.data.datasets import Dataset
from common.data.download import RemoteFile, zenodo_file
from common.data.tables import Table, read_table
from common.task import Edition
from task2_anomaly.names import Unit

OWN = "own"
DEVELOPMENT, EVALUATION, LABELS = "dev_data", "eval_data", "eval_labels"
_ARCHIVE_NAME = re.compile(r"(?:dev|eval)(?:_data)?(?:_train|_test)?_(.+?)(?:_train|_test)?(?:_r2)?\.zip")
_EVALUATOR_COMMITS = {
    2023: "3aa8a9f",
    2024: "b5d17f6",
    2025: "f903124a40a4cdb3faf2b2d6fa69c6a9f1794192",
    2026: "f6a94a2b5e614a9626c9d1ccff6df0705e6aaa75",
}
# Each machine's evaluation ids, with their numbers of clips.
_CLIPS_2020 = {
    "ToyCar": {5: 515, 6: 515, 7: 515},
    "ToyConveyor": {4: 555, 5: 555, 6: 555},
    "fan": {1: 426, 3: 458, 5: 458},
    "pump": {1: 216, 3: 213, 5: 348},
    "slider": {1: 278, 3: 278, 5: 278},
    "valve": {1: 220, 3: 220, 5: 500},
}
_FIRST_SHOT_CLIPS = 200
_NUMBERED_FROM_ONE_IN_2024 = ("3DPrinter", "AirCompressor", "Scanner")


@dataclass(frozen=True, kw_only=True)
class MachineEdition(Edition):
    """The user's own edition has no year."""

    year: int = 0
    machines: tuple[str, ...] = ()
    evaluation_machines: tuple[str, ...] = ()
    labels: Dataset | None = None
    default_system: str = "discriminative"

    @property
    def folder_name(self) -> str:
        """Machines and archives keep their names from year to year, but not their contents."""
        return f"dcase{self.year}t2"

    def evaluation_names(self) -> dict[Unit, list[list[str]]]:
        """Each score file's clips. Where no source tells whether they count from 0 or 1, both lists."""
        if self.year == 2020:
            return {
                Unit(machine, f"id_{id_:02}"): [[f"id_{id_:02}_{number:08}.wav" for number in range(count)]]
                for machine, counts in _CLIPS_2020.items()
                for id_, count in counts.items()
            }

        def firsts(machine: str) -> tuple[int, ...]:
            return (
                (0, 1)
                if self.year > 2024
                else (int(self.year == 2024 and machine in _NUMBERED_FROM_ONE_IN_2024),)
            )

        return {
            Unit(machine, "section_00"): [
                [f"section_00_{first + n:04}.wav" for n in range(_FIRST_SHOT_CLIPS)]
                for first in firsts(machine)
            ]
            for machine in self.evaluation_machines
        }


@functools.cache
def _archive_table() -> Table:
    return read_table(Path(__file__).with_name("archives.tsv"), ["year"])


def _dataset(year: int, name: str) -> Dataset:
    archives = tuple(
        zenodo_file(record, file, md5 or None, None)
        for own_year, record, file, md5 in _archive_table().rows
        if own_year == str(year) and file.startswith(name.removesuffix("data"))
    )
    # The 2023 baseline keeps the machines one folder deeper.
    layouts = (("*/train/*",), ("raw/*/train/*",))
    return Dataset(
        name,
        archives,
        layouts,
        "CC BY-NC-SA 4.0",
        f"the papers named in Zenodo record {archives[0].url.split('/')[4]}",
    )


def _machines(dataset: Dataset) -> tuple[str, ...]:
    return tuple(sorted({_ARCHIVE_NAME.sub(r"\1", archive.name) for archive in dataset.archives}))


def _labels(year: int, evaluation: Dataset) -> Dataset:
    if year == 2020:
        listing = zenodo_file("3951620", "eval_data_list.csv", None, None)
        return replace(evaluation, name=LABELS, archives=(listing,), layouts=((listing.name,),))
    repository = f"dcase{year}_task2_evaluator"
    url = f"https://github.com/nttcslab/{repository}/archive/{_EVALUATOR_COMMITS[year]}.zip"
    licence = "NTT's evaluation licence: internal and non-commercial; do not pass it on"
    return Dataset(
        LABELS,
        (RemoteFile(f"{repository}.zip", url),),
        (("ground_truth_data/*.csv",),),
        licence,
        url,
        f"{repository}*",
    )


def _year(year: int, title: str) -> MachineEdition:
    development, evaluation = _dataset(year, DEVELOPMENT), _dataset(year, EVALUATION)
    return MachineEdition(
        name=str(year),
        title=title,
        year=year,
        development=development,
        evaluation=evaluation,
        labels=_labels(year, evaluation),
        machines=_machines(development),
        evaluation_machines=_machines(evaluation),
    )


EDITIONS = {
    edition.name: edition
    for edition in (
        _year(2020, "six machine types, by id"),
        _year(2023, "first-shot: new machine types, and a target domain"),
        _year(2024, "first-shot, some without attributes"),
        _year(2025, "first-shot, some without attributes"),
        _year(2026, "first-shot, with a near and a far microphone"),
        MachineEdition(
            name=OWN, title="--data DIR with your own normal clips, and test clips if you have any"
        ),
    )
}


def default_edition(has_data: bool, data: Path | None) -> str:
    from task2_anomaly.layouts import edition_of

    return edition_of(data, EDITIONS) if data else "2024"
