"""The checks that hold for every task's package: folders, labels, authors and the report."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from common.data.yaml_files import MAX_YAML_BYTES, parse_yaml
from common.errors import DcaseError, some
from common.files import decode, is_litter
from common.submission.entry import DEMO_FILE
from common.submission.reading import Package
from common.submission.team import MAX_ABBREVIATION
from common.task import Task

MAX_SYSTEMS = 4
ABSENT = object()
_TASK_FOLDER = re.compile(r"task\d+")


@dataclass(frozen=True)
class Rules:
    """What a task's own validator asks of every system. The defaults are the general instructions."""

    max_systems: int = MAX_SYSTEMS
    subtask: str = r"task\d+[a-z]?"
    author_keys: tuple[str, ...] = (
        "lastname",
        "firstname",
        "email",
        "affiliation.abbreviation",
        "affiliation.institute",
        "affiliation.location",
    )
    max_abbreviation: float = MAX_ABBREVIATION
    max_corresponding: float = 1


@dataclass
class Verdict:
    """`systems` maps each label to the edition that it was checked as."""

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    systems: dict[str, str] = field(default_factory=dict)
    demo: bool = False

    @property
    def valid(self) -> bool:
        return not self.errors

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Record an error from the block and carry on, so that one fault does not hide the next."""
        try:
            yield
        except DcaseError as error:
            self.errors.append(str(error))

    def describe(self) -> str:
        lines = [*(f"error: {text}" for text in self.errors), *(f"warning: {text}" for text in self.warnings)]
        systems = ", ".join(f"{label} ({edition})" for label, edition in self.systems.items())
        if self.errors:
            return "\n".join([*lines, f"invalid: {len(self.errors):,} error{'s' * (len(self.errors) > 1)}"])
        return "\n".join(
            [*lines, f"{'well formed; demo, not submittable' if self.demo else 'valid'}: {systems}"]
        )


@dataclass(frozen=True)
class SystemFolder:
    """One system in a package. `folders_above` counts those above the task's, and is None outside a zip."""

    package: Package
    path: str
    label: str
    subtask: str
    files: list[str]
    folders_above: int | None
    meta: Any
    demo_clips: list[str] | None

    @property
    def meta_name(self) -> str:
        return f"{self.path}/{self.label}.meta.yaml"

    def text(self, name: str, verdict: Verdict) -> str:
        """Of an output file. The organisers' readers take a byte-order mark for part of the first field."""
        if (content := self.package.read(name)).startswith(codecs.BOM_UTF8):
            verdict.errors.append(f"{name}: starts with a byte-order mark; save it as plain UTF-8")
        return decode(content, name)

    def check_no_other_files(self, outputs: Iterable[str], verdict: Verdict) -> None:
        known = {*outputs, f"{self.label}.meta.yaml", DEMO_FILE}
        if extra := [file for file in self.files if file not in known and not file.lower().endswith(".pdf")]:
            verdict.warnings.append(f"{self.path}: unexpected files: {some(extra)}")

    def check_depth(self, task: str, verdict: Verdict) -> None:
        if self.folders_above is not None and self.folders_above > 1:
            verdict.errors.append(f"{self.path}: {task}/ lies {self.folders_above} folders deep in the zip")


def check_package(package: Package, tasks: Mapping[str, Task], edition: str | None) -> Verdict:
    verdict = Verdict([f"{name}: is in the zip more than once" for name in package.repeated])
    task_folders = _task_folders(package, verdict)
    if not task_folders:
        verdict.errors.append(
            "no task folder such as task1/ was found; `dcase submit` makes a package of a run"
        )
    if len({folder.rpartition("/")[0] for folder in task_folders}) > 1:
        verdict.errors.append(f"task folders must share one parent: {some(task_folders)}")
    for folder, names in task_folders.items():
        task = tasks.get(folder.rpartition("/")[2])
        if task is None or not task.has_submission:
            verdict.errors.append(f"{folder}: dcasekit cannot check this task")
        else:
            _check_task_folder(package, task, folder, names, edition, verdict)
    return verdict


def value_at(meta: Any, key: str) -> Any:
    """The value at a dotted key, or `ABSENT`."""
    for part in key.split("."):
        if not isinstance(meta, dict) or part not in meta:
            return ABSENT
        meta = meta[part]
    return meta


def absent_keys(meta: Any, keys: Iterable[str]) -> list[str]:
    """The keys that are missing; of a missing section, only its name."""
    absent = {}
    for key in keys:
        parts = key.split(".")
        steps = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
        absent[next((step for step in steps if value_at(meta, step) is ABSENT), "")] = True
    return [key for key in absent if key]


def _task_folders(package: Package, verdict: Verdict) -> dict[str, list[str]]:
    """The names under each task folder, relative to it."""
    folders, litter, stray = defaultdict(list), [], []
    for name in package.sizes:
        parts = name.split("/")
        depths = [depth for depth, part in enumerate(parts[:-1]) if _TASK_FOLDER.fullmatch(part)]
        if "\\" in name or name.startswith("/") or ".." in parts:
            verdict.errors.append(f"{name}: names in a zip must be relative, with forward slashes")
        elif any(map(is_litter, parts[not package.is_zip :])):
            litter.append(name)
        elif depths:
            folders["/".join(parts[: depths[-1] + 1])].append("/".join(parts[depths[-1] + 1 :]))
        else:
            stray.append(name)
    if litter:
        verdict.warnings.append(f"hidden system files, best removed: {some(litter, 3)}")
    if stray and folders:
        verdict.warnings.append(f"outside any task folder: {some(stray, 3)}")
    return folders


def _check_task_folder(
    package: Package, task: Task, folder: str, names: list[str], edition: str | None, verdict: Verdict
) -> None:
    reports = [f"{folder}/{name}" for name in names if name.lower().endswith(".pdf")]
    if not reports:
        verdict.warnings.append(f"{folder}: no technical report (PDF); the challenge requires one")
    for report in reports:
        with verdict.noting():
            if b"%PDF-" not in package.read(report)[:1024]:
                raise DcaseError(f"{report}: not a PDF file")
    systems = defaultdict(list)
    for label, _, name in (name.partition("/") for name in names):
        if name:
            systems[label].append(name)
        elif not label.lower().endswith(".pdf"):
            verdict.warnings.append(f"{folder}/{label}: belongs to no system")
    if not systems:
        verdict.errors.append(f"{folder}: holds no system folder")
    counts, rules = Counter[str](), task.job("validation").RULES
    for label, files in sorted(systems.items()):
        system = _open_system(package, folder, label, files, rules, verdict)
        counts[system.subtask] += 1
        verdict.demo |= system.demo_clips is not None
        with verdict.noting():
            verdict.systems[label] = task.job("validation").check_system(system, edition, verdict)
    for subtask, count in counts.items():
        if count > MAX_SYSTEMS:
            problems = verdict.errors if count > rules.max_systems else verdict.warnings
            problems.append(f"{folder}: {count} systems for {subtask}; at most {MAX_SYSTEMS} are allowed")


def _open_system(
    package: Package, folder: str, label: str, files: list[str], rules: Rules, verdict: Verdict
) -> SystemFolder:
    path, meta, demo_clips = f"{folder}/{label}", None, None
    if not re.fullmatch(rf"[^_.\s]+_[^_.\s]+_(?:{rules.subtask})_\d+", label):
        verdict.errors.append(
            f"{path}: a label is <Lastname>_<Institute>_<task>_<number>, without dots or spaces"
        )
    with verdict.noting():
        name = f"{path}/{label}.meta.yaml"
        meta = parse_yaml(decode(package.read(name, MAX_YAML_BYTES), name), name) or {}
        verdict.errors += [f"{name}: {problem}" for problem in _heading_problems(meta, label, rules)]
    if DEMO_FILE in files:
        with verdict.noting():
            demo_clips = decode(package.read(f"{path}/{DEMO_FILE}"), DEMO_FILE).split()
    subtask = next(iter(re.findall(rules.subtask, label)[-1:]), "")
    above = folder.count("/") if package.is_zip else None
    return SystemFolder(package, path, label, subtask, files, above, meta, demo_clips)


def _heading_problems(meta: Any, label: str, rules: Rules) -> Iterator[str]:
    keys = [f"submission.{key}" for key in ("label", "name", "abbreviation", "authors")]
    yield from (f"{key} is missing" for key in absent_keys(meta, keys))
    yield from (f"{key} is empty" for key in keys if value_at(meta, key) in (None, "", []))
    given, _, abbreviation, authors = (value_at(meta, key) for key in keys)
    if given not in (ABSENT, None, label):
        yield f"submission.label is {given!r}, but the folder is {label!r}"
    if abbreviation is not ABSENT and len(str(abbreviation)) > rules.max_abbreviation:
        yield f"submission.abbreviation {abbreviation!r} has more than {MAX_ABBREVIATION} characters"
    if isinstance(authors, list):
        for number, author in enumerate(authors, 1):
            yield from (f"author {number} has no {key}" for key in absent_keys(author, rules.author_keys))
        count = sum(value_at(author, "corresponding") is True for author in authors)
        if not 1 <= count <= rules.max_corresponding:
            yield f"exactly one author must have `corresponding: true`; {count} have"
    elif authors not in (ABSENT, None):
        yield "submission.authors must be a list"
