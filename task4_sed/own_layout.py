"""The clips of a user's own label tables, or of Audacity label tracks beside the recordings."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from common.audio.finding import AUDIO_SUFFIXES, files_under
from common.console import say, warn
from common.data.clips import TEST, TRAIN, Clip
from common.data.own_layouts import SPLIT_WORDS
from common.data.tables import Table, read_table
from common.errors import DcaseError, raise_all, some
from common.files import is_litter
from common.runs.synthesis import RECIPE_FILE
from task4_sed.label_tables import Listed, listed_clips, pool_of, table_events, tags, with_usual_names
from task4_sed.parts import DESED_PARTS, STRONG, UNLABELED

_UNLABELED_NAME = re.compile("unlabel", re.IGNORECASE)
_TABLE_PLACES = ("*", "metadata/**/*", "meta/*", "annotations/*", "labels/*")
_TRACK_COLUMNS = ("onset", "offset", "event_label")
_SPLIT_OF_WORD = {word: split for word, split in SPLIT_WORDS.items() if word != "dev"} | {
    "eval": TEST,
    "evaluation": TEST,
}


def has_official_layout(folder: Path) -> bool:
    return any((folder / part.table).exists() for part in DESED_PARTS)


def is_own(data: Path, desed_classes: Collection[str]) -> bool:
    """Whether `data` holds the user's labels or audio, and not DESED or a place to download it to."""
    if data.is_file() or (data / RECIPE_FILE).exists():
        return True
    if not has_official_layout(data):
        near = (path for pattern in ("*", "*/*", "audio/*/*") for path in data.glob(pattern))
        has_tables = any(path.name != "audioset_strong.tsv" for path in _tables_in(data))
        return has_tables or any(path.suffix.lower() in AUDIO_SUFFIXES for path in near)
    tables = ((data / part.table, part.pool) for part in DESED_PARTS if part.pool != UNLABELED)
    return any(
        label not in desed_classes
        for path, pool in tables
        if path.exists()
        for clip in listed_clips(read_table(path, ["filename"], may_be_empty=True), pool)
        for label in (*tags(clip.label), *(event.label for event in clip.events))
    )


def own_clips(data: Path) -> list[Clip]:
    """Every table in the folder, or the one that `data` names, and the audio in a folder `unlabeled`."""
    audio = _AudioIndex(data.parent if data.is_file() else data)
    listed = [
        clip
        for path in ([data] if data.is_file() else _tables_in(data))
        for clip in _table_clips(path, audio)
    ]
    raise_all("audio not found", audio.problems)
    clips = _most_labelled(listed) or _track_clips(audio)
    if all(clip.part == UNLABELED for clip in clips):
        raise DcaseError(
            f"{data}: expected a .tsv or .csv with filename, onset, offset and event_label, or with filename "
            "and event_labels, or an Audacity .txt beside each recording. For DESED, give --edition"
        )
    rest = sorted(set(audio.files) - {clip.path for clip in clips})
    unlabeled = {file for file in rest if _UNLABELED_NAME.search(audio.name_of(file).rpartition("/")[0])}
    if unused := [audio.name_of(file) for file in rest if file not in unlabeled]:
        warn(f"without labels and in no folder `unlabeled`, so not used: {some(unused, 3)}")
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

    def find(self, name: str, table: Path, where: str) -> Path:
        """Of several files, the one in a folder named like the table is meant."""
        if (self.folder / name).is_file():
            return self.folder / name
        parents = PurePosixPath(name).parent.parts
        alike = self._by_name.get(PurePosixPath(name).name, [])
        found = [file for file in alike if not parents or file.parent.parts[-len(parents) :] == parents]
        found = [file for file in found if table.stem in self.name_of(file).split("/")[:-1]] or found
        if len(found) != 1:
            cause = (
                f"could be {some(map(self.name_of, found), 2)}" if found else f"is not under {self.folder}"
            )
            self.problems.append(f"{where}: {name} {cause}")
        return found[0] if found else self.folder / name


def _tables_in(folder: Path) -> list[Path]:
    paths = sorted(path for pattern in _TABLE_PLACES for path in folder.glob(pattern))
    return [path for path in paths if path.suffix.lower() in (".tsv", ".csv") and not is_litter(path.name)]


def _table_clips(path: Path, audio: _AudioIndex) -> list[Clip]:
    table = with_usual_names(read_table(path, ["filename"]))
    pool, clips = pool_of(table), []
    if pool == UNLABELED and not _UNLABELED_NAME.search(path.stem):
        if table.find("duration") is None:
            warn(f"{path} is not used: it has no labels, and no `unlabeled` in its name")
        return []
    listed = listed_clips(table, pool)
    for each, word, group in zip(
        listed, _by_clip(table, "split", listed), _by_clip(table, "group", listed), strict=True
    ):
        where = table.where(each.row)
        if word and word.lower() not in SPLIT_WORDS:
            raise DcaseError(f"{where}: split is {word!r}, expected train, validation or test")
        file = audio.find(each.name, path, where)
        split = SPLIT_WORDS.get(word.lower()) or _split_named(path.relative_to(audio.folder).with_suffix(""))
        clips.append(
            Clip(audio.name_of(file), file, each.label, split, group=group, part=pool, events=each.events)
        )
    say(f"{path}: {len(listed):,} {pool} clips")
    return clips


def _most_labelled(clips: Sequence[Clip]) -> list[Clip]:
    """Of a clip that is in tables of several kinds, only its strongest labels."""
    strong = {clip.id for clip in clips if clip.part == STRONG}
    labelled = {clip.id for clip in clips if clip.part != UNLABELED}
    return [c for c in clips if c.part == STRONG or c.id not in (labelled if c.part == UNLABELED else strong)]


def _track_clips(audio: _AudioIndex) -> list[Clip]:
    clips = []
    for file in audio.files:
        if (track := file.with_suffix(".txt")).exists():
            table = read_table(track, ["onset"], headerless=[_TRACK_COLUMNS], may_be_empty=True)
            name, events = audio.name_of(file), tuple(sorted(event for _, event in table_events(table)))
            clips.append(Clip(name, file, split=_split_named(Path(name).parent), part=STRONG, events=events))
    return clips


def _by_clip(table: Table, column: str, listed: list[Listed]) -> list[str]:
    """A column's value for each clip; it need be in only one of the clip's rows."""
    names, values = table.column("filename"), dict[str, str]()
    for row, cell in enumerate(table.optional(column) or ()):
        if cell and (earlier := values.setdefault(names[row], cell)) != cell:
            raise DcaseError(f"{table.where(row)}: {names[row]} already has the {column} {earlier!r}")
    return [values.get(names[each.row], "") for each in listed]


def _split_named(place: Path) -> str:
    named = {
        _SPLIT_OF_WORD[word] for word in re.split("[^a-z]+", str(place).lower()) if word in _SPLIT_OF_WORD
    }
    if len(named) > 1:
        raise DcaseError(f"{place}: its name says both {' and '.join(sorted(named))}; rename it")
    return named.pop() if named else TRAIN
