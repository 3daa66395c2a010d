"""Reading reference and estimate files. Clean ones are parsed all at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from common.audio.finding import expand
from common.console import say, warn
from common.data.clips import require_unique
from common.data.tables import MAX_TABLE_BYTES, parse_table
from common.errors import DcaseError, raise_all, some
from common.files import read_text
from task3_seld.editions import CLASSES_FILE, SeldEdition
from task3_seld.geometry import angles
from task3_seld.labels import Labels
from task3_seld.row_forms import ESTIMATE_FORMS, METRES, REFERENCE_FORMS, Form

# Eleven days.
MAX_FRAME = 10_000_000
# No room has most of its sources beyond this many metres, or within this many centimetres.
_UNLIKELY_DISTANCE = 20
_LONGEST_VECTOR = 5
_CHARACTERS_AT_ONCE = 1 << 20
_WHOLE = ("frame", "class", "source", "onscreen")


def files_by_stem(path: Path) -> dict[str, Path]:
    paths = expand([path], [".csv"])
    stems = [each.name[:-4] for each in paths]
    require_unique(stems, path)
    return dict(zip(stems, paths, strict=True))


def is_test(edition: SeldEdition, path: Path) -> bool:
    if path.parent.name.startswith("dev-"):
        return path.parent.name.startswith("dev-test")
    return path.name.startswith("fold1_" if edition.year == 2020 else "fold4_")


def own_classes(labels: Path) -> tuple[str, ...] | None:
    """The names in a classes.txt that lies with the label files, or in or beside their `metadata*` folder."""
    folder = labels if labels.is_dir() else labels.parent
    above = folder.resolve().parent
    is_dataset = any(each.name.startswith("metadata") for each in (folder.resolve(), above))
    for path in (folder / CLASSES_FILE, *[above / CLASSES_FILE] * is_dataset):
        if path.is_file():
            names = [line.strip() for line in read_text(path, MAX_TABLE_BYTES).strip().splitlines()]
            if not (names and all(names)):
                raise DcaseError(f"{path}: expected one class a line, with no blank line")
            require_unique(names, path)
            return tuple(names)
    return None


@dataclass(frozen=True)
class Reader:
    """A `unit` that is given replaces the form's, and is believed. If it `allows_metres`, as for training
    labels, a file that is plainly in metres is read so."""

    edition: SeldEdition
    is_reference: bool = False
    unit: str | None = None
    allows_metres: bool = False

    @property
    def forms(self) -> Sequence[Form]:
        return (REFERENCE_FORMS if self.is_reference else ESTIMATE_FORMS)[self.edition.year]

    def read(self, paths: Sequence[Path]) -> Labels:
        return self.parse(list(map(str, paths)), lambda file: read_text(paths[file], MAX_TABLE_BYTES))

    def parse(self, names: Sequence[str], text_of: Callable[[int], str]) -> Labels:
        """`Labels.file` is the position in `names`. Each file's rows keep their order."""
        parts: dict[Form, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
        problems: list[str] = []
        for texts in _in_chunks(len(names), text_of):
            if clean := self._parse_clean(texts):
                parts[clean[0]].append(clean[1:])
                continue
            for file, text in texts.items():
                try:
                    form, files, values = self._parse_clean({file: text}) or self._parse_any(
                        file, text, names[file]
                    )
                    parts[form].append((files, values))
                except DcaseError as error:
                    problems.append(str(error))
        raise_all("unreadable labels", problems)
        return Labels.joined(
            [
                self._labels(form, names, *map(np.concatenate, zip(*own, strict=True)))
                for form, own in parts.items()
            ]
        )

    def _parse_clean(self, texts: Mapping[int, str]) -> tuple[Form, np.ndarray, np.ndarray] | None:
        """Of files that all have one form and nothing but numbers and commas."""
        lines, counts, header = list[str](), [], str(self.forms[0])
        for text in texts.values():
            own = text.split()
            lines += (own := own[own[:1] == [header] :])
            counts.append(len(own))
        form = next((f for f in self.forms if not lines or len(f.columns) == lines[0].count(",") + 1), None)
        with suppress(ValueError):
            if form and not any(" " in text or "\t" in text for text in texts.values()):
                # Whole numbers parse several times faster.
                decimal = lines and "." in lines[0]
                kinds = [(name, "f8" if decimal and name not in _WHOLE else "i8") for name in form.columns]
                rows = np.loadtxt(lines, kinds, None, ",", ndmin=1) if lines else np.zeros(0, kinds)
                values = np.stack([rows[name] for name in form.columns], axis=1, dtype=np.float64)
                if np.isfinite(values).all():
                    return form, np.repeat(list(texts), counts), values
        return None

    def _parse_any(self, file: int, text: str, name: str) -> tuple[Form, np.ndarray, np.ndarray]:
        try:
            table = parse_table(
                text, name, ["frame"], headerless=[f.columns for f in self.forms], may_be_empty=True
            )
        except DcaseError as error:
            if "no header" not in str(error):
                raise
            raise DcaseError(f"{name}: {self._expected()}") from None
        for form in sorted(self.forms, key=lambda form: abs(len(form.columns) - len(table.header))):
            needed = [column for column in form.columns if column not in ("source", "onscreen")]
            present = tuple(column for column in form.columns if table.find(column) is not None)
            if set(needed) <= set(present) and (len(present) == len(table.header) or form.has_header):
                return form._replace(columns=present), np.full(len(table.rows), file), table.numbers(present)
        raise DcaseError(f"{name}: {self._expected()}")

    def _expected(self) -> str:
        role, forms = "a reference" if self.is_reference else "an estimate", " or ".join(map(str, self.forms))
        return f"in {self.edition.year} {role}'s rows are {forms}; is --edition right?"

    def _labels(self, form: Form, names: Sequence[str], files: np.ndarray, values: np.ndarray) -> Labels:
        column = dict(zip(form.columns, np.ascontiguousarray(values.T), strict=True))

        def refuse(wrong: np.ndarray, cause: str) -> None:
            if wrong.any():
                rows = np.flatnonzero(wrong)
                rows = rows[np.unique(files[rows], return_index=True)[1]]
                shown = (
                    f"{names[files[row]]}: {','.join(f'{value:g}' for value in values[row])}" for row in rows
                )
                raise_all(f"read as {form}, {cause}", list(shown), 5)

        for name, limit in (("frame", MAX_FRAME), ("class", len(self.edition.classes))):
            number = column[name]
            refuse(
                (number < 0) | (number >= limit) | (number != np.floor(number)),
                f"a {name} is no whole number from 0 to {limit - 1:,}; is --edition right?",
            )
        others = {"file": files} | {
            name: column[name] for name in ("elevation", "onscreen") if name in column
        }
        if "x" in column:
            others["length"] = np.sqrt(sum(column[axis] ** 2 for axis in "xyz"))
            refuse(others["length"] > _LONGEST_VECTOR, "x, y and z look like degrees; is --edition right?")
            refuse(others["length"] == 0, "a row has no direction")
            azimuth, others["elevation"] = angles(np.stack([column[axis] for axis in "xyz"], axis=1))
        else:
            azimuth = column["azimuth"]
            refuse(np.abs(azimuth) > 360, "an azimuth is past 360 degrees")
            refuse(np.abs(others.get("elevation", np.zeros(1))) > 90, "an elevation is past 90 degrees")
            if np.abs(azimuth).max(initial=0) < 3.15:
                refuse(
                    azimuth % 1 != 0, "the angles look like radians, or like x, y and z; is --edition right?"
                )
        if "distance" in column and self.edition.has_distance:
            distance, unit = column["distance"], self.unit or form.unit
            refuse(distance < 0, "a distance is negative")
            # A poor system may be far off in one file, but a reference is not.
            owners = files if self.is_reference else 0 * files
            votes = np.bincount(owners, 2 * _unlikely(distance, unit) - 1.0 * (distance > 0))
            odd = (votes > 0)[owners] & (not self.unit)
            if self.allows_metres and odd.any():
                say(f"Distances are in metres in {some(names[file] for file in np.unique(files[odd]))}")
                distance = np.where(odd, METRES[unit] * distance, distance)
            else:
                guess, remedy = (
                    "cm" if unit == "m" else "m",
                    "" if self.is_reference else ", or give --distance-unit",
                )
                refuse(
                    odd,
                    f"distances must be in {unit}, but look like {guess}; convert them{remedy}",
                )
            if self.is_reference and (distance == 0).any():
                refuse(np.full(len(files), not distance.any()), "every distance is 0; is --edition right?")
                warn(f"{names[files[distance == 0][0]]}: a distance of 0 makes RDE meaningless")
            others["distance"] = distance / METRES[unit]
        return Labels.of(column["frame"], column["class"], azimuth, **others)


def _unlikely(distance: np.ndarray, unit: str) -> np.ndarray:
    return (distance > 0) & ((distance > _UNLIKELY_DISTANCE) == (unit == "m"))


def _in_chunks(count: int, text_of: Callable[[int], str]) -> Iterator[dict[int, str]]:
    texts, size = {}, 0
    for file in range(count):
        texts[file] = text_of(file)
        size += len(texts[file])
        if size > _CHARACTERS_AT_ONCE or file == count - 1:
            yield texts
            texts, size = {}, 0
