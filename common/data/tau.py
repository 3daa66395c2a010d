"""The TAU Urban Acoustic Scenes datasets: archives, folder layout and file names."""

import functools
from pathlib import Path

from common.data.clips import EVALUATION, TEST, TRAIN, UNUSED, Clip, listed_names
from common.data.datasets import Dataset
from common.data.download import zenodo_file
from common.data.tables import Table, read_table
from common.errors import raise_all

SCENES = (
    "airport",
    "bus",
    "metro",
    "metro_station",
    "park",
    "public_square",
    "shopping_mall",
    "street_pedestrian",
    "street_traffic",
    "tram",
)
SETUP = "evaluation_setup"
PREFIX = "TAU-urban-acoustic-scenes-"
# The 2019 sets use the second name.
_EVALUATION_LISTS = ("fold1_test.csv", "test.csv")


def dataset(short_name: str) -> Dataset:
    """For example `2020-mobile-development`."""
    name = PREFIX + short_name
    archives = tuple(
        zenodo_file(record, f"{name}.{part}.zip", md5 or None, int(size) if size else None)
        for owner, record, part, md5, size in _archive_table().rows
        if owner == short_name
    )
    # The pattern for evaluation audio keeps a development folder from passing for the evaluation set.
    layouts = [(f"{SETUP}/{listing}", "audio/[0-9]*") for listing in _EVALUATION_LISTS]
    if short_name.endswith("development"):
        layouts = [(f"{SETUP}/fold1_train.csv", "audio/*")]
    return Dataset(
        name,
        archives,
        tuple(layouts),
        licence="Tampere University; experimental, non-commercial use only",
        citation="Mesaros, Heittola and Virtanen, A multi-device dataset for urban acoustic scene "
        "classification, DCASE Workshop 2018",
    )


def development_clips(folder: Path) -> list[Clip]:
    """The official training and test clips, then the labelled clips that are in neither list."""
    setup = folder / SETUP
    train = _labelled(_read(setup / "fold1_train.csv"))
    test = _labelled(_read(setup / "fold1_evaluate.csv"))
    raise_all(f"{setup}: in both the training and the test list", [name for name in train if name in test])
    meta = _read(folder / "meta.csv")
    everything = _labelled(meta)
    places = dict(zip(everything, meta.optional("identifier") or (), strict=False))
    devices = dict(zip(everything, meta.optional("source_label") or (), strict=False))
    unused = {name: label for name, label in everything.items() if name not in train and name not in test}
    return [
        Clip(
            name,
            folder / name,
            label,
            split,
            group=places.get(name) or place_of(name),
            device=devices.get(name) or device_of(name),
        )
        for split, labels in ((TRAIN, train), (TEST, test), (UNUSED, unused))
        for name, label in labels.items()
    ]


def evaluation_clips(folder: Path) -> list[Clip]:
    listing = next(path for name in _EVALUATION_LISTS if (path := folder / SETUP / name).exists())
    names = listed_names(table := _read(listing), "filename")
    devices = table.optional("device_id") or [""] * len(names)
    return [
        Clip(name, folder / name, split=EVALUATION, device=device)
        for name, device in zip(names, devices, strict=True)
    ]


def device_of(name: str) -> str:
    """The device in `<scene>-<city>-<location>-<segment>-<device>.wav`; empty for any other name."""
    parts = _name_parts(name)
    return parts[-1] if parts else ""


def place_of(name: str) -> str:
    """`<city>-<location>` in such a name."""
    return "-".join(_name_parts(name)[1:3])


def _name_parts(name: str) -> list[str]:
    parts = name.rpartition("/")[2].rpartition(".")[0].split("-")
    return parts if len(parts) >= 5 else []


def _read(path: Path) -> Table:
    return read_table(path, ["filename"])


def _labelled(table: Table) -> dict[str, str]:
    return dict(zip(listed_names(table, "filename"), table.column("scene_label"), strict=True))


@functools.cache
def _archive_table() -> Table:
    return read_table(Path(__file__).with_name("tau_archives.tsv"), ["dataset"])
