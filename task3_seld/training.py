"""Fitting a localizer, and giving clips their tracks."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from common.console import progress
from common.data.clips import VALIDATION, Clip, Fold
from common.networks.backend import start_afresh
from common.runs.folder import Run
from common.training.augment import rearranged, recolour, spec_augment
from common.training.folds import development_record, train_fold
from common.training.scaler import Scaler
from common.training.trainer import Batches, compile_for_training, shuffled_batches
from task3_seld.data import Recording
from task3_seld.editions import SeldEdition
from task3_seld.geometry import CHANNELS
from task3_seld.losses import loss
from task3_seld.model import SCORING_BATCH, Model, build_network
from task3_seld.results import Scored, rules_of
from task3_seld.settings import Localizer
from task3_seld.swaps import swaps
from task3_seld.tracks import encode
from task3_seld.windows import Windows

_MOST_WINDOWS_FOR_THE_SCALER = 2000


def fit(run: Run, fold: Fold) -> None:
    system, edition, windows = run.system, rules_of(run), Windows.of(run.system, fold.train)
    rows = windows.rows()
    start_afresh(run.seed)
    network, sample = (
        build_network(run, rows.shape),
        np.arange(0, len(rows), len(rows) // _MOST_WINDOWS_FOR_THE_SCALER + 1),
    )
    model = Model(
        run,
        network,
        Scaler.fit((rows[each] for each in np.array_split(sample, len(sample) // SCORING_BATCH + 1)), "band"),
    )

    def assemble(numbers: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        labels = ((cast(Recording, windows.clip(n)).labels, windows.starts[n]) for n in numbers)
        targets = np.stack([encode(edition, own, first, system.label_frames) for own, first in labels])
        images, targets = varied(system, edition, rows[numbers].astype(np.float32), targets, rng)
        images = model.scaler(images)
        if system.augmentation.masks:
            # GCC's rows are lags, of which a few hold all the direction.
            masked = images[..., : CHANNELS[edition.format] if system.features.cue == "gcc" else None]
            masked[:] = spec_augment(masked, system.augmentation, rng)
        return images, targets

    def validated() -> Scored:
        return Scored.of_clips(edition, fold.validation, list(model.tracks(fold.validation)))

    compile_for_training(network, partial(loss, system.loss, edition.axes), system.training)
    batches = Batches(lambda rng: shuffled_batches(len(rows), system.training, rng), assemble)
    validate = (lambda: validated().merit(system.threshold or 0.5)) if fold.validation else None
    history, development = train_fold(run, fold, network, batches, validate), development_record(run, fold)
    if fold.validation:
        run.write_scores(VALIDATION, fold.validation, (scored := validated()).arrays())
    threshold = development["threshold"] if development else system.threshold or scored.best_threshold()
    model.save(fold.name, {"threshold": threshold, "history": history})


def predict(run: Run, names: Sequence[str], clips: Sequence[Clip]) -> dict[str, np.ndarray]:
    (name,), tracks = names, []
    with progress("Predicting", len(clips)) as advance:
        for own in Model.load(run, name).tracks(clips):
            tracks.append(own)
            advance()
    return Scored.of_clips(rules_of(run), clips, tracks).arrays()


def varied(
    system: Localizer, edition: SeldEdition, images: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Both may be changed in place."""
    changes, axes, count, frames = system.augmentation, edition.axes, len(images), system.label_frames
    if changes.channel_swap:
        choices = swaps(edition.format)
        for image, target, number in zip(
            images, targets, rng.integers(len(choices), size=count), strict=True
        ):
            image[:] = choices[number].of_features(image, system.features)
            target[:, :, :axes] = choices[number].matrix[:axes, :axes] @ target[:, :, :axes]
    if changes.time_shift or changes.band_shift:
        shifts = np.round(changes.time_shift * frames * rng.uniform(-1, 1, (count, 1))).astype(int)
        sources = (np.arange(images.shape[2]) + shifts * system.time_pool) % images.shape[2]
        images = rearranged(images, sources, changes, rng)
        targets = targets[np.arange(count)[:, None], (np.arange(frames) + shifts) % frames]
    if changes.gain or changes.equaliser:
        is_level = np.arange(images.shape[3]) < CHANNELS[edition.format]
        images += recolour(np.zeros((*images.shape[:2], 1, 1), np.float32), changes, rng) * is_level
    return images, targets
