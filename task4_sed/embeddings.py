"""Pretrained embeddings on the grid of output frames, and those that DESED_task has already stored."""

from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from common.data.clips import Clip
from common.errors import DcaseError
from common.features.pretrained import settled
from common.features.settings import Yamnet
from common.files import digest, is_litter
from task4_sed.settings import NoEmbeddings, StoredBeats

Embeddings = NoEmbeddings | StoredBeats | Yamnet

# Synthetic clips of both parts are called 0, 1, 2 and so on, so a name alone does not tell a clip.
_FILES_OF_PART = {
    "synthetic": ("synth_train",),
    "synthetic-validation": ("synth_val",),
    "strong": ("strong_train",),
    "weak": ("weak_train", "weak_val"),
    "unlabeled": ("unlabeled_train",),
    "dev-test": ("devtest",),
    "maestro": ("maestro_real_train",),
    "maestro-test": ("maestro_real_dev",),
    "evaluation": ("eval",),
}
_SHAPE = (768, 496)


def pooled(tokens: np.ndarray, steps: int) -> np.ndarray:
    """(tokens, values) as (steps, values) in half precision, by PyTorch's adaptive average pooling."""
    edges, positions = np.arange(steps + 1) * len(tokens) / steps, np.arange(len(tokens))
    inside = (positions >= np.floor(edges[:-1, None])) & (positions < np.ceil(edges[1:, None]))
    return ((inside / inside.sum(axis=1, keepdims=True)).astype(np.float32) @ tokens).astype(np.float16)


def settled_embeddings(settings: Embeddings) -> Any:
    """The settings as a run keeps them. With stored embeddings, BEATs is fetched only on need."""
    if isinstance(settings, StoredBeats):
        with StoredEmbeddings(settings.folder) as stored:
            found = {"folder": settings.folder and settings.folder.resolve(), "stored": stored.fingerprint()}
        settings = settings.model_copy(update=found)
        if settings.folder and not settings.model:
            return settings
    return settings if isinstance(settings, NoEmbeddings) else settled(settings)


class StoredEmbeddings(ExitStack):
    """The official baseline's HDF5 files in a folder, or nothing without one."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self._files: dict[str, tuple[Any, dict[str, int]]] = {}
        if folder:
            paths = [
                p
                for p in sorted([*folder.glob("*.hdf5"), *folder.glob("beats/*.hdf5")])
                if not is_litter(p.name)
            ]
            if not paths:
                raise DcaseError(f"{folder}: holds no .hdf5 files")
            self._files = {path.stem: self._open(path) for path in paths}

    def fingerprint(self) -> str | None:
        # The evaluation set's file often comes later, and has no part in training.
        firsts = {
            name: [len(rows), array[:1, :, 0].tolist()]
            for name, (array, rows) in self._files.items()
            if name != "eval"
        }
        return digest(firsts) if self._files else None

    def of(self, clip: Clip) -> np.ndarray | None:
        """(tokens, values), if the clip is stored."""
        for array, rows in (
            self._files[name] for name in _FILES_OF_PART.get(clip.part, ()) if name in self._files
        ):
            if (row := rows.get(PurePosixPath(clip.id).stem)) is not None:
                tokens = array[row].T
                if not (np.isfinite(tokens).all() and tokens.any()):
                    raise DcaseError(f"{array.file.filename}: the embeddings of {clip.id} are empty or NaN")
                return tokens
        return None

    def _open(self, path: Path) -> tuple[Any, dict[str, int]]:
        import h5py

        try:
            file = self.enter_context(h5py.File(path, "r", locking=False))
            array, names = file["frame_embeddings"], file["filenames"].asstr()[:]
        except (OSError, KeyError, TypeError) as error:
            raise DcaseError(f"{path}: not a file of DESED_task embeddings ({error})") from None
        if array.shape != (len(names), *_SHAPE):
            raise DcaseError(
                f"{path}: frame_embeddings has shape {array.shape}, expected {(len(names), *_SHAPE)}"
            )
        return array, {name: row for row, name in enumerate(names)}
