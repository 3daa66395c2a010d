"""Fitting a detector to a fold, and scoring clips with a fitted one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import numpy as np

from common.data.clips import UNUSED, Clip, Fold
from common.features.cache import Rows
from common.files import read_json
from common.networks.backend import start_afresh
from common.runs.folder import FINAL, Run
from common.training.scaler import Scaler, Scaling
from common.training.trainer import Batches, History, compile_for_training, train
from task4_sed.batches import Assembler
from task4_sed.clip_scores import ClipScores
from task4_sed.editions import MAESTRO_CLASSES
from task4_sed.mean_teacher import MeanTeacher
from task4_sed.model import SCORING_BATCH, Model, build_network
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
        windows.cached(),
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
    earlier = read_json(run.model_record(run.folds[0])) if fold.name == FINAL else None
    compile_for_training(trainee, None, settings, settings.clip_norm)
    checkpoint = run.model_folder(fold.name) / "checkpoint.npz"
    history = train(
        trainee,
        Batches(lambda rng: draw_epoch(pools, counts, settings.steps, rng), assemble),
        settings,
        checkpoint=checkpoint,
        seed=run.seed,
        validate=(lambda: checkpoint_score(run, fold.validation, score_validation()))
        if score_validation and settings.needs_validation
        else None,
        rates=History(**earlier["history"]).kept_rates(settings) if earlier else None,
        title=fold.name,
    )
    steps = earlier["postprocessing"] if earlier else fixed_steps(system, len(run.classes))
    if score_validation:
        scores = score_validation()
        run.write_scores("validation", fold.validation, asdict(scores))
        if system.postprocessing.method == "tuned":
            steps = tuned_steps(run, fold.validation, scores)
    model.save(fold.name, {"postprocessing": steps, "history": asdict(history)})
    checkpoint.unlink(missing_ok=True)


def predict(
    run: Run, names: Sequence[str], clips: Sequence[Clip], *, cache: bool = True
) -> dict[str, np.ndarray]:
    """The fields of `ClipScores`, before post-processing."""
    (name,), run = names, run.with_model_at_hand("embeddings")
    model = Model.load(run, name)
    if cache:
        return asdict(_scorer(model, clips)())
    windows = Windows.of(run.system, clips, for_scoring=True)
    return asdict(model.scores(windows, windows.computed(SCORING_BATCH)))


def _scorer(model: Model, clips: Sequence[Clip]) -> Callable[[], ClipScores]:
    windows = Windows.of(model.run.system, clips, for_scoring=True)
    rows = windows.cached()

    def batches() -> Iterator[list[np.ndarray]]:
        return map(list, zip(*(each.batches(SCORING_BATCH) for each in rows), strict=True))

    return lambda: model.scores(windows, batches())


def _scaler(run: Run, images: Rows) -> Scaler:
    sample = np.unique(np.linspace(0, len(images) - 1, _WINDOWS_FOR_THE_SCALER).astype(int))
    scaling: Scaling = "none" if run.system.scaling == "clip" else run.system.scaling
    return Scaler.fit((images[[number]] for number in sample), scaling)
