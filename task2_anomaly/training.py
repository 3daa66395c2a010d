"""Fitting a detector machine by machine, and scoring clips with it.

A model's folder has `networks/<machine, or "all">/`, and for each unit what it remembers and its threshold.
"""

import importlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

import numpy as np

from common.console import progress
from common.data.clips import Clip, Fold
from common.errors import DcaseError
from common.files import read_arrays, read_json, write_arrays, write_json
from common.runs.folder import Run
from task2_anomaly.names import Unit, unit_of
from task2_anomaly.scorers import Scorer
from task2_anomaly.settings import Discriminative
from task2_anomaly.windows import Windows

_RECORD, _SHARED = "network.json", "all"


def fit(run: Run, fold: Fold) -> None:
    """The evaluation machines' shared network also learns from the development machines."""
    if run.network and not isinstance(run.system, Discriminative):
        raise DcaseError("--network replaces the network of the discriminative system only")
    folder, records = run.model_folder(fold.name), []
    units = sorted({unit_of(clip.id) for clip in fold.validation})
    scorer = scorer_of(run)
    for name, own_units in by_network(run, units):
        place = folder / "networks" / name
        if (place / _RECORD).exists():
            scorer.load(place)
        else:
            clips = fold.train if name == _SHARED else clips_of(fold.train, own_units)
            facts = scorer.fit(
                Windows.of(run.system, clips),
                Windows.of(run.system, clips_of(fold.validation, own_units)),
                place,
            )
            write_json(place / _RECORD, facts)
        records.append(read_json(place / _RECORD))
        with progress("Remembering normal clips", len(own_units)) as advance:
            for unit in own_units:
                if not _memory_path(folder, unit).exists():
                    write_arrays(
                        _memory_path(folder, unit),
                        memory_of(
                            run, scorer, clips_of(fold.train, [unit]), clips_of(fold.validation, [unit])
                        ),
                    )
                advance()
    write_json(
        run.model_record(fold.name),
        {"parameters": records[0]["parameters"], "macs": records[0]["macs"], "units": units},
    )


def predict(run: Run, names: Sequence[str], clips: Sequence[Clip]) -> dict[str, np.ndarray]:
    """Each clip's score, its unit's threshold, and the label and domain that it is to be judged by."""
    (name,) = names
    scores, thresholds = np.zeros((2, len(clips)))
    for positions, windows, own, threshold in window_scores(run, name, clips):
        scores[positions], thresholds[positions] = windows.per_clip(own), threshold
    known = {"labels": [clip.label for clip in clips], "domains": [clip.fold for clip in clips]}
    return {
        "scores": scores,
        "thresholds": thresholds,
        **{key: np.array(value, str) for key, value in known.items()},
    }


def window_scores(
    run: Run, name: str, clips: Sequence[Clip]
) -> Iterator[tuple[list[int], Windows, np.ndarray, float]]:
    """For each unit: the positions of its clips, their windows, those windows' scores, and its threshold."""
    folder, units = run.model_folder(name), [unit_of(clip.id) for clip in clips]
    scorer = scorer_of(run)
    with progress("Scoring", len(clips)) as advance:
        for network, own_units in by_network(run, sorted(set(units))):
            scorer.load(folder / "networks" / network)
            for unit in own_units:
                positions = [position for position, each in enumerate(units) if each == unit]
                windows, memory = (
                    Windows.of(run.system, [clips[n] for n in positions]),
                    read_arrays(_memory_path(folder, unit)),
                )
                yield (
                    positions,
                    windows,
                    scorer.score(scorer.describe(windows), memory),
                    float(memory["threshold"]),
                )
                advance(len(positions))


def memory_of(
    run: Run, scorer: Scorer, normal: Sequence[Clip], held_out: Sequence[Clip]
) -> dict[str, np.ndarray]:
    """The threshold comes from clips that neither the network nor the memory knows. Then it has all."""
    windows = [Windows.of(run.system, clips) for clips in (normal, held_out)]
    rows = list(map(scorer.describe, windows))
    scores = windows[1].per_clip(scorer.score(rows[1], scorer.remember(rows[0], windows[0].is_target)))
    # Of n clips, the k-th smallest score lies above a share k / (n + 1) of new ones.
    threshold = np.quantile(scores, run.system.threshold_quantile, method="weibull")
    memory = scorer.remember(np.concatenate(rows), np.concatenate([each.is_target for each in windows]))
    return memory | {"threshold": np.maximum(threshold, np.finfo(np.float32).tiny), "held_out_scores": scores}


def scorer_of(run: Run) -> Scorer:
    return _module(run).Scorer(run)


def _module(run: Run) -> ModuleType:
    return importlib.import_module(f"task2_anomaly.scorers.{run.system.SCORER}")


def by_network(run: Run, units: Sequence[Unit]) -> Iterator[tuple[str, list[Unit]]]:
    for name, own in itertools.groupby(
        units, lambda unit: unit.machine if _module(run).ONE_A_MACHINE else _SHARED
    ):
        yield name, list(own)


def clips_of(clips: Sequence[Clip], units: Sequence[Unit]) -> list[Clip]:
    return [clip for clip in clips if unit_of(clip.id) in units]


def _memory_path(folder: Path, unit: Unit) -> Path:
    return folder / "units" / f"{unit.machine}_{unit.section}.npz"
