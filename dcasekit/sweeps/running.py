"""Carrying a sweep out, and its table of results."""

import statistics
import time
from collections.abc import Mapping, Sequence
from typing import Any

from common.console import columns, say
from common.data.tables import write_table
from common.errors import choose
from common.files import locked, read_json
from common.runs.folder import METRICS
from dcasekit.sweeps import slurm
from dcasekit.sweeps.cells import Cell, cells_of
from dcasekit.sweeps.grid import Sweep
from dcasekit.sweeps.local import run_locally
from dcasekit.tasks import TASKS


def run_sweep(sweep: Sweep) -> dict[str, Any]:
    """Each configuration's finished runs with their figures, and the cause of each cell that `failed`."""
    assert sweep.out
    if sweep.slurm:
        slurm.require_slurm()
    cells = cells_of(sweep)
    with locked(sweep.out / ".lock", refusal=f"{sweep.out} is in use by a sweep that is still going"):
        left, started = [cell for cell in cells if not cell.was_done], time.monotonic()
        say(f"{len(left):,} of {len(cells):,} cells to do; their logs go to {sweep.out / 'jobs'}")
        live = set(slurm.queued(left) or ()) if sweep.slurm else ()
        for cell in (cell for cell in left if cell not in live):
            cell.prepare(sweep)
        ended = (
            slurm.run_on_slurm(left, sweep.slurm, sweep.jobs, sweep.out / "slurm")
            if sweep.slurm
            else run_locally(left, sweep.jobs or 1)
        )
        for count, cell in enumerate(ended, 1):
            minutes = (time.monotonic() - started) / count * (len(left) - count) / 60
            say(
                f"[{count}/{len(left)}] {cell}: {'failed' if cell.failure else 'done'}"
                + f"; about {minutes:.0f} min left" * (minutes >= 1)
            )
        failed = {str(cell): f"{cell.failure} (see {cell.log})" for cell in left if cell.failure}
        result = {"folder": str(sweep.out), "configurations": _results(sweep, cells), "failed": failed}
        write_table(sweep.out / "results.tsv", _rows_by_run(result["configurations"]))
    return result


def mean_and_deviation(values: Sequence[float | None]) -> tuple[float | None, float | None]:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None, statistics.stdev(known) if len(known) > 1 else None


def describe(result: Mapping[str, Any]) -> str:
    """As text for a terminal."""
    runs = [run for own in result["configurations"].values() for run in own]
    keys = list(dict.fromkeys(key for run in runs for key in run["figures"]))

    def cell(own: Sequence[Mapping[str, Any]], key: str) -> str:
        mean, deviation = mean_and_deviation([run["figures"].get(key) for run in own])
        return "-" if mean is None else f"{mean:.4f}" + ("" if deviation is None else f" +/- {deviation:.4f}")

    rows = [
        [name, str(len(own)), *(cell(own, key) for key in keys)]
        for name, own in result["configurations"].items()
    ]
    notes = dict.fromkeys(f"note: {note}" for run in runs for note in run["notes"])
    return "\n".join(
        [columns([["configuration", "seeds", *keys], *rows]), *notes, f"runs: {result['folder']}"]
    )


def _results(sweep: Sweep, cells: Sequence[Cell]) -> dict[str, list[dict[str, Any]]]:
    results: dict[str, list[dict[str, Any]]] = {name: [] for name in sweep.configurations()}
    for cell in {cell.run: cell for cell in cells}.values():
        if (path := cell.run / METRICS).exists():
            metrics = read_json(path)
            figures = {
                key: metrics[key] for key in choose("task", sweep.task, TASKS).headline if key in metrics
            }
            results[cell.configuration].append(
                {"seed": cell.seed, "run": str(cell.run), "figures": figures, "notes": metrics["notes"]}
            )
    return results


def _rows_by_run(configurations: Any) -> list[Sequence[object]]:
    runs = [(name, run) for name, own in configurations.items() for run in own]
    keys = list(dict.fromkeys(key for _, run in runs for key in run["figures"]))
    rows = (
        [name, run["seed"], *map(run["figures"].get, keys), "; ".join(run["notes"])] for name, run in runs
    )
    return [["configuration", "seed", *keys, "notes"], *rows]
