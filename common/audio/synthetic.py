"""Sounds made in code, for the demos: each class has a timbre and a pulse of its own."""

from pathlib import Path

import numpy as np
import soundfile

from common.files import publish


def class_sound(
    kind: float, seconds: float, rate: int, rng: np.random.Generator, channels: int = 1
) -> np.ndarray:
    """A pulsing chord over noise, shape (channels, samples). Kinds 0 to 15 differ in pitch and pace."""
    time = np.arange(round(seconds * rate), dtype=np.float32) / rate
    pitch = 180 * 1.25**kind * rng.uniform(0.96, 1.04)
    pace = (2 + kind % 4) * rng.uniform(0.9, 1.1)
    chord = np.sin(2 * np.pi * pitch * time) + 0.4 * np.sin(2 * np.pi * 1.5 * pitch * time)
    pulse = 0.6 + 0.4 * np.sin(2 * np.pi * pace * time + rng.uniform(0, 2 * np.pi))
    levels = rng.uniform(0.03, 0.2, (channels, 1)).astype(np.float32)
    return levels * chord * pulse + rng.uniform(0.01, 0.05) * rng.standard_normal(
        (channels, len(time)), np.float32
    )


def write_wav(path: Path, signal: np.ndarray, rate: int) -> None:
    with publish(path, durable=False) as stream:
        soundfile.write(stream, signal.T, rate, "PCM_16", format="WAV")
