"""Audio as the matcher takes it: mono at 16 kHz, whole or as a stream of blocks."""

from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path

import numpy as np
import soxr

from common.audio.reading import as_signal, blocks, load, probe, resample, to_mono
from common.errors import DcaseError, choose
from osr_fsl.salience import RATE

LONGEST_RECORDING_SECONDS = 120
ENCODINGS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}
_BLOCK_BYTES = 1 << 16


def read_recording(path: Path) -> np.ndarray:
    require_short(probe(path).seconds, path)
    signal, rate = load(path)
    return resample(to_mono(signal), rate, RATE)


def require_short(seconds: float, source: object) -> None:
    if seconds > LONGEST_RECORDING_SECONDS:
        raise DcaseError(
            f"{source}: lasts {seconds:.0f} s; cut it to the sound, at most {LONGEST_RECORDING_SECONDS} s"
        )


def file_stream(path: Path) -> Iterator[np.ndarray]:
    return array_stream(blocks(path), probe(path).rate)


def array_stream(arrays: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    """From float blocks, (samples,) or (channels, samples)."""
    if not 4000 <= rate <= 768_000:
        raise DcaseError(f"a rate of {rate} Hz is not from 4,000 to 768,000")
    resampler = soxr.ResampleStream(rate, RATE, 1)
    for array in arrays:
        if np.size(array):
            yield resampler.resample_chunk(np.ascontiguousarray(to_mono(as_signal(array, may_be_short=True))))
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def raw_arrays(stream: BufferedIOBase, encoding: str, channels: int) -> Iterator[np.ndarray]:
    """Interleaved samples as (channels, samples), as soon as they arrive."""
    kind, waiting = np.dtype(choose("encoding", encoding, ENCODINGS)), stream.read(4)
    if waiting in (b"RIFF", b"fLaC", b"OggS"):
        raise DcaseError("the input has a file's header; send raw samples (arecord -t raw), or name the file")
    if not waiting:
        raise DcaseError("no samples came on standard input")
    scale = np.float32(1 if kind.kind == "f" else 2.0 ** (1 - 8 * kind.itemsize))
    while arrived := stream.read1(_BLOCK_BYTES):
        waiting += arrived
        whole = len(waiting) - len(waiting) % (kind.itemsize * channels)
        yield np.frombuffer(waiting[:whole], kind).reshape(-1, channels).T.astype(np.float32) * scale
        waiting = waiting[whole:]
