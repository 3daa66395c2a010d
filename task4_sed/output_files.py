"""Writing score folders and event lists as the organisers read them."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from common.data.clips import Clip, Event, require_unique
from common.data.tables import table_text, write_table
from common.files import publish
from task4_sed.clip_scores import hard_events
from task4_sed.scoring.timelines import Events, FrameScores

EVENT_HEADER = ("filename", "onset", "offset", "event_label")
OFFICIAL_THRESHOLDS = tuple(round(0.01 + 0.02 * step, 2) for step in range(50))


def file_names(clips: Sequence[Clip]) -> list[str]:
    """Each clip's name in output files, which know no folders. Where names repeat, the folder joins in."""
    paths = [PurePosixPath(clip.id.lstrip("/")) for clip in clips]
    if len({path.stem for path in paths}) < len(paths):
        paths = [PurePosixPath("__".join(path.parts)) for path in paths]
    require_unique((path.stem for path in paths), "clips whose names differ only in the suffix")
    return [path.name for path in paths]


def write_score_folder(
    folder: Path, names: Sequence[str], classes: Sequence[str], scores: FrameScores
) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    header, line = (
        table_text([("onset", "offset", *classes)]),
        "%.12g\t%.12g" + "\t%.7g" * len(classes) + "\n",
    )
    for name, own in zip(names, scores.by_clip(), strict=True):
        with publish(folder / f"{PurePosixPath(name).stem}.tsv", durable=False) as stream:
            stream.write((header + line * len(own) % tuple(own.ravel().tolist())).encode())


def write_events(path: Path, names: Sequence[str], classes: Sequence[str], events: Events) -> None:
    events = events[np.lexsort((events.onset, events.clip))]
    columns = (each.tolist() for each in (events.clip, events.onset, events.offset, events.label))
    write_table(
        path,
        [EVENT_HEADER, *((names[n], on, off, classes[c]) for n, on, off, c in zip(*columns, strict=True))],
    )


def write_reference(folder: Path, names: Sequence[str], clips: Sequence[Clip]) -> tuple[Path, Path]:
    """The files that `score` takes as --reference and --durations."""
    rows = [
        row for name, clip in zip(names, clips, strict=True) for row in table_rows(name, hard_events(clip))
    ]
    lengths = [(name, round(clip.seconds, 6)) for name, clip in zip(names, clips, strict=True)]
    write_table(folder / "reference.tsv", [EVENT_HEADER, *rows])
    write_table(folder / "durations.tsv", [("filename", "duration"), *lengths])
    return folder / "reference.tsv", folder / "durations.tsv"


def table_rows(name: str, events: Iterable[Event]) -> list[tuple[object, ...]]:
    """A clip without events has a row of its name alone."""
    return [(name, round(e.onset, 6), round(e.offset, 6), e.label) for e in events] or [(name, "", "", "")]
