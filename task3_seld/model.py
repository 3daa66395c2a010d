"""A localizer's network, scaler and threshold: building, storing, and applying them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from common.data.clips import Clip
from common.errors import DcaseError
from common.files import read_json, write_json
from common.networks.backend import keras, layers
from common.networks.macs import count_macs
from common.networks.own_body import own_body
from common.networks.weights import load_weights, save_weights
from common.runs.folder import Run
from common.training.scaler import Scaler
from task3_seld import networks
from task3_seld.results import rules_of
from task3_seld.tracks import TRACKS, components
from task3_seld.windows import Windows, label_frames

SCORING_BATCH = 16


@dataclass(frozen=True)
class Model:
    run: Run
    network: Any
    scaler: Scaler

    @classmethod
    def load(cls, run: Run, name: str) -> "Model":
        run.require_trained(name)
        folder = run.model_folder(name)
        network = build_network(run, tuple(read_json(run.model_record(name))["input_shape"]))
        load_weights(network, folder)
        return cls(run, network, Scaler.load(folder))

    def save(self, name: str, facts: dict[str, Any]) -> None:
        save_weights(self.network, self.run.model_folder(name))
        self.scaler.save(self.run.model_folder(name))
        sizes = {
            "input_shape": self.network.input_shape[1:],
            "parameters": self.network.count_params(),
            "macs": count_macs(self.network),
        }
        write_json(self.run.model_record(name), sizes | facts)

    def tracks(self, clips: Sequence[Clip]) -> Iterator[np.ndarray]:
        """Each clip's, in half precision."""
        batches = Windows.of(self.run.system, clips).rows().batches(SCORING_BATCH)
        windows = (window for images in batches for window in self._applied(images))
        for clip in clips:
            frames = label_frames(clip)
            yield np.concatenate([next(windows) for _ in range(0, frames, self.run.system.label_frames)])[
                :frames
            ]

    def _applied(self, images: np.ndarray) -> np.ndarray:
        # One batch size means one compilation.
        full = images[np.arange(SCORING_BATCH) % len(images)].astype(np.float32)
        tracks = self.network.predict_on_batch(self.scaler(full))[: len(images)]
        if self.run.system.loss.kind == "two-heads":
            directions = tracks[:, :, :, :-1]
            tracks = (
                expit(tracks[:, :, :, -1:])
                * directions
                / np.maximum(np.linalg.norm(directions, axis=3, keepdims=True), 1e-9)
            )
        return tracks.astype(np.float16)


def build_network(run: Run, shape: tuple[int, ...]) -> Any:
    """The system's network, or the user's, which gives each label frame's tracks as one row."""
    edition, system = rules_of(run), run.system
    if run.network:
        two_heads = system.loss.kind == "two-heads"
        layout = (1, edition.axes + 1) if two_heads else (TRACKS, components(edition))
        body = own_body(run, [shape], (system.label_frames, layout[0] * layout[1] * len(edition.classes)))
        images = keras.Input(shape)
        return keras.Model(images, layers.Reshape((system.label_frames, *layout, -1))(body(images)))
    try:
        return networks.build(system, edition, shape)
    except ValueError as error:
        raise DcaseError(f"the network does not fit features of shape {shape}: {error}") from None
