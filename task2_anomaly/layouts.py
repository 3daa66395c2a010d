"""Folders of machines: where an edition's lie, and the clips in them."""

import re
from collections.abc import Mapping
from pathlib import Path

from common.audio.finding import AUDIO_SUFFIXES, files_under
from common.console import say, warn
from common.data import datasets
from common.data.clips import TEST, TRAIN, Clip
from common.data.datasets import EVALUATION_IS_NEEDED, fetch_into
from common.errors import DcaseError, raise_all, some
from common.files import data_home, is_litter
from task2_anomaly.editions import DEVELOPMENT, OWN, MachineEdition
from task2_anomaly.names import ANOMALY, NORMAL, Name, parse

_SUPPLEMENTAL = "supplemental"
_YEAR_FOLDER = re.compile(r"dcase(\d{4})t2")
_LABEL_OF_WORD = {
    **dict.fromkeys(("normal", "good", "ok"), NORMAL),
    **dict.fromkeys(("anomaly", "anomalies", "anomalous", "abnormal", "faulty", "bad", "broken"), ANOMALY),
}


def edition_of(data: Path, editions: Mapping[str, MachineEdition]) -> str:
    """By the folder's name, or its machines. A folder without audio is a place to download to."""
    if year := _named_year(data):
        return year
    if not (machines := machine_folders(data)):
        has_years = any(data.glob("dcase????t2")) or any(data.glob("data/dcase????t2"))
        return OWN if not has_years and files_under(data) else "2024"
    fitting = [name for name, each in editions.items() if set(each.machines) == machines.keys()]
    if len(fitting) > 1:
        raise DcaseError(f"{data}: {', '.join(fitting)} all have these machines; give --edition")
    return fitting[0] if fitting else OWN


def fetch_development(edition: MachineEdition, data: Path | None, system: object = None) -> Path:
    if not edition.development:
        return datasets.fetch_development(edition, data)
    return fetch_into(edition.development, _year_folder(edition, data))


def fetch_evaluation(edition: MachineEdition, data: Path | None) -> Path | None:
    if not (edition.evaluation and edition.labels):
        return None
    root = _year_folder(edition, data)
    if not edition.evaluation.is_in(root / edition.evaluation.name):
        say(EVALUATION_IS_NEEDED)
    folder = fetch_into(edition.evaluation, root)
    try:
        if not any(root.glob(f"{edition.labels.name}/eval_data_list*.csv")):
            fetch_into(edition.labels, root)
    except (DcaseError, OSError) as error:
        warn(f"the evaluation set will not be scored, for want of its labels: {error}")
    return folder


def machine_folders(data: Path) -> dict[str, Path]:
    """The folders in `data` that have a `train` or `normal`; or `data` itself, if it has one or audio."""
    for parent in (data / DEVELOPMENT / "raw", data / DEVELOPMENT, data / "raw", data):
        if found := [path for path in _subfolders(parent) if _is_machine(path) and not _has_role(path)]:
            return {path.name: path for path in found}
    holds_audio = any(path.suffix.lower() in AUDIO_SUFFIXES for path in data.glob("*"))
    return {data.resolve().name: data} if holds_audio or _is_machine(data) else {}


def machine_clips(data: Path, *, official_names: bool) -> list[Clip]:
    """A clip's `fold` is its domain."""
    if not (machines := machine_folders(data)):
        raise DcaseError(
            f"{data}: expected normal clips in it, in {NORMAL}/ or in {TRAIN}/, or one such folder a "
            "machine. To download a dataset there, give --edition"
        )
    parent = next(iter(machines.values())).parent
    if data not in machines.values() and (
        rest := [p.name for p in _subfolders(parent) if p.name not in machines and files_under(p)]
    ):
        warn(f"{parent}: left out, because they have no {TRAIN}/ or {NORMAL}/: {some(rest)}")
    clips = [clip for machine, folder in machines.items() for clip in _clips_of(machine, folder)]
    if official_names:
        raise_all("not an official name", [str(clip.path) for clip in clips if not parse(clip.id)])
    elif unlabelled := [clip.id for clip in clips if not clip.label]:
        warn(f"scored, but in no figure, because nothing says {NORMAL} or {ANOMALY}: {some(unlabelled, 3)}")
    return clips


def _clips_of(machine: str, folder: Path) -> list[Clip]:
    """Where some folders have a role, a clip in none might be faulty, and is not taken for normal."""
    clips, unclear, has_roles = [], [], any(map(_has_role, _subfolders(folder)))
    for path in files_under(folder):
        place, name = path.relative_to(folder), parse(path.name) or Name("")
        top, label = place.parts[0].lower(), name.label or _label_in(place)
        if top == _SUPPLEMENTAL:
            continue
        if top == TRAIN and label == ANOMALY:
            raise DcaseError(f"{path}: training takes only normal clips")
        if not label and top not in (TRAIN, TEST) and (has_roles or len(place.parts) > 1):
            unclear.append(str(path))
        split = TEST if top == TEST or label == ANOMALY else TRAIN
        clips.append(
            Clip(
                f"{machine}/{place.as_posix()}", path, label or NORMAL * (split == TRAIN), split, name.domain
            )
        )
    raise_all(f"in none of {TRAIN}/, {TEST}/, {NORMAL}/ and {ANOMALY}/", unclear, shown=5)
    return clips


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*/")) if not is_litter(path.name)]


def _is_machine(folder: Path) -> bool:
    return any(
        path.name.lower() == TRAIN or _LABEL_OF_WORD.get(path.name.lower()) == NORMAL
        for path in _subfolders(folder)
    )


def _has_role(folder: Path) -> bool:
    return folder.name.lower() in (TRAIN, TEST, *_LABEL_OF_WORD)


def _label_in(place: Path) -> str:
    words = re.split("[^a-z]+", str(place).lower())
    labels = {_LABEL_OF_WORD[word] for word in words if word in _LABEL_OF_WORD}
    if len(labels) > 1 or (labels and {"not", "non"} & set(words)):
        raise DcaseError(f"{place}: unclear whether it is normal; name its folder {NORMAL} or {ANOMALY}")
    return labels.pop() if labels else ""


def _named_year(data: Path) -> str | None:
    matches = (_YEAR_FOLDER.fullmatch(part) for part in data.resolve().parts[-3:])
    return next((match[1] for match in matches if match), None)


def _year_folder(edition: MachineEdition, data: Path | None) -> Path:
    """The folder that has, or gets, dev_data and eval_data."""
    if data is None:
        return data_home() / edition.folder_name
    if _named_year(data) not in (None, edition.name):
        raise DcaseError(f"{data} is named for {_named_year(data)}, not {edition.name}; is --edition right?")
    place = data.resolve()
    for root in (
        data / edition.folder_name,
        data / "data" / edition.folder_name,
        data,
        place.parent,
        place.parent.parent,
    ):
        if (root / DEVELOPMENT).is_dir() and (
            root.is_relative_to(data) or place.is_relative_to(root / DEVELOPMENT)
        ):
            return root
    if machine_folders(data):
        raise DcaseError(
            f"{data}: has machines, but in no folder {DEVELOPMENT}; move them there, or use --edition own"
        )
    has_archives = edition.development and any(
        (data / each.name).exists() for each in edition.development.archives
    )
    return data if has_archives or _named_year(data) else data / edition.folder_name
