"""A bidirectional GRU that does as little as possible inside its loop over time."""

from typing import Any

from common.networks.backend import keras, layers, ops
from common.networks.macs import recurrent_macs


class BiGru(layers.Layer):
    """Equals PyTorch's and Keras' bidirectional GRU. Both directions advance in one loop, and the inputs
    are projected before it. Weights have the direction first, and the gates in the order update, reset, new.
    """

    def __init__(self, units: int, **options: Any) -> None:
        super().__init__(**options)
        self.units = units

    def build(self, input_shape: tuple[int, ...]) -> None:
        def weight(name: str, rows: int) -> Any:
            bound = self.units**-0.5
            start = keras.initializers.RandomUniform(-bound, bound)
            return self.add_weight((2, rows, 3 * self.units), start, name=name)

        self.kernel, self.bias = weight("kernel", input_shape[-1]), weight("bias", 1)
        self.recurrent_kernel = weight("recurrent_kernel", self.units)
        self.recurrent_bias = weight("recurrent_bias", 1)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], 2 * self.units)

    def macs(self, input_shape: tuple[int, ...]) -> int:
        return 2 * recurrent_macs(input_shape[1], input_shape[2], self.units)

    def call(self, sequences: Any) -> Any:
        by_time = ops.transpose(sequences, (1, 0, 2))
        forward, backward = (ops.matmul(by_time, self.kernel[way]) + self.bias[way] for way in (0, 1))
        projected = ops.stack([forward, ops.flip(backward, 0)], axis=1)
        # Multiplying reads the variables once, outside the loop.
        states = _states(projected, self.recurrent_kernel * 1, self.recurrent_bias * 1)
        return ops.transpose(ops.concatenate([states[:, 0], ops.flip(states[:, 1], 0)], -1), (1, 0, 2))


def _gates(projected: Any, own: Any) -> tuple[Any, Any, Any, Any]:
    """The update, reset and new gates, and the state's share of the last."""
    (update, reset, new), (own_update, own_reset, own_new) = (
        ops.split(projected, 3, -1),
        ops.split(own, 3, -1),
    )
    reset = ops.sigmoid(reset + own_reset)
    return ops.sigmoid(update + own_update), reset, ops.tanh(new + reset * own_new), own_new


@ops.custom_gradient
def _states(projected: Any, kernel: Any, bias: Any) -> Any:
    """Every state, (steps, directions, clips, units). The gradient's loop has one product a step too."""

    def advance(state: Any, inputs: Any) -> tuple[Any, Any]:
        update, _, new, _ = _gates(inputs, ops.matmul(state, kernel) + bias)
        state = new + update * (state - new)
        return state, state

    start = ops.zeros_like(projected[0, :, :, : kernel.shape[1]])
    _, states = ops.scan(advance, start, projected)

    def gradient(*arguments: Any, upstream: Any = None) -> tuple[Any, Any, Any]:
        # PyTorch passes the function's arguments first.
        upstream = arguments[0] if upstream is None else upstream
        before = ops.concatenate([start[None], states[:-1]])
        update, reset, new, own_new = _gates(projected, ops.einsum("tdbu,dug->tdbg", before, kernel) + bias)
        by_new = (1 - update) * (1 - new * new)
        shared = [(before - new) * update * (1 - update), by_new * own_new * reset * (1 - reset)]
        by_own, transposed = ops.concatenate([*shared, by_new * reset], -1), ops.transpose(kernel, (0, 2, 1))

        def retreat(carried: Any, inputs: Any) -> tuple[Any, Any]:
            given, kept, slopes = inputs
            total = carried + given
            return total * kept + ops.matmul(ops.tile(total, (1, 1, 3)) * slopes, transposed), total

        _, totals = ops.scan(retreat, start, [upstream, update, by_own], reverse=True)
        totals = ops.tile(totals, (1, 1, 1, 3))
        return (
            totals * ops.concatenate([*shared, by_new], -1),
            ops.einsum("tdbu,tdbg->dug", before, totals * by_own),
            ops.sum(totals * by_own, axis=(0, 2))[:, None],
        )

    return states, gradient
