"""Progress, notes and results in a terminal."""

import os
import re
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from sthelix_geo._core import progress
from sthelix_geo.commands.cli.parser import flag
from sthelix_geo.errors import SthelixWarning

_PATIENCE_S = 1.0
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Terminal(progress.Listener):
    """Shows a bar once a stage has run for a second, and spells options as flags."""

    def __init__(self, option_names: set[str]) -> None:
        self._names = option_names
        self._bar: Any = None
        self._began = 0.0

    @contextmanager
    def listening(self) -> Iterator[None]:
        with progress.reporting_to(self), warnings.catch_warnings():
            warnings.simplefilter("always", SthelixWarning)
            warnings.showwarning = lambda message, *_, **__: self.say(f"Note: {message}")
            try:
                yield
            finally:
                self._close()

    def advance(self, label: str, done: int, total: int) -> None:
        if done in (0, total):
            self._close()
            self._began = time.monotonic()
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._began > _PATIENCE_S and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=label, total=total, initial=done, leave=False, unit="")

    def say(self, text: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        self._print(text, sys.stderr)

    def result(self, text: str) -> None:
        self._print(text, sys.stdout)

    def _print(self, text: str, stream: TextIO) -> None:
        text = re.sub(r"`(\w+)`", lambda name: flag(name[1]) if name[1] in self._names else name[0], text)
        # Ids and file names are the user's text: they must neither steer the terminal nor fail on its encoding.
        encoding = stream.encoding or "utf-8"
        try:
            print(_CONTROLS.sub("?", text).encode(encoding, "replace").decode(encoding), file=stream, flush=True)
        except BrokenPipeError:  # its reader, such as head, has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
