"""The Python interface to finished runs and to sweeps. Each function imports what it needs when called."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dcasekit.api import Result, own_network
from dcasekit.locations import Location, as_path, as_paths, optional_path
from dcasekit.tasks import TASKS


def compare(runs: Location | Iterable[Location], *, bootstrap: int = 1000) -> dict[str, Any]:
    """Figures, paired differences and significance tests. A folder of runs stands for those runs."""
    from common.runs.folder import open_finished, runs_under
    from common.statistics import comparison

    opened = [open_finished(folder, TASKS) for path in as_paths(runs) for folder in runs_under(path)]
    return comparison.compare(comparison.by_system(opened), bootstrap)


def ensemble(
    members: Iterable[Location], *, out: Location, method: str | None = None, weights: Sequence[float] = ()
) -> Result:
    """A run made of the stored scores of runs, and of outside systems."""
    from common.files import read_json
    from common.runs.ensembles import make_ensemble

    run = make_ensemble(as_paths(members), as_path(out), TASKS, method, weights)
    return Result(run.folder, read_json(run.metrics_path))


def export(
    run: Location,
    *,
    precision: str = "float32",
    out: Location | None = None,
    data: Location | None = None,
    network: str | None = None,
) -> dict[str, Any]:
    """Write LiteRT files with export.json, and return its contents and the `folder`."""
    from common.runs.exports import export_run
    from common.runs.folder import open_finished

    opened = replace(open_finished(as_path(run), TASKS), own_network=own_network(network))
    return export_run(opened, precision, optional_path(data), optional_path(out))


def report(
    runs: Location | Iterable[Location], *, out: Location | None = None, data: Location | None = None
) -> Path:
    """Write one page about the runs, and return its path."""
    from common.reports.page import PAGE, clips_at_hand, write_report
    from common.runs.folder import open_finished, runs_under

    opened = [open_finished(folder, TASKS) for path in as_paths(runs) for folder in runs_under(path)]
    page = optional_path(out) or (opened[0].folder / PAGE if len(opened) == 1 else Path(PAGE))
    page = page if page.suffix == ".html" else page / PAGE
    write_report([(run, clips_at_hand(run, optional_path(data))) for run in opened], page)
    return page


def sweep(file: Location, *, out: Location | None = None, jobs: int | None = None) -> dict[str, Any]:
    """Carry out what is left of a sweep file. Cells that fail are listed under `failed`."""
    from dcasekit.sweeps.grid import read_sweep
    from dcasekit.sweeps.running import run_sweep

    grid = read_sweep(as_path(file))
    return run_sweep(
        grid.model_copy(update={"out": optional_path(out) or grid.out, "jobs": jobs or grid.jobs})
    )


def reproduce(
    name: str,
    *,
    data: Location | None = None,
    demo: bool = False,
    out: Location | None = None,
    only: Sequence[str] = (),
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    slurm: Mapping[str, Any] | None = None,
    plan: bool = False,
) -> dict[str, Any]:
    """Run a published experiment, or a part, and write its tables. With `plan`, return only its `cost`."""
    from common.console import say
    from common.files import write_text
    from dcasekit.sweeps import reproduction, tables

    paper, folder = reproduction.read_paper(name), optional_path(out) or Path("runs", name + "-demo" * demo)
    places = {"data": optional_path(data), "demo": demo, "out": folder, "jobs": jobs}
    grid = reproduction.chosen_sweep(
        paper,
        only=[only] if isinstance(only, str) else only,
        seeds=seeds,
        settings=settings or {},
        slurm=slurm,
        **places,
    )
    cost = reproduction.cost(paper, grid)
    if plan:
        return {"cost": cost}
    say(cost)
    result = reproduction.reproduce(paper, grid, is_changed=bool(settings))
    for written, file in tables.FORMATS.values():
        write_text(folder / file, written(result).rstrip() + "\n")
    return result | {"cost": cost}
