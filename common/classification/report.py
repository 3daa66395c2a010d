"""A classifier's sections of the report."""

import numpy as np

from common.classification.comparison import outcome, sums_by_cell
from common.classification.results import stored_estimate
from common.files import read_json
from common.reports.content import Clips, Example, Section, Table, resampled_cells, with_interval, worst
from common.reports.drawing import confusion, curves, roc_points
from common.runs.folder import Run
from common.statistics.outcome import Figures


def sections(run: Run, clips: Clips) -> list[Section]:
    tested, estimate, result = (
        run.stored_clips(*run.folds),
        stored_estimate([run]),
        outcome(run),
    )
    assert estimate.probabilities is not None
    metrics, truth, scores = (
        read_json(run.metrics_path),
        np.array([clip.label for clip in tested]),
        estimate.probabilities,
    )
    labels, classes = np.unique(truth, return_inverse=True)

    def table(kind: str, word: str, values: list[str]) -> Table:
        names, members = np.unique(values, return_inverse=True)

        def accuracies(weights: np.ndarray) -> Figures:
            counts, hits = sums_by_cell(weights, members, classes, [truth == estimate.labels])
            with np.errstate(invalid="ignore"):
                return dict(
                    zip(
                        names.tolist(),
                        ((hits / np.maximum(counts, 1)).sum(axis=2) / (counts > 0).sum(axis=2)).T,
                        strict=True,
                    )
                )

        cells = resampled_cells(result, accuracies)
        rows = [
            [name, cells[name], with_interval(own["log_loss"]), f"{own['clips']:,}"]
            for name, own in metrics[kind].items()
        ]
        return Table(f"By {word}", [[word, "accuracy", "log loss", "clips"], *rows])

    kinds = {"classes": ("class", "label"), "devices": ("device", "device"), "folds": ("fold", "fold")}
    overall = Table(
        "Overall", [["figure", "value"], *map(list, resampled_cells(result, result.figures).items())]
    )
    tables = [
        table(kind, word, [getattr(c, field) for c in tested])
        for kind, (word, field) in kinds.items()
        if kind in metrics
    ]
    if "subsets" in metrics:
        rows = [
            [name, with_interval(own["accuracy"]), with_interval(own["log_loss"])]
            for name, own in metrics["subsets"].items()
        ]
        tables.append(Table("By training subset", [["subset", "accuracy", "log loss"], *rows]))
    rocs = {
        label: roc_points(truth == label, scores[:, number])
        for number, label in enumerate(run.classes)
        if label in labels
    }
    given = (scores * (truth[:, None] == np.array(run.classes))).sum(axis=1)
    examples = [
        Example(
            clips[tested[row].id],
            f"is {truth[row]} ({given[row]:.2f}), taken for {estimate.labels[row]} ({scores[row].max():.2f})",
        )
        for row in worst((truth != estimate.labels) * (1 + scores.max(axis=1) - given))
        if clips and clips[tested[row].id].audio
    ]
    return [
        Section(
            "Scores", [overall, *tables], "In brackets: 95 % intervals over resampled groups of test clips."
        ),
        Section(
            "Decisions",
            [
                confusion(truth, estimate.labels),
                curves("ROC, each class against the rest", rocs, "false positive rate", "true positive rate"),
            ],
        ),
        Section("The most confident errors", examples),
    ]
