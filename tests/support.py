import io
import zipfile
from typing import NamedTuple

import numpy as np

from common.audio.synthetic import class_sound, write_wav

TINY_SCENES = {
    "duration": 0.5,
    "network.width": 4,
    "network.time_pools": [2, 2, 2],
    "training.epochs": 2,
    "training.batch_size": 8,
}
TINY_CNN = {
    "network.width": 4,
    "network.temporal_width": 8,
    "network.temporal_blocks": 0,
    "training.epochs": 2,
}

TEAM = """\
affiliation: {abbreviation: NO, institute: Test Institute, location: Nowhere}
authors:
  - {firstname: First, lastname: Author, email: first@example.org}
  - {firstname: Second, lastname: de Łópez_Jr., email: second@example.org, corresponding: true}
"""


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def as_words(settings):
    return ["--set", *(f"{key}={value}" for key, value in settings.items())]


def write_classes(folder, labels=("low", "high"), takes=6, seconds=0.5, rate=16_000):
    rng = np.random.default_rng(0)
    for kind, label in enumerate(labels):
        for take in range(takes):
            write_wav(folder / label / f"{take}.wav", class_sound(5 * kind, seconds, rate, rng), rate)
    return folder


def noise(samples, channels=1, seed=0):
    return (0.1 * np.random.default_rng(seed).standard_normal((channels, samples))).astype(np.float32)


TINY_DETECTOR = {
    "duration": 1,
    "embeddings.kind": "none",
    "features.n_mels": 16,
    "features.n_fft": 512,
    "features.hop_length": 512,
    "network.channels": [4, 4],
    "network.time_pools": [2],
    "network.gru_units": 4,
    "network.gru_layers": 1,
    "training.epochs": 2,
    "training.steps": 2,
    "training.batch_size": 10,
    "training.xla": False,
}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


TINY_LOCALIZER = {
    "features.n_mels": 8,
    "duration": 1,
    "training.epochs": 1,
    "training.batch_size": 4,
    "training.xla": False,
}
TINY_SELDNET = TINY_LOCALIZER | {"network": {"filters": 2, "gru_units": 4, "band_pools": [4], "heads": 2}}
TINY_CONFORMER = TINY_LOCALIZER | {"network": {"widths": [2, 2], "size": 4, "blocks": 1, "heads": 1}}
