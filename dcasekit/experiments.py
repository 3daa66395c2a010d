"""The Python interface to work on several runs. Each function imports what it needs when called."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from dcasekit.api import Result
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
