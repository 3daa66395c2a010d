"""The lists of clips that make up DESED and MAESTRO, and where DESED_task keeps each."""

from dataclasses import dataclass
from pathlib import Path

from common.data.clips import TEST, TRAIN, VALIDATION

# How a clip is labelled; each is a key of the `mix` settings.
MAESTRO, SYNTHETIC, STRONG, WEAK, UNLABELED = "maestro", "synthetic", "strong", "weak", "unlabeled"
MAESTRO_ORIGINALS = "MAESTRO_original/maestro_dev"


@dataclass(frozen=True)
class Part:
    """`table` and `audio` are relative to the dataset's folder."""

    name: str
    pool: str
    split: str
    table: str = ""
    audio: str = ""
    on_youtube: bool = False

    def audio_folders(self, root: Path) -> list[Path]:
        """The originals, then the 16 kHz copies that DESED_task makes, in either of its two places."""
        names = (self.audio, f"{self.audio}_16k", f"{self.audio.removeprefix('dcase_synth/')}_16k")
        return [root / name for name in dict.fromkeys(names) if (root / name).is_dir()]


def _synthetic(name: str, split: str) -> Part:
    place = f"{split}/synthetic21_{split}/soundscapes"
    return Part(name, SYNTHETIC, split, f"dcase_synth/metadata/{place}.tsv", f"dcase_synth/audio/{place}")


def _real(name: str, pool: str, split: str, table: str, audio: str) -> Part:
    return Part(name, pool, split, f"metadata/{table}.tsv", f"audio/{audio}", on_youtube=name != "public")


def _maestro(name: str, split: str, place: str) -> Part:
    return Part(name, MAESTRO, split, f"metadata/maestro_real_{place}.tsv", f"audio/maestro_real_{place}")


SYNTHETIC_TRAIN, SYNTHETIC_VALIDATION = (
    _synthetic("synthetic", TRAIN),
    _synthetic("synthetic-validation", VALIDATION),
)
WEAK_REAL = _real("weak", WEAK, TRAIN, "train/weak", "train/weak")
UNLABELED_REAL = _real("unlabeled", UNLABELED, TRAIN, "train/unlabel_in_domain", "train/unlabel_in_domain")
STRONG_REAL = _real("strong", STRONG, TRAIN, "train/audioset_strong", "train/strong_label_real")
DEV_TEST = _real("dev-test", STRONG, TEST, "validation/validation", "validation/validation")
PUBLIC = _real("public", STRONG, TEST, "eval/public", "eval/public")
MAESTRO_TRAIN, MAESTRO_TEST = (
    _maestro("maestro", TRAIN, "train"),
    _maestro("maestro-test", TEST, "validation"),
)
EVALUATION_PART = "evaluation"

DESED_PARTS = (SYNTHETIC_TRAIN, SYNTHETIC_VALIDATION, WEAK_REAL, UNLABELED_REAL, DEV_TEST, PUBLIC)
MAESTRO_PARTS = (MAESTRO_TRAIN, MAESTRO_TEST)
POOL_OF_PART = {part.name: part.pool for part in (*DESED_PARTS, STRONG_REAL, *MAESTRO_PARTS)}
