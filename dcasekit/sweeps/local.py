"""Running cells in processes of this machine, each on its own share of the cores."""

import os
import subprocess
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from dcasekit.sweeps.cells import ATTEMPTS, Cell

_SECONDS_BETWEEN_LOOKS = 0.1


def run_locally(cells: Sequence[Cell], jobs: int) -> Iterator[Cell]:
    """Yield each cell once it is done or has failed."""
    waiting, attempts, running = (
        deque(cells),
        Counter[Cell](),
        dict[int, tuple[Cell, subprocess.Popen[bytes]]](),
    )
    jobs = min(jobs, len(cells))
    try:
        while waiting or running:
            for slot in range(jobs):
                if slot not in running and waiting:
                    attempts[cell := waiting.popleft()] += 1
                    running[slot] = cell, _start(cell, slot, jobs)
                if slot in running and (code := running[slot][1].poll()) is not None:
                    cell = running.pop(slot)[0]
                    if not (cell.is_done or cell.failure):
                        if attempts[cell] < ATTEMPTS:
                            waiting.appendleft(cell)
                            continue
                        cell.fail(f"ended {ATTEMPTS} times with code {code}; did it run out of memory?")
                    yield cell
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    finally:
        for _, process in running.values():
            process.kill()
            process.wait()


def _start(cell: Cell, slot: int, jobs: int) -> "subprocess.Popen[bytes]":
    pin = None
    if hasattr(os, "sched_setaffinity") and len(cores := sorted(os.sched_getaffinity(0))) >= jobs > 1:
        pin = partial(os.sched_setaffinity, 0, np.array_split(cores, jobs)[slot].tolist())
    with cell.log.open("ab") as log:
        return subprocess.Popen(
            cell.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, preexec_fn=pin
        )
