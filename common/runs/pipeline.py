"""The one pipeline: fetch, index, fit, predict, score, write outputs. Each step is skipped once done."""

import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from common.console import say, warn
from common.data.clips import EVALUATION, MISSING, TRAIN, VALIDATION, Clip, Fold, clip_rows
from common.data.download import refusing_downloads
from common.data.yaml_files import read_yaml
from common.errors import DcaseError
from common.files import digest, locked, read_json, write_json
from common.networks.own_file import OwnNetwork
from common.reports.page import refresh_report
from common.runs.demo import demo_data
from common.runs.energy import TEST, TRAINING, Meter, energy_meter, kilowatt_hours
from common.runs.folder import CHECKPOINT, FINAL, RECORD, Run, claimed, preset, require_run_or_empty
from common.runs.synthesis import RECIPE_FILE
from common.settings import Settings, changed, flatten
from common.task import Task

_MOST_FOLDS_ANNOUNCED = 20
SYNTHETIC_NOTE = "synthetic corpus from `dcase synth`: not comparable with published figures"
_FINAL_NOTE = "a final model, trained on all clips, makes the predictions; these figures are from before it"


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


def run_task(task: Task, request: Request) -> tuple[Run, dict[str, Any]]:
    """The finished run and its metrics."""
    plan = plan_run(task, request)
    return plan.run, carry_out(plan)


def plan_run(task: Task, request: Request) -> Plan:
    if request.demo and request.data:
        raise DcaseError("give --data or --demo, not both")
    if not 0 <= request.seed < 2**31:
        raise DcaseError(f"--seed must be from 0 to {2**31 - 1}")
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
    variant = "demo" if request.demo else ""
    if asked != usual or network or not edition.development:
        changes = [each for each in flatten(asked.plain()) if each not in list(flatten(usual.plain()))]
        variant += digest([changes, network, edition.development is None and str(request.data)])[:6]
    default_out = Path(
        "runs", "-".join(filter(None, [task.name, edition.name, name, variant, f"seed{request.seed}"]))
    )
    run = Run(
        folder=request.out or default_out,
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


def carry_out(plan: Plan) -> dict[str, Any]:
    """Do what is still to do, and return the metrics."""
    run = plan.run
    with claimed(run, plan.clips):
        _complete(run, plan.folds, plan.final, plan.evaluation, plan.meter)
        if not run.metrics_path.exists():
            conclude(run, plan.folds, plan.clips, plan.notes)
        refresh_report(run, plan.clips)
        return read_json(run.metrics_path)


def carry_out_fold(plan: Plan, name: str) -> None:
    """One fold, while other processes do the others. Whichever is last finishes the run."""
    run, (fold,) = plan.run, (each for each in plan.folds if each.name == name)
    apart = replace(run, folder=run.folder.with_name(f".{run.folder.name}.{name}"))
    if not run.has_scores(name, fold.test):
        with claimed(apart, plan.clips):
            _complete(apart, [fold], None, (), plan.meter)
    with locked(run.folder.with_name(f".{run.folder.name}.lock")):
        with claimed(run, plan.clips):
            for source, target in (
                (apart.model_folder(name), run.model_folder(name)),
                (apart.scores_path(name), run.scores_path(name)),
            ):
                if source.exists():
                    target.parent.mkdir(exist_ok=True)
                    shutil.rmtree(target, ignore_errors=True)
                    source.replace(target)
        shutil.rmtree(apart.folder, ignore_errors=True)
        if all(run.has_scores(each.name, each.test) for each in plan.folds):
            carry_out(plan)


def _resolve(task: Task, system: Settings, request: Request) -> Settings:
    if request.demo:
        system = changed(system, task.job("demo").settings(system))
    if request.config:
        system = changed(system, read_yaml(request.config), request.config)
    return changed(system, request.settings, "--set")


def _complete(
    run: Run, folds: Sequence[Fold], final: Fold | None, evaluation: Sequence[Clip], meter: Meter
) -> None:
    """Train and predict whatever is not stored yet. Any new work makes the run unfinished first."""

    def fit(fold: Fold) -> None:
        if not run.model_record(fold.name).exists():
            run.metrics_path.unlink(missing_ok=True)
            if len(folds) <= _MOST_FOLDS_ANNOUNCED or fold is folds[0]:
                size = "" if run.task.has_episodes else f" on {len(fold.train):,} clips,"
                say(f"Training {fold.name}{size} in {run.folder}")
            with meter(run.folder, FINAL if fold is final else TRAINING):
                run.task.job("training").fit(run, fold)
        for checkpoint in run.model_folder(fold.name).rglob(CHECKPOINT):
            checkpoint.unlink()

    def predict(name: str, models: Sequence[str], clips: Sequence[Clip]) -> None:
        if not run.has_scores(name, clips):
            run.metrics_path.unlink(missing_ok=True)
            with nullcontext() if name.startswith(EVALUATION) else meter(run.folder, TEST):
                run.write_scores(name, clips, run.task.job("training").predict(run, models, clips))

    for fold in folds:
        fit(fold)
        predict(fold.name, [fold.name], fold.test)
    if final:
        fit(final)
    if evaluation:
        # Where the evaluation set has machines of its own, it brings clips to train on.
        normal, held_out = ([c for c in evaluation if c.split == split] for split in (TRAIN, VALIDATION))
        if normal:
            _drop_if_stale(run, [*normal, *held_out])
            fit(Fold(EVALUATION, [*folds[0].train, *normal], held_out))
        scored = [clip for clip in evaluation if clip.split == EVALUATION]
        predict(run.evaluation_name(), [EVALUATION] if normal else run.best_models(), scored)
        if not run.submission_folder.exists():
            run.metrics_path.unlink(missing_ok=True)


def _drop_if_stale(run: Run, clips: Sequence[Clip]) -> None:
    """These clips are no part of the run's identity, so their model keeps its own."""
    folder, clips_digest = run.model_folder(EVALUATION), digest(clip_rows(clips))
    if (mark := folder / "clips.json").exists() and read_json(mark) == clips_digest:
        return
    run.scores_path(EVALUATION).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    write_json(mark, clips_digest)


def conclude(run: Run, folds: Sequence[Fold], clips: Sequence[Clip], notes: list[str]) -> None:
    """From the stored scores to the output files, and last metrics.json."""
    metrics = run.task.job("outputs").write_development(run, folds)
    notes = list(dict.fromkeys(run.notes() + notes + metrics.get("notes", [])))
    about = {
        "task": run.task.name,
        "edition": run.edition.name,
        "system": run.title,
        "seed": run.seed,
        "parameters": read_json(run.model_record(run.folds[0]))["parameters"],
        "coverage": dict(Counter(clip.split or "cross-validation" for clip in clips)),
        "notes": notes + [_FINAL_NOTE] * (run.best_models() == (FINAL,)),
    }
    if energy := kilowatt_hours(run.folder):
        about["energy_kwh"] = energy
    if run.scores_path(run.evaluation_name()).exists():
        run.task.job("outputs").write_submission(run, metrics | about)
    elif run.submission_folder.exists():
        warn(f"{run.submission_folder} is still the development model's; run again without --no-eval")
    write_json(run.metrics_path, metrics | about)
