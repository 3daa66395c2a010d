"""Finding enrolled sounds in a stream of audio, in constant memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from common.console import warn
from common.features.mel import log_mel
from osr_fsl.matcher import Recogniser
from osr_fsl.protocol import ACCEPTED
from osr_fsl.salience import FRAME_SECONDS, MEL, RATE, noise_floor, salience, smoothed
from osr_fsl.templates import LONGEST_FRAMES

_BLOCK_FRAMES = 8
_FLOOR_FRAMES = 96
# A match is reported once nothing better has come for this long.
_PATIENCE_FRAMES = 8
_WORTH_WAITING = 0.02
_SAME_START_SECONDS, _SECONDS_BETWEEN_REPORTS = 0.25, 3
_DEAD_SECONDS = 10
_UNPADDED = MEL.model_copy(update={"framing": "unpadded"})


@dataclass(frozen=True)
class Detection:
    """Times are seconds from the start of the stream. A `score` is from 0.5, the threshold, to 1."""

    onset: float
    offset: float
    label: str
    score: float


def listen(stream: Iterable[np.ndarray], names: Sequence[str], recogniser: Recogniser) -> Iterator[Detection]:
    """Each sound, a second or so after enough of it was heard. One that goes on is reported again."""
    pending, reported = dict[str, tuple[int, Detection]](), dict[str, Detection]()
    for end, picture in _pictures(stream):
        scores = recogniser.latest(picture, _BLOCK_FRAMES)
        for row, shot in np.argwhere(scores >= ACCEPTED).tolist():
            later, name = _BLOCK_FRAMES - 1 - row, names[shot]
            spans = recogniser.heard_frames(shot, picture[: len(picture) - later])
            onset, offset = (round(max(0, end - later - back) * FRAME_SECONDS, 3) for back in spans)
            found = Detection(onset, offset, name, float(scores[row, shot]))
            if (last := reported.get(name)) and onset < max(
                last.offset, last.onset + _SECONDS_BETWEEN_REPORTS
            ):
                # More of the same. A later start does not prolong it, or an alarm would be told once.
                if onset < last.onset + _SAME_START_SECONDS:
                    reported[name] = replace(last, offset=max(offset, last.offset))
                continue
            since, earlier = pending.get(name, (end - later, found))
            if found.score >= earlier.score + _WORTH_WAITING:
                since = end - later
            pending[name] = (
                since,
                Detection(
                    min(onset, earlier.onset),
                    max(offset, earlier.offset),
                    name,
                    max(found.score, earlier.score),
                ),
            )
        for name in [name for name, (frame, _) in pending.items() if end - frame >= _PATIENCE_FRAMES]:
            reported[name] = pending.pop(name)[1]
            yield reported[name]
    yield from (found for _, found in pending.values())


def _pictures(stream: Iterable[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """After each block: the number of frames so far, and the latest ones' salience."""
    length, end = LONGEST_FRAMES + _BLOCK_FRAMES, 0
    powers, picture, heard = (
        np.zeros((0, MEL.n_mels), np.float32),
        np.zeros((length, MEL.n_mels), np.float32),
        0,
    )
    for block in _frame_blocks(stream):
        powers, end, heard = np.r_[powers, block][-_FLOOR_FRAMES:], end + _BLOCK_FRAMES, heard + len(block)
        smooth = smoothed(powers)
        latest = salience(smooth[-(length - end + heard) :], noise_floor(smooth))
        picture = np.pad(latest, ((length - len(latest) - end + heard, end - heard), (0, 0)))
        yield end, picture
    # A sound may be cut off by the end of the stream.
    for _ in range(LONGEST_FRAMES // 2 // _BLOCK_FRAMES):
        picture, end = np.pad(picture[_BLOCK_FRAMES:], ((0, _BLOCK_FRAMES), (0, 0))), end + _BLOCK_FRAMES
        yield end, picture


def _frame_blocks(stream: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Band powers, the same however the stream is cut up. Only the last block can be short."""
    hop, waiting = MEL.hop_length, np.zeros(MEL.n_fft // 2, np.float32)
    needed = MEL.n_fft + (_BLOCK_FRAMES - 1) * hop
    heard = zeros = 0
    for samples in stream:
        waiting, heard = np.r_[waiting, samples], heard + len(samples)
        zeros, before = (0 if samples.any() else zeros + len(samples)), zeros
        if before < _DEAD_SECONDS * RATE <= zeros:
            warn(f"only digital silence since {(heard - zeros) / RATE:.0f} s; is the microphone on?")
        while len(waiting) >= needed:
            yield log_mel(waiting[:needed], RATE, _UNPADDED)
            waiting = waiting[_BLOCK_FRAMES * hop :]
    if len(waiting) >= MEL.n_fft:
        yield log_mel(waiting, RATE, _UNPADDED)
