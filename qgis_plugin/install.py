"""Set up: the packages that the core needs, installed into the user's profile."""

from __future__ import annotations

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

from qgis.core import (
    QgsNetworkAccessManager,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFolder,
    QgsProcessingParameterBoolean,
)
from qgis.PyQt.QtNetwork import QNetworkProxy

from .base import Algorithm, paragraphs
from .catalogue import DECLARED
from .child import CHOOSE_PYTHON, Python

_PIP = (
    "-m pip install --only-binary=:all: --no-input --disable-pip-version-check --progress-bar=off --no-warn-conflicts"
)
_ABOUT_LINES = 60  # that pip prints while it downloads
_ABANDONED_S = 86400
_RECEIPT = "sthelix-requirements.txt"


class SetUp(Algorithm):
    def createInstance(self) -> SetUp:
        return SetUp()

    def name(self) -> str:
        return "setup"

    def displayName(self) -> str:
        return "Set up"

    def group(self) -> str:
        return "Getting started"

    def shortDescription(self) -> str:
        return "Install the Python packages that the algorithms need, privately."

    def shortHelpString(self) -> str:
        return paragraphs(
            "Run this once. It installs the Python packages that the algorithms need into the folder sthelix of your "
            "profile, with pip and through QGIS's proxy. They take about 1.1 GB. QGIS's own packages stay as they are, "
            "and there is no need to restart. To undo it, delete that folder.",
            "It installs: " + ", ".join(DECLARED["requirements"]) + ".",
            "Example: qgis_process run sthelix:setup",
        )

    def initAlgorithm(self, config: dict[str, Any] | None = None) -> None:
        self.addParameter(QgsProcessingParameterBoolean("REINSTALL", "Install afresh, even if it is set up", False))
        self.addOutput(QgsProcessingOutputFolder("FOLDER", "Folder of the packages"))

    def plan(self, parameters: dict[str, Any], context: QgsProcessingContext, scratch: Path) -> dict[str, str]:
        return _proxy()  # background threads keep the proxy that they first saw

    def work(self, plan: Any, parameters: dict[str, Any], context: Any, feedback: Any, scratch: Path) -> dict[str, Any]:
        python = Python(scratch)
        located = python.ask({"locate": True}, feedback)
        target, wanted = Path(located["done"]), "\n".join(DECLARED["requirements"])
        present = (target / _RECEIPT).is_file() and (target / _RECEIPT).read_text() == wanted
        if present and not self.parameterAsBoolean(parameters, "REINSTALL", context):
            feedback.pushInfo(f"Already set up, in {target}.")
            return {"FOLDER": str(target)}
        if not located["has_pip"]:
            raise QgsProcessingException(
                f"{python.path} has no pip. Install it (python3-pip on Debian and Ubuntu), or {CHOOSE_PYTHON}."
            )
        python.environment.update(plan)
        try:
            _install(python, target, wanted, feedback)
        except OSError as error:
            raise QgsProcessingException(
                f"{target} cannot be written ({error}). Check the free space, and that no algorithm is running."
            ) from None
        feedback.setProgress(100)
        feedback.pushInfo(f"Set up is complete, in {target}. Try the algorithm Demo next.")
        return {"FOLDER": str(target)}


def _install(python: Python, target: Path, wanted: str, feedback: QgsProcessingFeedback) -> None:
    """Install beside the target, try the packages, and only then put them in its place."""
    target.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in target.parent.glob("partial-*"):
        if time.time() - abandoned.stat().st_mtime > _ABANDONED_S:
            shutil.rmtree(abandoned, ignore_errors=True)
    partial = Path(tempfile.mkdtemp(prefix="partial-", dir=target.parent))
    try:
        # On the same disk, pip's last step is a rename.
        python.environment.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(partial)), PIP_USER="0")
        _pip(python, partial / "new", feedback)
        feedback.setProgressText("Trying the packages")
        feedback.setProgress(90)
        try:
            python.ask({"trial": str(partial / "new")}, feedback)
        except QgsProcessingException as error:
            raise QgsProcessingException(
                f"The packages do not load, and were removed. {error}\nPlease {CHOOSE_PYTHON}, and run Set up again."
            ) from None
        (partial / "new" / _RECEIPT).write_text(wanted)
        if target.exists():
            target.rename(partial / "old")
        (partial / "new").rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _pip(python: Python, folder: Path, feedback: QgsProcessingFeedback) -> None:
    lines: list[str] = []

    def hear(line: str) -> None:
        lines.append(line)
        feedback.pushConsoleInfo(line)
        if line.startswith("Installing collected"):
            feedback.setProgressText("Unpacking the packages, which takes a minute or so")
            feedback.setProgress(60)
        elif line.lstrip().startswith(("Collecting", "Downloading", "Using cached", "Processing")):
            feedback.setProgress(min(55, feedback.progress() + 55 / _ABOUT_LINES))

    feedback.setProgressText("Downloading the packages")
    arguments = [*_PIP.split(), "--target", str(folder), *DECLARED["requirements"]]
    if python.run(arguments, "", hear, feedback.isCanceled):
        reason = next((line for line in reversed(lines) if line.startswith("ERROR")), "".join(lines[-1:]))
        raise QgsProcessingException(
            f"pip failed, and nothing was changed. {reason}\nCheck the connection, the free space, and the proxy under "
            "Settings > Options > Network."
        )


def _proxy() -> dict[str, str]:
    """QGIS's proxy for pip. It goes in the environment, since other users can read a command line."""
    proxy, kinds = QgsNetworkAccessManager.instance().fallbackProxy(), QNetworkProxy.ProxyType
    if proxy.type() not in (kinds.HttpProxy, kinds.HttpCachingProxy) or not proxy.hostName():
        return {}
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    return dict.fromkeys(("PIP_PROXY", "http_proxy", "https_proxy"), f"http://{login}{proxy.hostName()}:{proxy.port()}")
