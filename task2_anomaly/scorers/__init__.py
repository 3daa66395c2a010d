"""A module for each kind of detector, with a `Scorer` and `ONE_A_MACHINE`, if each gets a network."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from task2_anomaly.windows import Windows


class Scorer(Protocol):
    """Made from a run and the folder of its network, which it trains if `fit` is called, or else loads."""

    network: Any

    def fit(self, normal: Windows, held_out: Windows, folder: Path) -> dict[str, Any]:
        """Train and store the network. Returns its `parameters`, `macs` and `history`."""

    def load(self, folder: Path) -> None: ...

    def describe(self, windows: Windows) -> np.ndarray:
        """A row a window, of what `remember` and `score` need."""

    def remember(self, rows: np.ndarray, is_target: np.ndarray) -> dict[str, np.ndarray]:
        """What to keep of one unit's normal windows."""

    def score(self, rows: np.ndarray, memory: Mapping[str, np.ndarray]) -> np.ndarray:
        """Positive, and higher for the more anomalous."""
