"""The plugin and its Processing provider."""

from __future__ import annotations

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithm import CommandAlgorithm
from .catalogue import CATALOGUE, FOLDER
from .child import PYTHON_SETTING
from .install import SetUp


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "sthelix"

    def name(self) -> str:
        return "Spatiotemporal Helix"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(FOLDER / "icon.svg")

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        label = "Python to run in (leave empty for QGIS's own)"
        setting = Setting(self.name(), PYTHON_SETTING, label, "", valuetype=Setting.FILE)
        ProcessingConfig.addSetting(setting)
        setting.read()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(PYTHON_SETTING)

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(SetUp())
        for entry in CATALOGUE:
            self.addAlgorithm(CommandAlgorithm(entry))


class Plugin:
    provider: Provider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("sthelix")
            self.provider = None
