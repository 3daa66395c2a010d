"""Scoring vectors by their distance to the nearest normal ones, with each domain on a scale of its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from task2_anomaly.names import SOURCE, TARGET

_ROWS_AT_ONCE = 256
_SMALLEST = 1e-7


def unit_length(embeddings: np.ndarray) -> np.ndarray:
    return embeddings / np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-12)


@dataclass(frozen=True)
class Neighbours:
    """A vector is compared with the mean of its `count` nearest normal ones in a domain. Between vectors of
    unit length and with the defaults, that gives the cosine distance to the nearest.

    With `largest`, each value is measured in its usual deviations and only so many of the largest differences
    count, so that a fault in a few bins is not lost among the rest. `name` sets its arrays apart in a memory.
    """

    name: str = "embedding"
    count: int = 1
    largest: int | None = None

    def remember(self, rows: np.ndarray, is_target: np.ndarray) -> dict[str, np.ndarray]:
        """The target domain's few clips lie far apart, and its normal test clips would all look odd if
        distances were not divided by the usual one within the domain."""
        usual = rows[~is_target] if np.count_nonzero(~is_target) > 1 else rows
        spread = usual.std(axis=0) + _SMALLEST if self.largest else np.ones(1)
        memory = {"spread": spread}
        for domain, marks in ((SOURCE, ~is_target), (TARGET, is_target)):
            if len(own := np.unique(rows[marks], axis=0) / spread):
                # A domain with a single clip borrows the scale of all.
                among = own if len(own) > 1 else rows / spread
                scale = max(self._distances(among, among, skipped=1).mean(), _SMALLEST)
                memory |= {domain: own.astype(np.float32), f"{domain}_scale": np.array(scale)}
        return {f"{self.name}_{key}": value for key, value in memory.items()}

    def score(self, rows: np.ndarray, memory: Mapping[str, np.ndarray]) -> np.ndarray:
        """About 1 for a normal clip: the smaller of the two domains' scaled distances."""
        keys = [key for domain in (SOURCE, TARGET) if (key := f"{self.name}_{domain}") in memory]
        rows = rows / memory[f"{self.name}_spread"]
        return np.min(
            [self._distances(rows, memory[key], skipped=0) / memory[f"{key}_scale"] for key in keys], axis=0
        )

    def _distances(self, queries: np.ndarray, references: np.ndarray, skipped: int) -> np.ndarray:
        references, found = references.astype(np.float64), []
        lengths = np.square(references).sum(axis=1)
        for start in range(0, len(queries), _ROWS_AT_ONCE):
            rows = queries[start : start + _ROWS_AT_ONCE]
            nearest = np.argsort(lengths - 2 * rows @ references.T, axis=1)[:, skipped : skipped + self.count]
            squares = np.square(rows - references[nearest].mean(axis=1))
            found.append(
                (np.sort(squares, axis=1)[:, -self.largest :] if self.largest else squares).sum(axis=1)
            )
        return np.concatenate(found)
