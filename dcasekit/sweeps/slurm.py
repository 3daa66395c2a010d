"""Running cells as Slurm job arrays. The jobs go on without this process, and a new one takes them over."""

import getpass
import logging
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from common.console import say
from common.errors import DcaseError
from common.files import write_text
from dcasekit.sweeps.cells import ATTEMPTS, Cell
from dcasekit.sweeps.grid import Slurm

SECONDS_BETWEEN_LOOKS = 10.0
_MOST_TIME_LIMITS = 100
_JOB_FILE = "slurm-job"


class Job:
    """Through `checkpoint`, submitit queues a job again at its time limit or when it is preempted."""

    def __call__(self, command: list[str], log: str) -> None:
        with Path(log).open("ab") as stream:
            subprocess.run(command, stdout=stream, stderr=stream, check=True)

    def checkpoint(self, *arguments: Any) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, *arguments)


def require_slurm() -> None:
    if not shutil.which("sbatch"):
        raise DcaseError("there is no sbatch here; start the sweep on the cluster's login node")
    try:
        import submitit  # noqa: F401
    except ImportError:
        raise DcaseError("Slurm needs submitit: pip install submitit") from None


def queued(cells: Sequence[Cell]) -> list[Cell] | None:
    """Those whose latest job is waiting or running; None if Slurm does not answer."""
    answer = subprocess.run(
        ["squeue", "--noheader", "--array", "--format=%i", f"--user={getpass.getuser()}"],
        capture_output=True,
        text=True,
    )
    jobs = set(answer.stdout.split())
    live = [cell for cell in cells if (path := cell.home / _JOB_FILE).exists() and path.read_text() in jobs]
    return None if answer.returncode else live


def run_on_slurm(cells: Sequence[Cell], settings: Slurm, jobs: int | None, folder: Path) -> Iterator[Cell]:
    """Yield each cell once it is done or has failed. One whose job vanishes is submitted again."""
    left, attempts, vanished = list(cells), Counter[Cell](), set(cells)
    if queued(cells) is None:
        raise DcaseError("Slurm does not answer; try squeue")
    while left:
        if (live := queued(left)) is not None:
            # A shared file system may show a job's last file late, so it takes two looks to call it lost.
            gone = {cell for cell in set(left) - set(live) if not (cell.is_done or cell.failure)}
            lost, vanished = [cell for cell in left if cell in gone & vanished], gone
            for cell in (cell for cell in lost if attempts[cell] == ATTEMPTS):
                cell.fail(
                    f"its job vanished {ATTEMPTS} times; see {folder}, and the memory and time asked for"
                )
            room = max(0, min(settings.queue, jobs or settings.queue) - len(live))
            if chosen := [cell for cell in lost if not cell.failure][:room]:
                _submit(chosen, settings, folder)
                attempts.update(chosen)
                vanished -= set(chosen)
        for cell in [cell for cell in left if cell.is_done or cell.failure]:
            left.remove(cell)
            yield cell
        time.sleep(SECONDS_BETWEEN_LOOKS if left else 0)


def _submit(cells: Sequence[Cell], settings: Slurm, folder: Path) -> None:
    import submitit

    logging.getLogger("submitit").setLevel(logging.ERROR)
    executor = submitit.SlurmExecutor(folder, max_num_timeout=_MOST_TIME_LIMITS)
    executor.update_parameters(
        job_name="dcase",
        partition=settings.partition,
        account=settings.account,
        qos=settings.qos,
        time=settings.minutes,
        cpus_per_task=settings.cpus,
        gres=f"gpu:{settings.gpus}" if settings.gpus else None,
        mem=settings.memory,
        setup=list(settings.setup),
        signal_delay_s=min(90, 15 * settings.minutes),
        array_parallelism=settings.queue,
        additional_parameters=settings.options,
    )
    try:
        submitted = executor.map_array(
            Job(), [cell.command for cell in cells], [str(cell.log) for cell in cells]
        )
    except submitit.core.utils.FailedJobError as error:
        raise DcaseError(
            f"Slurm refused the jobs; if they are too many, lower slurm.queue: {error}"
        ) from None
    for cell, job in zip(cells, submitted, strict=True):
        write_text(cell.home / _JOB_FILE, job.job_id)
    say(f"Submitted {len(cells):,} to Slurm as job {submitted[0].job_id.partition('_')[0]}")
