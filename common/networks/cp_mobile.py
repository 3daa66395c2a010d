"""CP-Mobile (Schmid et al., 2023), as the Task 1 baseline of 2024 simplifies it."""

from typing import Any, ClassVar

from pydantic import Field, PositiveFloat, PositiveInt

from common.settings import Settings

# Each block's stage, and its strides along bands and frames.
_BLOCKS = ((0, (1, 1)), (0, (1, 1)), (0, (1, 2)), (1, (2, 1)), (1, (1, 1)), (2, (1, 1)))


class CpMobile(Settings):
    """Three stages, each `growth` times as wide as the last. A block widens its input by `expansion`."""

    METHOD: ClassVar = "CP-Mobile"

    width: PositiveInt = 32
    growth: PositiveFloat = 1.8
    expansion: PositiveFloat = 2.1
    momentum: float = Field(0.9, ge=0, lt=1)

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        from common.networks.backend import keras, layers
        from common.networks.batch_norm import BatchNorm
        from common.networks.depthwise import DepthwiseConv

        def start(fan_out: int) -> Any:
            return keras.initializers.RandomNormal(stddev=(2 / fan_out) ** 0.5)

        def normalised(x: Any) -> Any:
            return BatchNorm(self.momentum, 1e-5)(x)

        def convolved(x: Any, filters: int, size: int = 1, stride: int = 1) -> Any:
            return normalised(
                layers.Conv2D(
                    filters, size, stride, "same", use_bias=False, kernel_initializer=start(filters * size**2)
                )(x)
            )

        x = images = keras.Input(shape)
        for filters in (max(1, self.width // 4), self.width):
            x = layers.ReLU()(convolved(x, filters, 3, 2))
        for stage, strides in _BLOCKS:
            wide, filters = (
                _in_eights(x.shape[3] * self.expansion),
                _in_eights(self.width * self.growth**stage) if stage else self.width,
            )
            y = DepthwiseConv(strides, start(9 * wide))(layers.ReLU()(convolved(x, wide)))
            y = convolved(layers.ReLU()(normalised(y)), filters)
            if filters == x.shape[3]:
                y = layers.Add()(
                    [y, x if strides == (1, 1) else layers.AveragePooling2D(3, strides, "same")(x)]
                )
            x = layers.ReLU()(y)
        return keras.Model(images, layers.GlobalAveragePooling2D()(convolved(x, classes)))


def _in_eights(width: float) -> int:
    return max(8, int(width + 4) // 8 * 8)
