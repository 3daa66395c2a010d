"""Checking and fingerprinting every audio file before any work depends on it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from common.audio.finding import expand
from common.audio.reading import AudioInfo, probe
from common.console import progress
from common.data.clips import Clip
from common.errors import DcaseError, raise_all
from common.files import cache_home, digest, file_digest, read_json, write_text
from common.parallel import try_each

Findings = tuple[str, int, int, int]

_MOST_FILES_NAMED = 1000


def survey(clips: Sequence[Clip]) -> list[Clip]:
    """The clips with digest and audio details; one error names every missing or damaged file.

    Findings are remembered by path, size and modification time, so unchanged files are read once.
    """
    stamps = {clip.path: _stamp(clip.path) for clip in clips}
    memo = cache_home() / "surveys" / f"{digest(str(clips[0].path.absolute().parent))}.json"
    known: dict[str, Findings] = {}
    with suppress(FileNotFoundError, DcaseError):
        known = read_json(memo)
    if new := [path for path, stamp in stamps.items() if stamp not in known]:
        problems: list[str] = []
        with progress("Checking audio", len(new)) as advance:
            for path, findings in try_each(_examine, new, problems):
                known[stamps[path]] = findings
                advance()
        write_text(memo, json.dumps({stamp: known[stamp] for stamp in stamps.values() if stamp in known}))
        raise_all("unusable audio", problems, _MOST_FILES_NAMED)
    found = (known[stamps[clip.path]] for clip in clips)
    return [
        replace(clip, digest=content, audio=AudioInfo(*details))
        for clip, (content, *details) in zip(clips, found, strict=True)
    ]


def probed_clips(inputs: Sequence[Path]) -> list[Clip]:
    """A clip for each file in these files and folders, checked by its header alone."""
    problems: list[str] = []
    clips = list(try_each(lambda path: Clip(str(path), path, audio=probe(path)), expand(inputs), problems))
    raise_all("unusable audio", problems)
    return clips


def content_digest(path: Path) -> str:
    return file_digest(path)[:32]


def _examine(path: Path) -> tuple[Path, Findings]:
    info = probe(path, thorough=True)
    return path, (content_digest(path), info.frames, info.rate, info.channels)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {path.absolute()}"
