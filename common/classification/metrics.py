"""Classification metrics. The reference comes first; accuracies are fractions and log loss is in nats."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from common.console import columns
from common.data.clips import UNKNOWN

# scikit-learn's clipping, which the official baselines inherit.
_SMALLEST_PROBABILITY = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Reference:
    """`subsets` gives each clip's device or fold, under the keys `devices` and `folds`."""

    names: Sequence[str]
    labels: np.ndarray
    subsets: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Estimate:
    """`probabilities`, if known, has a row for each name and a column for each of `classes`."""

    names: Sequence[str]
    labels: np.ndarray
    classes: Sequence[str] = ()
    probabilities: np.ndarray | None = None


def decide(probabilities: np.ndarray, classes: Sequence[str], unknown_threshold: float | None) -> np.ndarray:
    labels = np.array(classes)[probabilities.argmax(axis=1)]
    if unknown_threshold is None:
        return labels
    return np.where(probabilities.max(axis=1) > unknown_threshold, labels, UNKNOWN)


def log_losses(given: np.ndarray) -> np.ndarray:
    """From the probabilities of the true classes."""
    return -np.log(np.clip(given, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY))


def ranking_score(reference: np.ndarray, estimate: np.ndarray, *, open_set: bool) -> float:
    """Mean class recall; for an open set, known classes and `unknown` count half each."""
    figures = _figures(reference, reference == estimate, None, open_set)
    return figures.get("score", figures["accuracy"])


def evaluate(reference: Reference, estimate: Estimate, *, open_set: bool = False) -> dict[str, Any]:
    """Overall, class, device and fold figures for clips in the same order. Folds count equally."""
    truth, losses = reference.labels, None
    correct = truth == estimate.labels
    if estimate.probabilities is not None and not open_set:
        column = {label: at for at, label in enumerate(estimate.classes)}
        given = estimate.probabilities[np.arange(len(truth)), [column[label] for label in truth.tolist()]]
        losses = log_losses(given)

    def by_value(values: np.ndarray, open_set: bool) -> dict[str, dict[str, Any]]:
        names, codes = np.unique(values, return_inverse=True)
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return {
            str(name): _figures(
                truth[rows], correct[rows], None if losses is None else losses[rows], open_set
            )
            for name, rows in zip(names, members, strict=True)
            if name
        }

    metrics = _figures(truth, correct, losses, open_set) | {"classes": by_value(truth, False)}
    metrics |= {
        kind: parts for kind, values in reference.subsets.items() if (parts := by_value(values, open_set))
    }
    if len(folds := list(metrics.get("folds", {}).values())) > 1:
        for key in ("accuracy", "log_loss", "score"):
            if all(fold.get(key) is not None for fold in folds):
                metrics[key] = float(np.mean([fold[key] for fold in folds]))
        metrics["accuracy_deviation"] = float(np.std([fold["accuracy"] for fold in folds], ddof=1))
    return metrics


def describe(metrics: dict[str, Any]) -> str:
    """The figures as text for a terminal."""

    def row(name: str, figures: dict[str, Any]) -> list[str]:
        loss = "-" if figures["log_loss"] is None else f"{figures['log_loss']:.4f}"
        return [name, f"{figures['accuracy']:.4f}", loss, str(figures["clips"])]

    rows = []
    for kind, title in (
        ("classes", "class"),
        ("devices", "device"),
        ("folds", "fold"),
        ("subsets", "subset"),
    ):
        if kind in metrics:
            rows += [[title, "accuracy", "log loss", "clips"]]
            rows += [*(row(name, figures) for name, figures in metrics[kind].items()), [""] * 4]
    lines = [columns([*rows, row("overall", metrics)])]
    if "complexity" in metrics:
        lines.append(
            "by the edition's rule: {parameters:,} parameters, {bytes:,} bytes in {precision}".format_map(
                metrics["complexity"]
            )
        )
        lines[-1] += f", {macs:,} MACs" if (macs := metrics["complexity"]["macs"]) else ""
    if "accuracy_deviation" in metrics:
        lines.append(f"deviation of the accuracy over folds: {metrics['accuracy_deviation']:.4f}")
    if "score" in metrics:
        known, unknown = metrics["known_accuracy"], metrics["unknown_accuracy"]
        lines.append(f"score {metrics['score']:.4f} (known {known:.4f}, unknown {unknown:.4f})")
    return "\n".join(lines)


def _figures(
    truth: np.ndarray, correct: np.ndarray, losses: np.ndarray | None, open_set: bool
) -> dict[str, Any]:
    labels, codes = np.unique(truth, return_inverse=True)
    recalls = np.bincount(codes, correct) / np.bincount(codes)
    figures = {
        "accuracy": float(recalls.mean()),
        "log_loss": None if losses is None else float(losses.mean()),
    }
    if open_set and UNKNOWN in labels and len(labels) > 1:
        known, unknown = float(recalls[labels != UNKNOWN].mean()), float(recalls[labels == UNKNOWN][0])
        figures |= {"score": (known + unknown) / 2, "known_accuracy": known, "unknown_accuracy": unknown}
    return figures | {"share_correct": float(correct.mean()), "clips": len(truth)}
