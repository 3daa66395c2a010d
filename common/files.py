"""Publishing, locking and reading files, so that a crash never leaves half of one."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

import filelock
import numpy as np
import platformdirs

from common.console import say
from common.errors import DcaseError

UNPUBLISHED = ".unpublished"


def data_home() -> Path:
    return Path(os.environ.get("DCASE_DATA") or platformdirs.user_data_dir("dcasekit")).expanduser()


def cache_home() -> Path:
    return Path(os.environ.get("DCASE_CACHE") or platformdirs.user_cache_dir("dcasekit")).expanduser()


@contextmanager
def publish(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """Write beside `path`, then rename. A `durable` file also survives a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}{UNPUBLISHED}")
    try:
        with draft.open("w+b") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Remove what killed writers left. The caller holds the folder's lock."""
    for draft in folder.rglob(f".*{UNPUBLISHED}"):
        draft.unlink()


@contextmanager
def locked(path: Path, *, refusal: str | None = None) -> Iterator[None]:
    """Hold a lock that dies with the process. If it is taken: raise `refusal`, or wait without one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        if refusal:
            raise DcaseError(refusal) from None
        say(f"Waiting for another process that holds {path}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def write_text(path: Path, text: str) -> None:
    with publish(path) as stream:
        stream.write(text.encode())


def decode(content: bytes, name: str | PurePath) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DcaseError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def read_text(path: Path, limit: int) -> str:
    """A UTF-8 file of at most `limit` bytes."""
    with path.open("rb", buffering=0) as stream:
        if (size := os.fstat(stream.fileno()).st_size) > limit:
            raise DcaseError(f"{path}: {size:,} bytes is past the limit of {limit:,} for this kind of file")
        return decode(stream.readall(), path)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, 256 << 20))
    except json.JSONDecodeError as error:
        raise DcaseError(f"{path}: damaged JSON ({error})") from None


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with publish(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Every array of an .npz file. Object arrays, which could run code, are refused."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            return dict(arrays)
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile):
        raise DcaseError(f"{path}: damaged, or not an .npz file of plain arrays") from None


def replace_listed(folder: Path, names: Sequence[str], listing: str) -> None:
    """Note `names` as ours in the file `listing`, and remove what that named before. Other files stay."""
    before = read_json(folder / listing) if (folder / listing).exists() else []
    for name in set(before) - set(names):
        (folder / Path(name).name).unlink(missing_ok=True)
    write_json(folder / listing, list(names))


def require_ours_or_empty(folder: Path, mark: str, what: str) -> None:
    """A folder is ours, and may be written over, if it has the file `mark`."""
    if folder.exists() and not (folder / mark).exists() and not is_empty(folder):
        raise DcaseError(f"{folder} is not empty and not {what}; choose another --out")


def is_empty(folder: Path) -> bool:
    return folder.is_dir() and all(is_litter(path.name) for path in folder.iterdir())


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def digest(value: Any) -> str:
    """A short, stable fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def is_litter(name: str) -> bool:
    """Whether an operating system or editor, not the user, made this file or folder."""
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
