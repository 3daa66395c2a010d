"""What a Task 2 run writes, its predictions, and what it contributes to a package."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, cast

import numpy as np

from common.data.clips import EVALUATION, Fold
from common.data.survey import probed_clips
from common.data.tables import table_text
from common.data.yaml_files import yaml_text
from common.errors import DcaseError, choose, raise_all, some
from common.files import read_json, write_text
from common.runs.folder import Run
from common.submission import outside
from common.submission.entry import DEMO_FILE, Entry
from task2_anomaly.editions import EDITIONS, MachineEdition
from task2_anomaly.meta import blank_meta, meta_of_runs
from task2_anomaly.names import ANOMALY, DECISIONS, NORMAL, SCORES, Unit, parse, unit_of
from task2_anomaly.results import Scored
from task2_anomaly.score_files import output_files
from task2_anomaly.validation import edition_with


def write_development(run: Run, folds: Sequence[Fold]) -> dict[str, Any]:
    scored, edition = Scored.of([run], run.folds[0]), cast(MachineEdition, run.edition)
    for name, text in scored.files().items():
        write_text(run.folder / "development" / name, text)
    metrics = scored.figures()
    if run.scores_path(EVALUATION).exists() and (figures := Scored.of([run], EVALUATION).figures()):
        metrics[EVALUATION] = figures
    if edition.year and not run.demo and set(run.classes) != set(edition.machines):
        metrics["notes"] = [f"not the official score, which is over {', '.join(edition.machines)}"]
    return metrics


def write_submission(run: Run, metrics: Mapping[str, Any]) -> None:
    """The run's own entry, in the form in which `submit` also takes an outside system's."""
    own = entry([run])
    for name, text in {**own.files, "meta.yaml": yaml_text(own.meta)}.items():
        write_text(run.submission_folder / name, str(text))


def entry(runs: Sequence[Run]) -> Entry:
    edition, scored = cast(MachineEdition, runs[0].edition), Scored.of(runs, EVALUATION)
    files = scored.files(with_decisions=edition.year > 2020)
    if runs[0].demo:
        files[DEMO_FILE] = "".join(
            f"{unit_of(name).machine}/{PurePosixPath(name).name}\n" for name in scored.ids
        )
    return _entry(edition, runs[0].title, files, meta_of_runs(runs))


def outside_entry(folder: Path, edition_name: str | None) -> Entry | None:
    """The entry of a folder of score and decision files. They get the official names."""
    if not (scores := output_files(folder)):
        return None
    edition = choose("edition", str(edition_name), EDITIONS) if edition_name else edition_with(scores)
    files = {
        unit.file_name(kind): path
        for kind in (SCORES, DECISIONS)
        for unit, path in output_files(folder, kind).items()
    }
    meta = outside.filled_meta(folder, blank_meta(edition))
    return _entry(edition, outside.system_name(folder), files | outside.demo_mark(folder), meta)


def predict_files(run: Run, inputs: Sequence[Path], machine: str | None = None) -> list[dict[str, Any]]:
    """A score and a decision for each file, and each window's score."""
    from task2_anomaly.training import window_scores

    if run.ensemble:
        raise DcaseError(
            f"{run.folder} averages ranks within a test set, so it cannot judge single recordings"
        )
    run.require_trained(run.folds[0])
    models = [name for name in (EVALUATION, run.folds[0]) if run.model_record(name).exists()]
    model_of = {Unit(*unit): name for name in models for unit in read_json(run.model_record(name))["units"]}
    clips = probed_clips(inputs)
    raise_all(
        f"no channel {run.system.channel}",
        [clip.id for clip in clips if clip.info.channels <= run.system.channel],
    )
    units = [_unit_for(clip.path, list(model_of), machine) for clip in clips]
    predictions: list[dict[str, Any]] = [{} for _ in clips]
    for name in models:
        own = [n for n, unit in enumerate(units) if model_of[unit] == name]
        named = [replace(clips[n], id=f"{units[n].machine}/{units[n].section}_0") for n in own]
        for positions, windows, scores, threshold in window_scores(run, name, named):
            for number, (position, mean) in enumerate(
                zip(positions, windows.per_clip(scores).tolist(), strict=True)
            ):
                clip, rows = clips[own[position]], np.flatnonzero(np.array(windows.owners) == number)
                predictions[own[position]] = {
                    "filename": clip.id,
                    "machine": str(units[own[position]]),
                    "score": mean,
                    "threshold": threshold,
                    "label": ANOMALY if mean > threshold else NORMAL,
                    "windows": [
                        {"onset": windows.starts[row] / clip.info.rate, "score": float(scores[row])}
                        for row in rows
                    ],
                }
    return predictions


def describe_predictions(predictions: Sequence[dict[str, Any]]) -> str:
    """A tab-separated table. `worst` is the highest score of a window, and `at` its start in seconds."""
    rows = []
    for each in predictions:
        worst = max(each["windows"], key=lambda window: window["score"])
        numbers = (
            f"{value:.5g}" for value in (each["score"], each["threshold"], worst["score"], worst["onset"])
        )
        rows.append((each["filename"], each["machine"], each["label"], *numbers))
    return table_text([("filename", "machine", "label", "score", "threshold", "worst", "at"), *rows]).rstrip(
        "\n"
    )


def _unit_for(path: Path, units: Sequence[Unit], wanted: str | None) -> Unit:
    """By `--machine`, or else by the file's folders; then by the id or section in its name."""
    if wanted:
        fitting = [unit for unit in units if wanted in (unit.machine, f"{unit.machine}/{unit.section}")]
    else:
        parts, machines = path.resolve().parts[::-1], {unit.machine for unit in units}
        nearest = next((part for part in parts if part in machines), None)
        fitting = [unit for unit in units if unit.machine == nearest or len(machines) == 1]
    if (name := parse(path.name)) and not (wanted and "/" in wanted):
        fitting = [unit for unit in fitting if unit.section == name.section]
    if len(fitting) != 1:
        known = some((f"{unit.machine}/{unit.section}" for unit in fitting or units), 50)
        raise DcaseError(f"{path}: say with --machine which of these it is: {known}")
    return fitting[0]


def _entry(
    edition: MachineEdition, name: str, files: Mapping[str, str | Path], meta: dict[str, Any]
) -> Entry:
    return Entry(
        "task2", "task2", edition.year, name, files, meta, needs_top_folder=False, institute_key="institution"
    )
