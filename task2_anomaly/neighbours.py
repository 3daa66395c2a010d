"""Scoring embeddings by their distance to the nearest normal one, with each domain on a scale of its own."""

from collections.abc import Mapping

import numpy as np

_ROWS_AT_ONCE = 1024
_SMALLEST_SCALE = 1e-7


def unit_length(embeddings: np.ndarray) -> np.ndarray:
    return embeddings / np.maximum(np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-12)


def remembered(embeddings: np.ndarray, is_target: np.ndarray) -> dict[str, np.ndarray]:
    """The normal embeddings, and for each the usual distance between neighbours in its domain.

    The target domain's few clips lie far apart, so its normal test clips would otherwise all look odd.
    """
    embeddings, scales = embeddings.astype(np.float32), np.zeros(len(embeddings), np.float32)
    for domain in (is_target, ~is_target):
        # A domain with a single clip borrows the scale of all.
        own = embeddings[domain] if np.count_nonzero(domain) > 1 else embeddings
        scales[domain] = max(_nearest(own, own, np.ones(len(own)), rank=1).mean(), _SMALLEST_SCALE)
    return {"embeddings": embeddings, "scales": scales}


def distances(embeddings: np.ndarray, memory: Mapping[str, np.ndarray]) -> np.ndarray:
    """About 1 for a normal clip. Between vectors of unit length this is the cosine distance, scaled."""
    return _nearest(embeddings, memory["embeddings"], memory["scales"], rank=0)


def _nearest(queries: np.ndarray, references: np.ndarray, scales: np.ndarray, rank: int) -> np.ndarray:
    """The `rank`-th smallest of each query's scaled squared distances."""
    references = references.astype(np.float64)
    found, lengths = [], np.square(references).sum(axis=1)
    for start in range(0, len(queries), _ROWS_AT_ONCE):
        rows = queries[start : start + _ROWS_AT_ONCE].astype(np.float64)
        squares = np.maximum(
            np.square(rows).sum(axis=1, keepdims=True) + lengths - 2 * rows @ references.T, 0
        )
        found.append(np.partition(squares / scales, rank, axis=1)[:, rank])
    return np.concatenate(found)
