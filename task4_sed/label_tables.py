"""Strong, weak and unlabeled tables, as the clips that they list."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from common.console import warn
from common.data.clips import Event, clean_name
from common.data.tables import Table
from common.errors import DcaseError, raise_all, some
from task4_sed.parts import STRONG, UNLABELED, WEAK
from task4_sed.score_files import event_rows

TAG_COLUMNS = ("event_labels", "event_label", "labels", "label")
_OTHER_NAMES = {
    "onset": ("start", "start_time", "start_seconds", "begin", "begin_time", "onset_time"),
    "offset": ("end", "end_time", "end_seconds", "stop", "stop_time", "offset_time"),
    "event_label": ("label", "class", "event_labels"),
}


@dataclass(frozen=True)
class Listed:
    """One clip of a table. `row` is the first that names it."""

    name: str
    row: int
    label: str
    events: tuple[Event, ...]


def with_usual_names(table: Table) -> Table:
    """With other common names of the time columns, and then of the label's, replaced by DESED's."""
    header = list(table.header)
    for name, others in _OTHER_NAMES.items():
        is_timed = name != "event_label" or "onset" in header
        if is_timed and (at := table.find(name, *others)) is not None:
            header[at] = name
    return replace(table, header=header)


def pool_of(table: Table) -> str:
    if table.find("onset", "offset") is not None:
        return STRONG
    return UNLABELED if table.find(*TAG_COLUMNS) is None else WEAK


def listed_clips(table: Table, pool: str) -> list[Listed]:
    if not table.rows:
        return []
    names, labels, events = (
        list(map(clean_name, table.column("filename"))),
        defaultdict[str, set[str]](set),
        defaultdict(list),
    )
    if pool == WEAK:
        if (cells := table.optional(*TAG_COLUMNS)) is None:
            raise DcaseError(f"{table.name}: no column 'event_labels'")
        for name, cell in zip(names, cells, strict=True):
            # pandas writes a list as ['a', 'b'].
            marks = "[]'\" " if cell.startswith("[") else " "
            labels[name].update(filter(None, (label.strip(marks) for label in cell.split(","))))
    elif pool != UNLABELED:
        for row, event in table_events(table):
            events[names[row]].append(event)
    first_rows = {name: row for row, name in reversed(list(enumerate(names)))}
    return [
        Listed(name, row, ",".join(sorted(labels[name])), tuple(sorted(events[name])))
        for name, row in sorted(first_rows.items())
    ]


def table_events(table: Table) -> Iterable[tuple[int, Event]]:
    """Each event that has a length and some confidence, with its row."""
    rows, times, labels, confidences = event_rows(table)
    raise_all("a negative confidence", [table.where(rows[at]) for at in (confidences < 0).nonzero()[0]])
    if instants := [table.where(rows[at]) for at in (times[:, 0] == times[:, 1]).nonzero()[0]]:
        warn(f"events of no length are left out: {some(instants, 3)}")
    # MAESTRO's soft labels can exceed 1.
    for row, (onset, offset), label, confidence in zip(
        rows, times.tolist(), labels, confidences.clip(max=1).tolist(), strict=True
    ):
        if confidence and offset > onset:
            yield row, Event(label, onset, offset, confidence)


def tags(label: str) -> list[str]:
    """A weak clip's classes, from its `label`."""
    return label.split(",") if label else []
