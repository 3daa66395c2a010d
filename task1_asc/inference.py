"""The inference package that 2025 asks for: the files that make it, and what its modules call."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common import __version__
from common.files import read_json
from common.runs.folder import RECORD, Run, open_run
from common.task import Task

_MODULE = '''"""The interface of DCASE 2025 Task 1, for one system."""

from pathlib import Path

from dcasekit.tasks import TASKS
from task1_asc.inference import DeviceModels


def load_model(model_file_path=None):
    here = Path(__file__)
    return DeviceModels(Path(model_file_path or here.parent / "ckpts" / here.stem), TASKS)


def load_inputs(file_paths, device_ids, model):
    return model.inputs(file_paths, device_ids)


def get_model_for_device(model, device_id):
    return model.of_device(device_id).network


def predict(file_paths, device_ids, model_file_path=None):
    import torch

    model = load_model(model_file_path)
    return list(torch.from_numpy(model.logits(file_paths, device_ids))), list(model.run.classes)
'''
_PROJECT = f"""[project]
name = "{{package}}"
version = "1.0"
dependencies = ["dcasekit[litert,torch]=={__version__}"]

[tool.setuptools.packages.find]
include = ["{{package}}*"]

[tool.setuptools.package-data]
"*" = ["ckpts/**/*", "*.json"]
"""


def package_files(run: Run, devices: Sequence[str]) -> dict[str, str | Path]:
    """By names in which `{package}` and `{label}` stand for those."""
    record = read_json(run.model_record(run.folds[0]))
    sizes = {"MACs": record["counted_macs"], "Params": record["counted_bytes"]}
    complexity = {
        "per_device": dict.fromkeys(devices, sizes),
        **{f"max_{key}": value for key, value in sizes.items()},
    }
    stored = [
        run.folder / RECORD,
        *(path for path in sorted((run.folder / "models").rglob("*")) if path.is_file()),
    ]
    return {
        "pyproject.toml": _PROJECT,
        "{package}/__init__.py": "",
        "{package}/{label}.py": _MODULE,
        "{package}/{label}.complexity.json": json.dumps(complexity, indent=2) + "\n",
        **{f"{{package}}/ckpts/{{label}}/{path.relative_to(run.folder).as_posix()}": path for path in stored},
    }


class DeviceModels:
    def __init__(self, folder: Path, tasks: dict[str, Task]) -> None:
        self.run = open_run(folder, tasks)

    def of_device(self, device: str) -> Any:
        """With the Keras network as it was trained."""
        from common.classification.model import Model

        name, parts = self.run.folds[0], read_json(self.run.model_record(self.run.folds[0])).get("parts")
        return Model.load(
            self.run, f"{name}/{device if device in parts else parts[0]}" if parts else name, as_trained=True
        )

    def inputs(self, paths: Sequence[str], devices: Sequence[str]) -> list[np.ndarray]:
        """Each file's windows, as its device's network takes them."""
        from common.classification.windows import Windows

        scalers = {device: self.of_device(device).scaler for device in set(devices)}
        windows = (Windows.of(self.run.system, [clip]) for clip in self._clips(paths, devices))
        return [
            scalers[device](own.rows()[range(len(own))]) for device, own in zip(devices, windows, strict=True)
        ]

    def logits(self, paths: Sequence[str], devices: Sequence[str]) -> np.ndarray:
        from task1_asc.training import predict

        scores = predict(self.run, self.run.folds, self._clips(paths, devices))["probabilities"]
        return np.log(np.maximum(scores, 1e-30)).astype(np.float32)

    def _clips(self, paths: Sequence[str], devices: Sequence[str]) -> list[Any]:
        from dataclasses import replace

        from common.data.survey import probed_clips

        return [
            replace(clip, device=device)
            for clip, device in zip(probed_clips(list(map(Path, paths))), devices, strict=True)
        ]
