"""A dataset as data, and getting it onto the disk from whatever the user already has."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from common.audio.finding import AUDIO_SUFFIXES
from common.console import say, size_text
from common.data.download import (
    RemoteFile,
    download,
    mismatch,
    record_files,
    require_online,
    with_record_details,
)
from common.data.unpack import DamagedArchive, unpack
from common.errors import DcaseError
from common.files import data_home, locked, publish, remove_drafts
from common.task import Edition

EVALUATION_IS_NEEDED = "The evaluation set is needed too; --no-eval does without it."
# Inside a dataset's folder while it is incomplete: downloads, and a mark for each unpacked archive.
UNFINISHED = ".unfinished"
_STARTED = "started"
_SIGNS_OF_A_DATASET = ("audio", "meta.csv", "evaluation_setup")
# Audio unpacks to at most about this many times its archive's size.
_UNPACKED_RATIO = 1.7
_ARCHIVE_NAME = re.compile(r"\.(zip|zip\.\d+|z\d+|tar|tar\.\w+|tgz)$")


@dataclass(frozen=True)
class Dataset:
    """`layouts` are alternatives; a folder holds the dataset if every glob of one of them matches in it.

    Where the archives' names are not known, `record_url` is the Zenodo record that lists them.
    Datasets that share a folder, and so a name, differ in their `part`.
    """

    name: str
    archives: tuple[RemoteFile, ...]
    layouts: tuple[tuple[str, ...], ...]
    licence: str
    citation: str
    folder_pattern: str = ""
    record_url: str = ""
    part: str = ""

    def work_folder(self, folder: Path) -> Path:
        return folder / f"{UNFINISHED}-{self.part}".rstrip("-")

    def is_in(self, folder: Path) -> bool:
        return not self.work_folder(folder).exists() and self.has_layout(folder)

    def has_layout(self, folder: Path) -> bool:
        return any(all(any(folder.glob(pattern)) for pattern in layout) for layout in self.layouts)


def locate(dataset: Dataset, data: Path | None) -> Path | None:
    """The dataset's folder, where `data` is that folder, its parent or a sibling dataset's folder."""
    root = data or data_home()
    candidates = [root / dataset.name, *sorted(root.glob(dataset.folder_pattern or dataset.name))]
    # A layout of any depth would also match from above, in what is half unpacked.
    if data and not dataset.work_folder(candidates[0]).exists():
        candidates += [data, data.resolve().parent / dataset.name]
    return next((folder for folder in candidates if dataset.is_in(folder)), None)


def fetch(dataset: Dataset, data: Path | None) -> Path:
    """The dataset's folder. If there is none, archives are taken from `data` or downloaded, and unpacked."""
    if found := locate(dataset, data):
        return found
    root = data or data_home()
    if dataset.work_folder(root).exists() and root.resolve().name == dataset.name:
        return fetch_into(dataset, root.resolve().parent)
    if signs := [name for name in _SIGNS_OF_A_DATASET if (root / name).exists()]:
        raise _other_data(dataset, root, " and ".join(signs))
    return fetch_into(dataset, root)


def fetch_into(dataset: Dataset, root: Path) -> Path:
    """The folder `root`/<the dataset's name>, completed first if need be."""
    folder = root / dataset.name
    if dataset.is_in(folder):
        return folder
    is_begun = dataset.work_folder(folder).exists()
    if not is_begun and not any(_owned_copy(remote, (root, folder)) for remote in dataset.archives):
        require_online(f"{folder} is not there, and")
    with locked(root / f".{dataset.name}.lock"):
        if not dataset.is_in(folder):
            if dataset.record_url:
                dataset = replace(dataset, archives=record_files(dataset.record_url))
            _assemble(dataset, root, folder)
    return folder


def fetch_development(edition: Edition, data: Path | None, system: object = None) -> Path:
    if edition.development:
        if data and not locate(edition.development, data):
            _require_no_loose_audio(edition.development, data)
        return fetch(edition.development, data)
    if data is None or not data.exists():
        raise DcaseError(f"{data}: no such folder" if data else "name your audio with --data DIR")
    if mark := next((path for depth in ("", "*/") for path in data.glob(f"{depth}{UNFINISHED}*")), None):
        raise DcaseError(f"{mark.parent} is only half downloaded; repeat the command that fetched it")
    return data


def fetch_evaluation(edition: Edition, data: Path | None) -> Path | None:
    if not (edition.development and edition.evaluation):
        return None
    if found := locate(edition.evaluation, data):
        return found
    say(EVALUATION_IS_NEEDED)
    # Where --data is the development folder itself, the evaluation set goes beside it.
    beside = data and edition.development.is_in(data)
    return fetch(edition.evaluation, data.resolve().parent if data and beside else data)


def _require_no_loose_audio(dataset: Dataset, data: Path) -> None:
    """Such a folder was meant as the data, not as a place for a download. A dataset's audio lies deeper."""
    is_begun = any(dataset.work_folder(folder).exists() for folder in (data, data / dataset.name))
    if is_begun or any(_owned_copy(remote, [data]) for remote in dataset.archives):
        return
    if any(path.suffix.lower() in AUDIO_SUFFIXES for depth in ("*", "*/*") for path in data.glob(depth)):
        raise _other_data(dataset, data, "audio")


def _other_data(dataset: Dataset, folder: Path, contents: str) -> DcaseError:
    return DcaseError(
        f"{folder} has {contents} but is not {dataset.name}, which needs "
        f"{' and '.join(dataset.layouts[0])}; to download that, name another folder"
    )


def _assemble(dataset: Dataset, root: Path, folder: Path) -> None:
    work = dataset.work_folder(folder)
    sets = [
        parts for parts in _spanned_sets(dataset.archives) if not (work / f"{parts[-1].name}.done").exists()
    ]
    wanted = [remote for parts in sets for remote in parts]
    owned = {remote.name: path for remote in wanted if (path := _owned_copy(remote, (root, folder)))}
    details = {
        remote.name: remote if remote.name in owned else with_record_details(remote) for remote in wanted
    }
    _announce(dataset, root, list(details.values()), [details[name] for name in details if name not in owned])
    work.mkdir(parents=True, exist_ok=True)
    if not (work / _STARTED).exists():
        (work / _STARTED).touch()
    remove_drafts(folder)
    for parts in sets:
        paths = [_obtain(details[remote.name], owned.get(remote.name), work) for remote in parts]
        downloaded = [path for path in paths if path.parent == work]
        try:
            _install(paths, dataset, folder)
        except DamagedArchive:
            _remove(downloaded)
            raise
        (work / f"{parts[-1].name}.done").touch()
        _remove(downloaded)
    if not dataset.has_layout(folder):
        raise DcaseError(f"{folder}: the archives did not hold {', '.join(dataset.layouts[0])}")
    shutil.rmtree(work)


def _install(parts: Sequence[Path], dataset: Dataset, folder: Path) -> None:
    if _ARCHIVE_NAME.search(parts[-1].name):
        top, started = (
            dataset.folder_pattern or dataset.name,
            (dataset.work_folder(folder) / _STARTED).stat().st_mtime,
        )
        unpack(parts[-1], folder, top_folder=top, earlier_parts=parts[:-1], keep_before=started)
        return
    with parts[-1].open("rb") as source, publish(folder / parts[-1].name) as target:
        shutil.copyfileobj(source, target)


def _announce(dataset: Dataset, root: Path, wanted: list[RemoteFile], missing: list[RemoteFile]) -> None:
    size = sum(remote.size or 0 for remote in missing)
    amount = size_text(size) if size or not missing else "size not announced"
    say(f"Fetching {dataset.name} into {root}: {len(missing)} files to download ({amount})")
    say(f"Licence: {dataset.licence}\nCite: {dataset.citation}")
    # Each download is deleted once unpacked, so only the largest needs room of its own.
    needed = _UNPACKED_RATIO * sum(remote.size or 0 for remote in wanted)
    needed += max((remote.size or 0 for remote in missing), default=0)
    if needed > (free := shutil.disk_usage(root).free):
        raise DcaseError(
            f"{root}: {dataset.name} needs about {size_text(needed)}, but {size_text(free)} is free; "
            "choose another disk with --data or DCASE_DATA"
        )


def _spanned_sets(archives: Sequence[RemoteFile]) -> list[list[RemoteFile]]:
    """Archives in sets, each in order: `name.z01, name.z02, name.zip`, or `name.zip.001, name.zip.002`."""
    sets: dict[str, list[RemoteFile]] = {}
    for remote in archives:
        sets.setdefault(re.sub(r"\.(z|zip\.)\d+$", ".zip", remote.name), []).append(remote)
    return [
        sorted(parts, key=lambda remote: (remote.name == last, remote.name)) for last, parts in sets.items()
    ]


def _owned_copy(remote: RemoteFile, folders: Sequence[Path]) -> Path | None:
    places = (folder / name for folder in folders for name in (remote.name, *remote.other_names))
    return next((path for path in places if path.is_file()), None)


def _obtain(remote: RemoteFile, owned: Path | None, work: Path) -> Path:
    if owned is None:
        return download(remote, work)
    if problem := mismatch(owned, remote):
        raise DcaseError(f"{owned} {problem}; move it away to have it downloaded again")
    return owned


def _remove(paths: Sequence[Path]) -> None:
    for path in paths:
        path.unlink()
