"""One command, run for another program such as QGIS. It needs neither the command line nor a progress bar.

The request is JSON, with the ``command``, its ``arguments`` and its ``keywords``. The answer is a stream of lines, each
`MARK` and a JSON object: ``progress``, ``note`` and ``warning`` along the way, and last ``done``, ``refused`` or
``missing``. Any other line is some library's own.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

from sthelix_geo._core import progress
from sthelix_geo.commands import all_commands
from sthelix_geo.errors import SthelixError, SthelixWarning
from sthelix_geo.io.results.atomic import copy_database, staging

MARK = "@sthelix "
_QUIET_S = 0.1


def send(**event: Any) -> None:
    sys.stdout.write(f"\n{MARK}{json.dumps(event)}\n")  # one write, so that threads cannot interleave
    sys.stdout.flush()


class _Reporter(progress.Listener):
    _sent = 0.0

    def advance(self, label: str, done: int, total: int) -> None:
        if done == 0 or time.monotonic() - self._sent > _QUIET_S:
            self._sent = time.monotonic()
            send(progress=done / max(total, 1), label=label)

    def say(self, text: str) -> None:
        send(note=text)


def serve(request: dict[str, Any]) -> int:
    """Do what is asked, report on standard output, and return the exit status."""
    try:
        with progress.reporting_to(_Reporter()), warnings.catch_warnings():
            warnings.simplefilter("always", SthelixWarning)
            warnings.showwarning = lambda message, *_, **__: send(warning=str(message))
            send(done=_tidy(request["tidy"]) if "tidy" in request else _run(request))
    except ImportError as error:
        cause = error.__cause__ or error
        package = (getattr(cause, "name", None) or "").partition(".")[0]
        if package == "sthelix_geo":  # a fault of ours, which no installation mends
            raise
        send(missing=package, reason=str(cause))
        return 2
    except SthelixError as error:
        send(refused=str(error))
        return 2
    except MemoryError:
        send(refused="The job needs more memory than is free. Give a smaller area or fewer times.")
        return 2
    return 0


def _run(request: dict[str, Any]) -> str:
    """A result may also be ``saved`` as helixes elsewhere, or ``copied`` for the caller to keep open."""
    arguments = [_chosen(**given) if isinstance(given, dict) else given for given in request["arguments"]]
    summary = all_commands()[request["command"]].run(*arguments, **request["keywords"])
    if saved := request.get("saved"):
        from sthelix_geo.helixset import read_file

        read_file(saved["source"]).to_file(saved["target"], overwrite=saved["overwrite"])
    if copied := request.get("copied"):
        copy_database(Path(copied["source"]), Path(copied["target"]))
    return summary


def _chosen(source: str, ids: list[Any], target: str) -> str:
    """A file of only some of the helixes."""
    from sthelix_geo.helixset import read_file

    read_file(source).select(ids).to_file(target)
    return target


def _tidy(outputs: list[str]) -> str:
    """Clear away what a killed run left beside its outputs."""
    for output in outputs:
        with staging(Path(output).resolve()):
            pass
    return ""
