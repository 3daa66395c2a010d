import json
import signal

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

import dcasekit
from common.audio.rooms import SPEED_OF_SOUND, Room
from common.audio.synthetic import write_wav
from common.classification.perceptrons import Autoencoder
from common.data.tables import read_table
from common.files import read_arrays
from osr_fsl import demo
from osr_fsl.editions import EDITIONS
from tests.processes import killed
from tests.support import as_words, write_classes
from tests.test_run_folders import contents

TINY_AUTOENCODER = {
    "features.n_mels": 16,
    "features.hop_length": 3200,
    "network.filters": [2, 2],
    "network.bottleneck": 8,
    "network.hidden": [8],
    "network.epochs": 3,
    "training.epochs": 3,
}
ONE_SETTING = {"shots": 2, "openness": "middle"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    demo.write_corpus(EDITIONS["own"], root)
    return root


def test_the_matcher_runs_every_setting_and_keeps_a_store(corpus, tmp_path, dcase):
    outcome = dcase("osr", "run", "--data", corpus, "--out", tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert len(metrics["settings"]) == 27 and "acc_w" not in metrics and "ACC_KUU" in outcome.out
    assert min(min(each["acc_w"], each["acc_unenrolled"]) for each in metrics["settings"]) > 0.95
    clips = [
        corpus / "pattern_sounds/pattern_03/pattern_03_08.wav",
        corpus / "unwanted_sounds/noise_1/noise_1_01.wav",
    ]
    assert [each["label"] for each in dcasekit.predict(tmp_path, clips)] == ["pattern_03", "unknown"]
    assert [found.label for found in dcasekit.listen(clips[0], store=tmp_path / "models/first-fold")] == [
        "pattern_03"
    ]


def test_one_setting_has_headline_figures_and_trios_their_mean(corpus, tmp_path, dcase):
    def metrics(name, *options):
        return json.loads(
            dcase("osr", "run", "--data", corpus, "--out", tmp_path / name, "--json", *options).out
        )

    one, trios = (
        metrics("one", "--shots", 1, "--openness", "high"),
        metrics("trios", "--shots", 4, "--openness", "low", "--trios"),
    )
    assert one["acc_w"] == (one["acc_kk"] + one["acc_unwanted"]) / 2 and one["settings"][0]["folds"] == 8
    assert [each["trio"] for each in trios["settings"]] == [0, 1] and "acc_w" in trios
    assert "takes no --shots" in dcase("task1", "run", "--shots", 1).err


def arrays_run(corpus, out, change_test_clips=False):
    """Embeddings in which each class has a dimension of its own."""
    rng, classes = np.random.default_rng(0), sorted(path.name for path in corpus.glob("*/*"))
    for path in sorted(corpus.rglob("*.wav")):
        values = 3 * np.eye(10)[classes.index(path.parent.name)] + 0.1 * rng.standard_normal((3, 10))
        (out / "arrays").mkdir(parents=True, exist_ok=True)
        np.save(
            out / "arrays" / f"{path.stem}.npy",
            -values if change_test_clips and path.stem[-2:] > "04" else values,
        )
    settings = {
        "features.kind": "arrays",
        "features.folder": out / "arrays",
        "episodes.folds": 1,
        "episodes.repeats": 2,
    }
    return dcasekit.run(
        "osr", system="transfer", data=corpus, out=out / "run", settings=settings, **ONE_SETTING
    )


def test_transfer_learns_and_test_clips_do_not_steer_it(corpus, tmp_path):
    result, changed = (
        arrays_run(corpus, tmp_path / "a"),
        arrays_run(corpus, tmp_path / "b", change_test_clips=True),
    )
    assert result.metrics["acc_kk"] == result.metrics["acc_ku"] == 1 > changed.metrics["acc_kk"]
    assert contents(result.folder / "models/first-fold") == contents(changed.folder / "models/first-fold")
    first, second = read_arrays(result.folder / "scores/2shot-middle.npz")["score"]
    assert not np.array_equal(first, second) and "shortened protocol" in result.metrics["notes"][0]
    scored = dcasekit.score("osr", result.folder / "reference.tsv", result.folder / "predictions.tsv")
    assert (scored["acc_kk"], scored["acc_ku"]) == (1, 1)
    assert (
        dcasekit.predict(result.folder, tmp_path / "a/arrays/pattern_02_07.npy")[0]["label"] == "pattern_02"
    )


def test_transfer_takes_yamnet(corpus, shared, tmp_path):
    settings = {"features.model": shared / "models/yamnet.tflite", "episodes.folds": 1, "episodes.repeats": 1}
    result = dcasekit.run(
        "osr", system="transfer", data=corpus, out=tmp_path, settings=settings, shots=4, openness="low"
    )
    assert (
        result.metrics["parameters"] == 1025 * 512 + 513 * 128 + 129 * 6
        and result.metrics["acc_unwanted"] > 0.9
    )


def test_the_autoencoder_has_the_layers_of_table_1():
    encoder, decoder = Autoencoder().encoder((64, 200, 1)), Autoencoder().decoder((64, 200, 1))
    kernels = [w.shape for model in (encoder, decoder) for w in model.weights if w.name == "kernel"]
    assert [shape[-1] for shape in kernels] == [
        8,
        8,
        16,
        16,
        32,
        32,
        128,
        8 * 25 * 32,
        32,
        32,
        16,
        16,
        8,
        8,
        1,
    ]
    assert decoder.output_shape == (None, 64, 200, 1)


def test_killed_autoencoder_folds_are_not_redone_and_end_as_unbroken_ones(corpus, tmp_path):
    """A resumed run starts at a later fold, so this also shows that no fold leaves a trace in the next."""
    settings = TINY_AUTOENCODER | {"episodes.folds": 2, "episodes.repeats": 2}
    command = [
        "osr",
        "run",
        "--system",
        "autoencoder",
        "--data",
        corpus,
        "--shots",
        "2",
        "--openness",
        "low",
        *as_words(settings),
        "--out",
    ]

    def attempt(name, *kill):
        return killed([*command, tmp_path / name], *kill)

    assert attempt("broken", "2-1/autoencoder.npz", 2).code == -signal.SIGKILL
    assert attempt("broken", "2-2/checkpoint.npz", 2).code == -signal.SIGKILL
    assert [line for line in attempt("broken").err.splitlines() if "repeat" in line] == [
        "2shot-low: fold 2 of 2, repeat 2 of 2"
    ]
    assert attempt("whole").code == 0
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


@pytest.mark.parametrize("semi_supervised", [True, False])
def test_the_autoencoder_serves_task1s_open_set(scenes, tmp_path, team, semi_supervised):
    settings = TINY_AUTOENCODER | {
        "duration": 0.5,
        "features.hop_length": 1000,
        "network.semi_supervised": semi_supervised,
    }
    result = dcasekit.run(
        "task1",
        edition="2019c",
        system="autoencoder",
        data=scenes,
        out=tmp_path / "run",
        settings=settings,
        final=semi_supervised,
    )
    assert 0 <= result.metrics["score"] <= 1 and not (tmp_path / "run/models/development/stages").exists()
    assert dcasekit.submit(result.folder, team=team, out=tmp_path / "a.zip").valid


def test_a_room_has_its_reverberation_time_and_its_walls():
    room, source = (
        Room(np.array([6.1, 4.7, 2.9]), np.array([1.0, 1.75, 1.25]), rt60=0.5),
        np.array([3.0, 1.75, 1.25]),
    )
    vectors, gains = room.reflections(source)
    assert (
        vectors[0].tolist() == [2, 0, 0]
        and gains[0] == 0.5
        and np.isclose(vectors, [-4, 0, 0]).all(axis=1).any()
    )
    response = room.response(source, 16_000, np.random.default_rng(0))
    assert response[round(2 / SPEED_OF_SOUND * 16_000)] < 0
    band = sosfilt(butter(4, (700, 1800), "bandpass", fs=16_000, output="sos"), response)
    remaining = 10 * np.log10(np.cumsum(band[::-1] ** 2)[::-1])
    assert remaining[1600] - remaining[4800] == pytest.approx(60 * 0.2 / 0.5, abs=2)
    # The tail carries on from the early reflections' level.
    assert 0.25 < np.square(response[800:1100]).sum() / np.square(response[500:800]).sum() < 1.5


def test_synth_records_each_patterns_first_three_seconds(tmp_path):
    for kind in range(2):
        write_wav(
            tmp_path / f"tunes/{kind}.wav",
            np.r_[np.resize(demo.tune(kind), 96_000), np.resize(demo.tune(5), 48_000 * kind) * 1.5][None] / 3,
            16_000,
        )
    settings = {"patterns": 3, "clips": 3, "snr": [40, 40], "rt60": [0.1, 0.1]}
    counts = dcasekit.synth(
        "osr",
        events=tmp_path / "tunes",
        backgrounds=write_classes(tmp_path / "others"),
        out=tmp_path / "out",
        settings=settings,
    )
    assert counts == {"pattern": 9, "unwanted": 6}
    assert read_table(tmp_path / "out/sources.tsv", ["pattern"]).rows[2] == ["pattern_03", "1.wav", "6.0"]
    onsets = []
    for path in tmp_path.glob("out/pattern_sounds/*/*.wav"):
        samples = soundfile.read(path)[0]
        loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 12) / 16_000
        assert len(samples) == 64_000 and loud[-1] - loud[0] == pytest.approx(3, abs=0.15)
        onsets.append(loud[0])
    assert max(onsets) <= 1.01 and np.ptp(onsets) > 0.3
    metrics = dcasekit.run(
        "osr", data=tmp_path / "out", out=tmp_path / "run", shots=1, openness="high"
    ).metrics
    assert "synthetic corpus" in metrics["notes"][0]
