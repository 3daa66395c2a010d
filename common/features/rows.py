"""Arrays too large for memory, whose rows are fetched when a batch needs them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np

from common.parallel import parallel_map


class Rows(Protocol):
    """Read-only. Index it with row numbers."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row."""

    def __len__(self) -> int: ...

    def __getitem__(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray: ...

    def batches(self, size: int) -> Iterator[np.ndarray]:
        """All rows, in order."""


class ComputedRows:
    """Made anew, on every core, whenever they are asked for."""

    def __init__(self, compute: Callable[[int], np.ndarray], count: int) -> None:
        self._compute, self._count = compute, count

    @property
    def shape(self) -> tuple[int, ...]:
        return self._compute(0).shape

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, numbers: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.stack(list(parallel_map(self._compute, list(numbers))))

    def batches(self, size: int) -> Iterator[np.ndarray]:
        rows = parallel_map(self._compute, range(self._count))
        while batch := list(islice(rows, size)):
            yield np.stack(batch)
