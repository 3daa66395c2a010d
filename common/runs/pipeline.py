"""Carrying a plan out: fit, predict, score, write outputs. Each step is skipped once done."""

import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from common.console import say, warn
from common.data.clips import EVALUATION, TRAIN, VALIDATION, Clip, Fold, clip_rows
from common.files import digest, locked, read_json, write_json
from common.reports.page import refresh_report
from common.runs.energy import TEST, TRAINING, Meter, kilowatt_hours
from common.runs.folder import CHECKPOINT, FINAL, Run, claimed
from common.runs.plans import Plan

_MOST_FOLDS_ANNOUNCED = 20
_FINAL_NOTE = "a final model, trained on all clips, makes the predictions; these figures are from before it"


def carry_out(plan: Plan) -> dict[str, Any]:
    """Do what is still to do, and return the metrics."""
    run = plan.run
    with claimed(run, plan.clips):
        _complete(run, plan.folds, plan.final, plan.evaluation, plan.meter)
        if not run.metrics_path.exists():
            conclude(run, plan.folds, plan.clips, plan.notes)
        refresh_report(run, plan.clips)
        return read_json(run.metrics_path)


def carry_out_fold(plan: Plan, name: str) -> None:
    """One fold, while other processes do the others. Whichever is last finishes the run."""
    run, (fold,) = plan.run, (each for each in plan.folds if each.name == name)
    apart = replace(run, folder=run.folder.with_name(f".{run.folder.name}.{name}"))
    if not run.has_scores(name, fold.test):
        with claimed(apart, plan.clips):
            _complete(apart, [fold], None, (), plan.meter)
    with locked(run.folder.with_name(f".{run.folder.name}.lock")):
        with claimed(run, plan.clips):
            for source, target in (
                (apart.model_folder(name), run.model_folder(name)),
                (apart.scores_path(name), run.scores_path(name)),
            ):
                if source.exists():
                    target.parent.mkdir(exist_ok=True)
                    shutil.rmtree(target, ignore_errors=True)
                    source.replace(target)
        shutil.rmtree(apart.folder, ignore_errors=True)
        if all(run.has_scores(each.name, each.test) for each in plan.folds):
            carry_out(plan)


def _complete(
    run: Run, folds: Sequence[Fold], final: Fold | None, evaluation: Sequence[Clip], meter: Meter
) -> None:
    """Train and predict whatever is not stored yet. Any new work makes the run unfinished first."""

    def fit(fold: Fold) -> None:
        if not run.model_record(fold.name).exists():
            run.metrics_path.unlink(missing_ok=True)
            if len(folds) <= _MOST_FOLDS_ANNOUNCED or fold is folds[0]:
                size = "" if run.task.has_episodes else f" on {len(fold.train):,} clips,"
                say(f"Training {fold.name}{size} in {run.folder}")
            with meter(run.folder, FINAL if fold is final else TRAINING):
                run.task.job("training").fit(run, fold)
        for checkpoint in run.model_folder(fold.name).rglob(CHECKPOINT):
            checkpoint.unlink()

    def predict(name: str, models: Sequence[str], clips: Sequence[Clip]) -> None:
        if not run.has_scores(name, clips):
            run.metrics_path.unlink(missing_ok=True)
            with nullcontext() if name.startswith(EVALUATION) else meter(run.folder, TEST):
                run.write_scores(name, clips, run.task.job("training").predict(run, models, clips))

    for fold in folds:
        fit(fold)
        predict(fold.name, [fold.name], fold.test)
    if final:
        fit(final)
    if evaluation:
        # Where the evaluation set has machines of its own, it brings clips to train on.
        normal, held_out = ([c for c in evaluation if c.split == split] for split in (TRAIN, VALIDATION))
        if normal:
            _drop_if_stale(run, [*normal, *held_out])
            fit(Fold(EVALUATION, [*folds[0].train, *normal], held_out))
        scored = [clip for clip in evaluation if clip.split == EVALUATION]
        predict(run.evaluation_name(), [EVALUATION] if normal else run.best_models(), scored)
        if not run.submission_folder.exists():
            run.metrics_path.unlink(missing_ok=True)


def _drop_if_stale(run: Run, clips: Sequence[Clip]) -> None:
    """These clips are no part of the run's identity, so their model keeps its own."""
    folder, clips_digest = run.model_folder(EVALUATION), digest(clip_rows(clips))
    if (mark := folder / "clips.json").exists() and read_json(mark) == clips_digest:
        return
    run.scores_path(EVALUATION).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    write_json(mark, clips_digest)


def conclude(run: Run, folds: Sequence[Fold], clips: Sequence[Clip], notes: list[str]) -> None:
    """From the stored scores to the output files, and last metrics.json."""
    metrics = run.task.job("outputs").write_development(run, folds)
    notes = list(dict.fromkeys(run.notes() + notes + metrics.get("notes", [])))
    about = {
        "task": run.task.name,
        "edition": run.edition.name,
        "system": run.title,
        "seed": run.seed,
        "parameters": read_json(run.model_record(run.folds[0]))["parameters"],
        "coverage": dict(Counter(clip.split or "cross-validation" for clip in clips)),
        "notes": notes + [_FINAL_NOTE] * (run.best_models() == (FINAL,)),
    }
    if energy := kilowatt_hours(run.folder):
        about["energy_kwh"] = energy
    if run.scores_path(run.evaluation_name()).exists():
        run.task.job("outputs").write_submission(run, metrics | about)
    elif run.submission_folder.exists():
        warn(f"{run.submission_folder} is still the development model's; run again without --no-eval")
    write_json(run.metrics_path, metrics | about)
