"""Task 2's official figures, as fractions. The reference comes first; a higher score is more anomalous."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from common.console import columns, warn
from common.errors import DcaseError, raise_all, some
from common.task import Edition
from task2_anomaly.names import DECISIONS, SCORES, SOURCE, TARGET, Unit
from task2_anomaly.score_files import Truth, output_files, read_outputs, read_reference

Figures = dict[str, np.ndarray]

MAX_FALSE_POSITIVE_RATE = 0.1
MAX_BOOTSTRAP_SAMPLES = 10_000
_EPSILON = np.finfo(np.float64).eps
_RANKED = ("auc_source", "auc_target", "pauc")


def score(edition: Edition, reference: Path, estimate: Path, bootstrap: int = 0) -> dict[str, Any]:
    """The reference tells the rules: with domains those since 2023, without them 2020's."""
    if not 0 <= bootstrap <= MAX_BOOTSTRAP_SAMPLES:
        raise DcaseError(f"--bootstrap must be from 0 to {MAX_BOOTSTRAP_SAMPLES:,}")
    truths = read_reference(reference)
    if unjudged := sorted(map(str, output_files(estimate).keys() - truths.keys())):
        warn(f"not in the reference, so not in the score: {some(unjudged)}")
    scores, decisions = (read_outputs(estimate, truths, kind) for kind in (SCORES, DECISIONS))
    return evaluate(truths, scores, decisions, bootstrap)


def evaluate(
    truths: Mapping[Unit, Truth],
    scores: Mapping[Unit, np.ndarray],
    decisions: Mapping[Unit, np.ndarray],
    bootstrap: int,
) -> dict[str, Any]:
    """Intervals hold 95 % of `bootstrap` resamplings of the clips within each unit, label and domain."""
    raise_all(
        "needs both normal and anomalous clips",
        [str(unit) for unit, truth in truths.items() if not is_scorable(truth)],
    )
    rng = np.random.default_rng(0)
    overall, means, machines = weighted(truths, scores, lambda unit: _weights(truths[unit], bootstrap, rng))
    result: dict[str, Any] = _plain(overall) | {
        "clips": sum(len(truth.names) for truth in truths.values()),
        "machines": {},
    }
    for machine, sections in machines.items():
        own = {name: _plain(figures) for name, figures in sections.items()}
        for name in own if decisions else ():
            own[name] |= _decision_figures(truths[Unit(machine, name)], decisions[Unit(machine, name)] == 1)
        result["machines"][machine] = _plain(means[machine]) | {"sections": own}
    return result


def weighted(
    truths: Mapping[Unit, Truth], scores: Mapping[Unit, np.ndarray], weights: Callable[[Unit], np.ndarray]
) -> tuple[Figures, dict[str, Figures], dict[str, dict[str, Figures]]]:
    """Overall, by machine and by section. Each figure has a value for each row of a unit's clip weights."""
    machines = defaultdict[str, dict[str, Figures]](dict)
    for unit, truth in truths.items():
        machines[unit.machine][unit.section] = _areas(truth, scores[unit], weights(unit))
    means = {machine: _means(list(sections.values())) for machine, sections in machines.items()}
    overall = _means(list(means.values()))
    ranked = [
        figures.get(key) for sections in machines.values() for figures in sections.values() for key in _RANKED
    ]
    if all(each is not None for each in ranked):
        overall = {"score": len(ranked) / (1 / np.maximum(np.array(ranked), _EPSILON)).sum(axis=0), **overall}
    return overall, means, machines


def is_scorable(truth: Truth) -> bool:
    return bool(truth.is_anomaly.any() and not truth.is_anomaly.all())


def describe(metrics: Mapping[str, Any]) -> str:
    """The figures of `score` or of a run, as text for a terminal."""
    if "machines" not in metrics:
        return "no labelled test clips of both kinds, so there is nothing to score"
    keys = [key for key in ("auc_source", "auc_target", "auc", "pauc") if key in metrics]
    rows, has_ids = [["machine", "", *keys, "f1"]], False
    for machine, figures in metrics["machines"].items():
        has_ids = len(figures["sections"]) > 1
        for name, own in [*figures["sections"].items(), *[("mean", figures)] * has_ids]:
            rows.append([machine, name, *(_cell(own, key) for key in (*keys, "f1"))])
    lines = [columns([*rows, [""] * len(rows[0]), ["mean", "", *(_cell(metrics, key) for key in keys), ""]])]
    if "score" in metrics:
        lines.append(f"score {_cell(metrics, 'score')}: the harmonic mean of {', '.join(_RANKED)}")
    if "intervals" in metrics:
        lines.append("in brackets: 95 % intervals over resampled test clips")
    return "\n".join(lines) + (
        f"\n\nevaluation set\n{describe(metrics['evaluation'])}" if "evaluation" in metrics else ""
    )


def _cell(figures: Mapping[str, Any], key: str) -> str:
    interval = figures.get("intervals", {}).get(key)
    return (
        f"{figures[key]:.4f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")
        if key in figures
        else "-"
    )


def _weights(truth: Truth, samples: int, rng: np.random.Generator) -> np.ndarray:
    """How often each clip counts, (1 + samples, clips)."""
    weights = np.ones((1 + samples, len(truth.names)), np.int32)
    strata = truth.is_anomaly + 2 * (0 if truth.is_target is None else truth.is_target)
    for stratum in np.unique(strata):
        size = np.count_nonzero(strata == stratum)
        draws = rng.integers(size, size=(samples, size)) + size * np.arange(samples)[:, None]
        weights[1:, strata == stratum] = np.bincount(draws.ravel(), minlength=samples * size).reshape(
            samples, size
        )
    return weights


def _areas(truth: Truth, scores: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))

    def rates(marks: np.ndarray) -> np.ndarray:
        """The share of the marked clips above each distinct threshold, from none to all."""
        counts = np.cumsum((weights * marks)[:, order], axis=1)[:, ends]
        return np.pad(counts / counts[:, -1:], ((0, 0), (1, 0)))

    hits, false, limit = rates(truth.is_anomaly), rates(~truth.is_anomaly), MAX_FALSE_POSITIVE_RATE
    # Standardised as in scikit-learn, so that chance is 0.5.
    areas = {
        "auc": _area(false, hits, 1),
        "pauc": (1 + (_area(false, hits, limit) - limit**2 / 2) / (limit - limit**2 / 2)) / 2,
    }
    # A domain's normal clips stand against the anomalies of both domains.
    for domain, marks in _domains(truth).items():
        if (normal := marks & ~truth.is_anomaly).any():
            areas[f"auc_{domain}"] = _area(rates(normal), hits, 1)
    return areas


def _area(false: np.ndarray, hits: np.ndarray, limit: float) -> np.ndarray:
    """Under the ROC curve up to a false-positive rate; tied scores make a slope."""
    widths, whole = np.diff(np.minimum(false, limit)), np.diff(false)
    return (widths * (hits[:, :-1] + np.diff(hits) * widths / np.maximum(2 * whole, _EPSILON))).sum(axis=1)


def _domains(truth: Truth) -> dict[str, np.ndarray]:
    return {} if truth.is_target is None else {SOURCE: ~truth.is_target, TARGET: truth.is_target}


def _decision_figures(truth: Truth, flagged: np.ndarray) -> dict[str, float]:
    figures: dict[str, float] = {}
    for suffix, marks in {
        "": np.ones_like(flagged),
        **{f"_{k}": v for k, v in _domains(truth).items()},
    }.items():
        hits, given, wanted = (
            int((each & marks).sum()) for each in (flagged & truth.is_anomaly, flagged, truth.is_anomaly)
        )
        shares = {
            "precision": hits / max(given, 1),
            "recall": hits / max(wanted, 1),
            "f1": 2 * hits / max(given + wanted, 1),
        }
        figures |= {f"{key}{suffix}": value for key, value in shares.items()}
    return figures


def _means(parts: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {
        key: np.mean([part[key] for part in parts], axis=0)
        for key in parts[0]
        if all(key in part for part in parts)
    }


def _plain(figures: Mapping[str, np.ndarray]) -> dict[str, Any]:
    intervals = {
        key: np.percentile(values[1:], [2.5, 97.5]).tolist()
        for key, values in figures.items()
        if len(values) > 1
    }
    return {key: float(values[0]) for key, values in figures.items()} | (
        {"intervals": intervals} if intervals else {}
    )
