"""Keras variables as plain arrays, which can be opened without running anything."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import DcaseError
from common.files import read_arrays, write_arrays

_FILE = "weights.npz"


def snapshot(variables: Sequence[Any], prefix: str = "") -> dict[str, np.ndarray]:
    return {f"{prefix}{number}": np.array(variable.numpy()) for number, variable in enumerate(variables)}


def restore(
    variables: Sequence[Any], arrays: Mapping[str, np.ndarray], source: Path, prefix: str = ""
) -> None:
    stored = [array for name, array in arrays.items() if name.startswith(prefix)]
    if [array.shape for array in stored] != [tuple(variable.shape) for variable in variables]:
        raise DcaseError(f"{source}: the stored weights do not fit this network")
    for variable, array in zip(variables, stored, strict=True):
        variable.assign(array)


def save_weights(network: Any, folder: Path) -> None:
    write_arrays(folder / _FILE, snapshot(network.weights))


def load_weights(network: Any, folder: Path) -> None:
    restore(network.weights, read_arrays(folder / _FILE), folder / _FILE)


def complexity(model: Any) -> dict[str, int]:
    """Keras' parameter total, and the 2020 size rule: non-zero weights outside batch normalisation."""
    normalisers = {weight.path.rpartition("/")[0] for weight in model.weights if weight.name == "moving_mean"}
    counted = [np.asarray(w.numpy()) for w in model.weights if w.path.rpartition("/")[0] not in normalisers]
    return {
        "parameters": int(model.count_params()),
        "non_zero_parameters": sum(int(np.count_nonzero(weight)) for weight in counted),
        "non_zero_bytes": sum(int(np.count_nonzero(weight)) * weight.itemsize for weight in counted),
    }
