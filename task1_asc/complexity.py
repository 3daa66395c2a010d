"""Each edition's size limits, and counting a network by that edition's own rule."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from common.errors import DcaseError
from common.networks.litert import BYTES

_WORDS = {"counted_bytes": "bytes", "counted_macs": "MACs"}


@dataclass(frozen=True)
class Limits:
    """`rule` is the organisers' counter: their own of 2020, NeSsi on an int8 file, or torchinfo."""

    rule: Literal["2020", "nessi", "torchinfo"]
    counted_bytes: int
    counted_macs: float = math.inf

    def excess(self, counts: Mapping[str, Any]) -> list[str]:
        return [
            f"{counts[key]:,} {word} is past the limit of {getattr(self, key):,}"
            for key, word in _WORDS.items()
            if counts.get(key, 0) > getattr(self, key)
        ]


def count(network: Any, rule: str, precision: str) -> dict[str, int]:
    """Of one window. The 2020 rule leaves out zeros too, which only a trained network has."""
    from common.networks.backend import layers

    parameters = size = macs = 0
    flattened = None
    for layer, inputs, outputs in _steps(network):
        weights = [
            math.prod(each.shape)
            for each in getattr(layer, "weights", ())
            if not each.name.startswith(("moving_", "seed_"))
        ]
        kernels = sum(math.prod(each.shape) for each in getattr(layer, "weights", ()) if len(each.shape) > 1)
        places, is_dense = math.prod(outputs[:-1]), isinstance(layer, layers.Dense)
        is_norm = isinstance(layer, layers.BatchNormalization)
        if weights and not (is_dense or not kernels or "Conv" in type(layer).__name__) and rule != "2020":
            raise DcaseError(
                f"the edition's rule cannot count a {type(layer).__name__}; set oversize=true to train anyway"
            )
        if rule == "torchinfo":
            parameters += sum(weights)
            macs += sum(weights) * (places if kernels else 1)
        elif rule == "2020":
            parameters += sum(weights) * (not is_norm)
        elif kernels:
            # Normalisation is folded into a bias. NeSsi takes a flattened input's last axis for its length.
            parameters, size = parameters + kernels + outputs[-1], size + kernels + 4 * outputs[-1]
            macs += flattened * outputs[-1] if is_dense and flattened else kernels * places
        else:
            macs += _nessi_macs(layer, inputs, outputs)
        if not isinstance(layer, layers.Dropout):
            flattened = inputs[-1] if isinstance(layer, layers.Flatten) else None
    return {
        "counted_parameters": parameters,
        "counted_bytes": size or parameters * BYTES[precision],
        "counted_macs": macs,
    }


def _nessi_macs(layer: Any, inputs: tuple[int, ...], outputs: tuple[int, ...]) -> int:
    kind = type(layer).__name__
    if kind in ("MaxPooling2D", "AveragePooling2D"):
        return math.prod(outputs) * math.prod(layer.pool_size)
    return (
        math.prod(inputs)
        if kind in ("GlobalAveragePooling2D", "Mean")
        else math.prod(outputs) * (kind == "Add")
    )


def _steps(network: Any) -> Iterator[tuple[Any, tuple[int, ...], tuple[int, ...]]]:
    """Each layer or operation, with the shapes of its first input and of its output."""
    from common.networks.backend import keras
    from common.networks.normalised_conv import NormalisedConv

    if not isinstance(network, keras.Function | keras.Sequential):
        raise DcaseError(
            "only a functional or sequential model can be counted; set oversize=true to train anyway"
        )
    for step in network.layers if isinstance(network, keras.Sequential) else network.operations:
        if isinstance(step, keras.Model):
            yield from _steps(step)
        elif not isinstance(step, keras.layers.InputLayer):
            inputs, outputs = (
                tuple(keras.tree.flatten(each)[0].shape[1:]) for each in (step.input, step.output)
            )
            parts = (step.conv, step.norm) if isinstance(step, NormalisedConv) else (step,)
            yield from ((part, inputs, outputs) for part in parts)
