"""The second-order Volterra convolution."""

from typing import Any

import numpy as np

from common.networks.backend import keras, layers, ops


@keras.saving.register_keras_serializable("dcasekit")
class Volt1D(layers.Conv1D):
    """`Conv1D` plus a weight for each product of two samples in a patch. It takes the same arguments.

    `quadratic_kernel` holds the upper triangle in the order of `numpy.triu_indices`: by default of the taps,
    within each channel, (pairs, channels, filters); with `cross_channel`, of the flattened patch,
    (pairs, filters). It shares the linear kernel's regulariser and constraint.
    """

    def __init__(
        self,
        *arguments: Any,
        cross_channel: bool = False,
        quadratic_initializer: Any = "glorot_uniform",
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        if cross_channel and self.groups != 1:
            raise ValueError("cross_channel needs groups=1")
        self.cross_channel, self.quadratic_initializer = (
            cross_channel,
            keras.initializers.get(quadratic_initializer),
        )

    def build(self, input_shape: tuple[int, ...]) -> None:
        super().build(input_shape)
        taps, channels, filters = self.kernel.shape
        size = taps * channels if self.cross_channel else taps
        pairs = size * (size + 1) // 2
        self.quadratic_kernel = self.add_weight(
            (pairs, filters) if self.cross_channel else (pairs, channels, filters),
            self.quadratic_initializer,
            name="quadratic_kernel",
            regularizer=self.kernel_regularizer,
            constraint=self.kernel_constraint,
        )

    def call(self, inputs: Any) -> Any:
        """Products of the input and its shifted copies are further channels of one plain convolution."""
        is_first, (taps, _, filters), (dilation,) = (
            self.data_format == "channels_first",
            self.kernel.shape,
            self.dilation_rate,
        )
        x = ops.transpose(inputs, (0, 2, 1)) if is_first else inputs
        if self.padding == "causal":
            x = ops.pad(x, ((0, 0), (dilation * (taps - 1), 0), (0, 0)))
        shifted = [
            ops.pad(x, ((0, 0), (0, lag * dilation), (0, 0)))[:, lag * dilation :] for lag in range(taps)
        ]
        partners = [each[..., None] for each in shifted]
        if self.cross_channel:
            partners = [ops.repeat(each[:, :, None], x.shape[2], axis=2) for each in shifted]
        terms = ops.concatenate([x[..., None], *(x[..., None] * each for each in partners)], axis=3)
        weights = ops.pad(ops.reshape(self.quadratic_kernel, (-1, filters)), ((0, 1), (0, 0)))
        kernel = ops.concatenate(
            [self.kernel[:, :, None], ops.take(weights, self._weight_rows(), axis=0)], axis=2
        )
        outputs = ops.conv(
            ops.reshape(terms, (ops.shape(x)[0], ops.shape(x)[1], x.shape[2] * terms.shape[3])),
            ops.reshape(kernel, (taps, -1, filters)),
            self.strides,
            "same" if self.padding == "same" else "valid",
            "channels_last",
            self.dilation_rate,
        )
        outputs = outputs + self.bias if self.use_bias else outputs
        return self.activation(ops.transpose(outputs, (0, 2, 1)) if is_first else outputs)

    def get_config(self) -> dict[str, Any]:
        initializer = keras.initializers.serialize(self.quadratic_initializer)
        return super().get_config() | {
            "cross_channel": self.cross_channel,
            "quadratic_initializer": initializer,
        }

    def save_own_variables(self, store: Any) -> None:
        super().save_own_variables(store)
        store["quadratic"] = self.quadratic_kernel

    def load_own_variables(self, store: Any) -> None:
        variables = [self.kernel, *[self.bias] * self.use_bias]
        for number, variable in enumerate(variables):
            variable.assign(store[str(number)])
        self.quadratic_kernel.assign(store["quadratic"])

    def _weight_rows(self) -> np.ndarray:
        """For each tap, channel and partner, its row of weights; past the last where the pair has none."""
        taps, channels, _ = self.kernel.shape
        size = taps * channels if self.cross_channel else taps
        upper = np.triu_indices(size)
        pairs = np.full((size, 2 * size), len(upper[0]))
        pairs[upper] = np.arange(len(upper[0]))
        tap, channel, partner = np.ogrid[:taps, :channels, :size]
        if self.cross_channel:
            return pairs[tap * channels + channel, tap * channels + partner]
        return np.minimum(pairs[tap, tap + partner] * channels + channel, len(upper[0]) * channels)
