"""Fetching one file: resumed, retried and verified. Only this and yt-dlp use the network."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote, urlsplit

from common.console import progress, say
from common.errors import DcaseError
from common.files import file_digest

if TYPE_CHECKING:
    import requests

Result = TypeVar("Result")

ZENODO = "https://zenodo.org"
ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 600
_TIMEOUT_SECONDS = 60
# GitHub builds archives on the fly and announces no size; nothing we fetch that way nears this.
_MAX_UNSIZED_BYTES = 20 << 30

_refusal = ContextVar("refusal", default="")


@dataclass(frozen=True)
class RemoteFile:
    """`checksum` is `<algorithm>:<hex>`. `record_url` is a Zenodo record that knows what is missing here."""

    name: str
    url: str
    checksum: str | None = None
    size: int | None = None
    record_url: str | None = None
    other_names: tuple[str, ...] = ()


class _TryAgain(Exception):
    def __init__(self, cause: str, pause: float = 0) -> None:
        super().__init__(cause)
        self.pause = pause


def zenodo_file(record: str, name: str, md5: str | None, size: int | None, site: str = ZENODO) -> RemoteFile:
    url = f"{site}/records/{record}/files/{quote(name)}"
    return RemoteFile(name, url, md5 and f"md5:{md5}", size, f"{site}/api/records/{record}")


def with_record_details(remote: RemoteFile) -> RemoteFile:
    """Fill a missing checksum or size from the file's Zenodo record."""
    url = remote.record_url
    if not url or (remote.checksum and remote.size):
        return remote
    for listed in record_files(url):
        if listed.name == remote.name:
            return replace(remote, checksum=remote.checksum or listed.checksum, size=listed.size)
    raise DcaseError(f"{url} lists no file called {remote.name}")


def record_files(url: str) -> tuple[RemoteFile, ...]:
    """Every file of a Zenodo record, given as `<site>/api/records/<number>`."""
    entries = _with_retries(url, lambda: _get(url).json()).get("files", [])
    if strange := [entry["key"] for entry in entries if PureWindowsPath(entry["key"]).name != entry["key"]]:
        raise DcaseError(f"{url} lists {strange[0]!r}, which is no plain file name")
    files = url.replace("/api/records/", "/records/") + "/files"
    return tuple(
        RemoteFile(entry["key"], f"{files}/{quote(entry['key'])}", entry["checksum"], entry["size"])
        for entry in entries
    )


@contextmanager
def refusing_downloads(reason: str) -> Iterator[None]:
    token = _refusal.set(reason)
    try:
        yield
    finally:
        _refusal.reset(token)


def require_online(wanted: str) -> None:
    if reason := _refusal.get():
        raise DcaseError(f"{wanted} would have to be downloaded, but {reason}")
    if os.environ.get("DCASE_OFFLINE", "0") not in ("", "0"):
        raise DcaseError(f"{wanted} would have to be downloaded, but DCASE_OFFLINE is set")


def mismatch(path: Path, remote: RemoteFile) -> str | None:
    """How a local file differs from the published one, if it does."""
    if remote.size and (size := path.stat().st_size) != remote.size:
        return f"has {size:,} bytes, expected {remote.size:,}"
    if remote.checksum:
        algorithm, _, expected = remote.checksum.partition(":")
        if (found := file_digest(path, algorithm)) != expected:
            return f"has {algorithm} {found}, expected {expected}"
    return None


def download(remote: RemoteFile, folder: Path) -> Path:
    """The verified file in `folder`, fetched unless it is there. The caller holds the folder's lock."""
    target, partial = folder / remote.name, folder / f"{remote.name}.part"
    if target.exists() and not mismatch(target, remote):
        return target
    folder.mkdir(parents=True, exist_ok=True)
    # A second try from the first byte, in case the bad part was left by an earlier download.
    for _ in range(2):
        _with_retries(remote.url, lambda: _append(remote, partial), lambda: _size(partial))
        if not (problem := mismatch(partial, remote)):
            return partial.replace(target)
        partial.unlink()
    raise DcaseError(f"{remote.url} arrived damaged twice: it {problem}")


def _append(remote: RemoteFile, partial: Path) -> None:
    have = _size(partial)
    if remote.size and have >= remote.size:
        return
    with _get(remote.url, have) as response:
        resumed = response.status_code == 206
        if response.status_code == 416 or (
            resumed and not response.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        ):
            partial.unlink(missing_ok=True)
            raise _TryAgain("the server could not resume")
        with (
            partial.open("ab" if resumed else "wb") as stream,
            progress(remote.name, remote.size, stream.tell()) as advance,
        ):
            for chunk in response.iter_content(1 << 16):
                advance(stream.write(chunk))
                if stream.tell() > (remote.size or _MAX_UNSIZED_BYTES):
                    return
    if remote.size and _size(partial) < remote.size:
        raise _TryAgain("the transfer ended early")


def _get(url: str, start: int = 0) -> "requests.Response":
    import requests

    require_online(url)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    response = requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
    status = response.status_code
    if status < 400 or status == 416:
        return response
    response.close()
    if status in (408, 429) or status >= 500:
        asked = response.headers.get("Retry-After", "")
        raise _TryAgain(f"HTTP {status}", int(asked) if asked.isdigit() else 0)
    raise DcaseError(f"{url}: HTTP {status} {response.reason}")


def _with_retries(url: str, attempt: Callable[[], Result], received: Callable[[], int] = int) -> Result:
    """Call `attempt` until it works. A failure after new bytes arrived does not count."""
    import requests

    failures, most = 0, received()
    while True:
        try:
            return attempt()
        except (_TryAgain, requests.RequestException) as error:
            failures = 1 if received() > most else failures + 1
            most = max(most, received())
            cause = str(error) if isinstance(error, _TryAgain) else type(error).__name__
            if failures == ATTEMPTS:
                raise DcaseError(
                    f"{url}: gave up after {ATTEMPTS} tries ({cause}); run again to resume"
                ) from None
            pause = max(getattr(error, "pause", 0), FIRST_PAUSE_SECONDS * 2 ** (failures - 1))
            pause = min(pause, _LONGEST_PAUSE_SECONDS)
            say(f"{urlsplit(url).netloc}: {cause}; trying again in {pause:.0f} s")
            time.sleep(pause)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
