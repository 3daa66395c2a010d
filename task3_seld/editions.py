"""Each edition's classes, data and rules. A year that has both formats is two editions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from common.data.datasets import Dataset
from common.task import Edition
from task3_seld import archives
from task3_seld.geometry import FOA, MIC, STEREO

CLASSES_FILE = "classes.txt"
NIGENS_CLASSES = (
    *("alarm", "baby", "crash", "dog", "engine", "female_scream", "female_speech"),
    *("fire", "footsteps", "knock", "male_scream", "male_speech", "phone", "piano"),
)
STARSS_CLASSES = (
    *("female_speech", "male_speech", "clapping", "telephone", "laughter", "domestic_sounds", "footsteps"),
    *("door", "music", "musical_instrument", "water_tap", "bell", "knock"),
)


@dataclass(frozen=True, kw_only=True)
class SeldEdition(Edition):
    """`angle` is how the official scorer computes one. `evaluation_clips` is None where no source says."""

    year: int
    format: str = FOA
    classes: tuple[str, ...] = STARSS_CLASSES
    angle: Literal["polar", "vectors", "unit vectors", "folded"] = "polar"
    test_clips: int
    evaluation_clips: int | None
    synthetic: Dataset | None = None
    default_system: str = "conformer"

    @property
    def has_distance(self) -> bool:
        return self.year >= 2024

    @property
    def axes(self) -> int:
        return 2 if self.format == STEREO else 3

    @property
    def ranked(self) -> tuple[str, ...]:
        return ("f", "doae", "rde") if self.has_distance else ("er", "f", "le", "lr")

    @property
    def subtask(self) -> str:
        """From 2023 the audio track is `a`."""
        return "task3a" if self.year >= 2023 else "task3"


def _with_data(edition: SeldEdition, format_: str) -> SeldEdition:
    return replace(
        edition,
        name=edition.name + "-mic" * (format_ == MIC),
        title=f"{edition.title}; {format_ if format_ == STEREO else format_.upper()}",
        format=format_,
        development=archives.recordings(edition.year, format_, "dev"),
        evaluation=archives.recordings(edition.year, format_, "eval"),
        synthetic=archives.synthetic(edition.year, format_),
    )


_YEARS = (
    SeldEdition(
        name="2020",
        title="TAU-NIGENS",
        year=2020,
        classes=NIGENS_CLASSES,
        test_clips=100,
        evaluation_clips=200,
    ),
    SeldEdition(name="2022", title="STARSS22", year=2022, test_clips=54, evaluation_clips=None),
    SeldEdition(name="2023", title="STARSS23", year=2023, test_clips=78, evaluation_clips=79),
    SeldEdition(
        name="2024",
        title="STARSS23 with distance",
        year=2024,
        angle="unit vectors",
        test_clips=78,
        evaluation_clips=79,
    ),
    SeldEdition(
        name="2025",
        title="azimuth and distance",
        year=2025,
        angle="folded",
        test_clips=13_786,
        evaluation_clips=10_000,
    ),
)
EDITIONS = {
    edition.name: edition
    for year in _YEARS
    for edition in (_with_data(year, each) for each in ((STEREO,) if year.year == 2025 else (FOA, MIC)))
}


def default_edition(has_data: bool, data: Path | None) -> str:
    """2023, unless the folder is plainly of another format or of 2020."""
    if data is None:
        return "2023"
    if (data / f"{STEREO}_dev").is_dir():
        return "2025"
    year = "2020" if any(data.glob("metadata_dev/*_ov[12].csv")) else "2023"
    return year + "-mic" * ((data / f"{MIC}_dev").is_dir() and not (data / f"{FOA}_dev").is_dir())
