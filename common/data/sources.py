"""Folders of isolated sounds and backgrounds, from which corpora are synthesised."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import model_validator

from common.audio.finding import expand
from common.audio.reading import load, resample, to_mono
from common.data.clips import TEST, TRAIN, VALIDATION, Clip
from common.data.own_layouts import own_clips, table_clips
from common.data.splits import set_aside
from common.data.survey import survey
from common.data.tables import write_table
from common.errors import DcaseError, some
from common.settings import Settings

_ESC_NAME = re.compile(r"\d-(\d+)-[A-Z](-\d+)?")
_LEVEL_SECONDS = 0.01
_FADE_SECONDS = 0.005
# Frames this far below the loudest, in dB, are not part of a sound.
_SILENCE = 40
_LONGEST_SOUND_FILE = 600


class Ranges(Settings):
    """Settings in which each pair is a range to draw from."""

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        if falling := [key for key, value in self if isinstance(value, tuple) and value[0] > value[1]]:
            raise ValueError(f"{falling[0]} is [lowest, highest]")
        return self


def labelled_sources(folder: Path) -> list[Clip]:
    """By a meta.csv, by one folder a class, or by names such as `cough012.wav`."""
    paths = expand([folder])
    if (folder / "meta.csv").exists() or any(path.parent != folder for path in paths):
        return _checked(own_clips(folder))
    return _checked([Clip(path.name, path, path.stem.rstrip("0123456789_- ") or path.stem) for path in paths])


def unlabelled_sources(folder: Path) -> list[Clip]:
    if (folder / "meta.csv").exists():
        return _checked(table_clips(folder / "meta.csv", labelled=False))
    base = folder if folder.is_dir() else folder.parent
    return _checked([Clip(path.relative_to(base).as_posix(), path) for path in expand([folder])])


def split_sources(sources: Sequence[Clip], share: float, seed: int, folder: Path) -> dict[str, list[Clip]]:
    """Training, validation and test sources, the last two with `share` each. No recording is in two."""
    if sources[0].split:
        splits = {name: [c for c in sources if c.split == name] for name in (TRAIN, VALIDATION, TEST)}
    else:
        rest, test = set_aside(sources, share, seed)
        train, validation = set_aside(rest, share / (1 - share), seed)
        splits = {TRAIN: train, VALIDATION: validation, TEST: test}
    labels = {clip.label for clip in sources}
    if few := {label for part in splits.values() for label in labels - {clip.label for clip in part}}:
        kind = f" of {some(sorted(few))}" if any(few) else ""
        raise DcaseError(f"{folder}: training, validation and test each need their own recordings{kind}")
    return splits


def write_sources(out: Path, *splits: Mapping[str, Sequence[Clip]]) -> None:
    """Note which split each recording went into."""
    rows = [(c.id, c.label, name) for each in splits for name, clips in each.items() for c in clips]
    write_table(out / "sources.tsv", [("filename", "event_label", "split"), *rows])


def looped(samples: np.ndarray, first: int, length: int) -> np.ndarray:
    """Played forth and back, so that nothing clicks where it repeats."""
    return np.pad(samples, (0, max(0, first + length - len(samples))), "symmetric")[first:][:length]


def read_source(clip: Clip, rate: int, seconds: float, start: float = 0) -> np.ndarray:
    """Up to `seconds` of mono samples at `rate`."""
    signal, own_rate = load(clip.path, round(start * clip.info.rate), round(seconds * clip.info.rate))
    return resample(to_mono(signal), own_rate, rate)


def read_sound(clip: Clip, rate: int, seconds: float) -> np.ndarray:
    """An isolated sound: the loudest `seconds` of the file, without the silence at both ends."""
    samples, length = read_source(clip, rate, _LONGEST_SOUND_FILE), round(seconds * rate)
    if not samples.any():
        raise DcaseError(f"{clip.path}: is silent")
    samples = trimmed(samples, rate)
    if len(samples) <= length:
        return samples
    energy = np.cumsum(np.square(samples), dtype=np.float64)
    return trimmed(samples[(energy[length:] - energy[:-length]).argmax() :][:length], rate)


def trimmed(samples: np.ndarray, rate: int) -> np.ndarray:
    """Without the silence at both ends."""
    spans = sounding_spans(samples, rate, math.inf)
    return samples[spans[0][0] : spans[0][1]]


def faded(sound: np.ndarray, rate: int) -> np.ndarray:
    ramp = np.minimum(np.arange(1, len(sound) + 1, dtype=np.float32) / (_FADE_SECONDS * rate), 1)
    return sound * ramp * ramp[::-1]


def sounding_spans(samples: np.ndarray, rate: int, pause: float) -> list[tuple[int, int]]:
    """The first and past-the-last sample of each stretch between silences of over `pause` seconds."""
    loud, size = np.flatnonzero(_loud_frames(samples, rate)[1]), round(_LEVEL_SECONDS * rate)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) * _LEVEL_SECONDS > pause) + 1)
    return [(int(run[0]) * size, min(int(run[-1] + 1) * size, len(samples))) for run in runs]


def at_level(samples: np.ndarray, rate: int, decibels: float) -> np.ndarray:
    """Scaled so that its frames with sound have this RMS, relative to full scale."""
    powers, loud = _loud_frames(samples, rate)
    return samples * np.float32(10 ** (decibels / 20) / max(np.sqrt(powers[loud].mean()), 1e-9))


def below_full_scale(signal: np.ndarray) -> np.ndarray:
    return signal / max(1, np.abs(signal).max() / 0.99)


def _loud_frames(samples: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    size = round(_LEVEL_SECONDS * rate)
    powers = np.square(np.pad(samples, (0, -len(samples) % size))).reshape(-1, size).mean(axis=1)
    return powers, powers >= powers.max() * 10 ** (-_SILENCE / 10)


def _checked(clips: Sequence[Clip]) -> list[Clip]:
    """ESC's clips are takes from longer recordings, which their names tell."""
    takes = [_ESC_NAME.fullmatch(clip.path.stem) for clip in clips]
    return survey(
        [replace(c, group=c.group or take[1]) if take else c for c, take in zip(clips, takes, strict=True)]
    )
