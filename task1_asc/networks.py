"""Task 1's networks. Each takes (bands, frames, planes) and returns logits."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from common.networks.squeeze_excitation import Block, residual_block
from common.settings import Settings


class BaselineCnn(Settings):
    """The organisers' two-layer CNN of 2019, or with `three_layers` that of 2022."""

    METHOD: ClassVar = "CNN"

    three_layers: bool = False
    dropout: float = Field(0.3, ge=0, lt=1)
    momentum: float = Field(0.99, ge=0, lt=1)

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        from common.networks.backend import keras, layers
        from common.networks.normalised_conv import NormalisedConv

        x = images = keras.Input(shape)
        if self.three_layers:
            x = layers.ReLU()(NormalisedConv(16, 7, self.momentum)(x))
        for filters, pool in (
            ((16, (5, 5)), (32, (4, 10))) if self.three_layers else ((32, (5, 5)), (64, (4, 100)))
        ):
            x = NormalisedConv(filters, 7, self.momentum)(x)
            # ReLU commutes with the maximum, and costs less after it.
            x = layers.Dropout(self.dropout)(layers.ReLU()(layers.MaxPooling2D(pool)(x)))
        x = layers.Dropout(self.dropout)(layers.Dense(100, "relu")(layers.Flatten()(x)))
        return keras.Model(images, layers.Dense(classes)(x))


class _Stacked(Settings):
    """Blocks of `width`, twice and four times as many filters, each pooled; then the head."""

    width: PositiveInt = 32
    band_pools: tuple[PositiveInt, ...] = (2, 2, 2)
    time_pools: tuple[PositiveInt, ...] = (10, 5, 5)
    dropout: float = Field(0.3, ge=0, lt=1)
    head: Literal["dense", "mean"] = "dense"
    head_dropout: float = Field(0.4, ge=0, lt=1)
    momentum: float = Field(0.99, ge=0, lt=1)

    @model_validator(mode="after")
    def _one_pool_a_block(self) -> Self:
        if len(self.band_pools) != len(self.time_pools):
            raise ValueError("band_pools and time_pools need one entry a block each")
        return self

    def _stack(self, block: Callable[[Any, int], Any], shape: tuple[int, ...], classes: int) -> Any:
        from common.networks.backend import keras, layers
        from common.networks.batch_norm import BatchNorm

        x = images = keras.Input(shape)
        for depth, pool in enumerate(zip(self.band_pools, self.time_pools, strict=True)):
            x = layers.Dropout(self.dropout)(layers.MaxPooling2D(pool)(block(x, self.width << depth)))
        if self.head == "mean":
            x = layers.GlobalAveragePooling2D()(x)
        else:
            x = BatchNorm(self.momentum)(layers.Dense(100)(layers.Flatten()(x)))
            x = layers.Dropout(self.head_dropout)(layers.Activation("elu")(x))
        return keras.Model(images, BatchNorm(self.momentum)(layers.Dense(classes)(x)))


class Vgg(_Stacked):
    """Vfy-3L16, 3L32 and 3L64 of Perez-Castanos et al. (DCASE 2019), by `width`."""

    METHOD: ClassVar = "VGG-style CNN"

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        from common.networks.backend import layers
        from common.networks.normalised_conv import NormalisedConv

        def block(x: Any, filters: int) -> Any:
            for _ in range(2):
                x = layers.Activation("elu")(NormalisedConv(filters, 3, self.momentum)(x))
            return x

        return self._stack(block, shape, classes)


class SeResNet(_Stacked):
    """The residual squeeze-excitation network of Naranjo-Alcazar et al. (2020)."""

    METHOD: ClassVar = "residual CNN with squeeze-excitation"

    block: Block = "standard-post"
    ratio: NonNegativeInt = 2

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        def block(x: Any, filters: int) -> Any:
            return residual_block(x, filters, self.block, self.ratio, self.momentum)

        return self._stack(block, shape, classes)
