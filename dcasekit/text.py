"""What the commands print."""

import json
from typing import Any

from common.console import columns, size_text
from common.task import Edition, Task
from dcasekit.api import Result


def json_text(value: Any) -> str:
    return json.dumps(value, indent=2)


def result_text(task: Task, result: Result) -> str:
    metrics = result.metrics
    lines = [
        f"{task.name} {metrics['edition']}, {metrics['system']}, seed {metrics['seed']}, "
        f"{metrics['parameters']:,} parameters",
        f"clips: {', '.join(f'{count:,} {split}' for split, count in metrics['coverage'].items())}",
        "",
        task.job("metrics").describe(metrics),
        *(f"energy, {stage}: {amount:.3g} kWh" for stage, amount in metrics.get("energy_kwh", {}).items()),
        *(f"note: {note}" for note in metrics["notes"]),
        *(f"report: {page}" for page in result.folder.glob("report.html")),
        f"run: {result.folder}",
    ]
    return "\n".join(lines)


def listing_text(task: Task, edition_name: str | None, system_name: str | None) -> str:
    """The editions, then the settings of each system (or of one) in the form that `--set` takes."""
    from common.runs.folder import preset
    from common.settings import flatten

    chosen, summaries = task.edition(edition_name, has_data=True), task.job("systems").SUMMARIES
    editions = task.job("editions").EDITIONS.values()
    known = task.job("systems").systems(chosen)
    lines = [
        f"{task.edition_word}s",
        columns([[f"  {each.name}", each.title, _size(each)] for each in editions]),
    ]
    for name, system in (preset(task, chosen, name) for name in ([system_name] if system_name else known)):
        default = " (default)" if name == chosen.default_system else ""
        lines += ["", f"system {name}{default} for {task.edition_word} {chosen.name}: {summaries[name]}"]
        lines += [f"  {key}={_value_text(value)}" for key, value in flatten(system.plain())]
    lines += [
        f"\nsystem {name}, for another {task.edition_word}: {text}"
        for name, text in summaries.items()
        if name not in known and not system_name
    ]
    return "\n".join(lines)


def _size(edition: Edition) -> str:
    datasets = (dataset for dataset in (edition.development, edition.evaluation) if dataset)
    sizes = (sum(archive.size or 0 for archive in dataset.archives) for dataset in datasets)
    return " + ".join(size_text(size) for size in sizes if size)


def _value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
