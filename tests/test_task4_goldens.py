"""Task 4's metrics on real system outputs, against what the official packages gave."""

import json
import math

import numpy as np
import pytest

import dcasekit
from common.data.tables import read_table, write_table
from task4_sed.boxes import boxed
from task4_sed.score_files import read_durations, read_events, read_frame_scores


@pytest.fixture(scope="module")
def task4(shared):
    return shared / "goldens/task4"


@pytest.fixture(scope="module")
def expected(task4):
    return json.loads((task4 / "expected.json").read_text())


def exactly(value):
    return None if value is None else pytest.approx(value, abs=1e-9, rel=0)


def check(metrics, key, golden):
    details = metrics["details"][key]
    assert metrics[key] == exactly(golden.get("psds", golden.get("macro_f1")))
    for ours, theirs in (("micro", "micro_f1"), ("error_rate", "micro_error_rate")):
        if theirs in golden:
            assert details[ours] == exactly(golden[theirs])
    for label, figures in golden.get("per_class", {}).items():
        if isinstance(figures, dict):
            assert (details["reference"][label], details["detected"][label]) == (
                figures["Nref"],
                figures["Nsys"],
            )
            figures = figures["f1"]
        assert details["classes"][label] == exactly(figures)


def check_frames(metrics, values, prefix, auc):
    for key in ("psds1", "psds2", "collar_f1", "intersection_f1", "segment_best_f1"):
        check(metrics, key, values[f"{prefix}/sed_scores_eval/{key}"])
    check_auc(metrics, auc)


def check_auc(metrics, golden):
    details, staircase = metrics["details"]["mpauc"], golden["staircase"]
    assert (metrics["mpauc"], details["mauc"]) == exactly((staircase["mpauc"], staircase["mauc"]))
    assert details["classes"] == exactly(staircase["mpauc_per_class"])


def dev_test(task4, estimate, reference="validation.tsv", **options):
    folder = task4 / "desed_validation"
    return dcasekit.score(
        "task4", folder / reference, estimate, durations=folder / "validation_durations.tsv", **options
    )


def restricted(source, names, folder):
    header, *rows = source.read_text().splitlines()
    kept = [row for row in rows if row.split("\t")[0].removesuffix(".wav") in names]
    (folder / source.name).write_text("\n".join([header, *kept]))
    return folder / source.name


def linked(paths, folder):
    folder.mkdir()
    for path in paths:
        (folder / path.name).symlink_to(path)
    return folder


@pytest.mark.parametrize("model", ["student", "teacher"])
def test_detections_of_the_2021_baseline(task4, goldens, expected, model):
    curves = dev_test(task4, goldens / model / "predictions_operating_points")
    for key in ("psds1", "psds2"):
        check(curves, key, expected["values"][f"validation/{model}/psds_eval/{key}"])
    single = dev_test(task4, goldens / model / "predictions0.5.csv")
    sources = {
        "collar_f1": "sed_eval/collar",
        "segment_f1": "sed_eval/segment",
        "intersection_f1": "psds_eval/intersection_f1",
    }
    for key, source in sources.items():
        check(single, key, expected["values"][f"validation/{model}/{source}"])


def test_the_file_for_the_f1_is_not_a_51st_operating_point(task4, goldens, expected, tmp_path):
    paths = [
        *(goldens / "student/predictions_operating_points").iterdir(),
        goldens / "student/predictions0.5.csv",
    ]
    metrics = dev_test(task4, linked(paths, tmp_path / "all"))
    check(metrics, "psds1", expected["values"]["validation/student/psds_eval/psds1"])
    check(metrics, "collar_f1", expected["values"]["validation/student/sed_eval/collar"])


def test_five_operating_points(task4, goldens, expected, tmp_path, capsys):
    paths = sorted((goldens / "student/predictions_operating_points").iterdir())[::10]
    golden = expected["values"]["validation/student/psds_eval/psds1_every_10th_operating_point"]
    check(dev_test(task4, linked(paths, tmp_path / "few")), "psds1", golden)
    assert "from 5 operating points" in capsys.readouterr().err


def test_heavily_tied_scores_and_their_bootstrap(task4, goldens, expected):
    metrics = dev_test(task4, goldens / "student_scores_rebuilt", bootstrap=20)
    auc = expected["segment_auc"]["validation_student_rebuilt_1168"]
    check_frames(metrics, expected["values"], "validation/student_rebuilt/all_1168", auc)
    golden = expected["bootstrap_psds1_validation_student_rebuilt_1168"]
    assert metrics["intervals"]["psds1"] == exactly({key: golden[key] for key in ("mean", "p5", "p95")})


def test_only_the_clips_with_events(task4, goldens, expected, tmp_path):
    folder = task4 / "desed_validation"
    names = set(read_events(folder / "validation.tsv").names)
    scores = linked((goldens / f"student_scores_rebuilt/{name}.tsv" for name in names), tmp_path / "scores")
    truth, lengths = (
        restricted(folder / name, names, tmp_path) for name in ("validation.tsv", "validation_durations.tsv")
    )
    metrics = dcasekit.score("task4", truth, scores, durations=lengths)
    for key in ("psds1", "psds2"):
        check(
            metrics,
            key,
            expected["values"][f"validation/student_rebuilt/with_events_1153/sed_scores_eval/{key}"],
        )


def test_real_frame_scores(task4, goldens, expected, tmp_path):
    scores, folder = goldens / "baseline2_run1_scores", task4 / "desed_public_eval"
    names = {path.stem for path in scores.iterdir()}
    truth, lengths = (
        restricted(folder / name, names, tmp_path) for name in ("ground_truth.tsv", "audio_durations.tsv")
    )
    metrics = dcasekit.score("task4", truth, scores, durations=lengths)
    check_frames(metrics, expected["values"], "public_eval_20", expected["segment_auc"]["public_eval_20"])


@pytest.mark.parametrize("name", ["street_fold1", "office_snr0_high_v2", "office_snr0_med_v2"])
def test_sed_evals_own_examples(task4, expected, name):
    truth = task4 / "sed_eval" / (f"{name}_reference.txt" if name.startswith("street") else f"{name}.txt")
    metrics = dcasekit.score("task4", truth, task4 / f"sed_eval/{name}_detected.txt")
    for key in ("collar", "segment"):
        check(metrics, f"{key}_f1", expected["values"][f"sed_eval_examples/{name}/{key}"])


def test_the_old_reference_has_its_overlaps_merged(task4, goldens):
    metrics = dev_test(task4, goldens / "student_scores_rebuilt", "validation_old_with_overlaps.tsv")
    assert metrics["merged_events"] == 12
    assert metrics["psds1"] == pytest.approx(0.3345, abs=0.002)


def test_maestro_by_recording_and_by_window(task4, expected, tmp_path):
    folder, rng = task4 / "maestro_real", np.random.RandomState(0)
    names = sorted(
        line.removesuffix(".txt") for line in (folder / "validation_split.csv").read_text().split()[1:]
    )
    truth = restricted(folder / "gt_dev.csv", names, tmp_path)
    lengths, events = read_durations(folder / "development_metadata.csv"), read_events(truth)
    classes = sorted(set(events.labels))
    numbered, header = events.numbered(names, classes), ("onset", "offset", *classes)
    for clip, name in enumerate(names):
        edges = np.minimum(np.arange(np.ceil(lengths[name]) + 1), lengths[name])
        active, own = np.zeros((len(edges), len(classes))), numbered[numbered.clip == clip]
        active[own.onset.astype(int), own.label] = 1
        scores = 1 / (1 + np.exp(-(rng.standard_normal(active[:-1].shape) + 2.2 * active[:-1] - 2)))
        rows = np.column_stack([edges[:-1], edges[1:], scores])
        write_table(tmp_path / f"whole/{name}.tsv", [header, *rows.tolist()])
        for start in range(0, len(rows) - 5, 5):
            window = rows[start : start + 10] - np.r_[start, start, [0] * len(classes)]
            write_table(
                tmp_path / f"windows/{name}-{start:04}00-{start + 10:04}00.tsv", [header, *window.tolist()]
            )
    all_lengths = folder / "development_metadata.csv"
    for estimate, durations in (
        ("whole", restricted(all_lengths, names, tmp_path)),
        ("windows", all_lengths),
    ):
        metrics = dcasekit.score("task4", truth, tmp_path / estimate, durations=durations)
        check_auc(metrics, expected["segment_auc"]["maestro_devtest_SYNTHETIC_scores"])
    min((tmp_path / "windows").glob("*-001000-*")).unlink()
    with pytest.raises(dcasekit.DcaseError, match="a window is missing: cafe_restaurant_04"):
        dcasekit.score("task4", truth, tmp_path / "windows", durations=all_lengths)


@pytest.fixture(scope="module")
def twenty_clips(task4, goldens):
    """The scores on a grid of 16 ms, on which the goldens' windows are whole numbers of frames."""
    classes = sorted(set(read_events(task4 / "desed_public_eval/ground_truth.tsv").labels))
    paths = sorted(next(goldens.rglob("3u1ue_s4.tsv")).parent.glob("*.tsv"))
    return classes, {
        name: np.repeat(rows[:, 2:], 4, axis=0) for name, rows in read_frame_scores(paths, classes).items()
    }


def test_boxes_are_those_of_the_published_method(task4, twenty_clips):
    (classes, clips), table = (
        twenty_clips,
        read_table(task4 / "desed_public_eval/csebb_boxes_step0.48_rel2.tsv", ["onset"]),
    )
    golden = sorted(
        zip(
            table.column("filename"),
            table.column("event_label"),
            table.numbers(["onset", "offset", "confidence"]).tolist(),
            strict=True,
        )
    )
    ours = []
    for name, scores in sorted(clips.items()):
        for label, column in zip(classes, scores.T, strict=True):
            values = boxed(column, np.array([0, len(column)]), 15, math.inf, 2)
            edges = np.flatnonzero(np.diff(np.r_[0, values > 0, 0])).reshape(-1, 2)
            ours += [
                (f"{name}.wav", label, [0.016 * start, 0.016 * stop, values[start]]) for start, stop in edges
            ]
    assert [box[:2] for box in ours] == [box[:2] for box in golden]
    np.testing.assert_allclose([box[2] for box in ours], [box[2] for box in golden], atol=1e-4)


@pytest.mark.parametrize(
    ("key", "settings"),
    [("step_0.48_abs_0.2_rel_inf", (15, 0.2, math.inf)), ("step_0.64_abs_inf_rel_3.0", (20, math.inf, 3))],
)
def test_other_box_settings_give_the_published_counts(expected, twenty_clips, key, settings):
    columns = [column for scores in twenty_clips[1].values() for column in scores.T]
    boxes = (boxed(column, np.array([0, len(column)]), *settings) for column in columns)
    count = sum(np.count_nonzero(np.diff(np.r_[0, 1 * (values > 0)]) == 1) for values in boxes)
    assert count == expected["csebb_public_eval_20"][key]["n_boxes"]
