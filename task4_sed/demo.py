"""A miniature corpus in the official layout, and a system small enough for it."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.audio.reading import AudioInfo
from common.audio.synthetic import class_sound, write_wav
from common.data.clips import EVALUATION, Clip
from common.data.tables import write_table
from task4_sed.editions import DESED_CLASSES, MAESTRO_CLASSES, EventEdition
from task4_sed.parts import MAESTRO, MAESTRO_ORIGINALS, UNLABELED, Part
from task4_sed.settings import Detector
from task4_sed.synthesis import Bank, Recipe, soundscape, write_part

_RATE = 16_000
_CLIPS = {
    "synthetic": 40,
    "strong": 8,
    "weak": 20,
    "unlabeled": 8,
    "synthetic-validation": 16,
    "dev-test": 20,
    "public": 8,
}
_EVALUATION_CLIPS = 6
_RECORDINGS = ("city_center_00", "city_center_01", "city_center_02", "city_center_05", "metro_station_01")
_TAKES = 8


def settings(system: Detector) -> dict[str, Any]:
    """No pretrained model, a coarser input, and few narrow layers."""
    return {
        "embeddings.kind": "none",
        "features": {"n_mels": 48, "n_fft": 1024, "hop_length": 1024},
        "network": {
            "channels": [8, 16, 16],
            "time_pools": [1],
            "gru_units": 24,
            "gru_layers": 1,
            "hta_blocks": min(system.network.hta_blocks, 2),
            "momentum": 0.7,
        },
        "losses.teacher_decay": 0.9,
        "training": {"epochs": 6, "steps": 50, "batch_size": 10, "learning_rate": 0.02},
    }


def write_corpus(edition: EventEdition, root: Path, seconds: float = 10) -> None:
    recipe, bank = Recipe(duration=seconds, events=(2, 5)), tone_bank(DESED_CLASSES, 0, seconds)
    parts = [part for part in edition.parts if part.pool != MAESTRO]
    for number, part in enumerate(parts):
        write_part(
            root, part, [f"{part.name}_{n}.wav" for n in range(_CLIPS[part.name])], bank, recipe, [number]
        )
    if edition.evaluation:
        part = Part(EVALUATION, UNLABELED, EVALUATION, audio=f"audio/{edition.evaluation.name}")
        write_part(root, part, [f"{n}.wav" for n in range(_EVALUATION_CLIPS)], bank, recipe, [len(parts)])
    if MAESTRO_CLASSES[0] in edition.classes:
        _write_maestro(root / MAESTRO_ORIGINALS)


def _write_maestro(folder: Path) -> None:
    recipe = Recipe(duration=22.5, events=(20, 30))
    bank = tone_bank(MAESTRO_CLASSES, len(DESED_CLASSES), recipe.duration)
    for number, name in enumerate(_RECORDINGS):
        samples, events = soundscape(bank, recipe, np.random.default_rng(number))
        scene = name.rpartition("_")[0]
        write_wav(folder / "development_audio" / scene / f"{name}.wav", samples[None], _RATE)
        # A soft label is here the share of its second that the event fills.
        rows = [
            (
                second,
                second + 1,
                event.label,
                round(min(event.offset, second + 1) - max(event.onset, second), 3),
            )
            for event in events
            for second in range(int(event.onset), int(np.ceil(event.offset)))
        ]
        write_table(folder / "development_annotation" / f"soft_labels_{scene}" / f"{name}.txt", sorted(rows))


def tone_bank(classes: Sequence[str], first_kind: int, seconds: float) -> Bank:
    """Tones for events, a pitch a class, and noise for a background."""

    @functools.cache
    def read(source: Clip, start: float) -> np.ndarray:
        if not source.label:
            return np.random.default_rng(0).standard_normal(source.info.frames, np.float32)
        kind = first_kind + classes.index(source.label)
        rng = np.random.default_rng([kind, int(source.id)])
        # MAESTRO's pitches lie between DESED's.
        place = 1.5 * kind if kind < len(DESED_CLASSES) else 0.85 * (kind - len(DESED_CLASSES)) + 0.6
        return class_sound(place, rng.uniform(0.05, 0.2) * min(seconds, 10), _RATE, rng)[0].astype(np.float32)

    events = {label: [Clip(str(take), Path(), label) for take in range(_TAKES)] for label in classes}
    return Bank(events, [Clip("noise", Path(), audio=AudioInfo(round(seconds * _RATE), _RATE, 1))], read)
