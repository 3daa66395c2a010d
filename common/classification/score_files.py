"""Reference and estimate files of any classifier: reading, joining by name, and writing."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from common.classification.metrics import Estimate, Reference
from common.console import warn
from common.data.clips import LABEL_COLUMNS, NAME_COLUMNS, TEST, listed_names, look_alikes, require_unique
from common.data.tables import Table, read_table, table_text
from common.errors import DcaseError, mismatches, nearest, raise_all, some

# Probabilities rounded to two decimals still sum to within this of 1.
SUM_TOLERANCE = 0.05


def read_reference(path: Path, allowed: Collection[str] = ()) -> Reference:
    """Of a table with a `split` column, only the test rows count."""
    table = _read(path)
    names, labels = listed_names(table, *NAME_COLUMNS), table.column(*LABEL_COLUMNS)
    if allowed:
        _require_known(table, labels, allowed)
    warn_of_look_alikes(labels, path)
    if len(table.header) > 3 and set(labels) <= set(table.header[2:]):
        warn(f"{path} has a column for each class, as an estimate does; are the two files swapped?")
    cells = {"devices": table.optional("source_label", "device"), "folds": table.optional("fold")}
    splits = [split.lower() for split in table.optional("split") or ()]
    rows = [row for row, split in enumerate(splits) if split == TEST] or list(range(len(names)))
    subsets = {kind: np.array(values)[rows] for kind, values in cells.items() if values}
    return Reference([names[row] for row in rows], np.array(labels)[rows], subsets)


def read_estimate(
    path: Path, reference: Reference, allowed: Collection[str] = (), *, open_set: bool = False
) -> Estimate:
    """The estimate in the reference's order. A missing, extra or repeated clip is an error.

    An open set has no log loss, so its probabilities are not read.
    """
    table = _read(path)
    # A class may itself be called `label`, so the usual first two columns are told apart by position.
    is_usual = len(table.header) > 2 and table.header[0] in NAME_COLUMNS and table.header[1] in LABEL_COLUMNS
    leading = replace(table, header=table.header[:2]) if is_usual else table
    scores = replace(table, header=["", "", *table.header[2:]]) if is_usual else table
    names, labels = listed_names(leading, *NAME_COLUMNS), leading.column(*LABEL_COLUMNS)
    order = _join(reference.names, names, path)
    true_classes = np.unique(reference.labels).tolist()
    if allowed:
        _require_known(table, labels, allowed)
    elif strange := sorted(set(labels) - set(true_classes)):
        warn(f"{path}: labels that the reference never uses count as wrong: {some(strange)}")
    classes = [
        label for label in sorted({*true_classes, *labels, *allowed}) if scores.find(label) is not None
    ]
    probabilities = _probabilities(scores, classes, true_classes)[order] if classes and not open_set else None
    return Estimate(reference.names, np.array(labels)[order], classes, probabilities)


def warn_of_look_alikes(labels: Iterable[str], source: Path) -> None:
    if alike := look_alikes(labels):
        warn(
            f"{source}: these differ only in case or spelling, and count as different classes: {some(alike)}"
        )


def estimate_text(estimate: Estimate, label_column: str) -> str:
    """Tab-separated, with a header, and with probabilities if there are any."""
    scores = [[]] * len(estimate.names) if estimate.probabilities is None else estimate.probabilities.tolist()
    rows = zip(estimate.names, estimate.labels.tolist(), scores, strict=True)
    header = ["filename", label_column, *(() if estimate.probabilities is None else estimate.classes)]
    return table_text(
        [header, *([name, label, *(f"{value:.9g}" for value in row)] for name, label, row in rows)]
    )


def _read(path: Path) -> Table:
    return read_table(path, NAME_COLUMNS, headerless=[("filename", "label")])


def _require_known(table: Table, labels: Sequence[str], allowed: Collection[str]) -> None:
    problems = [
        f"{table.where(labels.index(label))}: {label!r} (nearest: {nearest(label, allowed)!r})"
        for label in sorted(set(labels) - set(allowed))[:50]
    ]
    raise_all("not a class of this edition; is --edition right?", problems)


def _join(wanted: Sequence[str], given: Sequence[str], path: Path) -> list[int]:
    """For each wanted name its row in `given`. Folders are ignored where the bare name is unambiguous."""
    bare = Counter(name.rpartition("/")[2] for name in wanted)
    by_bare_name = {last: name for name in wanted if bare[last := name.rpartition("/")[2]] == 1}
    known = set(wanted)
    matched = [name if name in known else by_bare_name.get(name.rpartition("/")[2], name) for name in given]
    require_unique(matched, path)
    rows = {name: row for row, name in enumerate(matched)}
    raise_all(f"{path} does not match the reference", mismatches(known, rows, "row"))
    return [rows[name] for name in wanted]


def _probabilities(table: Table, classes: Sequence[str], true_classes: Sequence[str]) -> np.ndarray:
    if absent := [label for label in true_classes if label not in classes]:
        raise DcaseError(f"{table.name}: has probability columns, but none for {some(absent)}")
    values = table.numbers(classes)
    outside = np.flatnonzero(((values < 0) | (values > 1)).any(axis=1))
    raise_all(
        "probabilities outside 0 to 1 (are they logits or percentages?)", list(map(table.where, outside))
    )
    if (over := np.flatnonzero(values.sum(axis=1) > 1 + SUM_TOLERANCE)).size:
        warn(f"{table.where(over[0])}: probabilities sum to more than 1, which flatters the log loss")
    return values
