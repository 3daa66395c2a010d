import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dcasekit
from common.data.tables import write_table
from common.files import write_text
from dcasekit import DcaseError
from task4_sed.metrics import metrics_of
from task4_sed.official import official_figures
from task4_sed.scoring.segments import stitched
from task4_sed.scoring.timelines import Events, FrameScores
from task4_sed.scoring_inputs import Inputs

CLIPS, CLASSES = 5, 3


def random_inputs(seed, levels):
    """Uneven frames, tied scores, a clip without events, and events past the end; times on a coarse grid.

    Clips are minutes long, so that a few false positives stay under PSDS's hourly limit.
    """
    rng, step = np.random.default_rng(seed), [0.1, 0.25, 10][seed % 3]
    clips, rows = [], []
    for clip in range(CLIPS):
        edges = np.r_[0, np.cumsum(rng.integers(1, 8, rng.integers(1, 25)))] * step
        scores = rng.random((len(edges) - 1, CLASSES))
        for label in range(CLASSES if clip else 0):
            cuts = np.unique(rng.integers(0, edges[-1] / step + 9, rng.integers(1, 4) * 2 + 1)) * step
            cuts = np.r_[cuts, cuts[-1] + step].round(3)
            for onset, offset in zip(cuts[::2], cuts[1::2], strict=False):
                rows.append((clip, label, onset, offset))
                scores[(edges[1:] > onset) & (edges[:-1] < offset), label] += 0.4
        clips.append(
            np.column_stack(
                [edges[:-1].round(3), edges[1:].round(3), (scores / 1.4 * levels).round() / levels]
            )
        )
    clip, label, onset, offset = map(np.array, zip(*rows, strict=True))
    durations = np.array([each[-1, 1] for each in clips]) * rng.uniform(0.8, 1.1, CLIPS)
    durations[0] += 500
    reference = Events((CLIPS, CLASSES), clip, label, onset, offset)
    return Inputs(list("vwxyz"), list("abc"), reference, durations, FrameScores.of_clips(clips))


def assert_official(inputs):
    ours = {key: metric(np.ones(CLIPS, int))["value"] for key, metric in metrics_of(inputs).items()}
    theirs = official_figures(inputs, ours)
    if not inputs.scores and theirs["intersection_f1"] is None:
        # psds_eval's mean over no classes, when there is no hit at all.
        theirs["intersection_f1"] = 0
    assert ours == pytest.approx(theirs, abs=1e-9)


@given(seed=st.integers(0, 10**6), levels=st.sampled_from([2, 10, 10**9]))
def test_frame_scores_against_sed_scores_eval(seed, levels):
    assert_official(random_inputs(seed, levels))


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6))
def test_detections_against_psds_eval_and_sed_eval(seed):
    inputs = random_inputs(seed, 100)
    points = [inputs.scores.detections(threshold) for threshold in (0.3, 0.5, 0.7)]
    assert_official(replace(inputs, scores=None, operating_points=points, detections=points[1]))


def test_a_clips_weight_equals_copies_of_it():
    inputs, picks = random_inputs(5, 10), [1, 1, 1, 3, 0]
    scores, events = inputs.scores, inputs.reference
    frames = np.split(np.column_stack([scores.onset, scores.offset, scores.values.T]), scores.bounds[1:-1])
    clips, rows = np.nonzero(np.array(picks)[:, None] == events.clip)
    copies = replace(
        inputs,
        reference=replace(events[rows], clip=clips),
        durations=inputs.durations[picks],
        scores=FrameScores.of_clips([frames[pick] for pick in picks]),
    )
    weighted = {
        key: metric(np.bincount(picks, minlength=CLIPS))["value"]
        for key, metric in metrics_of(inputs).items()
    }
    assert weighted == pytest.approx(
        {key: each(np.ones(CLIPS, int))["value"] for key, each in metrics_of(copies).items()}
    )
    assert weighted["psds2"] > 0


def test_merging():
    # class 0:  [0----2]  [3--4][4--5]
    #              [1-------3.5]          [6|6]
    times = np.array([[3, 4], [0, 2], [1, 3.5], [4, 5], [6, 6]])
    events = Events((1, 1), np.zeros(5, int), np.zeros(5, int), *times.T)
    for touching, spans in ((True, [[0, 5]]), (False, [[0, 4], [4, 5]])):
        merged = events.merged(touching=touching)
        assert np.column_stack([merged.onset, merged.offset]).tolist() == spans


def test_windows_are_averaged_by_time_and_then_with_each_other():
    first, second = np.array([[0, 0.25, 1], [0.25, 1.5, 0], [1.5, 2, 0.8]]), np.array([[0, 1.5, 0.2]])
    np.testing.assert_allclose(
        stitched([(0, first), (1, second)], 2.5), [[0, 1, 0.25], [1, 2, 0.3], [2, 2.5, 0.2]]
    )


@pytest.fixture
def files(tmp_path):
    truth = [
        ("filename", "onset", "offset", "event_label"),
        ("a.1.wav", 1, 2, "Dog"),
        ("a.1.wav", 2, 3, "Dog"),
    ]
    write_table(tmp_path / "truth.tsv", [*truth, ("b.wav", "", "", "")])
    write_table(tmp_path / "durations.tsv", [("filename", "duration"), ("a.1.wav", 4), ("b.wav", 4)])
    for name, level in (("a.1", 0.9), ("b", 0.2)):
        rows = [("onset", "offset", "Cat", "Dog"), (0, 1, 1, 0.1), (1, 3, 1, level), (3, 4, 1, 0.1)]
        write_table(tmp_path / f"scores/{name}.tsv", rows)
    return {
        "reference": tmp_path / "truth.tsv",
        "estimate": tmp_path / "scores",
        "durations": tmp_path / "durations.tsv",
    }


def test_the_command_with_verification_and_intervals(dcase, files):
    (files["estimate"] / "._a.1.tsv").write_bytes(b"\xff litter")
    (files["estimate"] / "b.tsv").write_text("\ufeffOnset;Offset;Dog\r\n0;4;0,2\r\n")
    command = ["task4", "score", *(word for key, path in files.items() for word in (f"--{key}", path))]
    metrics = json.loads(dcase(*command, "--verify", "--bootstrap", 5, "--json").out)
    for key in ("psds1", "psds2", "intersection_f1", "segment_f1", "mpauc"):
        assert metrics[key] == metrics["official"][key] == metrics["intervals"][key]["p95"] == 1
    assert (metrics["collar_f1"], metrics["official"]["collar_f1"]) == (0, None)
    assert "2 reference events, 1 fewer once" in dcase(*command).out
    assert "psds1" not in json.loads(dcase(*command[:-2], "--json").out)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scores/b.tsv", None, "no score file for b"),
        ("scores/c.tsv", "onset\toffset\tDog\n0\t4\t0", "the reference lacks: c"),
        ("scores/b.tsv", "onset\toffset\tDog\n0\t4\tnan", r"b\.tsv, line 2.*'nan'"),
        ("scores/b.tsv", "onset\toffset\tDog\n0\t1\t0\n2\t4\t0", r"b\.tsv: the frame from 2 to 4 s"),
        ("scores/a.1.tsv", "onset\toffset\tDogs\n0\t4\t0", "no column for Dog .nearest: 'Dogs'"),
        ("durations.tsv", "filename\tduration\na.1\t4", "the durations file lacks b"),
        ("durations.tsv", "filename\tduration\na.1\t4\nb\t4\nb\t5", "line 4: b already has the duration 4"),
        ("truth.tsv", "filename\tonset\toffset\tevent_label\na.1.wav\t3\t2\tDog", "onset <= offset.*line 2"),
        ("truth.tsv", "filename\tonset\toffset\tevent_label\na.1.wav\t3\t\tDog", "empty 'offset'.*line 2"),
        ("truth.tsv", "x/a.wav\t1\t2\tDog\ny/a.wav\t1\t2\tDog", "two files share a name"),
    ],
)
def test_wrong_input_is_named(files, tmp_path, name, content, message):
    (tmp_path / name).write_text(content) if content else (tmp_path / name).unlink()
    with pytest.raises(DcaseError, match=message):
        dcasekit.score("task4", **files)


@pytest.mark.parametrize("content", ["filename\tonset\toffset\tevent_label\n", ""])
def test_a_system_that_detects_nothing_scores_zero(files, tmp_path, content):
    (tmp_path / "none.tsv").write_text(content)
    metrics = dcasekit.score("task4", files["reference"], tmp_path / "none.tsv")
    assert (metrics["collar_f1"], metrics["intersection_f1"], metrics["segment_f1"]) == (0, 0, 0)


def test_a_misspelt_label_is_an_error_and_another_class_is_left_out(files, tmp_path):
    (tmp_path / "found.tsv").write_text("a.1.wav\t1\t3\tDog\nb.wav\t1\t3\tcar\n")
    assert dcasekit.score("task4", files["reference"], tmp_path / "found.tsv")["segment_f1"] == 1
    (tmp_path / "found.tsv").write_text("a.1.wav\t1\t3\tdog\n")
    with pytest.raises(DcaseError, match="'dog' for 'Dog'"):
        dcasekit.score("task4", files["reference"], tmp_path / "found.tsv")


def test_soft_labels_by_window(tmp_path):
    header = ("filename", "onset", "offset", "event_label", "confidence")
    first, second = "rec-000000-000200", "rec-000200-000400"
    rows = [(first, 0, 1, "car", 0.5), (first, 0, 1, "announcement", 0.9), (second, 1, 2, "car", 0.6)]
    write_table(tmp_path / "truth.tsv", [header, *rows])
    write_table(tmp_path / "durations.tsv", [("filename", "duration"), ("rec", 4), ("other", 9)])
    for name, last in ((first, 0.3), (second, 0.8)):
        write_table(tmp_path / f"scores/{name}.tsv", [("onset", "offset", "car"), (0, 1, 0.4), (1, 2, last)])
    paths = {
        "reference": tmp_path / "truth.tsv",
        "estimate": tmp_path / "scores",
        "durations": tmp_path / "durations.tsv",
    }
    metrics = dcasekit.score("task4", **paths)
    assert (metrics["details"]["mpauc"]["classes"], metrics["events"], "psds1" in metrics) == (
        {"car": 1},
        1,
        False,
    )
    write_table(tmp_path / "durations.tsv", [("filename", "duration"), (first, 2), (second, 2)])
    assert dcasekit.score("task4", **paths) == metrics
    (tmp_path / f"scores/{first}.tsv").unlink()
    with pytest.raises(DcaseError, match=f"no score file for {first}"):
        dcasekit.score("task4", **paths)


def test_options_of_other_tasks_are_refused():
    with pytest.raises(DcaseError, match="task1 scores take no --verify"):
        dcasekit.score("task1", "a", "b", verify=True)


def test_a_sample_without_a_class_does_not_hold_that_against_a_perfect_system():
    reference = Events((2, 2), np.arange(2), np.arange(2), np.zeros(2), np.ones(2))
    scores = FrameScores.of_clips([np.array([[0, 1, *own], [1, 2, 0, 0]]) for own in np.eye(2)])
    metrics = metrics_of(Inputs(["x", "y"], ["a", "b"], reference, np.full(2, 2.0), scores))
    assert {key: metric(np.array([2, 0]))["value"] for key, metric in metrics.items()} == dict.fromkeys(
        metrics, 1
    )


def test_a_folder_of_event_lists_is_one_file_a_threshold(files, tmp_path):
    rows = [("filename", "onset", "offset", "event_label", "confidence"), ("a.1.wav", 1, 3, "Dog", 0.3)]
    files["estimate"] = tmp_path / "lists"
    write_table(tmp_path / "lists/0.1.tsv", rows)
    with pytest.raises(DcaseError, match="one file a threshold"):
        dcasekit.score("task4", **files)
    write_table(tmp_path / "lists/0.9.tsv", rows[:1])
    assert dcasekit.score("task4", **files)["psds1"] == 1
    write_table(tmp_path / "lists/b.tsv", rows[:1])
    with pytest.raises(DcaseError, match="one file a threshold"):
        dcasekit.score("task4", **files)


@pytest.mark.parametrize("other", ["café", "Café.", "Cafe\u0301"])
def test_a_reference_that_spells_a_class_in_two_ways_is_refused(tmp_path, other):
    write_text(path := tmp_path / "events.tsv", f"a.wav\t0\t1\tCafé\na.wav\t2\t3\t{other}\n")
    with pytest.raises(DcaseError, match="differ only in case or spelling"):
        dcasekit.score("task4", path, path)
