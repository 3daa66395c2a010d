"""Open-set classifiers that end in a perceptron: on pretrained embeddings, or on an autoencoder's code."""

from typing import Any, ClassVar

from pydantic import Field, PositiveInt

from common.settings import Settings
from common.training.settings import Training

Shape = tuple[int, ...]


def until_loss_settles(**changes: Any) -> Training:
    """The schedule of Naranjo-Alcazar et al. (2020). With one clip a class, only the loss can be watched."""
    plateau = {"schedule": "plateau", "plateau_factor": 0.75, "stop_patience": 50, "watch": "loss"}
    return Training.model_validate({"epochs": 200, **plateau, **changes})


class Perceptron(Settings):
    """On the mean of a clip's embeddings."""

    hidden: tuple[PositiveInt, ...] = (512, 128)

    def build(self, shape: Shape, classes: int) -> Any:
        return joined(self.encoder(shape), self.head(self.code_size(shape), classes))

    def code_size(self, shape: Shape) -> int:
        return shape[0]

    def encoder(self, shape: Shape) -> Any:
        from common.networks.backend import keras

        pooled = keras.Input(shape)
        return keras.Model(pooled, pooled[:, :, 0, 0])

    def head(self, code_size: int, classes: int) -> Any:
        from common.networks.backend import keras, layers

        x = codes = keras.Input((code_size,))
        for units in self.hidden:
            x = layers.Dense(units, "relu")(x)
        return keras.Model(codes, layers.Dense(classes)(x))


class Autoencoder(Perceptron):
    """The autoencoder is trained first, for up to `epochs`; if `semi_supervised`, half its loss is that of
    a classifier on its code."""

    METHOD: ClassVar = "convolutional autoencoder and MLP"

    semi_supervised: bool = True
    filters: tuple[PositiveInt, ...] = Field((8, 16, 32), min_length=1)
    bottleneck: PositiveInt = 128
    dropout: float = Field(0.1, ge=0, lt=1)
    momentum: float = Field(0.99, ge=0, lt=1)
    epochs: PositiveInt = 500

    def code_size(self, shape: Shape) -> int:
        return self.bottleneck

    def encoder(self, shape: Shape) -> Any:
        from common.networks.backend import keras, layers

        images = keras.Input(shape)
        x = layers.Dropout(self.dropout)(images)
        for filters in self.filters:
            x = layers.AveragePooling2D(2)(self._block(x, filters))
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


def joined(encoder: Any, head: Any) -> Any:
    from common.networks.backend import keras

    images = keras.Input(encoder.input_shape[1:])
    return keras.Model(images, head(encoder(images)))
