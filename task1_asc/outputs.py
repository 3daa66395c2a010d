"""What a Task 1 run writes, and what it contributes to a package."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from common.classification import results
from common.classification.results import describe_predictions, predict_files
from common.classification.score_files import estimate_text
from common.data.clips import Fold
from common.data.tables import MAX_TABLE_BYTES, table_text
from common.data.yaml_files import yaml_text
from common.errors import DcaseError, choose
from common.files import read_text, write_text
from common.runs.folder import Run
from common.submission import outside
from common.submission.entry import DEMO_FILE, Entry
from task1_asc.editions import EDITIONS, SceneEdition
from task1_asc.meta import meta_of_runs
from task1_asc.template import blank_meta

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
    return results.write_development(run, folds, "scene_label")


def write_submission(run: Run, metrics: Mapping[str, Any]) -> None:
    """The run's own entry, in the form in which `submit` also takes an outside system's."""
    own = entry([run])
    for name, text in {**own.files, "meta.yaml": yaml_text(own.meta)}.items():
        write_text(run.submission_folder / name.removeprefix("{label}."), str(text))


def entry(runs: Sequence[Run]) -> Entry:
    """Seeds of one configuration as one system, their probabilities averaged."""
    edition, estimate = cast(SceneEdition, runs[0].edition), results.stored_estimate(runs, evaluation=True)
    if edition.has_probabilities:
        files = {_OUTPUT: estimate_text(estimate, "scene_label")}
    else:
        files = {_OUTPUT: table_text(zip(estimate.names, estimate.labels.tolist(), strict=True))}
    if runs[0].demo:
        files[DEMO_FILE] = "".join(f"{name}\n" for name in estimate.names)
    return _entry(edition, runs[0].title, files, meta_of_runs(edition, runs))


def outside_entry(folder: Path, edition_name: str | None) -> Entry | None:
    """The entry of a folder with `output.csv` and, optionally, some or all of a `meta.yaml`."""
    output = outside.only(folder, "*output.csv")
    if output is None:
        return None
    files = {_OUTPUT: read_text(output, MAX_TABLE_BYTES)}
    if "onset" in files[_OUTPUT].partition("\n")[0]:
        return None
    edition = (
        choose("edition", str(edition_name), EDITIONS)
        if edition_name
        else _edition_of(output, files[_OUTPUT])
    )
    meta = outside.filled_meta(folder, blank_meta(edition))
    return _entry(edition, outside.system_name(folder), {**files, **outside.demo_mark(folder)}, meta)


def _entry(edition: SceneEdition, name: str, files: Mapping[str, str | Path], meta: dict[str, Any]) -> Entry:
    return Entry("task1", edition.subtask, edition.year, name, files, meta, edition.needs_top_folder)


def _edition_of(path: Path, text: str) -> SceneEdition:
    header = text.partition("\n")[0]
    fitting = [each for each in EDITIONS.values() if each.has_probabilities and each.classes[0] in header]
    if len(fitting) != 1 or "filename" not in header:
        raise DcaseError(
            f"{path}: its header does not tell the edition; give --edition ({', '.join(EDITIONS)})"
        )
    return fitting[0]
