"""Training an encoder, where it learns, and then a classifier on its codes. Built once, for many fits."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common.classification.perceptrons import Autoencoder, joined
from common.classification.system import Classifier
from common.files import read_arrays, write_arrays
from common.networks import Shape
from common.networks.backend import keras, layers, ops
from common.networks.weights import restore, snapshot
from common.runs.folder import CHECKPOINT
from common.training.blank import Blank
from common.training.settings import Training
from common.training.trainer import (
    Batches,
    History,
    compile_for_training,
    in_batches,
    shuffled_batches,
    train,
)

_SCORING_BATCH = 64


@dataclass(frozen=True)
class Examples:
    """`read(row numbers)` gives scaled images; `targets` is (rows, classes)."""

    read: Callable[[np.ndarray], np.ndarray]
    targets: np.ndarray


class Stages:
    """`network` takes images and gives probabilities. With an `own_network`, that is the only stage."""

    def __init__(self, system: Classifier, shape: Shape, classes: int, own_network: Any = None) -> None:
        settings, self._training, self._autoencoder = system.network, system.training, None
        if own_network:
            self._encoder, head = None, own_network
        else:
            self._encoder, logits = settings.encoder(shape), settings.head(settings.code_size(shape), classes)
            head = keras.Model(logits.input, layers.Activation("sigmoid")(logits.output))
        self.network = joined(self._encoder, head) if self._encoder else head
        self._head = Reusable(head, "binary_crossentropy", self._training, redraw=not own_network)
        if self._encoder and isinstance(settings, Autoencoder):
            schedule = self._training.model_copy(update={"epochs": settings.epochs})
            weight = 0.5 * settings.semi_supervised
            model = Reconstruction(self._encoder, settings.decoder(shape), classes, weight, exclusive=False)
            self._autoencoder = Reusable(model, None, schedule)

    def fit(self, examples: Examples, validation: Examples | None, seed: int, scratch: Path) -> History:
        """From fresh weights. What a killed call left in the folder `scratch` is carried on."""
        if self._autoencoder and self._encoder:
            if (encoder_file := scratch / "encoder.npz").exists():
                restore(self._encoder.weights, read_arrays(encoder_file), encoder_file)
            else:
                self._autoencoder.fit(examples, validation, seed, scratch / "autoencoder.npz")
                write_arrays(encoder_file, snapshot(self._encoder.weights))
        coded = self._coded(examples), validation and self._coded(validation)
        return self._head.fit(*coded, seed, scratch / CHECKPOINT)

    def scores(self, read: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
        return _applied(self.network, read, count)

    def _coded(self, examples: Examples) -> Examples:
        if not self._encoder:
            return examples
        return Examples(
            _applied(self._encoder, examples.read, len(examples.targets)).__getitem__, examples.targets
        )


class Reconstruction(keras.Model):
    """An autoencoder with its loss, given the images and their class targets. A share `weight` of the loss
    is that of a classifier on the code: a softmax if the classes are `exclusive`, or else sigmoids."""

    def __init__(self, encoder: Any, decoder: Any, classes: int, weight: float, *, exclusive: bool) -> None:
        super().__init__()
        self.encoder, self.decoder, self.weight = encoder, decoder, weight
        self.entropy = ops.categorical_crossentropy if exclusive else ops.binary_crossentropy
        codes = keras.Input(encoder.output_shape[1:])
        self.classifier = keras.Model(codes, layers.Dense(classes)(codes)) if weight else None
        self.built = True

    def call(self, images: Any, training: bool = False) -> list[Any]:
        codes = self.encoder(images, training=training)
        return [
            self.decoder(codes, training=training),
            *([self.classifier(codes)] if self.classifier else []),
        ]

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Any:
        rebuilt, *logits = y_pred
        error = ops.mean(ops.square(rebuilt - x[:, : rebuilt.shape[1], : rebuilt.shape[2]]))
        if not logits:
            return error
        return error + self.weight * (ops.mean(self.entropy(y, logits[0], from_logits=True)) - error)


class Reusable:
    """A compiled model that each fit starts afresh, without tracing it again."""

    def __init__(self, model: Any, loss: str | None, settings: Training, *, redraw: bool = True) -> None:
        compile_for_training(model, loss, settings)
        self._model, self._settings, self._blank = model, settings, Blank(model, redraw=redraw)

    def fit(self, examples: Examples, validation: Examples | None, seed: int, checkpoint: Path) -> History:
        self._blank.restore(seed)
        batches = Batches(
            lambda rng: shuffled_batches(len(examples.targets), self._settings, rng),
            lambda rows, rng: (examples.read(rows), examples.targets[rows]),
        )
        validate = (lambda: -self._loss(validation)) if validation else None
        return train(
            self._model, batches, self._settings, checkpoint=checkpoint, seed=seed, validate=validate
        )

    def _loss(self, examples: Examples) -> float:
        total = 0.0
        for rows in in_batches(len(examples.targets), _SCORING_BATCH):
            self._model.reset_metrics()
            total += (
                len(rows)
                * self._model.test_on_batch(examples.read(rows), examples.targets[rows], return_dict=True)[
                    "loss"
                ]
            )
        return total / len(examples.targets)


def _applied(model: Any, read: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
    return np.concatenate([model.predict_on_batch(read(rows)) for rows in in_batches(count, _SCORING_BATCH)])
