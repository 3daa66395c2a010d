import hashlib
import shutil
import signal
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import yaml

import dcasekit
from common.audio.synthetic import write_wav
from common.data.download import RemoteFile
from common.data.survey import survey
from common.files import read_arrays
from common.runs.folder import open_run
from dcasekit import DcaseError
from dcasekit.tasks import TASKS
from task2_anomaly import data, demo
from task2_anomaly.editions import EDITIONS
from task2_anomaly.neighbours import Neighbours
from task2_anomaly.scorers import frame_autoencoder
from task2_anomaly.settings import DenseNetwork
from task2_anomaly.windows import Windows
from tests.processes import killed
from tests.support import as_words, noise, zipped
from tests.test_run_folders import contents

TINY_BASELINE = {
    "features.n_mels": 8,
    "network.hidden": [8],
    "network.bottleneck": 2,
    "training.epochs": 2,
    "training.xla": False,
}
TINY_DISCRIMINATIVE = {
    "network": {"widths": [4], "spectrum_width": 4, "embedding": 4},
    "fewest_steps": 2,
    "training": {"epochs": 2, "batch_size": 8},
}


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    root = tmp_path_factory.mktemp("machines")
    for year in ("2020", "2024", "2026"):
        demo.write_corpus(EDITIONS[year], root)
    return root


@pytest.fixture(scope="module")
def demo_run(tmp_path_factory):
    return dcasekit.demo("task2", tmp_path_factory.mktemp("demo"))


def hums(folder, count, seed=0, whine=0):
    rng = np.random.default_rng(seed)
    for number in range(count):
        samples = (
            0.1 * np.sin(2 * np.pi * 300 * np.arange(16_000) / 16_000)
            + noise(16_000, seed=int(rng.integers(1e9))) / 10
        )
        write_wav(
            folder / f"{number}.wav",
            samples + whine * np.sin(2 * np.pi * 3000 * np.arange(16_000) / 16_000),
            16_000,
        )
    return folder


def test_the_demo_ends_in_a_valid_package_and_scores_the_evaluation_set(demo_run):
    verdict = dcasekit.validate(demo_run.folder / "submission.zip")
    assert verdict.valid and verdict.demo and demo_run.metrics["auc"] > 0.7
    assert list(demo_run.metrics["evaluation"]["machines"]) == ["3DPrinter", "AirCompressor"]
    with zipfile.ZipFile(demo_run.folder / "submission.zip") as package:
        meta = yaml.safe_load(package.read("task2/Demo_DEMO_task2_1/Demo_DEMO_task2_1.meta.yaml"))
    assert meta["submission"]["authors"][0]["affiliation"]["institution"] == "Demo"
    assert meta["results"]["development_dataset"]["ToyCar"]["pauc"] == round(
        100 * demo_run.metrics["machines"]["ToyCar"]["pauc"], 2
    )


def test_score_and_predict_agree_with_the_run(demo_run, machines, dcase, tmp_path):
    root = machines / "dcase2024t2"
    assert (
        dcasekit.score("task2", root / "dev_data", demo_run.folder / "development")["score"]
        == demo_run.metrics["score"]
    )
    labelled = dcasekit.score(
        "task2", root / "eval_labels/eval_data_list.csv", demo_run.folder / "submission"
    )
    assert labelled["score"] == demo_run.metrics["evaluation"]["score"]
    stored = read_arrays(demo_run.folder / "scores/evaluation.npz")
    found = dcasekit.predict(demo_run.folder, [root / "eval_data" / name for name in stored["ids"][[-1, 0]]])
    assert [each["score"] for each in found] == pytest.approx(stored["scores"][[-1, 0]], rel=1e-3)
    shutil.copy(root / "eval_data" / stored["ids"][0], tmp_path / "new.wav")
    assert "say with --machine" in dcase("predict", demo_run.folder, tmp_path / "new.wav").err
    assert (
        "3DPrinter section_00"
        in dcase("predict", demo_run.folder, tmp_path / "new.wav", "--machine", "3DPrinter").out
    )


def test_the_baseline_has_the_published_size():
    assert frame_autoencoder.build(DenseNetwork(), 128).count_params() == 269_992


def test_both_baseline_scores_are_the_official_ones(machines, tmp_path):
    folder = machines / "dcase2026t2/dev_data"
    dcasekit.run(
        "task2",
        system="baseline",
        data=folder,
        out=tmp_path,
        settings=TINY_BASELINE | {"scoring": "mahalanobis"},
        evaluate=False,
    )
    run = open_run(tmp_path, TASKS)
    scorer, clips = (
        frame_autoencoder.Scorer(run),
        survey([c for c in data.index(run.edition, folder) if c.id.startswith("ToyCar/")]),
    )
    scorer.load(tmp_path / "models/development/networks/ToyCar")

    def residuals(clip):
        """Of the near microphone."""
        frames = (
            dcasekit.features("log-mel-task2", soundfile.read(clip.path)[0][:, 0], 16_000, n_mels=8)
            .reshape(8, -1)
            .T
        )
        vectors = np.stack([frames[first : first + 5].ravel() for first in range(len(frames) - 4)])
        return (scorer.network.predict_on_batch(vectors) - vectors).reshape(-1, 8)

    test, stored = (
        next(clip for clip in clips if clip.split == "test"),
        read_arrays(tmp_path / "scores/development.npz"),
    )
    domains = [
        np.concatenate([residuals(c) for c in clips if c.split == "train" and c.fold == d])
        for d in ("source", "target")
    ]
    wanted = min(
        (residuals(test) @ np.linalg.inv(np.cov(each.T)) @ residuals(test).T).mean() for each in domains
    )
    assert run.edition.name == "2026" and stored["scores"][stored["ids"] == test.id] == pytest.approx(
        wanted, rel=0.01
    )
    assert scorer.describe(Windows.of(run.system, [test]))[0, 0] == pytest.approx(
        np.square(residuals(test)).mean(), rel=1e-4
    )


def test_a_killed_run_carries_on_at_its_machine_and_ends_as_the_unbroken_one(machines, tmp_path):
    command = [
        "task2",
        "run",
        "--edition",
        "2020",
        "--system",
        "baseline",
        "--data",
        machines,
        "--no-eval",
        *as_words(TINY_BASELINE | {"training.epochs": 3}),
        "--out",
    ]

    def attempt(name, *kill):
        return killed([*command, tmp_path / name], *kill)

    assert attempt("broken", "ToyConveyor/checkpoint.npz", 3).code == -signal.SIGKILL
    assert attempt("broken").err.count("Resuming after epoch 2") == 1
    assert attempt("whole").code == 0
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


def test_two_seeds_are_one_2020_system_without_decisions(machines, tmp_path, team):
    settings = {"features.n_bands": 16, "network.filters": [2], "classification": 0.3, "training.epochs": 1}
    runs = [
        dcasekit.run(
            "task2",
            edition="2020",
            system="gammatone-ae",
            demo=True,
            out=tmp_path / str(n),
            seed=n,
            settings=settings,
            final=True,
        )
        for n in (0, 1)
    ]
    assert dcasekit.submit([each.folder for each in runs], team=team, out=tmp_path / "a.zip").valid
    with zipfile.ZipFile(tmp_path / "a.zip") as package:
        names = [name.rpartition("/")[2] for name in package.namelist() if name.endswith(".csv")]
    assert names == ["anomaly_score_ToyCar_id_05.csv", "anomaly_score_ToyConveyor_id_04.csv"]
    assert "score" not in runs[0].metrics and "pauc" in runs[0].metrics


def test_a_folder_of_normal_clips_is_a_machine_whose_threshold_fits_new_clips(tmp_path):
    result = dcasekit.run(
        "task2",
        data=hums(tmp_path / "my fan", 100),
        out=tmp_path / "run",
        settings=TINY_DISCRIMINATIVE | {"held_out_share": 0.4},
    )
    assert (result.metrics["edition"], result.metrics["coverage"]) == ("own", {"train": 60, "validation": 40})
    normal, faulty = (
        dcasekit.predict(result.folder, hums(tmp_path / name, 100, 1, whine))
        for name, whine in (("new", 0), ("bad", 0.01))
    )
    assert 0.01 <= np.mean([each["label"] == "anomaly" for each in normal]) <= 0.25
    assert all(each["label"] == "anomaly" for each in faulty)
    pieces = [
        soundfile.read(tmp_path / name)[0] for name in ("new/0.wav", "new/1.wav", "bad/0.wav", "new/2.wav")
    ]
    soundfile.write(tmp_path / "long.wav", np.concatenate(pieces), 16_000)
    assert (
        max(dcasekit.predict(result.folder, tmp_path / "long.wav")[0]["windows"], key=lambda w: w["score"])[
            "onset"
        ]
        == 2
    )


def test_anomalies_are_never_trained_on(tmp_path):
    hums(tmp_path / "pump/normal", 20), hums(tmp_path / "pump/abnormal", 3, 1, 0.1)
    system = TASKS["task2"].job("systems").systems(EDITIONS["own"])["baseline"]
    clips = data.prepare(EDITIONS["own"], system, data.index(EDITIONS["own"], tmp_path / "pump"))[1]
    assert sorted({(c.split, c.label) for c in clips}) == [
        ("test", "anomaly"),
        ("test", "normal"),
        ("train", "normal"),
        ("validation", "normal"),
    ]
    (tmp_path / "pump").rename(tmp_path / "train")
    with pytest.raises(DcaseError, match="training takes only normal clips"):
        data.index(EDITIONS["own"], tmp_path)


def test_a_sparse_domain_gets_a_scale_of_its_own():
    rng = np.random.default_rng(0)
    source, target = rng.standard_normal((300, 20)), 10 + 3 * rng.standard_normal((110, 20))
    memory = Neighbours().remember(np.r_[source[:200], target[:10]], np.arange(210) >= 200)
    assert [Neighbours().score(new, memory).mean() for new in (source[200:], target[10:])] == pytest.approx(
        [1, 1], abs=0.2
    )


@pytest.mark.parametrize("kind", ["yamnet", "beats"])
def test_frozen_embeddings_find_the_real_gears_fault(shared, tmp_path, kind):
    if kind == "beats":
        pytest.importorskip("torch")
    model = shared / {"yamnet": "models/yamnet.tflite", "beats": "goldens/beats/tiny_random.pt"}[kind]
    settings = {"features.kind": kind, "features.model": model}
    assert (
        dcasekit.run(
            "task2", system="embedding", data=shared / "audio/esca_gear", out=tmp_path, settings=settings
        ).metrics["auc"]
        > 0.8
    )


def test_download_merges_a_machines_archives_and_fetches_the_labels(server, machines, tmp_path, monkeypatch):
    def served(name, files):
        server.files[f"/{name}"] = content = zipped(files)
        return RemoteFile(
            name, f"{server.url}/{name}", f"md5:{hashlib.md5(content).hexdigest()}", len(content)
        )

    def archive(name, part, pattern):
        folder = machines / "dcase2024t2" / part
        return served(
            name, {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern)}
        )

    edition, rows = (
        EDITIONS["2024"],
        (machines / "dcase2024t2/eval_labels/eval_data_list.csv").read_text().splitlines()[1:21],
    )
    truth = {
        f"dcase2024_task2_evaluator/ground_truth_{kind}/ground_truth_3DPrinter_section_00_test.csv": "".join(
            f"{row.split(',')[0]},{int(word in row)}\n" for row in rows
        )
        for kind, word in (("data", "anomaly"), ("domain", "target"))
    }
    local = replace(
        edition,
        development=replace(edition.development, archives=(archive("dev.zip", "dev_data", "ToyCar/*/*"),)),
        evaluation=replace(
            edition.evaluation,
            archives=tuple(archive(f"{k}.zip", "eval_data", f"3DPrinter/{k}/*") for k in ("train", "test")),
        ),
        labels=replace(edition.labels, archives=(served("labels.zip", truth),)),
    )
    monkeypatch.setitem(EDITIONS, "2024", local)
    development, evaluation = dcasekit.download("task2", data=tmp_path)
    assert development == tmp_path / "dcase2024t2/dev_data" and len(data.index(local, development)) == 50
    clips = data.evaluation_clips(local, TASKS["task2"].job("systems").systems(local)["baseline"], evaluation)
    assert len({(clip.label, clip.fold) for clip in clips if clip.split == "evaluation"}) == 4
    with pytest.raises(DcaseError, match="named for 2024, not 2023"):
        dcasekit.download("task2", edition="2023", data=development)


def test_synth_keeps_test_recordings_out_of_training_and_adds_faults_only_to_anomalies(tmp_path):
    for number in range(10):
        write_wav(tmp_path / f"fan/{number}.wav", noise(16_000, seed=number), 16_000)
    settings = {"source": 20, "target": 2, "test": 6, "duration": 1, "fault_level": [0, 0]}
    assert dcasekit.synth("task2", events=tmp_path / "fan", out=tmp_path / "out", settings=settings) == {
        "training": 7,
        "test": 24,
    }
    originals = np.concatenate([noise(16_000, seed=number) for number in range(10)])
    for clip in (clip for clip in data.index(EDITIONS["own"], tmp_path / "out") if clip.fold == "source"):
        errors = np.square(originals - soundfile.read(clip.path)[0]).mean(axis=1) / 0.01
        assert (errors.argmin() >= 7) == (clip.split == "test")
        assert 0.003 < errors.min() < 0.3 if clip.label == "anomaly" else errors.min() < 1e-5


@pytest.mark.parametrize(
    ("folders", "outcome"),
    [
        (["good", "faulty"], {("train", "normal"), ("test", "anomaly")}),
        (["Train", "anomaly", "Test/ok"], {("train", "normal"), ("test", "anomaly"), ("test", "normal")}),
        (["id_00/normal", "id_00/abnormal", "id_02/train"], {("train", "normal"), ("test", "anomaly")}),
        (["normal", "test_clips"], "in none of train/"),
        (["train", "test/not_ok"], "unclear whether it is normal"),
        (["monday", "tuesday"], "expected normal clips"),
    ],
)
def test_a_folder_is_trained_on_only_if_it_says_normal(tmp_path, folders, outcome):
    for name in folders:
        hums(tmp_path / name, 1)
    edition = TASKS["task2"].edition(None, data=tmp_path)
    assert edition.name == "own"
    if isinstance(outcome, str):
        with pytest.raises(DcaseError, match=outcome):
            data.index(edition, tmp_path)
    else:
        clips = data.index(edition, tmp_path)
        assert {(clip.split, clip.label) for clip in clips} == outcome and len(clips) == len(folders)
