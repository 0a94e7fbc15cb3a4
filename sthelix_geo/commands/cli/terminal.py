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
from sthelix_geo.commands.cli.parser import with_flags
from sthelix_geo.errors import SthelixWarning

_BAR_DELAY_S = 1.0  # a bar for a shorter stage would only flicker
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # all but the line feed


class Terminal(progress.Listener):
    """Shows a bar once a stage has run for a second, and spells options as flags."""

    def __init__(self, option_names: set[str]) -> None:
        self._option_names = option_names
        self._bar: Any = None
        self._stage_began = 0.0

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Show the progress and the warnings of whatever runs inside."""
        with progress.reporting_to(self), warnings.catch_warnings():
            warnings.simplefilter("always", SthelixWarning)
            warnings.showwarning = lambda message, *_, **__: self.say(f"Note: {message}")
            try:
                yield
            finally:
                self._close_bar()

    def advance(self, label: str, done: int, total: int) -> None:
        if done in (0, total):
            self._close_bar()
            self._stage_began = time.monotonic()
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._stage_began > _BAR_DELAY_S and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=label, total=total, initial=done, leave=False, unit="")

    def say(self, text: str) -> None:
        """Print a note or an error, on standard error."""
        if self._bar is not None:
            self._bar.clear()
        self._print(text, sys.stderr)

    def result(self, text: str) -> None:
        """Print the closing message, on standard output."""
        self._print(text, sys.stdout)

    def _print(self, text: str, stream: TextIO) -> None:
        text = with_flags(text, self._option_names)
        # Ids and file names are the user's text: they must neither steer the terminal nor fail on its encoding.
        text = _CONTROL_CHARACTERS.sub("?", text)
        encoding = stream.encoding or "utf-8"
        text = text.encode(encoding, "replace").decode(encoding)
        try:
            print(text, file=stream, flush=True)
        except BrokenPipeError:
            # The reader, such as head, has closed the pipe. Python would fail again when it flushes on exit.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, stream.fileno())

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
