"""Task 3's scorer on files as people give them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import dcasekit
from common.files import write_text
from dcasekit import DcaseError
from task3_seld.matching import cheapest

TRUTH = "".join(f"{frame},{frame % 2},0,{30 + frame},10,250\n" for frame in range(25))
GUESS = "".join(f"{frame},{frame % 2},0,{35 + 2 * frame},10,2.25\n" for frame in range(3, 25))


@pytest.fixture
def scored(tmp_path):
    def score(estimate, reference=TRUTH, edition="2024", **options):
        for folder, text in (("ref", reference), ("est", estimate)):
            (tmp_path / folder).mkdir(exist_ok=True)
            for name in ("a", "b"):
                (tmp_path / folder / f"{name}.csv").write_bytes(text.encode())
        return dcasekit.score("task3", tmp_path / "ref", tmp_path / "est", edition=edition, **options)

    return score


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 10**6))
def test_assignments_are_scipys_also_among_ties(height, width, seed):
    costs = np.random.default_rng(seed).integers(0, 4, (30, height, width)).astype(float)
    for matrix, rows, columns in zip(costs, *cheapest(costs), strict=True):
        assert set(zip(rows, columns, strict=True)) == set(zip(*linear_sum_assignment(matrix), strict=True))


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + GUESS.replace("\n", "\r\n") + "\r\n",
        GUESS.replace(",", ";").replace(".", ","),
        GUESS.replace(",", "\t"),
        GUESS.replace(",", ", "),
        "Frame,Class,Source,Azimuth,Elevation,Distance\n" + GUESS,
        GUESS.replace(",10,", ",10.0,"),
        GUESS.replace("2.25\n", "2.25\n\n"),
    ],
)
def test_a_resaved_file_scores_the_same(scored, saved):
    assert scored(saved) == scored(GUESS)


def test_the_task_page_form_has_centimetres(scored):
    page = "".join(f"{frame},{frame % 2},{35 + 2 * frame},10,225\n" for frame in range(3, 25))
    assert scored(page) == scored(GUESS) and scored(page)["rde"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("estimate", "options", "message"),
    [
        (GUESS.replace("2.25", "225"), {}, "be in m, but look like cm"),
        (GUESS, {"reference": TRUTH.replace("250", "2.5")}, "be in cm, but look like m"),
        ("1,1,0,0.5,0.5,0.7\n", {"edition": "2023"}, "like x, y and z; is --edition right"),
        (GUESS, {"edition": "2022", "reference": "1,1,0,30,10\n"}, "look like degrees"),
        (GUESS, {"edition": "2022"}, "in 2022 a reference's rows are frame,class,source,azimuth,elevation;"),
        ("1,1,30,10\n", {}, "in 2024 an estimate's rows are"),
        (
            "1,13,0,30,10,2\n",
            {},
            r"class is no whole number from 0 to 12; is --edition right\? \(2\):\n.*a.csv: 1,13",
        ),
        ("0.1,1,0,30,10,2\n", {}, "frame is no whole number"),
        ("1,1,0,10,130,2\n", {}, "elevation is past 90"),
        (GUESS + "1,1,0,nan,10,2\n", {}, "a.csv, line 23"),
        (GUESS + "1,1,30,10,200\n", {}, "a.csv, line 23"),
        ("1,1,0,30,10,2\n" * 11, {}, "more than 10 rows of one class in frame 1"),
    ],
)
def test_a_likely_mistake_is_named(scored, estimate, options, message):
    with pytest.raises(DcaseError, match=message):
        scored(estimate, **options)


def test_a_header_that_names_the_task_page_form_keeps_its_unit(scored):
    assert scored("frame,class,azimuth,elevation,distance\n3,1,41,10,225\n")["rde"] == pytest.approx(0.1)


def test_a_whole_development_set_serves_as_the_reference_of_its_test_split(tmp_path):
    names = (
        "dev-train-tau/fold3_room1_mix001.csv",
        "dev-test-tau/fold4_room2_mix001.csv",
        "dev-test-sony/fold4_room3_mix001.csv",
    )
    for name in names:
        write_text(tmp_path / "metadata_dev" / name, TRUTH)
    write_text(tmp_path / "out" / names[1], TRUTH)
    with pytest.raises(DcaseError, match=r"empty file\): no file for fold4_room3_mix001"):
        dcasekit.score("task3", tmp_path / "metadata_dev", tmp_path / "out")
    write_text(tmp_path / "out" / names[2], TRUTH)
    assert dcasekit.score("task3", tmp_path / "metadata_dev", tmp_path / "out")["files"] == 2


def test_a_stated_unit_is_believed(scored):
    assert scored(GUESS.replace("2.25", "225"), distance_unit="cm") == scored(GUESS)


def test_2025_keeps_the_first_row_of_a_file_without_a_header(scored):
    header, rows = "frame,class,source,azimuth,distance,onscreen\n", "0,1,0,20,200,0\n1,1,0,20,200,0\n"
    assert scored(rows, header + rows, "2025")["micro"]["f"] == pytest.approx(1)
    assert scored("frame,class,azimuth,distance\n0,1,160,200\n", header + rows, "2025")["micro"][
        "f"
    ] == pytest.approx(1)


def test_a_missing_or_extra_file_is_an_error_and_an_empty_one_is_not(scored, tmp_path):
    assert scored("")["f"] == 0 and scored("")["doae"] is None
    (tmp_path / "est/b.csv").rename(tmp_path / "est/c.csv")
    with pytest.raises(DcaseError, match=r"no file for b\n.*the reference lacks: c"):
        dcasekit.score("task3", tmp_path / "ref", tmp_path / "est", edition="2024")


def test_own_classes_replace_the_editions(scored, tmp_path):
    official = scored(GUESS)
    (tmp_path / "ref/classes.txt").write_text("cat\ndog\n")
    assert list(scored(GUESS)["classes"]) == ["cat", "dog"]
    assert scored(GUESS)["f"] == pytest.approx(official["f"] * 13 / 2)


def test_the_command_prints_json_without_loading_a_network_library(scored, tmp_path):
    wanted, words = (
        scored(GUESS),
        ["task3", "score", "--edition", "2024", "--reference", "ref", "--estimate", "est", "--json"],
    )
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dcasekit", *words],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout) == wanted
    assert "keras" not in done.stderr and "numba" not in done.stderr


def test_files_counted_in_several_goes_score_the_same(scored, monkeypatch):
    together = scored(GUESS)
    monkeypatch.setattr("task3_seld.metrics._FILES_AT_ONCE", 1)
    assert scored(GUESS) == together


def test_a_reference_without_distances_gives_no_distance_error(tmp_path):
    write_text(path := tmp_path / "a.csv", "0,1,0,30,10,0\n5,1,0,30,10,0\n")
    with pytest.raises(DcaseError, match="every distance is 0; is --edition right"):
        dcasekit.score("task3", path, path, edition="2024")
