"""Keras, configured and imported quietly. Import it from here, and only where a network is needed."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

from common.console import muted_native_logs

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow leaves oneDNN off on AMD processors, where it speeds convolutions up just as well.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")


@contextmanager
def _no_collection() -> Iterator[None]:
    """Searching TensorFlow's many new objects for garbage would add a third to the import."""
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


with muted_native_logs(), _no_collection():
    import keras
    from keras import layers, ops

    if keras.backend.backend() == "tensorflow":
        import tensorflow

        # Each fold traces a new model, which TensorFlow takes for a mistake.
        tensorflow.get_logger().setLevel("ERROR")

__all__ = ["keras", "layers", "ops", "set_repeatable", "start_afresh"]


def start_afresh(seed: int) -> None:
    """Forget earlier models, so that the next depends on `seed` alone."""
    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)


def set_repeatable(wanted: bool) -> None:
    """Switch TensorFlow's deterministic kernels, with which Keras will not use XLA."""
    if keras.backend.backend() == "tensorflow":
        # The public interface can only switch them on.
        from tensorflow.python.framework import config

        (config.enable_op_determinism if wanted else config.disable_op_determinism)()
