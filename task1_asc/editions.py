"""Each edition's data and rules."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common.data import tau
from common.data.clips import UNKNOWN
from common.task import Edition
from task1_asc.complexity import Limits

_DEVICES = ("a", "b", "c", "s1", "s2", "s3", "s4", "s5", "s6")


@dataclass(frozen=True, kw_only=True)
class SceneEdition(Edition):
    """`evaluation_clips` is None where no source gives the count.

    `training_list` is the largest subset that may be trained on, in per cent.
    """

    year: int
    subtask: str
    sample_rate: int
    channels: int
    evaluation_clips: int | None
    classes: tuple[str, ...] = tau.SCENES
    devices: tuple[str, ...] = ()
    open_set: bool = False
    limits: Limits | None = None
    duration: float = 10
    has_subsets: bool = False
    training_list: int = 100
    default_system: str = "se-resnet"

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.classes, UNKNOWN) if self.open_set else self.classes

    @property
    def has_probabilities(self) -> bool:
        """From 2020 output files have a header and a column a class."""
        return self.year >= 2020

    @property
    def needs_top_folder(self) -> bool:
        """The 2020 validator crashes unless one folder lies above `task1/`."""
        return self.year == 2020


def _low_complexity(year: int, title: str, **rules: Any) -> SceneEdition:
    return SceneEdition(
        name=str(year),
        title=f"one-second clips, 128 kB, 30 M MACs; {title}",
        year=year,
        subtask="task1",
        development=tau.dataset("2022-mobile-development"),
        evaluation=tau.dataset(f"{year}-mobile-evaluation"),
        sample_rate=44_100,
        channels=1,
        devices=_DEVICES,
        limits=Limits("nessi" if year == 2022 else "torchinfo", 128_000, 30_000_000),
        duration=1,
        default_system="cp-mobile",
        **rules,
    )


EDITIONS = {
    edition.name: edition
    for edition in (
        SceneEdition(
            name="2019a",
            title="ten scenes, one device, stereo",
            year=2019,
            subtask="task1a",
            development=tau.dataset("2019-development"),
            evaluation=tau.dataset("2019-evaluation"),
            sample_rate=48_000,
            channels=2,
            evaluation_clips=7200,
        ),
        SceneEdition(
            name="2019c",
            title="open set: ten scenes and unknown ones",
            year=2019,
            subtask="task1c",
            development=tau.dataset("2019-openset-development"),
            evaluation=tau.dataset("2019-openset-evaluation"),
            sample_rate=44_100,
            channels=1,
            evaluation_clips=None,
            open_set=True,
        ),
        SceneEdition(
            name="2020a",
            title="ten scenes, nine devices",
            year=2020,
            subtask="task1a",
            development=tau.dataset("2020-mobile-development"),
            evaluation=tau.dataset("2020-mobile-evaluation"),
            sample_rate=44_100,
            channels=1,
            evaluation_clips=11_880,
            devices=_DEVICES,
        ),
        SceneEdition(
            name="2020b",
            title="three classes, stereo, at most 500 KB",
            year=2020,
            subtask="task1b",
            development=tau.dataset("2020-3class-development"),
            evaluation=tau.dataset("2020-3class-evaluation"),
            sample_rate=48_000,
            channels=2,
            evaluation_clips=8640,
            classes=("indoor", "outdoor", "transportation"),
            limits=Limits("2020", 500 * 1024),
        ),
        _low_complexity(2022, "int8", evaluation_clips=None),
        _low_complexity(2023, "any number format", evaluation_clips=None, reports_energy=True),
        _low_complexity(
            2024, "five training subsets", evaluation_clips=135_730, has_subsets=True, allows_final=False
        ),
        _low_complexity(
            2025, "a model a device", evaluation_clips=178_930, training_list=25, allows_final=False
        ),
    )
}


def default_edition(has_data: bool, data: Path | None) -> str:
    return "2020a"
