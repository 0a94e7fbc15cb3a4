"""One command, run for another program such as QGIS. It needs neither the command line nor a progress bar.

The request is JSON, with the ``command``, its ``arguments`` and its ``keywords``. The answer is a stream of lines, each
`events.MARK` and a JSON object: ``progress``, ``note`` and ``warning`` along the way, and last ``done``, ``refused`` or
``missing``. Any other line is some library's own.
"""

import warnings
from pathlib import Path
from typing import Any

from sthelix_geo._core import progress
from sthelix_geo.commands import all_commands
from sthelix_geo.commands.qgis_bridge.events import EventReporter, send
from sthelix_geo.errors import SthelixError, SthelixWarning
from sthelix_geo.io.results.atomic import copy_database, staging

_SUCCEEDED = 0
_REFUSED = 2


def serve(request: dict[str, Any]) -> int:
    """Do what is asked, report on standard output, and return the exit status."""
    try:
        with progress.reporting_to(EventReporter()), warnings.catch_warnings():
            warnings.simplefilter("always", SthelixWarning)
            warnings.showwarning = lambda message, *_, **__: send(warning=str(message))
            if "tidy" in request:
                _tidy(request["tidy"])
                send(done="")
            else:
                send(done=_run(request))
        return _SUCCEEDED
    except ImportError as error:
        cause = error.__cause__ or error
        module = getattr(cause, "name", None) or ""
        package, _, _ = module.partition(".")
        if package == "sthelix_geo":  # a fault of ours, which no installation mends
            raise
        send(missing=package, reason=str(cause))
    except SthelixError as error:
        send(refused=str(error))
    except MemoryError:
        send(refused="The job needs more memory than is free. Give a smaller area or fewer times.")
    return _REFUSED


def _run(request: dict[str, Any]) -> str:
    """Run the command. Its result may also be ``saved`` as helixes elsewhere, or ``copied`` for the caller to open."""
    command = all_commands()[request["command"]]
    arguments = [_write_selection(**given) if isinstance(given, dict) else given for given in request["arguments"]]
    message = command.run(*arguments, **request["keywords"])
    if "saved" in request:
        _save_helixes(**request["saved"])
    if "copied" in request:
        copied = request["copied"]
        copy_database(Path(copied["source"]), Path(copied["target"]))
    return message


def _write_selection(source: str, ids: list[Any], target: str) -> str:
    """Write only the helixes that the user selected to a file, and return its path."""
    from sthelix_geo.helixset import read_file

    read_file(source).select(ids).to_file(target)
    return target


def _save_helixes(source: str, target: str, overwrite: bool) -> None:
    from sthelix_geo.helixset import read_file

    read_file(source).to_file(target, overwrite=overwrite)


def _tidy(outputs: list[str]) -> None:
    """Clear away what a killed run left beside its outputs."""
    for output in outputs:
        with staging(Path(output).resolve()):
            pass  # taking the lock and leaving it removes both it and any draft
