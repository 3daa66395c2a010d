"""An event detector's sections of the report."""

from collections.abc import Mapping, Sequence

import numpy as np

from common.data.clips import Clip
from common.files import read_json
from common.reports.content import (
    LONGEST_EXAMPLE,
    Clips,
    Example,
    Figure,
    Section,
    Table,
    resampled_cells,
    with_interval,
    worst,
)
from common.reports.drawing import curves, timeline
from common.runs.folder import Run
from common.statistics.outcome import Figures, Outcome
from task4_sed.clip_scores import hard_events
from task4_sed.parts import MAESTRO, POOL_OF_PART, WEAK
from task4_sed.results import stored_fold, stored_metrics, stored_scores
from task4_sed.scoring.psds import Psds
from task4_sed.scoring.timelines import Metric
from task4_sed.scoring_inputs import THRESHOLD, Inputs

# Each takes a pass over all the scores.
_SAMPLES = 100
_STEP = 0.1


def sections(run: Run, clips: Clips) -> list[Section]:
    tested, tables, figures = stored_fold(run).test, list[Table](), list[Figure]()
    for part, own in read_json(run.metrics_path)["test_sets"].items():
        if POOL_OF_PART[part] == WEAK:
            rows = [
                [label, with_interval(value)]
                for label, value in own["details"]["tagging_f1"]["classes"].items()
            ]
            tables.append(Table(part, [["class", "tagging_f1"], *rows]))
            continue
        inputs, metrics = stored_metrics(run, part, sum(clip.seconds for clip in tested if clip.part == part))
        tables.append(
            _table(part, inputs, {key: metrics[key] for key in run.task.headline if key in metrics})
        )
        for key, metric in ((key, metrics.get(key)) for key in ("psds1", "psds2")):
            if isinstance(metric, Psds) and not figures[1:]:
                grid, by_class, overall = metric.curves(np.ones(len(inputs.clips), int))
                lines = {
                    name: (grid, np.r_[each, each[-1]])
                    for name, each in zip([*inputs.classes, "effective"], [*by_class, overall], strict=True)
                }
                figures.append(
                    curves(
                        f"PSD-ROC of {key}, {part}",
                        lines,
                        "effective false positives an hour",
                        "share of events found",
                        steps=True,
                        bold="effective",
                    )
                )
    return [
        Section("Scores", tables, "In brackets: 95 % intervals over resampled test clips."),
        Section("Operating curves", figures),
        Section(
            "The clips with the most errors",
            _examples(run, tested, clips) if clips else [],
            "Green is the reference, and orange the estimate.",
        ),
    ]


def _table(part: str, inputs: Inputs, metrics: Mapping[str, Metric]) -> Table:
    names = [*inputs.classes, "overall"]

    def every(weights: np.ndarray) -> Figures:
        values = {
            key: np.array([np.r_[(own := metric(row))["classes"], own["value"]] for row in weights])
            for key, metric in metrics.items()
        }
        return {
            f"{key} {number}": each[:, number] for key, each in values.items() for number in range(len(names))
        }

    cells = resampled_cells(Outcome(inputs.clips, every, {}, ""), every, _SAMPLES)
    return Table(
        part,
        [
            ["class", *metrics],
            *([name, *(cells[f"{key} {n}"] for key in metrics)] for n, name in enumerate(names)),
        ],
    )


def _examples(run: Run, tested: Sequence[Clip], clips: Clips) -> list[Example]:
    """By the seconds in which a class of that clip's test set is marked on one side only."""
    found = stored_scores(run, run.folds[0], run.folds[0])[1].timed().detections(THRESHOLD)
    known = {(clip.part, event.label) for clip in tested for event in clip.events}
    estimates: list[list[tuple[str, float, float]]] = [[] for _ in tested]
    for number, label, onset, offset in zip(
        *(each.tolist() for each in (found.clip, found.label, found.onset, found.offset)), strict=True
    ):
        if (tested[number].part, run.classes[label]) in known:
            estimates[number].append((run.classes[label], onset, offset))
    references = [[event[:3] for event in hard_events(clip)] for clip in tested]

    def marks(events: Sequence[tuple[str, float, float]]) -> set[tuple[str, int]]:
        return {
            (label, step)
            for label, on, off in events
            for step in range(round(on / _STEP), round(off / _STEP))
        }

    wrong = np.array(
        [len(marks(ours) ^ marks(theirs)) * _STEP for ours, theirs in zip(references, estimates, strict=True)]
    )
    # MAESTRO's many long classes would always lead.
    examples, is_sharp = [], np.array([POOL_OF_PART[clip.part] != MAESTRO for clip in tested])
    for number in worst(wrong * is_sharp) or worst(wrong):
        steps = [step for _, step in marks(references[number]) ^ marks(estimates[number])]
        start = max(
            0, min(np.median(steps) * _STEP - LONGEST_EXAMPLE / 2, tested[number].seconds - LONGEST_EXAMPLE)
        )
        caption = f"{wrong[number]:.1f} seconds missed or added, summed over the classes"
        examples.append(
            Example(
                clips[tested[number].id], caption, start, [timeline(references[number], estimates[number])]
            )
        )
    return examples
