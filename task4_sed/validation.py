"""Checking one Task 4 system: every output file, and its meta.yaml."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from common.data.tables import SEPARATORS, number
from common.data.yaml_files import MAX_YAML_BYTES, parse_yaml
from common.errors import DcaseError, choose, some
from common.files import decode
from common.runs.energy import ENERGY_FOLDER
from common.submission.validation import ABSENT, Rules, SystemFolder, Verdict, absent_keys, value_at
from task4_sed.editions import EDITIONS, RUNS, EventEdition
from task4_sed.output_files import EVENT_HEADER, OFFICIAL_THRESHOLDS

RULES = Rules(
    max_systems=8,
    subtask=r"task4(?:[ab]|_SS_SED|_SED|_SS)?",
    author_keys=("firstname", "lastname"),
    max_abbreviation=math.inf,
    max_corresponding=math.inf,
)
_EXAMPLE_LABEL = "Cornell_CMU_task4_1"
_KNOWN_FEATURES = ("mfcc", "log-mel energies", "log-mel amplitude", "spectrogram", "raw waveform")
_MOST_ERRORS = 100


def check_system(system: SystemFolder, wanted: str | None, verdict: Verdict) -> str:
    """Add the system's problems to the verdict, and return the edition that it was checked as."""
    edition, folders = _edition_of(system, wanted), defaultdict(list)
    for folder, _, name in (file.partition("/") for file in system.files):
        if name:
            folders[folder].append(name)
    system.check_depth("task4", verdict)
    if system.meta is not None:
        _check_meta(edition, system, verdict)
    if edition.reports_energy and ENERGY_FOLDER not in folders and system.demo_clips is None:
        verdict.warnings.append(
            f"{system.path}: no {ENERGY_FOLDER}/ tables; {edition.year} requires an energy report"
        )
    (_check_runs if edition.hands_in_scores else _check_event_lists)(edition, system, folders, verdict)
    return edition.name


def _edition_of(system: SystemFolder, wanted: str | None) -> EventEdition:
    """The label and the files tell the year, except that 2020 and 2021 differ only in the PSDS folder."""
    if wanted:
        edition = choose("edition", wanted, {name: each for name, each in EDITIONS.items() if each.year})
    elif "_S" in system.subtask:
        edition = EDITIONS["2021" if any(".output_PSDS/" in file for file in system.files) else "2020"]
    elif system.subtask == "task4":
        edition = EDITIONS["2022" if f"{system.label}.output.csv" in system.files else "2024"]
    else:
        edition = EDITIONS["2023"]
    if re.sub("_SS(_SED)?", "_SED", system.subtask) != edition.subtask:
        raise DcaseError(f"{system.path}: a label of {edition.name} has {edition.subtask} before its number")
    return edition


def _check_meta(edition: EventEdition, system: SystemFolder, verdict: Verdict) -> None:
    name = system.meta_name
    verdict.errors += [f"{name}: {problem}" for problem in _meta_problems(edition, system.meta)]
    features = value_at(system.meta, "system.description.acoustic_features")
    if isinstance(features, str) and features.lower() not in _KNOWN_FEATURES:
        verdict.warnings.append(f"{name}: acoustic_features is none of {', '.join(_KNOWN_FEATURES)}")
    try:
        parse_yaml(re.sub("#.*", "", decode(system.package.read(name, MAX_YAML_BYTES), name)), name)
    except DcaseError as error:
        verdict.errors.append(
            f"{error}, once everything after each # is dropped, as the organisers' reader does"
        )


def _meta_problems(edition: EventEdition, meta: Any) -> Iterator[str]:
    if edition.year >= 2024:
        results = {"results.devtest.desed.PSDS1": 1, "results.devtest.maestro.mPAUC": 1}
        for key in ("submission.label", "submission.name", "submission.abbreviation"):
            if "baseline" in (value := str(value_at(meta, key))).lower() or value == _EXAMPLE_LABEL:
                yield f"{key} is {value!r}; it must not hold the word baseline or be the example's"
    else:
        # Only 2020's validator is known; it takes the sections under either name.
        renamed = {"sed_system": "system", "sed_results": "results"}
        meta = (
            {renamed.get(key, key): value for key, value in meta.items()} if isinstance(meta, dict) else meta
        )
        names = (
            ("overall", *(f"class_wise.{label}" for label in edition.classes)) if edition.year == 2020 else ()
        )
        results = {f"results.development_dataset.{name}.F-score": 100 for name in names}
    limits = {
        "system.description.input_sampling_rate": math.inf,
        "system.complexity.total_parameters": math.inf,
        **results,
    }
    required = [*limits, "system.description.acoustic_features", "system.source_code"]
    yield from (f"{key} is missing" for key in absent_keys(meta, required))
    for key, limit in limits.items():
        kind: Any = int if key.endswith("parameters") else float if key in results else int | float
        if (value := value_at(meta, key)) is not ABSENT and not (
            isinstance(value, kind) and 0 <= value <= limit
        ):
            wanted = (
                f"a number with a decimal point, from 0 to {limit}"
                if key in results
                else "a whole number"
                if kind is int
                else "a number"
            )
            yield f"{key} is {value!r}, expected {wanted}"


def _check_runs(
    edition: EventEdition, system: SystemFolder, folders: dict[str, list[str]], verdict: Verdict
) -> None:
    clips = system.demo_clips and {f"{name.rpartition('.')[0]}.tsv" for name in system.demo_clips}
    count = len(clips) if clips else edition.evaluation_clips
    for run, kind in ((run, kind) for kind in ("", "_unprocessed") for run in RUNS):
        folder = f"{system.label}_run{run}{kind}.output"
        path, names = f"{system.path}/{folder}", folders.get(folder)
        if not names:
            (verdict.warnings if kind else verdict.errors).append(f"{path}: missing")
            continue
        if strays := [name for name in names if "/" in name or not name.endswith(".tsv")]:
            verdict.errors.append(f"{path}: may hold only .tsv files, but has {some(strays)}")
        names = sorted(set(names) - set(strays))
        if count and len(names) != count:
            verdict.errors.append(f"{path}: has {len(names):,} score files, expected {count:,}")
        clips = clips or set(names)
        if odd := sorted(clips ^ set(names)):
            verdict.errors.append(f"{path}: not the clips of the other runs or the demo's list: {some(odd)}")
        problems = _score_problems(edition, system, path, names, verdict)
        verdict.errors += islice(problems, _MOST_ERRORS)
        if next(problems, None):
            verdict.errors.append(f"{path}: has more errors")
    if not count:
        verdict.warnings.append(
            f"{system.path}: no source gives {edition.name}'s number of clips; "
            f"check that it is {len(clips or ()):,}"
        )


def _score_problems(
    edition: EventEdition, system: SystemFolder, folder: str, names: list[str], verdict: Verdict
) -> Iterator[str]:
    first_header = None
    for name in (f"{folder}/{name}" for name in names):
        try:
            header, lines = _tab_separated(name, system.text(name, verdict))
            first_header = first_header or header
            if header[:2] != ["onset", "offset"] or sorted(header[2:]) != sorted(edition.classes):
                odd = sorted({"onset", "offset", *edition.classes} ^ set(header)) or header[:2]
                raise DcaseError(
                    f"{name}: the header must be onset, offset and the {len(edition.classes)} classes; "
                    f"see {some(odd):.200}"
                )
            if header != first_header:
                raise DcaseError(f"{name}: the classes are in another order than in {names[0]}")
            _check_frames(name, lines, len(header))
        except DcaseError as error:
            yield str(error)


def _check_frames(name: str, lines: list[str], width: int) -> None:
    if not any(lines):
        raise DcaseError(f"{name}: has no rows")
    try:
        rows = np.loadtxt(lines, delimiter="\t", comments=None, ndmin=2)
    except ValueError:
        rows = np.array(
            [
                (list(map(number, cells)) if len(cells) == width else [math.nan] * width)
                for cells in (line.split("\t") for line in lines)
            ]
        )
    wrong = ~np.isfinite(rows).all(axis=1) | (rows.shape[1] != width)
    if wrong.any():
        raise DcaseError(f"{name}, line {wrong.argmax() + 2}: expected {width} finite numbers")
    wrong = (rows[:, 1] <= rows[:, 0]) | (rows[:, 0] < 0) | np.r_[False, rows[1:, 0] != rows[:-1, 1]]
    if wrong.any():
        raise DcaseError(
            f"{name}, line {wrong.argmax() + 2}: a frame must have a length, "
            "and start exactly where the one before ends"
        )


def _check_event_lists(
    edition: EventEdition, system: SystemFolder, folders: dict[str, list[str]], verdict: Verdict
) -> None:
    folder = f"{system.label}.output_PSDS"
    names = [f"{system.label}.output.csv", *(f"{folder}/{name}" for name in folders.get(folder, ()))]
    if edition.year > 2020 and len(names) - 1 != len(OFFICIAL_THRESHOLDS):
        verdict.warnings.append(
            f"{system.path}/{folder}: has {len(names) - 1} event lists; "
            f"PSDS was ranked on {len(OFFICIAL_THRESHOLDS)}"
        )
    for name in names:
        with verdict.noting():
            verdict.errors += islice(
                _event_problems(edition, system, f"{system.path}/{name}", verdict), _MOST_ERRORS
            )


def _event_problems(
    edition: EventEdition, system: SystemFolder, name: str, verdict: Verdict
) -> Iterator[str]:
    header, lines = _tab_separated(name, system.text(name, verdict))
    if sorted(header) != sorted(EVENT_HEADER):
        raise DcaseError(
            f"{name}, line 1: the header must be {' '.join(EVENT_HEADER)}; found {some(header):.200}"
        )
    demo_clips, order = set(system.demo_clips or ()), [header.index(key) for key in EVENT_HEADER]
    for line, cells in enumerate((text.split("\t") for text in lines), 2):
        if len(cells) != len(header):
            yield f"{name}, line {line}: {len(cells)} fields, expected {len(header)}"
            continue
        clip, onset, offset, label = (cells[at] for at in order)
        if not clip.endswith(".wav") or clip not in (demo_clips or [clip]):
            yield f"{name}, line {line}: {clip!r:.60} is not an evaluation clip"
        if (onset or offset or label) and not (
            0 <= number(onset) < number(offset) < math.inf and label in edition.classes
        ):
            yield f"{name}, line {line}: expected an onset, a later offset and a class of DESED"


def _tab_separated(name: str, content: str) -> tuple[list[str], list[str]]:
    """The header's cells, and the other lines."""
    first, *lines = content.rstrip("\r\n").splitlines() or [""]
    if "\t" not in first and (mark := next((mark for mark in SEPARATORS if mark in first), None)):
        raise DcaseError(f"{name}: fields are separated by {SEPARATORS[mark]}; they must be by tabs")
    return first.split("\t"), lines
