"""Independent pieces of work on all cores, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> Iterator[Result]:
    """Yield ``work(item)`` for each item. Only a few results wait at a time, so memory does not grow with the items."""
    threads = threads or cores()
    if threads == 1 or (isinstance(items, list) and len(items) == 1):
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from submitted_in_order(lambda item: pool.submit(work, item), items, 2 * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def submitted_in_order(submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(submit(item))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
