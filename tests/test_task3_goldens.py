"""Task 3's figures against those of the official scorers."""

import json

import numpy as np
import pytest

import dcasekit
from task3_seld.counting import count
from task3_seld.editions import EDITIONS
from task3_seld.label_files import Reader, files_by_stem

KEYS = {
    **{key: key.lower() for key in ("ER", "F", "LE", "LR", "SELD", "DOAE", "RDE", "onscreen_accuracy")},
    "DistE": "distance_error",
}
COUNTERS = {
    "TP": "hits",
    "FP": "false",
    "FP_spatial": "misplaced",
    "FN": "missed",
    "N_ref": "references",
    "N_sys": "estimates",
    "matched": "matched",
}
ARCHIVES = ["2020", "2020_real", "2023", "2024", "2025"]


def cases(goldens, archive):
    for name, each in json.loads((goldens / archive / "expected.json").read_text())["sets"].items():
        for folder, variants in each["predictions"].items():
            yield name, goldens / archive / name / "ref", goldens / archive / name / folder, variants


def near(ours, theirs, tolerance):
    return np.allclose(np.array(ours, float), np.array(theirs, float), 0, tolerance, equal_nan=True)


@pytest.mark.parametrize("archive", ARCHIVES)
def test_every_figure_and_interval_is_the_official_one(goldens, archive):
    compared = 0
    for name, reference, estimate, variants in cases(goldens, archive):
        for variant, wanted in variants.items():
            metrics = dcasekit.score(
                "task3", reference, estimate, edition=archive[:4], cartesian=variant == "cartesian"
            )
            ours, classes = metrics["micro"] if variant == "micro" else metrics, metrics["classes"].values()
            for theirs in KEYS.keys() & wanted.keys():
                key = "f_onscreen" if (variant, theirs) == ("audiovisual", "F") else KEYS[theirs]
                unit = 100 if (archive, theirs) == ("2025", "DistE") else 1
                tolerance = 1e-8 if (name, theirs) == ("edge_identical", "DOAE") else 1e-9
                checks = [(ours[key], wanted[theirs], tolerance)]
                if "classwise" in wanted:
                    checks.append(([each[key] for each in classes], wanted["classwise"][theirs], tolerance))
                if "jackknife_95" in wanted:
                    checks.append(
                        (ours["intervals"].get(key, [None] * 2), wanted["jackknife_95"][theirs], 1e-5)
                    )
                if "jackknife_95_classwise" in wanted:
                    ends = [each["intervals"].get(key, [None] * 2) for each in classes]
                    checks.append((ends, wanted["jackknife_95_classwise"][theirs], 1e-5))
                for got, expected, allowed in checks:
                    assert near(unit * np.array(got, float), expected, allowed), (
                        estimate,
                        variant,
                        theirs,
                        got,
                        expected,
                    )
                compared += len(checks)
    assert compared >= 30


@pytest.mark.parametrize("archive", ARCHIVES)
def test_the_counters_are_the_official_ones(goldens, archive):
    edition = EDITIONS[archive[:4]]
    for _, reference, estimate, variants in cases(goldens, archive):
        files, wanted = files_by_stem(reference), variants["official"]["counts"]
        truth = Reader(edition, is_reference=True).read(list(files.values()))
        given = Reader(edition).read([estimate / f"{stem}.csv" for stem in files])
        counters = count(edition, truth, given, list(files))
        for key in COUNTERS.keys() & wanted.keys():
            ours = counters[COUNTERS[key]].sum(axis=0 if np.ndim(wanted[key]) else None)
            assert near(ours, wanted[key], 0), (estimate, key)
        if "S" in wanted:
            assert counters["errors"].sum() == sum(wanted[key] for key in "SDI")
