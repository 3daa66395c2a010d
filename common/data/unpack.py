"""Unpacking zip and tar archives. Only regular files are written, and only inside the folder."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PureWindowsPath
from typing import IO

from common.console import progress, size_text
from common.data.spanned_zip import open_zip
from common.errors import DcaseError
from common.files import is_litter, publish

MAX_UNPACKED_BYTES = 500 << 30
MAX_MEMBERS = 2_000_000


class DamagedArchive(DcaseError):
    """The archive's own checks failed."""


def unpack(
    archive: Path,
    folder: Path,
    *,
    top_folder: str = "",
    earlier_parts: Sequence[Path] = (),
    keep_before: float = 0,
) -> None:
    """Unpack into `folder`, leaving out a first path part that matches the pattern `top_folder`.

    Files last changed before the time `keep_before` are the user's, and stay.
    """
    folder.mkdir(parents=True, exist_ok=True)
    room = min(shutil.disk_usage(folder).free, MAX_UNPACKED_BYTES)
    members = (
        _zip_members(archive, earlier_parts) if ".zip" in archive.suffixes[-2:] else _tar_members(archive)
    )
    try:
        with progress(f"Unpacking {archive.name}", None) as advance:
            for count, (name, size, source) in enumerate(members, 1):
                room -= size
                if room < 0 or count > MAX_MEMBERS:
                    raise DcaseError(
                        f"{archive}: too large to unpack into {folder} (the limits are the free space, "
                        f"{size_text(MAX_UNPACKED_BYTES)} and {MAX_MEMBERS:,} files)"
                    )
                path = folder.joinpath(*(parts := _safe_parts(name, top_folder, archive)))
                if parts and not (path.exists() and path.stat().st_mtime < keep_before):
                    with publish(path, durable=False) as target:
                        shutil.copyfileobj(source, target, 1 << 20)
                advance()
    except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise DamagedArchive(f"{archive}: damaged archive ({error})") from None


def _safe_parts(name: str, top_folder: str, archive: Path) -> tuple[str, ...]:
    # The Windows reading splits at both kinds of slash and recognises drives.
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts:
        raise DcaseError(f"{archive}: refused, because {name!r} would land outside the folder")
    if any(map(is_litter, path.parts)):
        return ()
    return path.parts[1:] if len(path.parts) > 1 and fnmatch(path.parts[0], top_folder) else path.parts


def _zip_members(archive: Path, earlier_parts: Sequence[Path]) -> Iterator[tuple[str, int, IO[bytes]]]:
    with open_zip(archive, earlier_parts) as opened:
        for member in opened.infolist():
            if not member.is_dir():
                with opened.open(member) as source:
                    yield member.filename, member.file_size, source


def _tar_members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    with tarfile.open(archive) as opened:
        for member in opened:
            if member.isfile() and (source := opened.extractfile(member)):
                yield member.name, member.size, source
