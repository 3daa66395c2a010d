"""The clips of a user's meta.csv, or of one folder a class, which is Speech Commands' layout too."""

import re
from dataclasses import replace
from pathlib import Path

from common.audio.finding import files_under
from common.console import warn
from common.data.clips import (
    LABEL_COLUMNS,
    NAME_COLUMNS,
    TEST,
    TRAIN,
    VALIDATION,
    Clip,
    clean_name,
    listed_names,
)
from common.data.tables import MAX_TABLE_BYTES, number, read_table
from common.errors import DcaseError, misspelt, raise_all, some
from common.files import read_text

VALIDATION_LIST, TESTING_LIST = "validation_list.txt", "testing_list.txt"
NOISE_FOLDER = "_background_noise_"
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


def own_clips(data: Path) -> list[Clip]:
    meta = data if data.is_file() else data / "meta.csv"
    folder = meta.parent
    clips = table_clips(meta) if meta.exists() else _folder_clips(folder)
    return _with_listed_splits(clips, folder)


def table_clips(meta: Path, *, labelled: bool = True) -> list[Clip]:
    table, folder = read_table(meta, NAME_COLUMNS), meta.parent
    names = listed_names(table, *NAME_COLUMNS)
    absent = [key for key in ("fold", "split", "group") if table.find(key) is None]
    for title in table.header:
        if meant := misspelt(title, absent):
            raise DcaseError(
                f"{table.name}: rename the column {title!r}, to {meant!r} if that is what it holds"
            )
    blank = [""] * len(names)
    folds, splits = (
        table.column(name) if any(table.optional(name) or ()) else blank for name in ("fold", "split")
    )
    # A spreadsheet may write fold 1 as 1.0.
    folds = [f"{number(fold):.0f}" if number(fold).is_integer() else fold for fold in folds]
    if folds[0] and splits[0]:
        raise DcaseError(f"{table.name}: has both `fold` and `split`; keep the one that should decide")
    problems = [
        f"{table.where(row)}: split is {split!r}, expected train, validation or test"
        for row, split in enumerate(splits)
        if split and split.lower() not in SPLIT_WORDS
    ] + [
        f"{table.where(row)}: fold is {fold!r}, expected a number or a word"
        for row, fold in enumerate(folds)
        if not re.fullmatch(r"[\w.-]{0,40}", fold)
    ]
    raise_all("unusable split", problems)
    groups = table.optional("group", "identifier") or list(map(_speaker, names))
    if not (folder / names[0]).exists() and (folder / "audio" / names[0]).exists():
        folder /= "audio"
    return [
        Clip(name, folder / name, label, SPLIT_WORDS.get(split.lower(), ""), fold, group)
        for name, label, split, fold, group in zip(
            names, table.column(*LABEL_COLUMNS) if labelled else blank, splits, folds, groups, strict=True
        )
    ]


def _folder_clips(folder: Path) -> list[Clip]:
    """`<class>/...`, or `<split>/<class>/...` if the top folders are named after splits."""
    found = [(path, path.parts[len(folder.parts) :]) for path in files_under(folder)]
    if loose := [parts[0] for _, parts in found if len(parts) == 1]:
        warn(f"{folder}: left out, because they are in no class's folder: {some(loose)}")
    found = [(path, parts) for path, parts in found if len(parts) > 1 and parts[0] != NOISE_FOLDER]
    if not found:
        raise DcaseError(f"{folder}: expected a meta.csv, or one folder of audio files a class")
    tops = {parts[0].lower() for _, parts in found}
    # One class may be called `train`; it takes two such names, or no other, to mean splits.
    by_split = len(tops & SPLIT_WORDS.keys()) >= min(2, len(tops)) and any(len(p) > 2 for _, p in found)
    if by_split:
        strays = {"/".join(p[:2]) for _, p in found if len(p) == 2 or p[0].lower() not in SPLIT_WORDS}
        raise_all(f"{folder}: not under <train, validation or test>/<class>/", sorted(strays))
    return [
        Clip(
            "/".join(parts),
            path,
            label=parts[1 if by_split else 0].strip(),
            split=SPLIT_WORDS[parts[0].lower()] if by_split else "",
            group=_speaker(parts[-1]),
        )
        for path, parts in found
    ]


def _with_listed_splits(clips: list[Clip], folder: Path) -> list[Clip]:
    lists = {split: folder / name for split, name in ((VALIDATION, VALIDATION_LIST), (TEST, TESTING_LIST))}
    lists = {split: path for split, path in lists.items() if path.exists()}
    if not lists:
        return clips
    if clips[0].fold or clips[0].split:
        warn(f"{folder}: the clips already have folds or splits, so the two lists are not used")
        return clips
    known, splits = {clip.id for clip in clips}, dict[str, str]()
    for split, path in lists.items():
        names = [
            clean_name(line.strip()) for line in read_text(path, MAX_TABLE_BYTES).splitlines() if line.strip()
        ]
        raise_all(f"{path}: lists clips that are not there", [name for name in names if name not in known])
        raise_all(f"{path}: also in {VALIDATION_LIST}", [name for name in names if name in splits])
        splits |= dict.fromkeys(names, split)
    return [replace(clip, split=splits.get(clip.id, TRAIN)) for clip in clips]


def _speaker(name: str) -> str:
    """The speaker in `<speaker>_nohash_<n>`; empty for any other name."""
    before, found, _ = name.rpartition("/")[2].partition("_nohash_")
    return before.rpartition("_")[2] if found else ""
