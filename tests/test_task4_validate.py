"""Packages of an outside system at the real size, changed in one way each."""

import zipfile

import pytest

import dcasekit
from common.submission.reading import Package
from common.submission.validation import check_package
from dcasekit import DcaseError
from dcasekit.tasks import TASKS
from task4_sed.editions import EDITIONS
from tests.support import TEAM

LABEL = "deLopezJr_NO_task4_1"
META, SCORES = f"task4/{LABEL}/{LABEL}.meta.yaml", f"task4/{LABEL}/{LABEL}_run2.output/7.tsv"
HEADER = "\t".join(["onset", "offset", *EDITIONS["2024"].classes])
ROWS = "".join(f"\n{onset}\t{offset}" + "\t0.25" * 27 for onset, offset in ((0, 0.5), (0.5, 10)))
DESCRIPTION = """
system:
  description: {input_sampling_rate: 16, acoustic_features: log-mel energies}
  complexity: {total_parameters: 1000}
results: {devtest: {desed: {PSDS1: 0.5}, maestro: {mPAUC: 0.7}}}
"""


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    for run in (1, 2, 3):
        (folder / f"run{run}.output").mkdir()
        for clip in range(2200):
            (folder / f"run{run}.output/{clip}.tsv").write_text(HEADER + ROWS)
    (folder / "team.yaml").write_text(TEAM, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def files(system):
    with pytest.raises(DcaseError, match="PSDS1 is None"):
        dcasekit.submit(system, team=system / "team.yaml", out=system / "a.zip")
    (system / "meta.yaml").write_text(DESCRIPTION)
    dcasekit.submit(system, team=system / "team.yaml", out=system / "a.zip")
    with zipfile.ZipFile(system / "a.zip") as package:
        return {name: package.read(name).decode() for name in package.namelist()}


def verdict_of(files):
    sizes = {name: len(text) for name, text in files.items()}
    return check_package(Package(sizes, lambda name: files[name].encode(), True), TASKS, None)


def test_unprocessed_scores_and_energy_are_only_missed(files):
    verdict = verdict_of(files)
    assert verdict.systems == {LABEL: "2024"} and verdict.valid and not verdict.demo
    assert sum("_unprocessed.output: missing" in text for text in verdict.warnings) == 3
    assert any("energy report" in text for text in verdict.warnings)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (SCORES, "\t", ",", "separated by commas"),
        (SCORES, "onset", "\ufeffonset", "byte-order mark"),
        (SCORES, "\tcar\t", "\tCar\t", "the 27 classes; see Car, car"),
        (SCORES, "Cat\tDishes", "Dishes\tCat", "in another order"),
        (SCORES, "0.5\t10", "0.5001\t10", "line 3: a frame must have a length, and start exactly"),
        (SCORES, "10\t0.25", "10\tnan", "line 3: expected 29 finite numbers"),
        (SCORES, "10\t0.25", "10", "line 3: expected 29 finite numbers"),
        (SCORES, ROWS, "", "has no rows"),
        (META, "name: mine0", "name: My Baseline", "the word baseline"),
        (META, "name: mine0", "name: 'No. #1'", "after each # is dropped"),
        (META, "mPAUC", "mpAUC", "results.devtest.maestro.mPAUC is missing"),
        (META, "PSDS1: 0.5", "PSDS1: 50.0", "from 0 to 1"),
        (META, "total_parameters: 1000", "total_parameters: 1.5M", "a whole number"),
        (META, "corresponding: true", "corresponding: false", "corresponding"),
    ],
)
def test_a_changed_file_is_the_one_error(files, name, old, new, message):
    assert old in files[name]
    (error,) = verdict_of(files | {name: files[name].replace(old, new)}).errors
    assert name in error and message in error


def test_folders_must_be_whole_and_hold_nothing_else(files):
    changed = {name: text for name, text in files.items() if name != SCORES and "_run3" not in name}
    errors = "\n".join(
        verdict_of(changed | {SCORES.replace("run2", "run1").replace("7.tsv", "notes.txt"): ""}).errors
    )
    for message in (
        "has 2,199 score files, expected 2,200",
        "run3.output: missing",
        "but has notes.txt",
        ": 7.tsv",
    ):
        assert message in errors
