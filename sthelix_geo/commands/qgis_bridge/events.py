"""The lines with which a job answers the program that started it."""

import json
import sys
import time
from typing import Any

from sthelix_geo._core import progress

MARK = "@sthelix "
"""What begins each line of ours. The plugin has its own copy, since it cannot import this package."""

_PROGRESS_INTERVAL_S = 0.1  # often enough for a bar to move smoothly


def send(**event: Any) -> None:
    """Write an event on a line of its own, even if some library has left a line unfinished."""
    sys.stdout.write(f"\n{MARK}{json.dumps(event)}\n")  # one write, so that threads cannot interleave
    sys.stdout.flush()


class EventReporter(progress.Listener):
    """Sends progress and notes as events."""

    def __init__(self) -> None:
        self._last_sent = 0.0

    def advance(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 0 or now - self._last_sent > _PROGRESS_INTERVAL_S:
            self._last_sent = now
            send(progress=done / max(total, 1), label=label)

    def say(self, text: str) -> None:
        send(note=text)
