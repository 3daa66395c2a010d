"""Fitting a classifier to a fold, and scoring clips with fitted ones."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from common.classification.distillation import distillation_loss, teacher_targets
from common.classification.metrics import decide, ranking_score
from common.classification.model import LITE_FILE, Model, build_network
from common.classification.responses import response_curves
from common.classification.windows import Windows
from common.console import progress
from common.data.clips import AIDS, NOISE, RESPONSE, Clip, Fold
from common.files import publish
from common.networks.backend import start_afresh
from common.networks.litert import require_converter
from common.runs.folder import Run
from common.training.augment import add_noise, mixstyle, mixup, recolour, spec_augment, warp
from common.training.folds import train_fold
from common.training.scaler import Scaler
from common.training.trainer import Batches, compile_for_training, shuffled_batches

_SCORING_BATCH = 32


def fit(run: Run, fold: Fold, facts: Mapping[str, Any] | None = None, start: str | None = None) -> None:
    """`facts` go into the model's record. `start` names a trained model to go on from."""
    system, changes = run.system, run.system.augmentation
    if system.precision != "float32":
        require_converter(f"precision={system.precision}")
    windows = Windows.of(system, [clip for clip in fold.train if clip.split not in AIDS])
    noises, responses = ([clip for clip in fold.train if clip.split == split] for split in (NOISE, RESPONSE))
    backgrounds = Windows.of(system, noises).rows() if noises else None
    curves = response_curves(system.features, responses) if responses else None
    targets, loss = (
        windows.targets(run.classes),
        "binary_crossentropy" if system.unknown_threshold else "categorical_crossentropy",
    )
    if system.distillation.folder:
        targets = np.hstack([targets, teacher_targets(run, fold, windows.clips)[windows.owners]])
    rows = windows.rows()
    start_afresh(run.seed)
    if start:
        model = Model.load(run, start, as_trained=True)
    else:
        model = Model(
            build_network(run, rows.shape),
            Scaler.fit(rows.batches(_SCORING_BATCH), system.scaling),
            rows.shape,
        )

    def assemble(numbers: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        images, wanted, count = warp(rows[numbers], changes, rng), targets[numbers], len(numbers)
        if backgrounds:
            images = add_noise(
                images, backgrounds[rng.integers(len(backgrounds), size=count)], changes.noise, rng
            )
        if curves is not None:
            chosen = rng.choice(curves, count) * (rng.random((count, 1)) < system.impulse_responses.chance)
            images = images + chosen[:, :, None, None]
        if changes.gain or changes.equaliser:
            images = recolour(images, changes, rng)
        if changes.mixstyle and rng.random() < changes.mixstyle:
            images = mixstyle(images, rng)
        if changes.mixup:
            images, wanted = mixup([images, wanted], changes.mixup, rng)
        images = model.scaler(images)
        return (spec_augment(images, changes, rng) if changes.masks else images), wanted

    compile_for_training(
        model.network,
        distillation_loss(system.distillation) if system.distillation.folder else loss,
        system.training,
    )
    batches = Batches(lambda rng: shuffled_batches(len(rows), system.training, rng), assemble)
    validate = _validator(run, model, fold.validation) if fold.validation else None
    history = train_fold(run, fold, model.network, batches, validate)
    if system.precision != "float32":
        with publish(run.model_folder(fold.name) / LITE_FILE) as stream:
            stream.write(model.converted(system.precision, windows))
    model.save(run, fold.name, history, facts)


def predict(
    run: Run, names: Sequence[str], clips: Sequence[Clip], *, load: Callable[[Run, str], Model] = Model.load
) -> dict[str, np.ndarray]:
    """Under `probabilities`: the mean of the named models' scores, shape (clips, classes)."""
    run = run.with_model_at_hand("features")
    windows = Windows.of(run.system, clips)
    batches = windows.rows().batches(_SCORING_BATCH)
    models = [load(run, name) for name in names]
    scores = []
    with progress("Predicting", len(windows)) as advance:
        for images in batches:
            scores.append(np.mean([model.scores(images) for model in models], axis=0))
            advance(len(images))
    return {"probabilities": windows.per_clip(np.concatenate(scores))}


def _validator(run: Run, model: Model, clips: Sequence[Clip]) -> Callable[[], float]:
    windows, threshold = Windows.of(run.system, clips), run.system.unknown_threshold
    rows, truth = windows.rows(), np.array([clip.label for clip in clips])

    def validate() -> float:
        scores = windows.per_clip(model.all_scores(rows.batches(_SCORING_BATCH)))
        return ranking_score(truth, decide(scores, run.classes, threshold), open_set=bool(threshold))

    return validate
