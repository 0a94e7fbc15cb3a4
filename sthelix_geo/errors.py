"""Refusals and warnings. Each message gives the value, the rule and the remedy.

A message names an option in backticks, as in `time_field`, and each front end spells that its own way.
"""

import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any


class SthelixError(Exception):
    """A job was refused. Every error that the package raises on purpose is one of these."""


class InputError(SthelixError, ValueError):
    """The input cannot be read, or can be read in more than one way.

    Parameters
    ----------
    message : str
        The value, the rule and the remedy.
    asks : tuple of (str, sequence), optional
        Where one option would settle the matter, its name and the values to choose from, the likeliest first. It is
        kept as the attribute ``asks``.
    """

    def __init__(self, message: str, asks: tuple[str, Sequence[Any]] | None = None) -> None:
        super().__init__(message)
        self.asks = asks


class OptionError(SthelixError, ValueError):
    """An option is unknown, out of range, or at odds with another."""


class LimitError(SthelixError):
    """The job is past one of the stated limits."""


class OutputError(SthelixError):
    """The result cannot be written without loss."""


class MissingPackageError(SthelixError, ImportError):
    """The job needs a package that is not installed."""


class SthelixWarning(UserWarning):
    """The result is right, but part of the input was left out, merged or repaired."""


def warn(message: str) -> None:
    """Tell the user that part of the input was left out, merged or repaired."""
    warnings.warn(message, SthelixWarning, stacklevel=2)


def listed(items: Sequence[object] | Any, most: int = 8) -> str:
    """Name the first few items.

    >>> listed(range(5), most=3)
    '0, 1, 2 and 2 more'
    """
    text = ", ".join(str(item) for item in items[:most])
    if len(items) > most:
        return f"{text} and {len(items) - most:,} more"
    return text


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Count in words.

    >>> counted(1, "node"), counted(1200, "fix", "fixes")
    ('1 node', '1,200 fixes')
    """
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def need(module: str, purpose: str, package: str | None = None) -> Any:
    """Import a module that an installation may lack: an extra, or one that QGIS does not ship."""
    try:
        return import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise MissingPackageError(f"{purpose} needs the package {package}: pip install {package}") from error
