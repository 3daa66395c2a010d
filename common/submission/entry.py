"""One system of a package, before it has a label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Beside a system's outputs: marks it as a demo, and lists the clips that it is checked against.
DEMO_FILE = "demo_clips.txt"


@dataclass(frozen=True)
class Entry:
    """`subtask` goes into the label, as `task1a` does. `files` has texts or files to copy, by names in which
    `{label}` stands for the label. `meta` holds the `system` and `results` parts of meta.yaml.
    `beside` are files of an inference package, whose name `{package}` stands for; it is a zip of its own.
    """

    task: str
    subtask: str
    year: int
    name: str
    files: Mapping[str, str | Path]
    meta: dict[str, Any]
    needs_top_folder: bool
    institute_key: str = "institute"
    beside: Mapping[str, str | Path] = field(default_factory=dict)
