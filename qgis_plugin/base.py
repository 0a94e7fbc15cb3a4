"""What all the algorithms share."""

from __future__ import annotations

import html
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingUtils,
)
from qgis.PyQt.QtGui import QIcon

from .catalogue import FOLDER
from .child import Cancelled
from .values import Values


class Algorithm(QgsProcessingAlgorithm):
    """A run is a `plan` and then `work`, with a scratch folder that is removed however it ends."""

    def groupId(self) -> str:
        return re.sub(r"\W", "", self.group().lower())

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(FOLDER / "icon.svg")

    def prepareAlgorithm(self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: Any) -> bool:
        self._scratch = temporary_folder()
        try:
            self._plan = self.plan(Values(self, parameters, context), self._scratch)
        except QgsProcessingException as error:  # raised here, its message would not reach the caller of processing.run
            self._plan = error
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        plan = self._plan
        self._plan = None  # so that the layers that it holds are closed when the run ends
        try:
            if isinstance(plan, QgsProcessingException):
                raise plan
            values = Values(self, parameters, context)  # the background has a context of its own
            return self.work(plan, values, feedback or QgsProcessingFeedback(), self._scratch)
        except Cancelled:
            return {}
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def plan(self, values: Values, scratch: Path) -> Any:
        """Read the parameters, in the main thread.

        In QGIS 3.44, looking up a layer discards the project's cached variables. From the background, that crashes
        QGIS if the map or the legend is being drawn just then.
        """
        raise NotImplementedError

    def work(self, plan: Any, values: Values, feedback: Any, scratch: Path) -> dict[str, Any]:
        """Do what takes time, in the background."""
        raise NotImplementedError


def temporary_folder() -> Path:
    """A new folder, which QGIS removes when it closes."""
    return Path(tempfile.mkdtemp(prefix="sthelix_", dir=QgsProcessingUtils.tempFolder()))


def paragraphs(*texts: str) -> str:
    """Plain texts as the HTML of a help panel."""
    return "".join(f"<p>{html.escape(text, quote=False)}</p>" for text in texts)
