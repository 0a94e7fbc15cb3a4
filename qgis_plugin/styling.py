"""Styling the layers that QGIS loads after a run."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

from qgis import core
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from .catalogue import DECLARED
from .layers import RESULT_PROPERTY, opened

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
        details, styler = context.layerToLoadOnCompletionDetails(identifier), _Styler(style)
        _waiting.add(styler)
        details.setPostProcessor(styler)
        details.layerSortKey = height


def of_result(qml: str | None, result: str, layer: Any) -> None:
    """Give a layer the style that the core wrote, and note which result it is from, for later algorithms."""
    layer.setCustomProperty(RESULT_PROPERTY, result)
    if qml:
        _apply(qml, layer)


def store(qml: str, path: Path) -> None:
    """Keep a style with a file of one layer, for when it is opened later. A user's own beside a Shapefile stays."""
    beside = path.with_suffix(".qml")
    if path.suffix.lower() == ".shp" and (not beside.exists() or DECLARED["signature"].encode() in beside.read_bytes()):
        beside.write_text(qml, encoding="utf-8")
    elif path.suffix.lower() == ".gpkg":
        layer = opened(str(path))
        _apply(qml, layer)
        getattr(layer, "saveStyleToDatabaseV2", layer.saveStyleToDatabase)("sthelix", "", True, "")


def _apply(qml: str, layer: Any) -> None:
    document = QDomDocument()
    document.setContent(qml)
    layer.importNamedStyle(document)


def by_time(layer: Any) -> None:
    """From dark to light, as prongs are."""
    figures, colours = layer.dataProvider().bandStatistics(1), DECLARED["time_colours"]
    low, high = figures.minimumValue, figures.maximumValue
    if not low < high:
        return
    values = [low + (high - low) * i / (len(colours) - 1) for i in range(len(colours))]
    ramp, shader = core.QgsColorRampShader(low, high), core.QgsRasterShader()
    ramp.setColorRampItemList([ramp.ColorRampItem(at, QColor(name), f"{at:.4g}") for at, name in zip(values, colours)])
    shader.setRasterShaderFunction(ramp)
    renderer = core.QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)


def by_label(layer: Any) -> None:
    """The first frame, with a colour for each label."""
    paletted, provider = core.QgsPalettedRasterRenderer, layer.dataProvider()
    layer.setRenderer(paletted(provider, 1, paletted.classDataFromRaster(provider, 1, core.QgsRandomColorRamp())))
