"""A classifier as LiteRT files, and its figures through them."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from common.classification.metrics import Estimate, Reference, decide, evaluate
from common.classification.model import Model
from common.classification.windows import Windows
from common.data.clips import AIDS
from common.files import read_json
from common.runs.exports import write_model
from common.runs.folder import FINAL, Run
from common.runs.plans import Plan


def export(plan: Plan, precision: str, out: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a program needs beside the files, and the test figures. Training clips calibrate each model."""
    run, models, system = plan.run, {}, plan.run.system
    trained_on = {fold.name: fold.train for fold in plan.folds} | {FINAL: plan.clips}

    @functools.cache
    def converted(name: str) -> Model:
        model, (fold, _, part) = Model.load(run, name, as_trained=True), name.partition("/")
        clips = [clip for clip in trained_on[fold] if clip.split not in AIDS]
        own = run.task.job("training").clips_of_part(part, clips) if part else clips
        content = model.converted(precision, Windows.of(system, own))
        scaling = {"mean": model.scaler.mean.tolist(), "deviation": model.scaler.deviation.tolist()}
        shapes = {"window_shape": model.shape, "input_shape": model.network.input_shape[1:]}
        models[name] = (
            write_model(out, name, content) | shapes | {"output": model.ending or "probabilities", **scaling}
        )
        return model.through(content, name)

    def load(_: Run, name: str) -> Model:
        return converted(name)

    tested, predict = [clip for fold in plan.folds for clip in fold.test], run.task.job("training").predict
    scores = np.concatenate(
        [predict(run, [fold.name], fold.test, load=load)["probabilities"] for fold in plan.folds]
    )
    for name in run.best_models():
        for part in read_json(run.model_record(name)).get("parts", [""]):
            converted(f"{name}/{part}".rstrip("/"))
    names, labels, devices, folds = map(
        np.array, zip(*((c.id, c.label, c.device, c.fold) for c in tested), strict=True)
    )
    estimate = Estimate(
        names.tolist(), decide(scores, run.classes, system.unknown_threshold), run.classes, scores
    )
    metrics = evaluate(
        Reference(estimate.names, labels, {"devices": devices, "folds": folds}),
        estimate,
        open_set=bool(system.unknown_threshold),
    )
    keys = ("features", "duration", "frames", "padding", "unknown_threshold")
    return {"classes": run.classes, **{key: system.plain()[key] for key in keys}, "models": models}, metrics
