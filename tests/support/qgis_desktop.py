"""A real QGIS desktop with a clean profile, driven from outside: `Desktop.call` runs a function of inside_qgis.py."""

import json
import os
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

INSIDE = Path(__file__).parent / "inside_qgis.py"
_ANSWER_TIMEOUT_S = 600  # Set up downloads a gigabyte
_EXIT_TIMEOUT_S = 5
_LOG_TAIL = 3000  # characters
_OFFLINE = r"""
[qgis]
checkVersion=false
showTips=false
[core]
NewsFeed\httpsfeedqgisorg\disabled=true
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
plugin_installer\checkOnStart=false
[plugin-manager]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
[PythonPlugins]
processing=true
"""


def environment(prefix, config):
    """What activating a conda prefix would set. A system's QGIS, with the prefix /usr, needs none of it."""
    ours = ("PYTHON", "STHELIX_PYTHON", "VIRTUAL_ENV", "COV_", "NUMBA_")
    found = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    found |= {"PATH": f"{prefix}/bin:{found['PATH']}", "QGIS_CUSTOM_CONFIG_PATH": str(config)}
    # The desktop wants DISPLAY to be set, though it draws off the screen.
    found |= {"QT_QPA_PLATFORM": "offscreen", "DISPLAY": "", "QT_QPA_OFFSCREEN_NO_GLX": "1", "PROJ_NETWORK": "OFF"}
    if Path(prefix, "conda-meta").is_dir():
        found |= {
            "QGIS_PREFIX_PATH": str(prefix),
            "PYTHONPATH": f"{prefix}/share/qgis/python:{prefix}/share/qgis/python/plugins",
            "QT_PLUGIN_PATH": f"{prefix}/plugins",
            "GDAL_DATA": f"{prefix}/share/gdal",
            "GDAL_DRIVER_PATH": f"{prefix}/lib/gdalplugins",
            "PROJ_DATA": f"{prefix}/share/proj",
        }
    return found


class Desktop:
    """``screen`` gives it a window under Xvfb, and ``script`` adds that file's functions."""

    def __init__(self, prefix, config, *, screen=None, script=None, **variables):
        self.prefix = Path(prefix)
        self.config = Path(config)
        self.profile = self.config / "profiles" / "default"
        settings = self.profile / "QGIS" / "QGIS3.ini"
        if not settings.exists():
            settings.parent.mkdir(parents=True)
            settings.write_text(_OFFLINE)
        (self.config / "tmp").mkdir(exist_ok=True)
        self.environment = environment(prefix, config) | {"TMPDIR": str(self.config / "tmp")} | variables
        self.log = self.config / "desktop.log"
        self._start(screen, script)

    def _start(self, screen, script):
        their_in, our_out = os.pipe()
        our_in, their_out = os.pipe()
        command = [self.prefix / "bin" / "qgis", "--noversioncheck", "--nologo", "--profiles-path", self.config]
        inside = {"STHELIX_PIPES": f"{their_in} {their_out}", "STHELIX_SCRIPT": str(script or "")}
        if screen:
            command = ["xvfb-run", "-a", "-s", f"-screen 0 {screen}x24", *command]
            inside["QT_QPA_PLATFORM"] = "xcb"
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [*command, "--code", INSIDE],
                env=self.environment | inside,
                pass_fds=(their_in, their_out),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        os.close(their_in)
        os.close(their_out)
        self._requests = os.fdopen(our_out, "w")
        self._answers = os.fdopen(our_in)

    def call(self, function, *arguments, **keywords):
        print(json.dumps([function, arguments, keywords], default=str), file=self._requests, flush=True)
        readable, _, _ = select.select([self._answers], [], [], _ANSWER_TIMEOUT_S)
        line = self._answers.readline() if readable else ""
        if not line:
            self.close()
            raise RuntimeError(f"QGIS crashed or hung in {function}:\n{self.log.read_text()[-_LOG_TAIL:]}")
        failure, answer = json.loads(line)
        if failure:
            raise RuntimeError(failure)
        return answer

    def run(self, algorithm, **parameters):
        """Run an algorithm in the background, as its dialog does, and insist that it succeeds."""
        outcome = self.call("run", algorithm, parameters)
        assert outcome["ok"], outcome["log"]
        return outcome

    def close(self):
        with suppress(OSError):
            self._requests.close()  # which tells it to end
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_TIMEOUT_S)
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._answers.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
