"""A run's test results in a form that can be resampled. Each task's `comparison.outcome(run)` gives one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

LOWER_IS_BETTER = ("log_loss", "er", "le", "doae", "rde")
# With fewer, resampling groups says nothing, and clips stand in for them.
FEWEST_GROUPS = 5
_WEIGHTS_AT_ONCE = 1 << 23

Figures = dict[str, np.ndarray]


@dataclass(frozen=True)
class Outcome:
    """`figures(weights)` gives each headline figure for each row of weights (samples, clips).

    Groups are resampled within their `strata`. `parts` has the ranking figure of each fold, class or machine.
    """

    clips: Sequence[str]
    figures: Callable[[np.ndarray], Figures]
    parts: dict[str, float]
    part_word: str
    groups: Sequence[str] = ()
    strata: Sequence[str] = ()
    correct: np.ndarray | None = None

    def group_numbers(self) -> np.ndarray:
        names = [group or f"\0{number}" for number, group in enumerate(self.groups or [""] * len(self.clips))]
        numbers = np.unique(names, return_inverse=True)[1]
        return numbers if numbers.max() + 1 >= FEWEST_GROUPS else np.arange(len(self.clips))

    def resampled(self, samples: int) -> Figures:
        """Each figure on the clips as they are, and then on each sample. Equal clips give equal samples."""
        parts = [self.figures(weights) for weights in self._weights(samples)]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def _weights(self, samples: int) -> Iterator[np.ndarray]:
        rng, groups = np.random.default_rng(0), self.group_numbers()
        strata = np.array(self.strata or [""] * len(groups))[np.unique(groups, return_index=True)[1]]
        members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        yield np.ones((1, len(groups)), np.int32)
        for first in range(0, samples, size := max(1, _WEIGHTS_AT_ONCE // len(groups))):
            counts = np.zeros((min(size, samples - first), len(strata)), np.int32)
            for own in members:
                counts[:, own] = rng.multinomial(len(own), np.full(len(own), 1 / len(own)), len(counts))
            yield counts[:, groups]
