"""The convolutional recurrent network behind every Task 4 system."""

from typing import Any

from common.networks import Shape
from common.networks.backend import keras, layers, ops
from common.networks.batch_norm import BatchNorm
from common.networks.dropout import ImageDropout
from common.networks.normalised_conv import NormalisedConv
from common.networks.recurrent import BiGru
from task4_sed.dynamic_conv import DynamicConv
from task4_sed.settings import Crnn


def build_crnn(settings: Crnn, shapes: list[Shape], classes: int, *, auxiliary: bool = False) -> Any:
    """From an image (bands, frames, planes), and embeddings (steps, values) if `shapes` has two, to a list
    of branches. A branch is (steps, classes) logits, then as many for attention if it pools by attention.
    """
    inputs = [keras.Input(shape) for shape in shapes]
    sequence = _encoded(settings, inputs[0])
    if len(inputs) > 1:
        sequence = _fused(settings, sequence, inputs[1])
    aggregated = _aggregated(settings, sequence) if settings.hta_blocks else sequence
    branches = [_branch(settings, aggregated, classes, settings.pooling == "attention")]
    if auxiliary:
        branches.append(_branch(settings, sequence, classes, attention=True))
    return keras.Model(inputs, branches)


class HalvingPool(layers.Layer):
    """Average pooling as a reshape and a sum, whose gradient is far cheaper than a pooling window's."""

    def __init__(self, bands: int, frames: int, **options: Any) -> None:
        super().__init__(**options)
        self.bands, self.frames = bands, frames

    def macs(self, input_shape: Shape) -> int:
        return input_shape[1] // self.bands * (input_shape[2] // self.frames) * input_shape[3]

    def call(self, images: Any) -> Any:
        bands, frames = images.shape[1] // self.bands, images.shape[2] // self.frames
        cut = images[:, : bands * self.bands, : frames * self.frames]
        cells = ops.reshape(cut, (-1, bands, self.bands, frames, self.frames, images.shape[3]))
        return ops.mean(cells, axis=(2, 4))


class SpanDropout(layers.Layer):
    """In training, zeroes one span of up to `longest` steps in each sequence."""

    def __init__(self, longest: int, **options: Any) -> None:
        super().__init__(**options)
        self.longest = longest
        self.seeds = keras.random.SeedGenerator()

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape

    def call(self, sequences: Any, training: bool = False) -> Any:
        if not (training and self.longest):
            return sequences
        steps = sequences.shape[1]
        length, place = ops.unstack(keras.random.uniform((2, ops.shape(sequences)[0], 1, 1), seed=self.seeds))
        length = length * min(self.longest, steps)
        offsets = ops.arange(steps, dtype="float32")[:, None] - ops.floor(place * (steps - length))
        return ops.where((offsets >= 0) & (offsets < ops.floor(length)), 0, sequences)


def _encoded(settings: Crnn, images: Any) -> Any:
    for block, filters in enumerate(settings.channels):
        if settings.dynamic and block:
            images = DynamicConv(filters, settings.kernels, settings.temperature, settings.momentum)(images)
            images = BatchNorm(settings.momentum)(images)
        else:
            images = NormalisedConv(filters, 3, settings.momentum)(images)
        if settings.activation == "glu":
            images = layers.Dense(filters)(images) * ops.sigmoid(images)
        else:
            images = layers.Activation(settings.activation)(images)
        images = ImageDropout(settings.conv_dropout)(images)
        frames = settings.time_pools[block] if block < len(settings.time_pools) else 1
        images = HalvingPool(min(2, images.shape[1]), frames)(images)
    return layers.Reshape((images.shape[2], -1))(layers.Permute((2, 1, 3))(images))


def _fused(settings: Crnn, sequence: Any, embeddings: Any) -> Any:
    width = sequence.shape[-1]
    sequence, embeddings = (SpanDropout(settings.span_dropout)(each) for each in (sequence, embeddings))
    if settings.fusion == "joined":
        joined = layers.Concatenate()([sequence, embeddings])
        return layers.Dense(width)(layers.Dropout(settings.dropout)(joined))
    embeddings = layers.LayerNormalization()(
        layers.Dense(width)(layers.Dropout(settings.dropout)(embeddings))
    )
    sequence = layers.LayerNormalization()(sequence)
    gate = layers.Dense(width, activation="sigmoid")(layers.Concatenate()([sequence, embeddings]))
    return embeddings + gate * (sequence - embeddings)


def _aggregated(settings: Crnn, sequence: Any) -> Any:
    """Hierarchical temporal aggregation: cascaded blocks of doubling dilation, their outputs projected."""
    width, outputs = sequence.shape[-1], []
    for block in range(settings.hta_blocks):
        hidden = layers.LayerNormalization()(layers.Dense(width, activation="gelu")(sequence))
        hidden = layers.DepthwiseConv1D(3, padding="same", dilation_rate=2**block, activation="gelu")(hidden)
        sequence = sequence + layers.Dense(width)(layers.LayerNormalization()(hidden))
        outputs.append(sequence)
    return layers.Dense(width)(ops.concatenate(outputs, axis=-1))


def _branch(settings: Crnn, sequence: Any, classes: int, attention: bool) -> Any:
    for _ in range(settings.gru_layers):
        sequence = BiGru(settings.gru_units)(sequence)
    return layers.Dense(2 * classes if attention else classes)(layers.Dropout(settings.dropout)(sequence))
