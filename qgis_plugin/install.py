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
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFolder,
    QgsProcessingParameterBoolean,
)
from qgis.PyQt.QtNetwork import QNetworkProxy

from .base import Algorithm, paragraphs
from .catalogue import DECLARED
from .child import CHOOSE_PYTHON, Python
from .values import Values

_PIP_FLAGS = (
    "--only-binary=:all:",
    "--no-input",
    "--disable-pip-version-check",
    "--progress-bar=off",
    "--no-warn-conflicts",
)
_RECEIPT = "sthelix-requirements.txt"  # lists what a folder of packages was installed for
_ABANDONED_AFTER_S = 24 * 60 * 60  # a younger unfinished folder may be that of another QGIS

# pip gives no measure of its progress, so the bar moves by what it prints.
_DOWNLOAD_WORDS = ("Collecting", "Downloading", "Using cached", "Processing")
_DOWNLOAD_LINES = 60  # about how many lines begin with those
_DOWNLOADED_PCT = 55
_UNPACKING_PCT = 60
_TRYING_PCT = 90


class SetUp(Algorithm):
    """The one algorithm that is no command of the core, which cannot run until this has."""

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

    def plan(self, values: Values, scratch: Path) -> dict[str, str]:
        return _proxy()  # background threads keep the proxy that they first saw

    def work(self, plan: dict[str, str], values: Values, feedback: Any, scratch: Path) -> dict[str, Any]:
        python = Python(scratch)
        located = python.ask({"locate": True}, feedback)
        target = Path(located["done"])
        wanted = "\n".join(DECLARED["requirements"])
        receipt = target / _RECEIPT
        is_set_up = receipt.is_file() and receipt.read_text() == wanted
        if is_set_up and not values.is_ticked("REINSTALL"):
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
        if time.time() - abandoned.stat().st_mtime > _ABANDONED_AFTER_S:
            shutil.rmtree(abandoned, ignore_errors=True)
    partial = Path(tempfile.mkdtemp(prefix="partial-", dir=target.parent))
    packages = partial / "new"
    try:
        python.keep_temporary_files_in(partial)  # on the same disk, pip's last step is a rename
        python.environment["PIP_USER"] = "0"
        _pip(python, packages, feedback)
        _try_packages(python, packages, feedback)
        (packages / _RECEIPT).write_text(wanted)
        if target.exists():
            target.rename(partial / "old")
        packages.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _try_packages(python: Python, packages: Path, feedback: QgsProcessingFeedback) -> None:
    feedback.setProgressText("Trying the packages")
    feedback.setProgress(_TRYING_PCT)
    try:
        python.ask({"trial": str(packages)}, feedback)
    except QgsProcessingException as error:
        raise QgsProcessingException(
            f"The packages do not load, and were removed. {error}\nPlease {CHOOSE_PYTHON}, and run Set up again."
        ) from None


def _pip(python: Python, folder: Path, feedback: QgsProcessingFeedback) -> None:
    lines: list[str] = []

    def hear(line: str) -> None:
        lines.append(line)
        feedback.pushConsoleInfo(line)
        if line.startswith("Installing collected"):
            feedback.setProgressText("Unpacking the packages, which takes a minute or so")
            feedback.setProgress(_UNPACKING_PCT)
        elif line.lstrip().startswith(_DOWNLOAD_WORDS):
            progress = feedback.progress() + _DOWNLOADED_PCT / _DOWNLOAD_LINES
            feedback.setProgress(min(progress, _DOWNLOADED_PCT))

    feedback.setProgressText("Downloading the packages")
    arguments = ["-m", "pip", "install", *_PIP_FLAGS, "--target", str(folder), *DECLARED["requirements"]]
    status = python.run(arguments, "", hear, feedback.isCanceled)
    if status != 0:
        errors = [line for line in lines if line.startswith("ERROR")]
        telling = errors or lines
        reason = telling[-1] if telling else ""
        raise QgsProcessingException(
            f"pip failed, and nothing was changed. {reason}\nCheck the connection, the free space, and the proxy under "
            "Settings > Options > Network."
        )


def _proxy() -> dict[str, str]:
    """QGIS's proxy for pip. It goes in the environment, since other users can read a command line."""
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    http_types = (QNetworkProxy.ProxyType.HttpProxy, QNetworkProxy.ProxyType.HttpCachingProxy)
    if proxy.type() not in http_types or not proxy.hostName():
        return {}
    login = ""
    if proxy.user():
        user = quote(proxy.user(), safe="")
        password = quote(proxy.password(), safe="")
        login = f"{user}:{password}@"
    address = f"http://{login}{proxy.hostName()}:{proxy.port()}"
    return {"PIP_PROXY": address, "http_proxy": address, "https_proxy": address}
