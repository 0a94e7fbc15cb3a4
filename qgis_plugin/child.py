"""Running the core in another process. Inside QGIS, pyproj crashes it and its own numpy and shapely get in the way."""

from __future__ import annotations

import json
import os
import queue
import shutil
import signal
import subprocess  # nosec B404
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsApplication, QgsProcessingException, QgsProcessingFeedback, QgsSettings

from .catalogue import DECLARED, FOLDER

PYTHON_SETTING = "STHELIX_PYTHON"
_MARK = "@sthelix "  # begins each line that the core means for the plugin
_POLL_S = 0.02  # how soon Cancel is noticed
_TIDY_TIMEOUT_S = 3.0  # tidying waits for the output's lock, which another run may hold for long
_NOT_IN_SET_UP = ("dask", "distributed", "pyarrow")
# These would point another Python at QGIS's own packages and data.
_VARIABLES_OF_QGIS = (
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONEXECUTABLE",
    "PROJ_DATA",
    "PROJ_LIB",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
)
CHOOSE_PYTHON = (
    f"name a Python {DECLARED['python']} or later under Settings > Options > Processing > Providers > "
    f"Spatiotemporal Helix, or in the environment variable {PYTHON_SETTING}"
)


class Cancelled(Exception):
    """The user stopped the run."""


class Python:
    """The interpreter that the user chose, or else QGIS's own. Either uses the packages of Set up, if it has them."""

    def __init__(self, scratch: Path) -> None:
        chosen = QgsSettings().value(f"Processing/Configuration/{PYTHON_SETTING}") or os.environ.get(PYTHON_SETTING)
        self.chosen = bool(chosen)
        self.path = shutil.which(str(Path(chosen).expanduser())) if chosen else _own_python()
        if self.path is None:
            found = f"{chosen} is no program" if chosen else "QGIS's own Python was not found"
            raise QgsProcessingException(f"{found}. Please {CHOOSE_PYTHON}.")
        dropped = _VARIABLES_OF_QGIS if chosen else ()
        self.environment = {name: value for name, value in os.environ.items() if name not in dropped}
        self.environment.update(MPLBACKEND="agg", PYTHONUNBUFFERED="1")
        # Whatever a killed child leaves is then removed with the run's own folder.
        self.keep_temporary_files_in(scratch)

    def keep_temporary_files_in(self, folder: Path) -> None:
        for name in ("TMPDIR", "TEMP", "TMP"):
            self.environment[name] = str(folder)

    def run(self, arguments: list[str], text: str, on_line: Callable[[str], None], stop: Callable[[], bool]) -> int:
        """Give it ``text``, pass on each line that it prints, and return its status. Kill it when ``stop`` says."""
        try:
            child = subprocess.Popen(  # nosec B603
                [self.path, "-X", "utf8", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=self.environment,
                encoding="utf-8",
                errors="replace",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise QgsProcessingException(f"{self.path} does not start ({error}). Please {CHOOSE_PYTHON}.") from None
        lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=_converse, args=(child, text, lines), daemon=True).start()
        try:
            while not stop():
                with suppress(queue.Empty):
                    line = lines.get(timeout=_POLL_S)
                    if line is None:
                        return child.wait()
                    on_line(line)
            raise Cancelled
        finally:
            child.kill()
            child.wait()

    def ask(
        self,
        request: dict[str, Any],
        feedback: QgsProcessingFeedback,
        spell: Callable[[str], str] = str,
        stop: Callable[[], bool] | None = None,
    ) -> dict[str, Any]:
        """Send a request to the core and return its answer. ``spell`` puts its messages into QGIS's words."""
        private = Path(QgsApplication.qgisSettingsDirPath(), "sthelix")
        request = {"private": str(private), "suffix": "-chosen" if self.chosen else "", **request}
        listener = _Listener(feedback, spell)
        script = str(FOLDER / "launch.py")
        status = self.run([script], json.dumps(request), listener.hear, stop or feedback.isCanceled)
        if "done" in listener.answer:
            return listener.answer
        raise QgsProcessingException(self._explain(listener, status))

    def tidy(self, outputs: list[str]) -> None:
        """Remove what a killed run left beside its outputs, unless another run is now writing there."""
        paths = [Path(output).resolve() for output in outputs]
        locked = [str(path) for path in paths if path.with_name(f".{path.name}.lock").exists()]
        if not locked:
            return
        deadline = time.monotonic() + _TIDY_TIMEOUT_S
        with suppress(Cancelled, QgsProcessingException):
            self.ask({"tidy": locked}, QgsProcessingFeedback(False), stop=lambda: time.monotonic() > deadline)

    def _explain(self, listener: _Listener, status: int) -> str:
        """Why a job did not finish, and what to do about it."""
        answer = listener.answer
        name = self.path if self.chosen else "QGIS's Python"
        if "refused" in answer:
            return listener.spell(answer["refused"])
        if "old_python" in answer:
            return f"{name} is {answer['old_python']}, which is too old. Please {CHOOSE_PYTHON}, and then run Set up."
        if answer.get("missing") in _NOT_IN_SET_UP:
            return f"This needs {answer['missing']}, which Set up leaves out. Install it, and {CHOOSE_PYTHON}."
        if "missing" in answer:
            reason = f" ({answer['reason']})" if "reason" in answer else ""
            return (
                f"This needs {answer['missing'] or 'a package'}, which {name} lacks{reason}. Run Set up "
                "(sthelix:setup) once, under Spatiotemporal Helix > Getting started in the Processing Toolbox."
            )
        if os.name == "posix" and status == -signal.SIGKILL:
            return "The system ended the job, most likely for want of memory. Give a smaller area or fewer times."
        return f"{name} stopped with status {status}: {listener.last_line or 'it printed nothing'}"


class _Listener:
    """Passes the child's progress and messages on to QGIS, and keeps its answer."""

    def __init__(self, feedback: QgsProcessingFeedback, spell: Callable[[str], str]) -> None:
        self.feedback = feedback
        self.spell = spell
        self.stage = ""
        self.answer: dict[str, Any] = {}
        self.last_line = ""

    def hear(self, line: str) -> None:
        if not line.startswith(_MARK):
            self.last_line = line
            self.feedback.pushConsoleInfo(line)
            return
        event = json.loads(line[len(_MARK) :])
        if "progress" in event:
            if event["label"] != self.stage:
                self.stage = event["label"]
                self.feedback.setProgressText(self.stage)
            self.feedback.setProgress(100 * event["progress"])
        elif "note" in event:
            self.feedback.pushInfo(self.spell(event["note"]))
        elif "warning" in event:
            self.feedback.pushWarning(self.spell(event["warning"]))
        else:
            self.answer = event


def _converse(child: subprocess.Popen, text: str, lines: queue.SimpleQueue) -> None:
    """Write the request, then queue each line of the output, and None at its end."""
    with suppress(OSError), child.stdin:  # it may have ended without reading
        child.stdin.write(text)
    with child.stdout:
        for line in child.stdout:
            if line.strip():
                lines.put(line.rstrip())
    lines.put(None)


def _own_python() -> str | None:
    """``sys.executable`` is QGIS itself on Windows and macOS."""
    prefix = Path(sys.prefix)
    versioned_name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    places = [prefix / "python.exe", prefix / "bin" / versioned_name, prefix / "bin" / "python3"]
    if sys.platform == "darwin":
        application = Path(QgsApplication.applicationDirPath())
        places = [application / "python", application / "bin" / "python3", *places]
    return next((str(place) for place in places if place.is_file()), None)
