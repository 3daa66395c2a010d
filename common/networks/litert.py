"""Converting networks to LiteRT, and running the result in a Keras model's place."""

import tempfile
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from common.console import muted_native_logs
from common.errors import DcaseError

Precision = Literal["float32", "float16", "int8"]
BYTES = {"float32": 4, "float16": 2, "int8": 1}
CALIBRATION_WINDOWS = 200
_MOST_CALIBRATION_ROWS = 1000


def interpreter_class(needed_for: str) -> Any:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        raise DcaseError(f"{needed_for} needs LiteRT: pip install ai-edge-litert") from None
    return Interpreter


def require_converter(needed_for: str) -> None:
    from common.networks.backend import keras

    interpreter_class(needed_for)
    if keras.backend.backend() != "tensorflow":
        raise DcaseError(f"{needed_for} needs KERAS_BACKEND=tensorflow")


class Recorder:
    """Stands in for a network, and keeps a few rows of each batch that it is given."""

    def __init__(self, network: Any) -> None:
        self.network, self.input_shape, self.rows = network, network.input_shape, list[list[np.ndarray]]()

    def predict_on_batch(self, inputs: Any) -> np.ndarray:
        parts = inputs if isinstance(inputs, list) else [inputs]
        self.rows += [
            [part[row : row + 1].copy() for part in parts]
            for row in range(0, len(parts[0]), len(parts[0]) // 32 + 1)
        ]
        return self.network.predict_on_batch(inputs)


def convert(network: Any, precision: str, rows: Sequence[list[np.ndarray]]) -> bytes:
    """For one float32 example a call. For int8, the `rows` of a `Recorder` set each tensor's range."""
    import tensorflow as tf

    from common.networks.backend import keras

    # Named so that they sort into their order, which LiteRT does not keep.
    inputs = [
        keras.Input(each.shape[1:], 1, name=f"input_{number}") for number, each in enumerate(network.inputs)
    ]
    model, chosen = (
        keras.Model(inputs, network(inputs if len(inputs) > 1 else inputs[0])),
        rows[:: len(rows) // _MOST_CALIBRATION_ROWS + 1],
    )
    try:
        with (
            tempfile.TemporaryDirectory() as scratch,
            muted_native_logs(),
            warnings.catch_warnings(action="ignore"),
        ):
            specs = [tf.TensorSpec(each.shape, name=each.name) for each in inputs]
            model.export(scratch, verbose=False, input_signature=[specs] if len(specs) > 1 else specs)
            converter = tf.lite.TFLiteConverter.from_saved_model(scratch, ["serving_default"])
            converter.optimizations = [tf.lite.Optimize.DEFAULT] * (precision != "float32")
            converter.target_spec.supported_types = [tf.float16] * (precision == "float16")
            if precision == "int8":
                converter.representative_dataset = lambda: (
                    {f"input_{n}": part.astype(np.float32) for n, part in enumerate(row)} for row in chosen
                )
            return converter.convert()
    except OSError:
        raise
    except Exception as error:
        raise DcaseError(f"LiteRT cannot convert this network: {str(error)[:500]}") from error


class LiteNetwork:
    """`ending` is applied to the file's output."""

    def __init__(
        self, content: bytes, source: object, ending: Callable[[np.ndarray], np.ndarray] = np.asarray
    ) -> None:
        from common.parallel import cores

        try:
            with muted_native_logs():
                self._interpreter = interpreter_class(str(source))(model_content=content, num_threads=cores())
                self._interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise DcaseError(f"{source}: not a LiteRT model that runs here ({str(error).strip()})") from None
        self._inputs = sorted(self._interpreter.get_input_details(), key=lambda each: each["name"])
        self._output = self._interpreter.get_output_details()[0]["index"]
        self.input_shape, self._ending = (None, *self._inputs[0]["shape"][1:].tolist()), ending

    def predict_on_batch(self, inputs: Any) -> np.ndarray:
        parts, outputs = (
            [
                np.ascontiguousarray(each, np.float32)
                for each in (inputs if isinstance(inputs, list) else [inputs])
            ],
            [],
        )
        for row in range(len(parts[0])):
            for details, part in zip(self._inputs, parts, strict=True):
                self._interpreter.set_tensor(details["index"], part[row : row + 1])
            self._interpreter.invoke()
            outputs.append(self._interpreter.get_tensor(self._output))
        return self._ending(np.concatenate(outputs))
