"""Spatiotemporal helixes as GIS layers: where did it go, and which way did it grow?"""

# Each command declares the functions and classes that it adds here. They are loaded on first use, so that importing
# the package costs nothing. Editors and type checkers read __init__.pyi instead, which `make docs` writes.

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from sthelix_geo.errors import (
    InputError,
    LimitError,
    MissingPackageError,
    OptionError,
    OutputError,
    SthelixError,
    SthelixWarning,
)

__version__ = "0.1.0"

_ERRORS = (SthelixError, InputError, OptionError, LimitError, OutputError, MissingPackageError, SthelixWarning)


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name == "synthetic":
        return import_module("sthelix_geo.synthetic")
    if not name.startswith("_"):  # tools ask for many such names, and no command declares one
        for declared_name, module in _declared_names():
            if declared_name == name:
                globals()[name] = getattr(import_module(module), name)  # so that the next use needs no search
                return globals()[name]
    raise AttributeError(f"module 'sthelix_geo' has no attribute {name!r}")


def __dir__() -> list[str]:
    errors = [error.__name__ for error in _ERRORS]
    declared = [name for name, _ in _declared_names()]
    return sorted([*errors, *declared, "synthetic"])


def _declared_names() -> Iterator[tuple[str, str]]:
    """Each name that a command adds, with the module that has it."""
    commands = import_module("sthelix_geo.commands")
    for command in commands.find_commands():
        yield from command.python.items()
