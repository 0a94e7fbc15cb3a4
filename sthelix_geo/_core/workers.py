"""The work on frames and objects, on a Dask cluster if there is one and on this machine's cores if not."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from sthelix_geo._core.parallel import Item, Result, cores, in_order, submitted_in_order
from sthelix_geo.errors import OptionError, SthelixError, need

_client: ContextVar[Any] = ContextVar("client", default=None)
_PATIENCE_S = 60


@contextmanager
def connected(scheduler: Any, threads: int | None) -> Iterator[None]:
    """Send `spread` work to ``scheduler``: an address, a Dask client, ``local`` for a cluster of our own, or None."""
    with ExitStack() as stack:
        if scheduler is not None:
            token = _client.set(scheduler if hasattr(scheduler, "submit") else _connect(scheduler, threads, stack))
            stack.callback(_client.reset, token)
        yield


def _connect(address: Any, threads: int | None, stack: ExitStack) -> Any:
    distributed = need("distributed", "`scheduler`", "dask[distributed]")
    if address == "local":
        need("cryptography", "`scheduler` local")
        # A scheduler runs whatever it is sent, so even on loopback it answers only to keys made for this run.
        quietly = {"host": "127.0.0.1", "security": True, "silence_logs": logging.CRITICAL}
        quietly |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
        address = stack.enter_context(
            distributed.LocalCluster(n_workers=threads or cores(), threads_per_worker=1, **quietly)
        )
    try:
        client = stack.enter_context(distributed.Client(address, set_as_default=False, timeout=10))
        client.wait_for_workers(1, timeout=_PATIENCE_S)
    except (OSError, ValueError, TypeError) as error:
        raise OptionError(
            f"`scheduler` {address} has no workers to be reached ({error}). Give the address of a running Dask "
            "scheduler, such as tcp://head:8786, or local."
        ) from None
    return client


def spread(work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> Iterator[Result]:
    """As `in_order`. ``work`` travels to each worker once, and each item on its own, so both must pickle."""
    client = _client.get()
    if client is None:
        yield from in_order(work, items, threads)
        return
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    # As the result of a task, and not scattered, it is made again if the workers that hold it die.
    held = client.submit(_open, _Sealed(work), pure=False)
    try:
        ahead = 4 * max(1, sum(client.nthreads().values()))
        yield from submitted_in_order(lambda item: client.submit(_run, held, _Sealed(item), pure=False), items, ahead)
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
