"""Corpora with the real datasets' layouts and numbers of clips. No two clips share features."""

import io
from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np
import soundfile

from common.audio.synthetic import class_sound
from common.data.tables import write_table
from common.data.tau import SCENES, SETUP
from task1_asc.editions import EDITIONS
from task4_sed import parts
from task4_sed.editions import DESED_CLASSES
from task4_sed.output_files import EVENT_HEADER

# Of the 2022 development set's 230,350 clips. The rest are in neither list.
_TRAINING_SHARE, _TEST_SHARE = 0.606, 0.129
_CLIPS_A_PLACE = 450
# DESED's parts, each with its clips in 30,000 and its file of embeddings.
_EVENT_PARTS = {
    parts.SYNTHETIC_TRAIN: (10_000, "synth_train"),
    parts.SYNTHETIC_VALIDATION: (2500, "synth_val"),
    parts.WEAK_REAL: (1500, "weak_train"),
    parts.UNLABELED_REAL: (11_800, "unlabeled_train"),
    parts.STRONG_REAL: (3000, "strong_train"),
    parts.DEV_TEST: (1200, "devtest"),
}


def write_clips(clips: Iterable[tuple[Path, int]], seconds: int, rate: int) -> None:
    """For each path, the sound of its kind, with the clip's number in the last two samples."""
    sounds = [io.BytesIO() for _ in range(10)]
    for kind, sound in enumerate(sounds):
        samples = class_sound(kind, seconds, rate, np.random.default_rng(kind))[0]
        soundfile.write(sound, samples, rate, "PCM_16", format="WAV")
    for number, (path, kind) in enumerate(clips):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sounds[kind].getvalue()[:-4] + number.to_bytes(4, "little"))


def write_scenes(root: Path, clips: int) -> None:
    """Task 1 of 2023, with an evaluation set as large as the test list."""
    edition, rng, rows = EDITIONS["2023"], np.random.default_rng(0), []
    development, evaluation = root / edition.development.name, root / edition.evaluation.name
    for number in range(clips):
        label, place = SCENES[number % 10], f"city-{number // (10 * _CLIPS_A_PLACE) * 10 + number % 10}"
        device = edition.devices[number % 9]
        rows.append((f"audio/{label}-{place}-{number}-{device}.wav", label, place, device))
    header, train, test = (
        ("filename", "scene_label", "identifier", "source_label"),
        round(_TRAINING_SHARE * clips),
        round(_TEST_SHARE * clips),
    )
    write_table(development / "meta.csv", [header, *rows])
    for part, own in (("train", rows[:train]), ("evaluate", rows[train : train + test])):
        write_table(development / SETUP / f"fold1_{part}.csv", [row[:2] for row in (header, *own)])
    unlabelled = [f"audio/{number}.wav" for number in range(test)]
    write_table(evaluation / SETUP / "fold1_test.csv", [header[:1], *zip(unlabelled)])
    paths = [development / row[0] for row in rows] + [evaluation / name for name in unlabelled]
    # A fifth sound like the next scene, so that there are errors to report.
    kinds = (np.arange(len(paths)) + (rng.random(len(paths)) < 0.2)) % 10
    write_clips(zip(paths, kinds.tolist(), strict=True), 1, edition.sample_rate)


def write_soundscapes(root: Path, clips: int) -> None:
    """DESED of 2023, and `embeddings/` as DESED_task stores them, but constant: real ones take 45 GB."""
    rng, files = np.random.default_rng(0), []
    for part, (share, stored) in _EVENT_PARTS.items():
        names = [f"{part.name}_{number}.wav" for number in range(share * clips // 30_000)]
        files += [(root / part.audio / name, number % 10) for number, name in enumerate(names)]
        if part.pool == parts.UNLABELED:
            rows = [("filename",), *zip(names)]
        elif part.pool == parts.WEAK:
            rows = [("filename", "event_labels"), *((n, DESED_CLASSES[k % 10]) for k, n in enumerate(names))]
        else:
            rows = [EVENT_HEADER] + [
                (name, onset, offset, DESED_CLASSES[(number + event) % 10])
                for number, name in enumerate(names)
                for event, (onset, offset) in enumerate(np.sort(rng.choice(10_000, (4, 2), False)) / 1000)
            ]
        write_table(root / part.table, rows)
        (root / "embeddings").mkdir(exist_ok=True)
        with h5py.File(root / "embeddings" / f"{stored}.hdf5", "w") as file:
            file["filenames"] = [name.removesuffix(".wav") for name in names]
            file.create_dataset("frame_embeddings", (len(names), 768, 496), "f4", fillvalue=0.1)
    write_clips(files, 10, 16_000)
