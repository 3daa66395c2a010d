"""A classifier's network and scaler: building, storing, and scoring images."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from common.classification.windows import Windows
from common.errors import DcaseError
from common.files import read_json, write_json
from common.networks import Shape
from common.networks.backend import keras
from common.networks.litert import CALIBRATION_WINDOWS, LiteNetwork, Recorder, convert
from common.networks.macs import count_macs
from common.networks.own_body import own_body
from common.networks.weights import complexity, load_weights, save_weights
from common.runs.folder import Run
from common.training.augment import frames_with_sound
from common.training.scaler import Scaler

LITE_FILE = "model.tflite"
_CROPS_OVER_A_FRAME = 4
_ENDINGS: dict[str | None, Any] = {"softmax": partial(softmax, axis=1), "sigmoid": expit, None: np.asarray}


@dataclass(frozen=True)
class Model:
    """`shape` is that of a whole window; the network may take a crop of it."""

    network: Any
    scaler: Scaler
    shape: Shape

    @classmethod
    def load(cls, run: Run, name: str, *, as_trained: bool = False) -> "Model":
        """With the converted network where the run has one, unless that `as_trained` is asked for."""
        run.require_trained(name)
        folder, record = run.model_folder(name), read_json(run.model_record(name))
        shape, scaler = tuple(record["input_shape"]), Scaler.load(folder)
        if run.system.precision != "float32" and not as_trained:
            return cls(
                LiteNetwork(
                    (folder / LITE_FILE).read_bytes(), folder / LITE_FILE, _ENDINGS[record["ending"]]
                ),
                scaler,
                shape,
            )
        network = build_network(run, shape)
        load_weights(network, folder)
        return cls(network, scaler, shape)

    def save(
        self, run: Run, name: str, history: dict[str, list[float]], facts: Mapping[str, Any] | None = None
    ) -> None:
        save_weights(self.network, run.model_folder(name))
        self.scaler.save(run.model_folder(name))
        sizes = {**complexity(self.network), "macs": count_macs(self.network), **(facts or {})}
        write_json(
            run.model_record(name),
            {"input_shape": self.shape, "ending": self.ending, **sizes, "history": history},
        )

    @property
    def ending(self) -> str | None:
        """What makes probabilities of the logits, if that is a layer of its own."""
        last = self.network.layers[-1]
        return last.activation.__name__ if isinstance(last, keras.layers.Activation) else None

    def converted(self, precision: str, windows: Windows) -> bytes:
        """As LiteRT, up to the logits: probabilities in 8 bits would ruin the log loss."""
        recorder, network = Recorder(self.network), self.network
        if precision == "int8":
            for window in range(0, len(windows), len(windows) // CALIBRATION_WINDOWS + 1):
                replace(self, network=recorder).scores(windows.image(window)[None])
        return convert(
            keras.Model(network.input, network.layers[-1].input) if self.ending else network,
            precision,
            recorder.rows,
        )

    def through(self, content: bytes, source: object) -> "Model":
        return replace(self, network=LiteNetwork(content, source, _ENDINGS[self.ending]))

    def scores(self, images: np.ndarray) -> np.ndarray:
        """Probabilities (windows, classes). Crops count by how much sound is in their middle."""
        if images.shape[1:] != self.shape:
            raise DcaseError(
                f"the input gives features of shape {images.shape[1:]}; the model takes {self.shape}"
            )
        scaled, frames, length = self.scaler(images), self.shape[1], self.network.input_shape[2]
        if length == frames:
            return self.network.predict_on_batch(scaled)
        # Crops wrap around the ends, as in training.
        crops = (crop_starts(frames, length)[:, None] + np.arange(length)) % frames
        scores = np.stack([self.network.predict_on_batch(scaled[:, :, crop]) for crop in crops], axis=1)
        middles = crops[:, length // 4 : length - length // 4]
        weights = frames_with_sound(images)[:, middles].sum(axis=2, keepdims=True)
        return (scores * weights).sum(axis=1) / weights.sum(axis=1)

    def all_scores(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate([self.scores(images) for images in batches])


def crop_starts(frames: int, length: int) -> np.ndarray:
    return np.arange(0, frames, frames if length == frames else max(1, length // _CROPS_OVER_A_FRAME))


def build_network(run: Run, shape: Shape) -> Any:
    """The system's network, or the user's, ending in probabilities."""
    bands, frames, planes = shape
    shape = (bands, min(run.system.augmentation.crop_frames or frames, frames), planes)
    ending = keras.layers.Activation(
        "sigmoid" if run.system.unknown_threshold else "softmax", dtype="float32"
    )
    if run.network:
        body = own_body(run, [shape], (len(run.classes),))
        images = keras.Input(shape)
        return keras.Model(
            images, body(images) if _ends_in_probabilities(body, shape) else ending(body(images))
        )
    try:
        body = run.system.network.build(shape, len(run.classes))
    except ValueError as error:
        raise DcaseError(f"the network does not fit features of shape {shape}: {error}") from None
    return keras.Model(body.input, ending(body.output))


def _ends_in_probabilities(network: Any, shape: Shape) -> bool:
    if getattr(network.layers[-1], "activation", None) is keras.activations.sigmoid:
        return True
    trial = keras.ops.convert_to_numpy(
        network(np.random.default_rng(0).standard_normal((4, *shape), np.float32))
    )
    return bool((trial >= 0).all() and np.allclose(trial.sum(axis=1), 1, atol=1e-3))
