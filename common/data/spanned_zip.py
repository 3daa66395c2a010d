"""Opening `name.z01, name.z02, ..., name.zip`, which `zipfile` refuses, without merging the parts."""

import bisect
import io
import itertools
import struct
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

_END = struct.Struct("<4s4H2LH")
_END64 = struct.Struct("<4sQ2H2L4Q")
_LOCATOR = struct.Struct("<4sLQL")
_END_MARK, _END64_MARK, _LOCATOR_MARK = b"PK\x05\x06", b"PK\x06\x06", b"PK\x06\x07"


@contextmanager
def open_zip(path: Path, earlier_parts: Sequence[Path] = ()) -> Iterator[zipfile.ZipFile]:
    """Open a zip; if it is spanned, or just cut into `.001`, `.002` and so on, `path` is its last part."""
    if not earlier_parts:
        with zipfile.ZipFile(path) as archive:
            yield archive
        return
    with ExitStack() as stack:
        parts = [*earlier_parts, path]
        streams: list[IO[bytes]] = [stack.enter_context(part.open("rb")) for part in parts]
        starts = [0, *itertools.accumulate(part.stat().st_size for part in parts)]
        if path.suffix != ".zip":
            with zipfile.ZipFile(io.BufferedReader(_Joined(streams, starts))) as archive:
                yield archive
            return
        last_disk, disk, entries, size, offset = _directory(_Joined(streams, starts), starts)
        if last_disk != len(earlier_parts):
            raise zipfile.BadZipFile(f"it has {last_disk + 1} parts, but {len(parts)} were found")
        # What zipfile sees: the parts up to the end of their directory, then a one-disk ending.
        begin = starts[disk] + offset
        ending = _one_disk_ending(entries, size, begin)
        kept = [start for start in starts if start < begin + size]
        joined = _Joined(
            [*streams[: len(kept)], io.BytesIO(ending)], [*kept, begin + size, begin + size + len(ending)]
        )
        with zipfile.ZipFile(io.BufferedReader(joined)) as archive:
            for member in archive.infolist():
                member.header_offset += starts[member.volume]
                if hasattr(member, "_end_offset"):
                    # Python's overlap test was prepared with offsets within each part.
                    setattr(member, "_end_offset", None)  # noqa: B010
            yield archive


def _directory(joined: "_Joined", starts: list[int]) -> tuple[int, int, int, int, int]:
    """The last disk's number, and the directory's first disk, entries, size and offset on that disk."""
    stream = io.BufferedReader(joined)
    stream.seek(max(0, starts[-1] - (1 << 17)))
    tail = stream.read()
    at = tail.rfind(_END_MARK)
    if at < _LOCATOR.size or len(tail) - at < _END.size:
        raise zipfile.BadZipFile("its last part has no ending")
    mark, disk, offset, _ = _LOCATOR.unpack_from(tail, at - _LOCATOR.size)
    if mark == _LOCATOR_MARK and disk < len(starts):
        stream.seek(starts[disk] + offset)
        *_, last_disk, disk, _, entries, size, offset = _END64.unpack(stream.read(_END64.size))
    else:
        _, last_disk, disk, _, entries, size, offset, _ = _END.unpack_from(tail, at)
    return last_disk, disk, entries, size, offset


def _one_disk_ending(entries: int, size: int, begin: int) -> bytes:
    return (
        _END64.pack(_END64_MARK, _END64.size - 12, 45, 45, 0, 0, entries, entries, size, begin)
        + _LOCATOR.pack(_LOCATOR_MARK, 0, begin + size, 1)
        + _END.pack(_END_MARK, 0, 0, 0xFFFF, 0xFFFF, 0xFFFFFFFF, 0xFFFFFFFF, 0)
    )


class _Joined(io.RawIOBase):
    """Streams read as one; stream `i` supplies the bytes from `starts[i]` up to `starts[i + 1]`."""

    def __init__(self, streams: Sequence[IO[bytes]], starts: Sequence[int]) -> None:
        self._streams, self._starts, self._position = streams, starts, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._starts[-1])[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        part = bisect.bisect_right(self._starts, self._position) - 1
        if part >= len(self._streams):
            return 0
        self._streams[part].seek(self._position - self._starts[part])
        content = self._streams[part].read(min(len(buffer), self._starts[part + 1] - self._position))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
