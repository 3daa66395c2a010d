"""Running a setting's folds. Each one's decisions are stored as soon as it ends, and never made again."""

import functools
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from common.console import say
from common.data.clips import Clip, Fold
from common.errors import DcaseError
from common.files import read_arrays, read_json, write_arrays, write_json
from common.runs.folder import FINAL, Run
from osr_fsl.matching import Matching
from osr_fsl.metrics import decisions
from osr_fsl.protocol import KEPT, Problem, Setting
from osr_fsl.systems import Matcher

if TYPE_CHECKING:
    from osr_fsl.learning import Learning

_DECISIONS = "decisions.npz"


def fit(run: Run, fold: Fold) -> None:
    """The run keeps a model for `predict` from the first fold of its first setting, or the final one."""
    folder, clips = run.model_folder(fold.name), fold.train
    if fold.name == FINAL:
        system, everything = _system(run, clips, run.classes), np.ones(len(clips), bool)
        system.scores(everything, run.seed, folder / "scratch")
        system.keep(everything, FINAL)
        return
    problem, episodes = Problem(Setting.named(fold.name), clips), run.system.episodes
    # Built only if some fold is still to do.
    system_at_hand = functools.cache(lambda: _system(run, clips, problem.classes))
    count, is_quick = (
        min(problem.fold_count, episodes.folds or problem.fold_count),
        isinstance(run.system, Matcher),
    )
    results: list[dict[str, np.ndarray]] = []
    for number, repeat in np.ndindex(count, episodes.repeats):
        path, shots = folder / "folds" / f"{number + 1}-{repeat + 1}.npz", problem.folds == number + 1
        if not (result := _stored(path)):
            seed = int(np.random.SeedSequence([run.seed, number, repeat]).generate_state(1)[0])
            scores = system_at_hand().scores(shots, seed, path.with_suffix(""))
            result = decisions(scores, problem.truth) | {"fold": np.array(number + 1)}
            if fold.name == run.folds[0] and not results:
                system_at_hand().keep(shots, KEPT)
            if not is_quick:
                write_arrays(path, result)
                say(f"{fold.name}: fold {number + 1} of {count}, repeat {repeat + 1} of {episodes.repeats}")
        results.append(result)
    write_arrays(folder / _DECISIONS, {key: np.stack([each[key] for each in results]) for key in results[0]})
    parameters = read_json(run.model_record(KEPT))["parameters"]
    write_json(run.model_record(fold.name), {"classes": problem.classes, "parameters": parameters})
    shutil.rmtree(folder / "folds", ignore_errors=True)


def predict(run: Run, names: Sequence[str], clips: Sequence[Clip]) -> dict[str, np.ndarray]:
    """What the setting's folds decided: a row for each fold and repeat, and a column a clip."""
    (name,) = names
    return read_arrays(run.model_folder(name) / _DECISIONS)


def _system(run: Run, clips: Sequence[Clip], classes: Sequence[str]) -> "Matching | Learning":
    if isinstance(run.system, Matcher):
        return Matching(run, clips, classes)
    from osr_fsl.learning import Learning

    return Learning(run, clips, classes)


def _stored(path: Path) -> dict[str, np.ndarray]:
    with suppress(FileNotFoundError, DcaseError):
        return read_arrays(path)
    return {}
