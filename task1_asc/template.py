"""The keys of Task 1's meta.yaml, for writing it and for checking it."""

from typing import Any

from task1_asc.editions import SceneEdition
from task1_asc.settings import SUBSETS

_DESCRIPTION = (
    "input_sampling_rate",
    "acoustic_features",
    "embeddings",
    "data_augmentation",
    "machine_learning_method",
    "ensemble_method_subsystem_count",
    "decision_making",
    "external_data_usage",
)
_DESCRIPTION_SINCE_2024 = (
    *(
        "input_sampling_rate",
        "acoustic_features",
        "data_augmentation",
        "machine_learning_method",
        "external_data_usage",
    ),
    *("complexity_management", "pipeline", "framework", "split_adaptations", "system_adaptations"),
)


def blank_meta(edition: SceneEdition) -> dict[str, Any]:
    """With every value null. Only the templates of 2020 and 2024 are known; each serves the years near it."""
    description: tuple[str, ...] = (
        (*_DESCRIPTION, "complexity_management") if edition.limits else _DESCRIPTION
    )
    complexity = ("total_parameters", *("total_parameters_non_zero", "model_size") * bool(edition.limits))
    if edition.year >= 2022:
        description, complexity = _DESCRIPTION_SINCE_2024, ("total_model_size", "total_parameters", "macs")
    blocks = {f"split_{subset}": _blank_results(edition) for subset in SUBSETS}
    return {
        "system": {
            **({"edition": edition.year} if edition.year in (2022, 2023, 2025) else {}),
            "description": dict.fromkeys(description),
            "complexity": dict.fromkeys((*complexity, *["energy_consumption"] * edition.reports_energy)),
            "external_datasets": [],
            "source_code": None,
        },
        "results": {"development_dataset": blocks if edition.has_subsets else _blank_results(edition)},
    }


def _blank_results(edition: SceneEdition) -> dict[str, Any]:
    def figures() -> dict[str, None]:
        return {"accuracy": None, "logloss": None}

    results: dict[str, Any] = {
        "overall": figures(),
        "class_wise": {label: figures() for label in edition.labels},
    }
    if edition.devices:
        results["device_wise"] = {device: figures() for device in edition.devices}
    return results
