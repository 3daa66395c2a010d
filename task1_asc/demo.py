"""A miniature corpus in the official layout, and a schedule short enough for it."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from common.audio.synthetic import class_sound, write_wav
from common.data.tables import write_table
from common.data.tau import SETUP
from task1_asc.editions import SceneEdition
from task1_asc.settings import SUBSETS, SceneClassifier

_TRAINING_PLACES, _TEST_PLACES, _EVALUATION_CLIPS = 4, 2, 12


def settings(system: SceneClassifier) -> dict[str, Any]:
    """The layers and input stay as they are. So few steps need no dropout, and quick statistics."""
    network = {key: 0 for key in system.network.plain() if key.endswith("dropout")} | {"momentum": 0.7}
    network |= {"epochs": 10} if "epochs" in system.network.plain() else {}
    tuning = {"epochs": min(system.device_tuning.epochs, 2)}
    return {
        "training": {"epochs": 10, "batch_size": 10, "learning_rate": 0.003},
        "network": network,
        "device_tuning": tuning,
    }


def write_corpus(edition: SceneEdition, root: Path, seconds: float = 10) -> None:
    assert edition.development and edition.evaluation
    seconds, rng = min(seconds, edition.duration), np.random.default_rng(min(edition.year, 2022))

    def record(path: Path, kind: int) -> None:
        write_wav(
            path, class_sound(kind, seconds, edition.sample_rate, rng, edition.channels), edition.sample_rate
        )

    folder, devices = (
        root / edition.development.name,
        itertools.cycle(edition.devices[: 3 if edition.year >= 2022 else None] or "a"),
    )
    train, test = list[tuple[str, ...]](), list[tuple[str, ...]]()
    for place, (kind, label) in itertools.product(
        range(_TRAINING_PLACES + _TEST_PLACES), enumerate(edition.labels)
    ):
        device, location = next(devices), f"demo-{place * len(edition.labels) + kind}"
        name = f"audio/{label}-{location}-0-{device}.wav"
        record(folder / name, kind)
        (train if place < _TRAINING_PLACES else test).append((name, label, location, device))
    header = ("filename", "scene_label", "identifier", "source_label")
    write_table(folder / "meta.csv", [header, *train, *test])
    for part, rows, width in (("train", train, 2), ("evaluate", test, 2), ("test", test, 1)):
        write_table(folder / SETUP / f"fold1_{part}.csv", [row[:width] for row in (header, *rows)])
    for step, subset in enumerate(SUBSETS[:-1] if edition.year >= 2022 else (), 2):
        write_table(folder / f"split{subset}.csv", [row[:2] for row in (header, *train[: 5 * step + 5])])

    folder = root / edition.evaluation.name
    names = [f"audio/{number}.wav" for number in range(_EVALUATION_CLIPS)]
    for number, name in enumerate(names):
        record(folder / name, number % len(edition.labels))
    listing = "test.csv" if edition.year == 2019 else "fold1_test.csv"
    write_table(
        folder / SETUP / listing,
        [
            row[: 1 + (edition.year == 2025)]
            for row in [("filename", "device_id"), *zip(names, itertools.cycle(("a", "unknown")))]
        ],
    )
