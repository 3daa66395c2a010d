"""Devices' impulse responses, as gains in each band."""

from collections.abc import Sequence

import numpy as np

from common.audio.rooms import convolved
from common.data.clips import Clip
from common.data.sources import read_source
from common.errors import raise_all
from common.features.extract import extract
from common.features.settings import FrontEnd

_LONGEST_RESPONSE = 1


def response_curves(features: FrontEnd, clips: Sequence[Clip]) -> np.ndarray:
    """(responses, bands): what each impulse response adds to a logarithmic image, apart from its loudness."""
    rate = features.sample_rate or 48_000
    noise = np.random.default_rng(0).standard_normal(2 * rate, np.float32)

    def levels(samples: np.ndarray) -> np.ndarray:
        plain = features.model_copy(update={"channels": "mono"})
        return extract((samples / np.float32(10 * samples.std()))[None], rate, plain).mean(axis=(1, 2))

    responses = [read_source(clip, rate, _LONGEST_RESPONSE) for clip in clips]
    raise_all(
        "silent impulse responses",
        [str(c.path) for c, own in zip(clips, responses, strict=True) if not own.any()],
    )
    return np.array([levels(convolved(noise, response, len(noise))) for response in responses]) - levels(
        noise
    )
