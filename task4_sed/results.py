"""A run's figures: each test set is written out as files, and those files are scored."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

from common.audio.reading import AudioInfo
from common.data.clips import MISSING, Clip, Event, Fold
from common.data.tables import read_table, write_table
from common.errors import DcaseError
from common.files import read_json, write_text
from common.runs.folder import CLIPS, Run
from task4_sed.clip_scores import ClipScores, hard_events
from task4_sed.editions import EventEdition
from task4_sed.metrics import metrics_of, summary
from task4_sed.output_files import (
    OFFICIAL_THRESHOLDS,
    file_names,
    write_events,
    write_reference,
    write_score_folder,
)
from task4_sed.parts import DEV_TEST, MAESTRO, POOL_OF_PART, WEAK
from task4_sed.postprocessing import processed
from task4_sed.scoring.timelines import Metric
from task4_sed.scoring_inputs import THRESHOLD, Inputs, read_inputs
from task4_sed.tuning import tagging_f1

_FOLD_FILE = "development/clips.json"
SEGMENT_KEYS = ("mpauc", "segment_best_f1")


def stored_scores(run: Run, name: str, model: str) -> tuple[ClipScores, ClipScores]:
    """Before and after the model's post-processing."""
    raw = ClipScores.of_arrays(run.read_scores(name))
    return raw, processed(raw, read_json(run.model_record(model))["postprocessing"])


def store_fold(run: Run, fold: Fold) -> None:
    """The validation and test clips with their events, so that the run can be scored without its data."""
    rows = [
        [asdict(clip) | {"path": clip.path.name} for clip in clips] for clips in (fold.validation, fold.test)
    ]
    write_text(run.folder / _FOLD_FILE, json.dumps(rows))


def stored_fold(run: Run) -> Fold:
    def clip(row: dict[str, Any]) -> Clip:
        events, span = tuple(Event(*each) for each in row["events"]), row["span"] and tuple(row["span"])
        row |= {"path": Path(row["path"]), "audio": AudioInfo(**row["audio"]), "span": span, "events": events}
        return Clip(**row)

    if not (path := run.folder / _FOLD_FILE).exists():
        raise DcaseError(f"{path} is missing; delete {run.metrics_path} and repeat the run's command")
    return Fold(run.folds[0], (), *(list(map(clip, rows)) for rows in read_json(path)))


def development_metrics(run: Run, clips: Sequence[Clip]) -> dict[str, Any]:
    """The headline figures, then everything about each test set under `test_sets`."""
    scores, sets, notes = stored_scores(run, run.folds[0], run.folds[0])[1], {}, []
    # Strong labels lead, and MAESTRO gives only its own figures.
    for part in sorted(
        {clip.part for clip in clips}, key=lambda part: (POOL_OF_PART[part] in (MAESTRO, WEAK), part)
    ):
        own = [n for n, clip in enumerate(clips) if clip.part == part]
        with_events = [n for n in own if any(hard_events(clips[n]))]
        if POOL_OF_PART[part] == WEAK:
            tagged = {"tagging_f1": tagging_f1([clips[n] for n in own], scores.only(own), run.classes)}
            sets[part] = summary(tagged, len(own), list(run.classes))
        elif with_events:
            scored = with_events if part == DEV_TEST.name and run.edition.development else own
            if len(scored) < len(own):
                notes.append(
                    f"as in the official baseline, {len(own) - len(scored)} clips without events are left out"
                )
            all_seconds = sum(clips[n].seconds for n in own)
            sets[part] = _event_figures(
                run, part, [clips[n] for n in scored], scores.only(scored), all_seconds
            )
    headline: dict[str, float] = {}
    for part, figures in sets.items():
        keys = [
            key
            for key in figures["details"]
            if not run.edition.development or (key in SEGMENT_KEYS) == (POOL_OF_PART[part] == MAESTRO)
        ]
        headline |= {key: figures[key] for key in keys if key not in headline}
    audio = _audio_coverage(run)
    if lost := [
        f"{part} {each['present']:,} of {each['listed']:,}"
        for part, each in audio.items()
        if each["present"] < each["listed"]
    ]:
        notes.append(
            f"audio is missing (see missing.tsv), so published figures are not comparable: {', '.join(lost)}"
        )
    macs = read_json(run.model_record(run.folds[0]))["macs"]
    return headline | {"test_sets": sets, "audio": audio, "macs": macs, "notes": notes}


def _event_figures(
    run: Run, part: str, clips: Sequence[Clip], scores: ClipScores, all_seconds: float
) -> dict[str, Any]:
    folder, names, timed = run.folder / "development" / part, file_names(clips), scores.timed()
    write_reference(folder, names, clips)
    write_score_folder(folder / "scores", names, run.classes, timed)
    write_events(folder / "events.tsv", names, run.classes, timed.detections(THRESHOLD))
    inputs, metrics = stored_metrics(run, part, all_seconds)
    return summary(metrics, len(inputs.clips), inputs.classes, inputs.reference)


def stored_metrics(run: Run, part: str, all_seconds: float) -> tuple[Inputs, dict[str, Metric]]:
    """Of a test set's files in the run."""
    folder = run.folder / "development" / part
    inputs = read_inputs(
        folder / "reference.tsv",
        folder / "scores",
        folder / "durations.tsv",
        all_classes=not run.edition.development,
    )
    assert inputs.scores and inputs.durations is not None
    metrics: dict[str, Metric] = metrics_of(inputs)
    if not inputs.from_windows:
        # In this flavour the official baseline counts the time of the clips that it leaves out.
        as_lists = replace(
            inputs,
            scores=None,
            durations=inputs.durations * max(1, all_seconds / inputs.durations.sum()),
            operating_points=list(map(inputs.scores.detections, OFFICIAL_THRESHOLDS)),
            detections=inputs.scores.detections(THRESHOLD),
        )
        listed = metrics_of(as_lists)
        is_exact = cast(EventEdition, run.edition).hands_in_scores
        metrics = metrics | {f"{key}_50": listed[key] for key in ("psds1", "psds2")} if is_exact else listed
    return inputs, metrics


def _audio_coverage(run: Run) -> dict[str, dict[str, int]]:
    """For each part, how many clips are listed and how many have audio. The rest go into missing.tsv."""
    table = read_table(run.folder / CLIPS, ["filename"])
    rows = list(zip(*map(table.column, ("filename", "part", "split")), strict=True))
    missing = [(name.rpartition("/")[2], part) for name, part, split in rows if split == MISSING]
    if missing:
        write_table(run.folder / "missing.tsv", [("filename", "part"), *missing])
    listed, lost = Counter(part for _, part, _ in rows), Counter(part for _, part in missing)
    return {part: {"listed": count, "present": count - lost[part]} for part, count in listed.items()}
