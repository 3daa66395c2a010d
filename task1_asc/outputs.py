"""What a Task 1 run writes, and what it contributes to a package."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from common.classification import results
from common.classification.results import describe_predictions, predict_files
from common.classification.score_files import estimate_text
from common.console import warn
from common.data.clips import Fold
from common.data.tables import MAX_TABLE_BYTES, table_text
from common.data.yaml_files import yaml_text
from common.errors import DcaseError, choose, raise_all
from common.files import read_json, read_text, write_text
from common.runs.folder import Run
from common.submission import outside
from common.submission.entry import DEMO_FILE, Entry
from common.submission.validation import ABSENT, value_at
from task1_asc.editions import EDITIONS, SceneEdition
from task1_asc.inference import package_files
from task1_asc.meta import blank_meta, meta_of_runs
from task1_asc.settings import SUBSETS

__all__ = [
    "describe_predictions",
    "entry",
    "outside_entry",
    "predict_files",
    "write_development",
    "write_submission",
]

_OUTPUT = "{label}.output.csv"


def write_development(run: Run, folds: Sequence[Fold]) -> dict[str, Any]:
    metrics, record = (
        results.write_development(run, folds, "scene_label"),
        read_json(run.model_record(run.folds[0])),
    )
    if cast(SceneEdition, run.edition).has_subsets:
        by_subset = {
            part: results.development_metrics([run], f"probabilities_{part}")
            for part in record["parts"][::-1]
        }
        metrics["subsets"] = {
            part: {key: own[key] for key in ("accuracy", "log_loss", "clips")}
            for part, own in by_subset.items()
        }
    counted = {
        key.removeprefix("counted_"): value for key, value in record.items() if key.startswith("counted_")
    }
    return metrics | ({"complexity": counted | {"precision": run.system.precision}} if counted else {})


def write_submission(run: Run, metrics: Mapping[str, Any]) -> None:
    """The run's own entry, in the form in which `submit` also takes an outside system's."""
    own = _entry_of([run])
    for name, text in {**own.files, "meta.yaml": yaml_text(own.meta)}.items():
        write_text(run.submission_folder / name.removeprefix("{label}."), str(text))


def entry(runs: Sequence[Run]) -> Entry:
    """Seeds of one configuration as one system, their probabilities averaged and their sizes summed."""
    run, edition = runs[0], cast(SceneEdition, runs[0].edition)
    if edition.limits:
        records = [read_json(each.model_record(each.best_models()[0])) for each in runs]
        if any(record.get("oversize") for record in records):
            raise DcaseError(f"{run.folder} was trained with oversize=true, so it cannot be submitted")
        if run.ensemble and not all(member["is_run"] for member in run.ensemble["members"]):
            raise DcaseError(
                f"{run.folder}: the size of its outside members is unknown; "
                f"add it to the meta.yaml in {run.submission_folder}, and submit that folder"
            )
        sizes = {
            key: sum(record.get(key, 0) for record in records) for key in ("counted_bytes", "counted_macs")
        }
        together = f" ({len(runs)} seeds count as one ensemble)" * (len(runs) > 1)
        raise_all(f"{run.folder} is too large for {edition.name}{together}", edition.limits.excess(sizes))
    if edition.year != 2025:
        return _entry_of(runs)
    if len(runs) > 1 or run.ensemble or run.network:
        warn(f"{run.folder}: an inference package is written only for a single run of a built-in network")
        return _entry_of(runs)
    return replace(_entry_of(runs), beside=package_files(run, edition.devices))


def _entry_of(runs: Sequence[Run]) -> Entry:
    edition, estimate = cast(SceneEdition, runs[0].edition), results.stored_estimate(runs, evaluation=True)
    if edition.has_subsets:
        files = {
            f"{{label}}.output.split_{n}.csv": estimate_text(
                results.stored_estimate(runs, evaluation=True, key=f"probabilities_split_{n}"), "scene_label"
            )
            for n in runs[0].system.subsets
        }
    elif edition.has_probabilities:
        files = {_OUTPUT: estimate_text(estimate, "scene_label")}
    else:
        files = {_OUTPUT: table_text(zip(estimate.names, estimate.labels.tolist(), strict=True))}
    if runs[0].demo:
        files[DEMO_FILE] = "".join(f"{name}\n" for name in estimate.names)
    return _entry(edition, runs[0].title, files, meta_of_runs(edition, runs))


def outside_entry(folder: Path, edition_name: str | None) -> Entry | None:
    """The entry of a folder with `output.csv` and, optionally, some or all of a `meta.yaml`."""
    outputs = {
        f"{{label}}.output.split_{n}.csv": outside.only(folder, f"*output.split_{n}.csv") for n in SUBSETS
    }
    paths = {
        name: path
        for name, path in (outputs | {_OUTPUT: outside.only(folder, "*output.csv")}).items()
        if path
    }
    files = {name: read_text(path, MAX_TABLE_BYTES) for name, path in paths.items()}
    if not files or "onset" in files.get(_OUTPUT, "").partition("\n")[0]:
        return None
    stated = value_at(outside.given_meta(folder), "system.edition")
    edition_name = edition_name or (
        str(stated) if stated is not ABSENT else None if _OUTPUT in files else "2024"
    )
    edition = (
        choose("edition", str(edition_name), EDITIONS)
        if edition_name
        else _edition_of(paths[_OUTPUT], files[_OUTPUT])
    )
    meta = outside.filled_meta(folder, blank_meta(edition))
    return _entry(edition, outside.system_name(folder), {**files, **outside.demo_mark(folder)}, meta)


def _entry(edition: SceneEdition, name: str, files: Mapping[str, str | Path], meta: dict[str, Any]) -> Entry:
    return Entry("task1", edition.subtask, edition.year, name, files, meta, edition.needs_top_folder)


def _edition_of(path: Path, text: str) -> SceneEdition:
    header = text.partition("\n")[0]
    fitting = [each for each in EDITIONS.values() if each.has_probabilities and each.classes[0] in header]
    clips = text.count("\n") - text.endswith("\n")
    fitting = [each for each in fitting if each.evaluation_clips == clips] or [
        each for each in fitting if each.year == 2020 and clips < 100_000
    ]
    if len(fitting) != 1 or "filename" not in header:
        raise DcaseError(
            f"{path}: its header does not tell the edition; give --edition ({', '.join(EDITIONS)})"
        )
    return fitting[0]
