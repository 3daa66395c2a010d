"""Training the model of one of a run's folds."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from common.data.clips import Fold
from common.files import read_json
from common.runs.folder import CHECKPOINT, FINAL, Run
from common.training.trainer import Batches, History, train


def development_record(run: Run, fold: Fold) -> dict[str, Any] | None:
    """The final model has no clips to validate on, so it repeats what validation chose for this one."""
    return read_json(run.model_record(run.folds[0])) if fold.name == FINAL else None


def train_fold(
    run: Run, fold: Fold, model: Any, batches: Batches, validate: Callable[[], float] | None
) -> dict[str, list[float]]:
    """Returns the learning curves."""
    settings, earlier = run.system.training, development_record(run, fold)
    history = train(
        model,
        batches,
        settings,
        checkpoint=run.model_folder(fold.name) / CHECKPOINT,
        seed=run.seed,
        validate=validate,
        rates=History(**earlier["history"]).kept_rates(settings) if earlier else None,
        title=fold.name,
    )
    return asdict(history)
