import errno
import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile

import dcasekit
from common.files import locked, publish
from dcasekit import DcaseError
from tests.processes import killed
from tests.support import TINY_CNN, TINY_SCENES, as_words, noise, write_classes

KILL_POINTS = [
    ("run.json", 1),
    ("*.rows", 2),
    ("development/checkpoint.npz", 3),
    ("model.json", 1),
    ("final/checkpoint.npz", 1),
    ("output.csv", 1),
]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_a_run_killed_at_every_stage_ends_as_the_unbroken_one(scenes, tmp_path, monkeypatch):
    settings = TINY_SCENES | {"training.epochs": 4, "augmentation.masks": 1}
    command = ["task1", "run", "--edition", "2020b", "--data", scenes, "--final", *as_words(settings)]

    def attempt(name, *point):
        monkeypatch.setenv("DCASE_CACHE", str(tmp_path / f"{name}-cache"))
        return killed([*command, "--out", tmp_path / name], *point)

    attempts = [attempt("broken", *point) for point in KILL_POINTS]
    assert [each.code for each in attempts] == [-signal.SIGKILL] * len(KILL_POINTS)
    assert "Resuming after epoch 2" in attempts[3].err
    assert not (tmp_path / "broken/metrics.json").exists()
    assert attempt("broken").code == attempt("whole").code == 0
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    dcasekit.run("classify", data=write_classes(folder / "audio"), out=folder / "run", settings=TINY_CNN)
    return folder


@pytest.fixture
def again(original, tmp_path):
    """Repeat the run's command on a moved copy of the run and its audio."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    options = {"data": tmp_path / "audio", "out": tmp_path / "run", "settings": TINY_CNN}
    return lambda **changes: dcasekit.run("classify", **options | changes)


def test_a_finished_run_is_only_read_even_after_a_move(again, original, tmp_path, capsys):
    assert again().metrics == json.loads((original / "run/metrics.json").read_text())
    assert again(settings={}, config=tmp_path / "run/config.yaml").folder == tmp_path / "run"
    assert "Training" not in capsys.readouterr().err
    assert contents(tmp_path / "run") == contents(original / "run")


def test_another_identity_is_refused_and_nothing_is_touched(again, original, tmp_path):
    with pytest.raises(DcaseError, match="seed is 0 there, 1 here"):
        again(seed=1)
    with pytest.raises(DcaseError, match=r"training\.epochs is 2 there, 3 here"):
        again(settings=TINY_CNN | {"training.epochs": 3})
    (tmp_path / "audio/low").rename(tmp_path / "audio/deep")
    with pytest.raises(DcaseError, match="their labels or their audio differ"):
        again()
    (tmp_path / "audio/deep").rename(tmp_path / "audio/low")
    soundfile.write(tmp_path / "audio/low/0.wav", noise(8000)[0], 16_000)
    with pytest.raises(DcaseError, match="their labels or their audio differ"):
        again()
    assert contents(tmp_path / "run") == contents(original / "run")


def test_a_live_run_and_a_foreign_folder_are_refused(again, tmp_path):
    with locked(tmp_path / "run/.lock"), pytest.raises(DcaseError, match="still going"):
        again()
    with pytest.raises(DcaseError, match="not empty and not a run"):
        again(out=tmp_path / "audio")


def test_damaged_scores_are_predicted_again(again, original, tmp_path):
    (tmp_path / "run/scores/development.npz").write_bytes(b"damaged")
    again()
    assert contents(tmp_path / "run") == contents(original / "run")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_opening_a_run_executes_nothing(again, tmp_path):
    np.savez(tmp_path / "run/models/development/weights.npz", np.array([Trap(tmp_path / "sprung")]))
    with pytest.raises(DcaseError, match=r"weights\.npz: damaged"):
        dcasekit.predict(tmp_path / "run", tmp_path / "audio")
    assert not (tmp_path / "sprung").exists()


def test_a_newer_format_is_refused(again, tmp_path):
    record = tmp_path / "run/run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 2}))
    with pytest.raises(DcaseError, match="newer dcasekit"):
        again()


def test_a_failed_write_names_the_file_and_keeps_the_old_one(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match=r"No space.*file'"), publish(tmp_path / "file") as stream:
        stream.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {"file": b"old"}


def test_a_runs_config_brings_its_system_and_edition_and_its_network_is_kept(tmp_path):
    (network := tmp_path / "net.py").write_text(
        "from keras import Input, Sequential, layers\n"
        "def build(shape, classes):\n"
        "    return Sequential([Input(shape), layers.GlobalAveragePooling2D(), layers.Dense(classes)])\n"
    )
    options = {"dataset": "speech_commands", "system": "conv1d", "settings": {"training.epochs": 1}}
    first = dcasekit.run("classify", demo=True, out=tmp_path / "a", network=f"{network}:build", **options)
    assert first.metrics["system"] == "own-net"
    network.write_text("from common import WIDTH")
    repeated = {"demo": True, "config": tmp_path / "a/config.yaml", "out": tmp_path / "a"}
    with pytest.raises(DcaseError, match="name it with --network"):
        dcasekit.run("classify", **repeated)
    with pytest.raises(DcaseError, match="so rename yours"):
        dcasekit.run("classify", **repeated | {"out": tmp_path / "b"}, network=f"{network}:build")
    assert dcasekit.run("classify", **repeated, network=f"{tmp_path}/a/network.py:build") == first


@pytest.mark.parametrize("task", ["task1", "task3", "osr"])
def test_nothing_is_downloaded_into_a_folder_of_the_users_audio(original, task):
    with pytest.raises(DcaseError, match="has audio but is not"):
        dcasekit.run(task, data=original / "audio")
