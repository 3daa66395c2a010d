"""The figures that several tasks have, and turning any figure into SVG and PDF."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from common.audio.reading import load, resample, to_mono
from common.features.extract import extract
from common.features.settings import LogMel
from common.reports.content import LONGEST_EXAMPLE, Example, Figure

REFERENCE_COLOUR, ESTIMATE_COLOUR = "#1b7837", "#d95f02"
RATE = 16_000
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "dcasekit",
}
_MOST_NAMES = 14


def rendered(figure: Figure) -> dict[str, bytes]:
    import matplotlib
    import matplotlib.figure

    files = {}
    # A glyph that the font lacks is no reason to fail.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        canvas = matplotlib.figure.Figure(figure.size, layout="constrained")
        figure.draw(canvas)
        for kind, date in (("svg", "Date"), ("pdf", "CreationDate")):
            canvas.savefig(content := io.BytesIO(), format=kind, metadata={date: None})
            canvas.set_layout_engine("none")
            files[kind] = content.getvalue()
    return files


def curves(
    title: str, lines: Mapping[str, tuple[Any, Any]], x: str, y: str, *, steps: bool = False, bold: str = ""
) -> Figure:
    def draw(canvas: Any) -> None:
        axes = canvas.subplots()
        drawn = [
            axes.plot(
                *points,
                drawstyle="steps-post" if steps else "default",
                marker="." * (len(points[0]) < 4),
                **style(name, number),
            )[0]
            for number, (name, points) in enumerate(lines.items())
        ]
        axes.set(xlabel=x, ylabel=y)
        axes.grid(alpha=0.25)
        if x == "epoch":
            axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        else:
            axes.set_ylim(-0.02, 1.02)
        if 1 < len(lines) <= _MOST_NAMES:
            axes.legend(drawn, [_short(name) for name in lines], loc="center left", bbox_to_anchor=(1, 0.5))

    def style(name: str, number: int) -> dict[str, Any]:
        return (
            {"color": "black", "linewidth": 2}
            if name == bold
            else {"linewidth": 1, "linestyle": "-" if number < 10 else "--"}
        )

    return Figure(title, draw)


def confusion(truth: np.ndarray, given: np.ndarray) -> Figure:
    names, numbers = np.unique(np.r_[truth, given], return_inverse=True)
    counts = np.bincount(
        numbers[: len(truth)] * len(names) + numbers[len(truth) :], minlength=len(names) ** 2
    ).reshape(len(names), -1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def draw(canvas: Any) -> None:
        axes = canvas.subplots()
        canvas.colorbar(
            axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), shrink=0.7, label="share of the true class"
        )
        if len(names) <= 60:
            axes.set_xticks(
                range(len(names)), list(map(_short, names)), rotation=45, ha="right", rotation_mode="anchor"
            )
            axes.set_yticks(range(len(names)), list(map(_short, names)))
        axes.set(xlabel="predicted", ylabel="true")
        for row, column in np.argwhere(counts) if len(names) <= _MOST_NAMES else ():
            axes.text(
                column,
                row,
                counts[row, column],
                ha="center",
                va="center",
                color="white" if shares[row, column] > 0.5 else "black",
            )

    side = min(3.4 + 0.1 * len(names), 9)
    return Figure("Confusion matrix", draw, (side + 0.8, side))


def roc_points(is_positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    false, hits = (
        np.r_[0, np.cumsum(marks[order])[ends]] / max(marks.sum(), 1) for marks in (~is_positive, is_positive)
    )
    return false, hits


def timeline(
    reference: Sequence[tuple[str, float, float]], estimate: Sequence[tuple[str, float, float]]
) -> Any:
    """A panel of events, each a class with its onset and offset."""
    names = sorted({event[0] for event in reference}) + sorted(
        {e[0] for e in estimate} - {e[0] for e in reference}
    )

    def draw(axes: Any) -> None:
        for events, shift, colour in ((reference, -0.4, REFERENCE_COLOUR), (estimate, 0, ESTIMATE_COLOUR)):
            for row, name in enumerate(names):
                axes.broken_barh(
                    [(on, off - on) for own, on, off in events if own == name],
                    (row + shift, 0.38),
                    color=colour,
                )
        axes.set_yticks(range(len(names)), list(map(_short, names)), fontsize=8 if len(names) < 8 else 6)
        axes.set_ylim(len(names) - 0.5, -0.6)

    return draw


def excerpt(example: Example) -> np.ndarray:
    """Mono samples at `RATE`. The first of more than two channels stands for them all."""
    clip = example.clip
    seconds = min(LONGEST_EXAMPLE, clip.seconds - example.start)
    signal, rate = load(
        clip.path,
        round((clip.start + example.start) * clip.info.rate),
        max(1, round(seconds * clip.info.rate)),
    )
    return resample(to_mono(signal[: 1 if len(signal) > 2 else 2]), rate, RATE)


def spectrogram(example: Example, samples: np.ndarray) -> Figure:
    def draw(canvas: Any) -> None:
        axes = canvas.subplots(1 + len(example.panels), sharex=True, squeeze=False)[:, 0]
        image = extract(samples[None], RATE, LogMel(n_fft=512, hop_length=256, n_mels=64, top_db=70))[:, :, 0]
        span = (example.start, example.start + max(len(samples), 1) / RATE)
        axes[0].imshow(
            image,
            origin="lower",
            aspect="auto",
            cmap="magma",
            extent=(*span, 0, len(image)),
            interpolation="none",
        )
        axes[0].set(ylabel="mel band")
        for panel, own in zip(example.panels, axes[1:], strict=True):
            panel(own)
        axes[-1].set(xlim=span, xlabel="seconds")

    return Figure(example.clip.id, draw, (5.2, 1.6 + 1.2 * len(example.panels)))


def _short(name: str) -> str:
    return name if len(name) <= 28 else f"{name[:27]}…"
