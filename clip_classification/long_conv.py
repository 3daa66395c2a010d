"""A convolution with a long kernel along a waveform."""

from typing import Any

from common.networks.backend import layers, ops


class LongConv(layers.Conv2D):
    """A "same"-padded `Conv2D` on (clips, 1, samples, 1).

    It trains as one product with windows of samples: oneDNN is very slow at such a kernel's gradient.
    """

    def __init__(self, filters: int, size: int, stride: int, **options: Any) -> None:
        super().__init__(filters, (1, size), (1, stride), "same", **options)

    def call(self, samples: Any, training: bool = False) -> Any:
        if not training:
            return super().call(samples)
        size, stride, length = self.kernel_size[1], self.strides[1], samples.shape[2]
        spare = (length - 1) // stride * stride + size - length
        padded = ops.pad(samples[..., 0], ((0, 0), (0, 0), (spare // 2, spare - spare // 2)))
        return ops.matmul(ops.extract_sequences(padded, size, stride), self.kernel[0, :, 0]) + self.bias
