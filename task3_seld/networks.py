"""Task 3's networks. Each takes (bands, frames, planes) and returns tracks, one for every label frame."""

import math
from typing import Any

from common.networks.backend import keras, layers, ops
from common.networks.batch_norm import BatchNorm
from common.networks.normalised_conv import NormalisedConv
from common.networks.recurrent import BiGru
from common.networks.squeeze_excitation import residual_block
from task3_seld.editions import SeldEdition
from task3_seld.settings import Conformer, Localizer, SeldNet
from task3_seld.tracks import TRACKS, components

# Most classes are silent most of the time.
_ACTIVITY_AT_FIRST = -3.0
_KEY_SIZE = 16


def build(system: Localizer, edition: SeldEdition, shape: tuple[int, ...]) -> Any:
    images, settings = keras.Input(shape), system.network
    if isinstance(settings, Conformer):
        x, by_band = _conformer(settings, images, system.time_pool)
    else:
        x, by_band = _seldnet(settings, images, system.time_pool, edition), None
    if system.loss.kind == "two-heads":
        return keras.Model(images, _two_heads(x, edition))
    return keras.Model(
        images, _official_tracks(x, edition) if by_band is None else _gated_tracks(x, by_band, edition)
    )


def _by_frame(images: Any) -> Any:
    return layers.Reshape((images.shape[2], -1))(ops.transpose(images, (0, 2, 1, 3)))


def _seldnet(settings: SeldNet, x: Any, time_pool: int, edition: SeldEdition) -> Any:
    for depth, band_pool in enumerate(settings.band_pools):
        pool = layers.MaxPooling2D((band_pool, 1 if depth else time_pool))
        if settings.ratio is None:
            x = layers.ReLU()(pool(NormalisedConv(settings.filters, 3, settings.momentum)(x)))
        else:
            block: Any = "standard-post" if settings.ratio else "residual"
            x = pool(residual_block(x, settings.filters, block, settings.ratio, settings.momentum))
        x = layers.SpatialDropout2D(settings.dropout)(x)
    units, x = settings.gru_units, BiGru(settings.gru_units)(_by_frame(x))
    if edition.year == 2020:
        x = BiGru(units)(x[..., :units] * x[..., units:])
    else:
        x = ops.tanh(BiGru(units)(layers.Dropout(settings.dropout)(x)))
    x = x[..., :units] * x[..., units:]
    for _ in range(settings.attention_blocks):
        attention = layers.MultiHeadAttention(
            settings.heads, max(1, units // settings.heads), dropout=settings.dropout
        )
        x = layers.LayerNormalization(epsilon=1e-5)(x + attention(x, x))
    return x


def _conformer(settings: Conformer, x: Any, time_pool: int) -> tuple[Any, Any]:
    """A vector a frame, and an early image that still has its bands apart."""

    def convolved(x: Any, width: int, size: int = 3) -> Any:
        return NormalisedConv(width, size, settings.momentum)(x)

    def dropped(x: Any) -> Any:
        return layers.Dropout(settings.dropout)(x)

    def normalised(x: Any) -> Any:
        return layers.LayerNormalization()(x)

    def feed_forward(x: Any) -> Any:
        return x + 0.5 * dropped(layers.Dense(size)(layers.Dense(2 * size, "silu")(normalised(x))))

    # One label frame's feature frames become planes, so that nothing is computed at five times the rate.
    size, (bands, frames, planes) = settings.size, x.shape[1:]
    x = layers.Reshape((bands, frames // time_pool, time_pool * planes))(x)
    x = layers.Conv2D(
        settings.widths[0], (math.ceil(bands / 64) + 2, 1), (math.ceil(bands / 64), 1), "same", use_bias=False
    )(x)
    x = layers.ReLU()(BatchNorm(settings.momentum)(x))
    stages = [x]
    for width in settings.widths[1:]:
        x = layers.AveragePooling2D((min(2, x.shape[1]), 1))(x)
        x = layers.ReLU()(convolved(layers.ReLU()(convolved(x, width)), width) + convolved(x, width, 1))
        stages.append(x)
    x = layers.Dense(size)(_by_frame(x))
    for _ in range(settings.blocks):
        y = normalised(x := feed_forward(x))
        x = x + dropped(layers.MultiHeadAttention(settings.heads, max(1, size // settings.heads))(y, y))
        y = layers.DepthwiseConv1D(settings.kernel_size, padding="same")(
            ops.glu(layers.Dense(2 * size)(normalised(x)))
        )
        x = x + dropped(layers.Dense(size)(ops.silu(BatchNorm(settings.momentum)(y))))
        x = normalised(feed_forward(x))
    return x, stages[:2][-1]


def _dense(x: Any, *shape: int, **options: Any) -> Any:
    return layers.Reshape((x.shape[1], *shape))(layers.Dense(math.prod(shape), **options)(x))


def _two_heads(x: Any, edition: SeldEdition) -> Any:
    """One track, whose last component is the activity's logit."""
    classes = len(edition.classes)
    direction = _dense(layers.Dense(x.shape[2])(x), 1, edition.axes, classes, activation="tanh")
    return ops.concatenate([direction, _dense(layers.Dense(x.shape[2])(x), 1, 1, classes)], axis=3)


def _official_tracks(x: Any, edition: SeldEdition) -> Any:
    x = _dense(layers.Dense(x.shape[2])(x), TRACKS, components(edition), len(edition.classes))
    if edition.year == 2025:
        return ops.concatenate([ops.tanh(x[:, :, :, :-1]), ops.relu(x[:, :, :, -1:])], axis=3)
    return x if edition.has_distance else ops.tanh(x)


def _gated_tracks(x: Any, by_band: Any, edition: SeldEdition) -> Any:
    """A class's activity times each track's direction. Every band points somewhere, and a class follows the
    bands that it attends to, which is what keeps overlapping sounds apart."""
    classes, axes, count = len(edition.classes), edition.axes, components(edition)
    start = keras.initializers.Constant(_ACTIVITY_AT_FIRST)
    activity = _dense(x, 1, 1, classes, activation="sigmoid", bias_initializer=start)
    small = keras.initializers.VarianceScaling(0.01)
    keys, queries = layers.Dense(_KEY_SIZE)(by_band), _dense(x, _KEY_SIZE, classes)
    shares = ops.softmax(ops.einsum("bftk,btkc->btfc", keys, queries) / _KEY_SIZE**0.5, axis=2)
    pointed = ops.einsum("bfta,btfc->btac", layers.Dense(count)(by_band), shares)
    places = pointed[:, :, None] + _dense(x, TRACKS, count, classes, kernel_initializer=small)
    directions = places[:, :, :, :axes]
    vectors = activity * directions * ops.rsqrt(ops.sum(ops.square(directions), axis=3, keepdims=True) + 1e-4)
    return (
        ops.concatenate([vectors, ops.softplus(places[:, :, :, axes:] + 1.5)], axis=3)
        if edition.has_distance
        else vectors
    )
