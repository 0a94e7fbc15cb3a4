"""Hot loops, compiled by numba when that pays and run as plain Python when it does not or numba is absent.

The environment variable ``STHELIX_KERNELS`` chooses for a whole process: ``auto`` (the default), ``compiled`` or
``python``.
"""

import functools
import importlib.util
import os
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

from sthelix_geo._core import progress
from sthelix_geo.errors import OptionError, need

Function = TypeVar("Function", bound=Callable[..., Any])

MODE_VARIABLE = "STHELIX_KERNELS"
MODES = ("auto", "compiled", "python")

# About what it costs to import numba and to load kernels from its cache.
_LOADING_COSTS_US = 400_000.0


@dataclass
class Kernel:
    """One hot loop, and what this process has done with it."""

    function: Callable[..., Any]
    cost_us: float
    compiled: Callable[..., Any] | None = None
    plain_calls: int = 0


class _Inner(NamedTuple):
    function: Callable[..., Any]
    counts_references: bool


KERNELS: dict[str, Kernel] = {}
"""Every kernel of the modules imported so far, by its full name."""

_mode = os.environ.get(MODE_VARIABLE) or "auto"
_lock = threading.RLock()
_unregistered: list[_Inner] = []
_interpreted_us = 0.0
_notice_given = False


def kernel(cost_us: float) -> Callable[[Function], Function]:
    """Mark a loop that Python code calls. It is compiled with a cache, and releases the GIL.

    ``cost_us`` is roughly what plain Python spends on each row of the first argument. Kernels are interpreted until
    those costs add up to the cost of loading numba, so a small job never loads it. Both ways must give the same
    result: do arithmetic in int64 and float64 only.
    """

    def decorate(function: Function) -> Function:
        entry = Kernel(function, cost_us)
        KERNELS[f"{function.__module__}.{function.__qualname__}"] = entry

        @functools.wraps(function)
        def call(*args: Any) -> Any:
            if entry.compiled is not None and _mode != "python":
                return entry.compiled(*args)
            return _choose(entry, rows=len(args[0]))(*args)

        return cast(Function, call)

    return decorate


def inner(function: Function) -> Function:
    """Mark a function that kernels call."""
    with _lock:
        _unregistered.append(_Inner(function, counts_references=True))
    return function


def innermost(function: Function) -> Function:
    """As `inner`, for one that makes no array. It is spared counting references, which can cost more than its work."""
    with _lock:
        _unregistered.append(_Inner(function, counts_references=False))
    return function


@contextmanager
def running(mode: str) -> Iterator[None]:
    """Run the kernels in one of the `MODES` for a while, on all threads of this process."""
    global _mode
    earlier = _mode
    _mode = mode
    try:
        yield
    finally:
        _mode = earlier


def _choose(entry: Kernel, rows: int) -> Callable[..., Any]:
    """The plain or the compiled function, for a call on so many rows."""
    with _lock:
        if not _should_compile(entry.cost_us * rows):
            entry.plain_calls += 1
            return entry.function
        if entry.compiled is None:
            entry.compiled = _compile(entry.function)
        return entry.compiled


def _should_compile(cost_us: float) -> bool:
    global _interpreted_us
    if _mode == "auto":
        _interpreted_us += cost_us
        return _interpreted_us > _LOADING_COSTS_US and _has_numba()
    if _mode not in MODES:
        raise OptionError(f"{MODE_VARIABLE} cannot be {_mode}. Set it to auto, compiled or python, or unset it.")
    if _mode == "compiled":
        need("numba", f"{MODE_VARIABLE}=compiled")
        return True
    return False


@functools.cache
def _has_numba() -> bool:
    return importlib.util.find_spec("numba") is not None


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    numba = _load_numba()
    while _unregistered:
        called = _unregistered.pop()
        register = numba.extending.register_jitable(
            error_model="numpy",
            _nrt=called.counts_references,
            forceinline=not called.counts_references,
        )
        register(called.function)
    # numba names a cache after its function, and notices edits to that function's own file alone.
    function.__qualname__ = f"{function.__name__}_{_fingerprint(function):08x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


@functools.cache
def _fingerprint(function: Callable[..., Any]) -> int:
    """A checksum of a function's file, and of the functions and numbers that it names, wherever they are defined."""
    checksum = zlib.crc32(Path(function.__code__.co_filename).read_bytes())
    for name in function.__code__.co_names:
        named = function.__globals__.get(name)
        if isinstance(named, FunctionType):
            named = _fingerprint(named)
        if isinstance(named, int | float):
            checksum = zlib.crc32(repr(named).encode(), checksum)
    return checksum


@functools.cache
def _load_numba() -> Any:
    """Import numba, and have it tell the user when a kernel is not in its cache."""
    import numba.core.event
    import numba.extending

    class Notice(numba.core.event.Listener):
        def on_start(self, event: Any) -> None:
            _give_notice()

        def on_end(self, event: Any) -> None:
            pass

    numba.core.event.register("numba:compile", Notice())
    return numba


def _give_notice() -> None:
    global _notice_given
    if not _notice_given:
        _notice_given = True
        progress.say("Compiling the fast loops for this machine. This happens once; later runs start at once.")
