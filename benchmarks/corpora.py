"""Runs, and every command on runs, at a tenth of the real datasets' size and at all of it. Needs 45 GB."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from benchmarks import large_corpora
from benchmarks.commands import DCASE, measure
from benchmarks.full_size import show_growth
from benchmarks.large_files import Command, team_file

Steps = Iterator[tuple[str, Command]]


def scene_steps(folder: Path, clips: int) -> Steps:
    large_corpora.write_scenes(folder / "data", clips)
    run = ["task1", "run", "--edition", "2023", "--data", folder / "data", "--set", "training.epochs=1"]
    yield "run, one epoch", [*run, "--out", folder / "a"]
    yield "run, cached, width 8", [*run, "network.width=8", "--out", folder / "b"]
    yield "run, finished", [*run, "--out", folder / "a"]
    yield "export", ["export", folder / "a", "--precision", "int8"]
    yield "submit", ["submit", folder / "a", "--team", team_file(folder), "--out", folder / "package.zip"]
    yield from on_two_runs(folder)
    evaluation = next(folder.glob("data/*evaluation"))
    yield "predict, evaluation set", ["predict", folder / "a", evaluation]
    yield "features, evaluation set", ["features", "log-mel", evaluation, "--out", folder / "features"]


def event_steps(folder: Path, clips: int) -> Steps:
    large_corpora.write_soundscapes(data := folder / "data", clips)
    run = ["task4", "run", "--edition", "2023", "--data", data, "--no-eval", "--set", "training.epochs=1"]
    # A step costs the same on any corpus, and has a benchmark of its own.
    run += ["training.steps=2", "training.batch_size=12", f"embeddings.folder={data / 'embeddings'}"]
    yield "run, two steps", [*run, "--out", folder / "a"]
    yield "run, cached", [*run, "--seed", 1, "--out", folder / "b"]
    yield "run, finished", [*run, "--out", folder / "a"]
    yield from on_two_runs(folder)


def on_two_runs(folder: Path) -> Steps:
    yield "compare", ["compare", folder / "a", folder / "b"]
    yield "ensemble", ["ensemble", folder / "a", folder / "b", "--out", folder / "both"]
    yield "report", ["report", folder / "a"]
    yield "cache list", ["cache", "list"]


def grown(task: str, clips: int, steps: Callable[[Path, int], Steps]) -> None:
    sizes, results = (clips // 10, clips), []
    for size in sizes:
        with (
            tempfile.TemporaryDirectory() as scratch,
            mock.patch.dict(os.environ, DCASE_CACHE=f"{scratch}/cache"),
        ):
            results.append(
                {name: measure(*DCASE, *words, repeats=1) for name, words in steps(Path(scratch), size)}
            )
    for name in results[0]:
        show_growth(f"{task} {name}", sizes, [each[name] for each in results])


def report() -> None:
    grown("task1", 230_000, scene_steps)
    grown("task4", 30_000, event_steps)
