"""`compare` and `ensemble`, across the tasks."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import dcasekit
from common.data.tables import read_table, write_table
from common.runs.folder import open_run
from common.statistics.outcome import Outcome
from common.statistics.significance import friedman, holm, mcnemar
from dcasekit import DcaseError
from dcasekit.tasks import TASKS
from tests.support import TINY_CNN, TINY_DETECTOR, TINY_SCENES, TINY_SELDNET, write_classes

STORED = Path(__file__).parent / "stored_runs"
TASK_OPTIONS = {
    "classify": {"dataset": "esc10", "demo": True, "settings": TINY_CNN},
    "task1": {"edition": "2019c", "settings": TINY_SCENES},
    "task2": {
        "system": "baseline",
        "demo": True,
        "settings": {"training": {"epochs": 1, "xla": False}, "network.hidden": [4]},
    },
    "task3": {
        "system": "baseline",
        "edition": "2024",
        "demo": True,
        "settings": TINY_SELDNET | {"threshold": 0.2, "training.batch_size": 64},
    },
    "task4": {"edition": "2021", "settings": TINY_DETECTOR},
}
OUTPUTS = {"classify": "predictions.tsv", "task2": "development", "task3": "development/estimate"}


@pytest.fixture(scope="module")
def seeds_of(tmp_path_factory, scenes, desed):
    root = tmp_path_factory.mktemp("seeds")

    def runs(task, count=2):
        options = TASK_OPTIONS[task] | {"data": {"task1": scenes, "task4": desed}.get(task)}
        return [
            dcasekit.run(task, **options, seed=seed, out=root / task / str(seed)) for seed in range(count)
        ]

    return runs


def test_the_tests_give_textbook_values():
    first, second = np.repeat([[True, False, True], [False, True, True]], [2, 10, 50], axis=1)
    assert mcnemar(first, second) == {
        "only_first": 2,
        "only_second": 10,
        "p": pytest.approx(2 * (1 + 12 + 66) / 2**12),
    }
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    test = friedman(np.array([[3.0] * 8, [2] * 8, [1] * 8]))
    assert test["ranks"] == [1, 2, 3] and test["p"] == pytest.approx(np.exp(-8))
    assert test["holm"] == [
        None,
        pytest.approx(2 * scipy.stats.norm.sf(2)),
        pytest.approx(4 * scipy.stats.norm.sf(4)),
    ]


def test_resampling_whole_groups_widens_the_interval_of_clips_that_go_together():
    right, names = np.repeat(np.arange(20) % 2, 25), list(map(str, range(500)))

    def spread(groups):
        return (
            Outcome(names, lambda w: {"share": w @ right / w.sum(axis=1)}, {}, "", groups)
            .resampled(2000)["share"][1:]
            .std()
        )

    assert spread(()) == pytest.approx(0.5 / 500**0.5, rel=0.1)
    assert spread([str(n // 25) for n in range(500)]) == pytest.approx(0.5 / 20**0.5, rel=0.1)


@pytest.mark.parametrize("task", TASK_OPTIONS)
def test_an_ensemble_is_a_run_that_can_be_compared_moved_and_submitted(task, seeds_of, tmp_path, team, dcase):
    results = seeds_of(task)
    folders = [result.folder for result in results]
    made = dcasekit.ensemble(folders, out=tmp_path / "made")
    assert (
        made.metrics["system"] == "ensemble"
        and made.metrics["parameters"] == 2 * results[0].metrics["parameters"]
    )
    assert dcasekit.ensemble(folders, out=tmp_path / "made").metrics == made.metrics
    moved = shutil.move(made.folder, tmp_path / "moved")

    compared = dcasekit.compare([folders[0].parent, moved], bootstrap=30)
    members, ensemble = compared["systems"].values()
    assert members["seeds"] == [0, 1] and len(members["figures"]) > 1
    for key, figure in members["figures"].items():
        own = [result.metrics[key] for result in results]
        assert (figure["mean"], figure["deviation"]) == pytest.approx(
            (np.mean(own), np.std(own, ddof=1)), abs=1e-6
        )
        assert compared["differences"][0]["figures"][key]["mean"] == pytest.approx(
            made.metrics[key] - np.mean(own), abs=1e-6
        )
        assert ensemble["figures"][key]["interval"]
    assert ("mcnemar" in compared["differences"][0]) == (task in ("classify", "task1"))
    assert "ensemble minus" in dcase("compare", *folders, moved, "--bootstrap", 5).out
    if task in ("task2", "task3"):
        assert dcasekit.submit(moved, team=team, out=tmp_path / "a.zip").valid
    if task in ("task1", "task4"):
        assert (Path(moved) / "submission/output.csv").exists()


def test_a_run_differs_from_its_copy_by_exactly_nothing(seeds_of, tmp_path):
    first, second = (result.folder for result in seeds_of("classify"))
    copy = dcasekit.ensemble([first, second], out=tmp_path, weights=[1, 0]).folder
    (pair,) = dcasekit.compare([first, copy])["differences"]
    assert pair["figures"]["accuracy"]["interval"] == [0, 0] and pair["mcnemar"][0]["p"] == 1


def test_osr_runs_are_compared_by_their_own_figures():
    compared = dcasekit.compare([STORED / "osr-matcher", STORED / "osr-autoencoder"], bootstrap=20)
    for name, own in compared["systems"].items():
        metrics = json.loads((STORED / f"osr-{name}/metrics.json").read_text())
        assert {key: each["mean"] for key, each in own["figures"].items()} == pytest.approx(
            {key: metrics[key] for key in TASKS["osr"].headline}
        )


@pytest.mark.parametrize(
    ("method", "weights", "rule"),
    [
        ("mean", (), lambda p: p.mean(axis=0)),
        ("geometric", (), lambda p: p.prod(axis=0) ** (1 / 3)),
        ("owa", (), lambda p: 3 * p.max(axis=0) + 2 * np.median(p, axis=0) + p.min(axis=0)),
        ("owa", (0, 1, 0), lambda p: np.median(p, axis=0)),
    ],
)
def test_classifiers_are_combined_by_each_rule(seeds_of, tmp_path, method, weights, rule):
    folders = [result.folder for result in seeds_of("classify", 3)]
    made = dcasekit.ensemble(folders, out=tmp_path, method=method, weights=weights)
    *members, ours = (
        np.load(folder / "scores/fold2.npz")["probabilities"] for folder in (*folders, tmp_path)
    )
    wanted = rule(np.array(members))
    np.testing.assert_allclose(ours, wanted / wanted.sum(axis=1, keepdims=True), atol=1e-6)
    again = dcasekit.score("classify", tmp_path / "reference.tsv", tmp_path / "predictions.tsv")
    assert again["accuracy"] == made.metrics["accuracy"]


def test_three_systems_get_friedmans_test_and_an_ensemble_predicts(seeds_of, tmp_path):
    folders = [result.folder for result in seeds_of("classify")]
    made = [
        dcasekit.ensemble(folders, out=tmp_path / method, method=method).folder for method in ("mean", "owa")
    ]
    test = dcasekit.compare([*folders, *made])["friedman"]
    assert test["blocks"] == 2 and sum(test["ranks"]) == 6
    clip = next(Path(os.environ["DCASE_CACHE"]).glob("demo/classify-esc10*/*/audio/*"))
    *members, ours = (
        list(dcasekit.predict(folder, clip)[0]["probabilities"].values()) for folder in (*folders, made[0])
    )
    assert ours == pytest.approx(np.mean(members, axis=0), abs=1e-6)


@pytest.mark.parametrize("task", OUTPUTS)
def test_an_outside_systems_files_count_as_its_run_does(seeds_of, tmp_path, task):
    first, second = seeds_of(task)
    made = dcasekit.ensemble([first.folder, second.folder / OUTPUTS[task]], out=tmp_path, weights=[0, 1])
    key = {"classify": "accuracy", "task2": "score", "task3": "lr"}[task]
    assert made.metrics[key] == pytest.approx(second.metrics[key], abs=0.02 * (task == "task3"))
    assert not (tmp_path / "submission").exists() and any("outside" in note for note in made.metrics["notes"])


def test_outside_frame_scores_join_on_the_first_runs_frames(seeds_of, tmp_path):
    first = open_run(seeds_of("task4")[0].folder, TASKS)
    stored, header = first.read_scores(first.folds[0]), "\t".join(["onset", "offset", *first.classes])
    (tmp_path / "other").mkdir()
    for name in stored["ids"]:
        rows = ["0\t0.5" + "\t0.25" * len(first.classes), "0.5\t1" + "\t0.75" * len(first.classes)]
        (tmp_path / "other" / f"{Path(name).stem}.tsv").write_text("\n".join([header, *rows]))
    made = open_run(
        dcasekit.ensemble([first.folder, tmp_path / "other"], out=tmp_path / "made").folder, TASKS
    )
    theirs = (2 * made.read_scores(first.folds[0])["frames"] - stored["frames"])[: stored["bounds"][1], 0]
    assert theirs == pytest.approx(
        np.where((np.arange(len(theirs)) + 0.5) * stored["step_seconds"] < 0.5, 0.25, 0.75), abs=1e-6
    )


def test_runs_of_other_clips_are_refused(seeds_of, tmp_path):
    first = seeds_of("classify")[0].folder
    for call in (dcasekit.compare, lambda runs: dcasekit.ensemble(runs, out=tmp_path)):
        with pytest.raises(DcaseError, match="differ in their edition"):
            call([first, STORED / "classify-cnn"])
    with pytest.raises(DcaseError, match="two or more different members"):
        dcasekit.ensemble([first, first], out=tmp_path)
    with pytest.raises(DcaseError, match="holds another run"):
        dcasekit.ensemble([result.folder for result in seeds_of("classify")], out=first)
    assert read_table(first / "predictions.tsv", ["filename"]).rows


def test_folds_of_one_speaker_each_still_give_an_interval(tmp_path):
    write_classes(tmp_path / "data")
    rows = [
        (f"{label}/{n}.wav", label if n else other, n, n)
        for label, other in (("low", "high"), ("high", "low"))
        for n in range(6)
    ]
    write_table(tmp_path / "data/meta.csv", [("filename", "label", "fold", "group"), *rows], ",")
    run = dcasekit.run(
        "classify",
        data=tmp_path / "data",
        system="conv1d",
        out=tmp_path / "run",
        settings={"training.epochs": 2, "network.hidden": []},
    )
    (system,) = dcasekit.compare(run.folder)["systems"].values()
    low, high = system["figures"]["log_loss"]["interval"]
    assert low < run.metrics["log_loss"] < high
