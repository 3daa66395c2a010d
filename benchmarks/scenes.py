"""Task 3's systems at the same training time: `python -m benchmarks.scenes CORPUS OUT [SECONDS]`."""

import sys
import time
from pathlib import Path
from typing import Any

import dcasekit
from common.training import trainer

# All get one batch size, since the published ones would leave a short run few steps.
SHARED = {"training.batch_size": 16}
OUR_SCHEDULE = {"training": {"learning_rate": 2e-3, "schedule": "cosine", "keep": "last"}, "threshold": None}
SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    "conformer": ("conformer", {}),
    "baseline": ("baseline", {}),
    "se-seldnet": ("se-seldnet", {}),
    "baseline-our-schedule": ("baseline", OUR_SCHEDULE),
}
step_ends: list[float] = []


def clocked(*arguments: Any, step: Any = trainer._loss_after_training) -> float:
    loss = step(*arguments)
    step_ends.append(time.perf_counter())
    return loss


def trained(
    corpus: str, out: Path, system: str, settings: dict[str, Any], epochs: int
) -> tuple[float, dict[str, Any]]:
    """The seconds from the first step's end to the last's, and the test figures."""
    step_ends.clear()
    result = dcasekit.run(
        "task3",
        data=corpus,
        system=system,
        out=out,
        settings={**settings, **SHARED, "training.epochs": epochs},
    )
    return step_ends[-1] - step_ends[0], result.metrics


def main(corpus: str, out: str, seconds: str = "180") -> None:
    trainer._loss_after_training, an_epoch = clocked, {}
    for name, (system, settings) in SYSTEMS.items():
        if system not in an_epoch:
            an_epoch[system] = trained(corpus, Path(out, f"{system}-trial"), system, {}, 1)[0]
        epochs = max(1, round(float(seconds) / an_epoch[system]))
        taken, metrics = trained(corpus, Path(out, name), system, settings, epochs)
        figures = (
            f"{key} {metrics[key]:.3f} {[round(end, 3) for end in metrics['intervals'][key]]}"
            for key in ("er", "f", "le", "lr")
        )
        print(
            f"{name}, {metrics['parameters']:,}, {epochs} epochs, {taken:.0f} s: {', '.join(figures)}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
