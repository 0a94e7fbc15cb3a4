"""How long work tells a front end where it is."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


class Listener:
    """What a front end overrides. Plain Python calls show notices and no progress."""

    def advance(self, label: str, done: int, total: int) -> None:
        """Note that ``done`` of the ``total`` steps of a task are finished."""

    def say(self, text: str) -> None:
        """Show a notice to the user."""
        print(text, file=sys.stderr)


_listener = Listener()


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send all progress and notices to ``listener`` for a while."""
    global _listener
    earlier = _listener
    _listener = listener
    try:
        yield
    finally:
        _listener = earlier


def steps(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items, and report each one that is done."""
    _listener.advance(label, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        _listener.advance(label, done, total)


def say(text: str) -> None:
    """Show a notice to the user, through whichever front end is listening."""
    _listener.say(text)
