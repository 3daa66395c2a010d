"""Ensembles: runs made of other runs' stored scores. Each task's `ensembles` module says how they combine."""

import math
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from common.console import warn
from common.data.clips import EVALUATION, VALIDATION, Clip, Fold
from common.errors import DcaseError, choose, some
from common.files import digest, file_digest, is_litter, read_json, write_arrays, write_json
from common.reports.page import refresh_report
from common.runs.folder import FINAL, RECORD, Run, claimed, open_finished, open_run
from common.runs.pipeline import conclude
from common.task import Task

Arrays = dict[str, np.ndarray]

DEVELOPMENT = "development"
_SIZES = (
    "parameters",
    "non_zero_parameters",
    "non_zero_bytes",
    "macs",
    "counted_parameters",
    "counted_bytes",
    "counted_macs",
    "oversize",
)


def make_ensemble(
    sources: Sequence[Path],
    out: Path,
    tasks: Mapping[str, Task],
    method: str | None,
    weights: Sequence[float],
) -> Run:
    """`sources` are runs, and outside systems' scores. The first run lends the ensemble its settings."""
    members = [open_finished(path, tasks) if (path / RECORD).exists() else path for path in sources]
    runs = [member for member in members if isinstance(member, Run)]
    _check(sources, runs, weights)
    lead, job = runs[0], runs[0].task.job("ensembles")
    method = choose("method", method or job.METHODS[0], {name: name for name in job.METHODS})
    is_final = all(run.best_models() == (FINAL,) for run in runs)
    if not is_final and (finals := [str(run.folder) for run in runs if run.best_models() == (FINAL,)]):
        raise DcaseError(f"only some members have a --final model ({some(finals)}); all or none must")
    record = {"method": method, "weights": list(weights), "members": list(map(_described, members))}
    run = replace(lead, folder=out, ensemble=record)
    folds, notes = job.stored_folds(lead), _notes(members)
    combined = {
        name: _combined(run, lead, members, name)
        for name in (*lead.folds, VALIDATION, lead.evaluation_name())
    }
    with claimed(run, lead):
        run.metrics_path.unlink(missing_ok=True)
        for number, member in enumerate(members):
            if isinstance(member, Run):
                _copy_models(member.folder, out / "members" / str(number))
        for name, arrays in combined.items():
            if arrays:
                write_arrays(run.scores_path(name), arrays)
        facts = job.settle(run, folds)
        if facts is None:
            notes.append("the members share no validation scores, so the first one's post-processing is used")
        for name in (*lead.folds, *[FINAL] * is_final):
            write_json(run.model_record(name), _model_record(runs, name, len(members)) | (facts or {}))
        conclude(run, folds, lead.stored_clips(), notes)
        refresh_report(run, None)
    return run


def stored_folds(run: Run) -> list[Fold]:
    return [Fold(name, (), test=run.stored_clips(name)) for name in run.folds]


def members_of(run: Run) -> list[Run]:
    assert run.ensemble
    if outside := [each["name"] for each in run.ensemble["members"] if not each["is_run"]]:
        raise DcaseError(f"{run.folder} holds only scores of {some(outside)}, so it cannot hear new audio")
    folders = (run.folder / "members" / str(number) for number in range(len(run.ensemble["members"])))
    return [
        replace(open_run(folder, {run.task.name: run.task}), own_network=run.own_network)
        for folder in folders
    ]


def fresh_scores(run: Run, models: Sequence[str], clips: Sequence[Clip]) -> Arrays:
    """What the task's `training.predict` gives; also for an ensemble."""
    if not run.ensemble:
        return run.task.job("training").predict(run, models, clips)
    scores = [fresh_scores(member, models, clips) for member in members_of(run)]
    return run.task.job("ensembles").combine(run, scores[0], scores)


def shares(run: Run) -> np.ndarray:
    """The ensemble's weights, summing to 1; equal if none were given."""
    assert run.ensemble
    weights = np.array(run.ensemble["weights"] or [1] * len(run.ensemble["members"]), float)
    return weights / weights.sum()


def _check(sources: Sequence[Path], runs: Sequence[Run], weights: Sequence[float]) -> None:
    if absent := [str(path) for path in sources if not path.exists()]:
        raise DcaseError(f"{some(absent)}: no such file or folder")
    if len({path.resolve() for path in sources}) < max(2, len(sources)) or not runs:
        raise DcaseError("an ensemble needs two or more different members, and at least one must be a run")
    if weights and (
        len(weights) != len(sources) or not all(0 <= each < math.inf for each in weights) or not any(weights)
    ):
        raise DcaseError(f"--weights needs {len(sources)} numbers, none negative and not all 0")
    if runs[0].task.has_episodes:
        raise DcaseError(f"{runs[0].task.name} runs store decisions, not scores, so they make no ensemble")
    for run in runs[1:]:
        require_same_test(runs[0], run)


def require_same_test(first: Run, other: Run) -> None:
    for what, ours, theirs in (
        ("task", first.task.name, other.task.name),
        ("edition", first.edition.name, other.edition.name),
        ("classes", first.classes, other.classes),
        ("folds", first.folds, other.folds),
    ):
        if ours != theirs:
            raise DcaseError(f"{first.folder} and {other.folder} differ in their {what}")
    tested = [[(c.id, c.label, c.fold) for c in run.stored_clips(*run.folds)] for run in (first, other)]
    if tested[0] != tested[1]:
        raise DcaseError(f"{first.folder} and {other.folder} were tested on other clips or labels")


def _described(member: Run | Path) -> dict[str, Any]:
    if isinstance(member, Run):
        return {
            "name": f"{member.title}, seed {member.seed}",
            "is_run": True,
            "digest": digest(member.identity()),
        }
    files = (
        [member]
        if member.is_file()
        else sorted(p for p in member.rglob("*") if p.is_file() and not is_litter(p.name))
    )
    return {"name": member.resolve().name, "is_run": False, "digest": digest(list(map(file_digest, files)))}


def _notes(members: Sequence[Run | Path]) -> list[str]:
    notes = [
        note for each in members if isinstance(each, Run) for note in read_json(each.metrics_path)["notes"]
    ]
    outside = [each.resolve().name for each in members if isinstance(each, Path)]
    return notes + [f"sizes leave out the outside systems: {some(outside)}"] * bool(outside)


def _combined(run: Run, lead: Run, members: Sequence[Run | Path], name: str) -> Arrays | None:
    """None unless every member has scored these clips."""
    if not lead.scores_path(name).exists():
        return None
    like, job, scores = lead.read_scores(name), run.task.job("ensembles"), []
    for member in members:
        if isinstance(member, Run):
            own = member.read_scores(name) if member.scores_path(name).exists() else None
            own = own if own and np.array_equal(own["ids"], like["ids"]) else None
        else:
            part = DEVELOPMENT if name in lead.folds else name.partition("-")[0]
            path = _outside_part(member, part)
            own = job.outside_scores(lead, name, path) if path else None
        if not own:
            if name.startswith(EVALUATION):
                warn(
                    f"{getattr(member, 'folder', member)} has no evaluation scores, "
                    "so the ensemble cannot be submitted"
                )
            return None
        scores.append(own)
    return like | job.combine(run, like, scores)


def _outside_part(source: Path, part: str) -> Path | None:
    """A folder names its parts `development`, `validation` and `evaluation`, or is the first itself."""
    found = {path.stem: path for path in source.iterdir()} if source.is_dir() else {}
    return (found if DEVELOPMENT in found else {DEVELOPMENT: source}).get(part)


def _copy_models(source: Path, target: Path) -> None:
    def link(old: str, new: str) -> None:
        # A run's files are replaced, never changed, so sharing them is safe.
        try:
            os.link(old, new)
        except OSError:
            shutil.copy2(old, new)

    shutil.rmtree(target, ignore_errors=True)
    kept = (RECORD, "models", "members")
    shutil.copytree(
        source,
        target,
        copy_function=link,
        ignore=lambda folder, names: [n for n in names if folder == str(source) and n not in kept],
    )


def _model_record(runs: Sequence[Run], name: str, members: int) -> dict[str, Any]:
    records = [read_json(run.model_record(name)) for run in runs]
    sizes = {
        key: sum(each.get(key) or 0 for each in records)
        for key in _SIZES
        if any(key in each for each in records)
    }
    return (
        {key: value for key, value in records[0].items() if key not in ("history", *_SIZES)}
        | sizes
        | {"members": members}
    )
