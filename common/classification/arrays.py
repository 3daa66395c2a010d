"""Embeddings that were computed elsewhere, as one .npy file a clip."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from common.data.clips import Clip
from common.data.survey import content_digest
from common.errors import DcaseError, raise_all
from common.features.settings import Arrays
from common.parallel import try_each


def array_clips(features: Arrays, clips: Sequence[Clip]) -> list[Clip]:
    """The clips with their checked .npy files in place of the audio."""
    folder = features.folder
    if folder is None:
        raise DcaseError("name the folder of .npy files with --set features.folder=DIR")
    names = [PurePosixPath(clip.id).with_suffix(".npy") for clip in clips]
    flat = len({name.name for name in names}) == len(names) and (folder / names[0].name).exists()
    paths = [folder / (name.name if flat else name) for name in names]
    check_embeddings(paths)
    return [
        replace(clip, path=path, digest=content_digest(path)) for clip, path in zip(clips, paths, strict=True)
    ]


def check_embeddings(paths: Sequence[Path]) -> None:
    problems: list[str] = []
    sizes = list(try_each(lambda path: (path, read_embedding(path).shape[1]), paths, problems))
    if sizes:
        usual = Counter(size for _, size in sizes).most_common(1)[0][0]
        problems += [
            f"{path}: {size} values a frame, most have {usual}; arrays are (frames, values)"
            for path, size in sizes
            if size != usual
        ]
    raise_all("unusable embeddings", problems)


def read_embedding(path: Path) -> np.ndarray:
    if path.suffix != ".npy":
        raise DcaseError(f"{path}: this system takes embeddings as .npy files, not audio")
    try:
        array = np.asarray(np.load(path, allow_pickle=False), np.float32)
    except FileNotFoundError:
        raise DcaseError(f"{path}: no such file") from None
    except (ValueError, TypeError, EOFError):
        raise DcaseError(f"{path}: damaged, or not an .npy file of numbers") from None
    if array.ndim not in (1, 2) or not array.size:
        raise DcaseError(f"{path}: shape {array.shape}, expected (values,) or (frames, values)")
    if not np.isfinite(array).all():
        raise DcaseError(f"{path}: holds NaN or infinite values")
    return np.atleast_2d(array)
