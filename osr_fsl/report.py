"""The benchmark's sections of the report."""

import numpy as np

from common.classification.results import PREDICTIONS_FILE, REFERENCE_FILE
from common.data.tables import read_table
from common.files import read_json
from common.reports.content import Clips, Example, Section, Table, resampled_cells, worst
from common.reports.drawing import confusion
from common.runs.folder import Run
from osr_fsl.comparison import outcome


def sections(run: Run, clips: Clips) -> list[Section]:
    keys, result = run.task.headline, outcome(run)
    rows = [
        [name, *(f"{own[key]:.3f} ± {own['deviations'][key]:.3f}" for key in keys), str(own["trainings"])]
        for name, own in zip(run.folds, read_json(run.metrics_path)["settings"], strict=True)
    ]
    tables = [
        Table(
            "Mean over the settings",
            [["figure", "value"], *map(list, resampled_cells(result, result.figures).items())],
        ),
        Table("By setting", [["setting", *keys, "trainings"], *rows]),
    ]
    reference, estimate = (
        read_table(run.folder / name, ["filename"]) for name in (REFERENCE_FILE, PREDICTIONS_FILE)
    )
    names, truth, given = (
        reference.column("filename"),
        np.array(reference.column("label")),
        np.array(estimate.column("label")),
    )
    examples = [
        Example(clips[names[row]], f"is {truth[row]}, taken for {given[row]}")
        for row in worst(1.0 * (truth != given))
        if clips and clips[names[row]].audio
    ]
    return [
        Section(
            "Scores",
            tables,
            "In brackets: 95 % intervals over resampled clips. Deviations are over folds and repeats.",
        ),
        Section(f"Decisions in the first fold of {run.folds[0]}", [confusion(truth, given), *examples]),
    ]
