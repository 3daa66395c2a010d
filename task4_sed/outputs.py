"""What a Task 4 run writes, and what it contributes to a package."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from common.console import warn
from common.data.clips import Fold
from common.data.yaml_files import yaml_text
from common.errors import DcaseError, choose, some
from common.files import is_litter, read_json, write_text
from common.runs.energy import ENERGY_FOLDER, energy_files
from common.runs.folder import Run
from common.submission import outside
from common.submission.entry import DEMO_FILE, Entry
from task4_sed.editions import EDITIONS, MAESTRO_CLASSES, RUNS, EventEdition
from task4_sed.meta import blank_meta, meta_of_runs
from task4_sed.output_files import OFFICIAL_THRESHOLDS, write_events, write_score_folder
from task4_sed.predictions import describe_predictions, predict_files
from task4_sed.results import development_metrics, store_fold, stored_scores
from task4_sed.scoring_inputs import THRESHOLD

__all__ = [
    "describe_predictions",
    "entry",
    "outside_entry",
    "predict_files",
    "write_development",
    "write_submission",
]

_SCORE_FOLDER = re.compile(r"run\d(_unprocessed)?\.output$")


def write_development(run: Run, folds: Sequence[Fold]) -> dict[str, Any]:
    store_fold(run, folds[0])
    return development_metrics(run, folds[0].test)


def write_submission(run: Run, metrics: Mapping[str, Any]) -> None:
    """The run's outputs, in the form in which `submit` also takes an outside system's."""
    folder, names = run.submission_folder, [name.partition("/")[2] for name in _evaluation_ids(run)]
    raw, final = (each.timed() for each in stored_scores(run, run.evaluation_name(), run.best_models()[0]))
    if cast(EventEdition, run.edition).hands_in_scores:
        write_score_folder(folder / "run1.output", names, run.classes, final)
        write_score_folder(folder / "run1_unprocessed.output", names, run.classes, raw)
    else:
        write_events(folder / "output.csv", names, run.classes, final.detections(THRESHOLD))
        for threshold in OFFICIAL_THRESHOLDS if run.edition.name != "2020" else ():
            path = folder / "output_PSDS" / f"predictions_th_{threshold:.2f}.tsv"
            write_events(path, names, run.classes, final.detections(threshold))
    write_text(folder / "meta.yaml", yaml_text(meta_of_runs([run], [metrics])))
    if run.demo:
        write_text(folder / DEMO_FILE, "".join(f"{name}\n" for name in names))


def entry(runs: Sequence[Run]) -> Entry:
    """From 2023 a system is three seeds of one configuration. Before, it is one."""
    edition, name = cast(EventEdition, runs[0].edition), runs[0].title
    wanted = len(RUNS) if edition.hands_in_scores else 1
    if len(runs) < wanted and not runs[0].demo:
        raise DcaseError(
            f"{runs[0].folder}: {edition.name} needs {wanted} runs that differ only in --seed, "
            f"and {len(runs)} {'is' if len(runs) == 1 else 'are'} given"
        )
    if len(runs) > wanted:
        surplus = some(str(run.folder) for run in runs[wanted:])
        warn(f"left out, because a system of {edition.name} has {wanted} of its runs: {surplus}")
    runs, files = runs[:wanted], dict(outside.demo_mark(runs[0].submission_folder))
    if any(_evaluation_ids(run) != _evaluation_ids(runs[0]) for run in runs):
        raise DcaseError(f"{runs[0].folder} and its other seeds predicted different evaluation clips")
    # A demo trains once, and that run stands in for the others.
    for number, run in enumerate([*runs, *[runs[0]] * (wanted - len(runs))], 1):
        own = _output_files(run.submission_folder)
        files |= {name.replace("_run1", f"_run{number}", 1): path for name, path in own.items()}
        if number <= len(runs):
            files |= {
                f"{ENERGY_FOLDER}/run{number}_{path.name}": path for path in energy_files(run.folder).values()
            }
    meta = meta_of_runs(runs, [read_json(run.metrics_path) for run in runs])
    return _entry(edition, name, files, meta)


def outside_entry(folder: Path, edition_name: str | None) -> Entry | None:
    """The entry of a folder with `run1.output/` and so on, or with an event list `output.csv`."""
    files = _output_files(folder)
    if not files:
        return None
    if not edition_name and "{label}.output.csv" in files:
        raise DcaseError(
            f"{folder}: an event list does not tell its edition; give --edition (2020, 2021 or 2022)"
        )
    if not edition_name:
        with next(iter(files.values())).open("rb") as stream:
            edition_name = "2024" if MAESTRO_CLASSES[0].encode() in stream.readline(4096) else "2023"
    edition = choose(
        "edition", str(edition_name), {name: each for name, each in EDITIONS.items() if each.year}
    )
    files |= {
        f"{ENERGY_FOLDER}/{path.name}": path for path in sorted(folder.glob(f"{ENERGY_FOLDER}/[!.]*.csv"))
    }
    meta = outside.filled_meta(folder, blank_meta(edition))
    return _entry(edition, outside.system_name(folder), files | outside.demo_mark(folder), meta)


def _entry(edition: EventEdition, name: str, files: Mapping[str, Path], meta: dict[str, Any]) -> Entry:
    # The organisers' validator refuses the word.
    name = re.sub("baseline", "crnn", name, flags=re.IGNORECASE)
    return Entry("task4", edition.subtask, edition.year, name, files, meta, needs_top_folder=False)


def _output_files(folder: Path) -> dict[str, Path]:
    """By their names in a package."""
    files = {}
    for place in sorted(path for path in folder.iterdir() if not is_litter(path.name)):
        if place.name.endswith("output.csv") and place.is_file():
            files["{label}.output.csv"] = place
        elif place.is_dir() and (
            (match := _SCORE_FOLDER.search(place.name)) or place.name.endswith("output_PSDS")
        ):
            target = f"{{label}}_{match[0]}" if match else "{label}.output_PSDS"
            files |= {
                f"{target}/{path.name}": path for path in sorted(place.iterdir()) if not is_litter(path.name)
            }
    return files


def _evaluation_ids(run: Run) -> list[str]:
    return run.read_scores(run.evaluation_name())["ids"].tolist()
