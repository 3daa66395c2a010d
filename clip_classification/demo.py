"""Miniature corpora in each dataset's layout, and a schedule short enough for them."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from clip_classification.editions import ESC50_META, URBANSOUND_META, Corpus
from clip_classification.waveform_networks import M34Res, WordCnn
from common.audio.synthetic import class_sound, write_wav
from common.classification.system import Classifier
from common.data.own_layouts import NOISE_FOLDER, TESTING_LIST, VALIDATION_LIST
from common.data.tables import write_table

_LABELS = ("hum", "buzz", "chime", "whistle")
_WORDS = ("yes", "no", "stop", "bird")
_TAKES, _FOLDS, _RATE = 12, 2, 16_000


def settings(system: Classifier) -> dict[str, Any]:
    narrower: dict[type, dict[str, Any]] = {
        M34Res: {"width": 8, "depths": [1, 1]},
        WordCnn: {"filters": 4, "hidden": [32]},
    }
    return {"training": {"epochs": 20, "batch_size": 8}, "network": narrower.get(type(system.network), {})}


def write_corpus(corpus: Corpus, root: Path) -> None:
    folder = root / corpus.development.name if corpus.development else root
    rng, rows = np.random.default_rng(0), []
    for (kind, label), take in itertools.product(
        enumerate(_WORDS if corpus.name == "speech_commands" else _LABELS), range(_TAKES)
    ):
        row: tuple[object, ...]
        fold, source = take % _FOLDS + 1, kind * _TAKES + take
        if corpus.name.startswith("esc"):
            name = f"{fold}-{source}-A-{kind}.wav"
            path, row = f"audio/{name}", (name, fold, label, source, "True")
        elif corpus.name == "urbansound8k":
            name = f"{source}-{kind}-0-0.wav"
            path, row = f"audio/fold{fold}/{name}", (name, fold, label, source, kind)
        else:
            path = f"{label}/take{take}_nohash_0.wav"
            row = (path, take, label, source, kind)
        write_wav(folder / path, class_sound(4 * kind, 1, _RATE, rng), _RATE)
        rows.append(row)
    if corpus.name.startswith("esc"):
        write_table(folder / ESC50_META, [("filename", "fold", "category", "src_file", "esc10"), *rows], ",")
    elif corpus.name == "urbansound8k":
        write_table(
            folder / URBANSOUND_META, [("slice_file_name", "fold", "class", "fsID", "classID"), *rows], ","
        )
    elif corpus.name == "speech_commands":
        write_wav(folder / NOISE_FOLDER / "hiss.wav", 0.1 * rng.standard_normal((1, 3 * _RATE)), _RATE)
        for name, takes in ((VALIDATION_LIST, (0,)), (TESTING_LIST, (1, 2))):
            write_table(folder / name, [row[:1] for row in rows if row[1] in takes])
