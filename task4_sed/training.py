"""Fitting a detector to a fold, and scoring clips with a fitted one."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from common.data.clips import UNUSED, VALIDATION, Clip, Fold
from common.features.rows import Rows
from common.networks.backend import start_afresh
from common.runs.folder import Run
from common.training.folds import development_record, train_fold
from common.training.scaler import Scaler, Scaling
from common.training.trainer import Batches, compile_for_training
from task4_sed.batches import Assembler
from task4_sed.clip_scores import ClipScores
from task4_sed.editions import MAESTRO_CLASSES
from task4_sed.mean_teacher import MeanTeacher
from task4_sed.model import Model, build_network
from task4_sed.parts import POOL_OF_PART, PUBLIC
from task4_sed.pools import draw_epoch, pools_of, quotas
from task4_sed.postprocessing import fixed_steps
from task4_sed.tuning import checkpoint_score, tuned_steps
from task4_sed.windows import Windows

_WINDOWS_FOR_THE_SCALER = 2000


def fit(run: Run, fold: Fold) -> None:
    system, settings = run.system, run.system.training
    # The rules keep the public evaluation set out of training, also for the final model.
    windows = Windows.of(system, [c for c in fold.train if c.part != PUBLIC.name and c.split != UNUSED])
    rows, pools = (
        windows.rows(),
        pools_of([POOL_OF_PART[windows.clips[owner].part] for owner in windows.owners]),
    )
    counts, shapes = quotas(system, pools), [each.shape for each in rows]
    start_afresh(run.seed)
    trainee = MeanTeacher(
        build_network(run, shapes, auxiliary=bool(system.losses.self_consistency)),
        build_network(run, shapes) if system.losses.consistency else None,
        len(run.classes),
        system.losses,
        settings.warmup_share * settings.epochs * settings.steps,
    )
    model = Model(run, trainee.result, _scaler(run, rows[0]))
    assemble = Assembler(
        windows,
        rows,
        {label: number for number, label in enumerate(run.classes)},
        np.repeat(list(counts), list(counts.values())),
        bool(run.edition.development) and MAESTRO_CLASSES[0] in run.classes,
        model.scale,
    )
    score_validation = _scorer(model, fold.validation) if fold.validation else None
    validate = (
        (lambda: checkpoint_score(run, fold.validation, score_validation()))
        if score_validation and settings.needs_validation
        else None
    )
    compile_for_training(trainee, None, settings, settings.clip_norm)
    batches = Batches(lambda rng: draw_epoch(pools, counts, settings.steps, rng), assemble)
    history, earlier = train_fold(run, fold, trainee, batches, validate), development_record(run, fold)
    steps = earlier["postprocessing"] if earlier else fixed_steps(system, len(run.classes))
    if score_validation:
        scores = score_validation()
        run.write_scores(VALIDATION, fold.validation, asdict(scores))
        if system.postprocessing.method == "tuned":
            steps = tuned_steps(run, fold.validation, scores)
    model.save(fold.name, {"postprocessing": steps, "history": history})


def predict(run: Run, names: Sequence[str], clips: Sequence[Clip]) -> dict[str, np.ndarray]:
    """The fields of `ClipScores`, before post-processing."""
    (name,) = names
    return asdict(_scorer(Model.load(run.with_model_at_hand("embeddings"), name), clips)())


def _scorer(model: Model, clips: Sequence[Clip]) -> Callable[[], ClipScores]:
    windows = Windows.of(model.run.system, clips, for_scoring=True)
    return partial(model.scores, windows, windows.rows())


def _scaler(run: Run, images: Rows) -> Scaler:
    sample = np.unique(np.linspace(0, len(images) - 1, _WINDOWS_FOR_THE_SCALER).astype(int))
    scaling: Scaling = "none" if run.system.scaling == "clip" else run.system.scaling
    return Scaler.fit((images[[number]] for number in sample), scaling)
