"""A package's files by name, whether it is a zip or a folder."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from common.errors import DcaseError

MAX_FILE_BYTES = 256 << 20
MAX_FILES, MAX_BYTES = 200_000, 16 << 30


@dataclass(frozen=True)
class Package:
    sizes: dict[str, int]
    opener: Callable[[str], bytes]
    is_zip: bool
    repeated: tuple[str, ...] = ()

    @classmethod
    def of_zip(cls, archive: zipfile.ZipFile) -> "Package":
        members = [member for member in archive.infolist() if not member.is_dir()]
        _require_small(len(members), sum(member.file_size for member in members), archive.filename)
        counts = Counter(member.filename for member in members)
        repeated = tuple(name for name, count in counts.items() if count > 1)
        return cls({member.filename: member.file_size for member in members}, archive.read, True, repeated)

    @classmethod
    def of_folder(cls, folder: Path) -> "Package":
        """Names start with the folder's own, so that it may be a task's folder or any above."""
        base, sizes, total = folder.resolve().parent, {}, 0
        for parent, _, names in os.walk(folder.resolve()):
            for path in (Path(parent, name) for name in names):
                sizes[path.relative_to(base).as_posix()] = size = path.stat().st_size
                total += size
            _require_small(len(sizes), total, folder)
        return cls(sizes, lambda name: (base / name).read_bytes(), False)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if name not in self.sizes:
            raise DcaseError(f"{name}: missing")
        if self.sizes[name] > limit:
            raise DcaseError(f"{name}: {self.sizes[name]:,} bytes is past the limit of {limit:,}")
        try:
            return self.opener(name)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise DcaseError(f"{name}: cannot be unpacked ({error})") from None


@contextmanager
def open_package(path: Path) -> Iterator[Package]:
    if path.is_dir():
        yield Package.of_folder(path)
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise DcaseError(f"{path}: not a zip file, or a damaged one") from None
    with archive:
        yield Package.of_zip(archive)


def _require_small(count: int, size: int, source: object) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        raise DcaseError(
            f"{source}: past the limits of a package, {MAX_FILES:,} files and {MAX_BYTES >> 30} GiB"
        )
