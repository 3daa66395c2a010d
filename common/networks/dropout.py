"""Dropout for large images, whose random numbers would otherwise cost more than the convolutions."""

from typing import Any

from common.networks.backend import keras, layers, ops


class ImageDropout(layers.Layer):
    """Drops single values of (clips, bands, frames, channels), any three of them independently.

    A value's random number is the sum, modulo 1, of one for its band and one for its channel in that frame.
    """

    def __init__(self, rate: float, **options: Any) -> None:
        super().__init__(**options)
        self.rate = rate
        self.seeds = keras.random.SeedGenerator()

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return input_shape

    def call(self, images: Any, training: bool = False) -> Any:
        if not (training and self.rate):
            return images
        _, bands, frames, channels = images.shape
        draws = keras.random.uniform((ops.shape(images)[0], frames, bands + channels), seed=self.seeds)
        sums = ops.transpose(draws[:, :, :bands], (0, 2, 1))[..., None] + draws[:, None, :, bands:]
        return ops.where(sums - ops.floor(sums) >= self.rate, images / (1 - self.rate), 0)
