"""Energy, as CodeCarbon measures or estimates it, without the network."""

import importlib.util
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from common.console import warn
from common.data.tables import number, read_table
from common.errors import DcaseError

ENERGY_FOLDER = "codecarbon"
TRAINING, TEST = "training", "test"
# A kill loses at most this much of the measurement.
SECONDS_BETWEEN_ROWS = 60.0

Meter = Callable[[Path, str], AbstractContextManager[None]]


def energy_meter(*, asked: bool | None, required: bool) -> Meter:
    """`meter(run folder, stage)` measures its block. Unless told, it does so where the rules require it."""
    installed, hint = importlib.util.find_spec("codecarbon"), "pip install codecarbon"
    if asked and not installed:
        raise DcaseError(f"--energy needs CodeCarbon: {hint}")
    wanted = required if asked is None else asked
    if wanted and not installed:
        warn(f"this edition's submissions must report energy, which is not measured without: {hint}")
    return _measuring if wanted and installed else lambda folder, stage: nullcontext()


def energy_files(folder: Path) -> dict[str, Path]:
    """A run's CodeCarbon tables, by stage."""
    paths = sorted((folder / ENERGY_FOLDER).glob("emissions_*.csv"))
    return {path.stem.removeprefix("emissions_"): path for path in paths}


def kilowatt_hours(folder: Path) -> dict[str, float]:
    """By stage, summed over all the attempts that it took."""
    totals = {}
    for stage, path in energy_files(folder).items():
        table, attempts = read_table(path, ["run_id"], may_be_empty=True), dict[str, float]()
        for attempt, cell in zip(
            table.optional("run_id") or (), table.optional("energy_consumed") or (), strict=True
        ):
            # Each row is its attempt's total so far. A kill can cut the last one short.
            if number(cell) >= attempts.get(attempt, 0):
                attempts[attempt] = number(cell)
        totals[stage] = sum(attempts.values())
    return totals


@contextmanager
def _measuring(folder: Path, stage: str) -> Iterator[None]:
    from codecarbon import OfflineEmissionsTracker
    from codecarbon.output_methods.base_output import OutputMethod

    logging.getLogger("codecarbon").disabled = True
    (folder / ENERGY_FOLDER).mkdir(exist_ok=True)
    tracker = OfflineEmissionsTracker(
        project_name=stage,
        output_dir=str(folder / ENERGY_FOLDER),
        output_file=f"emissions_{stage}.csv",
        output_methods=[OutputMethod.CSV],
        on_csv_write="append",
        allow_multiple_runs=True,
    )
    ended = threading.Event()

    def keep_writing() -> None:
        while not ended.wait(SECONDS_BETWEEN_ROWS):
            tracker.flush()

    writer = threading.Thread(target=keep_writing, daemon=True)
    tracker.start()
    writer.start()
    try:
        yield
    finally:
        ended.set()
        writer.join()
        tracker.stop()
