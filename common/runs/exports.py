"""Exporting a run. Each task's `export` module converts its networks and scores them."""

from pathlib import Path
from typing import Any

from common.errors import DcaseError, choose
from common.files import publish, read_json, replace_listed, require_ours_or_empty, write_json
from common.networks.litert import BYTES, require_converter
from common.runs.folder import Run
from common.runs.plans import plan_again

DESCRIPTION = "export.json"


def export_run(run: Run, precision: str, data: Path | None, out: Path | None) -> dict[str, Any]:
    """The contents of export.json, which is written last. Its figures are those of the exported files."""
    if not run.task.has_export:
        raise DcaseError(f"{run.folder} is a {run.task.name} run; export serves task1, task2 and classify")
    if run.ensemble:
        raise DcaseError(f"{run.folder} is an ensemble; export its members, or distil it into one model")
    precision = choose("precision", precision, {name: name for name in BYTES})
    require_converter("export")
    out, marker = out or run.folder / "export" / precision, ".dcase-export"
    require_ours_or_empty(out, marker, "an export")
    plan, trained = plan_again(run, data), read_json(run.metrics_path)
    replace_listed(out, [], marker)
    (out / DESCRIPTION).unlink(missing_ok=True)
    description, metrics = run.task.job("export").export(plan, precision, out)
    keys = [key for key in run.task.headline if metrics.get(key) is not None]
    result = {
        **{key: metrics[key] for key in keys},
        **{key: trained[key] for key in ("task", "edition", "system", "notes")},
        "precision": precision,
        "as_trained": {key: trained[key] for key in keys},
        **description,
        "metrics": metrics,
    }
    replace_listed(out, [each["file"] for each in description["models"].values()], marker)
    write_json(out / DESCRIPTION, result)
    return result | {"folder": str(out)}


def write_model(folder: Path, name: str, content: bytes) -> dict[str, Any]:
    file = f"{name.replace('/', '-')}.tflite"
    with publish(folder / file) as stream:
        stream.write(content)
    return {"file": file, "bytes": len(content)}
