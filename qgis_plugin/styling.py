"""Styling the layers that QGIS loads after a run."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

from qgis import core
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from .catalogue import DECLARED
from .layers import RESULT_PROPERTY, open_plain

_waiting: set[_Styler] = set()  # QGIS keeps only the C++ half of a post-processor alive


class _Styler(core.QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Callable[[Any], None]) -> None:
        super().__init__()
        self.style = style

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        _waiting.discard(self)
        self.style(layer)
        layer.triggerRepaint()


def when_loaded(context: Any, identifier: str, style: Callable[[Any], None], height: int = 0) -> None:
    """``height`` is its place among the run's layers, from the bottom. QGIS heeds that from 3.32."""
    if context.willLoadLayerOnCompletion(identifier):
        styler = _Styler(style)
        _waiting.add(styler)
        details = context.layerToLoadOnCompletionDetails(identifier)
        details.setPostProcessor(styler)
        details.layerSortKey = height


def of_result(qml: str | None, result: str, layer: Any) -> None:
    """Give a layer the style that the core wrote, and note which result it is from, for later algorithms."""
    layer.setCustomProperty(RESULT_PROPERTY, result)
    if qml:
        _apply(qml, layer)


def store(qml: str, path: Path) -> None:
    """Keep a style with a file of one layer, for when it is opened later. A user's own beside a Shapefile stays."""
    suffix = path.suffix.lower()
    beside = path.with_suffix(".qml")
    if suffix == ".shp" and not _is_users_style(beside):
        beside.write_text(qml, encoding="utf-8")
    elif suffix == ".gpkg":
        layer = open_plain(str(path))
        _apply(qml, layer)
        # Older QGIS has only the second of these.
        save_style = getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)
        save_style("sthelix", "", True, "")


def _is_users_style(file: Path) -> bool:
    return file.exists() and DECLARED["signature"].encode() not in file.read_bytes()


def _apply(qml: str, layer: Any) -> None:
    document = QDomDocument()
    document.setContent(qml)
    layer.importNamedStyle(document)


def by_time(layer: Any) -> None:
    """From dark to light, as prongs are."""
    statistics = layer.dataProvider().bandStatistics(1)
    low = statistics.minimumValue
    high = statistics.maximumValue
    if not low < high:
        return
    colours = DECLARED["time_colours"]
    stops = []
    for index, colour in enumerate(colours):
        value = low + (high - low) * index / (len(colours) - 1)
        stops.append(core.QgsColorRampShader.ColorRampItem(value, QColor(colour), f"{value:.4g}"))
    ramp = core.QgsColorRampShader(low, high)
    ramp.setColorRampItemList(stops)
    shader = core.QgsRasterShader()
    shader.setRasterShaderFunction(ramp)
    renderer = core.QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)


def by_label(layer: Any) -> None:
    """The first frame, with a colour for each label."""
    provider = layer.dataProvider()
    classes = core.QgsPalettedRasterRenderer.classDataFromRaster(provider, 1, core.QgsRandomColorRamp())
    layer.setRenderer(core.QgsPalettedRasterRenderer(provider, 1, classes))
