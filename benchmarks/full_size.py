"""Commands on a small input and on a large one: time and memory must grow no faster than the job."""

import os
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import dcasekit
from benchmarks import large_files
from benchmarks.commands import DCASE, Measured, measure
from benchmarks.large_files import Command
from dcasekit.tasks import TASKS

MOST_MEGABYTES = 4096
# Each task's default system as it ships, trained for a moment: its edition, settings, rate and channels.
PREDICTORS = {
    "task1": ("2020a", {}, 44_100, 1),
    "task2": ("2024", {"fewest_steps": 1, "duration": 10}, 16_000, 1),
    "task3": ("2023", {}, 24_000, 4),
    "task4": (
        "2021",
        {
            "embeddings.kind": "none",
            "training": {"steps": 1, "batch_size": 10, "xla": False},
            "postprocessing.method": "boxes",
        },
        16_000,
        1,
    ),
    "classify": ("speech_commands", {}, 44_100, 2),
}


def show_growth(title: str, sizes: Sequence[int], results: Sequence[Measured]) -> None:
    cells = (
        f"{size:>9,}: {each.seconds:6.1f} s {each.megabytes:5.0f} MB"
        for size, each in zip(sizes, results, strict=True)
    )
    is_sound = (
        results[1].megabytes < MOST_MEGABYTES
        and results[1].seconds / results[0].seconds < sizes[1] / sizes[0]
    )
    print(f"{title:<34}{'  '.join(cells)}  {'' if is_sound else 'MISSED'}", flush=True)


def compared(title: str, sizes: Sequence[int], command_for: Callable[[Path, int], Command]) -> None:
    results = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            command = command_for(Path(scratch), size)
            os.sync()
            results.append(measure(*DCASE, *command, repeats=1 + (size == sizes[0])))
    show_growth(title, sizes, results)


def predicting(folder: Path, task: str) -> None:
    edition, settings, rate, channels = PREDICTORS[task]
    TASKS[task].job("demo").write_corpus(TASKS[task].edition(edition), folder / task)
    options = {"edition": edition, "data": folder / task, "out": folder / f"{task}-run"}
    run = dcasekit.run(task, **options, settings=settings | {"training.epochs": 1}, evaluate=False).folder
    machine = ["--machine", "ToyCar"] * (task == "task2")
    compared(
        f"predict, {task}, seconds",
        (60, 3600),
        lambda place, size: ["predict", run, large_files.recording(place, size, rate, channels), *machine],
    )


def report() -> None:
    for title, size, command_for in (
        ("task1 score, clips", 29_680, large_files.scene_files),
        ("task2 score, clips", 1800, large_files.machine_files),
        ("task3 score, 2025 files", 13_786, large_files.localization_files),
        ("task4 score, files", 1168, large_files.event_files),
        ("osr score, clips", 1360, partial(large_files.scene_files, task="osr")),
        ("classify score, clips", 8732, partial(large_files.scene_files, task="classify")),
        ("validate, Task 1 clips", 118_800, large_files.scene_package),
        ("validate, Task 3 files", 10_000, large_files.localization_package),
        ("validate, Task 4 files", 13_200, large_files.event_package),
    ):
        compared(title, (size, 10 * size), command_for)
    with tempfile.TemporaryDirectory() as scratch:
        for task in PREDICTORS:
            predicting(Path(scratch), task)
