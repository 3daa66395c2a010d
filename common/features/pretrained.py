"""The files of pretrained models: the user's copy or a download, known by checksum either way."""

import functools
from dataclasses import replace
from pathlib import Path

from common.console import say, size_text
from common.data.download import RemoteFile, download, mismatch, require_online
from common.errors import DcaseError
from common.features.settings import Beats, Embedder
from common.files import data_home, file_digest, locked

# The file, and its licence. BEATs' authors link only to a drive that is often down, so this is a mirror.
_PUBLISHED = {
    "yamnet": (
        RemoteFile(
            "yamnet.tflite",
            "https://tfhub.dev/google/lite-model/yamnet/classification/tflite/1?lite-format=tflite",
            "sha256:10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de",
            4_126_810,
        ),
        "Apache-2.0",
    ),
    "beats": (
        RemoteFile(
            "BEATs_iter3_plus_AS2M.pt",
            "https://huggingface.co/lpepino/beats_ckpts/resolve/5b53b0404df452a3a607d7e67687227730e5bad1/"
            "BEATs_iter3_plus_AS2M.pt",
            "sha256:d43cbfad4d7b56381c061d7a24774f908d4d94c72961f6eb1d9090ff18cd8d34",
            361_499_833,
        ),
        "MIT",
    ),
}


def settled(settings: Embedder) -> Embedder:
    """The settings as a run keeps them, with the model at hand: its full path, and BEATs' checksum."""
    path = model_file(settings)
    changes: dict[str, object] = {"model": settings.model and path.resolve()}
    if isinstance(settings, Beats):
        changes["sha256"] = settings.sha256 or file_digest(path)
    return settings.model_copy(update=changes)


def model_file(settings: Embedder) -> Path:
    """The verified file. YAMNet must be the published one; BEATs may be any checkpoint that `model` names."""
    remote, licence = _PUBLISHED[settings.kind]
    wanted = remote
    if isinstance(settings, Beats) and (settings.sha256 or settings.model):
        wanted = replace(remote, checksum=settings.sha256 and f"sha256:{settings.sha256.lower()}", size=None)
    if settings.model:
        return _verified(settings.model, wanted, settings.NAME)
    if wanted.checksum != remote.checksum:
        raise DcaseError(f"the checkpoint with {wanted.checksum} is not the published one, and was not found")
    path = data_home() / "models" / remote.name
    if not path.exists():
        require_online(f"no copy of {remote.name} is named by features.model or embeddings.model, so it")
        with locked(path.with_name(".lock")):
            say(f"Fetching {settings.NAME} ({size_text(remote.size or 0)}, {licence}) into {path.parent}")
            download(remote, path.parent)
    return _verified(path, remote, settings.NAME)


def _verified(path: Path, wanted: RemoteFile, name: str) -> Path:
    if problem := _mismatch_of_version(path, path.stat().st_mtime_ns, wanted):
        raise DcaseError(f"{path} is not the {name} file that is wanted: it {problem}")
    return path


@functools.cache
def _mismatch_of_version(path: Path, modified: int, wanted: RemoteFile) -> str | None:
    return mismatch(path, wanted)
