"""Unpacking zip and tar archives. Only regular files are written, and only inside the folder."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PureWindowsPath
from typing import IO

from common.console import progress, size_text
from common.data.spanned_zip import open_zip
from common.errors import DcaseError
from common.files import is_litter, publish

MAX_UNPACKED_BYTES = 500 << 30
MAX_MEMBERS = 2_000_000

_Members = Iterator[tuple[str, IO[bytes]]]
_Check = Callable[[int, int], None]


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

    def require_room(size: int, count: int) -> None:
        if size > room or count > MAX_MEMBERS:
            raise DcaseError(
                f"{archive}: too large to unpack into {folder} (the limits are the free space, "
                f"{size_text(MAX_UNPACKED_BYTES)} and {MAX_MEMBERS:,} files)"
            )

    is_zip = ".zip" in archive.suffixes[-2:]
    members = (
        _zip_members(archive, earlier_parts, require_room) if is_zip else _tar_members(archive, require_room)
    )
    try:
        with progress(f"Unpacking {archive.name}", None) as advance:
            for name, source in members:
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


def _zip_members(archive: Path, earlier_parts: Sequence[Path], require_room: _Check) -> _Members:
    with open_zip(archive, earlier_parts) as opened:
        members = [member for member in opened.infolist() if not member.is_dir()]
        require_room(sum(member.file_size for member in members), len(members))
        for member in members:
            with opened.open(member) as source:
                yield member.filename, source


def _tar_members(archive: Path, require_room: _Check) -> _Members:
    """A tar has no directory, so it is measured on the way."""
    with tarfile.open(archive) as opened:
        size = 0
        for count, member in enumerate(opened, 1):
            require_room(size := size + member.size, count)
            if member.isfile() and (source := opened.extractfile(member)):
                yield member.name, source
