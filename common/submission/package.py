"""Writing a challenge package. It is published only if it passes validation."""

import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from common.console import say, warn
from common.data.yaml_files import yaml_text
from common.errors import DcaseError, raise_all
from common.files import publish
from common.runs.folder import RECORD, Run, open_finished
from common.submission.entry import Entry
from common.submission.reading import Package
from common.submission.team import MAX_ABBREVIATION, Team
from common.submission.validation import Verdict, check_package
from common.task import Task


def submit(
    folders: Sequence[Path], team: Team, out: Path, tasks: Mapping[str, Task], edition: str | None = None
) -> Verdict:
    """Pack runs and outside systems' output folders into the zip `out`."""
    if out.suffix.lower() != ".zip":
        raise DcaseError(f"--out must name a .zip file, not {out}")
    entries = _entries(folders, tasks, edition)
    if len(years := sorted({entry.year for entry in entries})) > 1:
        raise DcaseError(f"one package serves one challenge, but these systems are for {years}")
    top = f"{team.label_start()}/" if entries[0].needs_top_folder else ""
    files, beside = _files(entries, team)
    with publish(out) as stream:
        _pack(stream, {top + name: content for name, content in files.items()})
        with zipfile.ZipFile(stream) as archive:
            verdict = check_package(Package.of_zip(archive), tasks, str(years[0]))
        raise_all(f"{out} was not written, because the package would be invalid", verdict.errors)
    if beside:
        with publish(path := out.with_name(f"{out.stem}.inference.zip")) as stream:
            _pack(stream, beside)
        say(f"The inference package, which the rules want published, is {path}")
    return verdict


def _pack(stream: IO[bytes], files: Mapping[str, str | Path]) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content.read_bytes() if isinstance(content, Path) else content)


def _entries(folders: Sequence[Path], tasks: Mapping[str, Task], edition: str | None) -> list[Entry]:
    """One entry for each configuration, whatever its number of seeds, in the order given."""
    systems: dict[object, list[Run] | Entry] = {}
    for folder in dict.fromkeys(folders):
        if not (folder / RECORD).exists():
            systems[folder] = _outside_entry(folder, tasks, edition)
            continue
        run = _submittable_run(folder, tasks)
        seeds = systems.setdefault((run.configuration(), run.evaluation_name()), [])
        assert isinstance(seeds, list)
        if any(other.seed == run.seed for other in seeds):
            warn(f"{folder} repeats a run that is already in the package, and is left out")
        else:
            seeds.append(run)
    return [
        each if isinstance(each, Entry) else each[0].task.job("outputs").entry(each)
        for each in systems.values()
    ]


def _submittable_run(folder: Path, tasks: Mapping[str, Task]) -> Run:
    run = open_finished(folder, tasks)
    if not run.task.has_submission:
        raise DcaseError(f"{folder} is a {run.task.name} run, for which there is no challenge to submit to")
    if not run.edition.evaluation:
        raise DcaseError(
            f"{folder} was trained on your own data, for which there is no challenge to submit to"
        )
    if not run.scores_path(run.evaluation_name()).exists():
        raise DcaseError(
            f"{folder} has not predicted the evaluation set; repeat its `run` command without --no-eval"
        )
    return run


def _outside_entry(folder: Path, tasks: Mapping[str, Task], edition: str | None) -> Entry:
    if not folder.is_dir():
        raise DcaseError(f"{folder}: {'a file; give its folder' if folder.exists() else 'no such folder'}")
    for task in tasks.values():
        if task.has_submission and (entry := task.job("outputs").outside_entry(folder, edition)):
            return entry
    raise DcaseError(f"{folder}: neither a run nor a folder with a system's output files")


def _files(entries: Sequence[Entry], team: Team) -> tuple[dict[str, str | Path], dict[str, str | Path]]:
    """Those of the package, and those of the inference package."""
    files, beside = dict[str, str | Path](), dict[str, str | Path]()
    numbers: Counter[str] = Counter()
    for entry in entries:
        numbers[entry.subtask] += 1
        number = numbers[entry.subtask]
        label = f"{team.label_start()}_{entry.subtask}_{number}"
        suffix = f"_{number}" if len(entries) > 1 else ""
        heading = {
            "label": label,
            "name": f"{team.name} ({entry.name})" if team.name and suffix else team.name or entry.name,
            "abbreviation": (team.abbreviation or entry.name)[: MAX_ABBREVIATION - len(suffix)] + suffix,
            "authors": team.author_entries(entry.institute_key),
        }
        system = entry.meta["system"] | ({"source_code": team.source_code} if team.source_code else {})
        meta = yaml_text({"submission": heading, **entry.meta, "system": system})
        for name, text in {"{label}.meta.yaml": meta, **entry.files}.items():
            files[f"{entry.task}/{label}/{name.replace('{label}', label)}"] = text
        package = f"{team.label_start()}_{entry.task}".replace("-", "")
        for name, text in entry.beside.items():
            filled = text.replace("{package}", package) if isinstance(text, str) else text
            beside[name.replace("{package}", package).replace("{label}", label.replace("-", ""))] = filled
        if team.report:
            files[f"{entry.task}/{team.label_start()}_{entry.task}.technical_report.pdf"] = team.report
        say(f"{label}: {entry.name}")
    return files, beside
