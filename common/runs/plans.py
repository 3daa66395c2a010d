"""From a request to a plan: fetch, index and check the data, settle the settings and cut the folds."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from common.console import say
from common.data.clips import MISSING, Clip, Fold, clip_rows
from common.data.download import refusing_downloads
from common.data.yaml_files import read_yaml
from common.errors import DcaseError
from common.files import digest
from common.networks.own_file import OwnNetwork
from common.runs.demo import demo_data
from common.runs.energy import Meter, energy_meter
from common.runs.folder import CONFIG, FINAL, RECORD, Run, open_run, preset, require_run_or_empty
from common.runs.synthesis import RECIPE_FILE
from common.settings import Settings, changed, flatten
from common.task import Edition, Task

SYNTHETIC_NOTE = "synthetic corpus from `dcase synth`: not comparable with published figures"


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `dcase TASK run`."""

    edition: str | None = None
    system: str | None = None
    data: Path | None = None
    demo: bool = False
    out: Path | None = None
    seed: int = 0
    config: Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    network: OwnNetwork | None = None
    final: bool = False
    evaluate: bool = True
    energy: bool | None = None


@dataclass(frozen=True)
class Plan:
    """A run whose data is at hand and checked. Nothing of it has been written yet."""

    run: Run
    clips: Sequence[Clip]
    folds: Sequence[Fold]
    final: Fold | None
    evaluation: Sequence[Clip]
    meter: Meter
    notes: list[str]


def plan_run(task: Task, request: Request) -> Plan:
    if request.demo and request.data:
        raise DcaseError("give --data or --demo, not both")
    if not 0 <= request.seed < 2**31:
        raise DcaseError(f"--seed must be from 0 to {2**31 - 1}")
    request = _like_the_configs_run(task, request)
    edition = task.edition(request.edition, has_data=bool(request.data or request.demo), data=request.data)
    has_final = task.has_final and edition.allows_final
    if request.final and not has_final:
        say(f"--final changes nothing: {task.name} always trains on all that its rules allow")
    name, usual = preset(task, edition, request.system)
    asked = _resolve(task, usual, request)
    meter = energy_meter(asked=request.energy, required=edition.reports_energy and not request.demo)
    data = demo_data(task, edition) if request.demo else request.data
    if request.out:
        require_run_or_empty(request.out)

    job = task.job("data")
    # Spares the user a download that ends in a refusal, or in a result that they already have.
    is_known = request.out and (request.out / RECORD).exists()
    reason = (
        f"{request.out} already holds a run; point --data at its data, or fetch that again with `download`"
    )
    with refusing_downloads(reason) if is_known else nullcontext():
        folder = job.fetch_development(edition, data, asked)
    clips = job.index(edition, folder)
    evaluation_folder = job.fetch_evaluation(edition, data) if request.evaluate else None
    system, clips = job.prepare(edition, asked, clips)
    evaluation = job.evaluation_clips(edition, system, evaluation_folder) if evaluation_folder else []
    folds = job.folds(system, clips, request.seed)
    network = request.network.identity() if request.network else None
    run = Run(
        folder=request.out or _default_folder(task, edition, name, usual, asked, request),
        task=task,
        edition=edition,
        system_name=name,
        system=system,
        seed=request.seed,
        demo=request.demo,
        classes=job.classes(edition, system, clips),
        folds=tuple(fold.name for fold in folds),
        clips_digest=digest(clip_rows(clips)),
        network=network,
        own_network=request.network,
        data=request.data and request.data.resolve(),
    )
    final = Fold(FINAL, [c for c in clips if c.split != MISSING]) if request.final and has_final else None
    return Plan(
        run, clips, folds, final, evaluation, meter, [SYNTHETIC_NOTE] * (folder / RECIPE_FILE).exists()
    )


def plan_again(run: Run, data: Path | None) -> Plan:
    """A finished run's clips and folds, from `data` or from where its data was."""
    request = Request(
        edition=run.edition.name,
        system=run.system_name,
        data=None if run.demo else data or run.data,
        demo=run.demo,
        seed=run.seed,
        # The clips do not depend on a teacher, which may be gone.
        settings={key: value for key, value in run.system.plain().items() if key != "distillation"},
        evaluate=False,
        energy=False,
    )
    with refusing_downloads(f"{run.folder} was made from it; name its folder with --data"):
        plan = plan_run(run.task, request)
    if plan.run.clips_digest != run.clips_digest:
        raise DcaseError(f"the data is not that of {run.folder}; name that with --data")
    return replace(plan, run=run)


def _like_the_configs_run(task: Task, request: Request) -> Request:
    """A run's own config.yaml stands for its system too and, on the same data, for its edition."""
    if not (request.config and request.config.name == CONFIG and request.config.with_name(RECORD).exists()):
        return request
    earlier = open_run(request.config.parent, {task.name: task})
    if earlier.network and not request.network:
        raise DcaseError(
            f"{earlier.folder} was trained with a network file; name it with --network FILE.py:FUNCTION, "
            f"or copy {CONFIG} elsewhere to train the system's own network"
        )
    is_same_data = request.data is None or request.data.resolve() == earlier.data
    edition = request.edition or (earlier.edition.name if is_same_data else None)
    return replace(request, edition=edition, system=request.system or earlier.system_name)


def _resolve(task: Task, system: Settings, request: Request) -> Settings:
    if request.demo:
        system = changed(system, task.job("demo").settings(system))
    if request.config:
        system = changed(system, read_yaml(request.config), request.config)
    return changed(system, request.settings)


def _default_folder(
    task: Task, edition: Edition, name: str, usual: Settings, asked: Settings, request: Request
) -> Path:
    """Its name has a digest of whatever differs from the system's defaults."""
    variant, network = "demo" * request.demo, request.network and request.network.identity()
    if asked != usual or network or not edition.development:
        defaults = list(flatten(usual.plain()))
        changes = [each for each in flatten(asked.plain()) if each not in defaults]
        variant += digest([changes, network, edition.development is None and str(request.data)])[:6]
    return Path(
        "runs", "-".join(filter(None, [task.name, edition.name, name, variant, f"seed{request.seed}"]))
    )
