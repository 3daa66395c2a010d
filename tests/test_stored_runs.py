"""Runs as format 1 wrote them. They are never regenerated: every later release must open them as they are."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import dcasekit
from dcasekit.tasks import TASKS

STORED = Path(__file__).parent / "stored_runs"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def write_probe(name, folder):
    """Input that needs no random generator: two chaotic sweeps, or an embedding."""
    time = np.arange(40_000) / 48_000
    if name.endswith("embedding"):
        np.save(folder / "probe.npy", [[0.2, 0.9, 0.1]])
        return folder / "probe.npy"
    sweeps = np.stack([np.sin(3e7 * time**3), np.sin(1e7 * time**2)], axis=1)
    soundfile.write(folder / "probe.wav", 0.1 * sweeps, 48_000)
    return folder / "probe.wav"


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_run_predicts_what_it_did(name, tmp_path):
    (prediction,) = dcasekit.predict(STORED / name, write_probe(name, tmp_path))
    assert prediction["probabilities"] == pytest.approx(EXPECTED[name], abs=2e-3)


def test_a_stored_run_can_be_submitted(team, tmp_path):
    verdict = dcasekit.submit(STORED / "task1-se-resnet", team=team, out=tmp_path / "a.zip")
    assert list(verdict.systems.values()) == ["2020b"]


def test_every_system_has_a_stored_run():
    assert set(EXPECTED) == {
        f"{task.name}-{name}" for task in TASKS.values() for name in task.job("systems").SUMMARIES
    }
