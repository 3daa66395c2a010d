"""The networks of `classify`. Each takes (bands, frames, planes) and returns logits."""

from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt

from common.settings import Settings


class Cnn(Settings):
    """Four 2-D convolutions, one across all remaining bands, then residual convolutions along time.

    Beside the spectrogram it sees each band's change over time and the local grain, which carry over from
    one recording of a sound to another better than its overall colour does.
    """

    width: PositiveInt = 24
    temporal_width: PositiveInt = 128
    temporal_blocks: NonNegativeInt = 2
    dropout: float = Field(0.3, ge=0, lt=1)
    momentum: float = Field(0.9, ge=0, lt=1)

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        from common.networks.backend import keras, layers, ops
        from common.networks.batch_norm import BatchNorm

        def unit(
            x: Any, filters: int, size: Any, pool: Any = None, strides: int = 1, padding: str = "same"
        ) -> Any:
            x = layers.Conv2D(filters, size, strides, padding, use_bias=False)(x)
            # Pooling first leaves batch normalisation, the slow part on a CPU, far less to do.
            x = layers.MaxPooling2D(pool, padding="same")(x) if pool else x
            return layers.ReLU()(BatchNorm(self.momentum)(x))

        images = keras.Input(shape)
        change = images - ops.mean(images, axis=2, keepdims=True)
        grain = images - layers.AveragePooling2D((5, 9), 1, padding="same")(images)
        # The factors bring the three planes to a similar spread.
        x = unit(layers.Concatenate()([images, 2 * change, 4 * grain]), self.width, 5, strides=2)
        for multiple, pool in ((2, (2, 2)), (3, (2, 1)), (4, (2, 2))):
            x = unit(x, multiple * self.width, 3, pool)
        x = unit(x, self.temporal_width, (x.shape[1], 1), padding="valid")
        for _ in range(self.temporal_blocks):
            x = x + unit(layers.Dropout(self.dropout / 3)(x), self.temporal_width, (1, 5))
        x = layers.Concatenate()([layers.GlobalAveragePooling2D()(x), layers.GlobalMaxPooling2D()(x)])
        return keras.Model(images, layers.Dense(classes)(layers.Dropout(self.dropout)(x)))


class Head(Settings):
    """A linear classifier on pooled embeddings, with one hidden layer if `hidden` is above 0."""

    hidden: NonNegativeInt = 0
    dropout: float = Field(0.5, ge=0, lt=1)

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        from common.networks.backend import keras, layers

        embeddings = keras.Input(shape)
        x = layers.Dropout(self.dropout)(layers.Flatten()(embeddings))
        if self.hidden:
            x = layers.Dropout(self.dropout)(layers.Dense(self.hidden, "relu")(x))
        return keras.Model(embeddings, layers.Dense(classes, kernel_initializer="zeros")(x))
