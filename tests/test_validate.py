import shutil
import zipfile

import pytest
import yaml

import dcasekit
from common.submission import reading
from common.submission.team import DEMO_TEAM
from task1_asc.editions import EDITIONS
from task1_asc.meta import blank_meta
from tests.support import zipped

LABEL = "Demo_DEMO_task1b_1"
ROWS = "".join(f"{n}.wav\tindoor\t0.5\t0.25\t0.25\n" for n in range(8640))
OUTPUT = "filename\tscene_label\tindoor\toutdoor\ttransportation\n" + ROWS
HEADING = {
    "label": LABEL,
    "name": "Test",
    "abbreviation": "Test",
    "authors": DEMO_TEAM.author_entries("institute"),
}
META = yaml.safe_dump({"submission": HEADING, **blank_meta(EDITIONS["2020b"])})


def package(tmp_path, output=OUTPUT, meta=META, label=LABEL, top="top/", others=()):
    files = {f"{label}/{label}.output.csv": output, f"{label}/{label}.meta.yaml": meta, **dict(others)}
    with zipfile.ZipFile(tmp_path / "package.zip", "w") as archive:
        for name, content in files.items():
            if content is not None:
                archive.writestr(f"{top}task1/{name}", content)
    return tmp_path / "package.zip"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"output": OUTPUT.replace("\n8000.wav\tindoor", "\n8000.wav\tpark")},
            "line 8002: 'park' is not a label",
        ),
        ({"output": OUTPUT + "7.wav\tindoor\t1\t0\t0\n"}, "7.wav is already in line 9"),
        ({"output": OUTPUT + "8640.wav\tindoor\t1\t0\t0\n"}, "'8640.wav' is not an evaluation clip"),
        ({"output": OUTPUT[:-6] + "\n"}, "line 8641: 4 fields, expected 5"),
        ({"output": OUTPUT[:-5] + "inf\n"}, "line 8641: 'inf' is not a probability"),
        ({"output": OUTPUT + "\n"}, "line 8642: is blank"),
        ({"output": "\ufeff" + OUTPUT}, "byte-order mark"),
        ({"output": ROWS}, "the header must be"),
        ({"output": OUTPUT.replace("indoor\toutdoor", "outdoor\tindoor")}, "the header must be"),
        ({"output": None}, "output.csv: missing"),
        ({"meta": None}, "meta.yaml: missing"),
        ({"meta": "a: [1"}, "not valid YAML"),
        ({"meta": META.replace(LABEL, "Other_DEMO_task1b_1")}, "but the folder is"),
        ({"meta": META.replace("corresponding: true", "corresponding: false")}, "exactly one author"),
        ({"meta": META.replace("model_size: null", "model_size: 501")}, "past the limit of 512,000"),
        ({"meta": META.replace("  source_code: null\n", "")}, "system.source_code is missing"),
        ({"meta": META.replace("accuracy: null", "accuracy: .nan", 1)}, "expected a number or null"),
        ({"top": "a/b/"}, "exactly one top folder"),
        ({"others": {"report.pdf": "text"}}, "not a PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_is_one_clear_error(tmp_path, change, message):
    (error,) = dcasekit.validate(package(tmp_path, **change)).errors
    assert message in error


def test_faults_do_not_hide_each_other(dcase, tmp_path):
    output = OUTPUT.replace("0.5", "nan", 1).replace("\n9.wav", "\nx.wav")
    outcome = dcase("validate", package(tmp_path, output, "[]", "A.B_DEMO_task1b_1", top=""))
    assert outcome.code == 1
    for message in (
        "a label is",
        "submission is missing",
        "top folder",
        "'nan'",
        "'x.wav'",
        "missing: 9.wav",
    ):
        assert message in outcome.out


def test_a_missing_report_and_odd_rows_only_warn(dcase, tmp_path):
    outcome = dcase("validate", package(tmp_path, OUTPUT.replace("0.5", "0.1", 1).replace("\n", "\r\n")))
    assert outcome.code == 0
    for message in (
        "no technical report",
        "do not sum to 1",
        "not the most probable",
        f"valid: {LABEL} (2020b)",
    ):
        assert message in outcome.out
    assert not dcasekit.validate(package(tmp_path, others={"report.pdf": "%PDF-1.4"})).warnings


def test_a_fifth_system_is_refused(tmp_path):
    others = {f"Demo_DEMO_task1b_{number}/file": "" for number in range(2, 6)}
    assert "at most 4" in dcasekit.validate(package(tmp_path, others=others)).errors[-1]


def test_what_is_no_package(dcase, tmp_path):
    (tmp_path / "a.zip").write_text("text")
    assert "not a zip file" in dcase("validate", tmp_path / "a.zip").err
    assert "no task folder" in dcase("validate", tmp_path).out
    assert "No such file" in dcase("validate", tmp_path / "b.zip").err


def without_last_row(text):
    return "".join(text.splitlines(keepends=True)[:-1])


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        ("output.csv", str, None),
        ("output.csv", lambda text: text.replace("\n", "\naudio/").removesuffix("audio/"), None),
        ("output.csv", without_last_row, "8,639 of the 8,640"),
        ("output.csv", lambda text: text.replace("\t", ","), "separated by commas"),
        ("output.csv", lambda text: text.replace("0.3676", "nan", 1), "'nan' is not a probability"),
        (
            "meta.yaml",
            lambda text: text.replace("abbreviation: Seeded", "abbreviation: Seeded12345"),
            "10 characters",
        ),
        ("meta.yaml", lambda text: text.replace("datasets: []", "datasets: null"), "must be a list"),
    ],
)
def test_the_golden_package_and_its_changed_copies(goldens, tmp_path, suffix, change, message):
    folder = shutil.copytree(goldens / "submissions/2020/package", tmp_path / "package")
    (path,) = folder.glob(f"task1/*task1b*/*.{suffix}")
    path.write_text(change(path.read_text()))
    for target in (folder, shutil.make_archive(tmp_path / "all", "zip", tmp_path, "package")):
        verdict = dcasekit.validate(target)
        assert [message in error for error in verdict.errors] == ([True] if message else [])
        assert list(verdict.systems.values()) == ["2020a", "2020b"]


def test_the_golden_package_needs_its_top_folder(goldens, tmp_path):
    archive = shutil.make_archive(tmp_path / "flat", "zip", goldens / "submissions/2020/package")
    assert ["top folder" in error for error in dcasekit.validate(archive).errors] == [True, True]


def test_a_package_past_the_size_limit_is_refused_unread(tmp_path, monkeypatch):
    (tmp_path / "a.zip").write_bytes(zipped({f"task1/A_B_task1a_1/{n}.csv": bytes(600) for n in (1, 2)}))
    assert not dcasekit.validate(tmp_path / "a.zip").valid
    monkeypatch.setattr(reading, "MAX_BYTES", 1000)
    with pytest.raises(dcasekit.DcaseError, match="past the limits of a package"):
        dcasekit.validate(tmp_path / "a.zip")
