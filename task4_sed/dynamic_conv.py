"""Frequency dynamic (FDY) convolution."""

from typing import Any

from common.networks.backend import keras, layers, ops
from common.networks.batch_norm import BatchNorm


class DynamicConv(layers.Layer):
    """A weighted sum of several 3x3 convolutions, with weights that depend on the clip and the band.

    Convolution is linear, so the kernels are mixed first and applied once: the same result for the cost of
    a single one. Images are (clips, bands, frames, channels).
    """

    def __init__(
        self, filters: int, kernels: int, temperature: float, momentum: float, **options: Any
    ) -> None:
        super().__init__(**options)
        self.filters, self.count, self.temperature, self.momentum = filters, kernels, temperature, momentum

    def build(self, input_shape: tuple[int, ...]) -> None:
        _, bands, _, channels = input_shape
        start = keras.initializers.RandomNormal(stddev=(2 / (9 * channels)) ** 0.5)
        # (kernel, band offset, channel, frame offset, filter)
        self.kernels = self.add_weight((self.count, 3, channels, 3, self.filters), start, name="kernels")
        self.chooser = keras.Sequential(
            [
                keras.Input((bands, channels)),
                layers.Conv1D(max(channels // 4, 4), 3, padding="same", use_bias=False),
                BatchNorm(self.momentum),
                layers.ReLU(),
                layers.Dense(self.count),
            ]
        )

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.filters)

    def macs(self, input_shape: tuple[int, ...]) -> int:
        _, bands, frames, channels = input_shape
        hidden = self.chooser.layers[0].filters
        return bands * (
            (frames + self.count) * 9 * channels * self.filters + hidden * (3 * channels + self.count)
        )

    def shares(self, images: Any, training: bool = False) -> Any:
        """Each kernel's weight, shape (clips, bands, kernels)."""
        return ops.softmax(self.chooser(ops.mean(images, axis=2), training=training) / self.temperature)

    def call(self, images: Any, training: bool = False) -> Any:
        (_, bands, frames, channels), filters = images.shape, self.filters
        shares = ops.reshape(self.shares(images, training), (-1, self.count))
        mixed = ops.matmul(shares, ops.reshape(self.kernels, (self.count, -1)))
        # Neighbouring bands are stacked before the product and neighbouring frames summed after it,
        # which needs two thirds of the memory that whole patches would.
        padded = ops.pad(images, ((0, 0), (1, 1), (1, 1), (0, 0)))
        stacked = ops.concatenate([padded[:, band : band + bands] for band in range(3)], axis=-1)
        parts = ops.matmul(stacked, ops.reshape(mixed, (-1, bands, 3 * channels, 3 * filters)))
        early, middle, late = (
            parts[:, :, shift : shift + frames, shift * filters : (shift + 1) * filters] for shift in range(3)
        )
        return early + middle + late
