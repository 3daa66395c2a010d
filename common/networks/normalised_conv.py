"""Convolution followed by batch normalisation, computed in fewer passes over the image."""

import math
from typing import Any

from common.networks.backend import keras, layers, ops
from common.networks.macs import NORMALISING_MACS

# With so few values a patch and so many filters, the patches' covariance costs less than the output's.
_NARROW_PATCH, _WIDE_OUTPUT = 64, 16


class NormalisedConv(layers.Layer):
    """Equals a "same"-padded `Conv2D` and a `BatchNormalization`, with the same weights in the same order.

    Normalising is linear, so it is folded into the kernel wherever the statistics are known beforehand:
    always at inference, and in training on an input of few channels, whose patch covariance gives them.
    """

    def __init__(self, filters: int, size: int, momentum: float = 0.99, **options: Any) -> None:
        super().__init__(**options)
        self.conv = layers.Conv2D(filters, size, padding="same")
        self.norm = layers.BatchNormalization(momentum=momentum)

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
        kernel, norm = self.conv.kernel, self.norm
        if not (training and self.trainable):
            scale, shift = self._affine(norm.moving_mean, norm.moving_variance)
        elif (
            kernel.shape[0] * kernel.shape[1] * kernel.shape[2] <= _NARROW_PATCH
            and kernel.shape[3] >= _WIDE_OUTPUT
        ):
            scale, shift = self._learn(*self._moments_from_patches(images))
        else:
            raw = ops.conv(images, kernel, padding="same")
            scale, shift = self._learn(*ops.moments(raw, (0, 1, 2)))
            return raw * scale + shift
        return ops.conv(images, kernel * scale, padding="same") + shift

    def _moments_from_patches(self, images: Any) -> tuple[Any, Any]:
        """Mean and variance that the convolution without its bias would have."""
        size, weights = self.conv.kernel_size, ops.reshape(self.conv.kernel, (-1, self.conv.filters))
        patches = images if size == (1, 1) else ops.image.extract_patches(images, size, 1, padding="same")
        # Sums clip by clip stay short enough for float32.
        patches = ops.reshape(patches, (ops.shape(images)[0], -1, weights.shape[0]))
        centre = ops.mean(ops.mean(patches, axis=1), axis=0)
        products = ops.mean(ops.einsum("bnp,bnq->bpq", patches, patches), axis=0)
        covariance = products / ops.cast(ops.shape(patches)[1], patches.dtype) - ops.outer(centre, centre)
        variance = ops.sum(weights * ops.matmul(covariance, weights), axis=0)
        return ops.einsum("p,pf->f", centre, weights), ops.maximum(variance, 0)

    def _learn(self, mean_without_bias: Any, variance: Any) -> tuple[Any, Any]:
        norm, mean = self.norm, mean_without_bias + self.conv.bias
        for moving, value in ((norm.moving_mean, mean), (norm.moving_variance, variance)):
            moving.assign(moving * norm.momentum + value * (1 - norm.momentum))
        return self._affine(mean, variance)

    def _affine(self, mean: Any, variance: Any) -> tuple[Any, Any]:
        scale = self.norm.gamma * ops.rsqrt(variance + self.norm.epsilon)
        return scale, self.norm.beta + (self.conv.bias - mean) * scale
