import json
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import dcasekit
from common.data.tables import read_table
from dcasekit import DcaseError
from task2_anomaly.editions import EDITIONS
from task2_anomaly.metrics import evaluate
from task2_anomaly.names import Name, Unit, parse, parse_output
from task2_anomaly.score_files import Truth, read_reference

UNIT = Unit("fan", "section_00")
OURS = {"AUC (all)": "auc", "pAUC": "pauc"} | {
    f"{theirs} ({domain})": f"{ours}_{domain}"
    for theirs, ours in (("AUC", "auc"), ("precision", "precision"), ("recall", "recall"), ("F1 score", "f1"))
    for domain in ("source", "target")
}


@pytest.fixture(scope="module")
def expected(shared):
    return json.loads((shared / "goldens/task2/expected.json").read_text())


def exactly(value):
    return pytest.approx(value, abs=1e-9, rel=0)


def shuffled(folder, out):
    for path in shutil.copytree(folder, out).glob("*.csv"):
        lines = path.read_text().splitlines()
        random.Random(0).shuffle(lines)
        path.write_text("\n".join(lines))
    return out


@pytest.mark.parametrize("team", ["Haunschmid_CPJKU_task2_1", "Haunschmid_CPJKU_task2_2"])
def test_2020_entries_score_as_with_the_official_evaluator(goldens, expected, team, tmp_path):
    folder = goldens / "dcase2020/teams" / team
    for estimate in (folder, shuffled(folder, tmp_path / "shuffled")):
        metrics = dcasekit.score("task2", goldens / "dcase2020/eval_data_list.csv", estimate, edition="2020")
        for machine, rows in expected["dcase2020"][team].items():
            for id_, row in rows.items():
                own = (
                    metrics["machines"][machine]
                    if id_ == "Average"
                    else metrics["machines"][machine]["sections"][f"id_{id_}"]
                )
                assert [own["auc"], own["pauc"]] == exactly([row["AUC"], row["pAUC"]])
        assert metrics["auc"] == exactly(
            np.mean([rows["Average"]["AUC"] for rows in expected["dcase2020"][team].values()])
        )
        assert "score" not in metrics


@pytest.mark.parametrize("team", ["Seeded_TEST_task2_1", "Seeded_TEST_task2_2"])
def test_first_shot_entries_score_as_with_the_official_evaluator(goldens, expected, team, tmp_path):
    root, listing = goldens / "synthetic", tmp_path / "eval_data_list.csv"
    listing.write_text(
        "".join(f"{p.name.split('_')[2]}\n{p.read_text()}" for p in root.glob("ground_truth_attributes/*"))
    )
    for reference, estimate in (
        (root, root / "teams" / team),
        (listing, shuffled(root / "teams" / team, tmp_path / "shuffled")),
    ):
        metrics = dcasekit.score("task2", reference, estimate)
        assert metrics["score"] == exactly(expected["synthetic"][team]["official score"])
        for machine, row in expected["synthetic"][team]["machines"].items():
            own = metrics["machines"][machine]["sections"]["section_00"]
            assert {key: own[OURS[key]] for key in row} == exactly(row)


def test_every_real_name_parses_and_the_2020_lists_are_the_editions(goldens):
    for listing in ("dev_file_info.csv", "additional_file_info.csv"):
        names = [parse(name) for name in read_table(goldens / "dcase2020" / listing, ["file"]).column("file")]
        assert len(names) > 16_000 and all(
            name and name.label and name.section.startswith("id_0") for name in names
        )
    truths = read_reference(goldens / "dcase2020/eval_data_list.csv")
    assert {unit: [[f"{name}.wav" for name in truth.names]] for unit, truth in truths.items()} == EDITIONS[
        "2020"
    ].evaluation_names()


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("section_00_source_normal_0035_weight_1.5.wav", ("normal", "source", "weight_1.5")),
        ("section_00_target_train_normal_0001_spd1000_BckgC.wav", ("normal", "target", "spd1000_BckgC")),
        ("a/section_00_target_test_anomaly_0001_noAttribute", ("anomaly", "target", "noAttribute")),
        ("section_00_0200.wav", ()),
    ],
)
def test_irregular_names(name, parts):
    assert parse(name) == Name("section_00", *parts)


def test_the_editions_machines_and_the_baselines_long_file_names():
    assert [(len(e.machines), len(e.evaluation_machines)) for e in EDITIONS.values()] == [
        (6, 6),
        (7, 7),
        (7, 9),
        (7, 8),
        (7, 5),
        (0, 0),
    ]
    assert "ToyCar" in EDITIONS["2026"].machines and "3DPrinter" in EDITIONS["2024"].evaluation_machines
    assert parse_output("anomaly_score_DCASE2024T2fan_section_00_test_seed13711_id(0_)_Eval.csv") == (
        "anomaly_score",
        UNIT,
    )


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.booleans()), max_size=60))
def test_areas_equal_scikit_learns_with_ties(rows):
    scores, is_anomaly, is_target = map(np.array, zip(*rows, (3, 0, 0), (2, 0, 1), (3, 1, 0), strict=True))
    truth = Truth(list(map(str, range(len(scores)))), is_anomaly == 1, is_target == 1)
    metrics, source = evaluate({UNIT: truth}, {UNIT: scores / 7}, {}, 0), truth.is_anomaly | ~truth.is_target
    assert metrics["pauc"] == exactly(roc_auc_score(is_anomaly, scores, max_fpr=0.1))
    assert metrics["auc_source"] == exactly(roc_auc_score(is_anomaly[source], scores[source]))


def test_the_intervals_hold_the_true_auc_about_as_often_as_they_say():
    rng, is_anomaly = np.random.default_rng(0), np.arange(200) < 100
    truth, covered = Truth(list(map(str, range(200))), is_anomaly, None), []
    for _ in range(200):
        low, high = evaluate({UNIT: truth}, {UNIT: rng.standard_normal(200) + is_anomaly}, {}, 200)[
            "intervals"
        ]["auc"]
        covered.append(low < 0.76025 < high)
    assert 0.89 < np.mean(covered) < 0.99


@pytest.fixture
def case(tmp_path):
    (tmp_path / "list.csv").write_text(
        "fan\nid_01_00000000.wav,normal_id_01_00000005.wav,0\nid_01_00000001.wav,anomaly_id_01_00000002.wav,1\n"
    )
    (tmp_path / "out").mkdir()

    def score(text, name="anomaly_score_fan_id_01.csv"):
        (tmp_path / "out" / name).write_text(text, encoding="utf-8")
        return dcasekit.score("task2", tmp_path / "list.csv", tmp_path / "out")

    return score


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id_01_00000000.wav,1\n", "no row for id_01_00000001"),
        ("id_01_00000000.wav,1\nid_01_0000001.wav,2\n", "the reference lacks: id_01_0000001"),
        (
            "id_01_00000000.wav,1\nid_01_00000001.wav,2\nid_01_00000001.wav,3\n",
            "more than once: id_01_00000001",
        ),
        ("id_01_00000000.wav,1\nid_01_00000001.wav,nan\n", r"line 2 \(id_01_00000001.wav\)"),
    ],
)
def test_a_wrong_row_is_named(case, text, message):
    with pytest.raises(DcaseError, match=message):
        case(text)


def test_a_misnamed_file_is_named_and_a_spreadsheets_is_read(case):
    with pytest.raises(
        DcaseError, match=r"no anomaly_score_fan_id_01.csv \(there is anomaly_score_Fan_id_01.csv"
    ):
        case("", "anomaly_score_Fan_id_01.csv")
    assert case("\ufeffid_01_00000001.wav;0,25\r\nid_01_00000000.wav;0,125\r\n")["auc"] == 1


def test_a_real_2020_entry_is_valid(goldens, tmp_path):
    label = "Haunschmid_CPJKU_task2_1"
    folder = shutil.copytree(goldens / "dcase2020/teams" / label, tmp_path / "task2" / label)
    assert (verdict := dcasekit.validate(tmp_path)).valid and verdict.systems == {label: "2020"}
    (folder / "anomaly_score_fan_id_03.csv").unlink()
    path = folder / "anomaly_score_pump_id_01.csv"
    path.write_text(path.read_text().replace("id_01_00000007.wav,", "id_01_00000008.wav,x"))
    errors = "\n".join(dcasekit.validate(tmp_path).errors)
    for message in (
        "fan_id_03.csv: missing",
        "is not a finite number",
        "already in line 8",
        "no row for id_01_00000007",
    ):
        assert message in errors


def test_an_outside_first_shot_system_needs_each_machines_own_numbering_and_decisions(tmp_path, team):
    def write(kinds, first=None):
        for unit, (names,) in EDITIONS["2024"].evaluation_names().items():
            names = names if first is None else [f"section_00_{first + n:04}.wav" for n in range(200)]
            for kind in kinds:
                (tmp_path / unit.file_name(kind)).write_text("".join(f"{name},1\n" for name in names))
        return dcasekit.submit(tmp_path, team=team, out=tmp_path / "a.zip")

    with pytest.raises(DcaseError, match=r"decision_result_Scanner_section_00_test.csv: missing"):
        write(["anomaly_score"])
    with pytest.raises(DcaseError, match=r"Scanner_section_00_test.csv: no row for section_00_0200.wav"):
        write(["anomaly_score", "decision_result"], first=0)
    assert list(write(["anomaly_score", "decision_result"]).systems.values()) == ["2024"]
