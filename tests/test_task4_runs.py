import json
import os
import shutil
import signal
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
import yaml

import dcasekit
from common.data.tables import read_table
from common.runs.energy import kilowatt_hours
from common.settings import changed
from dcasekit import DcaseError
from task4_sed import data
from task4_sed.editions import EDITIONS
from task4_sed.embeddings import pooled
from task4_sed.score_files import read_events
from task4_sed.systems import systems
from task4_sed.windows import Windows
from tests.processes import killed
from tests.support import TINY_DETECTOR, as_words
from tests.test_run_folders import contents

OWN_NETWORK = """
import keras
def build(shape, classes):
    layers = keras.layers
    steps = [layers.AveragePooling2D((1, 2)), layers.Permute((2, 1, 3)), layers.Reshape((-1, shape[0]))]
    return keras.Sequential([keras.Input(shape), *steps, layers.Dense(classes)])
"""


def run(folder, out, settings=(), **options):
    options = {"energy": False} | options
    return dcasekit.run("task4", data=folder, out=out, settings=TINY_DETECTOR | dict(settings), **options)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return dcasekit.demo("task4", tmp_path_factory.mktemp("demo"))


def test_the_demo_learns_and_ends_in_a_valid_package(demo):
    verdict = dcasekit.validate(demo.folder / "submission.zip")
    assert verdict.valid and verdict.demo and list(verdict.systems.values()) == ["2024"]
    assert demo.metrics["intersection_f1"] > 0.5 and demo.metrics["mpauc"] > 0.2


@pytest.mark.parametrize(
    ("part", "keys"), [("dev-test", ("psds1", "psds2", "collar_f1")), ("maestro-test", ("mpauc",))]
)
def test_the_figures_are_those_of_the_official_packages_on_the_written_files(demo, part, keys):
    folder = demo.folder / "development" / part
    scored = dcasekit.score(
        "task4", folder / "reference.tsv", folder / "scores", durations=folder / "durations.tsv", verify=True
    )
    assert [demo.metrics[key] for key in keys] == pytest.approx(
        [scored["official"][key] for key in keys], abs=1e-9
    )


def test_submitted_scores_load_in_sed_scores_eval(demo):
    from sed_scores_eval.base_modules.io import read_sed_scores

    scores = read_sed_scores(next((demo.folder / "submission/run1.output").iterdir()))
    assert list(scores.columns) == ["onset", "offset", *EDITIONS["2024"].classes] and len(scores) == 156


def test_predict_finds_the_events_of_a_long_stereo_recording_at_another_rate(demo, tmp_path, dcase):
    folder = next((Path(os.environ["DCASE_CACHE"]) / "demo").glob("task4-2024-*[0-9]"))
    clips = [clip for clip in data.index(EDITIONS["2024"], folder) if clip.part == "dev-test"]
    joined = np.repeat(np.concatenate([soundfile.read(clip.path)[0] for clip in clips]), 2)
    soundfile.write(tmp_path / "long.flac", np.c_[joined, joined], 32_000)
    soundfile.write(tmp_path / "click.wav", np.zeros(10), 8000)
    rows = [
        f"long\t{e.onset + 10 * n}\t{e.offset + 10 * n}\t{e.label}\n"
        for n, c in enumerate(clips)
        for e in c.events
    ]
    (tmp_path / "reference.tsv").write_text(
        "filename\tonset\toffset\tevent_label\nclick\t\t\t\n" + "".join(rows)
    )
    command = [
        "predict",
        demo.folder,
        tmp_path / "long.flac",
        tmp_path / "click.wav",
        "--labels",
        tmp_path / "labels",
    ]
    (tmp_path / "events.tsv").write_text(dcase(*command).out)
    scored = dcasekit.score("task4", tmp_path / "reference.tsv", tmp_path / "events.tsv")
    assert scored["details"]["segment_f1"]["micro"] > 0.5
    track, table = read_events(tmp_path / "labels/long.txt"), read_events(tmp_path / "events.tsv")
    assert track.labels == table.labels[: len(track.labels)] and track.times.max() > 180
    assert "already there" in dcase(*command).err
    few, many = (
        dcasekit.predict(demo.folder, tmp_path / "long.flac", threshold=t)[0]["events"] for t in (0.8, 0.1)
    )
    assert len(few) < len(track.labels) < len(many)


def test_missing_and_empty_clips_are_listed_beside_the_score(desed, tmp_path, dcase):
    root = shutil.copytree(desed, tmp_path / "data")
    (root / "audio/validation/validation/dev-test_3.wav").unlink()
    shutil.copy(root / "audio/eval24/0.wav", root / "audio/validation/validation/quiet.wav")
    with (root / "metadata/validation/validation.tsv").open("a") as stream:
        stream.write("quiet.wav\t\t\t\n")
    out = dcase(
        "task4",
        "run",
        "--edition",
        "2023",
        "--system",
        "baseline",
        "--data",
        root,
        "--out",
        tmp_path / "run",
        "--no-energy",
        *as_words(TINY_DETECTOR),
    ).out
    assert (
        "dev-test: audio for 20 of 21 clips" in out
        and "\n19 clips" in out
        and "1 clips without events" in out
    )
    assert read_table(tmp_path / "run/missing.tsv", ["filename"]).rows == [["dev-test_3.wav", "dev-test"]]


def test_three_seeds_make_a_system_with_energy_and_macs(desed, tmp_path, team):
    runs = [
        run(desed, tmp_path / str(seed), edition="2023", system="baseline", seed=seed, energy=None)
        for seed in range(3)
    ]
    with pytest.raises(DcaseError, match="needs 3 runs that differ only in --seed"):
        dcasekit.submit([each.folder for each in runs[:2]], team=team, out=tmp_path / "a.zip")
    assert dcasekit.submit([each.folder for each in runs], team=team, out=tmp_path / "a.zip").valid
    with zipfile.ZipFile(tmp_path / "a.zip") as package:
        start = "task4/deLopezJr_NO_task4a_1/"
        meta = yaml.safe_load(package.read(f"{start}deLopezJr_NO_task4a_1.meta.yaml"))
        outputs = {
            package.read(f"{start}deLopezJr_NO_task4a_1_run{n}{kind}.output/0.tsv")
            for n in (1, 2, 3)
            for kind in ("", "_unprocessed")
        }
        assert len(outputs) == 6 and b"gpu_energy" in package.read(
            f"{start}codecarbon/run3_emissions_test.csv"
        )
    energy = np.mean([each.metrics["energy_kwh"]["training"] for each in runs])
    assert meta["system"]["complexity"]["energy_consumption"]["training"] == pytest.approx(energy, rel=1e-3)
    assert energy > 0 and meta["system"]["complexity"]["MACS"] == runs[0].metrics["macs"] > 0
    assert meta["submission"]["name"] == "crnn"


def test_energy_adds_up_over_attempts_even_if_one_was_cut_short(tmp_path):
    (tmp_path / "codecarbon").mkdir()
    (tmp_path / "codecarbon/emissions_training.csv").write_text(
        "run_id,energy_consumed\na,1\na,2\nb,0.25\nb,0.5\nb"
    )
    assert kilowatt_hours(tmp_path) == {"training": 2.5}


@pytest.mark.parametrize("edition", ["2020", "2022"])
def test_early_editions_hand_in_event_lists(desed, tmp_path, team, edition):
    result = run(
        desed, tmp_path / "run", edition=edition, system="fdy-sct", settings={"network.hta_blocks": 1}
    )
    for source, options in ((result.folder, {}), (result.folder / "submission", {"edition": edition})):
        assert list(
            dcasekit.submit(source, team=team, out=tmp_path / "a.zip", **options).systems.values()
        ) == [edition]
    assert list(dcasekit.validate(tmp_path / "a.zip").systems.values()) == [edition]
    assert "psds1" in result.metrics and "mpauc" not in result.metrics


def test_a_killed_compiled_run_ends_as_the_unbroken_one(desed, tmp_path):
    settings = TINY_DETECTOR | {"training.xla": True, "training.epochs": 3, "network.conv_dropout": 0.2}
    command = [
        "task4",
        "run",
        "--edition",
        "2021",
        "--data",
        desed,
        "--no-eval",
        *as_words(settings),
        "--out",
    ]

    def attempt(name, *kill):
        return killed([*command, tmp_path / name], *kill)

    assert attempt("broken", "checkpoint.npz", 3).code == -signal.SIGKILL
    assert "Resuming after epoch 2" in attempt("broken").err
    assert attempt("whole").code == 0
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


def test_the_final_model_hears_the_dev_test_clips_but_not_the_public_set(desed, tmp_path, monkeypatch):
    first, heard, original = run(desed, tmp_path, edition="2021"), set(), Windows.of.__func__

    def noting(cls, system, clips, for_scoring=False):
        heard.update(clip.part for clip in clips if not for_scoring)
        return original(cls, system, clips, for_scoring=for_scoring)

    monkeypatch.setattr(Windows, "of", classmethod(noting))
    assert run(desed, tmp_path, edition="2021", final=True).metrics["psds1"] == first.metrics["psds1"]
    assert "dev-test" in heard and "public" not in heard
    records = [
        json.loads((tmp_path / "models" / name / "model.json").read_text())
        for name in ("development", "final")
    ]
    assert records[0]["postprocessing"] == records[1]["postprocessing"]


def test_weak_labels_alone_train_an_own_network(desed, tmp_path):
    shutil.copytree(desed / "audio/train/weak", tmp_path / "data/audio")
    shutil.copy(desed / "metadata/train/weak.tsv", tmp_path / "data")
    (tmp_path / "net.py").write_text(OWN_NETWORK)
    result = run(tmp_path / "data", tmp_path / "run", network=f"{tmp_path / 'net.py'}:build")
    assert (result.metrics["edition"], result.metrics["parameters"]) == ("own", 17 * 10)
    assert "tagging_f1" in result.metrics and "psds1" not in result.metrics
    found = dcasekit.predict(
        result.folder, tmp_path / "data/audio/weak_0.wav", network=f"{tmp_path / 'net.py'}:build", threshold=0
    )
    assert len({event["event_label"] for event in found[0]["events"]}) == 10


def test_beats_embeddings_are_fused(desed, shared, tmp_path):
    pytest.importorskip("torch")
    beats = {
        "embeddings.kind": "beats",
        "embeddings.model": shared / "goldens/beats/tiny_random.pt",
        "network.hta_blocks": 1,
    }
    result = run(desed, tmp_path, beats, edition="2022", system="fdy-sct", evaluate=False)
    assert json.loads((tmp_path / "models/development/model.json").read_text())["input_shapes"] == [
        [16, 32, 1],
        [16, 64],
    ]
    assert dcasekit.predict(result.folder, desed / "audio/eval24/0.wav", threshold=0)[0]["events"]


def test_stored_embeddings_are_found_by_part_and_name_without_beats(desed, tmp_path):
    """Synthetic training and validation clips share their names."""
    clips = [clip for clip in data.index(EDITIONS["2021"], desed) if clip.id.endswith("_0.wav")][:2]
    clips = data.survey([type(clip)(f"{clip.part}/0.wav", clip.path, part=clip.part) for clip in clips])
    arrays = np.random.default_rng(0).standard_normal((2, 2, 768, 496), np.float32)
    for name, array in zip(("synth_train", "synth_val"), arrays, strict=True):
        with h5py.File(tmp_path / f"{name}.hdf5", "w") as file:
            file["filenames"], file["frame_embeddings"] = ["1", "0"], array
    system = changed(systems(EDITIONS["2024"])["baseline"], {"embeddings.folder": tmp_path})
    system = system.model_copy(update={"embeddings": data.settled_embeddings(system.embeddings)})
    rows = Windows.of(system, clips).rows()[1][[0, 1]]
    assert rows.nbytes == 2 * 156 * 768 * 2
    assert (rows == [pooled(array[1].T, 156) for array in arrays]).all()
    (tmp_path / "devtest.hdf5").write_text("cut short")
    with pytest.raises(DcaseError, match=r"devtest\.hdf5: not a file of DESED_task embeddings"):
        data.settled_embeddings(system.embeddings)
