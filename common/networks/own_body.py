"""Building the network of a user's own file, and checking that it fits the task."""

from collections.abc import Sequence
from typing import Any

from common.errors import DcaseError
from common.networks import Shape
from common.networks.backend import keras
from common.runs.folder import NETWORK_COPY, Run


def own_body(run: Run, shapes: Sequence[Shape], output_shape: Shape) -> Any:
    """Calls `build(first shape, number of outputs, further shapes...)`."""
    own, copy = run.own_network, run.folder / NETWORK_COPY
    if own is None:
        raise DcaseError(
            f"{run.folder} was trained with a network file; name it with --network FILE.py:FUNCTION"
        )
    if own.identity() != run.network:
        raise DcaseError(
            f"{own.path}:{own.function} is not the network that {run.folder} was trained with, "
            "or the file has changed since" + f"; {copy} is that file" * copy.exists()
        )
    build, arguments = own.load(), (shapes[0], output_shape[-1], *shapes[1:])
    try:
        body, inputs = build(*arguments), [keras.Input(shape) for shape in shapes]
        produced = tuple(body(inputs if len(inputs) > 1 else inputs[0]).shape[1:])
    except Exception as error:
        raise DcaseError(
            f"{own.path}: {own.function}{arguments} must return a Keras model for "
            f"that shape, but: {own.explain(error)}"
        ) from error
    if produced != output_shape:
        raise DcaseError(f"{own.path}: the model's output has shape {produced}, expected {output_shape}")
    return body
