"""Sweeps, on this machine and on Slurm, and the published experiments."""

import json
import os
import signal
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

import dcasekit
from common.runs.folder import preset
from common.runs.plans import plan_run
from common.settings import changed
from dcasekit import DcaseError
from dcasekit.sweeps import reproduction, slurm, tables
from dcasekit.sweeps.grid import read_sweep
from dcasekit.tasks import TASKS
from tests.support import TINY_CNN

FOLDS = {
    "task": "classify",
    "dataset": "esc10",
    "demo": True,
    "settings": TINY_CNN,
    "folds": "each",
    "jobs": 2,
}


def sweep_file(folder, **values):
    (folder / "grid.yaml").write_text(yaml.safe_dump(FOLDS | values, sort_keys=False))
    return folder / "grid.yaml"


def once_there(folder, pattern, action):
    """Calls `action(first match)` on a thread, as soon as there is one."""

    def watch():
        deadline = time.monotonic() + 120
        while not (found := next(folder.glob(pattern), None)) and time.monotonic() < deadline:
            time.sleep(0.02)
        action(found)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    return thread


def kill_cell(record):
    """`record` is the run.json of a fold that is being trained."""
    name = record.parent.name[1:].replace(".", "-")
    (process,) = (
        path.parent.name
        for path in Path("/proc").glob("[0-9]*/cmdline")
        if str(record.parents[2]).encode() in (words := path.read_bytes())
        and words.rstrip(b"\0").endswith(name.encode())
    )
    os.kill(int(process), signal.SIGKILL)


def test_a_sweep_survives_a_kill_and_a_failure_and_redoes_nothing(tmp_path, dcase):
    file, out = (
        sweep_file(tmp_path, variants={"fine": {}, "too fast": {"training.learning_rate": 1e38}}),
        tmp_path / "runs/grid",
    )
    killer = once_there(out, "fine/.seed0.fold1/run.json", kill_cell)
    first = dcase("sweep", file)
    killer.join()
    assert first.code == 1 and "too fast, seed 0, fold2: the loss became" in first.err
    assert (out / "jobs/fine-seed0-fold1/log.txt").read_text().count("Training fold1") == 2

    whole = dcasekit.run("classify", dataset="esc10", demo=True, settings=TINY_CNN, out=tmp_path / "whole")
    assert json.loads((out / "fine/seed0/metrics.json").read_text())["log_loss"] == pytest.approx(
        whole.metrics["log_loss"], abs=3e-3
    )
    assert (
        f"{whole.metrics['accuracy']:.4f}" in first.out and (out / "results.tsv").read_text().count("\n") == 2
    )

    again = dcase("sweep", sweep_file(tmp_path, variants={"fine": {}}), "--json")
    assert again.code == 0 and "0 of 2 cells to do" in again.err
    assert (
        json.loads(again.out)["configurations"]["fine"][0]["figures"]["accuracy"] == whole.metrics["accuracy"]
    )
    with pytest.raises(DcaseError, match=r"holds another run: network\.width is 4 there, 5 here"):
        dcasekit.sweep(sweep_file(tmp_path, variants={"fine": {"network.width": 5}}))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"gird": {}}, "unknown key 'gird'; did you mean 'grid'"),
        ({"grid": {"network.widht": [1]}}, "nothing was started.*did you mean 'network.width'"),
        ({"grid": {"network.width": [4, 4]}}, "listed more than once"),
        ({"grid": {key: list(range(200)) for key in "ab"}}, "40,000 runs"),
        ({"folds": [1, 7]}, "there is no fold 7; the data has 1, 2"),
    ],
)
def test_a_wrong_sweep_starts_nothing(tmp_path, values, message):
    with pytest.raises(DcaseError, match=message):
        dcasekit.sweep(sweep_file(tmp_path, **values))
    assert not (tmp_path / "runs").exists()


def test_listed_folds_and_grid_values_reach_the_runs(tmp_path):
    sweep = read_sweep(
        sweep_file(tmp_path, folds=[2], grid={"features.mel_scale": ["htk"], "training.epochs": [1, 3]})
    )
    assert list(sweep.configurations()) == ["htk epochs=1", "htk epochs=3"]
    run = plan_run(
        TASKS["classify"],
        replace(sweep.request(sweep.configurations()["htk epochs=3"], 0, tmp_path), out=None),
    ).run
    assert (run.folds, run.system.training.epochs, run.system.features.mel_scale) == (("fold2",), 3, "htk")


@pytest.mark.skipif("DCASE_TEST_SLURM" not in os.environ, reason="needs the cluster of .ci/with-slurm")
def test_a_sweep_completes_on_slurm_although_a_job_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(slurm, "SECONDS_BETWEEN_LOOKS", 0.5)
    out, cancelled = tmp_path / "runs/grid", []

    def cancel(_):
        cancelled.append((out / "jobs/default-seed0-fold1/slurm-job").read_text())
        subprocess.run(["scancel", "--signal=KILL", "--full", cancelled[0]], check=True)

    killer = once_there(out, "default/.seed0.fold1/run.json", cancel)
    result = dcasekit.sweep(sweep_file(tmp_path, seeds=[0, 1], slurm={"cpus": 1, "minutes": 5, "queue": 3}))
    killer.join()
    assert not result["failed"] and [run["seed"] for run in result["configurations"]["default"]] == [0, 1]
    assert "_" in cancelled[0] and (out / "jobs/default-seed0-fold1/slurm-job").read_text() != cancelled[0]
    assert (out / "jobs/default-seed1-fold1/log.txt").read_text().count("Training fold1") == 1


@pytest.mark.parametrize("name", reproduction.PAPERS)
@pytest.mark.parametrize("demo", [False, True])
def test_every_experiment_has_valid_settings_and_names(name, demo):
    paper = reproduction.read_paper(name)
    sweep = reproduction.chosen_sweep(
        paper, only=(), seeds=None, settings={}, slurm=None, demo=demo, jobs=None
    )
    for changes in sweep.configurations().values():
        request, task = sweep.request(changes, 0, Path()), TASKS[sweep.task]
        edition = task.edition(request.edition)
        changed(preset(task, edition, request.system)[1], request.settings)
        assert edition.name in paper.clips
    assert set(paper.published) <= {*paper.sweep.configurations(), *paper.ensembles}
    assert {key.split()[-1] for own in paper.published.values() for key in own} <= set(paper.figures)
    assert ("very roughly" in dcasekit.reproduce(name, demo=demo, plan=True)["cost"]) != demo


def test_there_are_ten_experiments(dcase):
    assert len(dcase("reproduce").out.splitlines()) == 10
    assert "no configuration is 'RB9'" in dcase("reproduce", "raw-resnet", "--only", "RB9", "--plan").err


def test_a_demo_shows_no_published_figure_and_real_data_shows_the_difference(tmp_path, dcase, monkeypatch):
    done = dcase(
        "reproduce",
        "volterra",
        "--demo",
        "--seeds",
        1,
        "--jobs",
        2,
        "--out",
        tmp_path,
        "--format",
        "markdown",
    )
    assert done.code == 0 and done.out == (tmp_path / "table.md").read_text() and "McNemar" in done.out
    assert all(
        "60.02" not in (tmp_path / file).read_text() and "difference |" not in done.out
        for _, file in tables.FORMATS.values()
    )

    monkeypatch.setattr(reproduction, "_why_not_comparable", lambda *_: None)
    row = dcasekit.reproduce("volterra", demo=True, seeds=1, out=tmp_path)["rows"][0]
    assert row["published"] == 60.02 and np.isclose(row["difference"], row["ours"] - 60.02)
    assert r"epochs=10 conv1d & share\_correct & 1 & " in (tmp_path / "table.tex").read_text()
