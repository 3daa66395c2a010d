"""Timing each contender in a process of its own, so that no one's idle threads slow another."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

Work = Callable[[], Any]

_SECONDS_A_TIMING = 2.0
_FEWEST_CALLS = 3


def timed(prepare: Callable[..., Work], *arguments: Any, calls: int = _FEWEST_CALLS) -> tuple[float, Any]:
    """Median seconds of the work that `prepare(*arguments)` returns, once warm, and its result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_time_here, prepare, arguments, calls).result()


def timed_once(prepare: Callable[..., Work]) -> tuple[float, Any]:
    """For long work: the seconds of its first call, and its result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_time_first_call, prepare).result()


def show(work: str, ours: float, peer_name: str, peer: float, target: float | None) -> None:
    ratio = peer / ours
    verdict = "" if target is None else f"target {target:g}x {'met' if ratio >= target else 'MISSED'}"
    print(
        f"{work:<44}{ours * 1e3:9.1f} ms  {peer_name:<24}{peer * 1e3:9.1f} ms {ratio:6.1f}x  {verdict}",
        flush=True,
    )


def _time_here(prepare: Callable[..., Work], arguments: tuple[Any, ...], calls: int) -> tuple[float, Any]:
    work = prepare(*arguments)
    result, seconds = work(), list[float]()
    while len(seconds) < calls or sum(seconds) < _SECONDS_A_TIMING:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def _time_first_call(prepare: Callable[..., Work]) -> tuple[float, Any]:
    work, start = prepare(), time.perf_counter()
    result = work()
    return time.perf_counter() - start, result
