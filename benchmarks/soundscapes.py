"""Task 4's systems, narrowed, on a corpus from `dcase synth task4`. Arguments: CORPUS OUT."""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import dcasekit
from common.console import columns
from common.data.clips import TEST, VALIDATION
from common.files import read_json, write_json
from common.runs.folder import open_run
from dcasekit.tasks import TASKS
from task4_sed import data
from task4_sed.clip_scores import ClipScores
from task4_sed.parts import STRONG, SYNTHETIC
from task4_sed.tuning import Subset, tuned_steps

SEEDS = (0, 1, 2)
NARROW = {
    "features": {"n_mels": 64, "hop_length": 512},
    "network": {"channels": [8, 16, 32, 32, 32, 32], "time_pools": [2], "gru_units": 32},
    "training": {"batch_size": 24, "epochs": 10},
    # The usual decay would average over most of so short a run.
    "losses.teacher_decay": 0.99,
}
# An epoch's steps make the training times equal.
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "baseline": ("baseline", {"training.steps": 100}),
    "baseline, learning rate 0.005": ("baseline", {"training.steps": 100, "training.learning_rate": 0.005}),
    "fdy-sct": ("fdy-sct", {"training.steps": 65}),
    "fdy-boxes": ("fdy-boxes", {"training.steps": 100}),
    "fdy-boxes, no teacher": ("fdy-boxes", {"training.steps": 125, "losses.consistency": 0}),
}


def figures(corpus: Path, folder: Path, system: str, settings: dict[str, Any], seed: int) -> list[float]:
    """Processor seconds; PSDS1 and PSDS2 as run; PSDS1 with a plain median, tuned without boxes, and with."""
    start = time.process_time()
    result = dcasekit.run(
        "task4", system=system, data=corpus, out=folder, seed=seed, settings=NARROW | settings
    )
    if not (timing := folder.with_suffix(".json")).exists():
        write_json(timing, time.process_time() - start)
    run = open_run(folder, TASKS)
    stored = {VALIDATION: run.read_scores("validation"), TEST: run.read_scores(run.folds[0])}
    by_id = {clip.id: clip for clip in data.index(run.edition, corpus)}
    validation, test = (
        ([by_id[name] for name in each["ids"]], ClipScores.of_arrays(each)) for each in stored.values()
    )
    steps = [
        [{"median": 7}] * len(run.classes),
        *(tuned_steps(run, *validation, boxes=boxes) for boxes in (False, True)),
    ]
    tested = Subset.of(run.classes, *test, STRONG, SYNTHETIC)
    return [
        read_json(timing),
        result.metrics["psds1"],
        result.metrics["psds2"],
        *(float(tested.psds1(each)["value"]) for each in steps),
    ]


def report(corpus: Path, out: Path) -> None:
    rows = [["", "processor s", "psds1", "psds2", "median of 7", "tuned filters", "tuned with boxes"]]
    for number, (title, (system, settings)) in enumerate(ROWS.items()):
        values = np.array(
            [figures(corpus, out / f"{number}-{seed}", system, settings, seed) for seed in SEEDS]
        )
        means, deviations = values.mean(axis=0), values.std(axis=0, ddof=1)
        rows.append([title, f"{means[0]:.0f}", *map("{:.3f} ± {:.3f}".format, means[1:], deviations[1:])])
    print(columns(rows))


if __name__ == "__main__":
    report(*map(Path, sys.argv[1:]))
