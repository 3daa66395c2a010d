"""The forms that a row can have in each year, and writing them. Six fields mean another thing each year."""

from typing import NamedTuple

import numpy as np

from task3_seld.geometry import unit_vectors
from task3_seld.labels import Labels

METRES = {"m": 1, "cm": 100}
BASELINE, TASK_PAGE = "baseline", "task_page"


class Form(NamedTuple):
    columns: tuple[str, ...]
    unit: str = "cm"
    has_header: bool = False

    def __str__(self) -> str:
        return ",".join(self.columns)


_PLAIN = Form(("frame", "class", "azimuth", "elevation"))
_POLAR = Form(("frame", "class", "source", "azimuth", "elevation"))
_VECTOR = Form(("frame", "class", "source", "x", "y", "z"))
_STEREO = Form(("frame", "class", "source", "azimuth", "distance", "onscreen"), has_header=True)


def _with_distance(form: Form, unit: str) -> Form:
    return Form((*form.columns, "distance"), unit)


# The first is the organisers' own.
REFERENCE_FORMS = {
    2020: (_POLAR,),
    2022: (_POLAR,),
    2023: (_with_distance(_POLAR, "cm"), _POLAR),
    2024: (_with_distance(_POLAR, "cm"),),
    2025: (_STEREO,),
}
# The first is what the official baseline writes; the second, what the task page asks for.
ESTIMATE_FORMS = {
    2020: (_VECTOR, _PLAIN, _POLAR),
    2022: (_VECTOR, _PLAIN, _POLAR),
    2023: (_with_distance(_VECTOR, "m"), _PLAIN, _POLAR, _with_distance(_POLAR, "cm")),
    2024: (_with_distance(_VECTOR, "m"), _with_distance(_PLAIN, "cm"), _with_distance(_POLAR, "m")),
    2025: (_STEREO,),
}


def output_forms(year: int) -> dict[str, Form]:
    return dict(zip((BASELINE, TASK_PAGE), ESTIMATE_FORMS[year], strict=False))


def rows_text(labels: Labels, form: Form, sources: np.ndarray | None = None) -> str:
    """Degrees and centimetres are whole numbers."""
    vectors = unit_vectors(labels.azimuth, labels.elevation)
    values = {
        "frame": labels.frame,
        "class": labels.kind,
        "source": np.zeros(len(labels.frame)) if sources is None else sources,
        "azimuth": labels.azimuth,
        "elevation": labels.elevation,
        "distance": labels.distance * METRES[form.unit],
        "onscreen": labels.onscreen,
        **dict(zip("xyz", vectors.T, strict=True)),
    }
    decimals = dict.fromkeys("xyz", "%.8f") | ({"distance": "%g"} if form.unit == "m" else {})
    table = np.stack(
        [values[name] if name in decimals else np.round(values[name]) for name in form.columns], axis=1
    )
    line = ",".join(decimals.get(name, "%d") for name in form.columns) + "\n"
    return f"{form}\n" * form.has_header + (line * len(table)) % tuple(table.ravel().tolist())
