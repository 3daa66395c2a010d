"""The `dcase` command: results on standard output, progress and errors on standard error."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from common import __version__
from common.errors import DcaseError, choose
from dcasekit import api, experiment_commands, options
from dcasekit.task_commands import task_commands
from dcasekit.tasks import TASKS
from dcasekit.text import json_text, result_text

app = options.command_group(
    "One command per DCASE task: fetch the data, train, score and write a valid submission."
)
cache = options.command_group("Look at or free the feature cache.")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"dcasekit {__version__}")
        raise typer.Exit


@app.callback()
def _main_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Carries the options that come before any command."""


@app.command()
def demo(
    tasks: Annotated[list[str] | None, typer.Argument(help="The tasks to run; by default all.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets one run a task.")] = Path("demo"),
) -> None:
    """Run tasks on miniature corpora made in code."""
    for task in [choose("task", name, TASKS) for name in tasks or TASKS]:
        result = api.demo(task.name, out)
        print(result_text(task, result))
        if task.has_submission:
            package = result.folder / "submission.zip"
            print(f"{package}: {api.validate(package).describe().splitlines()[-1]}")
        print()


@app.command()
def predict(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    audio: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    network: options.Network = None,
    machine: Annotated[
        str | None,
        typer.Option(metavar="NAME[/ID]", help="Task 2: whose sound it is, if the path does not say."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="Tasks 3 and 4: the score that an event must exceed."),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write Task 3's rows, or Task 4's Audacity labels."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Apply a trained run to any audio."""
    from common.console import warn
    from common.runs.folder import open_run

    opened = open_run(run, TASKS)
    predictions = api.predict(
        run, audio, network=network, threshold=threshold, labels=labels, machine=machine
    )
    if opened.demo:
        warn(f"{run} was trained on a demo corpus, so its labels say nothing about real audio")
    print(json_text(predictions) if as_json else opened.task.job("outputs").describe_predictions(predictions))


@app.command()
def submit(
    runs: Annotated[list[Path], typer.Argument(help="Runs, or outside systems' output folders.")],
    team: Annotated[Path, typer.Option(metavar="FILE", help="YAML with the authors and their affiliation.")],
    out: Annotated[Path, typer.Option(metavar="ZIP", help="The package to write.")],
    report: Annotated[Path | None, typer.Option(metavar="PDF", help="The technical report.")] = None,
    edition: Annotated[str | None, typer.Option(metavar="E", help="The outside systems' edition.")] = None,
) -> None:
    """Write a challenge package and validate it."""
    print(api.submit(runs, team=team, out=out, report=report, edition=edition).describe())
    print(f"wrote {out}")


@app.command()
def validate(
    package: Annotated[Path, typer.Argument(help="A zip, or its unpacked folder.")],
    edition: Annotated[str | None, typer.Option(metavar="E", help="By default told from the files.")] = None,
) -> None:
    """Check anyone's package; exit with 1 if it is wrong."""
    verdict = api.validate(package, edition=edition)
    print(verdict.describe())
    raise typer.Exit(0 if verdict.valid else 1)


@app.command()
def features(
    kind: Annotated[
        str, typer.Argument(help="log-mel, hpd, lrd, hp, hpm, hplr, gammatone, yamnet, beats, ...")
    ],
    audio: Annotated[Path, typer.Argument(help="A folder, or one file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets one .npy a clip.")],
    assignments: options.Set = None,
) -> None:
    """Write the features of every clip in a folder."""
    written = api.write_features(kind, audio, out, **options.parse_set(assignments))
    print(f"wrote {len(written):,} .npy to {out}")


@app.command()
def synth(
    task: Annotated[
        str, typer.Argument(help=", ".join(name for name, each in TASKS.items() if each.has_synthesis))
    ],
    events: Annotated[
        Path, typer.Option(metavar="DIR", help="Isolated sounds: one folder a class, or a meta.csv.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets the corpus, for `run --data`.")],
    backgrounds: Annotated[Path | None, typer.Option(metavar="DIR", help="Any recordings.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the splits and the mixing.")] = 0,
    assignments: options.Set = None,
) -> None:
    """Make a labelled corpus in a task's official layout."""
    settings = options.parse_set(assignments)
    counts = api.synth(task, events=events, backgrounds=backgrounds, out=out, seed=seed, settings=settings)
    print(f"wrote {', '.join(f'{count:,} {part}' for part, count in counts.items())} clips to {out}")


@cache.command("list")
def list_cache() -> None:
    """Show each set of cached features and its size."""
    from common.console import columns, size_text
    from common.features.cache import entries
    from common.files import cache_home
    from common.runs.demo import demo_corpora

    def summary(recipe: dict[str, Any]) -> str:
        shown = ("kind", "channels", "sample_rate", "n_mels", "n_bands")
        return " ".join(f"{key}={value}" for key, value in recipe["features"].items() if key in shown)

    rows = [[folder.name, size_text(size), summary(recipe)] for folder, size, recipe in entries()]
    rows += [[folder.name, size_text(size), "demo corpus"] for folder, size in demo_corpora()]
    print(f"{cache_home()}\n{columns(rows) if rows else 'no cached features'}")


@cache.command("clean")
def clean_cache(
    names: Annotated[list[str] | None, typer.Argument(help="Sets from `cache list`; by default all.")] = None,
) -> None:
    """Delete cached features and demo corpora. Runs and datasets stay."""
    from common.console import size_text
    from common.features.cache import entries, remove
    from common.runs.demo import demo_corpora

    sets = {folder.name: (folder, size) for folder, size in [each[:2] for each in entries()] + demo_corpora()}
    if unknown := [name for name in names or () if name not in sets]:
        raise DcaseError(f"no cached features called {unknown[0]}; see `dcase cache list`")
    chosen = [sets[name] for name in dict.fromkeys(names or sets)]
    for folder, _ in chosen:
        remove(folder)
    print(f"freed {size_text(sum(size for _, size in chosen))}")


for _command in ("compare", "ensemble", "export", "report", "sweep", "reproduce"):
    app.command()(getattr(experiment_commands, _command))
for _task in TASKS.values():
    app.add_typer(task_commands(_task), name=_task.name)
app.add_typer(cache, name="cache")


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(options.spread_set(sys.argv[1:] if arguments is None else arguments), prog_name="dcase")
    except DcaseError as error:
        _fail(str(error))
    except OSError as error:
        _fail(
            f"{error.filename}: {os.strerror(error.errno)}" if error.filename and error.errno else str(error)
        )


def program() -> None:
    """`main` as a process of its own."""
    # Imports make many lasting objects, and searching them for garbage dominates a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # So that a sweep takes its jobs with it.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    main()


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(1)
