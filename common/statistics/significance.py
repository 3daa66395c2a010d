"""Significance tests. Each gives two-sided p-values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.stats


def mcnemar(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """The exact test, from whether each classifier is right about each clip."""
    only_first, only_second = int((first & ~second).sum()), int((second & ~first).sum())
    p = scipy.stats.binomtest(only_first, only_first + only_second).pvalue if only_first or only_second else 1
    return {"only_first": only_first, "only_second": only_second, "p": float(p)}


def welch(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Of two systems' figures over seeds; None without two seeds each, or without any spread."""
    if min(len(first), len(second)) < 2 or not np.ptp(first) + np.ptp(second) > 0:
        return None
    summaries = (value for own in (first, second) for value in (np.mean(own), np.std(own, ddof=1), len(own)))
    return float(scipy.stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def friedman(table: np.ndarray) -> dict[str, Any]:
    """Of (systems, blocks), higher being better. Then each system's mean rank against the best one's, with
    Holm's correction, as Demsar (2006) describes."""
    systems, blocks = table.shape
    ranks = scipy.stats.rankdata(-table, axis=0).mean(axis=1)
    others = np.flatnonzero(np.arange(systems) != ranks.argmin())
    gaps = (ranks[others] - ranks.min()) / np.sqrt(systems * (systems + 1) / (6 * blocks))
    adjusted = dict(zip(others.tolist(), holm(2 * scipy.stats.norm.sf(gaps)), strict=True))
    p = scipy.stats.friedmanchisquare(*table).pvalue if np.ptp(table, axis=0).any() else 1
    return {
        "p": float(p),
        "blocks": blocks,
        "ranks": ranks.tolist(),
        "holm": [adjusted.get(n) for n in range(systems)],
    }
