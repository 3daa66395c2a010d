"""Checking one Task 2 system: every row of its files, and its meta.yaml. The organisers have no validator."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from common.data.tables import number
from common.errors import DcaseError, choose, mismatches, some
from common.submission.team import MAX_ABBREVIATION
from common.submission.validation import ABSENT, Rules, SystemFolder, Verdict, absent_keys, value_at
from task2_anomaly.editions import EDITIONS, MachineEdition
from task2_anomaly.meta import result_keys
from task2_anomaly.names import DECISIONS, SCORES, Unit, parse_output, unit_of

# Entries with longer abbreviations have been accepted.
RULES = Rules(
    subtask="task2",
    author_keys=("lastname", "firstname", "email", "affiliation.institution"),
    max_abbreviation=math.inf,
)
_YEARS = {name: edition for name, edition in EDITIONS.items() if edition.year}
_MOST_ERRORS = 100
# In per cent: the standardised pAUC of the worst possible scores.
_LOWEST_PAUC = 47.36


def check_system(system: SystemFolder, wanted: str | None, verdict: Verdict) -> str:
    """Add the system's problems to the verdict, and return the edition that it was checked as."""
    found = [parsed[1] for parsed in map(parse_output, system.files) if parsed]
    edition = choose("edition", wanted, _YEARS) if wanted else edition_with(found)
    system.check_depth("task2", verdict)
    if system.meta is not None:
        _check_meta(edition, system, verdict)
    kinds = (SCORES, DECISIONS) if edition.year > 2020 else (SCORES,)
    lists = edition.evaluation_names() if system.demo_clips is None else _demo_names(system.demo_clips)
    expected = {unit.file_name(kind): (kind, names) for unit, names in lists.items() for kind in kinds}
    for file, (kind, names) in expected.items():
        with verdict.noting():
            content = system.text(name := f"{system.path}/{file}", verdict)
            verdict.errors += islice(_row_problems(name, content, kind, names), _MOST_ERRORS)
    system.check_no_other_files(expected, verdict)
    return edition.name


def edition_with(units: Collection[Unit]) -> MachineEdition:
    """The one with the most of these among its evaluation machines."""
    counts = Counter(
        {name: len(edition.evaluation_names().keys() & set(units)) for name, edition in _YEARS.items()}
    )
    (best, most), (_, next_most) = counts.most_common(2)
    if most == next_most:
        raise DcaseError("the score files are of no one year's evaluation machines; give --edition")
    return _YEARS[best]


def _demo_names(clips: list[str]) -> dict[Unit, list[list[str]]]:
    names = defaultdict(list)
    for clip in clips:
        names[unit_of(clip)].append(clip.rpartition("/")[2])
    return {unit: [own] for unit, own in names.items()}


def _check_meta(edition: MachineEdition, system: SystemFolder, verdict: Verdict) -> None:
    name, meta = system.meta_name, system.meta
    results = [
        f"results.development_dataset.{machine}.{key}"
        for machine in edition.machines
        for key in result_keys(edition)
    ]
    required = [
        "system.description",
        "system.complexity.total_parameters",
        *["system.complexity.MACS"] * (edition.year >= 2025),
    ]
    verdict.errors += [f"{name}: {key} is missing" for key in absent_keys(meta, required + results)]
    values: dict[str, Any] = {
        key: value_at(meta, key) for key in results if value_at(meta, key) not in (ABSENT, None)
    }
    verdict.errors += [
        f"{name}: {key} is {value!r}, expected a percentage"
        for key, value in values.items()
        if not 0 <= number(str(value)) <= 100
    ]
    if low := [
        key for key, value in values.items() if key.endswith("pauc") and number(str(value)) < _LOWEST_PAUC
    ]:
        verdict.warnings.append(
            f"{name}: a standardised pAUC in per cent is at least {_LOWEST_PAUC}: {some(low, 2)}"
        )
    if isinstance(short := value_at(meta, "submission.abbreviation"), str) and len(short) > MAX_ABBREVIATION:
        verdict.warnings.append(
            f"{name}: the abbreviation {short!r} has more than {MAX_ABBREVIATION} characters"
        )


def _row_problems(name: str, content: str, kind: str, lists: list[list[str]]) -> Iterator[str]:
    lines, seen = content.rstrip("\r\n").splitlines(), dict[str, int]()
    if lines and not lines[0].partition(",")[0].endswith(".wav"):
        raise DcaseError(
            f"{name}, line 1: expected `<clip>.wav,<number>`, and no header; found {lines[0]!r:.60}"
        )
    for line, (clip, _, text) in enumerate((each.partition(",") for each in lines), 1):
        if seen.setdefault(clip, line) != line:
            yield f"{name}, line {line}: {clip} is already in line {seen[clip]}"
        if not (math.isfinite(number(text)) if kind == SCORES else number(text) in (0, 1)):
            wanted = "a finite number" if kind == SCORES else "0 or 1"
            yield f"{name}, line {line}: {text!r:.60} is not {wanted}"
    closest = max(lists, key=lambda names: len(seen.keys() & set(names)))
    yield from (f"{name}: {problem}" for problem in mismatches(closest, seen, "row"))
