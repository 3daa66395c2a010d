"""Runs as format 1 wrote them. They are never regenerated: every later release must open them as they are."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import dcasekit
from common.data.survey import probed_clips
from common.runs.ensembles import fresh_scores
from common.runs.folder import open_run
from dcasekit.tasks import TASKS
from osr_fsl.demo import tune
from task3_seld.data import Recording

STORED = Path(__file__).parent / "stored_runs"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def write_probe(name, folder):
    """Input that needs no random generator: two chaotic sweeps, or an embedding."""
    time = np.arange(40_000) / 48_000
    if name in ("classify-embedding", "osr-transfer"):
        np.save(folder / "probe.npy", [[0.2, 0.9, 0.1]])
        return folder / "probe.npy"
    sweeps = np.stack([np.sin(3e7 * time**3), np.sin(1e7 * time**2)], axis=1)
    soundfile.write(folder / "probe.wav", 0.1 * sweeps, 48_000)
    return folder / "probe.wav"


def figures(name, folder):
    if name.startswith("task3"):
        (clip,) = probed_clips([write_probe(name, folder)])
        run = open_run(STORED / name, TASKS)
        tracks = fresh_scores(run, run.folds, [Recording(clip.id, clip.path, audio=clip.audio)])["tracks"]
        return dict(
            zip(("x", "y", "distance"), tracks.mean(axis=(0, 1, 3), dtype=float).tolist(), strict=True)
        )
    options = {"threshold": 0} if name.startswith("task4") else {}
    (prediction,) = dcasekit.predict(STORED / name, write_probe(name, folder), **options)
    if "events" in prediction:
        return {event["event_label"]: event["score"] for event in prediction["events"]}
    return prediction.get("probabilities") or {
        "log ratio": float(np.log(prediction["score"] / prediction["threshold"]))
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_run_predicts_what_it_did(name, tmp_path, request, monkeypatch):
    if name == "task2-embedding":
        (tmp_path / "models").symlink_to(request.getfixturevalue("shared") / "models")
        monkeypatch.setenv("DCASE_DATA", str(tmp_path))
    assert figures(name, tmp_path) == pytest.approx(
        EXPECTED[name], abs=2e-2 if name.startswith("task2") else 2e-3
    )


def test_stored_sounds_are_still_heard():
    store = STORED / "osr-matcher/models/first-fold"
    assert dcasekit.enrolled(store=store) == {"bell": 1, "phone": 1}
    assert [found.label for found in dcasekit.listen(tune(1)[:16_000], 16_000, store=store)] == ["phone"]


def test_a_stored_run_can_be_submitted(team, tmp_path):
    verdict = dcasekit.submit(STORED / "task1-se-resnet", team=team, out=tmp_path / "a.zip")
    assert list(verdict.systems.values()) == ["2020b"]


def test_every_system_has_a_stored_run():
    assert set(EXPECTED) - {"classify-ensemble"} == {
        f"{task.name}-{name}" for task in TASKS.values() for name in task.job("systems").SUMMARIES
    }
