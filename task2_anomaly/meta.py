"""The `system` and `results` parts of Task 2's meta.yaml."""

from collections.abc import Sequence
from typing import Any, cast

from common.files import read_json
from common.runs.folder import Run
from task2_anomaly.editions import MachineEdition
from task2_anomaly.results import Scored
from task2_anomaly.settings import Discriminative, Embedding

_DESCRIPTION_KEYS = (
    "input_sampling_rate",
    "data_augmentation",
    "front_end",
    "acoustic_features",
    "embeddings",
    "machine_learning_method",
    "aggregation_method",
    "ensemble_method_subsystem_count",
    "decision_making",
    "external_data_usage",
    "development_data_usage",
)
_FIRST_SHOT_KEYS = ("domain_adaptation_method", "domain_generalization_method", "attribute_usage")


def result_keys(edition: MachineEdition) -> dict[str, str]:
    """Each machine's keys in meta.yaml, and ours for the same figures."""
    if edition.year == 2020:
        return {"averaged_auc": "auc", "averaged_pauc": "pauc"}
    return {key: key for key in ("auc_source", "auc_target", "pauc")}


def blank_meta(edition: MachineEdition) -> dict[str, Any]:
    return {
        "system": {
            "description": dict.fromkeys(_DESCRIPTION_KEYS + _FIRST_SHOT_KEYS * (edition.year > 2020)),
            "complexity": dict.fromkeys(["total_parameters", *["MACS"] * (edition.year >= 2025)]),
            "external_datasets": [],
            "source_code": None,
        },
        "results": {
            "development_dataset": {name: dict.fromkeys(result_keys(edition)) for name in edition.machines}
        },
    }


def meta_of_runs(runs: Sequence[Run]) -> dict[str, Any]:
    run, edition = runs[0], cast(MachineEdition, runs[0].edition)
    meta, record = blank_meta(edition), read_json(run.model_record(run.folds[0]))
    members = len(runs) * record.get("members", 1)
    facts = _description(run) | {
        "aggregation_method": "rank average" if run.ensemble else "average" if members > 1 else None,
        "ensemble_method_subsystem_count": members if members > 1 else None,
        "total_parameters": len(runs) * record["parameters"] or None,
        "MACS": record["macs"] and len(runs) * record["macs"],
    }
    for section in (meta["system"]["description"], meta["system"]["complexity"]):
        section |= {key: facts[key] for key in section if key in facts}
    if isinstance(run.system, Embedding):
        meta["system"]["external_datasets"] = [
            {
                "name": f"AudioSet (through {run.system.features.NAME})",
                "url": "https://research.google.com/audioset/",
            }
        ]
    for machine, figures in Scored.of(runs, run.folds[0]).figures(bootstrap=0).get("machines", {}).items():
        meta["results"]["development_dataset"][machine] = {
            key: round(100 * figures[ours], 2) if ours in figures else None
            for key, ours in result_keys(edition).items()
        }
    if notes := run.notes():
        meta["results"]["notes"] = notes
    return meta


def _description(run: Run) -> dict[str, Any]:
    system = run.system
    facts = {
        "machine_learning_method": system.METHOD,
        "decision_making": "a quantile of held-out normal clips' scores",
        "development_data_usage": "development",
    }
    if isinstance(system, Discriminative):
        return facts | {
            "input_sampling_rate": f"{system.sample_rate / 1000:g}kHz",
            "data_augmentation": "mixup" if system.mixup_chance else None,
            "acoustic_features": "spectrum, spectrogram",
            "attribute_usage": "classification",
            "domain_generalization_method": "domain-wise score normalisation",
            "development_data_usage": "development, training",
        }
    facts["input_sampling_rate"] = f"{(system.features.sample_rate or 16_000) / 1000:g}kHz"
    if isinstance(system, Embedding):
        return facts | {"embeddings": system.features.NAME, "external_data_usage": "pre-trained model"}
    return facts | {"acoustic_features": f"{system.features.kind} energies"}
