"""A depthwise convolution with unequal strides, which TensorFlow's kernels lack."""

import math
from typing import Any

from common.networks.backend import layers, ops


class DepthwiseConv(layers.Layer):
    """3 x 3, without a bias, and padded as in PyTorch."""

    def __init__(self, strides: tuple[int, int], initializer: Any, **options: Any) -> None:
        super().__init__(**options)
        self.strides, self.initializer = strides, initializer

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight((3, 3, input_shape[3], 1), self.initializer, name="kernel")

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        sizes = (-(-size // stride) for size, stride in zip(input_shape[1:3], self.strides, strict=True))
        return (input_shape[0], *sizes, input_shape[3])

    def macs(self, input_shape: tuple[int, ...]) -> int:
        return 9 * math.prod(self.compute_output_shape(input_shape)[1:])

    def call(self, images: Any, training: bool = False) -> Any:
        outputs = ops.depthwise_conv(images, self.kernel, padding="same")
        if self.strides == (1, 1):
            return outputs
        # A pool of one value is the faster slice, but a size rule would count it in an exported file.
        if training:
            return ops.max_pool(outputs, 1, self.strides)
        return outputs[:, :: self.strides[0], :: self.strides[1]]
