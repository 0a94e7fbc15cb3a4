"""The ``sthelix`` command. It holds no logic: everything follows from `sthelix_geo.commands`."""

import gc
from collections.abc import Sequence

from sthelix_geo.commands.cli.parser import make_parser
from sthelix_geo.commands.cli.terminal import Terminal
from sthelix_geo.errors import SthelixError

_SUCCEEDED = 0
_REFUSED = 2  # as argparse's own refusals
_INTERRUPTED = 130  # what a shell reports after Ctrl+C

# Python's default is far lower, and collecting garbage among the imports then takes a sixth of a small job.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def run() -> int:
    """`main` as a process of its own, which may tune the garbage collector."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    status = main()
    gc.freeze()  # so that nothing is collected on the way out
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return the exit status."""
    parser = make_parser()
    keywords = vars(parser.parse_args(arguments))
    command = keywords.pop("command", None)
    if command is None:
        parser.print_help()
        return _SUCCEEDED
    paths = [keywords.pop(argument.name, None) for argument in command.arguments]
    option_names = {item.name for item in command.options.declared()}
    terminal = Terminal(option_names | {"overwrite"})
    try:
        with terminal.listening():
            message = command.run(*paths, **keywords)
    except SthelixError as error:
        terminal.say(f"Error: {error}")
        return _REFUSED
    except KeyboardInterrupt:
        terminal.say("Stopped.")
        return _INTERRUPTED
    terminal.result(message)
    return _SUCCEEDED
