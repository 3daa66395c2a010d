"""Reading labels and any system's score files, and joining them by name."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from common.data.clips import TEST, require_unique
from common.data.tables import Table, number, read_table
from common.errors import DcaseError, mismatches, nearest, raise_all
from common.files import is_litter
from task2_anomaly.layouts import machine_clips
from task2_anomaly.names import (
    ANOMALY,
    DECISIONS,
    SCORES,
    TARGET,
    Unit,
    bare,
    parse,
    parse_output,
    told_apart,
    unit_of,
)

_LIST_LAYOUTS = (("filename", "original", "label"), ("filename", "original"))


@dataclass(frozen=True)
class Truth:
    """One unit's test clips, by bare name. 2020 has no domains."""

    names: list[str]
    is_anomaly: np.ndarray
    is_target: np.ndarray | None


def truths_of(rows: Iterable[tuple[Unit, str, str, str]]) -> dict[Unit, Truth]:
    """From each clip's unit, name, label and domain. Clips without a label are left out."""
    members = defaultdict(list)
    for unit, *facts in rows:
        if facts[1]:
            members[unit].append(facts)
    truths = {}
    for unit in sorted(members):
        names, labels, domains = np.array(sorted(members[unit])).T
        require_unique(names.tolist(), unit)
        truths[unit] = Truth(names.tolist(), labels == ANOMALY, domains == TARGET if all(domains) else None)
    return truths


def read_reference(path: Path) -> dict[Unit, Truth]:
    """From the official label list, an evaluator's folder, or a folder of machines with labelled names."""
    if (path / "ground_truth_data").is_dir():
        return _evaluator_truths(path)
    if path.is_dir():
        clips = [clip for clip in machine_clips(path, official_names=False) if clip.split == TEST]
        truths = truths_of((unit_of(clip.id), clip.id, clip.label, clip.fold) for clip in clips)
        truths = {unit: replace(truth, names=told_apart(truth.names)) for unit, truth in truths.items()}
    else:
        truths = truths_of(
            _listed_rows(read_table(path, ["filename"], headerless=_LIST_LAYOUTS, has_sections=True))
        )
    if not truths:
        raise DcaseError(f"{path}: has no labelled test clips")
    return truths


def read_outputs(folder: Path, truths: Mapping[Unit, Truth], kind: str) -> dict[Unit, np.ndarray]:
    """Each unit's scores or decisions in the reference's order. Decisions may be absent altogether."""
    paths, problems, values = output_files(folder, kind), list[str](), {}
    if kind == DECISIONS and not paths.keys() & truths.keys():
        return {}
    for unit, truth in truths.items():
        try:
            if unit not in paths:
                strangers = [path.name for other, path in paths.items() if other not in truths]
                hint = f" (there is {nearest(unit.file_name(kind), strangers)})" if strangers else ""
                raise DcaseError(f"no {unit.file_name(kind)}{hint}")
            values[unit] = _joined(paths[unit], truth.names, is_binary=kind == DECISIONS)
        except DcaseError as error:
            problems.append(str(error))
    raise_all(f"{folder} does not match the reference", problems)
    return values


def output_files(folder: Path, kind: str = SCORES) -> dict[Unit, Path]:
    paths: dict[Unit, Path] = {}
    for path in sorted(path for path in folder.iterdir() if not is_litter(path.name)):
        if (
            (parsed := parse_output(path.name))
            and parsed[0] == kind
            and paths.setdefault(parsed[1], path) != path
        ):
            raise DcaseError(f"{folder}: {paths[parsed[1]].name} and {path.name} are both for {parsed[1]}")
    return paths


def _column(path: Path, *, is_binary: bool) -> dict[str, float]:
    table = read_table(path, ["filename"], headerless=[("filename", "value")])
    if len(table.header) != 2:
        raise DcaseError(f"{path}: expected two columns, a file name and a number")
    names, values = (
        told_apart(table.column("filename")),
        table.numbers([table.header[table.find("filename") == 0]])[:, 0],
    )
    require_unique(names, path)
    if is_binary:
        raise_all("expected 0 or 1", list(map(table.where, np.flatnonzero((values != 0) & (values != 1)))))
    return dict(zip(names, values.tolist(), strict=True))


def _joined(path: Path, names: list[str], *, is_binary: bool) -> np.ndarray:
    values = _column(path, is_binary=is_binary)
    if problems := mismatches(names, values, "row"):
        raise DcaseError(f"{path}: {'; '.join(problems)}")
    return np.array([values[name] for name in names])


def _evaluator_truths(folder: Path) -> dict[Unit, Truth]:
    truths = {}
    for path in sorted(folder.glob("ground_truth_data/ground_truth_*.csv")):
        if not (parsed := parse_output(SCORES + path.name.removeprefix("ground_truth"))):
            raise DcaseError(f"{path}: its name has no machine and section")
        labels = dict(sorted(_column(path, is_binary=True).items()))
        domains = _joined(folder / "ground_truth_domain" / path.name, list(labels), is_binary=True)
        truths[parsed[1]] = Truth(list(labels), np.array(list(labels.values())) == 1, domains == 1)
    if not truths:
        raise DcaseError(f"{folder}/ground_truth_data: holds no ground_truth_*.csv")
    return truths


def _listed_rows(table: Table) -> Iterable[tuple[Unit, str, str, str]]:
    """A line with one field names the machine of the rows after it."""
    machine = ""
    for row, (given, original, *mark) in enumerate(table.rows):
        name = parse(original)
        if not original and not parse(given):
            machine = given
        elif not (machine and name and name.label):
            raise DcaseError(
                f"{table.where(row)}: expected a machine's name, or after one `<clip>,<labelled name>`"
            )
        elif any(mark) and number(mark[0]) != (name.label == ANOMALY):
            raise DcaseError(f"{table.where(row)}: {mark[0]!r} contradicts the name {original}")
        else:
            yield Unit(machine, name.section), bare(given), name.label, name.domain
