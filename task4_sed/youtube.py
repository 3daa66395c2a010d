"""DESED's real clips, which have no archive: cut from YouTube with yt-dlp and ffmpeg."""

import importlib.util
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common.console import progress, say
from common.data.datasets import UNFINISHED
from common.data.download import require_online
from common.data.tables import read_table, write_table
from common.errors import DcaseError, some
from common.files import locked, publish

WATCH_URL = "https://www.youtube.com/watch?v={video}"
# Video ids may hold `_` and `-`, so they go by position. The public evaluation set has no leading Y.
CLIP_NAME = re.compile(r"Y?([\w-]{11})_(\d+(?:\.\d+)?)_(\d+(?:\.\d+)?)\.wav", re.ASCII)
_AT_ONCE, _CLIPS_A_ROUND = 3, 24
# A refusal or an outage says nothing about the video, and must not be recorded as its loss.
_PASSING = re.compile(
    r"not a bot|HTTP Error (403|429|5\d\d)|try again later|"
    r"timed out|urlopen error|connection|resolve|no space",
    re.IGNORECASE,
)


def require_tools(folders: Sequence[Path]) -> None:
    way_out = f"put the clips that you have in {some(map(str, folders))}; an empty folder does without"
    try:
        require_online("DESED's real audio")
    except DcaseError as error:
        raise DcaseError(f"{error}. Or {way_out}") from None
    if not (importlib.util.find_spec("yt_dlp") and shutil.which("ffmpeg")):
        raise DcaseError(f"DESED's real audio needs ffmpeg and `pip install yt-dlp`. Or {way_out}")


def fetch_clips(names: Sequence[str], folder: Path, missing_file: Path) -> None:
    """Fill `folder`, carrying on where an earlier call stopped. Videos that are gone go in `missing_file`."""
    with locked(folder.with_name(f".{folder.name}.lock")):
        if not folder.exists():
            # The folder must never be seen without its mark.
            draft = folder.with_name(f".{folder.name}.draft")
            (draft / UNFINISHED).mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
        if (folder / UNFINISHED).exists():
            _complete(names, folder, missing_file)
            shutil.rmtree(folder / UNFINISHED)


def _complete(names: Sequence[str], folder: Path, missing_file: Path) -> None:
    notes = folder / UNFINISHED / "gone.tsv"
    gone = (
        {row[0]: row[1] for row in read_table(notes, ["filename"], may_be_empty=True).rows}
        if notes.exists()
        else {}
    )
    wanted = [name for name in names if name not in gone and not (folder / name).exists()]
    say(
        f"Fetching {len(wanted):,} clips from YouTube into {folder} (about {len(wanted) * 1.8 / 1000:.1f} GB)"
    )
    postponed: list[str] = []
    with progress(folder.name, len(wanted)) as advance, ThreadPoolExecutor(_AT_ONCE) as pool:
        for first in range(0, len(wanted), _CLIPS_A_ROUND):
            batch = wanted[first : first + _CLIPS_A_ROUND]
            problems = dict(zip(batch, pool.map(lambda name: _fetch_clip(name, folder), batch), strict=True))
            passing = [problem for problem in problems.values() if _PASSING.search(problem)]
            # When nothing at all works, the fault is not the videos'.
            if len(batch) == _CLIPS_A_ROUND and all(problems.values()) and not any(folder.glob("*.wav")):
                passing = list(problems.values())
            postponed += passing
            gone |= {
                name: problem for name, problem in problems.items() if problem and problem not in passing
            }
            write_table(notes, [("filename", "error"), *gone.items()])
            advance(len(batch))
            if len(passing) == len(batch):
                break
    if postponed:
        raise DcaseError(
            f"YouTube did not serve {len(postponed):,} clips ({postponed[-1]}). Run again later to resume, "
            f"with an up-to-date yt-dlp; or delete {folder / UNFINISHED} to go on with what you have"
        )
    write_table(missing_file, [("filename", "error"), *gone.items()])


def _fetch_clip(name: str, folder: Path) -> str:
    """Why the clip could not be had; empty if it was."""
    import yt_dlp

    if not (match := CLIP_NAME.fullmatch(name)):
        return "not the name of a YouTube clip"
    with tempfile.TemporaryDirectory(dir=folder / UNFINISHED) as scratch:
        whole, cut = Path(scratch, "whole"), Path(scratch, "cut.wav")
        options = {
            "format": "bestaudio/best",
            "paths": {"home": scratch},
            "outtmpl": whole.name,
            "cachedir": False,
        }
        try:
            with yt_dlp.YoutubeDL(
                options | {"logger": _Silent(), "noprogress": True, "color": "never"}
            ) as fetcher:
                fetcher.download([WATCH_URL.format(video=match[1])])
        except yt_dlp.utils.DownloadError as error:
            return " ".join(str(error).removeprefix("ERROR: ").split())
        span = ["-ss", match[2], "-to", match[3], "-i", f"file:{whole}", "-vn", "-ar", "44100", f"file:{cut}"]
        done = subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *span], capture_output=True, text=True)
        if done.returncode or cut.stat().st_size < 1000:
            return " ".join(done.stderr.split())[:300] or "the video ends before the clip"
        with publish(folder / name) as stream:
            stream.write(cut.read_bytes())
    return ""


class _Silent:
    """yt-dlp's logger: each failure is reported once, by the caller."""

    def debug(self, message: str) -> None:
        pass

    warning = error = debug
