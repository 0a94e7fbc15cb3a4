"""The work on frames and objects, on a Dask cluster if there is one and on this machine's cores if not."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from sthelix_geo._core.parallel import Item, Result, cores, in_order, submitted_in_order
from sthelix_geo.errors import OptionError, SthelixError, need

_client: ContextVar[Any] = ContextVar("client", default=None)

# A scheduler that is up answers at once, but its workers may still be starting.
_CONNECT_TIMEOUT_S = 10
_WORKER_TIMEOUT_S = 60
# More than for local threads, since each task also travels over the network.
_TASKS_AHEAD_PER_THREAD = 4


@contextmanager
def connected(scheduler: Any, threads: int | None) -> Iterator[None]:
    """Send `spread` work to ``scheduler``: an address, a Dask client, ``local`` for a cluster of our own, or None."""
    with ExitStack() as stack:
        if scheduler is not None:
            is_client = hasattr(scheduler, "submit")
            client = scheduler if is_client else _connect(scheduler, threads, stack)
            token = _client.set(client)
            stack.callback(_client.reset, token)
        yield


def _connect(address: Any, threads: int | None, stack: ExitStack) -> Any:
    """A client with at least one worker. It closes with the ``stack``."""
    distributed = need("distributed", "`scheduler`", "dask[distributed]")
    if address == "local":
        address = stack.enter_context(_local_cluster(distributed, workers=threads or cores()))
    try:
        client = stack.enter_context(distributed.Client(address, set_as_default=False, timeout=_CONNECT_TIMEOUT_S))
        client.wait_for_workers(1, timeout=_WORKER_TIMEOUT_S)
    except (OSError, ValueError, TypeError) as error:
        raise OptionError(
            f"`scheduler` {address} has no workers to be reached ({error}). Give the address of a running Dask "
            "scheduler, such as tcp://head:8786, or local."
        ) from None
    return client


def _local_cluster(distributed: Any, workers: int) -> Any:
    need("cryptography", "`scheduler` local")
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        # A scheduler runs whatever it is sent, so even on loopback it answers only to keys made for this run.
        security=True,
        silence_logs=logging.CRITICAL,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


def spread(work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> Iterator[Result]:
    """As `in_order`. ``work`` travels to each worker once, and each item on its own, so both must pickle."""
    client = _client.get()
    if client is None:
        yield from in_order(work, items, threads)
    else:
        yield from _on_cluster(client, work, items)


def _on_cluster(client: Any, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    from distributed import KilledWorker

    # As the result of a task, and not scattered, it is made again if the workers that hold it die.
    remote_work = client.submit(_open, _Sealed(work), pure=False)

    def submit(item: Item) -> Any:
        return client.submit(_run, remote_work, _Sealed(item), pure=False)

    try:
        threads = max(1, sum(client.nthreads().values()))
        yield from submitted_in_order(submit, items, ahead=_TASKS_AHEAD_PER_THREAD * threads)
    except (KilledWorker, CancelledError) as error:
        raise SthelixError(f"The cluster gave up ({error}). Check its workers' logs and memory.") from None


class _Sealed:
    """Keeps Dask from looking inside a value for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _open(sealed: _Sealed) -> Any:
    return sealed.value


def _run(work: Callable[[Any], Any], item: _Sealed) -> Any:
    return work(item.value)
