"""`dcase` in a process of its own, forked from one that has already imported Keras."""

import multiprocessing
import os
import signal
import tempfile
from pathlib import Path

from common.features import cache
from common.training import trainer
from dcasekit.cli import main
from tests.support import Outcome

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["common.training.trainer", "dcasekit.cli", "numba", "scipy.fft"])


def start(command, is_due=None):
    """Returns a function that waits for it. It is killed before it publishes a file that `is_due`."""
    logs = tempfile.TemporaryDirectory()
    streams = [Path(logs.name, name) for name in ("out", "err")]
    process = _forks.Process(target=_run, args=(list(map(str, command)), is_due, dict(os.environ), streams))
    process.start()

    def outcome():
        process.join()
        with logs:
            return Outcome(process.exitcode, *(path.read_text() for path in streams))

    return outcome


def killed(command, pattern="never", count=1):
    """Killed before the `count`-th file that matches the pattern is published."""
    return start(command, _Countdown(pattern, count))()


class _Countdown:
    def __init__(self, pattern, count):
        self.pattern, self.count = pattern, count

    def __call__(self, path):
        self.count -= path.match(self.pattern)
        return self.count == 0


def _run(command, is_due, environment, streams):
    def replace_or_die(draft, target, replace=Path.replace):
        if is_due and is_due(Path(target)):
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(draft, target)

    os.environ.update(environment)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    Path.replace, trainer.SECONDS_BETWEEN_CHECKPOINTS, cache.SHARD_BYTES = replace_or_die, 0, 20_000
    main(command)
