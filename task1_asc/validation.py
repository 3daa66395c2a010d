"""Checking one Task 1 system: every row of its output, and its meta.yaml."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from common.classification.score_files import SUM_TOLERANCE
from common.data.tables import SEPARATORS, number
from common.errors import DcaseError, some
from common.settings import flatten
from common.submission.validation import ABSENT, Rules, SystemFolder, Verdict, absent_keys, value_at
from task1_asc.editions import EDITIONS, SceneEdition
from task1_asc.meta import blank_meta
from task1_asc.settings import SUBSETS

RULES = Rules()
_MOST_ROW_ERRORS = 1000
# What each key of meta.yaml counts, and in which unit.
_COUNTED = {
    "model_size": ("counted_bytes", 1024),
    "total_model_size": ("counted_bytes", 1),
    "macs": ("counted_macs", 1),
}


def check_system(system: SystemFolder, wanted: str | None, verdict: Verdict) -> str:
    """Add the system's problems to the verdict, and return the edition that it was checked as."""
    single = f"{system.path}/{system.label}.output.csv"
    edition = _edition_of(
        system, wanted, system.package.read(single) if single in system.package.sizes else b""
    )
    outputs = [
        f"{system.label}.output{part}.csv"
        for part in ([f".split_{n}" for n in SUBSETS] if edition.has_subsets else [""])
    ]
    above = system.folders_above
    if above is not None and edition.needs_top_folder and above != 1:
        verdict.errors.append(
            f"{system.path}: in {edition.year} the zip needs exactly one top folder above task1/"
        )
    elif above and edition.has_subsets:
        verdict.errors.append(f"{system.path}: in {edition.year} task1/ must lie at the zip's root")
    else:
        system.check_depth("task1", verdict)
    system.check_no_other_files(outputs, verdict)
    if system.meta is not None:
        verdict.errors += [
            f"{system.meta_name}: {problem}" for problem in _meta_problems(edition, system.meta)
        ]
    for name in (f"{system.path}/{output}" for output in outputs):
        with verdict.noting():
            _check_output(edition, name, system.text(name, verdict), system.demo_clips, verdict)
    return edition.name


def _edition_of(system: SystemFolder, wanted: str | None, output: bytes) -> SceneEdition:
    """The label gives the subtask. `wanted` gives the year, or else the output's first line does."""
    fitting = [edition for edition in EDITIONS.values() if edition.subtask == system.subtask]
    if wanted:
        if wanted not in {*EDITIONS, *(str(edition.year) for edition in EDITIONS.values())}:
            raise DcaseError(f"unknown edition {wanted!r}; choose from {', '.join(EDITIONS)}, or a year")
        fitting = [edition for edition in fitting if wanted.startswith(str(edition.year))]
    if not fitting:
        known = ", ".join(f"{edition.subtask} ({edition.year})" for edition in EDITIONS.values())
        raise DcaseError(
            f"{system.path}: the label names no subtask of {wanted or 'Task 1'}; known are {known}"
        )
    if len(fitting) > 1 and system.subtask == "task1":
        if any(".output.split_" in file for file in system.files):
            return EDITIONS["2024"]
        stated, clips = value_at(system.meta, "system.edition"), output.rstrip().count(b"\n")
        # 2022 and 2023 have the same files and limits.
        return next(
            (each for each in fitting if each.year == stated or each.evaluation_clips == clips),
            EDITIONS["2023"],
        )
    first_line = output[:4096].partition(b"\n")[0]
    is_wide = not output or b"filename" in first_line or sum(map(first_line.count, b"\t,; ")) > 1
    return next((edition for edition in fitting if edition.has_probabilities == is_wide), fitting[-1])


def _meta_problems(edition: SceneEdition, meta: object) -> Iterator[str]:
    template = [key for key, _ in flatten(blank_meta(edition))]
    required = (
        template if edition.year in (2020, 2024) else ["system.description", "results.development_dataset"]
    )
    yield from (f"{key} is missing" for key in absent_keys(meta, required))
    for key in template:
        value = value_at(meta, key)
        if key.startswith(("results.", "system.complexity.")) and value not in (ABSENT, None):
            if key.endswith("energy_consumption"):
                continue
            if not math.isfinite(amount := number(str(value))) or amount < 0:
                yield f"{key} is {value!r}, expected a number or null"
            elif key.endswith(".accuracy") and amount > 100:
                yield f"{key} is {value}, expected a percentage"
            elif edition.limits and (counted := _COUNTED.get(key.rpartition(".")[2])):
                yield from (
                    f"{key}: {each}"
                    for each in edition.limits.excess({counted[0]: round(amount * counted[1])})
                )
    datasets = value_at(meta, "system.external_datasets")
    if isinstance(datasets, list):
        for position, dataset in enumerate(datasets, 1):
            lacking = absent_keys(
                dataset, ("name", "url", "total_audio_length") if edition.year >= 2020 else ()
            )
            yield from (f"external dataset {position} has no {key}" for key in lacking)
    elif datasets is not ABSENT and edition.year >= 2020:
        yield "system.external_datasets must be a list; write [] for none"


def _check_output(
    edition: SceneEdition, name: str, content: str, demo_clips: list[str] | None, verdict: Verdict
) -> None:
    lines = content.replace("\r\n", "\n").removesuffix("\n").split("\n")
    separator = next((mark for mark in SEPARATORS if mark in lines[0]), "\t")
    if separator != "\t":
        verdict.errors.append(
            f"{name}: fields are separated by {SEPARATORS[separator]}; they must be by tabs"
        )
    header = ["filename", "scene_label", *(edition.classes if edition.has_probabilities else ())]
    first = lines[0].split(separator)
    has_header = not first[0].endswith(".wav")
    if edition.has_probabilities and first != header:
        verdict.errors.append(
            f"{name}, line 1: the header must be {' '.join(header)}; found {some(first, 13):.200}"
        )
    elif has_header and not edition.has_probabilities:
        verdict.errors.append(f"{name}, line 1: {edition.year} files have no header")
    count = edition.evaluation_clips or len(lines) - has_header
    if not (edition.evaluation_clips or demo_clips):
        verdict.warnings.append(
            f"{name}: no source gives {edition.name}'s number of clips; check that it is {count:,}"
        )
    clips = [clip.removeprefix("audio/") for clip in demo_clips or (f"{index}.wav" for index in range(count))]
    rows = ((line, text.split(separator)) for line, text in enumerate(lines, 1) if line > has_header)
    doubts: dict[str, int] = {}
    problems = _row_problems(edition, rows, len(header), clips, doubts)
    verdict.errors += [f"{name}{problem}" for problem in islice(problems, _MOST_ROW_ERRORS)]
    if more := sum(1 for _ in problems):
        verdict.errors.append(f"{name}: {more:,} more errors in its rows")
    verdict.warnings += [f"{name}, first in line {line}: {doubt}" for doubt, line in doubts.items()]


def _row_problems(
    edition: SceneEdition,
    rows: Iterator[tuple[int, list[str]]],
    width: int,
    clips: Sequence[str],
    doubts: dict[str, int],
) -> Iterator[str]:
    """Yield the errors; note in `doubts` the first line of each thing that is legal but odd."""
    known, seen = set(clips), dict[str, int]()
    columns = {label: column for column, label in enumerate(edition.labels)}
    for line, fields in rows:
        clip = fields[0].removeprefix("audio/")
        if fields == [""]:
            yield f", line {line}: is blank"
            continue
        if clip not in known:
            yield f", line {line}: {fields[0]!r:.60} is not an evaluation clip ({clips[0]} to {clips[-1]})"
        elif seen.setdefault(clip, line) != line:
            yield f", line {line}: {clip} is already in line {seen[clip]}"
        if len(fields) != width:
            yield f", line {line}: {len(fields)} fields, expected {width}"
            continue
        if fields[1] not in columns:
            yield f", line {line}: {fields[1]!r:.60} is not a label of {edition.name}"
        values = list(map(number, fields[2:]))
        if bad := [text for text, value in zip(fields[2:], values, strict=True) if not 0 <= value <= 1]:
            yield f", line {line}: {bad[0]!r:.60} is not a probability"
        elif values:
            if abs(sum(values) - 1) > SUM_TOLERANCE:
                doubts.setdefault("the probabilities do not sum to 1", line)
            if fields[1] in columns and values[columns[fields[1]]] < max(values):
                doubts.setdefault("the label is not the most probable class", line)
    if missing := [clip for clip in clips if clip not in seen]:
        yield f": has {len(seen):,} of the {len(clips):,} evaluation clips; missing: {some(missing)}"
