"""The Python interface, which the command wraps. Each function imports what it needs when called."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from common.errors import DcaseError, choose
from dcasekit.locations import Location, as_path, as_paths, optional_path
from dcasekit.tasks import TASKS

if TYPE_CHECKING:
    import numpy as np

    from common.features.settings import FrontEnd
    from common.networks.own_file import OwnNetwork
    from common.submission.validation import Verdict


@dataclass(frozen=True)
class Result:
    """A finished run: its folder, and the contents of its metrics.json."""

    folder: Path
    metrics: dict[str, Any]


def run(
    task: str,
    *,
    edition: str | None = None,
    dataset: str | None = None,
    system: str | None = None,
    data: Location | None = None,
    demo: bool = False,
    out: Location | None = None,
    seed: int = 0,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    network: str | None = None,
    final: bool = False,
    evaluate: bool = True,
    energy: bool | None = None,
    shots: int | None = None,
    openness: str | None = None,
    trios: bool = False,
) -> Result:
    """Fetch, train, score and write outputs, resuming whatever `out` holds. The last three are `osr`'s."""
    from common.runs.pipeline import carry_out
    from common.runs.plans import Request, plan_run

    chosen, settings = choose("task", task, TASKS), dict(settings or {})
    given = {name: value for name, value in (("shots", shots), ("openness", openness)) if value is not None}
    if given or trios:
        if not chosen.has_episodes:
            raise DcaseError(f"{chosen.name} takes no --{next(iter(given), 'trios')}")
        lists = {name: [value] for name, value in given.items()} | {"sets": ["trios" if trios else "full"]}
        settings = {f"episodes.{name}": value for name, value in lists.items()} | settings

    request = Request(
        edition=edition or dataset,
        system=system,
        data=optional_path(data),
        demo=demo,
        out=optional_path(out),
        seed=seed,
        config=optional_path(config),
        settings=settings,
        network=own_network(network),
        final=final,
        evaluate=evaluate,
        energy=energy,
    )
    plan = plan_run(chosen, request)
    return Result(plan.run.folder, carry_out(plan))


def download(
    task: str,
    *,
    edition: str | None = None,
    dataset: str | None = None,
    data: Location | None = None,
    evaluate: bool = True,
) -> list[Path]:
    """Fetch and unpack an edition's datasets, and return their folders."""
    chosen, root = choose("task", task, TASKS), optional_path(data)
    rules, job = chosen.edition(edition or dataset), chosen.job("data")
    folders = [job.fetch_development(rules, root), job.fetch_evaluation(rules, root) if evaluate else None]
    return [folder for folder in folders if folder]


def score(
    task: str,
    reference: Location,
    estimate: Location,
    *,
    edition: str | None = None,
    durations: Location | None = None,
    bootstrap: int = 0,
    verify: bool = False,
    distance_unit: str | None = None,
    cartesian: bool = False,
) -> dict[str, Any]:
    """The official metrics of any system's output. Each option after `edition` is for some tasks only."""
    chosen = choose("task", task, TASKS)
    options = {
        "durations": optional_path(durations),
        "bootstrap": bootstrap,
        "verify": verify,
        "distance_unit": distance_unit,
        "cartesian": cartesian,
    }
    options = {name: value for name, value in options.items() if value}
    if unused := [name for name in options if name not in chosen.score_options]:
        raise DcaseError(f"{chosen.name} scores take no --{unused[0].replace('_', '-')}")
    rules = chosen.edition(edition, has_data=True)
    return chosen.job("metrics").score(rules, as_path(reference), as_path(estimate), **options)


def predict(
    run: Location,
    audio: Location | Iterable[Location],
    *,
    network: str | None = None,
    threshold: float | None = None,
    labels: Location | None = None,
    machine: str | None = None,
) -> list[dict[str, Any]]:
    """A run's prediction for each file in the given files and folders."""
    from common.runs.folder import open_run

    opened = replace(open_run(as_path(run), TASKS), own_network=own_network(network))
    options = {"threshold": threshold, "labels": optional_path(labels), "machine": machine}
    options = {name: value for name, value in options.items() if value is not None}
    if unused := [name for name in options if name not in opened.task.predict_options]:
        raise DcaseError(f"{opened.task.name} predictions take no --{unused[0]}")
    return opened.task.job("outputs").predict_files(opened, as_paths(audio), **options)


def synth(
    task: str,
    *,
    events: Location,
    out: Location,
    backgrounds: Location | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, int]:
    """Write a labelled corpus in the task's layout, and return the number of clips in each of its parts."""
    from common.runs.synthesis import synthesise

    chosen = choose("task", task, TASKS)
    return synthesise(chosen, as_path(events), optional_path(backgrounds), as_path(out), settings or {}, seed)


def submit(
    runs: Location | Iterable[Location],
    *,
    team: Location,
    out: Location,
    report: Location | None = None,
    edition: str | None = None,
) -> Verdict:
    """Write a validated package from runs or outside systems' output folders."""
    from common.submission import package
    from common.submission.team import read_team

    authors = read_team(as_path(team))
    if report:
        authors = authors.model_copy(update={"report": as_path(report)})
    return package.submit(as_paths(runs), authors, as_path(out), TASKS, edition)


def validate(package: Location, *, edition: str | None = None) -> Verdict:
    """Check anyone's package, zipped or not."""
    from common.submission.reading import open_package
    from common.submission.validation import check_package

    with open_package(as_path(package)) as opened:
        return check_package(opened, TASKS, edition and str(edition))


def demo(task: str, out: Location = "demo") -> Result:
    """Run a task on a corpus made in code, in `out`/`task`; a challenge task ends in submission.zip."""
    from common.submission import package
    from common.submission.team import DEMO_TEAM

    chosen = choose("task", task, TASKS)
    result = run(chosen.name, demo=True, out=as_path(out) / chosen.name)
    if chosen.has_submission:
        package.submit([result.folder], DEMO_TEAM, result.folder / "submission.zip", TASKS)
    return result


def features(kind: str, audio: Location | np.ndarray, rate: int | None = None, **settings: Any) -> np.ndarray:
    """Features of a file, or of a float array (samples,) or (channels, samples) sampled at `rate`."""
    from common.audio.reading import as_signal
    from common.features.files import features_of_file, features_of_signal

    front_end = _front_end(kind, settings)
    if isinstance(audio, str | os.PathLike):
        if rate:
            raise DcaseError(f"a file knows its own rate; to resample it, pass sample_rate={rate}")
        return features_of_file(as_path(audio), front_end)
    if not rate:
        raise DcaseError("an array needs its sampling rate: features(kind, samples, rate)")
    return features_of_signal(as_signal(audio), rate, front_end)


def write_features(kind: str, audio: Location, out: Location, /, **settings: Any) -> list[Path]:
    """One .npy in `out` for each audio file under `audio`."""
    from common.features import files

    return files.write_features(as_path(audio), as_path(out), _front_end(kind, settings))


def _front_end(kind: str, settings: Mapping[str, Any]) -> FrontEnd:
    from common.features.presets import front_end

    return front_end(kind, settings)


def own_network(text: str | None) -> OwnNetwork | None:
    from common.networks.own_file import OwnNetwork

    return OwnNetwork.parse(text) if text else None
