"""The ``sthelix`` command. It holds no logic: everything follows from `sthelix_geo.commands`."""

import gc
from collections.abc import Sequence

from sthelix_geo.commands.cli.parser import make_parser
from sthelix_geo.commands.cli.terminal import Terminal
from sthelix_geo.errors import SthelixError


def run() -> int:
    """`main` as a process of its own. Collecting garbage among the imports would take a sixth of a small job."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    given = vars(parser.parse_args(arguments))
    command = given.pop("command", None)
    if command is None:
        parser.print_help()
        return 0
    paths = [given.pop(argument.name, None) for argument in command.arguments]
    terminal = Terminal({item.name for item in command.options.declared()} | {"overwrite"})
    try:
        with terminal.listening():
            summary = command.run(*paths, **given)
    except SthelixError as error:
        terminal.say(f"Error: {error}")
        return 2
    except KeyboardInterrupt:
        terminal.say("Stopped.")
        return 130
    terminal.result(summary)
    return 0
