import json
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import dcasekit
from clip_classification import data, demo
from clip_classification.editions import EDITIONS
from clip_classification.systems import systems
from common.classification.windows import Windows
from common.data.clips import Clip
from common.data.survey import survey
from common.data.tables import write_table
from common.settings import changed
from dcasekit import DcaseError
from tests.support import TINY_CNN, noise, write_classes


def folds_of(name, folder):
    corpus = EDITIONS[name]
    system, clips = data.prepare(corpus, systems(corpus)["cnn"], data.index(corpus, folder))
    return data.folds(system, clips, 0)


@pytest.mark.parametrize(
    ("name", "tested"),
    [
        ("esc10", [24, 24]),
        ("esc50", [24, 24]),
        ("urbansound8k", [24, 24]),
        ("speech_commands", [8]),
        ("own", [8]),
    ],
)
def test_every_layout_gives_folds_that_share_no_group(name, tested, tmp_path):
    demo.write_corpus(EDITIONS[name], tmp_path)
    folder = tmp_path if name == "own" else dcasekit.download("classify", dataset=name, data=tmp_path)[0]
    folds = folds_of(name, folder)
    assert [len(fold.test) for fold in folds] == tested
    for fold in folds:
        assert len(fold.train) + len(fold.validation) + len(fold.test) == 48
        assert not {clip.group for clip in fold.train} & {clip.group for clip in fold.test}


def test_esc10_is_picked_from_esc50(tmp_path):
    rows = [
        (f"{n}.wav", 1, label, n, flag)
        for n, (label, flag) in enumerate([("dog", "True"), ("pig", "False"), ("rain", "TRUE")])
    ]
    write_table(
        tmp_path / "meta/esc50.csv", [("filename", "fold", "category", "src_file", "esc10"), *rows], ","
    )
    assert [clip.label for clip in data.index(EDITIONS["esc10"], tmp_path)] == ["dog", "rain"]


def test_the_2015_esc10_loads_with_or_without_a_table(shared, tmp_path):
    for folder in (shared / "audio/esc10").glob("0*"):
        (tmp_path / folder.name).symlink_to(folder)
    with_table, without = (
        {(c.id, c.label, c.fold, c.group) for c in data.index(EDITIONS["esc10"], folder)}
        for folder in (shared / "audio/esc10", tmp_path)
    )
    assert with_table == without
    assert Counter(fold for _, _, fold, _ in without) == dict.fromkeys("12345", 80)


def test_speech_commands_lists_are_honoured(shared):
    (fold,) = folds_of("own", shared / "audio/speech_commands")
    assert (len(fold.train), len(fold.validation), len(fold.test)) == (1150, 172, 345)
    assert len({clip.label for clip in fold.train}) == 12


def test_split_folders(tmp_path, capsys):
    write_classes(tmp_path / "train")
    write_classes(tmp_path / "Test", takes=2)
    (fold,) = folds_of("own", tmp_path)
    assert (len(fold.train), Counter(clip.label for clip in fold.test)) == (12, {"low": 2, "high": 2})
    assert "on both sides" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("meta", "message"),
    [
        ("filename,label,split\nlow/0.wav,a,train\nlow/1.wav,b,rest", "line 3: split is 'rest'"),
        ("filename,label,fold\nlow/0.wav,a,1\nlow/1.wav,b,", "empty 'fold'.*line 3"),
        ("filename,label,fold\nlow/0.wav,a,1\nlow/1.wav,b,../x", "line 3: fold is"),
        ("filename,label,fold,split\nlow/0.wav,a,1,test\nlow/1.wav,b,2,train", "both `fold` and `split`"),
        ("filename,label\nlow/0.wav,a\nlow\\0.wav,b", "more than once: low/0.wav"),
        ("filename,label\nlow/0.wav,a\nlow/1.wav,a", "two classes or more"),
        ("filename,label\nlow/0.wav,a\nlow/9.wav,b", "9.wav: no such file"),
        ("filename,label\nlow/0.wav,a\nlow/1.wav,b", "too few clips"),
        ("filename,label,Folds\nlow/0.wav,a,1\nlow/1.wav,b,2", "rename the column 'Folds', to 'fold'"),
        ("filename,label,split\nlow/0.wav,a,test\nlow/1.wav,b,test", "no clips are left to train on"),
        ("filename,label,fold\nlow/0.wav,a,1\nlow/1.wav,b,1", "no clips are left to train on"),
    ],
)
def test_a_wrong_meta_csv_is_explained(tmp_path, meta, message):
    (write_classes(tmp_path) / "meta.csv").write_text(meta)
    with pytest.raises(DcaseError, match=message):
        folds_of("own", tmp_path)


def test_windows_cover_long_clips_and_pad_short_ones(tmp_path):
    for name, seconds in {"short": 0.25, "overhanging": 1.05, "long": 2.5}.items():
        soundfile.write(tmp_path / f"{name}.wav", noise(int(8000 * seconds))[0], 8000)
    clips = survey([Clip(name, tmp_path / f"{name}.wav") for name in ("short", "overhanging", "long")])
    system = changed(systems(EDITIONS["own"])["cnn"], {"duration": 1})
    windows = Windows.of(system, clips)
    assert (windows.owners, windows.starts) == ([0, 1, 2, 2, 2], [0, 0, 0, 6000, 12_000])
    assert windows.per_clip(np.arange(5.0)[:, None]).tolist() == [[0], [1], [3]]
    heard_once = Windows.of(system, [replace(clip, digest="") for clip in clips])
    np.testing.assert_array_equal(windows.rows()[range(5)], next(heard_once.rows().batches(5)))
    looped = Windows.of(changed(system, {"padding": "repeat"}), clips).image(0)
    assert windows.image(0)[10, 50:].max() < -79 < -60 < looped[10, 50:].min()


def test_the_demo_learns_and_predicts_any_rate_or_length(dcase, tmp_path):
    assert dcase("demo", "classify", "--out", tmp_path).code == 0
    assert json.loads((tmp_path / "classify/metrics.json").read_text())["accuracy"] >= 0.85
    write_classes(tmp_path / "new", ["hum"], takes=1, seconds=7.3, rate=44_100)
    assert (
        dcase("predict", tmp_path / "classify", tmp_path / "new").out.splitlines()[1].split("\t")[1] == "hum"
    )


def test_precomputed_arrays_with_folds_and_awkward_labels(tmp_path):
    labels, rng, rows = ["NA", "007", "=1+1", "label"], np.random.default_rng(0), []
    (tmp_path / "arrays").mkdir()
    for number in range(32):
        frames = rng.normal(0, 0.1, (number % 5 + 1, 4)) + np.eye(4)[number % 4]
        np.save(tmp_path / f"arrays/{number}.npy", frames)
        rows.append((f"{number}.wav", labels[number % 4], number // 16))
    write_table(tmp_path / "meta.csv", [("filename", "label", "fold"), *rows])
    settings = {"features.kind": "arrays", "features.folder": tmp_path / "arrays"}
    options = {"system": "embedding", "data": tmp_path, "settings": settings, "out": tmp_path / "run"}
    run = dcasekit.run("classify", **options)
    assert (run.metrics["accuracy"], list(run.metrics["folds"])) == (1, ["0", "1"])
    again = dcasekit.score("classify", run.folder / "reference.tsv", run.folder / "predictions.tsv")
    assert again["log_loss"] == pytest.approx(run.metrics["log_loss"])
    assert dcasekit.predict(run.folder, tmp_path / "arrays/2.npy")[0]["label"] == "=1+1"
    np.save(tmp_path / "arrays/3.npy", np.zeros((4, 7)))
    np.save(tmp_path / "arrays/4.npy", np.array([{}]))
    with pytest.raises(DcaseError, match=r"(?s)4\.npy: damaged.*3\.npy: 7 values a frame, most have 4"):
        dcasekit.run("classify", **options)


def test_yamnet_tells_real_sounds_apart_and_survives_a_move(shared, tmp_path, monkeypatch):
    for label in ("001 - Dog bark", "002 - Rain", "009 - Rooster"):
        (tmp_path / "audio" / label).mkdir(parents=True)
        for path in sorted((shared / "audio/esc10" / label).glob("*A.ogg"))[:10]:
            shutil.copy(path, tmp_path / "audio" / label)
    model = tmp_path / "yamnet.tflite"
    shutil.copy(shared / "models/yamnet.tflite", model)
    options = {"system": "embedding", "data": tmp_path / "audio", "out": tmp_path / "run"}
    assert dcasekit.run("classify", settings={"features.model": model}, **options).metrics["accuracy"] > 0.8
    monkeypatch.setenv("DCASE_DATA", str(tmp_path / "data"))
    (tmp_path / "data/models").mkdir(parents=True)
    model.rename(tmp_path / "data/models/yamnet.tflite")
    rain = min((shared / "audio/esc10/002 - Rain").glob("5-*"))
    assert dcasekit.predict(tmp_path / "run", rain)[0]["label"] == "002 - Rain"


def test_another_file_is_not_taken_for_yamnet(tmp_path):
    (tmp_path / "other.tflite").write_bytes(b"model")
    options = {"system": "embedding", "settings": {"features.model": tmp_path / "other.tflite"}}
    with pytest.raises(DcaseError, match="is not the YAMNet file"):
        dcasekit.run("classify", data=write_classes(tmp_path / "audio"), **options)


OWN_NETWORK = """
import keras

def build(shape, classes):
    return keras.Sequential([keras.Input(shape), keras.layers.Flatten(), keras.layers.Dense(classes, %r)])
"""


def test_an_own_network_runs_only_when_named(tmp_path):
    audio, file = write_classes(tmp_path / "audio"), tmp_path / "mine.py"
    options = {"data": audio, "network": f"{file}:build"}
    options["settings"] = TINY_CNN | {"augmentation.crop_frames": 20, "training.learning_rate": 1e-4}
    losses = []
    for ending in ("softmax", None):
        file.write_text(OWN_NETWORK % ending)
        run = dcasekit.run("classify", out=tmp_path / str(ending), **options)
        losses.append(run.metrics["log_loss"])
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)
    assert len(dcasekit.predict(run.folder, audio, network=options["network"])) == 12
    with pytest.raises(DcaseError, match="name it with --network"):
        dcasekit.predict(run.folder, audio)
    with pytest.raises(DcaseError, match="is not the network"):
        dcasekit.predict(tmp_path / "softmax", audio, network=options["network"])
    with pytest.raises(DcaseError, match="holds another run: the network file"):
        dcasekit.run("classify", out=tmp_path / "softmax", **options)


def test_a_broken_own_network_is_explained_and_can_be_mended(tmp_path):
    file = tmp_path / "mine.py"
    options = {"data": write_classes(tmp_path / "audio"), "network": f"{file}:build", "out": tmp_path / "run"}
    file.write_text("def build(shape, classes):\n    return oops")
    with pytest.raises(DcaseError, match=r"mine\.py.*line 2: NameError"):
        dcasekit.run("classify", settings=TINY_CNN, **options)
    file.write_text(OWN_NETWORK.replace("Input(shape)", "Input((3, 3, 1))") % None)
    with pytest.raises(DcaseError, match="a Keras model for that shape"):
        dcasekit.run("classify", settings=TINY_CNN, **options)
    file.write_text(OWN_NETWORK % None)
    assert dcasekit.run("classify", settings=TINY_CNN, **options).metrics["clips"] == 2


def test_a_stray_file_among_split_folders_does_not_turn_them_into_classes(tmp_path):
    for split in ("train", "dev", "test"):
        write_classes(tmp_path / split, labels=("low ", "high"))
    assert {clip.label for clip in data.index(EDITIONS["own"], tmp_path)} == {"low", "high"}
    (tmp_path / "test/high/0.wav").rename(tmp_path / "test/0.wav")
    with pytest.raises(DcaseError, match=r"not under .*: test/0\.wav"):
        data.index(EDITIONS["own"], tmp_path)


def test_train_can_be_a_class(tmp_path):
    write_classes(tmp_path / "train", labels=("steam", "diesel"))
    write_classes(tmp_path, labels=("bus",))
    assert {clip.label for clip in data.index(EDITIONS["own"], tmp_path)} == {"train", "bus"}
