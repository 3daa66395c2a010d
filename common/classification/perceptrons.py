"""Open-set classifiers that end in a perceptron: on pretrained embeddings, or on an autoencoder's code."""

from typing import Any, ClassVar

from pydantic import PositiveInt

from common.networks import Shape
from common.networks.autoencoder import ConvAutoencoder
from common.settings import Settings
from common.training.settings import Training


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


class Autoencoder(ConvAutoencoder, Perceptron):
    """The autoencoder is trained first, for up to `epochs`; if `semi_supervised`, half its loss is that of
    a classifier on its code."""

    METHOD: ClassVar = "convolutional autoencoder and MLP"

    semi_supervised: bool = True
    epochs: PositiveInt = 500

    def code_size(self, shape: Shape) -> int:
        return self.bottleneck


def joined(encoder: Any, head: Any) -> Any:
    from common.networks.backend import keras

    images = keras.Input(encoder.input_shape[1:])
    return keras.Model(images, head(encoder(images)))
