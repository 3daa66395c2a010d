"""Results laid out like the thesis's tables: a row for each number of shots, opennesses side by side."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from common.console import columns

_COLUMNS = {"low": ("kk", "ku", "w"), "middle": ("kk", "kuu", "uu", "w"), "high": ("kk", "uu", "w")}
_STRANGERS = "acc_unenrolled"

Figures = Mapping[str, Any]


def describe(metrics: Figures) -> str:
    if "settings" not in metrics:
        return columns([[key, f"{value:.4f}"] for key, value in metrics.items()])
    settings, tables = metrics["settings"], []
    if full := [each for each in settings if each["trio"] is None]:
        levels = ", ".join(dict.fromkeys(each["openness"] for each in full))
        tables.append(f"Full set of {len(full[0]['classes'])} patterns; {levels} openness\n{_table(full)}")
    for openness in dict.fromkeys(each["openness"] for each in settings):
        if own := [each for each in settings if each["trio"] is not None and each["openness"] == openness]:
            tables.append(f"Trios, {openness} openness\n{_table(own)}")
    legend = "Per cent, with deviations over folds and repeats."
    if any(_STRANGERS in each for each in settings):
        legend += " `unenrolled`: patterns that were not enrolled, rejected."
    return "\n\n".join([*tables, legend])


def _table(settings: Sequence[Figures]) -> str:
    by_openness = {each["openness"]: each for each in settings}
    titles = {f"acc_{kind}": f"ACC_{kind.upper()}" for kind in ("kk", "ku", "kuu", "uu")}
    titles |= {"acc_w": "ACC_w", _STRANGERS: "unenrolled"}
    cells = [(level, f"acc_{kind}") for level in by_openness for kind in _COLUMNS[level]]
    cells += [(cells[-1][0], _STRANGERS)] * (_STRANGERS in settings[-1])
    factors = {level: f"O*={each['openness_factor']:.2f}" for level, each in by_openness.items()}
    rows = [["", "", *(factors.pop(level, "") for level, _ in cells)]]
    rows.append(
        ["trio" if settings[0]["trio"] is not None else "", "shots", *(titles[key] for _, key in cells)]
    )

    def place(each: Figures) -> tuple[int, int]:
        return each["trio"] or 0, each["shots"]

    for (trio, shots), group in itertools.groupby(sorted(settings, key=place), place):
        own = {each["openness"]: each for each in group}
        first = next(iter(own.values()))
        names = ", ".join(name.removeprefix("pattern_") for name in first["classes"])
        title = "" if first["trio"] is None else f"{trio} ({names})"
        rows.append([title, str(shots), *(_cell(own.get(level, {}), key) for level, key in cells)])
    return columns(rows)


def _cell(figures: Figures, key: str) -> str:
    return f"{100 * figures[key]:.1f}±{100 * figures['deviations'][key]:.1f}" if key in figures else "-"
