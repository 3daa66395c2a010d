"""Multiply-accumulate operations of one forward pass, counted as THOP counts them."""

import math
from typing import Any

from common.networks.backend import keras, layers

_WEIGHTED = (
    layers.Dense,
    layers.Conv1D,
    layers.Conv2D,
    layers.DepthwiseConv1D,
    layers.DepthwiseConv2D,
    layers.SeparableConv1D,
    layers.SeparableConv2D,
)
NORMALISING_MACS = 4


def count_macs(model: Any) -> int | None:
    """None if the model has weights in a layer of unknown cost. Our layers have a `macs(input_shape)`."""
    if not isinstance(model, keras.Function | keras.Sequential):
        return None
    counts = [_layer_macs(layer) for layer in model.layers]
    return None if None in counts else sum(count or 0 for count in counts)


def recurrent_macs(steps: int, inputs: int, units: int, gates: int = 3) -> int:
    return steps * (gates * units * (inputs + units + 3) + 4 * units)


def _layer_macs(layer: Any) -> int | None:
    if isinstance(layer, keras.Model):
        return count_macs(layer)
    if hasattr(layer, "macs"):
        return layer.macs(layer.input.shape)
    if isinstance(layer, layers.AveragePooling1D | layers.AveragePooling2D):
        return math.prod(layer.output.shape[1:])
    if not layer.weights:
        return 0
    if isinstance(layer, _WEIGHTED):
        kernels = sum(math.prod(weight.shape) for weight in layer.weights if len(weight.shape) > 1)
        return kernels * math.prod(layer.output.shape[1:-1])
    if isinstance(layer, layers.BatchNormalization | layers.LayerNormalization):
        return NORMALISING_MACS * math.prod(layer.output.shape[1:])
    if isinstance(layer, layers.MultiHeadAttention):
        # Four projections, then the scores and their weighted sums.
        steps, kernels = (
            layer.output.shape[1],
            sum(math.prod(w.shape) for w in layer.weights if w.name == "kernel"),
        )
        return steps * (kernels + steps * layer.num_heads * (layer.key_dim + layer.value_dim))
    ways = (
        (layer.forward_layer, layer.backward_layer) if isinstance(layer, layers.Bidirectional) else (layer,)
    )
    if isinstance(ways[0], layers.GRU | layers.LSTM):
        gates = 3 if isinstance(ways[0], layers.GRU) else 4
        return sum(
            recurrent_macs(layer.input.shape[1], layer.input.shape[2], way.units, gates) for way in ways
        )
    return None
