"""The clips of a user's own label tables."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from common.audio.finding import files_under
from common.console import say, warn
from common.data.clips import TRAIN, Clip
from common.data.own_layouts import SPLIT_WORDS
from common.data.tables import Table, read_table
from common.errors import DcaseError, raise_all, some
from common.files import is_litter
from common.runs.synthesis import RECIPE_FILE
from task4_sed.label_tables import Listed, listed_clips, pool_of, tags
from task4_sed.parts import DESED_PARTS, DEV_TEST, SYNTHETIC_TRAIN, UNLABELED, WEAK_REAL

_UNLABELED_NAME = re.compile("unlabel", re.IGNORECASE)


def has_official_layout(folder: Path) -> bool:
    return any((folder / part.table).exists() for part in DESED_PARTS)


def is_own(data: Path, desed_classes: Collection[str]) -> bool:
    """Whether `data` holds the user's labels, and not DESED or a place to download it to."""
    if data.is_file() or (data / RECIPE_FILE).exists():
        return True
    if not has_official_layout(data):
        return any(map(_lists_clips, _tables_in(data)))
    part = next(p for p in (DEV_TEST, WEAK_REAL, SYNTHETIC_TRAIN, *DESED_PARTS) if (data / p.table).exists())
    clips = listed_clips(read_table(data / part.table, ["filename"], may_be_empty=True), part.pool)
    labels = {label for clip in clips for label in (*tags(clip.label), *(e.label for e in clip.events))}
    return bool(labels) and labels.isdisjoint(desed_classes)


def own_clips(data: Path) -> list[Clip]:
    """Every table in the folder, or the one that `data` names, and the audio in a folder `unlabeled`."""
    folder = data.parent if data.is_file() else data
    audio, clips = _AudioIndex(folder), list[Clip]()
    for path in [data] if data.is_file() else _tables_in(folder):
        table = read_table(path, ["filename"])
        pool = pool_of(table)
        if pool == UNLABELED and not _UNLABELED_NAME.search(path.stem):
            if table.find("duration") is None:
                warn(f"{path} is not used: it has no labels, and no `unlabeled` in its name")
            continue
        listed = listed_clips(table, pool)
        splits, groups = _by_clip(table, "split", listed), _by_clip(table, "group", listed)
        for each, split, group in zip(listed, splits, groups, strict=True):
            if split and split.lower() not in SPLIT_WORDS:
                raise DcaseError(
                    f"{table.where(each.row)}: split is {split!r}, expected train, validation or test"
                )
            file, split = (
                audio.find(each.name, table.where(each.row)),
                SPLIT_WORDS.get(split.lower()) or _split_named(path),
            )
            clips.append(
                Clip(audio.name_of(file), file, each.label, split, group=group, part=pool, events=each.events)
            )
        say(f"{path}: {len(listed):,} {pool} clips")
    raise_all("audio not found", audio.problems)
    if all(clip.part == UNLABELED for clip in clips):
        raise DcaseError(
            f"{data}: expected a .tsv or .csv with filename, onset, offset and event_label, "
            "or with filename and event_labels"
        )
    listed_files = {clip.path for clip in clips}
    rest = [file for file in audio.files if file not in listed_files]
    unlabeled = {
        file for file in rest if _UNLABELED_NAME.search(str(PurePosixPath(audio.name_of(file)).parent))
    }
    if unused := [audio.name_of(file) for file in rest if file not in unlabeled]:
        warn(f"in no table and no folder `unlabeled`, so not used: {some(unused, 3)}")
    return clips + [
        Clip(audio.name_of(file), file, split=TRAIN, part=UNLABELED) for file in sorted(unlabeled)
    ]


class _AudioIndex:
    """Finds a listed name: as a path from the folder, or as the end of just one path in it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.files, self.problems = folder, files_under(folder), list[str]()
        self._by_name = defaultdict(list)
        for file in self.files:
            self._by_name[file.name].append(file)
            self._by_name[file.stem].append(file)

    def name_of(self, file: Path) -> str:
        return (file.relative_to(self.folder) if file.is_relative_to(self.folder) else file).as_posix()

    def find(self, name: str, where: str) -> Path:
        if (self.folder / name).is_file():
            return self.folder / name
        parents = PurePosixPath(name).parent.parts
        alike = self._by_name.get(PurePosixPath(name).name, [])
        found = [file for file in alike if not parents or file.parent.parts[-len(parents) :] == parents]
        if len(found) != 1:
            cause = (
                f"could be {some(map(self.name_of, found), 2)}" if found else f"is not under {self.folder}"
            )
            self.problems.append(f"{where}: {name} {cause}")
        return found[0] if found else self.folder / name


def _tables_in(folder: Path) -> list[Path]:
    paths = sorted([*folder.glob("*"), *folder.glob("metadata/**/*")])
    return [p for p in paths if p.suffix.lower() in (".tsv", ".csv") and not is_litter(p.name)]


def _lists_clips(path: Path) -> bool:
    # A table too damaged to tell is taken for the user's, who then learns what is wrong with it.
    with suppress(DcaseError):
        return path.name != "audioset_strong.tsv" and pool_of(read_table(path, ["filename"])) != UNLABELED
    return True


def _by_clip(table: Table, column: str, listed: list[Listed]) -> list[str]:
    """A column's value for each clip; it need be in only one of the clip's rows."""
    values: dict[str, str] = {}
    names = table.column("filename")
    for row, cell in enumerate(table.optional(column) or ()):
        if cell and values.setdefault(names[row], cell) != cell:
            raise DcaseError(
                f"{table.where(row)}: {names[row]} already has the {column} {values[names[row]]!r}"
            )
    return [values.get(names[each.row], "") for each in listed]


def _split_named(path: Path) -> str:
    words = re.split(
        r"[^a-z]+", f"{path.parent.name if path.parent.parent.name == 'metadata' else ''} {path.stem}".lower()
    )
    named = {
        SPLIT_WORDS.get(word, "test" if word in ("eval", "evaluation") else "")
        for word in words
        if word != "dev"
    } - {""}
    if len(named) > 1:
        raise DcaseError(
            f"{path}: its name says both {' and '.join(sorted(named))}; rename it, or add a `split` column"
        )
    return named.pop() if named else TRAIN
