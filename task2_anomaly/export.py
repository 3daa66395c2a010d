"""A detector as LiteRT files. What it remembers, and its thresholds, are made again through them."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import DcaseError
from common.files import write_arrays
from common.networks.litert import CALIBRATION_WINDOWS, LiteNetwork, Recorder, convert
from common.runs.exports import write_model
from common.runs.plans import Plan
from common.training import scaler
from task2_anomaly.names import unit_of
from task2_anomaly.results import Scored
from task2_anomaly.settings import Embedding
from task2_anomaly.training import by_network, clips_of, memory_of, scorer_of
from task2_anomaly.windows import Windows


def export(plan: Plan, precision: str, out: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a program needs beside the files, and the test figures. Of the development machines."""
    run, (fold,), system = plan.run, plan.folds, plan.run.system
    if isinstance(system, Embedding):
        raise DcaseError("the embedding system trains no network, so there is none to export")
    (scores, thresholds), models = np.zeros((2, len(fold.test))), {}
    for name, units in by_network(run, sorted({unit_of(clip.id) for clip in fold.validation})):
        scorer, normal, place = (
            scorer_of(run),
            clips_of(fold.train, units),
            run.model_folder(fold.name) / "networks" / name,
        )
        scorer.load(place)
        scorer.network = recorder = Recorder(scorer.network)
        scorer.describe(Windows.of(system, normal[:: len(normal) // CALIBRATION_WINDOWS + 1]))
        content = convert(recorder.network, precision, recorder.rows)
        scorer.network, memories = LiteNetwork(content, name), {}
        for unit in units:
            memory = memory_of(run, scorer, clips_of(fold.train, [unit]), clips_of(fold.validation, [unit]))
            write_arrays(out / (file := f"{unit.machine}_{unit.section}.npz"), memory)
            memories[f"{unit.machine}/{unit.section}"] = {
                "memory": file,
                "threshold": float(memory["threshold"]),
            }
            if rows := [row for row, clip in enumerate(fold.test) if unit_of(clip.id) == unit]:
                windows = Windows.of(system, [fold.test[row] for row in rows])
                scores[rows], thresholds[rows] = (
                    windows.per_clip(scorer.score(scorer.describe(windows), memory)),
                    memory["threshold"],
                )
        scaling = dataclasses.asdict(scaler.Scaler.load(place)) if (place / scaler.FILE).exists() else {}
        shapes = {"input_shapes": [each.shape[1:] for each in recorder.network.inputs]}
        models[name] = (
            write_model(out, name, content)
            | shapes
            | {"units": memories}
            | {key: each.tolist() for key, each in scaling.items()}
        )
    scored = dataclasses.replace(Scored.of([run], fold.name), scores=scores, decisions=scores > thresholds)
    return {key: value for key, value in system.plain().items() if key != "training"} | {
        "models": models
    }, scored.figures()
