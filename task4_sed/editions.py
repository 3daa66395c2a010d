"""Each edition's classes, data and rules."""

from dataclasses import dataclass
from pathlib import Path

from common.data.datasets import Dataset
from common.task import Edition
from task4_sed import archives
from task4_sed.parts import DESED_PARTS, MAESTRO_PARTS, STRONG_REAL, Part

OWN = "own"
RUNS = (1, 2, 3)
DESED_CLASSES = (
    "Alarm_bell_ringing",
    "Blender",
    "Cat",
    "Dishes",
    "Dog",
    "Electric_shaver_toothbrush",
    "Frying",
    "Running_water",
    "Speech",
    "Vacuum_cleaner",
)
MAESTRO_CLASSES = (
    "cutlery and dishes",
    "furniture dragging",
    "people talking",
    "children voices",
    "coffee machine",
    "footsteps",
    "large_vehicle",
    "car",
    "brakes_squeaking",
    "cash register beeping",
    "announcement",
    "shopping cart",
    "metro leaving",
    "metro approaching",
    "door opens/closes",
    "wind_blowing",
    "birds_singing",
)
MAESTRO_UNEVALUATED = (
    "furniture dragging",
    "coffee machine",
    "cash register beeping",
    "announcement",
    "shopping cart",
    "door opens/closes",
)
MAESTRO_EVALUATED = tuple(label for label in MAESTRO_CLASSES if label not in MAESTRO_UNEVALUATED)
# In training, these MAESTRO labels also count as a DESED class.
ALSO_COUNTS_AS = {
    "people talking": "Speech",
    "children voices": "Speech",
    "announcement": "Speech",
    "cutlery and dishes": "Dishes",
}
MAESTRO_OUTPUTS = (*MAESTRO_CLASSES, "Speech", "Dishes", "Dog")


@dataclass(frozen=True, kw_only=True)
class EventEdition(Edition):
    """The user's own edition has no year and no classes. `evaluation_clips` is None where it is not known."""

    year: int = 0
    subtask: str = "task4"
    classes: tuple[str, ...] = ()
    parts: tuple[Part, ...] = (*DESED_PARTS, STRONG_REAL)
    evaluation_clips: int | None = None
    default_system: str = "fdy-boxes"

    @property
    def hands_in_scores(self) -> bool:
        """From 2023: three runs' frame scores, and PSDS over every threshold. Before: event lists."""
        return not 0 < self.year < 2023


def _year(year: int, subtask: str, evaluation: Dataset) -> EventEdition:
    has_maestro, has_strong = year >= 2024, year >= 2022
    return EventEdition(
        name=str(year),
        title="DESED" + " with strong real labels" * has_strong + ", and MAESTRO Real" * has_maestro,
        year=year,
        subtask=subtask,
        classes=DESED_CLASSES + MAESTRO_CLASSES * has_maestro,
        parts=DESED_PARTS + (STRONG_REAL,) * has_strong + MAESTRO_PARTS * has_maestro,
        development=archives.DESED,
        evaluation=evaluation,
        evaluation_clips=2200 if year == 2024 else None,
        reports_energy=year >= 2023,
    )


EDITIONS = {
    edition.name: edition
    for edition in (
        _year(2020, "task4_SED", archives.EVALUATION_2020),
        _year(2021, "task4_SED", archives.EVALUATION_2021),
        _year(2022, "task4", archives.EVALUATION_2021),
        _year(2023, "task4a", archives.EVALUATION_2021),
        _year(2024, "task4", archives.EVALUATION_2024),
        EventEdition(name=OWN, title="--data DIR with your own label tables, or from `dcase synth`"),
    )
}


def default_edition(has_data: bool, data: Path | None) -> str:
    from task4_sed.own_layout import is_own

    return OWN if data and is_own(data, DESED_CLASSES) else "2024"
