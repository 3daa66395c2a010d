"""Batch normalisation through TensorFlow's fused kernel, which Keras 3 does not call."""

from typing import Any

from common.networks.backend import keras, layers, ops


class BatchNorm(layers.BatchNormalization):
    """Equals Keras' layer, in a fifth of its time on images."""

    def __init__(self, momentum: float, epsilon: float = 1e-3, **options: Any) -> None:
        super().__init__(momentum=momentum, epsilon=epsilon, **options)

    def call(self, inputs: Any, training: bool = False) -> Any:
        if training and self.trainable and len(inputs.shape) == 4:
            return self.learning(inputs)
        return super().call(inputs, training)

    def learning(self, images: Any, bias: Any = 0.0) -> Any:
        """`images + bias`, normalised by the batch's own statistics."""
        if not _has_fused_kernel():
            mean, variance = ops.moments(images, (0, 1, 2))
            self._remember(mean + bias, variance)
            scale, shift = self.affine(mean + bias, variance, bias)
            return images * scale + shift
        import tensorflow as tf

        outputs, mean, unbiased = tf.compat.v1.nn.fused_batch_norm(
            images, self.gamma * 1, self.beta + 0 * bias, epsilon=self.epsilon
        )
        count = ops.cast(ops.size(images) // images.shape[3], mean.dtype)
        self._remember(mean + bias, unbiased * (count - 1) / count)
        return outputs

    def affine(self, mean: Any, variance: Any, bias: Any) -> tuple[Any, Any]:
        """The scale and shift of inputs that still lack the bias."""
        scale = self.gamma * ops.rsqrt(variance + self.epsilon)
        return scale, self.beta + (bias - mean) * scale

    def _remember(self, mean: Any, variance: Any) -> None:
        for moving, value in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(moving * self.momentum + value * (1 - self.momentum))


def _has_fused_kernel() -> bool:
    """XLA takes that kernel apart, into something slower than the plain formula."""
    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return tf.__internal__.get_enclosing_xla_context() is None
