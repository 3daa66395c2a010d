"""Fitting a classifier to a fold, and scoring clips with fitted ones."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np

from common.classification.inputs import Windows
from common.classification.metrics import decide, ranking_score
from common.classification.model import Model, build_network
from common.console import progress
from common.data.clips import NOISE, Clip, Fold
from common.files import read_json
from common.networks.backend import start_afresh
from common.runs.folder import FINAL, Run
from common.training.augment import add_noise, mixup, recolour, spec_augment, warp
from common.training.scaler import Scaler
from common.training.trainer import Batches, History, compile_for_training, shuffled_batches, train

_SCORING_BATCH = 32


def fit(run: Run, fold: Fold) -> None:
    system, windows = run.system, Windows.of(run.system, [clip for clip in fold.train if clip.split != NOISE])
    rows, noisy = windows.cached(), [clip for clip in fold.train if clip.split == NOISE]
    backgrounds = Windows.of(system, noisy).cached() if noisy else None
    start_afresh(run.seed)
    network = build_network(run, rows.shape)
    model = Model(network, Scaler.fit(rows.batches(_SCORING_BATCH), system.scaling), rows.shape)
    targets = windows.targets(run.classes)
    changes = system.augmentation

    def assemble(numbers: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        images, wanted = warp(rows[numbers], changes, rng), targets[numbers]
        if backgrounds:
            images = add_noise(
                images, backgrounds[rng.integers(len(backgrounds), size=len(numbers))], changes.noise, rng
            )
        if changes.gain or changes.equaliser:
            images = recolour(images, changes, rng)
        if changes.mixup:
            images, wanted = mixup([images, wanted], changes.mixup, rng)
        images = model.scaler(images)
        return (spec_augment(images, changes, rng) if changes.masks else images), wanted

    loss = "binary_crossentropy" if system.unknown_threshold else "categorical_crossentropy"
    compile_for_training(network, loss, system.training)
    checkpoint = run.model_folder(fold.name) / "checkpoint.npz"
    history = train(
        network,
        Batches(lambda rng: shuffled_batches(len(rows), system.training, rng), assemble),
        system.training,
        checkpoint=checkpoint,
        seed=run.seed,
        validate=_validator(run, model, fold.validation) if fold.validation else None,
        rates=_development_rates(run) if fold.name == FINAL else None,
        title=fold.name,
    )
    model.save(run, fold.name, asdict(history))
    checkpoint.unlink(missing_ok=True)


def predict(
    run: Run, names: Sequence[str], clips: Sequence[Clip], *, cache: bool = True
) -> dict[str, np.ndarray]:
    """Under `probabilities`: the mean of the named models' scores, shape (clips, classes)."""
    run = run.with_model_at_hand("features")
    windows = Windows.of(run.system, clips)
    batches = windows.cached().batches(_SCORING_BATCH) if cache else windows.computed(_SCORING_BATCH)
    models = [Model.load(run, name) for name in names]
    scores = []
    with progress("Predicting", len(windows.owners)) as advance:
        for images in batches:
            scores.append(np.mean([model.scores(images) for model in models], axis=0))
            advance(len(images))
    return {"probabilities": windows.per_clip(np.concatenate(scores))}


def _validator(run: Run, model: Model, clips: Sequence[Clip]) -> Callable[[], float]:
    windows, threshold = Windows.of(run.system, clips), run.system.unknown_threshold
    rows, truth = windows.cached(), np.array([clip.label for clip in clips])

    def validate() -> float:
        scores = windows.per_clip(model.all_scores(rows.batches(_SCORING_BATCH)))
        return ranking_score(truth, decide(scores, run.classes, threshold), open_set=bool(threshold))

    return validate


def _development_rates(run: Run) -> list[float]:
    """The final model has no clips to validate on, so it repeats the schedule that validation chose."""
    return History(**read_json(run.model_record(run.folds[0]))["history"]).kept_rates(run.system.training)
