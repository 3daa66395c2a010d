"""Recordings, and systems' outputs with their references, of any size. Most return the command to time."""

from pathlib import Path

import numpy as np
import soundfile

import dcasekit
from benchmarks import events
from common.audio.synthetic import class_sound
from common.data.tables import table_text, write_table
from common.data.tau import SCENES
from common.files import write_text
from common.submission.entry import DEMO_FILE
from task4_sed.editions import EDITIONS

Command = list[object]


def recording(folder: Path, seconds: int, rate: int, channels: int) -> Path:
    rng = np.random.default_rng(0)
    with soundfile.SoundFile(folder / "long.wav", "w", rate, channels) as sound:
        pieces = [class_sound(kind, 10, rate, rng, channels).T for kind in range(8)]
        for piece in rng.integers(len(pieces), size=seconds // 10):
            sound.write(pieces[piece])
    return folder / "long.wav"


def team_file(folder: Path) -> Path:
    write_text(
        folder / "team.yaml",
        "affiliation: {abbreviation: A, institute: A}\n"
        "authors: [{firstname: B, lastname: C, email: b@example.org}]",
    )
    return folder / "team.yaml"


def scoring(task: str, folder: Path, reference: str, estimate: str, *options: object) -> Command:
    return [task, "score", "--reference", folder / reference, "--estimate", folder / estimate, *options]


def scene_files(folder: Path, clips: int, task: str = "task1") -> Command:
    rng = np.random.default_rng(0)
    names, scores = [f"audio/{n}.wav" for n in range(clips)], rng.dirichlet(np.ones(10), clips).round(6)
    labels = rng.choice([*SCENES, *["unknown"] * (task == "osr")], clips).tolist()
    write_table(folder / "reference.csv", [("filename", "scene_label"), *zip(names, labels, strict=True)])
    rows = (
        [name, SCENES[int(np.argmax(row))], *row] for name, row in zip(names, scores.tolist(), strict=True)
    )
    write_table(folder / "system/output.csv", [("filename", "scene_label", *SCENES), *rows])
    return scoring(task, folder, "reference.csv", "system/output.csv")


def machine_files(folder: Path, clips: int) -> Command:
    """Of nine machines."""
    rng, listing = np.random.default_rng(0), []
    names = [f"section_00_{number:04}.wav" for number in range(clips // 9)]
    for machine in (f"machine{number}" for number in range(9)):
        kinds = rng.choice(["source_test_normal", "target_test_normal", "source_test_anomaly"], len(names))
        listing += [(machine,), *((n, f"section_00_{k}_0.wav") for n, k in zip(names, kinds, strict=True))]
        rows = zip(names, rng.random(len(names)).tolist(), strict=True)
        write_table(folder / f"system/anomaly_score_{machine}_section_00_test.csv", rows, ",")
    write_table(folder / "reference.csv", listing, ",")
    return scoring("task2", folder, "reference.csv", "system", "--bootstrap", 1000)


def localization_files(folder: Path, files: int) -> Command:
    rng, header = np.random.default_rng(0), ("frame", "class", "source", "azimuth", "distance", "onscreen")
    for name in ("reference", "system"):
        (folder / name).mkdir(parents=True)
    for number in range(files):
        rows = rng.integers((0, 0, 0, -90, 50, 0), (1, 3, 1, 83, 400, 2), (60, 6))
        rows[:, 0] = np.arange(60) % 50
        for name, shift in (("reference", 0), ("system", 7)):
            rows[:, 3:5] += shift
            (folder / name / f"sample{number:06}.csv").write_text(table_text([header, *rows.tolist()], ","))
    return scoring("task3", folder, "reference", "system", "--edition", "2025")


def event_files(folder: Path, clips: int) -> Command:
    events.write_case(folder, 9, clips)
    return scoring("task4", folder, "truth.tsv", "scores", "--durations", folder / "durations.tsv")


def package(folder: Path, edition: str) -> Command:
    dcasekit.submit(folder / "system", team=team_file(folder), out=folder / "package.zip", edition=edition)
    return ["validate", folder / "package.zip"]


def scene_package(folder: Path, clips: int) -> Command:
    scene_files(folder, clips)
    return package(folder, "2023")


def localization_package(folder: Path, files: int) -> Command:
    """Marked as a demo, which may have any number of files."""
    localization_files(folder, files)
    write_text(folder / "system" / DEMO_FILE, "".join(f"sample{number:06}\n" for number in range(files)))
    return package(folder, "2025")


def event_package(folder: Path, files: int) -> Command:
    """Three runs of 2023, each with its raw scores too."""
    rng, edges = np.random.default_rng(0), (np.arange(events.FRAMES + 1) * events.FRAME_SECONDS).round(3)
    rows = np.column_stack([edges[:-1], edges[1:], rng.random((events.FRAMES, 10)).round(7)])
    write_table(folder / "scores.tsv", [("onset", "offset", *EDITIONS["2023"].classes), *rows.tolist()])
    for name in (f"run{run}{kind}.output" for run in (1, 2, 3) for kind in ("", "_unprocessed")):
        (folder / "system" / name).mkdir(parents=True)
        for number in range(files // 6):
            (folder / "system" / name / f"{number}.tsv").symlink_to(folder / "scores.tsv")
    write_text(
        folder / "system/meta.yaml",
        "system: {description: {input_sampling_rate: 16}, complexity: {total_parameters: 1}}",
    )
    return package(folder, "2023")
