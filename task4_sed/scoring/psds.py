"""The polyphonic sound detection score, over every threshold or over given operating points."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from common.parallel import parallel_map
from task4_sed.scoring.intersections import intersection_counts
from task4_sed.scoring.timelines import Events, Figures, FrameScores, Metric


class Scenario(NamedTuple):
    """The detection, ground-truth and cross-trigger criteria, two penalties, and the hourly rate limit."""

    dtc: float
    gtc: float
    cttc: float = 0
    alpha_ct: float = 0
    alpha_st: float = 1
    max_efpr: float = 100


SCENARIOS = {"psds1": Scenario(0.7, 0.7), "psds2": Scenario(0.1, 0.1, cttc=0.3, alpha_ct=0.5)}

# Given a class, the clips' weights and what each kind of error adds to the rate: (hits, rate) at each point.
_Points = Callable[[int, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def psds_of_scores(
    reference: Events,
    scores: FrameScores,
    durations: np.ndarray,
    scenarios: Mapping[str, Scenario] = SCENARIOS,
) -> dict[str, Metric]:
    """Threshold-independent, as in sed_scores_eval. `reference` is merged; durations are in seconds."""
    from task4_sed.scoring.threshold_sweep import Changes, falling_order, sweep

    classes = reference.shape[1]

    def sweeps(label: int) -> dict[str, Changes]:
        order = falling_order(scores, label)
        return {
            name: sweep(reference, scores, label, order, *map(float, each[:3]))
            for name, each in scenarios.items()
        }

    swept = list(parallel_map(sweeps, range(classes)))

    def points_of(name: str) -> _Points:
        def points(label: int, weights: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            changes = swept[label][name]
            amounts = changes.amount * weights[changes.clip]
            # Equal scores switch on together, so only the last of them is an operating point.
            ends = np.flatnonzero(np.diff(changes.score, append=-np.inf))
            hits = np.cumsum(np.where(changes.kind == classes + 1, amounts, 0))
            return hits[ends], np.cumsum(amounts * np.append(costs, 0)[changes.kind])[ends]

        return points

    return {name: Psds(reference, durations, each, points_of(name)) for name, each in scenarios.items()}


def psds_of_detections(
    reference: Events,
    operating_points: Sequence[Events],
    durations: np.ndarray,
    scenarios: Mapping[str, Scenario] = SCENARIOS,
) -> dict[str, Metric]:
    """From detections at several thresholds, as in psds_eval."""
    classes = reference.shape[1]

    def points_of(scenario: Scenario) -> _Points:
        def counted(detections: Events) -> np.ndarray:
            """Rows of (class, clip, kind, amount), with kinds as in the threshold sweep."""
            counts = intersection_counts(reference, detections, durations, *scenario[:3], rounded=False)
            clips, labels, others = counts.cross_triggers.T
            rows = [np.column_stack([labels, clips, others, np.ones_like(clips)])]
            for kind, table in enumerate((counts.false_positives, counts.hits), classes):
                clips, labels = np.nonzero(table)
                rows.append(np.column_stack([labels, clips, np.full_like(clips, kind), table[clips, labels]]))
            return np.concatenate(rows).astype(np.int32)

        tables = list(parallel_map(counted, operating_points))
        rows = np.column_stack(
            [np.concatenate(tables), np.repeat(range(len(tables)), list(map(len, tables)))]
        )
        by_class = np.split(rows[np.argsort(rows[:, 0])], np.cumsum(np.bincount(rows[:, 0], None, classes)))

        def points(label: int, weights: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            _, clip, kind, amount, point = by_class[label].T
            totals = np.bincount(
                point * (classes + 2) + kind, amount * weights[clip], len(tables) * (classes + 2)
            )
            totals = totals.reshape(len(tables), -1)
            return totals[:, -1].astype(int), totals[:, :-1] @ costs

        return points

    return {name: Psds(reference, durations, each, points_of(each)) for name, each in scenarios.items()}


class Psds:
    """A `Metric` that also gives its curves."""

    def __init__(self, reference: Events, durations: np.ndarray, scenario: Scenario, points: _Points) -> None:
        self._durations, self._scenario, self._points = durations, scenario, points
        self._counts, self._seconds = (
            reference.per_cell(),
            reference.per_cell(reference.offset - reference.onset),
        )

    def __call__(self, weights: np.ndarray) -> Figures:
        grid, curves, overall = self.curves(weights)
        widths = np.diff(grid) / self._scenario.max_efpr
        return {"value": float(overall @ widths), "classes": curves @ widths}

    def curves(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Hourly rates, and between each two the share of events found: by class, and effectively."""
        scenario, counts, seconds = self._scenario, weights @ self._counts, weights @ self._seconds
        classes, limit = len(counts), scenario.max_efpr
        trigger_costs = scenario.alpha_ct / max(classes - 1, 1) / np.where(seconds > 0, seconds, np.inf)
        costs = 3600 * np.append(trigger_costs, 1 / (weights @ self._durations))
        # A class's curve is a step of one event at the lowest rate that gives each number of hits.
        steps = []
        for label in range(classes):
            hits, rates = self._points(label, weights, costs)
            lowest = np.full(counts[label] + 1, float(limit))
            np.minimum.at(lowest, hits, np.maximum(rates, 0))
            steps.append(np.minimum.accumulate(lowest[::-1])[::-1][1:])
        grid = np.unique(np.concatenate([[0, limit], *steps]))
        curves = np.array([np.searchsorted(each, grid[:-1], "right") / max(len(each), 1) for each in steps])
        # A bootstrap sample can lack a class; that says nothing against the system.
        present = curves[counts > 0] if counts.any() else curves
        overall = np.maximum(present.mean(axis=0) - scenario.alpha_st * present.std(axis=0), 0)
        return grid, curves, overall
