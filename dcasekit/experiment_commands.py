"""`dcase compare`, `ensemble`, `export`, `report`, `sweep` and `reproduce`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from common.errors import DcaseError, choose, raise_all
from dcasekit import experiments, options
from dcasekit.tasks import TASKS
from dcasekit.text import json_text, result_text

MovedData = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's data, if it has moved.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="How many cells run at once.")]


def compare(
    runs: Annotated[list[Path], typer.Argument(help="Runs, or folders of runs. Seeds are grouped.")],
    bootstrap: Annotated[int, typer.Option(metavar="N", help="Resamplings of the test clips.")] = 1000,
    as_json: options.Json = False,
) -> None:
    """Say whether runs differ, with paired intervals and significance tests."""
    from common.statistics.comparison import describe

    print((json_text if as_json else describe)(experiments.compare(runs, bootstrap=bootstrap)))


def ensemble(
    members: Annotated[list[Path], typer.Argument(help="Runs, and outside systems' scores.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The new run.")],
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Classifiers: mean, geometric or owa.")
    ] = None,
    weights: Annotated[str, typer.Option(metavar="W,W,...", help="By member; for owa, by rank.")] = "",
    as_json: options.Json = False,
) -> None:
    """Combine stored scores into a new run."""
    try:
        numbers = [float(each) for each in weights.split(",") if weights]
    except ValueError:
        raise DcaseError(f"--weights takes numbers between commas, not {weights!r}") from None
    result = experiments.ensemble(members, out=out, method=method, weights=numbers)
    print(json_text(result.metrics) if as_json else result_text(TASKS[result.metrics["task"]], result))


def export(
    run: Annotated[Path, typer.Argument(help="A run of task1, task2 or classify.")],
    precision: Annotated[
        str, typer.Option(metavar="float32|float16|int8", help="Of the weights.")
    ] = "float32",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="[default: RUN/export/PRECISION]")] = None,
    data: MovedData = None,
    network: options.Network = None,
    as_json: options.Json = False,
) -> None:
    """Convert a run to LiteRT, and score the converted files."""
    from common.console import columns

    result = experiments.export(run, precision=precision, out=out, data=data, network=network)
    rows = [
        ["", result["precision"], "the run"],
        *([key, f"{result[key]:.4f}", f"{value:.4f}"] for key, value in result["as_trained"].items()),
    ]
    files = [
        f"wrote {Path(result['folder'], each['file'])}, {each['bytes']:,} bytes"
        for each in result["models"].values()
    ]
    print(
        json_text(result)
        if as_json
        else "\n".join([columns(rows), *(f"note: {note}" for note in result["notes"]), *files])
    )


def report(
    runs: Annotated[list[Path], typer.Argument(help="Runs, or folders of runs.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="[default: report.html, in the run if there is one]"),
    ] = None,
    data: MovedData = None,
) -> None:
    """Write one HTML page, with its figures as PDF and its tables as LaTeX."""
    print(f"wrote {experiments.report(runs, out=out, data=data)}")


def sweep(
    file: Annotated[Path, typer.Argument(help="YAML with a task, a grid and seeds.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets the runs. [default: under runs/]")
    ] = None,
    jobs: Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Run a grid of settings, folds and seeds, here or on Slurm. Run it again to resume."""
    from dcasekit.sweeps.running import describe

    result = experiments.sweep(file, out=out, jobs=jobs)
    print((json_text if as_json else describe)(result))
    _require_none(result["failed"])


def reproduce(
    name: Annotated[str | None, typer.Argument(help="Without it, the experiments are listed.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The dataset, or where it goes.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="The same path in miniature.")] = False,
    plan: Annotated[bool, typer.Option("--plan", help="Say what it would cost, and stop.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="WORD,...", help="The configurations with these words.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", min=1, help="The number of repetitions.")] = None,
    assignments: options.Set = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets runs and tables. [default: runs/NAME]")
    ] = None,
    jobs: Jobs = None,
    slurm: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE ...", help="Run on Slurm, as in a sweep file.")
    ] = None,
    style: Annotated[
        str, typer.Option("--format", metavar="text|markdown|latex", help="What is printed; all are written.")
    ] = "text",
    as_json: options.Json = False,
) -> None:
    """Run a published experiment, and print our table beside the paper's."""
    from common.console import columns
    from dcasekit.sweeps import reproduction, tables

    if name is None:
        print(columns([[each, reproduction.read_paper(each).title] for each in reproduction.PAPERS]))
        return
    written, changes = choose("format", style, tables.FORMATS)[0], options.parse_set(assignments)
    cluster = options.parse_set(slurm) if slurm else None
    result = experiments.reproduce(
        name,
        data=data,
        demo=demo,
        out=out,
        only=only or (),
        seeds=seeds,
        settings=changes,
        jobs=jobs,
        slurm=cluster,
        plan=plan,
    )
    print(json_text(result) if as_json else result["cost"] if plan else written(result).rstrip())
    _require_none(result.get("failed", {}))


def _require_none(failed: Mapping[str, str]) -> None:
    raise_all(
        "failed, while the rest is kept; the same command tries again",
        [f"{cell}: {cause}" for cell, cause in failed.items()],
    )
