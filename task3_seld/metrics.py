"""Task 3's official figures. The reference comes first; angles are degrees and distances metres."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from common.console import columns, say
from common.errors import DcaseError, choose, mismatches, raise_all
from task3_seld.counting import EPSILON, Counters, count
from task3_seld.editions import SeldEdition
from task3_seld.label_files import Reader, files_by_stem, is_test, own_classes
from task3_seld.row_forms import METRES

Figures = dict[str, np.ndarray]

_TITLES = {"er": "ER", "f": "F", "le": "LE", "lr": "LR", "doae": "DOAE", "rde": "RDE"}
_WORST_ANGLE = 180
_FILES_AT_ONCE = 2000


def score(
    edition: SeldEdition,
    reference: Path,
    estimate: Path,
    distance_unit: str | None = None,
    cartesian: bool = False,
) -> dict[str, Any]:
    """Folders are joined by file name. `cartesian` is the 2020 scorer's other way to compute an angle."""
    unit = distance_unit and choose("distance unit", distance_unit, {name: name for name in METRES})
    if cartesian and edition.year != 2020:
        raise DcaseError("only the 2020 scorer has a --cartesian mode")
    wanted, given = files_by_stem(reference), files_by_stem(estimate)
    if reference.is_file() and estimate.is_file():
        given = dict.fromkeys(wanted, estimate)
    if (
        len(given) < len(wanted)
        and given.keys() <= (tested := {s: p for s, p in wanted.items() if is_test(edition, p)}).keys()
    ):
        say(f"Scoring the {len(tested):,} test recordings of the {len(wanted):,} in {reference}")
        wanted = tested
    hint = " (a recording without events needs an empty file)" * bool(wanted.keys() - given.keys())
    raise_all(f"{estimate} does not match {reference}{hint}", mismatches(wanted, given, "file"))
    edition = replace(
        edition,
        classes=own_classes(reference) or edition.classes,
        angle="vectors" if cartesian else edition.angle,
    )
    stems, parts = list(wanted), []
    for own in (stems[first : first + _FILES_AT_ONCE] for first in range(0, len(stems), _FILES_AT_ONCE)):
        truth = Reader(edition, is_reference=True).read([wanted[stem] for stem in own])
        parts.append(
            count(edition, truth, Reader(edition, unit=unit).read([given[stem] for stem in own]), own)
        )
    return summary(edition, {key: np.concatenate([part[key] for part in parts]) for key in parts[0]})


def summary(edition: SeldEdition, counters: Counters, *, intervals: bool = True) -> dict[str, Any]:
    """The official average at the top: micro in 2020, macro since. Intervals are the jackknife's, at 95 %."""
    files = len(counters["hits"])
    # Row 0 has all files, and each further row leaves one out.
    sums = {key: values.sum(axis=0, keepdims=True) for key, values in counters.items()}
    if intervals and files > 1:
        sums = {key: np.concatenate([total, total - counters[key]]) for key, total in sums.items()}
    by_class = _figures(edition, sums)
    micro, macro = (_reported(each)[0] for each in _averages(edition, sums, by_class))
    references = sums["references"][0].astype(int).tolist()
    return (micro if edition.year == 2020 else macro) | {
        "micro": micro,
        "macro": macro,
        "classes": {
            name: figures | {"references": number}
            for name, figures, number in zip(edition.classes, _reported(by_class), references, strict=True)
        },
        "files": files,
        "unscored_rows": int(sums["unscored"][0, 0]),
    }


def official(edition: SeldEdition, sums: Counters) -> Figures:
    """The official average of each row of summed counters."""
    return {
        key: values[:, 0]
        for key, values in _averages(edition, sums, _figures(edition, sums))[edition.year > 2020].items()
    }


def merit(edition: SeldEdition, counters: Counters) -> float:
    """What the official baseline picks its checkpoint by, such that higher is better."""
    figures = summary(edition, counters, intervals=False)
    return figures["f"] if edition.year == 2025 else 1 - figures["seld"]


def describe(metrics: Mapping[str, Any]) -> str:
    """The figures as text for a terminal."""
    if "classes" not in metrics:
        return ""
    keys = ("f", "doae", "rde") if "doae" in metrics else ("er", "f", "le", "lr")

    def text(key: str, value: float | None) -> str:
        return "-" if value is None else f"{value:.1f}" if key in ("le", "doae") else f"{value:.3f}"

    def row(name: str, figures: Mapping[str, Any], *, with_intervals: bool = True) -> list[str]:
        ranges = figures.get("intervals", {}) if with_intervals else {}
        cells = (
            text(key, figures[key])
            + (f" [{', '.join(text(key, end) for end in ranges[key])}]" if key in ranges else "")
            for key in keys
        )
        return [name, *cells, str(figures.get("references", ""))]

    ranked = "micro" if metrics["f"] == metrics["micro"]["f"] != metrics["macro"]["f"] else "macro"
    rows = [["class", *(_TITLES[key] for key in keys), "references"]]
    rows += [row(name, figures, with_intervals=False) for name, figures in metrics["classes"].items()]
    rows += [[""] * len(rows[0])]
    rows += [row(name + " (official)" * (name == ranked), metrics[name]) for name in ("micro", "macro")]
    if "evaluation" in metrics:
        rows.append(row("evaluation set", metrics["evaluation"]))
    unscored = f"; {metrics['unscored_rows']:,} rows lie past the frames that the official scorer counts"
    return f"{columns(rows)}\n{metrics['files']:,} files{unscored * bool(metrics['unscored_rows'])}"


def _averages(edition: SeldEdition, sums: Counters, by_class: Figures) -> tuple[Figures, Figures]:
    """Micro and macro."""
    micro = _figures(edition, {key: _over_classes(values) for key, values in sums.items()})
    return micro, {key: _mean_of_known(values) for key, values in by_class.items()}


def _figures(edition: SeldEdition, sums: Counters) -> Figures:
    hits, matched, missed = sums["hits"], sums["matched"], sums["missed"]
    er = np.broadcast_to(sums["errors"] / (_over_classes(sums["references"]) + EPSILON), hits.shape)

    def per_match(key: str, otherwise: float = np.nan) -> np.ndarray:
        return np.where(matched > 0, sums[key] / (matched + EPSILON), otherwise)

    def harmonic(found: np.ndarray) -> np.ndarray:
        precision, recall = (found / (sums[key] + EPSILON) for key in ("estimates", "references"))
        return 2 * precision * recall / (precision + recall + EPSILON)

    chances = EPSILON + matched + (sums["false"] + missed) / 2
    f, lr = (
        (harmonic(hits), harmonic(matched))
        if edition.year == 2020
        else (hits / chances, matched / (EPSILON + matched + missed))
    )
    if not edition.has_distance:
        le = per_match("angle", _WORST_ANGLE)
        return {"er": er, "f": f, "le": le, "lr": lr, "seld": (er + 2 - f + le / _WORST_ANGLE - lr) / 4}
    doae, rde = per_match("angle"), per_match("relative")
    figures = {"f": f, "doae": doae, "rde": rde, "distance_error": per_match("distance")}
    if edition.year == 2025:
        return figures | {
            "onscreen_accuracy": per_match("onscreen"),
            "f_onscreen": sums["onscreen_hits"] / chances,
        }
    return figures | {
        "er": er,
        "lr": lr,
        "seld": np.where(matched > 0, (1 - f + doae / _WORST_ANGLE + rde) / 3, 1 - f),
    }


def _over_classes(values: np.ndarray) -> np.ndarray:
    # A product is many times faster than a sum along so short an axis.
    return values @ np.ones((values.shape[1], 1))


def _mean_of_known(values: np.ndarray) -> np.ndarray:
    known = values == values
    with np.errstate(invalid="ignore"):
        return _over_classes(np.where(known, values, 0)) / _over_classes(known)


def _reported(figures: Figures) -> list[dict[str, Any]]:
    """For each column its figures, None where they are undefined, and the intervals that are defined."""
    reports: list[dict[str, Any]] = [
        {key: None if math.isnan(value) else value for key, value in zip(figures, own, strict=True)}
        for own in zip(*(values[0].tolist() for values in figures.values()), strict=True)
    ]
    for key, values in figures.items():
        if len(values) > 1:
            for report, ends in zip(reports, _jackknife(values[0], values[1:]).tolist(), strict=True):
                report.setdefault("intervals", {}).update({} if math.isnan(ends[0]) else {key: ends})
    return reports


def _jackknife(whole: np.ndarray, without_one: np.ndarray) -> np.ndarray:
    """Centred on the estimate less its bias, and not clipped."""
    from scipy.special import stdtrit

    degrees = len(without_one) - 1
    centre = whole - degrees * (without_one.mean(axis=0) - whole)
    reach = stdtrit(degrees, 0.975) * np.sqrt(degrees * without_one.var(axis=0))
    return np.stack([centre - reach, centre + reach], axis=1)
