"""Paths as callers give them."""

import os
from collections.abc import Iterable
from pathlib import Path

from common.errors import DcaseError

Location = str | os.PathLike[str]


def as_path(location: Location) -> Path:
    return Path(location).expanduser()


def optional_path(location: Location | None) -> Path | None:
    return None if location is None else as_path(location)


def as_paths(locations: Location | Iterable[Location]) -> list[Path]:
    paths = (
        [as_path(locations)] if isinstance(locations, str | os.PathLike) else list(map(as_path, locations))
    )
    if not paths:
        raise DcaseError("no file or folder was given")
    return paths
