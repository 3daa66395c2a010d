"""The discriminative system's two branches, and its loss."""

import math
from typing import Any

from common.networks import Shape
from common.networks.backend import keras, layers, ops
from common.networks.batch_norm import BatchNorm
from common.networks.squeeze_excitation import residual_block
from task2_anomaly.settings import TwoBranches


def two_branches(settings: TwoBranches, spectrogram_shape: Shape, spectrum_shape: Shape) -> Any:
    """From a spectrogram (bins, frames, 1) and the whole clip's spectrum (bins, 1) to one embedding."""

    def normalised(x: Any) -> Any:
        return BatchNorm(settings.momentum)(x)

    spectrogram, spectrum = keras.Input(spectrogram_shape), keras.Input(spectrum_shape)
    # Steady sound is the other branch's business.
    x = layers.Conv2D(settings.widths[0], 7, 2, "same", use_bias=False)(
        spectrogram - ops.mean(spectrogram, 2, keepdims=True)
    )
    x = layers.ReLU()(normalised(layers.MaxPooling2D(3, 2, "same")(x)))
    for depth, width in enumerate(settings.widths):
        x = layers.MaxPooling2D(2, padding="same")(x) if depth else x
        x = residual_block(x, width, "standard-post", 4, settings.momentum)
    x = normalised(layers.Flatten()(ops.max(x, axis=2)))

    y = spectrum
    for size, stride in ((256, 64), (64, 32), (16, 4)):
        # The same as a strided convolution, whose gradient is many times slower.
        y = layers.Reshape((-1, stride * y.shape[2]))(layers.ZeroPadding1D((0, -y.shape[1] % stride))(y))
        y = layers.Conv1D(
            settings.spectrum_width, size // stride, padding="same", use_bias=False, activation="relu"
        )(y)
    y = layers.Flatten()(y)
    for _ in range(4):
        y = layers.ReLU()(normalised(layers.Dense(settings.spectrum_width, use_bias=False)(y)))
    embeddings = [layers.Dense(settings.embedding, use_bias=False)(each) for each in (x, y)]
    return keras.Model([spectrogram, spectrum], layers.Concatenate()(embeddings))


class SubClusterAdaCos(keras.Model):
    """A cosine softmax with several trainable centres a class, whose scale follows the angles in each batch
    (Wilkinghoff, 2021). Targets may be mixed."""

    def __init__(self, network: Any, classes: int, centres: int) -> None:
        super().__init__()
        self.network, self.classes = network, classes
        self.centres = self.add_weight(
            (network.output_shape[1], classes * centres), "glorot_uniform", name="centres"
        )
        start = keras.initializers.Constant(math.sqrt(2) * math.log(max(classes * centres - 1, 2)))
        self.scale = self.add_weight((), start, trainable=False, name="scale")
        self.built = True

    def call(self, inputs: Any, training: bool = False) -> Any:
        embeddings = ops.normalize(self.network(inputs, training=training))
        cosines = ops.matmul(embeddings, ops.normalize(self.centres * 1, axis=0))
        return ops.reshape(cosines, (ops.shape(cosines)[0], self.classes, -1))

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Any:
        cosines = ops.stop_gradient(y_pred)
        angles = ops.sum(y * ops.mean(ops.arccos(ops.clip(cosines, -1, 1)), axis=2), axis=1)
        log_mean_sum = ops.logsumexp(self.scale * cosines) - ops.log(ops.cast(ops.shape(y)[0], cosines.dtype))
        scale = ops.clip(log_mean_sum / ops.cos(ops.minimum(ops.median(angles), math.pi / 4)), 1, 100)
        self.scale.assign(scale)
        by_class = ops.logsumexp(scale * y_pred, axis=2)
        return -ops.mean(ops.sum(y * ops.log_softmax(by_class), axis=1))
