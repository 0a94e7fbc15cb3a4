"""Hot loops, compiled by numba when that pays and run as plain Python when it does not or numba is absent."""

import functools
import importlib.util
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from sthelix_geo._core import progress

Function = TypeVar("Function", bound=Callable[..., Any])

_LOADING_COSTS_US = 400_000.0
_lock = threading.RLock()
_unregistered: list[tuple[Callable[..., Any], bool]] = []
_interpreted_us = 0.0


def kernel(cost_us: float) -> Callable[[Function], Function]:
    """Mark a loop that Python code calls. It is compiled with a cache, and releases the GIL.

    ``cost_us`` is roughly what plain Python spends on each row of the first argument. Kernels are interpreted until
    those costs add up to the cost of loading numba, so a small job never loads it. Both ways must give the same
    result: do arithmetic in int64 and float64 only. numba's cache notices edits to the kernel's own file alone, so
    after editing an `inner` function that lives elsewhere, delete the cache in ``__pycache__``.
    """

    def decorate(function: Function) -> Function:
        compiled = None

        @functools.wraps(function)
        def call(*args: Any) -> Any:
            nonlocal compiled
            if compiled is None:
                with _lock:
                    if compiled is None and _worth_compiling(cost_us * len(args[0])):
                        compiled = _compile(function)
            return (compiled or function)(*args)

        return cast(Function, call)

    return decorate


def inner(function: Function) -> Function:
    """Mark a function that kernels call."""
    with _lock:
        _unregistered.append((function, True))
    return function


def innermost(function: Function) -> Function:
    """As `inner`, for one that makes no array. It is spared counting references, which can cost more than its work."""
    with _lock:
        _unregistered.append((function, False))
    return function


def _worth_compiling(cost_us: float) -> bool:
    global _interpreted_us
    _interpreted_us += cost_us
    return _interpreted_us > _LOADING_COSTS_US and _has_numba()


@functools.cache
def _has_numba() -> bool:
    return importlib.util.find_spec("numba") is not None


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    numba = _load_numba()
    while _unregistered:
        called, counting = _unregistered.pop()
        numba.extending.register_jitable(error_model="numpy", _nrt=counting, forceinline=not counting)(called)
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


@functools.cache
def _load_numba() -> Any:
    import numba.core.event
    import numba.extending

    class Notice(numba.core.event.Listener):
        given = False

        def on_start(self, event: Any) -> None:
            if not self.given:
                self.given = True
                progress.say("Compiling the fast loops for this machine. This happens once; later runs start at once.")

        def on_end(self, event: Any) -> None:
            pass

    numba.core.event.register("numba:compile", Notice())
    return numba
