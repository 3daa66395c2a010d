"""The run folder: what it holds, and how it keeps from being mixed up with another run."""

import importlib.metadata
import platform
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from common import __version__
from common.data.clips import Clip, clip_rows
from common.data.tables import read_table, table_text
from common.data.yaml_files import yaml_text
from common.errors import DcaseError, choose, some
from common.features.settings import LOCATION_KEYS
from common.files import (
    digest,
    locked,
    publish,
    read_arrays,
    read_json,
    read_text,
    remove_drafts,
    require_ours_or_empty,
    write_arrays,
    write_json,
    write_text,
)
from common.networks.own_file import OwnNetwork
from common.runs.energy import ENERGY_FOLDER
from common.settings import Settings, changed, flatten, validated
from common.task import Edition, Task

FORMAT = 1
FINAL = "final"
PAPER_PROTOCOL = "protocol=paper"
CHECKPOINT = "checkpoint.npz"
RECORD, CONFIG, CLIPS, METRICS = "run.json", "config.yaml", "clips.tsv", "metrics.json"
# For the user to go back to. Like any network file, it runs only if it is named.
NETWORK_COPY = "network.py"
# Apart from the record, since it holds a path of this machine and need not travel with the run.
_DATA_HINT = ".data"
_RECORDED_PACKAGES = ("keras", "tensorflow", "jax", "torch", "numpy", "scipy", "numba", "soundfile", "soxr")


@dataclass(frozen=True)
class Run:
    """`network` identifies a user's network file; `own_network` is that file, if it was named this time.

    An `ensemble` has its method, weights and members; its other fields are its first member's.
    `data` is where the data was, if that was named.
    """

    folder: Path
    task: Task
    edition: Edition
    system_name: str
    system: Any
    seed: int
    demo: bool
    classes: tuple[str, ...]
    folds: tuple[str, ...]
    clips_digest: str
    network: dict[str, str] | None = None
    own_network: OwnNetwork | None = None
    ensemble: dict[str, Any] | None = None
    data: Path | None = None

    @property
    def title(self) -> str:
        return "ensemble" if self.ensemble else "own-net" if self.network else self.system_name

    @property
    def metrics_path(self) -> Path:
        """Written last: a run that has it is finished."""
        return self.folder / METRICS

    @property
    def submission_folder(self) -> Path:
        return self.folder / "submission"

    def model_folder(self, name: str) -> Path:
        return self.folder / "models" / name

    def model_record(self, name: str) -> Path:
        """Written last in a model's folder: the model is trained."""
        return self.model_folder(name) / "model.json"

    def require_trained(self, name: str) -> None:
        if not self.model_record(name).exists():
            raise DcaseError(f"{self.folder} has not finished training; repeat its `run` command")

    def best_models(self) -> tuple[str, ...]:
        """The model trained on all the data if there is one, or else those of all folds."""
        return (FINAL,) if self.model_record(FINAL).exists() else self.folds

    def evaluation_name(self) -> str:
        return "evaluation-final" if self.best_models() == (FINAL,) else "evaluation"

    def scores_path(self, name: str) -> Path:
        return self.folder / "scores" / f"{name}.npz"

    def has_scores(self, name: str, clips: Sequence[Clip]) -> bool:
        """Whether intact scores of exactly these clips are stored."""
        with suppress(FileNotFoundError, DcaseError):
            return read_arrays(self.scores_path(name))["clips_digest"].item() == digest(clip_rows(clips))
        return False

    def write_scores(self, name: str, clips: Sequence[Clip], scores: Mapping[str, np.ndarray]) -> None:
        header = {"ids": [clip.id for clip in clips], "clips_digest": digest(clip_rows(clips))}
        write_arrays(self.scores_path(name), {**header, **scores})

    def read_scores(self, name: str) -> dict[str, np.ndarray]:
        return read_arrays(self.scores_path(name))

    def stored_clips(self, *scores: str) -> list[Clip]:
        """The clip table, without the audio; or the clips of these scores, in their order."""
        table = read_table(self.folder / CLIPS, ["filename"])
        rows = {row[0]: row for row in table.rows}
        names = (
            [name for each in scores for name in self.read_scores(each)["ids"].tolist()] if scores else rows
        )
        return [
            Clip(name, Path(name), label, split, fold, group, device, content, part="".join(rest[:1]))
            for name, label, split, fold, group, device, content, *rest in map(rows.__getitem__, names)
        ]

    def configuration(self) -> str:
        """The same for runs that differ only in their seeds."""
        return digest(self.identity() | {"seed": None})

    def with_model_at_hand(self, section: str) -> "Run":
        """If the run has moved away from its pretrained model, the fetched file serves if it is equal."""
        model = getattr(getattr(self.system, section), "model", None)
        if not model or model.exists():
            return self
        return replace(self, system=changed(self.system, {f"{section}.model": None}))

    def identity(self) -> dict[str, Any]:
        """All that decides the result, and nothing that says where files lie."""
        settings = dict(flatten(self.system.plain()))
        return {
            "task": self.task.name,
            "edition": self.edition.name,
            "system": self.system_name,
            "seed": self.seed,
            "demo": self.demo,
            "network file": self.network,
            "ensemble": self.ensemble and digest(self.ensemble),
            **{key: value for key, value in settings.items() if key.rpartition(".")[2] not in LOCATION_KEYS},
            "clips": self.clips_digest,
        }

    def notes(self) -> list[str]:
        """What must stand beside every figure from this run."""
        usual: Any = preset(self.task, self.edition, self.system_name)[1]
        notes = ["demo corpus made in code: no measure of real performance"] if self.demo else []
        if getattr(self.system, "protocol", None) == "paper":
            notes.append("protocol=paper: the test clips chose the checkpoint")
        if PAPER_PROTOCOL in getattr(getattr(self.system, "distillation", None), "heritage", ()):
            notes.append("protocol=paper: the test clips chose the teacher's checkpoint")
        if chosen := getattr(self.system, "folds", ()):
            notes.append(f"only some folds: {', '.join(chosen)}")
        if hasattr(usual, "training") and self.system.training.epochs < usual.training.epochs:
            notes.append(
                f"shortened schedule: {self.system.training.epochs} of {usual.training.epochs} epochs"
            )
        return notes


def preset(task: Task, edition: Edition, name: str | None) -> tuple[str, Settings]:
    """A system's proper name and its default settings."""
    systems = task.job("systems").systems(edition)
    return choose(
        "system", name or edition.default_system, {key: (key, value) for key, value in systems.items()}
    )


def open_run(folder: Path, tasks: Mapping[str, Task]) -> Run:
    """Read a run folder. Nothing in it is executed."""
    path = folder / RECORD
    if not path.is_file():
        raise DcaseError(f"{folder}: not a run folder (it has no {RECORD})")
    record = read_json(path)
    try:
        if record["format"] > FORMAT:
            raise DcaseError(
                f"{folder} has format {record['format']}, from a newer dcasekit; upgrade to open it"
            )
        task = choose("task", record["task"], tasks)
        edition = task.edition(record["edition"])
        name, usual = preset(task, edition, record["system"])
        system = validated(type(usual), record["settings"], path)
        stored = record["seed"], record["demo"], tuple(record["classes"]), tuple(record["folds"])
        known = record["clips_digest"], record["network"], None, record.get("ensemble")
        return Run(
            folder,
            task,
            edition,
            name,
            system,
            *stored,
            *known,
            Path(data) if (data := _data_hint(folder)) else None,
        )
    except (KeyError, TypeError) as error:
        raise DcaseError(f"{path}: damaged ({type(error).__name__}: {error})") from None


def runs_under(folder: Path) -> list[Path]:
    """The folder itself if it is a run or holds none; or else the runs one or two folders down."""
    if (folder / RECORD).exists():
        return [folder]
    return sorted(
        path.parent for steps in ("[!.]*", "[!.]*/[!.]*") for path in folder.glob(f"{steps}/{RECORD}")
    ) or [folder]


def open_finished(folder: Path, tasks: Mapping[str, Task]) -> Run:
    run = open_run(folder, tasks)
    if not run.metrics_path.exists():
        raise DcaseError(f"{folder} is not finished; repeat its command")
    return run


def require_run_or_empty(folder: Path) -> None:
    require_ours_or_empty(folder, RECORD, "a run")


@contextmanager
def claimed(run: Run, clips: "Sequence[Clip] | Run") -> Iterator[None]:
    """Lock the run's folder, creating it if need be. A folder that holds anything else is refused.

    `clips` may be the run whose clip table it shares.
    """
    folder, record = run.folder, run.folder / RECORD
    require_run_or_empty(folder)
    with locked(folder / ".lock", refusal=f"{folder} is in use by a run that is still going"):
        if record.exists():
            require_same(run)
        remove_drafts(folder)
        if not run.metrics_path.exists():
            if run.data:
                write_text(folder / _DATA_HINT, str(run.data))
            write_json(record, _record(run))
            write_text(folder / CONFIG, yaml_text(run.system.plain()))
            if run.own_network:
                with publish(folder / NETWORK_COPY) as stream:
                    stream.write(run.own_network.path.read_bytes())
            table = (
                (clips.folder / CLIPS).read_text("utf-8")
                if isinstance(clips, Run)
                else table_text(clip_rows(clips))
            )
            write_text(folder / CLIPS, table)
        try:
            yield
        except DcaseError:
            # Nothing was trained, so the corrected command may have the folder.
            if not (folder / "models").exists():
                for name in (CLIPS, CONFIG, NETWORK_COPY, RECORD):
                    (folder / name).unlink(missing_ok=True)
                shutil.rmtree(folder / ENERGY_FOLDER, ignore_errors=True)
            raise


def require_same(run: Run) -> None:
    """The run that the folder holds must be this one."""
    if (task := read_json(run.folder / RECORD).get("task")) != run.task.name:
        raise DcaseError(f"{run.folder} holds a run of {task}; choose another --out")
    stored, wanted = open_run(run.folder, {run.task.name: run.task}).identity(), run.identity()
    plainly = {
        "clips": "the clips, their labels or their audio differ",
        "network file": "the network file differs",
    }
    differences = [
        plainly.get(key, f"{key} is {value} there, {wanted.get(key)} here")
        for key, value in stored.items()
        if wanted.get(key) != value
    ]
    if differences:
        raise DcaseError(
            f"{run.folder} holds another run: {some(differences, 3)}. Choose another --out, or carry that "
            f"run on with its own options (--config {run.folder / CONFIG} has its settings)"
        )


def _data_hint(folder: Path) -> str | None:
    return read_text(folder / _DATA_HINT, 1 << 16) if (folder / _DATA_HINT).is_file() else None


def _record(run: Run) -> dict[str, Any]:
    versions = {"dcasekit": __version__, "python": platform.python_version()}
    for package in _RECORDED_PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return {
        "format": FORMAT,
        "task": run.task.name,
        "edition": run.edition.name,
        "system": run.system_name,
        "seed": run.seed,
        "demo": run.demo,
        "classes": run.classes,
        "folds": run.folds,
        "clips_digest": run.clips_digest,
        "network": run.network,
        "ensemble": run.ensemble,
        "settings": run.system.plain(),
        "versions": versions,
    }
