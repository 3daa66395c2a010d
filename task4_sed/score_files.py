"""Reading event lists, durations and folders of frame scores. Clips are known by their bare names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from common.audio.finding import AUDIO_SUFFIXES
from common.data.clips import clean_name
from common.data.tables import Table, read_numbers, read_table
from common.errors import DcaseError, nearest, raise_all, some
from common.files import is_litter
from task4_sed.scoring.timelines import Events

MAX_SECONDS = 1_000_000
HARD_LABEL_ABOVE = 0.5
# Times that were float32 miss each other by microseconds.
_EDGE_TOLERANCE = 1e-4
_WINDOW = re.compile(r"(.+)-(\d{6})-\d{6}")
_SED_EVAL_LAYOUTS = (
    ("onset", "offset", "event_label"),
    ("filename", "onset", "offset", "event_label"),
    ("filename", "scene_label", "onset", "offset", "event_label"),
)


@dataclass(frozen=True)
class EventList:
    """`clips` has every clip that the file names, even without events; the rest go by event."""

    path: Path
    clips: list[str]
    names: list[str]
    labels: list[str]
    times: np.ndarray

    def numbered(self, clips: Sequence[str], classes: Sequence[str]) -> Events:
        """The events of these classes. Any other clip is an error."""
        clip_of, label_of = ({name: at for at, name in enumerate(names)} for names in (clips, classes))
        if strangers := [name for name in self.clips if name not in clip_of]:
            if "" in (*strangers, *clips):
                raise DcaseError(f"{self.path}: it and the reference need a filename column each, or neither")
            raise DcaseError(f"{self.path}: has clips that are not being scored: {some(strangers)}")
        clip = np.array([clip_of[name] for name in self.names], int)
        label = np.array([label_of.get(name, -1) for name in self.labels], int)
        return Events((len(clips), len(classes)), clip, label, *self.times.T)[label >= 0]

    def in_recordings(self) -> "EventList":
        """With the events of each window moved to their place in its recording."""
        places = [place_in_recording(name) for name in self.names]
        clips = list(dict.fromkeys(place_in_recording(name)[0] for name in self.clips))
        starts = np.array([start for _, start in places], float).reshape(-1, 1)
        return replace(self, clips=clips, names=[name for name, _ in places], times=self.times + starts)


def is_window(name: str) -> bool:
    """MAESTRO's windows are named `<recording>-<start>-<end>`, in centiseconds."""
    return bool(_WINDOW.fullmatch(name))


def place_in_recording(name: str) -> tuple[str, float]:
    """A window's recording and start in seconds. Any other clip is a recording of its own."""
    return (match[1], int(match[2]) / 100) if (match := _WINDOW.fullmatch(name)) else (name, 0)


def read_events(path: Path, *, soft_labels: bool = True) -> EventList:
    """DESED's table, or sed_eval's lists without a header. Soft labels count where they are above 0.5."""
    table = _event_table(path)
    has_names = table.find("filename") is not None or not table.rows
    names = _clip_names(table) if has_names and table.rows else [""] * len(table.rows)
    rows, times, labels, confidences = event_rows(table, soft_labels=soft_labels)
    kept = np.flatnonzero(confidences > HARD_LABEL_ABOVE)
    clips = list(dict.fromkeys(names)) if has_names else [""]
    return EventList(path, clips, [names[rows[at]] for at in kept], [labels[at] for at in kept], times[kept])


def event_rows(
    table: Table, *, soft_labels: bool = True
) -> tuple[list[int], np.ndarray, list[str], np.ndarray]:
    """The rows that hold an event, with their (onset, offset), labels and confidences."""
    keys = ("onset", "offset", "event_label")
    if absent := [key for key in keys if table.find(key) is None]:
        raise DcaseError(f"{table.name}: no column {absent[0]!r}; the header has {some(table.header, 12)}")
    # A clip without events is a name followed by empty cells.
    cells = zip(*(table.optional(key) or () for key in keys), strict=True)
    rows = [row for row, filled in enumerate(map(any, cells)) if filled]
    events = table.only(rows)
    times, labels = events.numbers(["onset", "offset"]), events.column("event_label")
    wrong = (times[:, 0] < 0) | (times[:, 1] < times[:, 0]) | (times[:, 1] > MAX_SECONDS)
    raise_all(
        f"expected 0 <= onset <= offset <= {MAX_SECONDS:,} s",
        [events.where(r) for r in np.flatnonzero(wrong)],
    )
    is_soft = soft_labels and events.find("confidence") is not None
    return rows, times, labels, events.numbers(["confidence"])[:, 0] if is_soft else np.ones(len(rows))


def read_durations(path: Path) -> dict[str, float]:
    table = read_table(path, ["duration"])
    durations: dict[str, float] = {}
    for row, (name, seconds) in enumerate(
        zip(_clip_names(table), table.numbers(["duration"])[:, 0].tolist(), strict=True)
    ):
        if not 0 < seconds <= MAX_SECONDS:
            raise DcaseError(
                f"{table.where(row)}: a duration of {seconds:g} s; expected up to {MAX_SECONDS:,}"
            )
        if durations.setdefault(name, seconds) != seconds:
            raise DcaseError(f"{table.where(row)}: {name} already has the duration {durations[name]:g}")
    return durations


def tables_in(folder: Path) -> list[Path]:
    paths = sorted(
        p for p in folder.iterdir() if p.suffix.lower() in (".tsv", ".csv") and not is_litter(p.name)
    )
    if not paths:
        raise DcaseError(f"{folder}: holds no .tsv or .csv files")
    return paths


def holds_events(path: Path) -> bool:
    return _event_table(path).find("event_label") is not None


def read_frame_scores(paths: Sequence[Path], classes: Sequence[str]) -> dict[str, np.ndarray]:
    """For each clip, rows of onset, offset and the classes' scores. Other columns are ignored."""
    header = read_table(paths[0], ["onset"])
    if absent := [label for label in classes if header.find(label) is None]:
        raise DcaseError(
            f"{paths[0]}: no column for {some(absent)} (nearest: {nearest(absent[0], header.header)!r})"
        )
    clips: dict[str, np.ndarray] = {}
    problems = []
    for path in paths:
        try:
            rows = read_numbers(path, ["onset", "offset", *classes])
            _join_frames(rows, path)
        except DcaseError as error:
            problems.append(str(error))
            continue
        if clips.setdefault(_bare(path.stem), rows) is not rows:
            problems.append(f"{path}: a second file for this clip")
    raise_all("unusable score files", problems)
    return clips


def _event_table(path: Path) -> Table:
    return read_table(path, ["onset"], headerless=_SED_EVAL_LAYOUTS, may_be_empty=True)


def _join_frames(rows: np.ndarray, path: Path) -> None:
    """Make each frame end exactly where the next starts, if it does so but for rounding."""
    onsets, offsets = rows[:, 0], rows[:, 1]
    wrong = offsets <= onsets
    wrong[1:] |= np.abs(onsets[1:] - offsets[:-1]) > _EDGE_TOLERANCE
    if wrong.any() or onsets[0] < 0 or offsets[-1] > MAX_SECONDS:
        row = wrong.argmax()
        raise DcaseError(
            f"{path}: the frame from {onsets[row]:g} to {offsets[row]:g} s must have a length and start "
            f"where the one before ends, all within 0 to {MAX_SECONDS:,} s"
        )
    offsets[:-1] = onsets[1:]


def _clip_names(table: Table) -> list[str]:
    given = table.column("filename")
    bare = {name: _bare(clean_name(name).rpartition("/")[2]) for name in dict.fromkeys(given)}
    first = {short: name for name, short in reversed(bare.items())}
    raise_all(
        f"{table.name}: two files share a name",
        [f"{first[s]} and {n}" for n, s in bare.items() if first[s] != n],
    )
    return [bare[name] for name in given]


def _bare(name: str) -> str:
    """DESED's names are full of dots, so only an audio suffix is taken off."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in AUDIO_SUFFIXES else name
