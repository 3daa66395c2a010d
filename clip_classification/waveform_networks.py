"""The networks of `classify` that hear samples. Each takes (1, samples, planes) and returns logits."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from common.settings import Settings

# Each block's branch, and what follows the sum.
_BLOCKS = {
    "RB1": ("conv norm relu conv norm", "relu"),
    "RB2": ("conv norm relu conv", "norm relu"),
    "RB3": ("conv norm relu conv norm relu", ""),
    "RB4": ("relu conv norm relu conv norm", ""),
    "RB5": ("norm relu conv norm relu conv", ""),
    "RB6": ("conv norm relu conv norm", "norm relu"),
}


class M34Res(Settings):
    """The network of Dai et al. (2017) with a choice of residual `block`. `l2` penalises every kernel."""

    block: Literal["RB1", "RB2", "RB3", "RB4", "RB5", "RB6"] = "RB4"
    width: PositiveInt = 48
    depths: tuple[PositiveInt, ...] = Field((3, 4, 6, 3), min_length=1)
    l2: NonNegativeFloat = 1e-4
    momentum: float = Field(0.8, ge=0, lt=1)

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        from clip_classification.long_conv import LongConv
        from common.networks.backend import keras, layers, ops
        from common.networks.batch_norm import BatchNorm

        penalty = keras.regularizers.L2(self.l2) if self.l2 else None

        def through(x: Any, steps: str, filters: int) -> Any:
            for step in steps.split():
                if step == "conv":
                    x = layers.Conv2D(filters, (1, 3), padding="same", kernel_regularizer=penalty)(x)
                else:
                    x = (layers.ReLU() if step == "relu" else BatchNorm(self.momentum))(x)
            return x

        samples, (branch, ending) = keras.Input(shape), _BLOCKS[self.block]
        x = LongConv(self.width, 80, 4, kernel_regularizer=penalty)(samples)
        x = through(x, "norm relu", self.width)
        for stage, depth in enumerate(self.depths):
            x, filters = layers.MaxPooling2D((1, 4))(x), self.width << stage
            for _ in range(depth):
                shortcut = x if x.shape[-1] == filters else ops.concatenate([x, x], axis=-1)
                x = through(through(x, branch, filters) + shortcut, ending, filters)
        pooled = layers.GlobalAveragePooling2D()(x)
        return keras.Model(samples, layers.Dense(classes, kernel_regularizer=penalty)(pooled))


class WordCnn(Settings):
    """The network of Alyafawi (2023). If it is `quadratic`, its first convolution is a Volterra one."""

    quadratic: bool = True
    filters: PositiveInt = 16
    kernel_size: PositiveInt = 3
    hidden: tuple[PositiveInt, ...] = (256, 128)
    dropout: float = Field(0.3, ge=0, lt=1)

    def build(self, shape: tuple[int, ...], classes: int) -> Any:
        from clip_classification.volterra import Volt1D
        from common.networks.backend import keras, layers

        def block(x: Any, kind: Any) -> Any:
            return layers.ReLU()(
                layers.MaxPooling1D(2)(kind(self.filters, self.kernel_size, padding="same")(x))
            )

        samples = keras.Input(shape)
        x = block(layers.Reshape(shape[1:])(samples), Volt1D if self.quadratic else layers.Conv1D)
        x = layers.Flatten()(block(layers.Dropout(self.dropout)(x), layers.Conv1D))
        for units in self.hidden:
            x = layers.Dropout(self.dropout)(layers.Dense(units, "relu")(x))
        return keras.Model(samples, layers.Dense(classes)(x))
