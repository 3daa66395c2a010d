"""What a Task 3 run writes, its predictions, and what it contributes to a package."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from common.audio.finding import files_under
from common.data.clips import EVALUATION, Clip, Fold, require_unique
from common.data.survey import probed_clips
from common.data.tables import table_text
from common.data.yaml_files import yaml_text
from common.errors import DcaseError, choose
from common.files import publish, write_text
from common.runs.ensembles import fresh_scores
from common.runs.folder import Run
from common.submission import outside
from common.submission.entry import DEMO_FILE, Entry
from task3_seld.data import SYNTHETIC, Recording, require_channels
from task3_seld.editions import CLASSES_FILE, EDITIONS, SeldEdition
from task3_seld.events import events_of
from task3_seld.labels import Labels
from task3_seld.meta import blank_meta, meta_of_runs
from task3_seld.results import Scored, rules_of, threshold_of
from task3_seld.row_forms import BASELINE, REFERENCE_FORMS, Form, output_forms, rows_text
from task3_seld.validation import OUTPUT_NAME, edition_with


def write_development(run: Run, folds: Sequence[Fold]) -> dict[str, Any]:
    """Also writes the test clips' reference and estimate as `score` reads them."""
    scored, threshold, folder = (
        Scored.of([run], run.folds[0]),
        threshold_of([run]),
        run.folder / "development",
    )
    edition, notes = scored.edition, []
    reference = _texts(scored.names, scored.reference, REFERENCE_FORMS[edition.year][0])
    _write_folder(
        folder / "reference", reference | {CLASSES_FILE: "".join(f"{name}\n" for name in run.classes)}
    )
    _write_folder(
        folder / "estimate",
        _texts(scored.names, scored.estimate(threshold), output_forms(edition.year)[BASELINE]),
    )
    metrics = scored.figures(threshold) | {"threshold": threshold}
    if (
        run.scores_path(name := run.evaluation_name()).exists()
        and (labelled := Scored.of([run], name)).reference.frame.size
    ):
        metrics[EVALUATION] = labelled.figures(threshold)
    if not run.demo and len(scored.names) != edition.test_clips:
        notes.append(
            f"{len(scored.names):,} test recordings, where the official split has {edition.test_clips:,}"
        )
    if (
        edition == run.edition
        and edition.synthetic
        and not any(clip.fold == SYNTHETIC for clip in run.stored_clips())
    ):
        notes.append(f"trained without {edition.synthetic.name}, which the published baseline figures need")
    return metrics | {"notes": notes}


def write_submission(run: Run, metrics: Mapping[str, Any]) -> None:
    """A folder for each form of row. `submit` takes either as it takes an outside system's."""
    meta, files = yaml_text(meta_of_runs([run])), _output_files([run])
    for name, texts in files.items():
        _write_folder(run.submission_folder / name, texts | {"meta.yaml": meta})


def entry(runs: Sequence[Run]) -> Entry:
    return _entry(rules_of(runs[0]), runs[0].title, _output_files(runs)[BASELINE], meta_of_runs(runs))


def outside_entry(folder: Path, edition_name: str | None) -> Entry | None:
    """The entry of a folder with a file for each evaluation recording."""
    paths = [path for path in files_under(folder, [".csv"]) if OUTPUT_NAME.fullmatch(path.name)]
    if not paths:
        return None
    require_unique((path.name for path in paths), f"{folder} holds more than one system")
    files = {path.name: path for path in paths}
    edition = (
        choose("edition", str(edition_name), EDITIONS)
        if edition_name
        else edition_with(files, outside.given_meta(folder))
    )
    meta = outside.filled_meta(folder, blank_meta(edition))
    return _entry(edition, outside.system_name(folder), files | outside.demo_mark(folder), meta)


def predict_files(
    run: Run, inputs: Sequence[Path], threshold: float | None = None, labels: Path | None = None
) -> list[dict[str, Any]]:
    """Each file's events. The folder `labels` also gets its rows, as the official baseline writes them."""
    if threshold is not None and not 0 < threshold < 1:
        raise DcaseError("--threshold must lie between 0 and 1")
    edition, clips, predictions = rules_of(run), probed_clips(inputs), []
    require_channels(edition.format, clips)
    if labels:
        require_unique((f"{clip.path.stem}.csv" for clip in clips), labels)
        if taken := next(
            (path for clip in clips if (path := labels / f"{clip.path.stem}.csv").exists()), None
        ):
            raise DcaseError(f"{taken} exists, and may hold true labels; name another folder")
    for clip, found in zip(clips, _found(run, clips, threshold or threshold_of([run])), strict=True):
        if labels:
            write_text(
                labels / f"{clip.path.stem}.csv", rows_text(found, output_forms(edition.year)[BASELINE])
            )
        predictions.append({"filename": clip.id, "events": events_of(edition, found)})
    return predictions


def describe_predictions(predictions: Sequence[dict[str, Any]]) -> str:
    """A tab-separated table of events. A file without any has a row of its name alone."""
    first = next((event for each in predictions for event in each["events"]), None)
    keys = [key for key in first or ("onset", "offset", "event_label", "azimuth") if key != "frames"]
    rows = [
        (each["filename"], *(event.get(key, "") for key in keys))
        for each in predictions
        for event in each["events"] or [{}]
    ]
    return table_text([("filename", *keys), *rows]).rstrip("\n")


def _found(run: Run, clips: Sequence[Clip], threshold: float) -> list[Labels]:
    arrays = fresh_scores(run, run.best_models(), [Recording(c.id, c.path, audio=c.audio) for c in clips])
    return Scored.of_arrays(rules_of(run), arrays).estimate(threshold).by_file(len(clips))


def _output_files(runs: Sequence[Run]) -> dict[str, dict[str, str]]:
    """For each form of row, the files by name."""
    scored = Scored.of(runs, runs[0].evaluation_name())
    estimate = scored.estimate(threshold_of(runs))
    mark = {DEMO_FILE: "".join(f"{name}\n" for name in scored.names)} if runs[0].demo else {}
    return {
        name: _texts(scored.names, estimate, form) | mark
        for name, form in output_forms(scored.edition.year).items()
    }


def _texts(names: Sequence[str], labels: Labels, form: Form) -> dict[str, str]:
    return {
        f"{name}.csv": rows_text(own, form)
        for name, own in zip(names, labels.by_file(len(names)), strict=True)
    }


def _write_folder(folder: Path, texts: Mapping[str, str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in texts.items():
        with publish(folder / name, durable=False) as stream:
            stream.write(text.encode())


def _entry(edition: SeldEdition, name: str, files: Mapping[str, str | Path], meta: dict[str, Any]) -> Entry:
    placed = {file if file == DEMO_FILE else f"{{label}}/{file}": content for file, content in files.items()}
    return Entry("task3", edition.subtask, edition.year, name, placed, meta, needs_top_folder=False)
