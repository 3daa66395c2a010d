import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dcasekit
from common.data.clips import UNKNOWN, Clip
from common.data.survey import survey
from common.data.tables import write_table
from dcasekit import DcaseError
from osr_fsl import data
from osr_fsl.editions import EDITIONS, FSL_OSR
from osr_fsl.metrics import REJECTED, TIED, decisions, setting_figures
from osr_fsl.protocol import UNSEEN, Episodes, Problem, Setting, openness_factor
from osr_fsl.systems import Matcher
from tests.support import zipped

UNWANTED = (
    "car_horn",
    "clapping",
    "cough",
    "door_slam",
    "engine",
    "keyboard_tapping",
    "music",
    "pots_and_pans",
    "steps",
    "water_falling",
)


def layout(root, patterns, unwanted):
    """Empty files, which is all that indexing needs. The arguments map each class to its number of clips."""
    for kind, classes in (("pattern_sounds", patterns), ("unwanted_sounds", unwanted)):
        for name, count in classes.items():
            (root / kind / name).mkdir(parents=True)
            for number in range(1, count + 1):
                (root / kind / name / f"{name}_{number:02}.wav").touch()
    return root


@pytest.fixture(scope="module")
def official(tmp_path_factory):
    patterns = {f"pattern_{number:02}": 40 for number in range(1, 25)}
    return data.index(
        EDITIONS["own"], layout(tmp_path_factory.mktemp("official"), patterns, dict.fromkeys(UNWANTED, 40))
    )


def test_the_two_original_files_load(shared):
    clips = survey(data.index(EDITIONS["fsl-osr"], shared / "audio/fsl_osr"))
    assert [(c.label, c.group, c.info.frames, c.info.rate) for c in clips] == [
        ("pattern_01", "", 64_000, 16_000),
        (UNKNOWN, "car_horn", 64_000, 16_000),
    ]


@pytest.mark.parametrize(("trio", "published"), [(None, [0, 0.04, 0.09]), (0, [0, 0.13, 0.39])])
def test_openness_is_that_of_the_thesis(official, trio, published):
    problems = [Problem(Setting(1, level, trio), official) for level in ("low", "middle", "high")]
    assert [each.unwanted_classes() for each in problems] == [(10, 0), (5, 5), (0, 10)]
    assert [
        round(openness_factor(len(each.classes), *each.unwanted_classes()), 2) for each in problems
    ] == published


def test_folds_and_trios_are_those_of_the_authors_baseline(official):
    assert len(data.folds(Matcher(), official, 0)) == 81
    assert [Problem(Setting(shots, "low"), official).fold_count for shots in (1, 2, 4)] == [40, 20, 10]
    problem = Problem(Setting(4, "middle", 1), official)
    second = [
        clip.path.stem.rpartition("_")
        for clip, fold in zip(official, problem.folds, strict=True)
        if fold == 2
    ]
    assert {number for _, _, number in second} == {"15", "09", "07", "06"} and len(second) == 4 * 8
    assert {name for name, _, _ in second} == {
        "pattern_10",
        "pattern_12",
        "pattern_19",
        "car_horn",
        "cough",
        "engine",
        "keyboard_tapping",
        "steps",
    }


def test_any_corpus_gets_the_settings_that_it_allows(tmp_path, capsys):
    clips = data.index(EDITIONS["own"], layout(tmp_path, {"bell": 5, "alarm": 3}, {"talk": 2}))
    assert [fold.name for fold in data.folds(Matcher(), clips, 0)] == [
        "2shot-low",
        "2shot-high",
        "1shot-low",
        "1shot-high",
    ]
    assert "left out: 4shot-low" in capsys.readouterr().err
    assert Problem(Setting(2, "low"), clips).folds.tolist() == [1, 1, 0, 1, 1, 0, 0, 0, 1, 1]
    with pytest.raises(DcaseError, match="a trio three patterns"):
        data.folds(Matcher(episodes=Episodes(sets=["trios"])), clips, 0)


def test_shipped_split_files_are_used_and_must_list_every_clip(tmp_path):
    clips = data.index(EDITIONS["own"], layout(tmp_path, {"a": 2}, {"x": 2, "y": 2}))
    rows = [
        ("filename", "target", "fold"),
        *((c.id, c.label, f) for c, f in zip(clips, (2, 1, 41, 41, 1, 2), strict=True)),
    ]
    write_table(tmp_path / "meta/1shot_opennessmiddle.csv", rows, ",")
    shipped = data.index(EDITIONS["own"], tmp_path)
    assert Problem(Setting(1, "middle"), shipped).folds.tolist() == [2, 1, UNSEEN, UNSEEN, 1, 2]
    assert Problem(Setting(1, "low"), shipped).folds.tolist() == [1, 2] * 3
    write_table(tmp_path / "meta/1shot_opennessmiddle.csv", rows[:-1], ",")
    with pytest.raises(DcaseError, match=r"differ in: y/y_02\.wav"):
        data.index(EDITIONS["own"], tmp_path)


def test_the_archives_are_listed_from_the_record(server, tmp_path, monkeypatch):
    served = {
        "Patterns.zip": zipped({"pattern_sounds/a/1.wav": "x", "pattern_sounds/a/2.wav": "x"}),
        "others.zip": zipped({"top/unwanted_sounds/b/1.wav": "x"}),
        "README.txt": b"text",
    }
    entries = [
        {"key": k, "size": len(v), "checksum": f"md5:{hashlib.md5(v).hexdigest()}"} for k, v in served.items()
    ]
    server.files = {"/api/records/1": json.dumps({"files": entries}).encode()}
    server.files |= {f"/records/1/files/{name}": content for name, content in served.items()}
    local = replace(
        EDITIONS["fsl-osr"], development=replace(FSL_OSR, record_url=f"{server.url}/api/records/1")
    )
    monkeypatch.setitem(EDITIONS, "fsl-osr", local)
    (folder,) = dcasekit.download("osr", data=tmp_path)
    assert [clip.label for clip in data.index(local, folder)] == ["a", "a", UNKNOWN]


def test_half_accepts_and_a_tie_is_wrong():
    scores = np.array([[0.5, 0.2], [0.49, 0.1], [1, 1], [0.2, 0.2], [0.6, 0.7]])
    assert decisions(scores, np.zeros(5, int))["choice"].tolist() == [0, REJECTED, TIED, REJECTED, 1]


def test_accuracies_leave_out_the_training_fold_and_weigh_seen_and_unseen_alike():
    kinds = [
        ("a", "", 1),
        ("a", "", 2),
        ("b", "", 1),
        ("b", "", 2),
        (UNKNOWN, "x", 1),
        (UNKNOWN, "x", 2),
        *[(UNKNOWN, "y", UNSEEN)] * 4,
    ]
    clips = [
        Clip(str(n), Path(), label, fold=f"{fold} " * 9, group=group)
        for n, (label, group, fold) in enumerate(kinds)
    ]
    #                   a   a   b   b   x   x   y   y   y   y
    choices = np.array([[1, 0, 0, 1, 0, -1, -1, 0, 0, 0], [0, 1, -1, 0, -1, 0, -1, -1, -1, 0]])
    other = np.array([[1, 0.6, 1, 0.4] + [0] * 6, [0.1, 1, 0.1, 1] + [0] * 6])
    figures = setting_figures(
        Problem(Setting(1, "middle"), clips),
        {"fold": np.array([1, 2]), "choice": choices, "other": other},
        classes_are_independent=True,
    )
    wanted = {
        "acc_kk": 0.75,
        "acc_ku": 1,
        "acc_uu": 0.5,
        "acc_kuu": 0.75,
        "acc_unwanted": 0.75,
        "acc_w": 0.75,
        "acc_unenrolled": 0.75,
    }
    assert {key: figures[key] for key in wanted} == wanted
    assert (figures["deviations"]["acc_kk"], figures["deviations"]["acc_uu"]) == (0.25, 0.25)


def test_score_takes_anyones_decisions(tmp_path, dcase):
    (tmp_path / "truth.csv").write_text(
        "filename,target\n1.wav,a\n2.wav,b\n3.wav,unknown\n4.wav,unknown\n5.wav,unknown\n6.wav,unknown\n"
    )
    (tmp_path / "mine.csv").write_text(
        "filename,label\n6.wav,a\n2.wav,unknown\n3.wav,unknown\n4.wav,unknown\n5.wav,unknown\n1.wav,a\n"
    )
    outcome = dcase(
        "osr", "score", "--reference", tmp_path / "truth.csv", "--estimate", tmp_path / "mine.csv", "--json"
    )
    assert json.loads(outcome.out) == {"acc_kk": 0.5, "acc_unwanted": 0.75, "acc_w": 0.625}
