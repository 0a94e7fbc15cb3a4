"""What all the algorithms share."""

from __future__ import annotations

import html
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback, QgsProcessingUtils
from qgis.PyQt.QtGui import QIcon

from .catalogue import FOLDER
from .child import Cancelled


class Algorithm(QgsProcessingAlgorithm):
    """Gives ``work`` a scratch folder, which is removed however it ends."""

    def groupId(self) -> str:
        return re.sub(r"\W", "", self.group().lower())

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(FOLDER / "icon.svg")

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        scratch = temporary_folder()
        try:
            return self.work(parameters, context, feedback or QgsProcessingFeedback(), scratch)
        except Cancelled:
            return {}
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def work(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback, scratch: Path
    ) -> dict[str, Any]:
        raise NotImplementedError


def temporary_folder() -> Path:
    """A new folder, which QGIS removes when it closes."""
    return Path(tempfile.mkdtemp(prefix="sthelix_", dir=QgsProcessingUtils.tempFolder()))


def paragraphs(*texts: str) -> str:
    return "".join(f"<p>{html.escape(text, quote=False)}</p>" for text in texts if text)
