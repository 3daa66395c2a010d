"""The organisers' baseline: a dense autoencoder of a few stacked frames, one a machine type."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from common.features.extract import extract
from common.networks.backend import keras, layers, ops, start_afresh
from common.networks.batch_norm import BatchNorm
from common.networks.macs import count_macs
from common.networks.weights import load_weights, save_weights
from common.runs.folder import CHECKPOINT, Run
from common.training.blank import Blank
from common.training.settings import Training
from common.training.trainer import (
    EXAMPLES,
    Batches,
    compile_for_training,
    in_batches,
    shuffled_batches,
    train,
)
from task2_anomaly.settings import DenseNetwork
from task2_anomaly.windows import Windows

ONE_A_MACHINE = True
STEPS_A_CALL = 64
_WINDOWS_AT_ONCE = 16
_ROOM_TO_SPARE = 1.25


def build(settings: DenseNetwork, bands: int) -> Any:
    x = vectors = keras.Input((settings.context * bands,))
    for units in (*settings.hidden, settings.bottleneck, *settings.hidden[::-1]):
        x = layers.ReLU()(BatchNorm(settings.momentum)(layers.Dense(units)(x)))
    return keras.Model(vectors, layers.Dense(vectors.shape[1])(x))


class Stacking(keras.Model):
    """Takes the numbers of first frames, and stacks them from a table that holds each frame once."""

    def __init__(self, network: Any, most_frames: int, bands: int) -> None:
        super().__init__()
        self.network = network
        self.frames = self.add_weight((most_frames, bands), "zeros", trainable=False, name=EXAMPLES)
        self.built = True

    def call(self, firsts: Any, training: bool = False) -> Any:
        size = self.network.input_shape[1]
        rows = firsts[:, None] + ops.arange(size // self.frames.shape[1], dtype=firsts.dtype)
        vectors = ops.reshape(ops.take(self.frames, rows, axis=0), (-1, size))
        return self.network(vectors, training=training) - vectors

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Any:
        return ops.mean(ops.square(y_pred))


def epoch_batches(firsts: np.ndarray, settings: Training) -> Batches:
    """A step is so short that a whole epoch is handed over at once."""
    return Batches(
        lambda rng: [firsts[np.concatenate(shuffled_batches(len(firsts), settings, rng))]],
        lambda rows, rng: (rows, None),
        split_into=min(settings.batch_size, len(firsts)),
    )


class Scorer:
    def __init__(self, run: Run) -> None:
        self._run, self._system = run, run.system
        features = run.system.features
        self._bands = features.n_mels if features.kind == "log-mel" else features.n_bands
        start_afresh(run.seed)
        self.network = build(run.system.network, self._bands)
        self._compiled: tuple[Stacking, Blank] | None = None

    def fit(self, normal: Windows, held_out: Windows, folder: Path) -> dict[str, Any]:
        settings, context = self._system.training, self._system.network.context
        images = list(self._images(normal))
        ends = np.cumsum([len(image) for image in images])
        firsts = np.concatenate(
            [np.arange(end - len(i), end - context + 1) for i, end in zip(images, ends, strict=True)]
        )
        model = self._blank_model(int(ends[-1]))
        model.frames.assign(
            np.concatenate([*images, np.zeros((model.frames.shape[0] - ends[-1], self._bands), np.float32)])
        )
        del images
        history = train(
            model,
            epoch_batches(firsts.astype(np.int32), settings),
            settings,
            checkpoint=folder / CHECKPOINT,
            seed=self._run.seed,
            validate=(lambda: -float(self.describe(held_out)[:, 0].mean()))
            if settings.needs_validation
            else None,
            title=folder.name,
        )
        save_weights(self.network, folder)
        macs = (count_macs(self.network) or 0) * len(firsts) // len(normal)
        return {"parameters": self.network.count_params(), "macs": macs, "history": asdict(history)}

    def load(self, folder: Path) -> None:
        load_weights(self.network, folder)

    def describe(self, windows: Windows) -> np.ndarray:
        """The mean squared error. For Mahalanobis, then the residual frames' mean and mean products."""
        rows = []
        for image in self._images(windows):
            vectors = sliding_window_view(image.ravel(), self.network.input_shape[1])[:: self._bands]
            residuals = (self.network.predict_on_batch(np.ascontiguousarray(vectors)) - vectors).reshape(
                -1, self._bands
            )
            row = [np.square(residuals).mean(dtype=np.float64)]
            if self._system.scoring == "mahalanobis":
                row += [residuals.mean(axis=0), (residuals.T @ residuals / len(residuals)).ravel()]
            rows.append(np.hstack(row).astype(np.float32))
        return np.stack(rows)

    def remember(self, rows: np.ndarray, is_target: np.ndarray) -> dict[str, np.ndarray]:
        if self._system.scoring == "mse":
            return {}
        precisions = []
        for domain in np.unique(is_target):
            mean, products = np.split(
                rows[is_target == domain, 1:].mean(axis=0, dtype=np.float64), [self._bands]
            )
            precisions.append(
                np.linalg.pinv(products.reshape(self._bands, -1) - np.outer(mean, mean), hermitian=True)
            )
        return {"precisions": np.array(precisions)}

    def score(self, rows: np.ndarray, memory: Mapping[str, np.ndarray]) -> np.ndarray:
        """As officially: the distance of the clip's mean residual, not the frames' mean distance."""
        if self._system.scoring == "mse":
            return rows[:, 0]
        means = rows[:, 1 : 1 + self._bands]
        return ((means @ memory["precisions"]) * means).sum(axis=2).min(axis=0)

    def _blank_model(self, frames: int) -> Stacking:
        """The last machine's, if it has room for the frames."""
        if not self._compiled or self._compiled[0].frames.shape[0] < frames:
            self.network = build(self._system.network, self._bands)
            model = Stacking(self.network, round(_ROOM_TO_SPARE * frames), self._bands)
            compile_for_training(model, None, self._system.training, steps_a_call=STEPS_A_CALL)
            self._compiled = model, Blank(model)
        self._compiled[1].restore(self._run.seed)
        return self._compiled[0]

    def _images(self, windows: Windows) -> Iterator[np.ndarray]:
        """Each window as (frames, bands), with only the frames that its clip has."""
        features, context = self._system.features, self._system.network.context
        rate = features.sample_rate or 16_000
        most = extract(np.zeros((1, round(self._system.duration * rate)), np.float32), rate, features).shape[
            1
        ]

        def padded(window: int) -> np.ndarray:
            samples = windows.samples(window, rate)
            image = extract(np.resize(samples, max(len(samples), rate // 2))[None], rate, features)[
                :, :most, 0
            ].T
            image = image.take(np.arange(max(len(image), context)), axis=0, mode="wrap")
            return np.pad(image, ((0, max(most, context) - len(image)), (0, 0)), constant_values=np.nan)

        rows = windows.rows({"features": features.plain(), "fewest_frames": context}, padded)
        for numbers in in_batches(len(windows), _WINDOWS_AT_ONCE):
            yield from (image[~np.isnan(image[:, 0])] for image in rows[numbers])
