"""Adding sounds to a store, and making a recogniser of one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from common.console import say, warn
from common.data.clips import UNKNOWN
from common.errors import DcaseError, raise_all, some
from common.parallel import parallel_map
from osr_fsl import store
from osr_fsl.matcher import Recogniser, Shot
from osr_fsl.protocol import ACCEPTED
from osr_fsl.salience import FRAME_SECONDS, clip_salience

MAX_RECORDINGS = 2000
_LONGEST_NAME = 100


def enroll(folder: Path, name: str, signals: Sequence[tuple[str, np.ndarray]]) -> None:
    """Add recordings, each with what to call it in a message. If one is unusable, none is added."""
    if (
        not (name.isprintable() and name == name.strip() and 0 < len(name) <= _LONGEST_NAME)
        or name == UNKNOWN
    ):
        raise DcaseError(
            f"{name!r} cannot name a sound; use up to {_LONGEST_NAME} characters, other than {UNKNOWN!r}"
        )
    index = store.read_index(folder)
    if sum(map(len, index.values())) + len(signals) > MAX_RECORDINGS:
        raise DcaseError(f"{folder}: a store holds at most {MAX_RECORDINGS:,} recordings")
    shots = [(source, Shot.of(samples)) for source, samples in signals]
    raise_all(
        "no tone stands out from the noise; record closer to the sound, with a second of quiet before it",
        [source for source, shot in shots if not shot.is_distinct],
    )
    for source, shot in shots:
        first, stop = (
            frame * FRAME_SECONDS for frame in (shot.template.frames.start, shot.template.frames.stop)
        )
        say(f"{source}: the sound is taken from {first:.1f} to {stop:.1f} s")
    if index.keys() - {name}:
        names, recogniser = recogniser_of(folder)
        best = np.max([recogniser.best(clip_salience(samples)) for _, samples in signals], axis=0)
        if alike := sorted(set(np.array(names)[best >= ACCEPTED].tolist()) - {name}):
            warn(f"{name} sounds like {some(alike)}, so both may be reported")
    store.add(folder, name, [samples for _, samples in signals])


def recogniser_of(folder: Path) -> tuple[list[str], Recogniser]:
    """The recogniser of a store's recordings, and the sound that each belongs to."""
    if not (sounds := store.recordings(folder)):
        raise DcaseError(f"no sounds are enrolled in {folder}; add one with `dcase osr enroll NAME FILE`")
    return [name for name, _ in sounds], Recogniser(list(parallel_map(Shot.of, [s for _, s in sounds])))
