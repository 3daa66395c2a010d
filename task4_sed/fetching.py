"""Completing a DESED_task data folder. Parts that are there are never touched."""

from pathlib import Path

from common.audio.finding import files_under
from common.console import say
from common.data import datasets
from common.data.datasets import EVALUATION_IS_NEEDED, UNFINISHED, fetch_into, locate
from common.data.tables import read_table
from common.errors import DcaseError
from common.files import data_home
from task4_sed import archives, youtube
from task4_sed.editions import EventEdition
from task4_sed.parts import DEV_TEST, MAESTRO_ORIGINALS, MAESTRO_PARTS, PUBLIC, STRONG_REAL

# Where DESED_task's own script puts the tree, below its `data` folder or the repository.
_DESED_TASK_PLACES = ("dataset", "dcase/dataset", "data/dcase/dataset")


def fetch_development(edition: EventEdition, data: Path | None, system: object = None) -> Path:
    if not edition.development:
        return datasets.fetch_development(edition, data)
    root = _root(data)
    fetch_into(archives.LISTS, root)
    if STRONG_REAL in edition.parts:
        fetch_into(archives.STRONG_LIST, root / "metadata")
    wanted = [
        part
        for part in edition.parts
        if part.on_youtube and (not part.audio_folders(root) or (root / part.audio / UNFINISHED).exists())
    ]
    if wanted:
        # Before hours of other downloads.
        youtube.require_tools([root / part.audio for part in wanted])
    fetch_into(archives.SOUNDSCAPES, root)
    # A folder that the user completed needs the second test set only if it has no first.
    if not PUBLIC.audio_folders(root) and (wanted or not any(map(files_under, DEV_TEST.audio_folders(root)))):
        fetch_into(archives.PUBLIC_SET, root)
    if any(
        p in edition.parts and not ((root / p.table).exists() and p.audio_folders(root))
        for p in MAESTRO_PARTS
    ):
        fetch_into(archives.MAESTRO_REAL, (root / MAESTRO_ORIGINALS).parent)
    for part in wanted:
        names = list(dict.fromkeys(read_table(root / part.table, ["filename"]).column("filename")))
        youtube.fetch_clips(
            names, root / part.audio, root / "missing_files" / f"missing_files_{part.name}.tsv"
        )
    return root


def fetch_evaluation(edition: EventEdition, data: Path | None) -> Path | None:
    if not edition.evaluation:
        return None
    folder = _root(data) / "audio" / edition.evaluation.name
    for place in (folder, folder.with_name(f"{folder.name}_16k")):
        if not (place / UNFINISHED).exists() and files_under(place):
            return place
    say(EVALUATION_IS_NEEDED)
    return fetch_into(edition.evaluation, folder.parent)


def _root(data: Path | None) -> Path:
    if data and data.is_file():
        raise DcaseError(f"{data}: is a file; the official editions take a folder (is --edition right?)")
    places = [data / place for place in _DESED_TASK_PLACES] if data else []
    found = locate(archives.DESED, data) or next(filter(archives.DESED.is_in, places), None)
    return found or (data or data_home()) / archives.DESED.name
