"""The feature cache: rows of one shape, found by key, in shards that never change once published.

Rows are read from disk when a batch needs them, so memory does not grow with the corpus. Any run with the
same settings and audio finds the same rows, whatever its clip list or data folder.
"""

import itertools
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common.console import progress
from common.errors import DcaseError
from common.files import (
    cache_home,
    digest,
    folder_size,
    locked,
    publish,
    read_arrays,
    read_json,
    remove_drafts,
    write_arrays,
    write_json,
)
from common.parallel import parallel_map

# A kill loses at most one shard of work.
SHARD_BYTES = 128 << 20


@dataclass(frozen=True, slots=True)
class _Place:
    shard: Path
    offset: int
    checksum: int


class StoredRows:
    """`Rows` on disk."""

    def __init__(self, places: Sequence[_Place], shape: tuple[int, ...], dtype: np.dtype) -> None:
        self._places, self.shape, self._dtype = places, shape, dtype
        self._verified = np.zeros(len(places), bool)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        batch = np.empty((len(numbers), *self.shape), self._dtype)
        for row, number in zip(batch, numbers, strict=True):
            place = self._places[number]
            with place.shard.open("rb") as stream:
                stream.seek(place.offset)
                complete = stream.readinto(row.data) == row.nbytes
            if not complete or not (self._verified[number] or zlib.crc32(row.data) == place.checksum):
                place.shard.with_suffix(".npz").unlink(missing_ok=True)
                raise DcaseError(
                    f"{place.shard}: damaged cache file, now dropped; run the same command again"
                )
            self._verified[number] = True
        return batch

    def batches(self, size: int) -> Iterator[np.ndarray]:
        for start in range(0, len(self), size):
            yield self[np.arange(start, min(start + size, len(self)))]


def cached_rows(
    recipe: Mapping[str, Any], keys: Sequence[str], compute: Callable[[int], np.ndarray]
) -> StoredRows:
    """One row a key, calling `compute(position in keys)` on every core for those not stored yet.

    `recipe` holds all that decides a row except what its key says.
    """
    folder = cache_home() / "features" / digest(recipe)
    places, layout = _stored(folder)
    if any(key not in places for key in keys):
        with locked(folder.with_suffix(".lock")):
            places, _ = _stored(folder)
            missing = {key: position for position, key in enumerate(keys) if key not in places}
            write_json(folder / "recipe.json", recipe)
            remove_drafts(folder)
            _store(folder, missing, compute)
        places, layout = _stored(folder)
    return StoredRows([places[key] for key in keys], layout.shape, layout.dtype)


def entries() -> list[tuple[Path, int, dict[str, Any]]]:
    """Folder, bytes and recipe of each set of cached features."""
    return [
        (recipe.parent, folder_size(recipe.parent), read_json(recipe))
        for recipe in sorted(cache_home().glob("features/*/recipe.json"))
    ]


def remove(folder: Path) -> None:
    with locked(
        folder.with_name(f"{folder.name}.lock"), refusal=f"{folder} is being written by another process"
    ):
        shutil.rmtree(folder)


def _stored(folder: Path) -> tuple[dict[str, _Place], np.ndarray]:
    """Where each key lies, and an array laid out like one row. Damaged shards count as absent."""
    places, layout = {}, np.empty(0)
    for index_path in sorted(folder.glob("*.npz")):
        shard = index_path.with_suffix(".rows")
        try:
            index, size = read_arrays(index_path), shard.stat().st_size
        except (DcaseError, FileNotFoundError):
            continue
        row = np.empty(index["shape"], index["dtype"].item())
        if size == row.nbytes * len(index["keys"]):
            layout = row
            for at, (key, checksum) in enumerate(
                zip(index["keys"].tolist(), index["checksums"].tolist(), strict=True)
            ):
                places[key.decode()] = _Place(shard, at * row.nbytes, checksum)
    return places, layout


def _store(folder: Path, missing: Mapping[str, int], compute: Callable[[int], np.ndarray]) -> None:
    computed = zip(missing, parallel_map(compute, list(missing.values())), strict=True)
    with progress("Extracting features", len(missing)) as advance:
        for first_key, first_row in computed:
            shard = folder / f"{digest([first_key, len(missing)])}.rows"
            rest = itertools.islice(computed, SHARD_BYTES // first_row.nbytes)
            keys, checksums = [], []
            with publish(shard) as stream:
                for key, row in itertools.chain([(first_key, first_row)], rest):
                    assert row.shape == first_row.shape, f"{key}: {row.shape} among rows of {first_row.shape}"
                    content = np.ascontiguousarray(row).data
                    stream.write(content)
                    keys.append(key.encode())
                    checksums.append(zlib.crc32(content))
                    advance()
            layout = {"shape": first_row.shape, "dtype": first_row.dtype.str}
            write_arrays(shard.with_suffix(".npz"), {"keys": keys, "checksums": checksums, **layout})
