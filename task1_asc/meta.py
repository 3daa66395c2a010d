"""The `system` and `results` parts of Task 1's meta.yaml."""

from collections.abc import Sequence
from typing import Any

from common.classification.heritage import heritage
from common.classification.results import development_metrics
from common.classification.system import Classifier
from common.features.settings import Arrays, Embedder, LogMel
from common.files import read_json
from common.networks.litert import BYTES
from common.runs.energy import kilowatt_hours
from common.runs.folder import PAPER_PROTOCOL, Run
from common.training.settings import VARIATION_NAMES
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


def meta_of_runs(edition: SceneEdition, runs: Sequence[Run]) -> dict[str, Any]:
    """Several seeds are one ensemble: their sizes add up, and the results are those of their mean."""
    run, meta = runs[0], blank_meta(edition)
    sizes = [read_json(each.model_record(name)) for each in runs for name in each.best_models()]
    members = sum(size.get("members", 1) for size in sizes)
    kilobytes = sum(size["non_zero_bytes"] for size in sizes) / 1024 * BYTES[run.system.precision] / 4
    counted = {
        key: sum(size.get(key, 0) for size in sizes)
        for key in ("counted_parameters", "counted_bytes", "counted_macs")
    }
    facts = _description(run.system) | {
        "machine_learning_method": "neural network" if run.network else run.system.network.METHOD,
        "ensemble_method_subsystem_count": members if members > 1 else None,
        "decision_making": f"{run.ensemble['method'] if run.ensemble else 'mean'} of probabilities"
        if members > 1
        else None,
        "total_parameters": sum(size["parameters"] for size in sizes),
        "total_parameters_non_zero": sum(size["non_zero_parameters"] for size in sizes),
        "model_size": kilobytes,
        "complexity_management": f"{run.system.precision} weights"
        + ", knowledge distillation" * bool(run.system.distillation.folder),
        "pipeline": "training" + ", tuning by device" * bool(run.system.device_tuning.epochs),
        "framework": "keras",
        "energy_consumption": kilowatt_hours(run.folder) or None,
    }
    if edition.year >= 2022:
        facts |= dict(zip(("total_parameters", "total_model_size", "macs"), counted.values(), strict=True))
    for section in (meta["system"]["description"], meta["system"]["complexity"]):
        section |= {key: facts[key] for key in section if key in facts}
    meta["system"]["external_datasets"] = [
        {
            "name": name,
            "url": "https://research.google.com/audioset/" if "AudioSet" in name else None,
            "total_audio_length": None,
        }
        for name in heritage(run.folder)
        if name != PAPER_PROTOCOL
    ]
    block = meta["results"]["development_dataset"]
    for part in [f"split_{subset}" for subset in run.system.subsets] if edition.has_subsets else [""]:
        metrics, results = (
            development_metrics(runs, f"probabilities_{part}".rstrip("_")),
            block.get(part, block),
        )
        results["overall"] = _result(metrics | {"accuracy": metrics.get("score", metrics["accuracy"])})
        for section, kind in (("class_wise", "classes"), ("device_wise", "devices")):
            for name in results.get(section, {}).keys() & metrics.get(kind, {}).keys():
                results[section][name] = _result(metrics[kind][name])
    if notes := run.notes():
        meta["results"]["notes"] = notes
    return meta


def _description(system: Classifier) -> dict[str, Any]:
    features = system.features
    changes = [name for key, name in VARIATION_NAMES.items() if getattr(system.augmentation, key)]
    changes += ["device impulse responses"] * bool(system.impulse_responses.folder)
    facts: dict[str, Any] = {"data_augmentation": ", ".join(changes) or None}
    if isinstance(features, Arrays):
        return facts | {"embeddings": "precomputed", "external_data_usage": "embeddings"}
    facts["input_sampling_rate"] = f"{(features.sample_rate or 0) / 1000:g}kHz"
    if isinstance(features, Embedder):
        return facts | {"embeddings": features.NAME, "external_data_usage": "embeddings"}
    bands = "log-mel energies" if isinstance(features, LogMel) else "gammatone energies"
    return facts | {
        "acoustic_features": bands
        if features.channels == "mono"
        else f"{bands} ({features.channels.upper()})"
    }


def _result(figures: dict[str, Any]) -> dict[str, float | None]:
    loss = figures["log_loss"]
    return {
        "accuracy": round(100 * figures["accuracy"], 2),
        "logloss": None if loss is None else round(loss, 4),
    }
