"""The datasets that `classify` knows. They take the place of a challenge task's editions."""

from dataclasses import dataclass, replace
from pathlib import Path

from common.data.datasets import Dataset
from common.data.download import RemoteFile, zenodo_file
from common.data.own_layouts import TESTING_LIST, VALIDATION_LIST
from common.errors import DcaseError
from common.task import Edition

OWN = "own"
ESC50_META, ESC10_META = "meta/esc50.csv", "meta/esc10.csv"
ESC_2015_CLIPS = "[0-9][0-9][0-9] - */*.ogg"
URBANSOUND_META = "metadata/UrbanSound8K.csv"
_ESC50_COMMIT = "33c8ce9eb2cf0b1c2f8bcf322eb349b6be34dbb6"


@dataclass(frozen=True, kw_only=True)
class Corpus(Edition):
    """`duration` is the clips' nominal length in seconds."""

    duration: float | None = None
    default_system: str = "cnn"


_ESC50 = Dataset(
    "ESC-50",
    # GitHub builds this zip anew for each request, so only the checksums inside it are stable.
    (
        RemoteFile(
            f"ESC-50-{_ESC50_COMMIT}.zip",
            f"https://github.com/karolpiczak/ESC-50/archive/{_ESC50_COMMIT}.zip",
            other_names=("ESC-50-master.zip",),
        ),
    ),
    ((ESC50_META, "audio/*"), (ESC_2015_CLIPS, "5[0-9][0-9] - *")),
    licence="CC BY-NC 3.0; the ESC-10 clips CC BY 3.0 (the archive is about 600 MB)",
    citation="Piczak, ESC: dataset for environmental sound classification, ACM Multimedia 2015",
    folder_pattern="ESC-[15]0*",
)
_URBANSOUND = Dataset(
    "UrbanSound8K",
    (zenodo_file("1203745", "UrbanSound8K.tar.gz", "9aa69802bbf37fb986f71ec1483a196e", 6_023_741_708),),
    ((URBANSOUND_META, "audio/fold*"),),
    licence="CC BY-NC",
    citation="Salamon et al., A dataset and taxonomy for urban sound research, ACM Multimedia 2014",
)
_SPEECH_COMMANDS = Dataset(
    "speech_commands_v0.01",
    (
        RemoteFile(
            "speech_commands_v0.01.tar.gz",
            "https://storage.googleapis.com/download.tensorflow.org/data/speech_commands_v0.01.tar.gz",
            "sha256:743935421bb51cccdb6bdd152e04c5c70274e935c82119ad7faeec31780d811d",
            1_489_096_277,
        ),
    ),
    ((VALIDATION_LIST, TESTING_LIST),),
    licence="CC BY 4.0",
    citation="Warden, Speech Commands: a dataset for limited-vocabulary speech recognition, arXiv:1804.03209",
)

EDITIONS = {
    corpus.name: corpus
    for corpus in (
        Corpus(
            name="esc10",
            title="ESC-10: 400 clips, 10 classes, 5 folds",
            development=replace(_ESC50, layouts=((ESC50_META, "audio/*"), (ESC10_META,), (ESC_2015_CLIPS,))),
            duration=5,
        ),
        Corpus(
            name="esc50", title="ESC-50: 2,000 clips, 50 classes, 5 folds", development=_ESC50, duration=5
        ),
        Corpus(
            name="urbansound8k",
            title="UrbanSound8K: 8,732 clips, 10 classes, 10 folds",
            development=_URBANSOUND,
            duration=4,
        ),
        Corpus(
            name="speech_commands",
            title="Speech Commands v0.01: all 30 words, official lists",
            development=_SPEECH_COMMANDS,
            duration=1,
        ),
        Corpus(name=OWN, title="--data DIR alone: one folder a class, or a meta.csv"),
    )
}


def default_edition(has_data: bool, data: Path | None) -> str:
    if not has_data:
        raise DcaseError(
            f"give --dataset ({', '.join(name for name in EDITIONS if name != OWN)}) or --data DIR"
        )
    return OWN
