"""Every network trains and predicts with Keras on JAX and on PyTorch, where those are installed."""

import importlib.util
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import TINY_CNN, TINY_CONFORMER, TINY_DETECTOR, TINY_SCENES, TINY_SELDNET

ONCE = {"training.epochs": 1, "training.xla": "auto"}
AUTOENCODER = {"network.filters": [2], "network.epochs": 1}
SYSTEMS = [
    ("task1", "2020a", "se-resnet", TINY_SCENES),
    ("task1", "2020a", "vgg", TINY_SCENES),
    ("task1", "2023", "baseline", {"precision": "float32", "oversize": True}),
    ("task1", "2023", "cp-mobile", {"precision": "float32", "network.width": 8, "features.n_mels": 16}),
    ("task1", "2019c", "autoencoder", AUTOENCODER | {"duration": 0.5}),
    ("task2", "2024", "baseline", {"network.hidden": [4]}),
    ("task2", "2024", "gammatone-ae", {"network.filters": [2]}),
    ("task2", "2024", "discriminative", {"fewest_steps": 1}),
    ("task3", "2020", "se-seldnet", TINY_SELDNET),
    ("task3", "2024", "baseline", TINY_SELDNET),
    ("task3", "2024", "conformer", TINY_CONFORMER),
    ("task4", "2021", "baseline", TINY_DETECTOR),
    ("task4", "2021", "fdy-sct", TINY_DETECTOR),
    ("task4", "2021", "fdy-boxes", TINY_DETECTOR),
    ("classify", "esc10", "cnn", TINY_CNN | {"folds": [1]}),
    ("classify", "esc10", "m34-res", {"network.width": 2, "duration": 0.25, "folds": [1]}),
    ("classify", "speech_commands", "volterra", {}),
]


def run_all(root):
    """Prints each system's name and ranking figure."""
    import dcasekit
    from dcasekit.tasks import TASKS

    for number, (task, edition, system, settings) in enumerate(SYSTEMS):
        rules, data = TASKS[task].edition(edition), root / f"{task}-{edition}"
        if not data.exists():
            TASKS[task].job("demo").write_corpus(
                rules, data, *{"task1": [1], "task3": [1, 2], "task4": [1]}.get(task, [])
            )
        options = {"edition": edition, "system": system, "data": data, "evaluate": False, "energy": False}
        metrics = dcasekit.run(task, **options, out=root / str(number), settings=settings | ONCE).metrics
        print(task, system, next(metrics[key] for key in TASKS[task].headline if key in metrics), flush=True)


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_every_network_trains_and_predicts(backend, tmp_path):
    if not importlib.util.find_spec(backend):
        pytest.skip(f"needs {backend}")
    done = subprocess.run(
        [sys.executable, "-m", "tests.test_backends", tmp_path],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"KERAS_BACKEND": backend},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    assert [math.isfinite(float(line.split()[-1])) for line in done.stdout.splitlines()] == [True] * len(
        SYSTEMS
    )


if __name__ == "__main__":
    run_all(Path(sys.argv[1]))
