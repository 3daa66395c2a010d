"""A miniature corpus in the official layout, and systems small enough for it."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from common.audio.synthetic import class_sound
from task3_seld.arrays import RATE
from task3_seld.editions import SeldEdition
from task3_seld.row_forms import REFERENCE_FORMS
from task3_seld.scenes import Recipe, scene
from task3_seld.settings import Conformer, Localizer
from task3_seld.synthesis import write_scenes

_EVALUATION_CLIPS = 3


def settings(system: Localizer) -> dict[str, Any]:
    network: dict[str, Any] = {"filters": 8, "gru_units": 32, "band_pools": [2, 2]}
    if isinstance(system.network, Conformer):
        network = {"widths": [16, 16], "size": 48, "blocks": 1}
    return {
        "features.n_mels": 24,
        "duration": 1,
        "network": network | {"momentum": 0.8},
        "augmentation": {"band_shift": 0, "masks": 0},
        "training": {"epochs": 12, "batch_size": 16, "learning_rate": 0.01},
    }


def write_corpus(edition: SeldEdition, root: Path, scenes: int = 6, seconds: float = 10) -> None:
    """`scenes` to each of six rooms. An empty folder of synthetic scenes would be fetched, so it gets two."""
    assert edition.development
    recipe = Recipe.model_validate(
        {
            "format": edition.format,
            "duration": seconds,
            "pause": (0.1, 1),
            "speed": 0,
            "rt60": (0.2, 0.3),
            "snr": (15, 30),
        }
    )
    make, form = (
        partial(scene, partial(_sound, len(edition.classes)), None, recipe),
        REFERENCE_FORMS[edition.year][0],
    )

    def write(names: list[str], seed: int, audio: Path, metadata: Path | None) -> None:
        write_scenes({name: [seed, n] for n, name in enumerate(names)}, make, audio, metadata, form)

    folder = root / edition.development.name
    names = [_name(edition.year, room, mix) for room in range(1, 7) for mix in range(1, scenes + 1)]
    write(names, 0, folder / f"{edition.format}_dev", folder / "metadata_dev")
    names = [
        f"sample{n:05}" if edition.year == 2025 else f"mix{n:03}" for n in range(1, _EVALUATION_CLIPS + 1)
    ]
    write(
        names,
        1,
        folder / f"{edition.format}_eval",
        folder / "metadata_eval" if edition.year == 2020 else None,
    )
    if edition.synthetic:
        folder = root / edition.synthetic.name
        write(["fold1_room1_mix001", "fold2_room1_mix001"], 2, folder / edition.format, folder / "metadata")


def _name(year: int, room: int, mix: int) -> str:
    if year == 2020:
        return f"fold{room}_room1_mix{mix:03}_ov2"
    start = "dev-test-tau/fold4" if room == 1 else "dev-train-tau/fold3"
    return f"{start}_room{room}_mix{mix:03}" + "_deg000_start0000" * (year == 2025)


def _sound(classes: int, rng: np.random.Generator) -> tuple[int, np.ndarray]:
    kind = int(rng.integers(classes))
    return kind, class_sound(kind, rng.uniform(0.5, 1.5), RATE, rng)[0].astype(np.float32)
