"""Making a corpus with a task's `synthesis` module. It appears whole or not at all."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from common.data.yaml_files import yaml_text
from common.errors import DcaseError
from common.files import is_empty, locked, write_text
from common.settings import changed
from common.task import Task

RECIPE_FILE = "synth.yaml"


def synthesise(
    task: Task, events: Path, backgrounds: Path | None, out: Path, settings: Mapping[str, Any], seed: int
) -> dict[str, int]:
    """The number of clips in each part of the new corpus."""
    if not task.has_synthesis:
        raise DcaseError(f"there is no synthesis for {task.name}")
    if seed < 0:
        raise DcaseError("--seed must not be negative")
    job, out = task.job("synthesis"), out.resolve()
    recipe, draft = changed(job.Recipe(), settings), out.with_name(f".{out.name}.draft")
    if out.exists() and not is_empty(out):
        raise DcaseError(f"{out} is not empty; choose another --out")
    with locked(draft / ".lock", refusal=f"{out} is being written by another process"):
        try:
            for leftover in draft.glob("[!.]*"):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            counts = job.write_corpus(events, backgrounds, draft, recipe, seed)
            write_text(draft / RECIPE_FILE, yaml_text({"task": task.name, "seed": seed, **recipe.plain()}))
            if out.exists():
                # The folder may be the working directory, or hold the user's hidden files.
                for entry in draft.glob("[!.]*"):
                    entry.rename(out / entry.name)
            else:
                (draft / ".lock").unlink()
                draft.rename(out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return counts
