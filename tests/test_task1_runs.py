import json
import shutil
import zipfile

import dcase_util
import numpy as np
import pytest
import yaml

import dcasekit
from common.classification.preparation import folds
from common.data import tau
from common.data.tables import read_table
from dcasekit import DcaseError
from task1_asc.editions import EDITIONS
from task1_asc.systems import systems
from tests.support import TINY_SCENES, as_words


@pytest.fixture(scope="module")
def demo_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")

    def finished(edition, seed=0, system="se-resnet"):
        options = {"edition": edition, "system": system, "seed": seed, "settings": TINY_SCENES}
        return dcasekit.run("task1", demo=True, out=folder / f"{edition}-{system}-{seed}", **options)

    return finished


def member(package, ending):
    with zipfile.ZipFile(package) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(ending))
        return archive.read(name).decode()


@pytest.mark.parametrize("edition", EDITIONS)
def test_every_edition_ends_in_scores_that_recompute_and_a_valid_package(
    demo_run, edition, team, tmp_path, dcase
):
    run = demo_run(edition)
    again = dcasekit.score(
        "task1", run.folder / "reference.tsv", run.folder / "predictions.tsv", edition=edition
    )
    for key in ("accuracy", "score" if edition == "2019c" else "log_loss"):
        assert again[key] == pytest.approx(run.metrics[key], abs=1e-7)
    assert dcase("submit", run.folder, "--team", team, "--out", tmp_path / "a.zip").code == 0
    outcome = dcase("validate", tmp_path / "a.zip")
    assert outcome.code == 0
    assert f"demo, not submittable: deLopezJr_NO_{EDITIONS[edition].subtask}_1 ({edition})" in outcome.out
    meta = yaml.safe_load(member(tmp_path / "a.zip", "meta.yaml"))
    counted, results = (
        run.metrics["complexity"] if edition >= "2022" else run.metrics,
        meta["results"]["development_dataset"],
    )
    assert meta["system"]["complexity"]["total_parameters"] == counted["parameters"]
    ranked = run.metrics.get("score", run.metrics["accuracy"])
    assert results.get("split_100", results)["overall"]["accuracy"] == pytest.approx(100 * ranked, abs=0.01)
    assert "demo" in meta["results"]["notes"][0]
    layout = {} if edition > "2020" else {"csv_header": False, "fields": ["filename", "scene_label"]}
    output = str(run.folder / f"submission/output{'.split_5' * (edition == '2024')}.csv")
    official = dcase_util.containers.MetaDataContainer().load(output, delimiter="\t", **layout)
    assert [item.filename for item in official] == [f"audio/{number}.wav" for number in range(12)]


def test_seeds_are_one_system_and_other_settings_another(demo_run, team, tmp_path):
    runs = [demo_run("2020b"), demo_run("2020b", system="vgg"), demo_run("2020b", seed=1)]
    (tmp_path / "report.pdf").write_bytes(b"%PDF-1.4")
    out = tmp_path / "a.zip"
    verdict = dcasekit.submit(
        [run.folder for run in runs], team=team, out=out, report=tmp_path / "report.pdf"
    )
    assert (len(verdict.systems), verdict.warnings) == (2, [])
    assert member(out, "/task1/deLopezJr_NO_task1.technical_report.pdf") == "%PDF-1.4"
    seeds = [np.load(run.folder / "scores/evaluation.npz")["probabilities"] for run in runs[::2]]
    written = np.loadtxt(member(out, "_1.output.csv").splitlines(), skiprows=1, usecols=(2, 3, 4))
    assert not np.allclose(*seeds)
    np.testing.assert_allclose(written, np.mean(seeds, axis=0), atol=1e-8)
    complexity = yaml.safe_load(member(out, "_1.meta.yaml"))["system"]["complexity"]
    assert complexity["total_parameters"] == 2 * runs[0].metrics["parameters"]


def test_an_outside_system_is_packed_only_if_valid(team, tmp_path):
    folder, out = tmp_path / "torch-net", tmp_path / "a.zip"
    folder.mkdir()
    rows = [f"audio/{number}.wav\tbus\n" for number in range(7200)]
    (folder / "output.csv").write_text("".join(rows))
    (folder / "meta.yaml").write_text("system: {complexity: {total_parameters: 77}}")
    with pytest.raises(DcaseError, match="give --edition"):
        dcasekit.submit(folder, team=team, out=out)
    assert not dcasekit.submit(folder, team=team, out=out, edition="2019a").demo
    assert "total_parameters: 77" in member(out, "meta.yaml")
    good = out.read_bytes()
    (folder / "output.csv").write_text("".join(rows[1:]))
    with pytest.raises(DcaseError, match=r"was not written.*missing: 0\.wav"):
        dcasekit.submit(folder, team=team, out=out, edition="2019a")
    assert out.read_bytes() == good


def test_two_years_do_not_share_a_package(demo_run, team, tmp_path):
    with pytest.raises(DcaseError, match="one package serves one challenge"):
        dcasekit.submit(
            [demo_run("2019a").folder, demo_run("2020a").folder], team=team, out=tmp_path / "a.zip"
        )


def test_final_adds_a_model_and_keeps_the_development_figures(scenes, team, tmp_path, dcase):
    out = tmp_path / "run"
    command = [
        "task1",
        "run",
        "--edition",
        "2020b",
        "--data",
        scenes,
        "--out",
        out,
        "--json",
        *as_words(TINY_SCENES),
    ]
    development = json.loads(dcase(*command, "--no-eval").out)
    assert "without --no-eval" in dcase("submit", out, "--team", team, "--out", tmp_path / "a.zip").err
    outcome = dcase(*command, "--final")
    finished = json.loads(outcome.out)
    assert "final model" in finished["notes"].pop()
    assert finished == development
    assert "Training final on 18 clips" in outcome.err
    assert "Training development" not in outcome.err
    audio = scenes / EDITIONS["2020b"].evaluation.name / "audio/0.wav"
    submitted = read_table(out / "submission/output.csv", ["filename"]).numbers(EDITIONS["2020b"].classes)[0]
    assert list(dcasekit.predict(out, audio)[0]["probabilities"].values()) == pytest.approx(
        submitted, abs=1e-5
    )
    assert "has 12 of the 8,640" in dcase("submit", out, "--team", team, "--out", tmp_path / "a.zip").err


def test_the_baseline_trains_on_full_length_input(scenes, tmp_path):
    options = {
        "edition": "2020b",
        "system": "baseline",
        "settings": {"training.epochs": 1},
        "evaluate": False,
    }
    run = dcasekit.run("task1", data=scenes, out=tmp_path, **options)
    assert json.loads((tmp_path / "models/development/model.json").read_text())["input_shape"] == [40, 500, 1]
    assert run.metrics["notes"] == ["shortened schedule: 1 of 200 epochs"]


def test_predict_on_original_recordings(demo_run, shared, dcase, tmp_path):
    stereo, mono = shared / "audio/tut_urban_scenes_2018", shared / "audio/tau_urban_scenes_2022_mobile"
    moved = shutil.copytree(demo_run("2019a").folder, tmp_path / "moved here")
    for run, audio, count in ((moved, stereo, 3), (demo_run("2020a").folder, mono, 7)):
        predictions = json.loads(dcase("predict", run, audio, "--json").out)
        assert [sum(each["probabilities"].values()) for each in predictions] == pytest.approx([1] * count)
    refusal = dcase("predict", moved, mono)
    assert (refusal.code, refusal.out, refusal.err.count("is mono, but hpd features need stereo")) == (
        1,
        "",
        7,
    )


def test_the_official_lists_split_by_location(goldens, tmp_path):
    shutil.copytree(goldens / "metadata/tau2020_mobile", tmp_path / tau.SETUP)
    shutil.copy(goldens / "metadata/tau2020_mobile/meta.csv", tmp_path)
    clips, system = tau.development_clips(tmp_path), systems(EDITIONS["2020a"])["baseline"]
    (fold,) = folds(system, clips, 0)
    assert (len(clips), len(fold.train) + len(fold.validation), len(fold.test)) == (23_035, 13_962, 2968)
    assert len(fold.validation) / 13_962 == pytest.approx(0.3, abs=0.02)
    assert not {clip.group for clip in fold.train} & {clip.group for clip in (*fold.validation, *fold.test)}
    assert all((clip.group, clip.device) == (tau.place_of(clip.id), tau.device_of(clip.id)) for clip in clips)
    (paper,) = folds(system.model_copy(update={"protocol": "paper"}), clips, 0)
    assert (len(paper.train), paper.validation) == (13_962, paper.test)


def test_another_editions_folder_is_refused(scenes):
    with pytest.raises(DcaseError, match="is --edition right"):
        dcasekit.run("task1", edition="2020a", data=scenes / EDITIONS["2019a"].development.name)


def test_an_existing_run_never_starts_a_download(demo_run):
    with pytest.raises(DcaseError, match=r"TAU.* already holds a run"):
        dcasekit.run("task1", edition="2020b", out=demo_run("2020b").folder)
