"""Threads for work that releases the GIL: decoding, FFTs and the numba kernels."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from common.console import progress
from common.errors import DcaseError

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the node has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    # One pool a process id, because threads do not survive a fork.
    return ThreadPoolExecutor(cores(), initializer=setattr, initargs=(_thread, "is_worker", True))


def workers() -> int:
    """How many threads a `parallel_map` started here would use."""
    return 1 if getattr(_thread, "is_worker", False) else cores()


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` on every core, in order, holding only a few results. Inside a worker it is plain `map`."""
    if len(items) < 2 or workers() == 1:
        return map(work, items)
    return run_ahead(work, items, 3 * cores())


def map_with_progress(title: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    results = []
    with progress(title, len(items)) as advance:
        for result in parallel_map(work, items):
            results.append(result)
            advance()
    return results


def run_ahead(work: Callable[[Item], Result], items: Iterable[Item], depth: int) -> Iterator[Result]:
    """`map` that keeps `depth` results in the making while the caller uses one."""
    pending: deque[Future[Result]] = deque()
    pool = _pool(os.getpid())
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def try_each(work: Callable[[Item], Result], items: Sequence[Item], problems: list[str]) -> Iterator[Result]:
    """`parallel_map` that carries on past bad input and appends each message to `problems`."""

    def attempt(item: Item) -> Result | DcaseError:
        try:
            return work(item)
        except DcaseError as error:
            return error.with_traceback(None)

    for outcome in parallel_map(attempt, items):
        if isinstance(outcome, DcaseError):
            problems.append(str(outcome))
        else:
            yield outcome
