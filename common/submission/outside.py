"""Reading the output folder of a system that was made elsewhere."""

from pathlib import Path
from typing import Any

from common.console import warn
from common.data.yaml_files import read_yaml
from common.errors import DcaseError, misspelt, some
from common.files import is_litter
from common.submission.entry import DEMO_FILE


def only(folder: Path, pattern: str) -> Path | None:
    found = [path for path in sorted(folder.glob(pattern)) if not is_litter(path.name)]
    if len(found) > 1:
        raise DcaseError(
            f"{folder}: one folder holds one system, but here are {some(path.name for path in found)}"
        )
    return found[0] if found else None


def given_meta(folder: Path) -> dict[str, Any] | None:
    path = only(folder, "*meta.yaml")
    return read_yaml(path) if path else None


def filled_meta(folder: Path, blank: dict[str, Any]) -> dict[str, Any]:
    """The template, with whatever the folder's meta.yaml says."""
    if (given := given_meta(folder)) is not None:
        _fill(blank, {key: value for key, value in given.items() if key != "submission"})
    else:
        warn(f"{folder} has no meta.yaml, so the system's description and results are left empty")
    return blank


def demo_mark(folder: Path) -> dict[str, Path]:
    return {DEMO_FILE: folder / DEMO_FILE} if (folder / DEMO_FILE).exists() else {}


def system_name(folder: Path) -> str:
    place = folder.resolve()
    return next((each.parent for each in (place, place.parent) if each.name == "submission"), place).name


def _fill(blank: dict[str, Any], given: dict[str, Any]) -> None:
    for key, value in given.items():
        if key not in blank and (meant := misspelt(str(key), blank.keys() - given.keys())):
            warn(f"meta.yaml: the template has no {key!r}; did you mean {meant!r}?")
        if not isinstance(blank.get(key), dict):
            blank[key] = value
        elif isinstance(value, dict):
            _fill(blank[key], value)
        elif value is not None:
            raise DcaseError(f"meta.yaml: {key} must be a section, not {value!r}")
