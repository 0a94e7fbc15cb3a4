"""The jobs that Python, the command line and QGIS offer.

Each module here declares a tuple ``COMMANDS``, and imports what is heavy only inside the functions that run them.
Modules whose names begin with an underscore hold what those share. The packages are the front ends.
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from sthelix_geo.commands._closing import closing_message, wrote
from sthelix_geo.commands._command import HELIXES_ARGUMENT, Argument, Command, Output, QgisAlgorithm, Topic

__all__ = [
    "HELIXES_ARGUMENT",
    "Argument",
    "Command",
    "Output",
    "QgisAlgorithm",
    "Topic",
    "all_commands",
    "closing_message",
    "find_commands",
    "wrote",
]


def find_commands() -> Iterator[Command]:
    """Every command, by the name of its module. A module is imported only when its turn comes."""
    for module in pkgutil.iter_modules(__path__):
        if not module.ispkg and not module.name.startswith("_"):
            yield from import_module(f"{__name__}.{module.name}").COMMANDS


def all_commands() -> dict[str, Command]:
    """Every command by name, topic by topic."""
    topics = list(Topic)
    commands = sorted(find_commands(), key=lambda command: topics.index(command.topic))
    return {command.name: command for command in commands}
