"""The published experiments. Each is a file in `papers/`: a sweep, the paper's figures, and its test."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from common.console import size_text
from common.data.yaml_files import read_yaml
from common.errors import DcaseError, choose, some
from common.files import read_json
from common.runs.ensembles import make_ensemble
from common.runs.folder import Run, open_run
from common.runs.plans import SYNTHETIC_NOTE
from common.settings import Settings, flatten, validated
from common.statistics import comparison
from dcasekit.sweeps.grid import Slurm, Sweep, folder_name
from dcasekit.sweeps.running import mean_and_deviation, run_sweep
from dcasekit.tasks import TASKS

PAPERS = {path.stem: path for path in sorted(Path(__file__).with_name("papers").glob("*.yaml"))}
_DEMO_SEEDS = 2


class Ensemble(Settings):
    members: tuple[str, ...]
    method: str


class Miniature(Settings):
    only: tuple[str, ...] = ()
    settings: dict[str, Any] = Field(default_factory=dict)


class Paper(Settings):
    """`figures` gives each key of metrics.json its factor, and `clips` each edition's number of test clips.

    `published` has a value, or a value and its deviation. The test compares the configurations that share
    their words from `compared_within`. `hours` is a rough guess for one run on two CPU cores.
    """

    title: str
    source: str
    sweep: Sweep
    figures: dict[str, float]
    clips: dict[str, int]
    published: dict[str, dict[str, float | tuple[float, float]]] = Field(default_factory=dict)
    ensembles: dict[str, Ensemble] = Field(default_factory=dict)
    test: Literal["McNemar", "Friedman"] | None = None
    compared_within: tuple[str, ...] = ()
    hours: float | dict[str, float]
    notes: tuple[str, ...] = ()
    demo: Miniature = Miniature()


def read_paper(name: str) -> Paper:
    path = choose("reproduction", name, PAPERS)
    return validated(Paper, read_yaml(path), path)


def chosen_sweep(
    paper: Paper,
    *,
    only: Sequence[str],
    seeds: int | None,
    settings: Mapping[str, Any],
    slurm: Mapping[str, Any] | None,
    **places: Any,
) -> Sweep:
    """`only` keeps the configurations that have all the words of any of its entries."""
    every, is_demo = paper.sweep.configurations(), places["demo"]
    only = only or (paper.demo.only if is_demo else ())

    def fits(name: str, wanted: str) -> bool:
        return set(wanted.lower().replace(",", " ").split()) <= set(name.lower().split())

    if unknown := [wanted for wanted in only if not any(fits(name, wanted) for name in every)]:
        raise DcaseError(f"no configuration is {unknown[0]!r}; there are {some(every, 30)}")
    varied = {"edition", "dataset", "system", *(key for own in every.values() for key in own)}
    if fixed := [key for key, _ in flatten(settings) if key in varied]:
        raise DcaseError(f"the experiment sets {fixed[0]} itself; pick among its configurations with --only")
    changes = (dict(flatten(paper.demo.settings)) if is_demo else {}) | dict(flatten(settings))
    variants = {
        name: own | changes
        for name, own in every.items()
        if not only or any(fits(name, each) for each in only)
    }
    count = seeds or min(len(paper.sweep.seeds), _DEMO_SEEDS if is_demo else len(paper.sweep.seeds))
    chosen = {
        "variants": variants,
        "grid": {},
        "seeds": list(range(count)),
        "slurm": None if slurm is None else Slurm.of_words(slurm),
    }
    folds = paper.sweep.folds if slurm is not None or places["jobs"] else "together"
    return validated(
        Sweep, paper.sweep.plain() | chosen | {"folds": folds, "evaluate": False} | places, "options"
    )


def cost(paper: Paper, sweep: Sweep) -> str:
    names, task = sweep.configurations(), choose("task", sweep.task, TASKS)
    runs = len(names) * len(sweep.seeds)
    lines = [
        f"{paper.title} ({paper.source})",
        f"{runs:,} runs: {len(sweep.seeds)} seeds of {some(names, 40)}",
    ]
    if sweep.demo:
        return "\n".join([*lines, "in miniature, on a corpus made in code"])
    editions = [str(sweep.request(changes, 0, Path()).edition or "") for changes in names.values()]
    for dataset in filter(None, (task.edition(name).development for name in sorted(set(editions)))):
        sizes = [archive.size for archive in dataset.archives]
        size = size_text(sum(filter(None, sizes))) if sizes and all(sizes) else "its size is shown first"
        lines.append(f"data: {dataset.name}, downloaded unless it is at hand ({size})")
    hours = len(sweep.seeds) * sum(
        paper.hours[each] if isinstance(paper.hours, dict) else paper.hours for each in editions
    )
    return "\n".join([*lines, f"time: very roughly {math.ceil(hours):,} h on two CPU cores"])


def reproduce(paper: Paper, sweep: Sweep, *, is_changed: bool) -> dict[str, Any]:
    """The table's `rows`, the lines of the paper's `tests`, `notes`, and the cells that `failed`."""
    result = run_sweep(sweep)
    systems = {
        name: [open_run(Path(each["run"]), TASKS) for each in own]
        for name, own in result["configurations"].items()
        if own
    }
    systems |= _ensembles(paper, systems, Path(result["folder"]))
    rows, notes = [], list(paper.notes)
    for name, runs in systems.items():
        metrics = [read_json(run.metrics_path) for run in runs]
        reason = _why_not_comparable(paper, runs[0], metrics[0], is_changed)
        notes += [note for note in metrics[0]["notes"] if not note.startswith("shortened schedule") or reason]
        notes += [f"no published figure is shown: {reason}"] if reason else []
        figures, printed = (
            [_figures(paper, run, each) for run, each in zip(runs, metrics, strict=True)],
            {} if reason else paper.published.get(name, {}),
        )
        for key in figures[0]:
            ours, deviation = mean_and_deviation([each[key] for each in figures])
            theirs = printed.get(key)
            value, spread = theirs if isinstance(theirs, tuple) else (theirs, None)
            rows.append(
                {"system": name, "figure": key, "runs": len(runs), "ours": ours, "deviation": deviation}
                | {
                    "published": value,
                    "published_deviation": spread,
                    "difference": None if value is None or ours is None else ours - value,
                }
            )
    if len(sweep.seeds) < len(paper.sweep.seeds):
        notes.append(f"{len(sweep.seeds)} of the experiment's {len(paper.sweep.seeds)} repetitions")
    about = {
        "title": paper.title,
        "source": paper.source,
        "folder": result["folder"],
        "failed": result["failed"],
    }
    return about | {"rows": rows, "tests": _tests(paper, systems), "notes": list(dict.fromkeys(notes))}


def _ensembles(paper: Paper, systems: Mapping[str, list[Run]], out: Path) -> dict[str, list[Run]]:
    """Seed by seed, of those whose members were run."""
    made: dict[str, list[Run]] = {}
    for name, ensemble in paper.ensembles.items():
        by_seed = [{run.seed: run.folder for run in systems.get(member, ())} for member in ensemble.members]
        for seed in sorted(set.intersection(*map(set, by_seed))):
            folder = out / folder_name(name) / f"seed{seed}"
            made.setdefault(name, []).append(
                make_ensemble([each[seed] for each in by_seed], folder, TASKS, ensemble.method, ())
            )
    return made


def _figures(paper: Paper, run: Run, metrics: Mapping[str, Any]) -> dict[str, float | None]:
    """`osr` has its figures for each setting."""
    parts = (
        zip((f"{name} " for name in run.folds), metrics["settings"], strict=True)
        if run.task.has_episodes
        else [("", metrics)]
    )
    return {
        f"{start}{key}": value and factor * value
        for start, own in parts
        for key, factor in paper.figures.items()
        if (value := dict(flatten(own)).get(key)) is not None
    }


def _why_not_comparable(paper: Paper, run: Run, metrics: Mapping[str, Any], is_changed: bool) -> str | None:
    wanted, tested = (
        paper.clips[run.edition.name],
        len({name for fold in run.folds for name in run.read_scores(fold)["ids"].tolist()}),
    )
    if run.demo or SYNTHETIC_NOTE in metrics["notes"]:
        return "the corpus is not the paper's"
    if is_changed:
        return "settings were changed"
    return (
        f"{tested:,} test clips, where the paper's data has {wanted:,} or more" if tested < wanted else None
    )


def _tests(paper: Paper, systems: Mapping[str, list[Run]]) -> list[str]:
    groups: dict[str, dict[str, list[Run]]] = {}
    for name, runs in systems.items():
        groups.setdefault(" ".join(word for word in name.split() if word in paper.compared_within), {})[
            name
        ] = runs
    lines = (
        [] if paper.test or len(systems) < 2 else ["The source reports no significance test; these are ours."]
    )
    for own in (own for own in groups.values() if len(own) > 1):
        compared = comparison.compare(own, seeds_are_blocks=paper.test == "Friedman")
        if paper.test != "McNemar" and "friedman" in compared:
            lines += comparison.friedman_lines(compared)
            continue
        for pair in compared["differences"]:
            key, figure = next(iter(pair["figures"].items()))
            gap, verdict = comparison.figure_text(figure, "+"), comparison.verdict(key, pair, figure)
            lines.append(f"{pair['second']} minus {pair['first']}: {key} {gap}, {verdict}")
            lines += [f"  {comparison.mcnemar_text(pair)}"] if "mcnemar" in pair else []
    return lines if any(len(own) > 1 for own in groups.values()) else []
