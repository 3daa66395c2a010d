"""The sections that every run has, and the comparison of several."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from common.errors import DcaseError
from common.files import read_json
from common.reports.content import Section, Table, with_interval
from common.reports.drawing import curves
from common.runs.folder import Run
from common.settings import flatten

_MOST_CURVES = 12


def summary(run: Run, metrics: Mapping[str, Any]) -> Section:
    record = read_json(run.model_record(run.folds[0]))
    figures = [
        [key, with_interval(metrics[key], metrics.get("intervals", {}).get(key), 4)]
        for key in run.task.headline
        if key in metrics
    ]
    size = [
        ["parameters", f"{metrics['parameters']:,}"],
        ["MACs a window", f"{record['macs']:,}" if record.get("macs") else "not counted"],
    ]
    size += [
        [f"{key} by the edition's rule", f"{value:,}"]
        for key, value in metrics.get("complexity", {}).items()
        if key != "precision" and value
    ]
    size += [
        [f"energy, {stage}", f"{amount:.3g} kWh"] for stage, amount in metrics.get("energy_kwh", {}).items()
    ] or [["energy", "not measured"]]
    data = [[split, f"{count:,}"] for split, count in metrics["coverage"].items()]
    data += [
        [f"{part}, with audio", f"{own['present']:,} of {own['listed']:,}"]
        for part, own in metrics.get("audio", {}).items()
    ]
    tables = [
        ("Result", ["figure", "value"], figures),
        ("Size and energy", ["measure", "amount"], size),
        ("Data coverage", ["part", "clips"], data),
    ]
    return Section("Summary", [Table(title, [header, *rows]) for title, header, rows in tables if rows])


def learning(run: Run) -> Section:
    models = run.folder / "models"
    records = {
        path.parent.relative_to(models).as_posix(): read_json(path)
        for name in ("model", "network")
        for path in sorted(models.rglob(f"{name}.json"))
    }
    histories = {
        name.replace("/networks", ""): record["history"]
        for name, record in records.items()
        if record.get("history")
    }
    figures = [
        curves(title, dict(list(lines.items())[:_MOST_CURVES]), "epoch", key.replace("_", " "))
        for key, title in (("loss", "Training loss"), ("validation", "Validation score"))
        if (
            lines := {
                name: (np.arange(len(own[key])) + 1, own[key]) for name, own in histories.items() if own[key]
            }
        )
    ]
    return Section("Learning curves", figures)


def settings(run: Run) -> Table:
    rows = [[key, str(value)] for key, value in flatten(run.system.plain()) if value not in (None, [])]
    members = (
        [[f"member {number}", each["name"]] for number, each in enumerate(run.ensemble["members"], 1)]
        if run.ensemble
        else []
    )
    return Table(
        "Settings",
        [["key", "value"], *([["method", run.ensemble["method"]], *members] if run.ensemble else rows)],
    )


def compared(runs: Sequence[Run]) -> Section:
    from common.statistics import comparison

    try:
        result = comparison.compare(comparison.by_system(runs))
    except DcaseError as error:
        return Section("Comparison", text=f"These runs cannot be compared: {error}")
    keys = list(next(iter(result["systems"].values()))["figures"])
    rows = [
        [name, str(len(own["seeds"])), *map(comparison.figure_text, own["figures"].values())]
        for name, own in result["systems"].items()
    ]
    gaps = [
        [
            f"{pair['second']} minus {pair['first']}",
            key,
            comparison.figure_text(each, "+"),
            comparison.verdict(key, pair, each),
        ]
        for pair in result["differences"]
        for key, each in pair["figures"].items()
    ]
    tables = [
        Table("Systems", [["system", "seeds", *keys], *rows]),
        *[Table("Differences", [["pair", "figure", "difference", "verdict"], *gaps])] * bool(gaps),
    ]
    return Section(
        "Comparison",
        tables,
        "Deviations are over seeds, and intervals hold 95 % of paired resamplings of the test groups.",
    )
