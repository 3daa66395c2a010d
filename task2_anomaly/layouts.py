"""Folders of machines: where an edition's lie, and the clips in them."""

import re
from collections.abc import Mapping
from pathlib import Path

from common.audio.finding import AUDIO_SUFFIXES, files_under
from common.console import say, warn
from common.data import datasets
from common.data.clips import TEST, TRAIN, Clip
from common.data.datasets import EVALUATION_IS_NEEDED, UNFINISHED, fetch_into
from common.errors import DcaseError, raise_all
from common.files import data_home, is_litter
from task2_anomaly.editions import DEVELOPMENT, OWN, MachineEdition
from task2_anomaly.names import ANOMALY, NORMAL, Name, parse

_YEAR_FOLDER = re.compile(r"dcase(\d{4})t2")
_LABEL_OF_WORD = {
    **dict.fromkeys(("normal", "good", "ok"), NORMAL),
    **dict.fromkeys(("anomaly", "anomalies", "anomalous", "abnormal", "faulty"), ANOMALY),
}


def edition_of(data: Path, editions: Mapping[str, MachineEdition]) -> str:
    """By the folder's name, or its machines. A folder with none is a place to download to."""
    if year := _named_year(data):
        return year
    if not (machines := machine_folders(data)):
        return "2024"
    fitting = [name for name, each in editions.items() if set(each.machines) == machines.keys()]
    if len(fitting) > 1:
        raise DcaseError(f"{data}: {', '.join(fitting)} all have these machines; give --edition")
    return fitting[0] if fitting else OWN


def fetch_development(edition: MachineEdition, data: Path | None) -> Path:
    if not edition.development:
        return datasets.fetch_development(edition, data)
    return fetch_into(edition.development, _year_folder(edition, data))


def fetch_evaluation(edition: MachineEdition, data: Path | None) -> Path | None:
    if not (edition.evaluation and edition.labels):
        return None
    root = _year_folder(edition, data)
    if is_new := not edition.evaluation.is_in(root / edition.evaluation.name):
        say(EVALUATION_IS_NEEDED)
    folder = fetch_into(edition.evaluation, root)
    # A folder that the user completed is not written to.
    if is_new or (root / edition.labels.name / UNFINISHED).exists():
        try:
            fetch_into(edition.labels, root)
        except DcaseError as error:
            warn(f"the evaluation set will not be scored, for want of its labels: {error}")
    return folder


def machine_folders(data: Path) -> dict[str, Path]:
    """Each folder with a `train` in it; or `data` itself, if it just holds audio."""
    for parent in (data / DEVELOPMENT / "raw", data / DEVELOPMENT, data / "raw", data):
        if found := [
            path.parent for path in sorted(parent.glob(f"*/{TRAIN}/")) if not is_litter(path.parent.name)
        ]:
            return {path.name: path for path in found}
    near = (
        path for pattern in ("*", f"{TRAIN}/*", f"{TRAIN}/*/*", f"{NORMAL}/*") for path in data.glob(pattern)
    )
    return {data.resolve().name: data} if any(path.suffix.lower() in AUDIO_SUFFIXES for path in near) else {}


def machine_clips(data: Path, *, official_names: bool) -> list[Clip]:
    """A clip's `fold` is its domain. Only `train` and `test` are read; supplemental clips are not."""
    machines, clips = machine_folders(data), []
    if not machines:
        raise DcaseError(f"{data}: expected normal clips, in it or in {TRAIN}/, or one such folder a machine")
    for machine, folder in machines.items():
        has_splits = (folder / TRAIN).is_dir()
        for path in (
            files_under(folder / TRAIN) + files_under(folder / TEST) if has_splits else files_under(folder)
        ):
            place = path.relative_to(folder)
            name = parse(path.name) or Name("")
            label = name.label or _label_in(place)
            is_test = place.parts[0] == TEST or (label == ANOMALY and not has_splits)
            label = label or ("" if is_test else NORMAL)
            clips.append(
                Clip(f"{machine}/{place.as_posix()}", path, label, TEST if is_test else TRAIN, name.domain)
            )
    if official_names:
        raise_all("not an official name", [str(clip.path) for clip in clips if not parse(clip.id)])
    raise_all(
        "training takes only normal clips",
        [str(c.path) for c in clips if c.split == TRAIN and c.label == ANOMALY],
    )
    return clips


def _label_in(place: Path) -> str:
    labels = {
        _LABEL_OF_WORD[word] for word in re.split("[^a-z]+", str(place).lower()) if word in _LABEL_OF_WORD
    }
    if len(labels) > 1:
        raise DcaseError(f"{place}: its name says both normal and anomaly")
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
