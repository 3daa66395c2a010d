"""One contract for all tasks: whatever goes wrong, the result is right or the message is clear."""

import errno
import json
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from common.data import datasets
from common.data.download import ATTEMPTS, RemoteFile
from common.files import UNPUBLISHED, file_digest
from common.settings import flatten
from common.training import trainer
from dcasekit.tasks import TASKS
from tests.processes import start
from tests.support import TINY_CNN, TINY_DETECTOR, TINY_SCENES, TINY_SELDNET, as_words, zipped

# Edition, system, settings, and the arguments that keep the corpus small.
CASES = {
    "task1": ("2020b", "se-resnet", TINY_SCENES, [0.5]),
    "task2": ("2024", "baseline", {"training.epochs": 2, "training.xla": False, "network.hidden": [4]}, []),
    "task3": ("2020", "baseline", TINY_SELDNET | {"training.epochs": 2}, [1, 2]),
    "task4": ("2021", "baseline", TINY_DETECTOR, [1]),
    "osr": (
        None,
        "matcher",
        {"episodes.shots": [4], "episodes.openness": ["low"], "episodes.sets": ["full"]},
        [],
    ),
    "classify": ("esc10", "cnn", TINY_CNN | {"folds": [1]}, []),
}


class Day:
    """A task's corpus under an awkward path, with one silent clip, and the result of an untroubled run."""

    def __init__(self, task, folder):
        edition, system, settings, small = CASES[task]
        rules, self.data = TASKS[task].edition(edition), folder / "données de l'été [1]"
        TASKS[task].job("demo").write_corpus(rules, self.data, *small)
        silent = max(
            path for path in self.data.rglob("*.wav") if "eval" not in str(path.relative_to(self.data))
        )
        samples, rate = soundfile.read(silent)
        soundfile.write(silent, 0 * samples, rate)
        words = as_words({key: json.dumps(value) for key, value in flatten(settings)})
        self.command = [
            task,
            "run",
            "--edition",
            rules.name,
            "--system",
            system,
            "--no-eval",
            "--json",
            *words,
        ]
        self.folder, self.wanted = folder, None

    def words(self, out, data=None):
        return [*self.command, "--data", data or self.data, "--out", out]

    def run(self, dcase, out, data=None):
        return dcase(*self.words(out, data))

    def check(self, dcase, outcome):
        self.wanted = self.wanted or self.run(dcase, self.folder / "run é")
        assert (outcome.code, self.wanted.code) == (0, 0), outcome.err
        assert outcome.out == self.wanted.out and "NaN" not in outcome.out


@pytest.fixture(scope="module", params=CASES)
def day(request, tmp_path_factory):
    return Day(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DCASE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)


def fill_disk(monkeypatch, is_due):
    """Publishing a file fails if `is_due(its path)`."""

    def replace_or_fail(draft, target, rename=Path.replace):
        if is_due(Path(target)):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(draft))
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)


class NewStage:
    """True of the first file of each kind in each part of the run and the cache, across processes."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, path):
        mark = self.folder / f"stage {path.relative_to(self.folder).parts[1]} {path.suffix}"
        return not mark.exists() and not mark.touch()

    def count(self):
        return len(list(self.folder.glob("stage *")))


def test_a_disk_that_is_full_in_every_stage_loses_nothing(day, dcase, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fill_disk(patch, stages := NewStage(tmp_path))
        while (outcome := day.run(dcase, tmp_path / "run")).code:
            assert outcome.err.endswith("No space left on device\n") and str(tmp_path) in outcome.err
    assert stages.count() >= 8
    day.check(dcase, outcome)


def test_kill_9_in_every_stage_loses_nothing(day, dcase, tmp_path):
    stages = NewStage(tmp_path)
    while (outcome := start(day.words(tmp_path / "run"), stages)()).code:
        assert outcome.code == -signal.SIGKILL, outcome.err
    assert stages.count() >= 8
    day.check(dcase, outcome)
    assert not [*(tmp_path / "run").rglob(f"*{UNPUBLISHED}"), *(tmp_path / "run").rglob("checkpoint.npz")]


def test_two_runs_fill_one_cache_at_the_same_time(day, dcase, tmp_path):
    for outcome in [start(day.words(tmp_path / name)) for name in "ab"]:
        day.check(dcase, outcome())


def test_a_half_downloaded_dataset_is_never_used_and_is_completed(day, dcase, tmp_path, server, monkeypatch):
    data, assemble = tmp_path / "data", datasets._assemble
    # DESED's real audio has no archive, so the user brings it.
    home = data / "DESED" if day.command[0] == "task4" else data
    if home != data:
        shutil.copytree(day.data / "audio", home / "audio")

    def from_two_archives(dataset, root, folder):
        source, archives = day.data / folder.relative_to(home), []
        files = sorted(path for path in source.rglob("*") if path.is_file())
        for half in (0, 1):
            name = f"{dataset.name}-{half}.zip"
            content = zipped({str(path.relative_to(source)): path.read_bytes() for path in files[half::2]})
            archives.append(RemoteFile(name, f"{server.url}/{name}", None, len(content)))
            server.files[f"/{name}"] = content
        assemble(replace(dataset, archives=tuple(archives)), root, folder)

    monkeypatch.setattr(datasets, "_assemble", from_two_archives)
    monkeypatch.setattr(datasets, "record_files", lambda url: ())
    server.faults = [None, *[503] * ATTEMPTS]
    broken = day.run(dcase, tmp_path / "run", data)
    assert broken.code == 1 and broken.err.endswith("run again to resume\n"), broken.err
    with monkeypatch.context() as patch:
        patch.setenv("DCASE_OFFLINE", "1")
        for place in (data, *data.glob("[!.]*")):
            assert "would have to be downloaded" in day.run(dcase, tmp_path / "run", place).err
    assert (
        "half downloaded" in dcase("classify", "run", "--data", next(data.rglob(".unfinished*")).parent).err
    )
    day.check(dcase, day.run(dcase, tmp_path / "run", data))
    assert server.requests.count(server.requests[0]) == 1


def test_litter_and_moves_change_nothing_and_the_data_is_never_written_to(day, dcase, tmp_path):
    def contents():
        return {path: file_digest(path) for path in data.rglob("*") if path.is_file()}

    data = shutil.copytree(day.data, tmp_path / "moved data")
    for path in list(data.rglob("*")):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    before = contents()
    day.check(dcase, day.run(dcase, tmp_path / "run", data))
    assert contents() == before
    moved = day.run(dcase, (tmp_path / "run").rename(tmp_path / "moved run"))
    day.check(dcase, moved)
    assert "Training" not in moved.err


def test_a_damaged_checkpoint_and_cache_end_in_the_same_result(day, dcase, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fill_disk(patch, lambda path: path.name in ("weights.npz", "decisions.npz"))
        assert day.run(dcase, tmp_path / "run").code == 1
    damaged = [
        *(tmp_path / "run").rglob("checkpoint.npz"),
        *(path for path in (tmp_path / "cache").rglob("*.*") if path.is_file()),
    ]
    assert damaged
    for path in damaged:
        path.write_bytes(np.random.default_rng(0).bytes(path.stat().st_size))
    day.check(dcase, day.run(dcase, tmp_path / "run"))
