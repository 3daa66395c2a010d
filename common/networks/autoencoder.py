"""The convolutional autoencoder of Naranjo-Alcazar et al. (2020)."""

from typing import Any, Literal

from pydantic import Field, PositiveInt

from common.networks import Shape
from common.settings import Settings


class ConvAutoencoder(Settings):
    """A block of two convolutions for each of `filters`, then a dense bottleneck; the decoder mirrors it."""

    filters: tuple[PositiveInt, ...] = Field((8, 16, 32), min_length=1)
    bottleneck: PositiveInt = 128
    dropout: float = Field(0.1, ge=0, lt=1)
    momentum: float = Field(0.99, ge=0, lt=1)
    pooling: Literal["mean", "max"] = "mean"

    def encoder(self, shape: Shape) -> Any:
        from common.networks.backend import keras, layers

        images = keras.Input(shape)
        x = layers.Dropout(self.dropout)(images)
        for filters in self.filters:
            x = (layers.MaxPooling2D if self.pooling == "max" else layers.AveragePooling2D)(2)(
                self._block(x, filters)
            )
        return keras.Model(images, layers.Dense(self.bottleneck)(layers.Flatten()(x)))

    def decoder(self, shape: Shape) -> Any:
        """It leaves out the last bands and frames that pooling dropped."""
        from common.networks.backend import keras, layers

        smallest = (shape[0] >> len(self.filters), shape[1] >> len(self.filters), self.filters[-1])
        codes = keras.Input((self.bottleneck,))
        x = layers.Reshape(smallest)(layers.Dense(smallest[0] * smallest[1] * smallest[2])(codes))
        for filters in reversed(self.filters):
            x = layers.UpSampling2D(2)(self._block(x, filters))
        return keras.Model(codes, layers.Conv2D(shape[2], 3, padding="same")(x))

    def _block(self, x: Any, filters: int) -> Any:
        from common.networks.backend import layers
        from common.networks.normalised_conv import NormalisedConv

        for _ in range(2):
            x = layers.ReLU()(NormalisedConv(filters, 3, self.momentum)(x))
        return x
