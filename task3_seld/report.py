"""A localizer's sections of the report."""

from typing import Any

import numpy as np

from common.data.clips import Clip
from common.files import read_json
from common.reports.content import LONGEST_EXAMPLE, Clips, Example, Section, Table, with_interval, worst
from common.reports.drawing import ESTIMATE_COLOUR, REFERENCE_COLOUR, timeline
from common.runs.folder import Run
from task3_seld.editions import SeldEdition
from task3_seld.events import events_of
from task3_seld.labels import FRAMES_A_SECOND, Labels
from task3_seld.results import Scored, threshold_of


def sections(run: Run, clips: Clips) -> list[Section]:
    metrics, scored, threshold = (
        read_json(run.metrics_path),
        Scored.of([run], run.folds[0]),
        threshold_of([run]),
    )
    edition, count = scored.edition, len(scored.names)

    def table(title: str, word: str, parts: dict[str, Any], keys: list[str]) -> Table:
        rows = [
            [
                name,
                *(
                    with_interval(
                        own[key], own.get("intervals", {}).get(key), 1 if key in ("le", "doae") else 3
                    )
                    for key in keys
                ),
            ]
            for name, own in parts.items()
        ]
        return Table(title, [[word, *(key.upper() for key in keys)], *rows])

    tables = [
        table(
            "Averages",
            "average",
            {name: metrics[name] for name in ("micro", "macro", "evaluation") if name in metrics},
            list(edition.ranked),
        ),
        table("By class", "class", metrics["classes"], [key for key in edition.ranked if key != "er"]),
    ]
    errors, tested = scored.counters(threshold)["errors"][:, 0], run.read_scores(run.folds[0])["ids"].tolist()
    references, estimates = scored.reference.by_file(count), scored.estimate(threshold).by_file(count)
    examples = [
        _example(edition, clips[tested[n]], references[n], estimates[n], int(errors[n]))
        for n in worst(errors)
        if clips
    ]
    return [
        Section("Scores", tables, "In brackets: the official 95 % jackknife intervals over recordings."),
        Section(
            "The recordings with the most errors",
            examples,
            "Green is the reference, and orange the estimate.",
        ),
    ]


def _example(edition: SeldEdition, clip: Clip, reference: Labels, estimate: Labels, errors: int) -> Example:
    """The stretch in which the two disagree most about the classes."""
    span = LONGEST_EXAMPLE * FRAMES_A_SECOND
    cells = np.setxor1d(*(each.frame * len(edition.classes) + each.kind for each in (reference, estimate)))
    busiest = int(np.bincount(cells // len(edition.classes) // span, minlength=1).argmax()) * LONGEST_EXAMPLE
    start = max(0, min(busiest, int(clip.seconds) - LONGEST_EXAMPLE))
    shown = [
        each.only(np.abs(each.frame + 0.5 - start * FRAMES_A_SECOND - span / 2) < span / 2)
        for each in (reference, estimate)
    ]
    shown = [each.only(np.argsort(each.frame, kind="stable")) for each in shown]

    def track(key: str, limit: int) -> Any:
        def draw(axes: Any) -> None:
            for labels, colour, size in zip(shown, (REFERENCE_COLOUR, ESTIMATE_COLOUR), (18, 5), strict=True):
                axes.scatter(
                    (labels.frame + 0.5) / FRAMES_A_SECOND, getattr(labels, key), size, colour, linewidths=0
                )
            axes.set(ylabel=key, ylim=(-1.05 * limit, 1.05 * limit), yticks=(-limit, 0, limit))

        return draw

    events = (
        [(e["event_label"], e["onset"], e["offset"]) for e in events_of(edition, each)] for each in shown
    )
    tracks = [track("azimuth", 180), track("elevation", 90)] if edition.axes == 3 else [track("azimuth", 90)]
    return Example(clip, f"{errors} errors in the whole recording", start, [timeline(*events), *tracks])
