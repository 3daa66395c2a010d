"""A cell is one job's work: a run, or one fold of it. This module is also the program that does one."""

import os
import sys
import traceback
from dataclasses import dataclass, replace
from pathlib import Path

from common.errors import DcaseError, choose, raise_all
from common.files import read_json, write_json, write_text
from common.runs.folder import RECORD, require_run_or_empty, require_same
from common.runs.pipeline import carry_out, carry_out_fold
from common.runs.plans import Plan, plan_run
from common.settings import validated
from dcasekit.sweeps.grid import Sweep, folder_name
from dcasekit.tasks import TASKS

# A job that is killed, rather than failing, is started again this often.
ATTEMPTS = 4


@dataclass(frozen=True)
class Cell:
    """`fold` is empty for a whole run. `home` has the cell's order, its log and, if it failed, the cause."""

    configuration: str
    seed: int
    fold: str
    run: Path
    home: Path
    was_done: bool

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.configuration, f"seed {self.seed}", self.fold]))

    @property
    def command(self) -> list[str]:
        return [sys.executable, "-m", __name__, str(self.home)]

    @property
    def log(self) -> Path:
        return self.home / "log.txt"

    @property
    def is_done(self) -> bool:
        return self.was_done or (self.home / "done").exists()

    @property
    def failure(self) -> str | None:
        path = self.home / "failed.txt"
        return path.read_text("utf-8") if path.exists() else None

    def fail(self, cause: str) -> None:
        write_text(self.home / "failed.txt", cause)

    def prepare(self, sweep: Sweep) -> None:
        for name in ("done", "failed.txt"):
            (self.home / name).unlink(missing_ok=True)
        order = {
            "configuration": self.configuration,
            "seed": self.seed,
            "fold": self.fold,
            "run": str(self.run),
        }
        write_json(self.home / "order.json", order | {"sweep": sweep.plain(), "directory": str(Path.cwd())})


def cells_of(sweep: Sweep) -> list[Cell]:
    """Fetches and checks all the data first, so that jobs need no network and a mistake costs no queueing.

    Seed by seed, so that a sweep that is stopped early has figures for every configuration.
    """
    assert sweep.out
    task, out, cells, problems = choose("task", sweep.task, TASKS), sweep.out.resolve(), [], []
    if task.has_episodes and sweep.folds != "together":
        raise DcaseError(f"{task.name} runs cannot be split by fold; put episodes.* into the grid")
    for name, changes in sweep.configurations().items():
        folders = {seed: out / folder_name(name) / f"seed{seed}" for seed in sweep.seeds}
        try:
            plan = plan_run(task, replace(sweep.request(changes, sweep.seeds[0], out), out=None))
            for seed, folder in folders.items():
                left = _folds_left(replace(plan, run=replace(plan.run, seed=seed, folder=folder)), sweep)
                cells += [
                    Cell(
                        name,
                        seed,
                        fold,
                        folder,
                        out / "jobs" / f"{folder_name(name)}-seed{seed}-{fold}".rstrip("-"),
                        not is_left,
                    )
                    for fold, is_left in left.items()
                ]
        except DcaseError as error:
            problems.append(f"{name}: {error}")
            if len(problems) == 1 and "download" in str(error):
                break
    raise_all("nothing was started", problems, 5)
    return sorted(cells, key=lambda cell: sweep.seeds.index(cell.seed))


def _folds_left(plan: Plan, sweep: Sweep) -> dict[str, bool]:
    """For each of a run's cells, whether it has work to do."""
    run = plan.run
    require_run_or_empty(run.folder)
    if (run.folder / RECORD).exists():
        require_same(run)
    if sweep.folds == "together" or len(plan.folds) == 1:
        left = {"": False}
    else:
        left = {fold.name: not run.has_scores(fold.name, fold.test) for fold in plan.folds}
    is_finished = (
        run.metrics_path.exists()
        and (not plan.final or run.model_record(plan.final.name).exists())
        and (not plan.evaluation or run.scores_path(run.evaluation_name()).exists())
    )
    # Any cell finishes a run whose folds are all there.
    return left if is_finished or any(left.values()) else left | {next(iter(left)): True}


def _work(home: Path) -> None:
    order = read_json(home / "order.json")
    os.chdir(order["directory"])
    sweep = validated(Sweep, order["sweep"], home)
    request = sweep.request(sweep.configurations()[order["configuration"]], order["seed"], Path(order["run"]))
    plan = plan_run(choose("task", sweep.task, TASKS), request)
    if order["fold"]:
        carry_out_fold(plan, order["fold"])
    else:
        carry_out(plan)
    write_text(home / "done", "")


if __name__ == "__main__":
    os.environ["DCASE_OFFLINE"] = "1"
    try:
        _work(Path(sys.argv[1]))
    except Exception as error:
        traceback.print_exc()
        is_plain = isinstance(error, DcaseError | OSError)
        write_text(Path(sys.argv[1], "failed.txt"), str(error) if is_plain else repr(error))
        sys.exit(1)
