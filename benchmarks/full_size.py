"""Commands on a small input and on a large one: time and memory must grow no faster than the job."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soundfile

import dcasekit
from benchmarks.commands import DCASE, measure
from common.audio.synthetic import class_sound
from common.data.tables import write_table
from common.data.tau import SCENES
from common.files import write_text
from dcasekit.tasks import TASKS

MOST_MEGABYTES = 4096
# Each task's default system as it ships, trained for a moment: its edition, settings, rate and channels.
PREDICTORS = {
    "task1": ("2020a", {}, 44_100, 1),
    "task2": ("2024", {"fewest_steps": 1, "duration": 10}, 16_000, 1),
    "task3": ("2023", {"training.xla": False}, 24_000, 4),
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


def compared(title: str, sizes: Sequence[int], command_for: Callable[[int], Sequence[object]]) -> None:
    results = [measure(*DCASE, *command_for(size), repeats=1) for size in sizes]
    cells = (
        f"{size:>9,}: {each.seconds:6.1f} s {each.megabytes:5.0f} MB"
        for size, each in zip(sizes, results, strict=True)
    )
    is_sound = (
        results[1].megabytes < MOST_MEGABYTES
        and results[1].seconds / results[0].seconds < sizes[1] / sizes[0]
    )
    print(f"{title:<34}{'  '.join(cells)}  {'' if is_sound else 'MISSED'}", flush=True)


def recording(folder: Path, seconds: int, rate: int, channels: int) -> Path:
    rng = np.random.default_rng(0)
    with soundfile.SoundFile(folder / "long.wav", "w", rate, channels) as sound:
        pieces = [class_sound(kind, 10, rate, rng, channels).T for kind in range(8)]
        for piece in rng.integers(len(pieces), size=seconds // 10):
            sound.write(pieces[piece])
    return folder / "long.wav"


def predicting(folder: Path, task: str) -> None:
    edition, settings, rate, channels = PREDICTORS[task]
    TASKS[task].job("demo").write_corpus(TASKS[task].edition(edition), folder / task)
    options = {"edition": edition, "data": folder / task, "out": folder / f"{task}-run"}
    run = dcasekit.run(task, **options, settings=settings | {"training.epochs": 1}, evaluate=False).folder
    machine = ["--machine", "ToyCar"] * (task == "task2")
    compared(
        f"predict, {task}, seconds",
        (60, 3600),
        lambda size: ["predict", run, recording(folder, size, rate, channels), *machine],
    )


def scene_files(folder: Path, clips: int) -> list[object]:
    rng = np.random.default_rng(0)
    names, scores = [f"audio/{n}.wav" for n in range(clips)], rng.dirichlet(np.ones(10), clips).round(6)
    write_table(
        folder / "reference.csv",
        [("filename", "scene_label"), *zip(names, rng.choice(SCENES, clips).tolist(), strict=True)],
    )
    rows = (
        [name, SCENES[int(np.argmax(row))], *row] for name, row in zip(names, scores.tolist(), strict=True)
    )
    write_table(folder / "system/output.csv", [("filename", "scene_label", *SCENES), *rows])
    return [
        "task1",
        "score",
        "--reference",
        folder / "reference.csv",
        "--estimate",
        folder / "system/output.csv",
    ]


def scene_package(folder: Path, clips: int) -> list[object]:
    scene_files(folder, clips)
    write_text(
        folder / "team.yaml",
        "affiliation: {abbreviation: A, institute: A}\n"
        "authors: [{firstname: B, lastname: C, email: b@example.org}]",
    )
    dcasekit.submit(folder / "system", team=folder / "team.yaml", out=folder / "package.zip", edition="2023")
    return ["validate", folder / "package.zip"]


def localization_files(folder: Path, files: int) -> list[object]:
    rng = np.random.default_rng(0)
    for number in range(files):
        rows = np.column_stack(
            [
                np.arange(60) % 50,
                rng.integers(3, size=60),
                np.zeros(60, int),
                *rng.integers((-90, 50, 0), (90, 400, 2), (60, 3)).T,
            ]
        )
        for name, shift in (("reference", 0), ("estimate", 7)):
            (folder / name).mkdir(exist_ok=True)
            lines = (
                ",".join(map(str, row)) for row in (rows + np.array([0, 0, 0, shift, shift, 0])).tolist()
            )
            (folder / name / f"{number}.csv").write_text(
                "\n".join(["frame,class,source,azimuth,distance,onscreen", *lines])
            )
    return [
        "task3",
        "score",
        "--edition",
        "2025",
        "--reference",
        folder / "reference",
        "--estimate",
        folder / "estimate",
    ]


def report() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        compared("task1 score, clips", (29_680, 296_800), lambda size: scene_files(folder, size))
        compared("validate, Task 1 clips", (118_800, 1_188_000), lambda size: scene_package(folder, size))
        compared("task3 score, 2025 files", (13_786, 137_860), lambda size: localization_files(folder, size))
        for task in PREDICTORS:
            predicting(folder, task)
