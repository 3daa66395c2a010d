"""What a report is made of. Each task's `report.sections(run, clips)` returns these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from common.data.clips import Clip
from common.statistics.outcome import Figures, Outcome

SAMPLES = 200
WORST_SHOWN = 4
LONGEST_EXAMPLE = 10

Clips = Mapping[str, Clip]


@dataclass(frozen=True)
class Table:
    """The first row is the header."""

    title: str
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Figure:
    """`draw` gets an empty matplotlib figure of `size` inches."""

    title: str
    draw: Callable[[Any], None]
    size: tuple[float, float] = (5.2, 3.4)


@dataclass(frozen=True)
class Example:
    """A test clip from `start` seconds on. `panels` each get axes that share the spectrogram's time."""

    clip: Clip
    caption: str
    start: float = 0
    panels: Sequence[Callable[[Any], None]] = ()


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Table | Figure | Example] = field(default_factory=list)
    text: str = ""


def with_interval(value: float | None, ends: Sequence[float] | None = None, decimals: int = 3) -> str:
    if value is None or not np.isfinite(value):
        return "-"
    return f"{value:.{decimals}f}" + (f" [{ends[0]:.{decimals}f}, {ends[1]:.{decimals}f}]" if ends else "")


def resampled_cells(
    outcome: Outcome, figures: Callable[[np.ndarray], Figures], samples: int = SAMPLES
) -> dict[str, str]:
    """Each figure with its 95 % interval, over the outcome's groups."""
    cells = {}
    for key, values in replace(outcome, figures=figures).resampled(samples).items():
        known = values[1:][np.isfinite(values[1:])]
        cells[key] = with_interval(
            values[0], np.percentile(known, [2.5, 97.5]).tolist() if known.size else None
        )
    return cells


def worst(badness: np.ndarray) -> list[int]:
    """The positions of the highest values above 0."""
    return [row for row in np.argsort(-badness, kind="stable")[:WORST_SHOWN].tolist() if badness[row] > 0]
