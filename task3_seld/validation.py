"""Checking one Task 3 system: every row of its files, and its meta.yaml. The organisers have no validator."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from common.data.tables import number
from common.errors import DcaseError, choose, some
from common.files import decode
from common.submission.validation import ABSENT, Rules, SystemFolder, Verdict, absent_keys, value_at
from task3_seld.editions import EDITIONS, SeldEdition
from task3_seld.label_files import Reader
from task3_seld.meta import DESCRIPTION_KEYS, result_keys
from task3_seld.row_forms import ESTIMATE_FORMS

RULES = Rules(subtask="task3[ab]?")
OUTPUT_NAME = re.compile(r"(?:mix|sample)(\d+)\.csv")
_RESULTS = "results.development_dataset.overall"
_FRAMES = {2020: 600, 2025: 50}
_MOST_ERRORS = 100
# Without and with a header. The official readers parse frame, class, source and onscreen as integers.
_ROW = (re.compile(r"\d+, ?\d+(, ?[-+.e\d]+)+"), re.compile(r"(\d+, ?){3}([-+.e\d]+, ?){2}[01]"))


def check_system(system: SystemFolder, wanted: str | None, verdict: Verdict) -> str:
    """Add the system's problems to the verdict, and return the edition that it was checked as."""
    files = [file for file in system.files if file.endswith(".csv")]
    names = [file.rpartition("/")[2] for file in files]
    edition = choose("edition", wanted, EDITIONS) if wanted else edition_with(names, system.meta)
    system.check_depth("task3", verdict)
    if system.meta is not None:
        _check_meta(edition, system, verdict)
    if len(folders := {file.rpartition("/")[0] for file in files}) > 1:
        verdict.errors.append(f"{system.path}: the output files lie in several folders")
    elif folders - {system.label}:
        verdict.warnings.append(f"{system.path}: the organisers' script reads the files from {system.label}/")
    verdict.errors += [
        f"{system.path}: {problem}" for problem in _name_problems(edition, names, system.demo_clips)
    ]
    if not (edition.evaluation_clips or system.demo_clips):
        verdict.warnings.append(
            f"{system.path}: check that {edition.year} has {len(names)} evaluation recordings"
        )
    _check_rows(edition, system, [f"{system.path}/{file}" for file in files], verdict)
    system.check_no_other_files(files, verdict)
    return str(edition.year)


def edition_with(names: Collection[str], meta: Any) -> SeldEdition:
    if (stated := str(value_at(meta, "system.edition"))) in EDITIONS:
        return EDITIONS[stated]
    if any(name.startswith("sample") for name in names):
        return EDITIONS["2025"]
    if len(names) == EDITIONS["2020"].evaluation_clips:
        return EDITIONS["2020"]
    if len(names) == EDITIONS["2023"].evaluation_clips and isinstance(
        results := value_at(meta, _RESULTS), dict
    ):
        return EDITIONS["2023" if "LR_CD" in results else "2024"]
    raise DcaseError("these Task 3 files do not tell their year; give --edition")


def _name_problems(edition: SeldEdition, names: Sequence[str], demo_clips: list[str] | None) -> Iterator[str]:
    if demo_clips is not None:
        expected = {f"{clip}.csv" for clip in demo_clips}
    else:
        numbers = [found[1] for found in map(OUTPUT_NAME.fullmatch, names) if found]
        count = edition.evaluation_clips or max(len(numbers), 1)
        # No source says how many digits 2025's names have, or whether they count from 0.
        start, digits = ("sample", min(map(len, numbers), default=5)) if edition.year == 2025 else ("mix", 3)
        first = 0 if edition.year == 2025 and any(int(each) == 0 for each in numbers) else 1
        expected = {f"{start}{first + n:0{digits}}.csv" for n in range(count)}
    if missing := sorted(expected - set(names)):
        yield f"no file for {some(missing)}; a recording without events needs an empty one"
    if extra := sorted(set(names) - expected):
        yield f"files of no evaluation recording: {some(extra)}"


def _check_rows(edition: SeldEdition, system: SystemFolder, names: Sequence[str], verdict: Verdict) -> None:
    forms, problems, widths = ESTIMATE_FORMS[edition.year], [], set[int]()
    header = str(forms[0]) if forms[0].has_header else None

    def text_of(file: int) -> str:
        """What the official reader would trip over is noted, and the file is passed over."""
        name = names[file]
        # A reader that skips the header skips a byte-order mark with it.
        lines = (
            decode(system.package.read(name), name) if header else system.text(name, verdict)
        ).splitlines()
        if header and lines[:1] != [header]:
            problems.append(f"{name}, line 1: expected the header {header}")
        elif (
            wrong := next(
                (n for n in range(bool(header), len(lines)) if not _ROW[bool(header)].fullmatch(lines[n])),
                None,
            )
        ) is not None:
            problems.append(
                f"{name}, line {wrong + 1}: expected numbers between commas, found {lines[wrong]!r:.60}"
            )
        else:
            widths.update(line.count(",") for line in lines[-1:])
            return "\n".join(lines)
        return ""

    with verdict.noting():
        labels = Reader(edition).parse(names, text_of)
        if (limit := _FRAMES.get(edition.year)) and (late := labels.file[labels.frame >= limit]).size:
            verdict.warnings.append(
                f"{names[late[0]]}: has frames past the recording's {limit}; a frame is 0.1 s"
            )
        if names and not labels.frame.size and not problems:
            verdict.warnings.append(f"{system.path}: no file has any event")
    if len(widths) > 1:
        problems.append(f"{system.path}: the files' rows have different numbers of fields")
    verdict.errors += problems[:_MOST_ERRORS]


def _check_meta(edition: SeldEdition, system: SystemFolder, verdict: Verdict) -> None:
    name, meta = system.meta_name, system.meta
    required = [
        *(f"system.description.{key}" for key in DESCRIPTION_KEYS),
        "system.complexity.total_parameters",
        _RESULTS,
    ]
    results = [f"{_RESULTS}.{key}" for key in result_keys(edition)]
    # Only the result keys of the years before distance are confirmed.
    verdict.errors += [
        f"{name}: {key} is missing"
        for key in absent_keys(meta, required + results * (not edition.has_distance))
    ]
    for key in results:
        if (value := value_at(meta, key)) not in (ABSENT, None) and not 0 <= number(str(value)) <= 180:
            verdict.errors.append(f"{name}: {key} is {value!r}, expected a number from 0 to 180")
