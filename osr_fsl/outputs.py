"""What an `osr` run writes, and its predictions for other clips."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from common.classification import results
from common.classification.results import describe_predictions
from common.data.clips import UNKNOWN, Fold
from common.data.survey import probed_clips
from common.data.tables import write_table
from common.files import read_json
from common.runs.folder import FINAL, Run
from osr_fsl.enrolment import recogniser_of
from osr_fsl.metrics import TIED, headline, setting_figures
from osr_fsl.protocol import ACCEPTED, KEPT, UNSEEN, Problem, Setting
from osr_fsl.recordings import read_recording
from osr_fsl.salience import clip_salience
from osr_fsl.systems import Matcher

__all__ = ["describe_predictions", "predict_files", "write_development"]


def write_development(run: Run, folds: Sequence[Fold]) -> dict[str, Any]:
    problems, is_matcher = (
        [Problem(Setting.named(f.name), f.test) for f in folds],
        isinstance(run.system, Matcher),
    )
    settings = [
        setting_figures(each, run.read_scores(each.setting.name), classes_are_independent=is_matcher)
        for each in problems
    ]
    _write_first_fold(run, problems[0])
    short = next((each for each in settings if each["folds"] < each["of_folds"]), None)
    notes = [f"shortened protocol: the first {short['folds']} folds of each setting"] if short else []
    return headline(settings) | {"settings": settings, "notes": notes}


def predict_files(run: Run, inputs: Sequence[Path]) -> list[dict[str, Any]]:
    """By the final model if there is one, or else by that of the first fold of the first setting."""
    name = FINAL if run.best_models() == (FINAL,) else KEPT
    if name == KEPT:
        run.require_trained(run.folds[0])
        run = replace(run, classes=tuple(read_json(run.model_record(run.folds[0]))["classes"]))
    if not isinstance(run.system, Matcher):
        from common.classification.training import predict

        clips = results.heard_clips(run, inputs)
        return results.predictions_of(run, clips, predict(run, [name], clips)["probabilities"])
    clips, (names, recogniser), predictions = probed_clips(inputs), recogniser_of(run.model_folder(name)), []
    for clip in clips:
        scores = recogniser.best(clip_salience(read_recording(clip.path)))
        by_class = {label: float(scores[np.array(names) == label].max(initial=0)) for label in run.classes}
        label = names[scores.argmax()] if scores.max() >= ACCEPTED else UNKNOWN
        predictions.append({"filename": clip.id, "label": label, "probabilities": by_class})
    return predictions


def _write_first_fold(run: Run, problem: Problem) -> None:
    """Its test clips and their decisions, as `score` reads them."""
    choices, reference, estimate = run.read_scores(problem.setting.name)["choice"][0], [], []
    for clip, fold, truth, choice in zip(problem.clips, problem.folds, problem.truth, choices, strict=True):
        if fold != 1 and (truth >= 0 or clip.label == UNKNOWN):
            reference.append((clip.id, clip.label, "" if truth >= 0 else "UU" if fold == UNSEEN else "KU"))
            estimate.append(
                (clip.id, problem.classes[choice] if choice >= 0 else "tie" if choice == TIED else UNKNOWN)
            )
    write_table(run.folder / results.REFERENCE_FILE, [("filename", "label", "unwanted"), *reference])
    write_table(run.folder / results.PREDICTIONS_FILE, [("filename", "label"), *estimate])
