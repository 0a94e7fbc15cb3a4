"""Independent pieces of work on all cores, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# One item at work and one ready, so that no thread idles. More would only hold more memory.
_ITEMS_AHEAD_PER_THREAD = 2


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> Iterator[Result]:
    """Yield ``work(item)`` for each item. Only a few results wait at a time, so memory does not grow with the items."""
    threads = threads or cores()
    is_one_item = isinstance(items, list) and len(items) == 1
    if threads == 1 or is_one_item:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    ahead = _ITEMS_AHEAD_PER_THREAD * threads
    try:
        yield from submitted_in_order(lambda item: pool.submit(work, item), items, ahead)
    finally:
        pool.shutdown(cancel_futures=True)


def submitted_in_order(submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """Yield the result of each item, with at most ``ahead`` later items submitted before it is taken."""
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(submit(item))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
