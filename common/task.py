"""What the pipeline and the commands know of a task."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from common.data.datasets import Dataset


@dataclass(frozen=True, kw_only=True)
class Edition:
    """One year's rules, or one dataset's. Tasks add fields. Without `development`, the data is the user's."""

    name: str
    title: str
    default_system: str = ""
    development: "Dataset | None" = None
    evaluation: "Dataset | None" = None
    reports_energy: bool = False
    allows_final: bool = True


@dataclass(frozen=True)
class Task:
    """A package with one module a job. docs/architecture.md lists the functions that each must have."""

    name: str
    package: str
    title: str
    # The figures that sum a run up, the ranking one first. A run has those of its edition.
    headline: tuple[str, ...]
    edition_word: str = "edition"
    has_submission: bool = True
    has_final: bool = True
    has_synthesis: bool = False
    has_episodes: bool = False
    has_export: bool = False
    score_options: tuple[str, ...] = ()
    predict_options: tuple[str, ...] = ()

    def job(self, module: str) -> ModuleType:
        """Import on demand, so that scoring never pays for TensorFlow."""
        return importlib.import_module(f"{self.package}.{module}")

    def edition(self, name: str | None, *, has_data: bool = False, data: Path | None = None) -> Edition:
        from common.errors import choose

        editions = self.job("editions")
        name = name or editions.default_edition(has_data, data)
        return choose(self.edition_word, str(name), editions.EDITIONS)
