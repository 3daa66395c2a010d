"""YAMNet embeddings through LiteRT."""

import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from common.console import muted_native_logs
from common.features.pretrained import model_file
from common.features.settings import Yamnet
from common.networks.litert import interpreter_class

_WINDOW = 15_600
_EMBEDDING_TENSOR = "tower0/network/layer28/reduce_mean"

_thread = threading.local()
_starting = threading.Lock()


def embed(samples: np.ndarray, settings: Yamnet) -> np.ndarray:
    """16 kHz samples as (windows, 1024). A clip shorter than one window is padded with silence."""
    if not hasattr(_thread, "network"):
        with _starting:
            _thread.network = _start(model_file(settings))
    interpreter, entrance, embedding = _thread.network
    samples = np.pad(samples, (0, max(0, _WINDOW - len(samples))))
    rows = []
    for start in range(0, len(samples) - _WINDOW + 1, settings.hop_length):
        interpreter.set_tensor(entrance, samples[start : start + _WINDOW])
        interpreter.invoke()
        rows.append(interpreter.get_tensor(embedding["index"]).ravel())
    scale, zero = embedding["quantization"]
    return (np.array(rows, np.float32) - zero) * np.float32(scale)


def _start(path: Path) -> tuple[Any, int, dict[str, Any]]:
    kind = interpreter_class("YAMNet")
    with muted_native_logs(), warnings.catch_warnings(action="ignore"):
        # The embedding is not among the file's outputs, so inner tensors must outlive each call.
        interpreter = kind(str(path), num_threads=1, experimental_preserve_all_tensors=True)
        interpreter.allocate_tensors()
    embedding = next(
        tensor for tensor in interpreter.get_tensor_details() if tensor["name"] == _EMBEDDING_TENSOR
    )
    return interpreter, interpreter.get_input_details()[0]["index"], embedding
