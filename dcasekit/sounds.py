"""The Python interface to enrolled sounds. Each function imports what it needs when called."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from common.errors import DcaseError
from dcasekit.locations import Location, as_path, as_paths

if TYPE_CHECKING:
    import numpy as np

    from osr_fsl.listening import Detection


def enroll(
    name: str,
    audio: Location | Iterable[Location] | np.ndarray,
    rate: int | None = None,
    *,
    store: Location | None = None,
) -> dict[str, int]:
    """Add recordings of a sound: files, folders, or one float array at `rate`. Returns `enrolled()`."""
    import numpy as np

    from common.audio.finding import expand
    from common.audio.reading import as_signal
    from osr_fsl import enrolment, recordings

    if isinstance(audio, np.ndarray):
        recordings.require_short(audio.shape[-1] / _needed(rate), "the array")
        signals = [
            ("the array", np.concatenate(list(recordings.array_stream([as_signal(audio)], _needed(rate)))))
        ]
    else:
        signals = [(str(path), recordings.read_recording(path)) for path in expand(as_paths(audio))]
    enrolment.enroll(_folder(store), name, signals)
    return enrolled(store=store)


def unenroll(name: str, *, store: Location | None = None) -> dict[str, int]:
    """Remove a sound and its recordings. Returns `enrolled()`."""
    from osr_fsl.store import remove

    remove(_folder(store), name)
    return enrolled(store=store)


def enrolled(*, store: Location | None = None) -> dict[str, int]:
    """Each sound's number of recordings."""
    from osr_fsl.store import read_index

    return {name: len(files) for name, files in read_index(_folder(store)).items()}


def listen(
    audio: Location | np.ndarray | Iterable[np.ndarray],
    rate: int | None = None,
    *,
    store: Location | None = None,
) -> Iterator[Detection]:
    """Yield each enrolled sound as it is heard: in a file, a float array, or a stream of arrays."""
    import numpy as np

    from common.audio.reading import as_signal
    from osr_fsl import listening, recordings
    from osr_fsl.enrolment import recogniser_of

    if isinstance(audio, str | os.PathLike):
        stream = recordings.file_stream(as_path(audio))
    else:
        arrays = [as_signal(audio)] if isinstance(audio, np.ndarray) else audio
        stream = recordings.array_stream(arrays, _needed(rate))
    return listening.listen(stream, *recogniser_of(_folder(store)))


def _folder(store: Location | None) -> Path:
    from osr_fsl.store import default_store

    return default_store() if store is None else as_path(store)


def _needed(rate: int | None) -> int:
    if not rate:
        raise DcaseError("samples need their rate")
    return rate
