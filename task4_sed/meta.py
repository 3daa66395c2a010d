"""The `system` and `results` parts of Task 4's meta.yaml."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, cast

from common.features.settings import Embedder, LogMel
from common.runs.folder import Run
from common.submission.validation import ABSENT, value_at
from common.training.settings import VARIATION_NAMES
from task4_sed.editions import DESED_CLASSES, EventEdition
from task4_sed.parts import DEV_TEST
from task4_sed.settings import Detector

_AUGMENTATION_NAMES = VARIATION_NAMES | {"cutmix_chance": "cutmix", "fader": "random linear fader"}
_POSTPROCESSING_NAMES = {
    "none": None,
    "median": "median filtering",
    "boxes": "sound event bounding boxes",
    "tuned": "sound event bounding boxes or median filtering, tuned by class",
}
_DESCRIPTION_KEYS = (
    "input_sampling_rate",
    "acoustic_features",
    "embeddings",
    "data_augmentation",
    "machine_learning_method",
    "post-processing",
    "external_data_usage",
)


def blank_meta(edition: EventEdition) -> dict[str, Any]:
    """The keys that the validators name, with the figures that the rules ask for."""
    complexity: dict[str, Any] = {"total_parameters": None, "MACS": None}
    if edition.reports_energy:
        complexity["energy_consumption"] = {"training": None, "test": None}
    system = {"description": dict.fromkeys(_DESCRIPTION_KEYS), "complexity": complexity, "source_code": None}
    psds = {"PSDS1": None, "PSDS2": None}
    if edition.year >= 2024:
        return {"system": system, "results": {"devtest": {"desed": psds, "maestro": {"mPAUC": None}}}}
    by_class = {label: {"F-score": None} for label in DESED_CLASSES}
    return {
        "system": system,
        "results": {"development_dataset": {"overall": {"F-score": None, **psds}, "class_wise": by_class}},
    }


def meta_of_runs(runs: Sequence[Run], metrics: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Results and energy are means over the runs."""
    edition = cast(EventEdition, runs[0].edition)
    meta = blank_meta(edition)

    def mean(key: str, factor: float = 1) -> float | None:
        values = [value_at(each, key) for each in metrics]
        return None if ABSENT in values or None in values else float(f"{factor * fmean(values):.4g}")

    meta["system"]["description"] |= _description(runs[0].system, bool(runs[0].network))
    complexity = meta["system"]["complexity"]
    complexity |= {"total_parameters": metrics[0]["parameters"], "MACS": metrics[0]["macs"]}
    if edition.reports_energy:
        complexity["energy_consumption"] = {
            stage: mean(f"energy_kwh.{stage}") for stage in ("training", "test")
        }
        if final := mean("energy_kwh.final"):
            complexity["energy_consumption"]["training"] = final + (mean("energy_kwh.training") or 0)
    psds, test_set = {"PSDS1": mean("psds1"), "PSDS2": mean("psds2")}, next(iter(metrics[0]["test_sets"]))
    if edition.year >= 2024:
        meta["results"]["devtest"] = {"desed": psds, "maestro": {"mPAUC": mean("mpauc")}}
    else:
        results, by_class = (
            meta["results"]["development_dataset"],
            f"test_sets.{test_set}.details.collar_f1.classes",
        )
        results["overall"] = {"F-score": mean("collar_f1", 100), **psds}
        results["class_wise"] = {
            label: {"F-score": mean(f"{by_class}.{label}", 100)} for label in DESED_CLASSES
        }
    if notes := metrics[0]["notes"] + [f"the DESED figures are from the {test_set} set"] * (
        test_set != DEV_TEST.name
    ):
        meta["results"]["notes"] = notes
    return meta


def _description(system: Detector, is_own_network: bool) -> dict[str, Any]:
    network = "neural network" if is_own_network else "FDY-CRNN" if system.network.dynamic else "CRNN"
    methods = [
        network,
        system.losses.consistency and "mean teacher",
        system.losses.self_consistency and "self-consistency",
    ]
    changes = [name for key, name in _AUGMENTATION_NAMES.items() if getattr(system.augmentation, key, 0)]
    embedder = system.embeddings.NAME if isinstance(system.embeddings, Embedder) else None
    return {
        "input_sampling_rate": system.rate / 1000,
        "acoustic_features": "log-mel energies" if isinstance(system.features, LogMel) else "spectrogram",
        "embeddings": embedder,
        "data_augmentation": ", ".join(changes) or None,
        "machine_learning_method": ", ".join(str(method) for method in methods if method),
        "post-processing": _POSTPROCESSING_NAMES[system.postprocessing.method],
        "external_data_usage": embedder and "embeddings",
    }
