"""Task 3's recordings with their labels, and the one fold that they make."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np

from common.audio.finding import expand
from common.console import say, warn
from common.data import datasets
from common.data.clips import EVALUATION, TEST, TRAIN, VALIDATION, Clip, Fold, require_unique
from common.data.splits import set_aside
from common.data.survey import survey
from common.errors import DcaseError, choose, raise_all, some
from common.runs.synthesis import RECIPE_FILE
from task3_seld.editions import CLASSES_FILE, SeldEdition
from task3_seld.geometry import CHANNELS, FOA, MIC, STEREO
from task3_seld.label_files import Reader, files_by_stem, is_test, own_classes
from task3_seld.labels import Labels
from task3_seld.settings import Localizer
from task3_seld.windows import label_frames

SYNTHETIC, EXTRA = "synthetic", "extra"
_NAME = re.compile(r"fold(\d)_(room\d+)_")
_SPLIT_FOLDER = re.compile(rf"dev-({TRAIN}|{VALIDATION}|{TEST})\b")
_CUES = {
    FOA: ("intensity", "intensity-2020", "none"),
    MIC: ("gcc", "salsa-lite", "none"),
    STEREO: ("balance", "none"),
}


@dataclass(frozen=True, slots=True)
class Recording(Clip):
    """`label` is a digest of the `labels`, `fold` names a further corpus, and `root` is the dataset's."""

    labels: Labels = field(default=Labels.joined([]), compare=False)
    root: Path = Path()


def fetch_development(edition: SeldEdition, data: Path | None, system: Localizer | None = None) -> Path:
    """With the official synthetic scenes, unless `data` is the dataset's own folder."""
    assert edition.development
    if data and (data / "metadata_dev").is_dir() and not edition.development.work_folder(data).exists():
        if not (data / f"{edition.format}_dev").is_dir():
            raise DcaseError(
                f"{data} has no {edition.format}_dev; is --edition right? To fetch it, name the folder above"
            )
        return data
    folder = datasets.fetch_development(edition, data)
    is_wanted = system is None or system.official_synthetic
    if edition.synthetic and is_wanted and not _synthetic_folder(edition, folder):
        say("The published baseline also trains on synthetic scenes; official_synthetic=false does not.")
        datasets.fetch_into(edition.synthetic, folder.parent)
    return folder


def fetch_evaluation(edition: SeldEdition, data: Path | None) -> Path | None:
    """A corpus with classes of its own has no official evaluation set."""
    if data and own_classes(data / "metadata_dev"):
        return None
    return datasets.fetch_evaluation(edition, data)


def index(edition: SeldEdition, folder: Path) -> list[Clip]:
    clips = _recordings(
        _with_own_classes(edition, folder), folder / f"{edition.format}_dev", folder / "metadata_dev"
    )
    if any("_ov" in clip.id for clip in clips) and edition.year != 2020:
        raise DcaseError(f"{folder}: the names are those of 2020; is --edition right?")
    # The official baseline has its users put synthetic scenes among the real ones, as folds 1 and 2.
    marks = () if edition.year == 2020 else ("fold1_", "fold2_")
    return [
        replace(c, split=_split(edition, c), fold=SYNTHETIC * c.path.name.startswith(marks), root=folder)
        for c in clips
    ]


def prepare(edition: SeldEdition, system: Localizer, clips: Sequence[Clip]) -> tuple[Localizer, list[Clip]]:
    if system.features.cue not in _CUES[edition.format]:
        raise DcaseError(f"for {edition.name}, features.cue is one of {', '.join(_CUES[edition.format])}")
    if system.loss.kind == "two-heads" and edition.has_distance:
        raise DcaseError(f"loss.kind=two-heads gives no distance, which {edition.name} needs")
    root = cast(Recording, clips[0]).root
    clips, rules = list(clips), _with_own_classes(edition, root)
    if not any(clip.split == TEST for clip in clips):
        raise DcaseError(
            f"{root}: no test recordings: fold{1 if edition.year == 2020 else 4}_*, or a folder dev-test-*"
        )
    if system.official_synthetic and rules == edition and (folder := _synthetic_folder(edition, root)):
        clips += _further(rules, folder, SYNTHETIC)
    if system.extra.folder:
        clips += _further(rules, system.extra.folder, EXTRA)
    clips = _without_copies(_checked(edition.format, clips))
    if late := [
        c.id for c in cast(list[Recording], clips) if c.labels.frame.max(initial=0) > 2 * label_frames(c)
    ]:
        warn(f"labels run on to over twice the audio's length; a frame is 0.1 s: {some(late)}")
    return system, clips


def classes(edition: SeldEdition, system: Localizer, clips: Sequence[Clip]) -> tuple[str, ...]:
    return _with_own_classes(edition, cast(Recording, clips[0]).root).classes


def folds(system: Localizer, clips: Sequence[Clip], seed: int) -> list[Fold]:
    """Where the dataset names no validation clips, whole rooms of its real training clips are taken."""
    train, validation, test = ([c for c in clips if c.split == split] for split in (TRAIN, VALIDATION, TEST))
    if not train:
        raise DcaseError(f"{cast(Recording, clips[0]).root}: has no training recordings")
    if system.protocol == "paper" and not validation:
        validation = test
    elif not validation and system.training.validation_share:
        real = [replace(clip, label="") for clip in train if not clip.fold]
        aside = {clip.id for clip in set_aside(real, system.training.validation_share, seed=0)[1]}
        if not aside:
            raise DcaseError(
                "validation needs a room of its own, but training has one; add a folder dev-validation-*"
            )
        train, validation = [c for c in train if c.id not in aside], [c for c in train if c.id in aside]
    return [Fold("development", train, validation, test)]


def evaluation_clips(edition: SeldEdition, system: Localizer, folder: Path) -> list[Clip]:
    """With labels where the organisers released them."""
    labels = folder / "metadata_eval"
    clips = _recordings(edition, folder / f"{edition.format}_eval", labels if labels.is_dir() else None)
    return _checked(edition.format, [replace(clip, split=EVALUATION) for clip in clips])


def require_channels(format_: str, clips: Sequence[Clip]) -> None:
    wrong = [
        f"{clip.path} has {clip.info.channels}" for clip in clips if clip.info.channels != CHANNELS[format_]
    ]
    raise_all(f"{format_} audio has {CHANNELS[format_]} channels", wrong)


def _without_copies(clips: Sequence[Clip]) -> list[Clip]:
    """A further corpus adds nothing that is already there, least of all test clips."""
    first = {clip.digest: clip for clip in sorted(clips, key=lambda clip: bool(clip.fold))[::-1]}
    if copies := {clip.id for clip in clips if clip.fold and first[clip.digest] is not clip}:
        warn(f"left out, as copies of other recordings: {some(sorted(copies), 3)}")
    return [clip for clip in clips if clip.id not in copies]


def _checked(format_: str, clips: Sequence[Clip]) -> list[Clip]:
    require_channels(format_, clips := survey(clips))
    return clips


def _with_own_classes(edition: SeldEdition, folder: Path) -> SeldEdition:
    return replace(edition, classes=own_classes(folder / "metadata_dev") or edition.classes)


def _synthetic_folder(edition: SeldEdition, development: Path) -> Path | None:
    """Beside the dataset, or in it."""
    wanted = edition.synthetic
    places = (above / wanted.name for above in (development.resolve().parent, development) if wanted)
    return next((place for place in places if wanted and wanted.is_in(place)), None)


def _recordings(edition: SeldEdition, audio: Path, metadata: Path | None) -> list[Recording]:
    paths = expand([audio])
    require_unique((path.stem for path in paths), audio)
    clips = [Recording(path.relative_to(audio).as_posix(), path) for path in paths]
    if metadata is None:
        return clips
    files, stems = files_by_stem(metadata), {path.stem for path in paths}
    raise_all(f"{metadata}: no label file for", sorted(stems - files.keys()))
    if silent := sorted(files.keys() - stems):
        warn(f"{audio}: left out, because they have labels but no audio: {some(silent)}")
    # A corpus of one's own has distances, whichever year's rules it is run under.
    is_own = own_classes(metadata) and edition.year < 2023
    reader = Reader(replace(edition, year=2023) if is_own else edition, is_reference=True, allows_metres=True)
    labels = reader.read([files[path.stem] for path in paths]).by_file(len(paths))
    return [
        replace(
            clip,
            labels=own,
            label=_digest(own),
            group=name[2] if (name := _NAME.match(clip.path.name)) else "",
        )
        for clip, own in zip(clips, labels, strict=True)
    ]


def _further(edition: SeldEdition, folder: Path, name: str) -> list[Clip]:
    """All of another corpus, for training. Its own classes must be among the edition's."""
    found = [
        next(
            (
                p
                for above in ("", "*/")
                for p in sorted(folder.glob(f"{above}{start}*"))
                if p.is_dir() and "eval" not in p.name
            ),
            None,
        )
        for start in (edition.format, "metadata")
    ]
    if not (found[0] and found[1]):
        raise DcaseError(f"{folder}: expected the folders {edition.format}_dev and metadata_dev")
    theirs, numbers = (
        own_classes(found[1]) or edition.classes,
        {each: n for n, each in enumerate(edition.classes)},
    )
    ours = np.array([choose(f"class in {found[1] / CLASSES_FILE}:", each, numbers) for each in theirs])
    clips = _recordings(replace(edition, classes=theirs), found[0], found[1])
    if name == EXTRA and not (folder / RECIPE_FILE).exists():
        # One year's test recordings are the next one's too.
        clips = [clip for clip in clips if not is_test(edition, clip.path)]
    renumbered = [clip.labels._replace(kind=ours[clip.labels.kind]) for clip in clips]
    return [
        replace(clip, id=f"{name}/{clip.id}", split=TRAIN, fold=name, labels=labels, label=_digest(labels))
        for clip, labels in zip(clips, renumbered, strict=True)
    ]


def _split(edition: SeldEdition, clip: Clip) -> str:
    if named := _SPLIT_FOLDER.match(clip.id):
        return named[1]
    if not (name := _NAME.match(clip.path.name)):
        raise DcaseError(
            f"{clip.path}: is neither in a folder dev-train-* or dev-test-*, nor named fold<N>_room<N>_*"
        )
    return ({"1": TEST, "2": VALIDATION} if edition.year == 2020 else {"4": TEST}).get(name[1], TRAIN)


def _digest(labels: Labels) -> str:
    return hashlib.sha256(np.stack(labels[1:], dtype=np.float64).round(6).tobytes()).hexdigest()[:32]
