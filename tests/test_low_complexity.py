"""Task 1 since 2022, size limits, distillation and export."""

import importlib
import json
import shutil
import zipfile

import numpy as np
import pytest
import soundfile
import yaml
from ai_edge_litert.interpreter import Interpreter
from scipy.special import softmax

import dcasekit
from common.audio.synthetic import write_wav
from common.classification.responses import response_curves
from common.data import tau
from common.data.clips import Clip
from common.data.survey import survey
from common.data.tables import read_table, write_table
from common.features.presets import scene_mel
from common.networks.cp_mobile import CpMobile
from common.runs.demo import demo_data
from common.settings import flatten
from common.submission.validation import absent_keys
from common.training.augment import mixstyle
from dcasekit import DcaseError
from dcasekit.tasks import TASKS
from task1_asc import data
from task1_asc.complexity import count
from task1_asc.editions import EDITIONS
from task1_asc.meta import blank_meta
from task1_asc.networks import BaselineCnn
from task1_asc.systems import systems
from task1_asc.training import clips_of_part
from tests.support import TINY_CNN, TINY_SCENES

SHAPES = {"baseline": (40, 51, 1), "cp-mobile": (256, 65, 1), "vgg": (64, 50, 1), "se-resnet": (64, 50, 1)}
TINY = {"network.width": 8, "features.n_mels": 16, "training.epochs": 1}
ESC = {"dataset": "esc10", "demo": True}


@pytest.mark.parametrize(
    ("network", "shape", "rule", "precision", "wanted"),
    [
        (BaselineCnn(three_layers=True), (40, 51, 1), "nessi", "int8", {"bytes": 46_512, "macs": 29_234_920}),
        (
            CpMobile(),
            (256, 65, 1),
            "torchinfo",
            "float16",
            {"parameters": 61_148, "bytes": 122_296, "macs": 29_419_156},
        ),
    ],
)
def test_the_official_check_values(network, shape, rule, precision, wanted):
    counts = count(network.build(shape, 10), rule, precision)
    assert {key: counts[f"counted_{key}"] for key in wanted} == wanted


def test_the_2020_rule_gives_the_baselines_size():
    assert count(BaselineCnn().build((40, 500, 1), 3), "2020", "float32")[
        "counted_bytes"
    ] / 1024 == pytest.approx(450.1, abs=0.05)


@pytest.mark.parametrize("edition", ["2022", "2024"])
def test_every_system_fits_its_edition(edition):
    limits = EDITIONS[edition].limits
    for name, system in systems(EDITIONS[edition]).items():
        assert not limits.excess(
            count(system.network.build(SHAPES[name], 10), limits.rule, system.precision)
        ), name


def test_an_oversized_model_is_refused_before_training_and_a_teacher_at_submission(tmp_path, team):
    options = {"edition": "2023", "demo": True, "out": tmp_path / "run"}
    with pytest.raises(DcaseError, match="244,592 bytes is past the limit of 128,000"):
        dcasekit.run("task1", **options, settings={"precision": "float32"})
    with pytest.raises(DcaseError, match=r"[\d,]+ MACs is past the limit of 30,000,000"):
        dcasekit.run("task1", **options, settings={"precision": "int8", "network.width": 40})
    dcasekit.run("task1", **options, settings=TINY | {"precision": "float32", "oversize": True})
    with pytest.raises(DcaseError, match="oversize=true, so it cannot be submitted"):
        dcasekit.submit(tmp_path / "run", team=team, out=tmp_path / "a.zip")


def test_seeds_that_each_fit_are_refused_together(tmp_path, team):
    options = {"edition": "2023", "demo": True, "system": "baseline", "settings": {"training.epochs": 1}}
    runs = [dcasekit.run("task1", **options, seed=seed, out=tmp_path / str(seed)).folder for seed in (0, 1)]
    with pytest.raises(
        DcaseError, match=r"2 seeds count as one ensemble\) \(2\):\n.*bytes is past the limit"
    ):
        dcasekit.submit(runs, team=team, out=tmp_path / "a.zip")


def test_the_real_subset_lists_nest_and_2025_keeps_only_its_own(goldens, tmp_path):
    tens = tau._labelled(read_table(goldens / "metadata/tau2020_mobile/fold1_train.csv", ["filename"]))
    train = [
        (f"{name.rpartition('-')[0]}-{n}-{name.rpartition('-')[2]}", label)
        for name, label in tens.items()
        for n in range(10)
    ]
    for name in ("meta.csv", f"{tau.SETUP}/fold1_train.csv"):
        write_table(tmp_path / name, [("filename", "scene_label"), *train])
    shutil.copy(goldens / "metadata/tau2022_mobile/fold1_evaluate.csv", tmp_path / tau.SETUP)
    shutil.copytree(goldens / "metadata/dcase2024_splits", tmp_path, dirs_exist_ok=True)
    clips = [clip for clip in data.index(EDITIONS["2024"], tmp_path) if clip.split == "train"]
    assert [len(clips_of_part(f"split_{n}", clips)) for n in (5, 10, 25, 50, 100)] == [
        6980,
        13_960,
        34_900,
        69_800,
        139_620,
    ]
    assert len(data.index(EDITIONS["2025"], tmp_path)) == 34_900 + 29_680


def test_a_real_2024_meta_file_has_every_key_of_our_template(goldens):
    meta = yaml.safe_load((goldens / "submissions/2024/Yeo_NTU_task1_1.meta.yaml").read_text())
    assert absent_keys(meta, [key for key, _ in flatten(blank_meta(EDITIONS["2024"]))]) == []


def test_2025_gives_each_device_its_model_and_writes_an_inference_package(
    scenes, tmp_path, team, monkeypatch
):
    torch = pytest.importorskip("torch")
    settings = TINY | {"device_tuning": {"epochs": 2, "learning_rate": 0.1}}
    run = dcasekit.run(
        "task1", edition="2025", demo=True, out=tmp_path / "run", settings=settings, final=True
    ).folder
    assert sorted(path.name for path in (run / "models").glob("*/*/")) == ["a", "b", "c", "general"]
    dcasekit.submit(run, team=team, out=tmp_path / "a.zip")
    zipfile.ZipFile(tmp_path / "a.inference.zip").extractall(tmp_path / "package")
    monkeypatch.syspath_prepend(tmp_path / "package")
    module = importlib.import_module("deLopezJr_NO_task1.deLopezJr_NO_task1_1")
    audio = next(demo_of("task1", "2025").glob("*evaluation/audio"))
    logits, classes = module.predict([audio / "0.wav"] * 3 + [audio / "1.wav"], ["a", "b", "s9", "unknown"])
    submitted = read_table(run / "submission/output.csv", ["filename"]).numbers(classes)
    np.testing.assert_allclose(torch.stack(logits).softmax(1)[[0, 3]], submitted[:2], atol=1e-5)
    assert len({tuple(each.tolist()) for each in logits}) == 4
    model = module.load_model()
    (inputs,) = module.load_inputs([audio / "0.wav"], ["a"], model)
    np.testing.assert_allclose(module.get_model_for_device(model, "a")(inputs)[0], submitted[0], atol=0.02)


def test_mixstyle_moves_each_bands_statistics_and_keeps_its_shape_over_time():
    images = (
        np.random.default_rng(0)
        .normal(np.arange(8)[:, None, None, None], 1, (8, 4, 50, 1))
        .astype(np.float32)
    )
    mixed = mixstyle(images, np.random.default_rng(1))
    standard = [(each - each.mean(2, keepdims=True)) / each.std(2, keepdims=True) for each in (images, mixed)]
    np.testing.assert_allclose(*standard, atol=1e-4)
    assert np.abs(mixed.mean(axis=2) - images.mean(axis=2)).max() > 1


def test_an_impulse_response_colours_the_bands_as_convolving_does(tmp_path):
    write_wav(tmp_path / "irs/dull.wav", np.full((1, 2), 0.4), 16_000)
    write_wav(tmp_path / "irs/flat.wav", np.eye(1, 50) / 2, 16_000)
    dull, flat = response_curves(
        scene_mel(16_000), survey([Clip(n, tmp_path / f"irs/{n}.wav") for n in ("dull", "flat")])
    )
    assert np.abs(flat).max() < 0.01 and dull[0] == pytest.approx(3, abs=0.2) and dull[-1] < -15
    plain, coloured = (
        dcasekit.run(
            "classify", **ESC, out=tmp_path / str(len(extra)), settings=TINY_CNN | {"folds": [1]} | extra
        ).metrics
        for extra in ({}, {"impulse_responses.folder": tmp_path / "irs"})
    )
    assert coloured["coverage"]["response"] == 2 and coloured["log_loss"] != plain["log_loss"]


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    return dcasekit.run(
        "classify",
        **ESC,
        out=tmp_path_factory.mktemp("teacher"),
        settings={"network.momentum": 0.7, "augmentation.crop_frames": 0, "duration": 1},
    )


def test_a_student_learns_from_its_teacher_alone_and_never_from_one_that_saw_its_test_clips(
    teacher, tmp_path
):
    # A teacher that names each class as the next one.
    liar = shutil.copytree(teacher.folder, tmp_path / "liar")
    weights = dict(np.load(liar / "models/fold1/weights.npz"))
    np.savez(
        liar / "models/fold1/weights.npz",
        **weights | {key: np.roll(weights[key], 1, axis=-1) for key in list(weights)[-2:]},
    )

    def student(folder, name, **options):
        settings = {
            "network.momentum": 0.7,
            "augmentation.crop_frames": 0,
            "duration": 1,
            "folds": [1],
            "distillation": {"folder": folder, "weight": 1},
        }
        return dcasekit.run("classify", **ESC | options, out=tmp_path / name, settings=settings).metrics[
            "accuracy"
        ]

    assert student(teacher.folder, "a") > student(liar, "b") + 0.4
    with pytest.raises(DcaseError, match="was not tested on the clips of fold1"):
        student(teacher.folder, "c", dataset="urbansound8k")


@pytest.mark.parametrize("precision", ["float32", "float16", "int8"])
def test_an_export_is_scored_through_its_files_which_work_with_their_description_alone(
    teacher, precision, dcase
):
    done = dcase("export", teacher.folder, "--precision", precision, "--json")
    result, folder = json.loads(done.out), teacher.folder / "export" / precision
    gap = abs(result["log_loss"] - teacher.metrics["log_loss"])
    assert gap < 1e-5 if precision == "float32" else 0 < gap < 0.1
    model = result["models"]["fold1"]
    assert model["bytes"] / teacher.metrics["parameters"] < {"float32": 5, "float16": 3, "int8": 2}[precision]

    clip = next(demo_of("classify", "esc10").glob("*/audio/1-0-*"))
    features = {key: value for key, value in result["features"].items() if key != "kind"}
    samples, rate = soundfile.read(clip)
    window = samples[: round(result["duration"] * rate)]
    image = dcasekit.features(result["features"]["kind"], window, rate, **features)
    inputs = (image[None, :, : model["input_shape"][1], None] - model["mean"]) / model["deviation"]
    (logits,) = (
        Interpreter(str(folder / model["file"]))
        .get_signature_runner()(input_0=inputs.astype(np.float32))
        .values()
    )
    stored = np.load(teacher.folder / "scores/fold1.npz")
    wanted = stored["probabilities"][stored["ids"].tolist().index(clip.name)]
    assert model["output"] == "softmax" and softmax(logits[0]) == pytest.approx(
        wanted, abs=0.05 if gap > 1e-5 else 1e-4
    )


def demo_of(task, edition):
    return demo_data(TASKS[task], TASKS[task].edition(edition))


@pytest.mark.parametrize(
    ("system", "settings"),
    [
        ("baseline", {"training.xla": False, "network.hidden": [8]}),
        ("discriminative", {}),
        ("gammatone-ae", {}),
    ],
)
def test_task2_is_exported_with_thresholds_of_its_own(tmp_path, system, settings):
    run = dcasekit.run(
        "task2",
        demo=True,
        system=system,
        out=tmp_path,
        evaluate=False,
        settings=settings | {"training.epochs": 1},
    )
    exact, small = (dcasekit.export(tmp_path, precision=each) for each in ("float32", "int8"))
    assert exact["auc"] == pytest.approx(run.metrics["auc"], abs=0.011) and small["auc"] == pytest.approx(
        exact["auc"], abs=0.15
    )
    units = [next(iter(next(iter(each["models"].values()))["units"].values())) for each in (exact, small)]
    assert (
        units[0]["threshold"] != units[1]["threshold"]
        and (tmp_path / "export/int8" / units[1]["memory"]).exists()
    )


def test_export_needs_the_runs_own_data_and_a_folder_of_its_own(scenes, tmp_path):
    shutil.copytree(scenes / EDITIONS["2020a"].development.name, tmp_path / "data")
    run = dcasekit.run(
        "task1", data=tmp_path / "data", out=tmp_path / "run", evaluate=False, settings=TINY_SCENES
    )
    with pytest.raises(DcaseError, match="not empty and not an export"):
        dcasekit.export(run.folder, out=tmp_path)
    (tmp_path / "data").rename(tmp_path / "moved")
    with pytest.raises(DcaseError, match="name its folder with --data"):
        dcasekit.export(run.folder)
    assert dcasekit.export(run.folder, data=tmp_path / "moved")["log_loss"] == pytest.approx(
        run.metrics["log_loss"], abs=1e-4
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"duration": 0.5}, "58,838,312 MACs"), ({"augmentation.crop_frames": 64}, "134,771,940 MACs")],
)
def test_macs_are_counted_for_a_whole_clip(tmp_path, settings, message):
    with pytest.raises(DcaseError, match=message):
        dcasekit.run("task1", edition="2023", demo=True, out=tmp_path, settings=settings)


def test_a_teacher_must_keep_to_2025s_clips_and_hands_on_what_it_owes(tmp_path):
    write_wav(tmp_path / "mics/a.wav", np.eye(1, 50) / 2, 16_000)
    owed = {"precision": "float32", "protocol": "paper", "impulse_responses.folder": tmp_path / "mics"}
    dcasekit.run(
        "task1", edition="2023", demo=True, out=tmp_path / "teacher", settings=TINY | owed, energy=False
    )
    options = {
        "demo": True,
        "settings": TINY | {"precision": "float32", "distillation.folder": tmp_path / "teacher"},
    }
    with pytest.raises(DcaseError, match="its teacher must be of that edition"):
        dcasekit.run("task1", edition="2025", out=tmp_path / "a", **options)
    student = dcasekit.run("task1", edition="2023", out=tmp_path / "b", **options)
    assert any("teacher's checkpoint" in note for note in student.metrics["notes"])
    assert "impulse responses: mics" in (student.folder / "submission/meta.yaml").read_text()
    shutil.rmtree(tmp_path / "teacher")
    assert dcasekit.export(student.folder)["accuracy"] == student.metrics["accuracy"]
