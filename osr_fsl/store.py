"""Enrolled sounds: a folder with `sounds.json` and the recordings themselves.

Only audio is kept, so that a later matcher can make its own templates of it.
"""

import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from common.errors import DcaseError, nearest
from common.files import data_home, locked, publish, read_json, write_json
from osr_fsl.recordings import read_recording
from osr_fsl.salience import RATE

FORMAT = 1
INDEX, _RECORDINGS = "sounds.json", "recordings"
_FILE_NAME = re.compile(r"[0-9a-f]{32}\.flac")

Index = dict[str, list[str]]


def default_store() -> Path:
    return data_home() / "sounds"


def read_index(folder: Path) -> Index:
    """Each sound's files. A folder that is no store yet has none."""
    if not (path := folder / INDEX).exists():
        return {}
    record = read_json(path)
    try:
        if record["format"] > FORMAT:
            raise DcaseError(
                f"{folder} has format {record['format']}, from a newer dcasekit; upgrade to open it"
            )
        if all(_FILE_NAME.fullmatch(name) for names in record["sounds"].values() for name in names):
            return record["sounds"]
    except (KeyError, TypeError, AttributeError):
        pass
    raise DcaseError(f"{path}: damaged, or not a list of enrolled sounds")


def recordings(folder: Path) -> list[tuple[str, np.ndarray]]:
    """Each recording, with its sound's name."""
    index = read_index(folder)
    return [(name, read_recording(folder / _RECORDINGS / file)) for name in index for file in index[name]]


def add(folder: Path, name: str, signals: Sequence[np.ndarray]) -> None:
    with _changing(folder) as index:
        index[name] = list(
            dict.fromkeys([*index.get(name, ()), *(_written(folder, each) for each in signals)])
        )


def remove(folder: Path, name: str) -> None:
    if name not in (known := read_index(folder)):
        hint = f"; did you mean {nearest(name, known)!r}?" if known else ""
        raise DcaseError(f"{name!r} is not enrolled in {folder}{hint}")
    with _changing(folder) as index:
        index.pop(name, None)


def replace_all(folder: Path, sounds: Sequence[tuple[str, np.ndarray]]) -> None:
    with _changing(folder) as index:
        index.clear()
        for name, samples in sounds:
            index.setdefault(name, []).append(_written(folder, samples))


@contextmanager
def _changing(folder: Path) -> Iterator[Index]:
    """New audio is written before the index names it, and old audio deleted after it no longer does."""
    with locked(folder / ".lock"):
        index = read_index(folder)
        before = {file for files in index.values() for file in files}
        yield index
        write_json(folder / INDEX, {"format": FORMAT, "sounds": index})
        for file in before.difference(*index.values()):
            (folder / _RECORDINGS / file).unlink(missing_ok=True)


def _written(folder: Path, samples: np.ndarray) -> str:
    # At full scale, so that a quiet recording loses nothing to rounding.
    content, scaled = io.BytesIO(), samples * (0.99 / max(float(np.abs(samples).max()), 1e-30))
    soundfile.write(content, scaled, RATE, "PCM_24", format="FLAC")
    name = f"{hashlib.sha256(content.getvalue()).hexdigest()[:32]}.flac"
    with publish(folder / _RECORDINGS / name) as stream:
        stream.write(content.getvalue())
    return name
