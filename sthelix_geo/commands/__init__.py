"""The jobs that the command line and QGIS offer.

Each module here declares a tuple ``COMMANDS``, and imports what is heavy only inside the functions that run them.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from sthelix_geo.options import Options


@dataclass(frozen=True)
class Argument:
    """A path that a command reads."""

    name: str
    help: str
    many: bool = False
    optional: bool = False


@dataclass(frozen=True)
class Command:
    """One job.

    ``run`` takes the arguments in order; then, if the command has an ``output``, the keywords ``output`` and
    ``overwrite``; then, as keywords, the options that the user gave, still unchecked. It returns the closing summary.
    """

    name: str
    summary: str
    example: str
    run: Callable[..., str]
    arguments: tuple[Argument, ...] = ()
    options: type[Options] = Options
    output: str | None = None
    default_output: str | None = None


_ORDER = "demo info build outlines arrival compare cluster plot strands follow patterns predict scene plugin"


def all_commands() -> dict[str, Command]:
    """Every command by name, in the order in which a new user meets them."""
    modules = [
        import_module(f"{__name__}.{module.name}")
        for module in pkgutil.iter_modules(__path__)
        if module.name in ("build", "demo", "movement", "plugin", "uses", "video")
    ]
    commands = [command for module in modules for command in getattr(module, "COMMANDS", ())]
    commands.sort(key=lambda command: _ORDER.split().index(command.name.split()[0]))
    return {command.name: command for command in commands}
