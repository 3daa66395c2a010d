"""Decoding audio. Signals are float32 arrays of shape (channels, samples)."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from common.errors import DcaseError

# A whole recording in memory: 69 minutes of 48 kHz stereo.
MAX_SAMPLES = 400_000_000
_BLOCK_FRAMES = 1 << 18
_MOST_CHANNELS = 64
_SHORT_DATA_CHUNK = re.compile(r"^\s*(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
# Programs that write to a pipe cannot know the size and claim about 2 or 4 GiB.
_UNKNOWN_SIZE = 0x7FFF0000


@dataclass(frozen=True, slots=True)
class AudioInfo:
    frames: int
    rate: int
    channels: int

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


def probe(path: Path, *, thorough: bool = False) -> AudioInfo:
    """Check the header; `thorough` also decodes the file if its format can hide damage or NaN."""
    with _opened(path) as sound:
        if thorough and not (sound.format in ("WAV", "WAVEX") and sound.subtype.startswith("PCM")):
            for start in range(0, sound.frames, _BLOCK_FRAMES):
                _read(sound, min(_BLOCK_FRAMES, sound.frames - start), path)
        return AudioInfo(sound.frames, sound.samplerate, sound.channels)


def load(path: Path, start: int = 0, frames: int | None = None) -> tuple[np.ndarray, int]:
    """The signal and its rate; `start` and `frames` count at that rate."""
    with _opened(path) as sound:
        frames = sound.frames - start if frames is None else min(frames, sound.frames - start)
        if frames * sound.channels > MAX_SAMPLES:
            raise DcaseError(f"{path}: more than {MAX_SAMPLES:,} samples; cut it into shorter files")
        if start:
            sound.seek(start)
        return _read(sound, frames, path).T, sound.samplerate


def blocks(path: Path) -> Iterator[np.ndarray]:
    """A signal of any length, piece by piece."""
    with _opened(path) as sound:
        for start in range(0, sound.frames, _BLOCK_FRAMES):
            yield _read(sound, min(_BLOCK_FRAMES, sound.frames - start), path).T


def as_signal(samples: np.ndarray, *, may_be_short: bool = False) -> np.ndarray:
    """A caller's array, (samples,) or (channels, samples), checked and in the toolkit's form.

    More channels than samples are taken for swapped axes, unless it `may_be_short`, as a stream's block is.
    """
    signal = np.atleast_2d(samples)
    if signal.dtype.kind != "f":
        raise DcaseError(f"samples must be floats between -1 and 1, not {signal.dtype}")
    if signal.ndim > 2 or not 0 < len(signal) <= max(signal.shape[1], _MOST_CHANNELS * may_be_short):
        raise DcaseError(f"expected shape (samples,) or (channels, samples), got {np.shape(samples)}")
    if not np.isfinite(signal).all():
        raise DcaseError("the samples hold NaN or infinite values")
    return signal.astype(np.float32, copy=False)


def to_mono(signal: np.ndarray) -> np.ndarray:
    """The mean of the channels, shape (samples,)."""
    if len(signal) == 1:
        return signal[0]
    # Row by row: a reduction across interleaved channels is many times slower.
    total = signal[0] + signal[1]
    for channel in signal[2:]:
        total += channel
    total /= len(signal)
    return total


def resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    """One channel at `new_rate`, contiguous in memory."""
    samples = np.ascontiguousarray(samples)
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(path) as sound:
            _check_length(sound, path)
            yield sound
    except soundfile.LibsndfileError as error:
        if not path.exists():
            raise DcaseError(f"{path}: no such file") from None
        cause = error.error_string.rstrip(".") if path.stat().st_size else "the file is empty"
        raise DcaseError(f"{path}: cannot be read as audio ({cause})") from None


def _check_length(sound: soundfile.SoundFile, path: Path) -> None:
    # libsndfile reads a cut file without complaint and only notes it in its log.
    log = sound.extra_info
    if short := _SHORT_DATA_CHUNK.search(log):
        promised, present = int(short[1]), int(short[2])
        if present + 8 < promised < _UNKNOWN_SIZE:
            raise DcaseError(f"{path}: truncated ({present:,} of {promised:,} bytes of audio)")
    if sound.format == "OGG" and (sound.frames > 1 << 60 or "lacks an end-of-stream" in log):
        raise DcaseError(f"{path}: truncated (the Ogg stream has no end)")
    if sound.frames == 0:
        raise DcaseError(f"{path}: holds no samples")


def _read(sound: soundfile.SoundFile, frames: int, path: Path) -> np.ndarray:
    samples = sound.read(frames, dtype="float32", always_2d=True)
    # An MP3's length is an estimate.
    if len(samples) < frames and sound.format != "MP3":
        raise DcaseError(f"{path}: truncated (the audio ends before its header says)")
    if sound.subtype in ("FLOAT", "DOUBLE") and not np.isfinite(samples).all():
        raise DcaseError(f"{path}: holds NaN or infinite samples")
    return samples
