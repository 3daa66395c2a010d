"""What the names of clips and of output files say."""

import functools
import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

NORMAL, ANOMALY = "normal", "anomaly"
SOURCE, TARGET = "source", "target"
SCORES, DECISIONS = "anomaly_score", "decision_result"
# Of a clip whose name has none.
ONLY_SECTION = "id_00"

_NAME_2020 = re.compile(r"(?:(?P<label>normal|anomaly)_)?(?P<section>id_\d+)_\d+")
# One machine's labelled names lack the word `test`.
_FIRST_SHOT_NAME = re.compile(
    r"(?P<section>section_\d+)_(?:(?P<domain>source|target)_(?:train_|test_)?(?P<label>normal|anomaly)_)?"
    r"\d+(?:_(?P<attributes>.+))?"
)
# The official baseline adds the challenge before the machine, and its seed after the section.
_OUTPUT_NAME = re.compile(
    rf"({SCORES}|{DECISIONS})_(?:DCASE\d{{4}}T2)?(.+?)_((?:id|section)_\d+)(?:_.*)?\.csv"
)


class Name(NamedTuple):
    """What a name does not say is empty. The attributes are one opaque class."""

    section: str
    label: str = ""
    domain: str = ""
    attributes: str = ""


class Unit(NamedTuple):
    """What has one score file: a machine type's id (2020) or section."""

    machine: str
    section: str

    def __str__(self) -> str:
        return f"{self.machine} {self.section}"

    def file_name(self, kind: str) -> str:
        return f"{kind}_{self.machine}_{self.section}{'_test' * self.section.startswith('section')}.csv"


def bare(name: str) -> str:
    """Without folder and audio suffix. Attributes may hold dots."""
    return re.sub(
        r"\.(wav|flac|ogg|mp3)$", "", PurePosixPath(name.replace("\\", "/")).name, flags=re.IGNORECASE
    )


def told_apart(names: Sequence[str]) -> list[str]:
    """Bare names, each with its folder if the user's folders repeat them."""
    short = list(map(bare, names))
    if len(set(short)) == len(short):
        return short
    return [
        posixpath.join(PurePosixPath(name).parent.name, own) for name, own in zip(names, short, strict=True)
    ]


@functools.lru_cache(1 << 17)
def parse(name: str) -> Name | None:
    """None if it is in neither official form."""
    match = _NAME_2020.fullmatch(bare(name)) or _FIRST_SHOT_NAME.fullmatch(bare(name))
    return Name(**match.groupdict("")) if match else None


def unit_of(clip_id: str) -> Unit:
    """A clip's id is `<machine>/.../<file name>`."""
    name = parse(clip_id)
    return Unit(clip_id.partition("/")[0], name.section if name else ONLY_SECTION)


def parse_output(file_name: str) -> tuple[str, Unit] | None:
    """The kind of file, and whose it is."""
    match = _OUTPUT_NAME.fullmatch(file_name)
    return (match[1], Unit(match[2], match[3])) if match else None
