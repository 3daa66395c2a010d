"""Task 3 from data to package."""

import hashlib
import shutil
import signal
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
import yaml

import dcasekit
from common.data.download import RemoteFile
from common.data.tables import read_table
from common.runs.demo import demo_data
from common.settings import changed, flatten
from dcasekit import DcaseError
from dcasekit.tasks import TASKS
from task3_seld import data
from task3_seld.demo import write_corpus
from task3_seld.editions import EDITIONS
from task3_seld.systems import systems
from tests.processes import killed
from tests.support import TINY_CONFORMER, TINY_SELDNET, as_words, noise, write_classes, zipped

SMALL = {"train": 3, "validation": 1, "test": 2, "duration": 2}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seld")
    for name in ("2020-mic", "2022", "2024", "2025"):
        write_corpus(EDITIONS[name], folder, scenes=1, seconds=2.35)
    return folder


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return dcasekit.demo("task3", tmp_path_factory.mktemp("demo"))


def test_the_demo_learns_and_its_package_is_accepted(demo):
    assert demo.metrics["micro"]["f"] > 0.2 and demo.metrics["micro"]["le"] < 45
    verdict = dcasekit.validate(demo.folder / "submission.zip")
    assert verdict.valid and verdict.demo and verdict.systems == {"Demo_DEMO_task3a_1": "2023"}


def test_predict_takes_any_length_and_rate_and_repeats_the_run(demo, tmp_path, dcase):
    clip = min(demo_data(TASKS["task3"], EDITIONS["2023"]).glob("*/foa_dev/dev-test-tau/*"))
    (found,) = dcasekit.predict(demo.folder, clip, labels=tmp_path)
    name = f"{clip.stem}.csv"
    assert (tmp_path / name).read_text() == (demo.folder / "development/estimate" / name).read_text()
    assert sum(len(event["frames"]["azimuth"]) for event in found["events"]) == len(
        (tmp_path / name).read_text().split()
    )
    with pytest.raises(DcaseError, match="may hold true labels"):
        dcasekit.predict(demo.folder, clip, labels=tmp_path)

    samples = soundfile.read(clip)[0]
    soundfile.write(
        tmp_path / "long.flac", soxr.resample(np.tile(samples, (3, 1))[:-1000], 24_000, 44_100), 44_100
    )
    soundfile.write(tmp_path / "short.wav", samples[:100], 24_000)
    long, short = dcasekit.predict(demo.folder, [tmp_path / "long.flac", tmp_path / "short.wav"])
    assert 25 < max(event["offset"] for event in long["events"]) <= 30
    assert all(event["offset"] == 0.1 for event in short["events"])
    soundfile.write(tmp_path / "two.wav", noise(9000, 2).T, 24_000)
    assert "foa audio has 4 channels" in dcase("predict", demo.folder, tmp_path / "two.wav").err
    assert dcase("predict", demo.folder, clip).out.startswith(
        "filename\tonset\toffset\tevent_label\tazimuth\televation\n"
    )


@pytest.mark.parametrize(
    ("edition", "system", "settings"),
    [
        ("2020-mic", "se-seldnet", TINY_SELDNET),
        ("2020-mic", "conformer", TINY_CONFORMER | {"features.cue": "salsa-lite"}),
        ("2022", "baseline", TINY_SELDNET),
        ("2024", "conformer", TINY_CONFORMER),
        ("2025", "baseline", TINY_SELDNET),
    ],
)
def test_a_run_scores_as_its_files_do_in_every_form(root, tmp_path, edition, system, settings):
    result = dcasekit.run(
        "task3",
        edition=edition,
        system=system,
        data=root,
        out=tmp_path,
        settings=settings | {"threshold": 0.05},
    )
    again = dcasekit.score(
        "task3", tmp_path / "development/reference", tmp_path / "development/estimate", edition=edition
    )
    ours, theirs = (
        dict(flatten({key: each[key] for key in ("micro", "classes")})) for each in (result.metrics, again)
    )
    assert ours == pytest.approx(theirs, abs=1e-3) and again["micro"]["f"] is not None
    assert ("evaluation" in result.metrics) == edition.startswith("2020")
    assert result.metrics["coverage"]["train"] == {"2020-mic": 4, "2025": 5}.get(edition, 7)
    forms = sorted(path.name for path in (tmp_path / "submission").iterdir())
    assert forms == ["baseline", "task_page"][: 1 + (edition != "2025")]
    if edition == "2020-mic":
        for form in forms:
            own = dcasekit.score(
                "task3",
                root / "TAU-NIGENS-2020/metadata_eval",
                tmp_path / "submission" / form,
                edition="2020",
            )
            assert own["le"] == pytest.approx(result.metrics["evaluation"]["le"], abs=1e-3)


def test_validation_is_whole_training_rooms_unless_the_papers_protocol_is_asked_for(root):
    edition, system = EDITIONS["2024"], systems(EDITIONS["2024"])["baseline"]
    clips = data.prepare(edition, system, data.index(edition, root / "STARSS23"))[1]
    (fold,) = data.folds(system, clips, 0)
    assert [clip.id[:19] for clip in fold.validation] == ["dev-train-tau/fold3"]
    assert fold.validation[0].group not in {clip.group for clip in fold.train if not clip.fold}
    assert data.folds(system.model_copy(update={"protocol": "paper"}), clips, 0)[0].validation == fold.test


def test_a_killed_run_ends_as_an_unbroken_one(root, tmp_path):
    settings = dict(flatten(TINY_CONFORMER)) | {"training.epochs": 3}
    command = ["task3", "run", "--edition", "2025", "--data", root, "--final", *as_words(settings), "--out"]
    assert killed([*command, tmp_path / "a"], "development/checkpoint.npz", 2).code == -signal.SIGKILL
    assert "Resuming after epoch 1" in killed([*command, tmp_path / "a"]).err
    dcasekit.run("task3", edition="2025", data=root, final=True, settings=settings, out=tmp_path / "b")
    first, second = (np.load(tmp_path / name / "scores/evaluation-final.npz")["tracks"] for name in "ab")
    assert np.array_equal(first, second)


def test_two_seeds_are_one_system_and_an_own_network_serves(tmp_path, team):
    (tmp_path / "net.py").write_text(
        "import keras\n"
        "def build(shape, outputs):\n"
        "    x = keras.Input(shape)\n"
        "    y = keras.layers.AveragePooling2D((shape[0], 5))(x)[:, 0]\n"
        "    return keras.Model(x, keras.layers.Dense(outputs, 'tanh')(y))\n"
    )
    options = {
        "demo": True,
        "system": "baseline",
        "network": f"{tmp_path}/net.py:build",
        "settings": {"training.epochs": 1},
    }
    runs = [dcasekit.run("task3", seed=seed, out=tmp_path / str(seed), **options).folder for seed in (0, 1)]
    assert len(dcasekit.submit(runs, team=team, out=tmp_path / "a.zip").systems) == 1
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        meta = yaml.safe_load(
            archive.read(next(name for name in archive.namelist() if name.endswith(".yaml")))
        )
    assert meta["system"]["complexity"]["total_parameters"] == 2 * 8 * 117
    assert dcasekit.submit(runs[0] / "submission/task_page", team=team, out=tmp_path / "b.zip").valid


def test_synth_keeps_recordings_apart_and_serves_as_a_corpus_or_as_extra_scenes(root, tmp_path):
    events = write_classes(tmp_path / "events", ("knock", "bell"))
    for name in ("a", "b"):
        dcasekit.synth("task3", events=events, backgrounds=events, out=tmp_path / name, settings=SMALL)
    assert all(
        path.read_bytes() == (tmp_path / "b" / path.relative_to(tmp_path / "a")).read_bytes()
        for path in (tmp_path / "a").rglob("*.*")
    )
    sources = [row for row in read_table(tmp_path / "a/sources.tsv", ["filename"]).rows if row[1]]
    assert len({row[0] for row in sources}) == len(sources) == 12 and len({row[2] for row in sources}) == 3

    result = dcasekit.run(
        "task3",
        edition="2022",
        system="baseline",
        data=tmp_path / "a",
        out=tmp_path / "run",
        settings=TINY_SELDNET,
    )
    assert list(result.metrics["classes"]) == ["bell", "knock"]
    assert result.metrics["coverage"] == {"test": 2, "train": 3, "validation": 1}
    assert any("synthetic corpus" in note for note in result.metrics["notes"])

    edition = EDITIONS["2024"]
    system = systems(edition)["conformer"]
    system = system.model_copy(update={"extra": system.extra.model_copy(update={"folder": tmp_path / "a"})})
    extra = [
        clip
        for clip in data.prepare(edition, system, data.index(edition, root / "STARSS23"))[1]
        if clip.fold == "extra"
    ]
    assert len(extra) == 6 and {edition.classes[kind] for clip in extra for kind in clip.labels.kind} == {
        "bell",
        "knock",
    }
    (tmp_path / "a/metadata_dev/classes.txt").write_text("bell\nknocks\n")
    with pytest.raises(DcaseError, match="'knocks'; did you mean 'knock'"):
        data.prepare(edition, system, data.index(edition, root / "STARSS23"))


def test_download_unpacks_spanned_and_cut_archives(root, server, tmp_path, monkeypatch):
    if not shutil.which("zip"):
        pytest.skip("needs Info-ZIP's zip")
    edition, made = EDITIONS["2024"], tmp_path / "made"
    made.mkdir()
    for name in ("foa_dev", "metadata_dev", "foa_eval"):
        subprocess.run(
            ["zip", "-qr", "-s", "1m", made / f"{name}.zip", name], cwd=root / "STARSS23", check=True
        )
    whole = zipped(
        {
            path.relative_to(root).as_posix(): path.read_bytes()
            for path in (root / edition.synthetic.name).rglob("*.*")
        }
    )
    for number, part in enumerate((whole[:300_000], whole[300_000:]), 1):
        (made / f"synth.zip.00{number}").write_bytes(part)

    def local(dataset, *starts):
        paths = [path for path in made.iterdir() if path.name.startswith(starts)]
        server.files |= {f"/{path.name}": path.read_bytes() for path in paths}
        remote = (
            RemoteFile(p.name, f"{server.url}/{p.name}", f"md5:{hashlib.md5(p.read_bytes()).hexdigest()}")
            for p in paths
        )
        return replace(dataset, archives=tuple(remote))

    served = {
        "development": local(edition.development, "foa_dev", "metadata_dev"),
        "evaluation": local(edition.evaluation, "foa_eval"),
        "synthetic": local(edition.synthetic, "synth"),
    }
    monkeypatch.setitem(EDITIONS, "2024", replace(edition, **served))
    assert (made / "foa_dev.z01").exists()
    assert (
        dcasekit.download("task3", edition="2024", data=tmp_path / "data") == [tmp_path / "data/STARSS23"] * 2
    )
    for name in ("STARSS23", edition.synthetic.name):
        for path in (root / name).rglob("*.*"):
            assert (tmp_path / "data" / path.relative_to(root)).read_bytes() == path.read_bytes()


def outside_system(folder, names, text):
    folder.mkdir()
    for name in names:
        (folder / f"{name}.csv").write_text(text)
    return folder


MIXES = [f"mix{number:03}" for number in range(1, 80)]


@pytest.mark.parametrize(
    ("edition", "names", "text", "message"),
    [
        ("2023", MIXES, "1,2,30,10\n", None),
        ("2024", MIXES, "1,2,0,0.6,0.8,0,1.5\n", None),
        (
            "2025",
            [f"sample{n:05}" for n in range(1, 10_001)],
            "frame,class,source,azimuth,distance,onscreen\n1,2,0,-30,150,0\n",
            None,
        ),
        ("2020", MIXES, "1,2,30,10\n", "no file for mix080"),
        ("2023", [*MIXES, "mix100"], "1,2,30,10\n", "no evaluation recording: mix100"),
        ("2023", MIXES, "frame,class,azimuth,elevation\n", "line 1: expected numbers"),
        ("2023", MIXES, "1;2;30;10\n", "line 1: expected numbers"),
        ("2023", MIXES, "\ufeff1,2,30,10\n", "byte-order mark"),
        ("2023", MIXES, "1,13,30,10\n", "class is no whole number"),
        ("2024", MIXES, "1,2,0,30,10,150\n", "look like cm"),
        ("2025", ["sample00001"], "1,2,0,-30,150,0\n", "expected the header"),
    ],
)
def test_an_outside_system_is_packed_only_if_it_is_valid(tmp_path, team, edition, names, text, message):
    folder, options = (
        outside_system(tmp_path / "system", names, text),
        {"team": team, "out": tmp_path / "a.zip", "edition": edition},
    )
    if message:
        with pytest.raises(DcaseError, match=message):
            dcasekit.submit(folder, **options)
    else:
        dcasekit.submit(folder, **options)
        verdict = dcasekit.validate(tmp_path / "a.zip")
        assert verdict.valid and not verdict.demo and list(verdict.systems.values()) == [edition]


def test_further_scenes_bring_no_test_audio_and_may_be_in_metres(root, tmp_path):
    edition, other = EDITIONS["2024"], shutil.copytree(root / "STARSS23", tmp_path / "other")
    (test,) = other.glob("foa_dev/dev-test-tau/*")
    for name, samples in (("copy", soundfile.read(test, dtype="int16")[0]), ("new", noise(24_000, 4).T)):
        soundfile.write(other / f"foa_dev/{name}.wav", samples, 24_000)
        (other / f"metadata_dev/{name}.csv").write_text("1,2,0,30,10,1.5\n")
    system = changed(systems(edition)["baseline"], {"extra.folder": other})
    (added,) = (
        clip
        for clip in data.prepare(edition, system, data.index(edition, root / "STARSS23"))[1]
        if clip.fold == "extra"
    )
    assert added.id == "extra/new.wav" and added.labels.distance.tolist() == [1.5]


def test_what_is_not_wanted_or_not_finished_does_not_block_the_development_set(root, tmp_path):
    edition = EDITIONS["2024"]
    folder = shutil.copytree(
        root / "STARSS23", tmp_path / "STARSS23", ignore=shutil.ignore_patterns("foa_eval")
    )
    edition.evaluation.work_folder(folder).mkdir()
    assert (
        data.fetch_development(
            edition, tmp_path, changed(systems(edition)["baseline"], {"official_synthetic": False})
        )
        == folder
    )
    with pytest.raises(DcaseError, match=r"synthetic dataset 2024.*DCASE_OFFLINE"):
        data.fetch_development(edition, tmp_path)
