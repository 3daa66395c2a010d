"""The front ends that `dcase features` knows by name."""

from collections.abc import Mapping
from typing import Any

from common.errors import choose
from common.features.settings import Beats, FrontEnd, Gammatone, LogMel, Spatial, Yamnet
from common.settings import changed

_FLOAT32_EPSILON, _FLOAT64_EPSILON = 2.0**-23, 2.0**-52
# So that one set of keys serves every kind of spectrogram.
_GAMMATONE_KEYS = {"n_mels": "n_bands", "n_fft": "win_length"}

_checked: dict[str, FrontEnd] = {}


def front_end(kind: str, changes: Mapping[str, Any]) -> FrontEnd:
    """A preset with changes. Checking them would be a fifth of a short clip's time, so it is done once."""
    if (key := repr((kind, changes))) not in _checked:
        _checked[key] = _changed_preset(kind, changes)
    return _checked[key]


def _changed_preset(kind: str, changes: Mapping[str, Any]) -> FrontEnd:
    preset = choose("kind of features", kind, PRESETS)
    if isinstance(preset, Gammatone):
        renamed = {_GAMMATONE_KEYS[key]: value for key, value in changes.items() if key in _GAMMATONE_KEYS}
        changes = renamed | {key: value for key, value in changes.items() if key not in _GAMMATONE_KEYS}
    return changed(preset, changes, f"{kind} settings")


def scene_mel(rate: int, **changes: object) -> LogMel:
    """40 ms frames every 20 ms and 64 bands, as in the scene papers."""
    frames = {"sample_rate": rate, "win_length": rate // 25, "hop_length": rate // 50, "n_mels": 64}
    return LogMel.model_validate(frames | changes)


def task1_2019_mel(rate: int) -> LogMel:
    return scene_mel(
        rate,
        window="hamming",
        framing="reflected",
        power=1,
        n_mels=40,
        area_norm=False,
        log="ln",
        offset=_FLOAT64_EPSILON,
        floor=_FLOAT64_EPSILON,
    )


KALDI_MEL = LogMel(
    sample_rate=16_000,
    n_fft=512,
    win_length=400,
    hop_length=160,
    window="povey",
    framing="kaldi",
    fmin=20,
    mel_scale="kaldi",
    area_norm=False,
    log="ln",
    floor=_FLOAT32_EPSILON,
)

PRESETS: dict[str, FrontEnd] = {
    "log-mel": LogMel(),
    "lrd": LogMel(channels="lrd"),
    "hp": LogMel(channels="hp"),
    "hpm": LogMel(channels="hpm"),
    "hpd": LogMel(channels="hpd"),
    "hplr": LogMel(channels="hplr"),
    "gammatone": Gammatone(),
    "intensity": Spatial(),
    "gcc": Spatial(cue="gcc"),
    "salsa-lite": Spatial(cue="salsa-lite", top_db=None),
    "yamnet": Yamnet(),
    "beats": Beats(),
    "log-mel-task1-2019": task1_2019_mel(48_000),
    "log-mel-task1-2024": LogMel(
        sample_rate=32_000,
        n_fft=4096,
        win_length=3072,
        hop_length=500,
        framing="reflected",
        n_mels=256,
        mel_scale="htk",
        area_norm=False,
        log="ln",
        offset=1e-5,
    ),
    "log-mel-task2": LogMel(n_fft=1024, floor=_FLOAT64_EPSILON),
    "log-mel-task3": LogMel(
        channels="each", sample_rate=24_000, n_fft=1024, win_length=960, hop_length=480, n_mels=64, top_db=80
    ),
    "log-mel-task4": LogMel(
        sample_rate=16_000,
        hop_length=256,
        window="hamming-symmetric",
        framing="reflected",
        power=1,
        mel_scale="htk",
        area_norm=False,
        floor=1e-5,
        clamp=(-50, 80),
    ),
    "log-mel-kaldi": KALDI_MEL,
}
