"""Convolution followed by batch normalisation, computed in fewer passes over the image."""

import math
from typing import Any

from common.networks.backend import keras, layers, ops
from common.networks.batch_norm import BatchNorm
from common.networks.macs import NORMALISING_MACS


class NormalisedConv(layers.Layer):
    """Equals a "same"-padded `Conv2D` and a `BatchNormalization`, with the same weights in the same order.

    Normalising is linear, so at inference it is folded into the kernel. In training the bias cancels.
    """

    def __init__(self, filters: int, size: int, momentum: float = 0.99, **options: Any) -> None:
        super().__init__(**options)
        self.conv = layers.Conv2D(filters, size, padding="same")
        self.norm = BatchNorm(momentum)

    def build(self, input_shape: tuple[int, ...]) -> None:
        for layer, shape in ((self.conv, input_shape), (self.norm, self.compute_output_shape(input_shape))):
            with keras.name_scope(layer.name):
                layer.build(shape)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return self.conv.compute_output_shape(input_shape)

    def macs(self, input_shape: tuple[int, ...]) -> int:
        per_place = math.prod(self.conv.kernel.shape) + NORMALISING_MACS * self.conv.filters
        return per_place * math.prod(input_shape[1:3])

    def call(self, images: Any, training: bool = False) -> Any:
        kernel, bias, norm = self.conv.kernel, self.conv.bias, self.norm
        if training and self.trainable:
            return norm.learning(ops.conv(images, kernel, padding="same"), bias)
        scale, shift = norm.affine(norm.moving_mean, norm.moving_variance, bias)
        return ops.conv(images, kernel * scale, padding="same") + shift
