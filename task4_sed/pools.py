"""Which windows go into each batch: a fixed number from each pool of like-labelled clips."""

from collections.abc import Mapping, Sequence

import numpy as np

from common.errors import DcaseError
from task4_sed.parts import MAESTRO, STRONG, SYNTHETIC, UNLABELED, WEAK
from task4_sed.settings import Detector


def pools_of(kinds: Sequence[str]) -> dict[str, np.ndarray]:
    """The rows of each pool that has any, in the order of a batch. Synthetic rows are also strong ones."""
    members = {
        MAESTRO: [MAESTRO],
        SYNTHETIC: [SYNTHETIC],
        STRONG: [STRONG, SYNTHETIC],
        WEAK: [WEAK],
        UNLABELED: [UNLABELED],
    }
    pools = {pool: np.flatnonzero(np.isin(kinds, members[pool])) for pool in members}
    return {pool: rows for pool, rows in pools.items() if len(rows)}


def quotas(system: Detector, pools: Mapping[str, np.ndarray]) -> dict[str, int]:
    """The batch shared out by `mix` among the pools that exist and that some loss learns from."""
    shares, losses = system.mix.plain(), system.losses
    if SYNTHETIC not in pools:
        shares[STRONG] += shares[SYNTHETIC]
    if not (losses.consistency or losses.self_consistency):
        shares[UNLABELED] = 0
    shares = {pool: shares[pool] for pool in pools if shares[pool]}
    if not shares.keys() - {UNLABELED}:
        raise DcaseError("no labelled clips are left to train on; see the splits and the `mix` settings")
    if system.training.batch_size < len(shares):
        raise DcaseError(f"training.batch_size must be at least {len(shares)}, one for each kind of clip")
    counts = dict.fromkeys(shares, 1)
    for _ in range(system.training.batch_size - len(shares)):
        counts[min(shares, key=lambda pool: (counts[pool] + 0.5) / shares[pool])] += 1
    return counts


def draw_epoch(
    pools: Mapping[str, np.ndarray], counts: Mapping[str, int], steps: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Each batch's rows. A pool is gone through in a random order before any of it repeats."""
    columns = []
    for pool, count in counts.items():
        rounds = [rng.permutation(pools[pool]) for _ in range(-(-steps * count // len(pools[pool])))]
        columns.append(np.concatenate(rounds)[: steps * count].reshape(steps, count))
    return list(np.concatenate(columns, axis=1))
