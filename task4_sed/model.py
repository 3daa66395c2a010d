"""A detector's network and scaler: building, storing, and scoring windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from common.console import progress
from common.errors import DcaseError
from common.features.rows import Rows
from common.files import read_json, write_json
from common.networks import Shape
from common.networks.backend import keras, layers
from common.networks.macs import count_macs
from common.networks.own_body import own_body
from common.networks.weights import load_weights, save_weights
from common.runs.folder import Run
from common.training.scaler import Scaler
from task4_sed.clip_scores import ClipScores
from task4_sed.mean_teacher import probabilities
from task4_sed.networks import build_crnn
from task4_sed.windows import Windows, step_count

SCORING_BATCH = 16


def build_network(run: Run, shapes: list[Shape], *, auxiliary: bool = False) -> Any:
    """The system's network, or the user's, whose clip scores are pooled by linear softmax."""
    if not run.network:
        return build_crnn(run.system.network, shapes, len(run.classes), auxiliary=auxiliary)
    if auxiliary:
        raise DcaseError("your own network has no auxiliary branch; use --set losses.self_consistency=0")
    body, inputs = own_body(run, shapes, (run.system.steps, len(run.classes))), list(map(keras.Input, shapes))
    if getattr(body.layers[-1], "activation", None) in (keras.activations.sigmoid, keras.activations.softmax):
        raise DcaseError(
            f"{run.own_network and run.own_network.path}: the model must end in logits, with no activation"
        )
    return keras.Model(inputs, [body(inputs if len(inputs) > 1 else inputs[0])])


class _Probabilities(layers.Layer):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes

    def call(self, branch: Any) -> tuple[Any, Any]:
        return probabilities(branch, self.classes)


@dataclass
class Model:
    run: Run
    network: Any
    scaler: Scaler

    def __post_init__(self) -> None:
        outputs = _Probabilities(len(self.run.classes))(self.network.outputs[0])
        self._scorer = keras.Model(self.network.inputs, outputs)
        self._scorer.jit_compile = False

    @classmethod
    def load(cls, run: Run, name: str) -> "Model":
        run.require_trained(name)
        folder, shapes = run.model_folder(name), read_json(run.model_record(name))["input_shapes"]
        network = build_network(run, list(map(tuple, shapes)))
        load_weights(network, folder)
        return cls(run, network, Scaler.load(folder))

    def save(self, name: str, facts: dict[str, Any]) -> None:
        folder, weights = self.run.model_folder(name), self.network.weights
        save_weights(self.network, folder)
        self.scaler.save(folder)
        record = {
            "input_shapes": [each.shape[1:] for each in self.network.inputs],
            # As PyTorch counts, and so the challenge: without the statistics of batch normalisation.
            "parameters": sum(int(np.prod(w.shape)) for w in weights if not w.name.startswith("moving_")),
            "macs": count_macs(self.network),
        }
        write_json(self.run.model_record(name), record | facts)

    def scale(self, images: np.ndarray) -> np.ndarray:
        if self.run.system.scaling != "clip":
            return self.scaler(images)
        lowest, highest = (extreme(images, axis=(1, 2, 3), keepdims=True) for extreme in (np.min, np.max))
        return (images - lowest) * (2 / (highest - lowest + 1e-8)) - 1

    def scores(self, windows: Windows, rows: Sequence[Rows]) -> ClipScores:
        """Where windows overlap, each counts most in its middle."""
        system, places = windows.system, zip(windows.owners, windows.starts, strict=True)
        bounds = np.r_[0, np.cumsum([step_count(system, clip) for clip in windows.clips])]
        frames, gates = np.zeros((2, bounds[-1], len(self.run.classes)), np.float32)
        weights, rising = (
            np.zeros((bounds[-1], 1), np.float32),
            np.arange(1, system.steps + 1, dtype=np.float32),
        )
        with progress("Predicting", len(windows)) as advance:
            for batch in zip(*(each.batches(SCORING_BATCH) for each in rows), strict=True):
                images, *embeddings = (each.astype(np.float32) for each in batch)
                outputs = self._scorer.predict_on_batch([self.scale(images), *embeddings])
                for own_frames, own_gates, (owner, start) in zip(*outputs, places, strict=False):
                    first = bounds[owner] + start
                    taper = np.minimum(rising, rising[::-1])[: bounds[owner + 1] - first, None]
                    frames[first : first + len(taper)] += taper * own_frames[: len(taper)]
                    gates[first : first + len(taper)] += taper * own_gates
                    weights[first : first + len(taper)] += taper
                advance(len(images))
        seconds = np.array([clip.seconds for clip in windows.clips])
        return ClipScores(
            np.minimum(frames / weights, 1), gates / weights, bounds, seconds, np.array(system.step_seconds)
        )
