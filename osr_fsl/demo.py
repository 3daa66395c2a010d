"""A miniature corpus of tunes and noises in simulated rooms, and a protocol short enough for it."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from common.audio.synthetic import class_sound
from common.task import Edition
from osr_fsl.editions import PATTERNS, UNWANTED
from osr_fsl.salience import RATE
from osr_fsl.synthesis import Recipe, write_classes
from osr_fsl.systems import Matcher, System

_PATTERNS, _UNWANTED_CLASSES, _CLIPS = 6, 4, 8
_NOTES, _NOTE_SECONDS = 8, 0.3


def settings(system: System) -> dict[str, Any]:
    if isinstance(system, Matcher):
        return {}
    quick = {"epochs": 40, "momentum": 0.7} if "epochs" in system.network.plain() else {}
    return {"episodes": {"shots": [2], "sets": ["full"], "repeats": 1, "folds": 2}, "network": quick}


def write_corpus(edition: Edition, root: Path) -> None:
    patterns = {f"pattern_{kind + 1:02}": partial(_tune_take, kind) for kind in range(_PATTERNS)}
    unwanted = {f"noise_{kind + 1}": partial(_noise, kind) for kind in range(_UNWANTED_CLASSES)}
    folder = root / edition.name if edition.development else root
    write_classes(folder, {PATTERNS: patterns, UNWANTED: unwanted}, Recipe(clips=_CLIPS), seed=0)


def tune(kind: int) -> np.ndarray:
    """Struck notes, the same for a kind every time."""
    time = np.arange(round(_NOTE_SECONDS * RATE), dtype=np.float32) / RATE
    pitches = 440 * 2 ** (np.random.default_rng(kind).integers(30, size=(_NOTES, 1)) / 12)
    return (
        (np.sin(2 * np.pi * pitches * time) + np.sin(4 * np.pi * pitches * time) / 3) * np.exp(-6 * time)
    ).ravel()


def _tune_take(kind: int, number: int) -> np.ndarray:
    return tune(kind)


def _noise(kind: int, number: int) -> np.ndarray:
    return class_sound(3 * kind, 2, RATE, np.random.default_rng([kind, number]))[0]
