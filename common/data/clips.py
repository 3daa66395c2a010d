"""The clip table in which every layout ends, and the folds cut from it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from common.audio.reading import AudioInfo
from common.data.tables import Table
from common.errors import raise_all
from common.files import digest

TRAIN, VALIDATION, TEST, UNUSED, EVALUATION = "train", "validation", "test", "unused", "evaluation"
# Listed by the dataset, but its audio is gone.
MISSING = "missing"
# A background that is mixed into training clips.
NOISE = "noise"
# A device's impulse response, which colours them.
RESPONSE = "response"
AIDS = (NOISE, RESPONSE)
# In an open set, the label of a clip that belongs to no class.
UNKNOWN = "unknown"
NAME_COLUMNS = ("filename", "slice_file_name")
LABEL_COLUMNS = ("label", "scene_label", "category", "class", "event_label", "target")


class Event(NamedTuple):
    """Times are seconds from the start of the file."""

    label: str
    onset: float
    offset: float
    confidence: float = 1


@dataclass(frozen=True, slots=True)
class Clip:
    """`id` is the name in the dataset's own lists. Clips of one `group` never fall on both sides of a split
    that the toolkit makes. `digest` and `audio` are filled in once the file has been checked.

    A dataset of several lists names each clip's `part`. A clip that is only a `span` of its file has that
    in seconds.
    """

    id: str
    path: Path
    label: str = ""
    split: str = ""
    fold: str = ""
    group: str = ""
    device: str = ""
    digest: str = ""
    audio: AudioInfo | None = None
    part: str = ""
    span: tuple[float, float] | None = None
    events: tuple[Event, ...] = ()

    @property
    def start(self) -> float:
        return self.span[0] if self.span else 0

    @property
    def seconds(self) -> float:
        return self.span[1] - self.span[0] if self.span else self.info.seconds

    @property
    def info(self) -> AudioInfo:
        assert self.audio, f"{self.id} has not been checked"
        return self.audio


@dataclass(frozen=True)
class Fold:
    """The clips of one model: a cross-validation fold, a machine, a few-shot episode or the final fit."""

    name: str
    train: Sequence[Clip]
    validation: Sequence[Clip] = ()
    test: Sequence[Clip] = ()


def clip_rows(clips: Iterable[Clip]) -> list[tuple[str, ...]]:
    """The table as a run stores it: with a header, sorted, and with nothing that depends on the machine."""
    rows = sorted(
        (clip.id, clip.label, clip.split, clip.fold, clip.group, clip.device, clip.digest)
        + ((clip.part, digest([clip.span, clip.events])) if clip.part else ())
        for clip in clips
    )
    header = ("filename", "label", "split", "fold", "group", "device", "digest", "part", "events_digest")
    return [header[: len(rows[0]) if rows else -2], *rows]


def require_unique(names: Iterable[str], source: object) -> None:
    raise_all(
        f"{source}: listed more than once", [name for name, count in Counter(names).items() if count > 1]
    )


def look_alikes(labels: Iterable[str]) -> list[str]:
    """The labels that differ from another only in case, in how an accent is stored, or by a full stop."""
    plain = {label: unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in set(labels)}
    counts = Counter(plain.values())
    return sorted(ascii(label) for label in plain if counts[plain[label]] > 1)


def listed_names(table: Table, *columns: str) -> list[str]:
    """A table's file names, cleaned; none may be listed twice."""
    names = [clean_name(name) for name in table.column(*columns)]
    require_unique(names, table.name)
    return names


def clean_name(name: str) -> str:
    """A listed file name with forward slashes and no leading `./`."""
    return name.replace("\\", "/").removeprefix("./")
