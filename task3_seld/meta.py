"""The `system` and `results` parts of Task 3's meta.yaml."""

from collections.abc import Sequence
from typing import Any

from common.files import read_json
from common.runs.folder import Run
from common.training.settings import VARIATION_NAMES
from task3_seld.editions import SeldEdition
from task3_seld.geometry import FOA, MIC, STEREO
from task3_seld.results import Scored, rules_of, threshold_of

DESCRIPTION_KEYS = (
    "input_format",
    "input_sampling_rate",
    "acoustic_features",
    "data_augmentation",
    "machine_learning_method",
)
_FORMATS = {FOA: "Ambisonic", MIC: "Microphone Array", STEREO: "Stereo"}
_CUES = {
    "gcc": "GCC-PHAT",
    "balance": "left-right balance",
    "intensity": "intensity vector",
    "intensity-2020": "intensity vector",
}


def result_keys(edition: SeldEdition) -> dict[str, tuple[str, int]]:
    """The keys of meta.yaml, each with our key and its factor."""
    if edition.has_distance:
        return {"F_20_1": ("f", 100), "DOAE": ("doae", 1), "RDE": ("rde", 1)}
    return {"ER_20": ("er", 1), "F_20": ("f", 100), "LE_CD": ("le", 1), "LR_CD": ("lr", 100)}


def blank_meta(edition: SeldEdition) -> dict[str, Any]:
    """`edition` is no official key: several years' outputs look alike."""
    return {
        "system": {
            "edition": edition.year,
            "description": dict.fromkeys(DESCRIPTION_KEYS),
            "complexity": {"total_parameters": None},
            "source_code": None,
        },
        "results": {"development_dataset": {"overall": dict.fromkeys(result_keys(edition))}},
    }


def meta_of_runs(runs: Sequence[Run]) -> dict[str, Any]:
    run, edition, system = runs[0], rules_of(runs[0]), runs[0].system
    meta, cue = blank_meta(edition), system.features.cue
    names = VARIATION_NAMES | {"channel_swap": "channel swapping"}
    meta["system"]["description"] = {
        "input_format": _FORMATS[edition.format],
        "input_sampling_rate": f"{system.features.sample_rate / 1000:g}kHz",
        "acoustic_features": "SALSA-Lite"
        if cue == "salsa-lite"
        else ", ".join(filter(None, ["mel spectra", _CUES.get(cue)])),
        "data_augmentation": ", ".join(
            names[key] for key, value in system.augmentation if value and key in names
        )
        or None,
        "machine_learning_method": None if run.network else system.network.METHOD,
    }
    meta["system"]["complexity"]["total_parameters"] = sum(
        read_json(each.model_record(each.folds[0]))["parameters"] for each in runs
    )
    figures = Scored.of(runs, run.folds[0]).figures(threshold_of(runs))
    meta["results"]["development_dataset"]["overall"] = {
        key: None if figures[ours] is None else round(factor * figures[ours], 3)
        for key, (ours, factor) in result_keys(edition).items()
    }
    if notes := run.notes():
        meta["results"]["notes"] = notes
    return meta
