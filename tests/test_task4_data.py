import hashlib
import io
import json
import shutil
import tarfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import dcasekit
from common.audio.synthetic import write_wav
from common.data.download import zenodo_file
from common.data.tables import read_table, write_table
from common.settings import changed
from dcasekit import DcaseError
from dcasekit.tasks import TASKS
from task4_sed import archives, data, youtube
from task4_sed.editions import DESED_CLASSES, EDITIONS
from task4_sed.maestro import TEST_HOP, TEST_RECORDINGS, TRAINING_HOP, window_spans
from task4_sed.score_files import read_durations
from task4_sed.systems import systems
from tests.support import TINY_DETECTOR, noise, zipped

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="cutting clips needs ffmpeg")
STRONG = "filename\tonset\toffset\tevent_label\n"


def prepared(folder, edition=None):
    rules = TASKS["task4"].edition(edition, data=folder)
    system = changed(systems(rules)["baseline"], TINY_DETECTOR)
    return data.prepare(rules, system, data.index(rules, data.fetch_development(rules, folder)))[1]


def own_corpus(folder, tables, names=tuple(f"audio/{n}.wav" for n in range(10)), seconds=1):
    for seed, name in enumerate(names):
        write_wav(folder / name, noise(8000 * seconds, seed=seed), 8000)
    for name, text in tables.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_the_official_lists_and_split_give_the_published_counts(shared, tmp_path):
    goldens = shared / "goldens/task4"
    for source, place in (
        ("desed_train/weak", "train"),
        ("desed_train/unlabel_in_domain", "train"),
        ("desed_validation/validation", "validation"),
        ("desed_public_eval/public", "eval"),
    ):
        (tmp_path / "metadata" / place).mkdir(parents=True, exist_ok=True)
        shutil.copy(goldens / f"{source}.tsv", tmp_path / "metadata" / place)
    clips = data.index(EDITIONS["2021"], tmp_path)
    assert Counter(clip.part for clip in clips) == {
        "weak": 1578,
        "unlabeled": 14412,
        "dev-test": 1168,
        "public": 692,
    }
    assert sum(not clip.events for clip in clips if clip.part == "dev-test") == 15
    assert all(len(clip.group) == 11 for clip in clips)
    listed = (goldens / "maestro_real/validation_split.csv").read_text().split()[1:]
    assert {name.removesuffix(".txt") for name in listed} == TEST_RECORDINGS
    windows = Counter()
    for name, seconds in read_durations(goldens / "maestro_real/development_metadata.csv").items():
        is_test = name in TEST_RECORDINGS
        windows[is_test] += len(list(window_spans(seconds, TEST_HOP if is_test else TRAINING_HOP)))
    assert windows == {False: 7503, True: 718}


def test_original_desed_soundscapes_load(shared):
    clips = data.index(EDITIONS["own"], shared / "audio/desed_synthetic")
    assert [clip.path.name for clip in clips] == ["5.wav", "7.wav"]
    assert sum(len(clip.events) for clip in clips) == 8


def test_validation_is_carved_by_recording_and_each_year_has_its_parts(desed):
    clips = prepared(desed)
    sides = {(clip.group, clip.split) for clip in clips if clip.part.startswith("maestro")}
    assert sorted(split for _, split in sides) == ["test", "test", "train", "train", "validation"]
    assert {clip.part for clip in clips if clip.split == "validation"} == {
        "weak",
        "maestro",
        "synthetic-validation",
    }
    assert {clip.part for clip in clips} - {clip.part for clip in prepared(desed, "2021")} == {
        "strong",
        "maestro",
        "maestro-test",
    }


def test_a_desed_task_folder_works_as_it_is(desed, tmp_path):
    """With only its 16 kHz copies, and MAESTRO already cut into windows."""
    root = shutil.copytree(desed, tmp_path / "data/dcase/dataset")
    (root / "audio/train/weak").rename(root / "audio/train/weak_16k")
    (root / "audio/validation/synthetic21_validation").mkdir()
    (root / "dcase_synth/audio/validation/synthetic21_validation/soundscapes").rename(
        root / "audio/validation/synthetic21_validation/soundscapes_16k"
    )
    wanted = data.index(EDITIONS["2024"], desed)
    for part, place in (("maestro", "maestro_real_train"), ("maestro-test", "maestro_real_validation")):
        rows = [("filename", "onset", "offset", "event_label", "confidence")]
        for clip in (clip for clip in wanted if clip.part == part):
            name = clip.id.partition("/")[2]
            write_wav(root / "audio" / f"{place}_16k" / name, noise(100), 16_000)
            rows += [
                (name, e.onset - clip.start, e.offset - clip.start, e.label, e.confidence)
                for e in clip.events
            ]
        write_table(root / f"metadata/{place}.tsv", rows)
    shutil.rmtree(root / "MAESTRO_original")
    before = sorted(tmp_path.rglob("*"))
    found = data.index(EDITIONS["2024"], data.fetch_development(EDITIONS["2024"], tmp_path))
    assert sorted((c.id, c.split, c.group, len(c.events)) for c in found) == sorted(
        (c.id, c.split, c.group, len(c.events)) for c in wanted
    )
    assert all(clip.path.exists() for clip in found) and sorted(tmp_path.rglob("*")) == before


def test_a_video_that_is_tested_on_is_not_trained_on(desed, tmp_path):
    root = shutil.copytree(desed, tmp_path / "data")
    for table, folder, name in (
        ("train/audioset_strong", "train/strong_label_real", "Yab_cd-efghi_30.000_40.000.wav"),
        ("eval/public", "eval/public", "ab_cd-efghi_0_10.wav"),
    ):
        write_wav(root / "audio" / folder / name, noise(16_000), 16_000)
        with (root / f"metadata/{table}.tsv").open("a") as stream:
            stream.write(f"{name}\t0\t1\tDog\n")
    assert [(c.part, c.split) for c in prepared(root) if c.group == "ab_cd-efghi"] == [
        ("public", "test"),
        ("strong", "unused"),
    ]


def test_own_tables_name_their_splits_and_groups_stay_together(tmp_path):
    rows = "".join(f"{n}.wav\t0.1\t0.5\tNA\tsite{n // 2}\n" for n in range(8))
    tables = {
        "strong.tsv": STRONG[:-1] + "\tgroup\n" + rows,
        "weak_train.csv": 'Filename,Event_Labels\r\n8,"NA, 007"\r\n9,\r\n',
    }
    clips = prepared(
        own_corpus(tmp_path, tables, [*(f"audio/{n}.wav" for n in range(10)), "unlabeled/x.wav"])
    )
    assert [(c.part, c.label) for c in clips[8:]] == [("weak", "007,NA"), ("weak", ""), ("unlabeled", "")]
    assert sorted(split for _, split in {(c.group, c.split) for c in clips[:8]}) == [
        "test",
        "train",
        "train",
        "validation",
    ]
    (tmp_path / "weak_train.csv").rename(tmp_path / "weak_test.csv")
    assert [clip.id for clip in prepared(tmp_path) if clip.split == "test"] == ["audio/8.wav", "audio/9.wav"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (STRONG + "absent.wav\t0\t1\ta\n", "line 2: absent.wav is not under"),
        (STRONG + "0.wav\t100\t500\ta\n", "times are in seconds"),
        (STRONG + "0.wav\t0.5\t0.2\ta\n", "onset <= offset"),
        (STRONG + "0.wav\t0\t1\tDog\n1.wav\t0\t1\tdog\n", "differ only in case"),
        (STRONG + "0.wav\t0\t1\ta\n", "too few clips"),
        ("filename\tonset\tuntil\tevent_label\n0.wav\t0\t1\ta\n", "no column 'offset'"),
        ("filename\tevent_labels\n0.wav\ta\n", "--set duration=2"),
        ("filename\tevent_labels\tsplit\n0.wav\ta\tholdout\n", "split is 'holdout'"),
    ],
)
def test_a_mistake_in_own_labels_is_named(tmp_path, table, message):
    with pytest.raises(DcaseError, match=message):
        prepared(own_corpus(tmp_path, {"labels.tsv": table}, seconds=2))


def test_offline_the_way_round_youtube_is_told(desed, tmp_path):
    root = shutil.copytree(desed, tmp_path / "data")
    shutil.rmtree(root / "audio/train/weak")
    with pytest.raises(DcaseError, match=r"audio/train/weak; an empty folder does without"):
        prepared(root)
    (root / "audio/train/weak").mkdir()
    assert {clip.split for clip in prepared(root) if clip.part == "weak"} == {"missing"}


@pytest.fixture
def videos(server, monkeypatch):
    """A ramp of four seconds, so that each sample tells its time."""
    monkeypatch.setattr(youtube, "WATCH_URL", server.url + "/{video}.wav")
    content = io.BytesIO()
    soundfile.write(content, np.linspace(0, 0.4, 4 * 44_100), 44_100, format="WAV")
    server.files |= {f"/{letter * 11}.wav": content.getvalue() for letter in "abcd"}
    return server


@needs_ffmpeg
def test_youtube_clips_are_cut_and_a_refusal_is_not_taken_for_a_lost_video(videos, tmp_path):
    names = ["Yaaaaaaaaaaa_1.000_3.000.wav", "Yzzzzzzzzzzz_0.000_1.000.wav", "Ybbbbbbbbbbb_9.000_10.000.wav"]
    videos.faults = [429] * 100
    with pytest.raises(DcaseError, match="Run again later to resume"):
        youtube.fetch_clips(names, tmp_path / "weak", tmp_path / "missing.tsv")
    videos.faults = []
    youtube.fetch_clips(names, tmp_path / "weak", tmp_path / "missing.tsv")
    samples, rate = soundfile.read(tmp_path / "weak" / names[0])
    assert (len(samples), rate) == (88_200, 44_100) and samples[[0, -1]] == pytest.approx(
        [0.1, 0.3], abs=1e-3
    )
    assert [path.name for path in (tmp_path / "weak").iterdir()] == names[:1]
    assert read_table(tmp_path / "missing.tsv", ["filename"]).column("filename") == names[1:]


@needs_ffmpeg
def test_download_builds_the_whole_tree_from_the_published_archives(videos, desed, tmp_path, monkeypatch):
    def files_of(folder, prefix):
        return {f"{prefix}{p.relative_to(folder)}": p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    def tarred(files):
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
        return content.getvalue()

    a, b, c, d = (f"Y{letter * 11}_0.000_1.000.wav" for letter in "abcd")
    lists = {
        "metadata/train/weak.tsv": f"filename\tevent_labels\n{a}\tDog\nYzzzzzzzzzzz_0.000_1.000.wav\tCat\n",
        "metadata/train/._weak.tsv": "junk",
        "metadata/train/unlabel_in_domain.tsv": f"filename\n{b}\n",
        "metadata/validation/validation.tsv": f"{STRONG}{c}\t0\t1\tDog\n",
    }
    maestro = desed / "MAESTRO_original/maestro_dev"
    served = {
        "audioset_metadata.tar.gz": tarred({name: text.encode() for name, text in lists.items()}),
        "audioset_strong.tsv": f"{STRONG}{d}\t0\t1\tCat\n".encode(),
        "dcase_synth.zip": zipped(files_of(desed / "dcase_synth", "dcase_synth/")),
        "DESED_public_eval.tar.gz": tarred(
            files_of(desed / "audio/eval", "dataset/audio/eval/")
            | files_of(desed / "metadata/eval", "dataset/metadata/eval/")
        ),
        "development_audio.zip": zipped(files_of(maestro / "development_audio", "development_audio/")),
        "development_annotation.zip": zipped(
            files_of(maestro / "development_annotation", "development_annotation/")
        ),
        "any name.zip": zipped(files_of(desed / "audio/eval24", "eval/audio/")),
    }
    for record, names in (("1", list(served)[:-1]), ("2", list(served)[-1:])):
        entries = [
            {"key": n, "size": len(served[n]), "checksum": f"md5:{hashlib.md5(served[n]).hexdigest()}"}
            for n in names
        ]
        videos.files[f"/api/records/{record}"] = json.dumps({"files": entries}).encode()
        videos.files |= {
            f"/records/{record}/files/{name.replace(' ', '%20')}": served[name] for name in names
        }
    for name in ("LISTS", "STRONG_LIST", "SOUNDSCAPES", "PUBLIC_SET", "MAESTRO_REAL"):
        local = tuple(
            zenodo_file("1", each.name, None, None, videos.url) for each in getattr(archives, name).archives
        )
        monkeypatch.setattr(archives, name, replace(getattr(archives, name), archives=local))
    evaluation = replace(archives.EVALUATION_2024, record_url=f"{videos.url}/api/records/2")
    monkeypatch.setitem(EDITIONS, "2024", replace(EDITIONS["2024"], evaluation=evaluation))

    root, evaluation_folder = dcasekit.download("task4", data=tmp_path)
    clips = data.index(EDITIONS["2024"], root)
    assert {clip.part for clip in clips if clip.path.exists()} == {
        part.name for part in EDITIONS["2024"].parts
    }
    assert [clip.label for clip in clips if clip.split == "missing"] == ["Cat"]
    assert len(data.evaluation_clips(None, None, evaluation_folder)) == 6
    videos.requests.clear()
    assert dcasekit.download("task4", data=tmp_path) == [root, evaluation_folder] and not videos.requests


def test_other_labels_in_the_official_layout_are_the_users_own(desed, tmp_path):
    root = shutil.copytree(desed, tmp_path / "data")
    assert TASKS["task4"].edition(None, data=root).name == "2024"
    for path in root.rglob("*.tsv"):
        text = path.read_text()
        for label in DESED_CLASSES:
            text = text.replace(label, f"my_{label}")
        path.write_text(text)
    assert TASKS["task4"].edition(None, data=root).name == "own"
    with pytest.raises(DcaseError, match="try --edition own"):
        prepared(root, "2024")


@pytest.mark.parametrize(
    "tables",
    [
        {
            "labels.csv": "filename,Start Time,end_time,label\n"
            + "".join(f"{n},0.25,0.5,a\n" for n in range(10))
        },
        {f"audio/{n}.txt": "0.25\t0.5\ta\n" for n in range(10)},
        {
            "strong.tsv": STRONG + "".join(f"{n}.wav\t0.25\t0.5\ta\n" for n in range(10)),
            "weak.csv": "filename,event_labels\n0.wav,\"['a', 'b']\"\n",
        },
    ],
    ids=["other column names", "Audacity tracks", "also listed as weak"],
)
def test_other_forms_of_strong_labels_give_the_same_clips(tmp_path, tables):
    clips = prepared(own_corpus(tmp_path, tables))
    assert [(clip.part, clip.events) for clip in clips] == [("strong", (("a", 0.25, 0.5, 1),))] * 10


def test_audio_without_labels_does_not_start_a_download(tmp_path):
    with pytest.raises(DcaseError, match=r"expected a \.tsv"):
        prepared(own_corpus(tmp_path, {}))
