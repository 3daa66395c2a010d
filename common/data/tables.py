"""The one reader and writer of label, score and meta tables. Cells stay text until asked for as numbers."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import DcaseError, raise_all, some
from common.files import read_text, write_text

MAX_TABLE_BYTES = 256 << 20
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons"}
_LINES_SEARCHED_FOR_HEADER = 20
_FORMULA_STARTS = ("=", "+", "-", "@")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_LIKE_DATA = re.compile(r"^[-+.]?\d|\.(wav|flac|ogg|mp3)\b|\d\s+\d", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def only(self, rows: Sequence[int]) -> "Table":
        return replace(self, rows=[self.rows[row] for row in rows], lines=[self.lines[row] for row in rows])

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that exists. Case matters only to break a tie."""
        for name in names:
            alike = [at for at, title in enumerate(self.header) if _plain(title) == _plain(name)]
            if len(alike) > 1:
                alike = [at for at in alike if self.header[at] == name]
                if len(alike) != 1:
                    raise DcaseError(f"{self.name}: more than one column is called {name!r}")
            if alike:
                return alike[0]
        return None

    def optional(self, *names: str) -> list[str] | None:
        at = self.find(*names)
        return None if at is None else [row[at] for row in self.rows]

    def column(self, *names: str) -> list[str]:
        """A column that must exist and have no empty cell."""
        cells = self.optional(*names)
        if cells is None:
            raise DcaseError(f"{self.name}: no column {names[0]!r}; the header has {some(self.header, 12)}")
        if not all(cells):
            title = next(name for name in names if self.find(name) is not None)
            raise_all(f"empty {title!r}", [self.where(row) for row, cell in enumerate(cells) if not cell])
        return cells

    def numbers(self, names: Sequence[str]) -> np.ndarray:
        """Finite float64 values, shape (rows, columns)."""
        columns = [self.column(name) for name in names]
        try:
            values = np.array(columns, dtype=np.float64)
        except ValueError:
            values = np.array([self._parse(column) for column in columns])
        problems = [
            f"{self.where(row)} ({self.rows[row][0]}): {names[column]} is {columns[column][row]!r}"
            for row, column in np.argwhere(~np.isfinite(values.T))
        ]
        raise_all("not a finite number", problems)
        return values.T

    def _parse(self, cells: list[str]) -> list[float]:
        """Cells that may have decimal commas; NaN for what is no number."""
        with_comma = [row for row, cell in enumerate(cells) if "," in cell]
        if with_comma and all(_MAYBE_THOUSANDS.fullmatch(cells[row]) for row in with_comma):
            raise DcaseError(
                f"{self.where(with_comma[0])}: the comma in {cells[with_comma[0]]!r} could mark decimals or "
                "thousands; use a decimal point"
            )
        return [number(cell.replace(",", ".")) for cell in cells]


def number(cell: str) -> float:
    """The cell's value, or NaN if it is not a number."""
    try:
        return float(cell)
    except ValueError:
        return float("nan")


def read_table(path: Path, key: Sequence[str], **options: Any) -> Table:
    return parse_table(read_text(path, MAX_TABLE_BYTES), path, key, **options)


def parse_table(
    text: str,
    path: str | Path,
    key: Sequence[str],
    *,
    headerless: Sequence[Sequence[str]] = (),
    has_sections: bool = False,
    may_be_empty: bool = False,
) -> Table:
    """Read a table whose header has one of the `key` names; lines above the header are skipped.

    Where the format allows a file with no header, `headerless` names the columns of each possible width.
    Titles above such a file's rows are skipped too, unless it `has_sections` that they might name.
    """
    if may_be_empty and headerless and not text.strip():
        return Table(str(path), list(headerless[0]), [], [], "\t")
    try:
        separator, header_line, assumed = _layout(text, key, headerless, path)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        numbered = [(reader.line_num, cells) for row in reader if any(cells := list(map(str.strip, row)))]
    except csv.Error as error:
        raise DcaseError(f"{path}: not a table ({error})") from None
    if '"' in text:
        # A stray quotation mark swallows the rows after it into one cell.
        for line, cells in numbered:
            if breaks := len("".join(cells).splitlines()) - 1:
                raise DcaseError(f"{path}, line {line - breaks}: a quoted cell runs past the end of its line")
    numbered = [(line, cells) for line, cells in numbered if line >= header_line]
    if "'" in text:
        numbered = [(line, list(map(_unprotected, cells))) for line, cells in numbered]
    header = numbered.pop(0)[1] if header_line else list(assumed)
    if not (header_line or has_sections):
        numbered = list(itertools.dropwhile(lambda row: _is_title(row[1]), numbered))
    while not header[-1]:
        header.pop()
    width = len(header)
    for line, cells in numbered:
        if len(cells) != width:
            if any(cells[width:]):
                raise DcaseError(
                    f"{path}, line {line}: {len(cells)} fields, but the table has {width} columns"
                )
            cells[:] = (cells + [""] * width)[:width]
    if not (numbered or may_be_empty):
        raise DcaseError(f"{path}: has no rows")
    return Table(
        str(path), header, [cells for _, cells in numbered], [line for line, _ in numbered], separator
    )


def read_numbers(path: Path, names: Sequence[str]) -> np.ndarray:
    """The named columns of a table of numbers; a clean tab-separated file is read many times faster."""
    first, *lines = read_text(path, MAX_TABLE_BYTES).splitlines() or [""]
    header = first.split("\t")
    if any(lines) and len(set(header)) == len(header):
        with suppress(ValueError):
            values = np.loadtxt(lines, delimiter="\t", comments=None, ndmin=2)
            if values.shape[1] == len(header) and np.isfinite(values).all():
                return values[:, [header.index(name) for name in names]]
    return read_table(path, names[:1]).numbers(names)


def table_text(rows: Iterable[Sequence[object]], separator: str = "\t") -> str:
    """Rows as text. A cell that a spreadsheet would run as a formula gets an apostrophe first."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def write_table(path: Path, rows: Iterable[Sequence[object]], separator: str = "\t") -> None:
    write_text(path, table_text(rows, separator))


def _layout(
    text: str, key: Sequence[str], headerless: Sequence[Sequence[str]], path: str | Path
) -> tuple[str, int, Sequence[str]]:
    """The separator and the header's line number; if that is 0, also the columns that fit."""
    wanted = set(map(_plain, key))
    top = [
        (
            line,
            {mark: next(csv.reader([content], delimiter=mark, skipinitialspace=True)) for mark in SEPARATORS},
        )
        for line, content in enumerate(text[: 1 << 16].splitlines(), 1)
        if content.strip(" \t,;")
    ][:_LINES_SEARCHED_FOR_HEADER]
    if not top:
        raise DcaseError(f"{path}: is empty")
    for line, splits in top:
        for separator, cells in splits.items():
            if wanted & set(map(_plain, cells)):
                return separator, line, ()
    # Commas last, since beside semicolons they mark decimals.
    for separator in "\t;,":
        width = max(sum(map(bool, splits[separator])) for _, splits in top)
        for names in headerless:
            if width == len(names):
                return separator, 0, names
    raise DcaseError(
        f"{path}: found no header with a {key[0]!r} column, separated by tabs, commas or semicolons"
    )


def _is_title(cells: Sequence[str]) -> bool:
    return not any(cells[1:]) and not _LIKE_DATA.search(cells[0])


def _plain(title: str) -> str:
    return "_".join(title.casefold().split())


def _unprotected(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell
