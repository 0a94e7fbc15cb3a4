"""A declared option as a Processing parameter, and that parameter's value as the core takes it."""

from __future__ import annotations

import html
import re
from pathlib import Path
from typing import Any

from qgis import core
from qgis.PyQt.QtCore import Qt

from . import layers

_LABELS = {
    "aoi": "Area of interest",
    "ahead": "Time ahead",
    "against": "Compare against",
    "append": "Append to the GeoPackage",
    "at": "At time",
    "below": "Objects are below the threshold",
    "cell": "Cell size",
    "change": "Change that makes a prong",
    "core": "Core threshold",
    "count": "Most strands",
    "crs": "Output CRS",
    "first": "First frame",
    "frame": "Frame that it was drawn on",
    "groups": "Number of groups",
    "id_field": "Object id field",
    "ids": "Object ids",
    "input_crs": "Input CRS, if missing or wrong",
    "keep": "Also compare",
    "labels": "Label raster",
    "last": "Last frame",
    "median": "Median filter",
    "near": "Near point",
    "nodata": "Further no-data value",
    "nodes": "Number of nodes",
    "overwrite": "Overwrite an earlier result",
    "scheduler": "Dask scheduler",
    "single": "All features are one object",
    "spine": "Spine method",
    "start": "Start time",
    "step": "Time step",
    "timezone": "Time zone",
    "tolerance": "Spine tolerance",
    "top": "Matches for each",
    "train": "Tracks to learn from",
}
_WORDS = {"min": "minimum", "max": "maximum"}
_SOURCE = core.QgsProcessing.SourceType


def label(name: str) -> str:
    return _LABELS.get(name) or " ".join(_WORDS.get(word, word) for word in name.split("_")).capitalize()


def spelled(text: str, names: dict[str, str]) -> str:
    """A message with each option called as the dialog calls it. ``names`` gives the options' parameters."""
    return re.sub(
        r"`(\w+)`", lambda found: f"“{label(found[1])}” ({names[found[1]]})" if found[1] in names else found[1], text
    )


def described(made: Any, text: str, advanced: bool = False) -> Any:
    made.setHelp(html.escape(text, quote=False))
    if advanced:
        made.setFlags(made.flags() | core.QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return made


def is_advanced(made: Any) -> bool:
    return bool(made.flags() & core.QgsProcessingParameterDefinition.Flag.FlagAdvanced)


def parameter(item: dict[str, Any], name: str, *, required: bool, has_fields: bool) -> Any:
    """``has_fields`` says that INPUT is a layer whose fields can be offered."""
    kind, default = item["kind"], item["default"] if item["default"] != [] else None
    unit = "e.g. 10min" if kind == "duration" else item["unit"] or ("comma-separated" if _typed_list(item) else "")
    common = name, label(item["name"]) + (f" ({unit})" if unit else "")
    rest = {"defaultValue": default, "optional": default is None and not required}
    if kind == "flag":
        return core.QgsProcessingParameterBoolean(*common, **rest)
    if kind == "choice":
        return core.QgsProcessingParameterEnum(*common, item["choices"], item["many"], usesStaticStrings=True, **rest)
    if item["many"]:
        return core.QgsProcessingParameterString(*common, **rest)
    if kind in ("number", "integer"):
        return _number(item, common, rest)
    if kind == "field" and has_fields:
        return core.QgsProcessingParameterField(*common, parentLayerParameterName="INPUT", **rest)
    if kind == "layer":
        shapes = _SOURCE.TypeVector if item["name"] == "train" else _SOURCE.TypeVectorPolygon
        return core.QgsProcessingParameterFeatureSource(*common, [shapes], **rest)
    if kind == "file":
        return core.QgsProcessingParameterRasterDestination(*common, createByDefault=False, **rest)
    pickers = {"crs": core.QgsProcessingParameterCrs, "time": core.QgsProcessingParameterDateTime}
    usual = core.QgsProcessingParameterPoint if item["name"] == "near" else core.QgsProcessingParameterString
    return pickers.get(kind, usual)(*common, **rest)


def _typed_list(item: dict[str, Any]) -> bool:
    return item["many"] and item["kind"] != "choice"


def _number(item: dict[str, Any], common: tuple[str, str], rest: dict[str, Any]) -> Any:
    kinds = core.QgsProcessingParameterNumber.Type
    made = core.QgsProcessingParameterNumber(
        *common, kinds.Double if item["kind"] == "number" else kinds.Integer, **rest
    )
    if "least" in item or item["positive"]:
        made.setMinimum(item.get("least", 0))
    if "most" in item:
        made.setMaximum(item["most"])
    return made


def is_given(raw: Any) -> bool:
    """QGIS has many ways to say nothing. Zero is not among them."""
    if isinstance(raw, core.QgsCoordinateReferenceSystem):
        return raw.isValid()
    return not (raw is None or (isinstance(raw, (str, list)) and not raw) or getattr(raw, "isNull", bool)())


def value(
    item: dict[str, Any], definition: Any, parameters: dict[str, Any], context: Any, pending: list, scratch: Path
) -> Any:
    """None stands for the default, so that an append keeps the options of the earlier result."""
    raw, read = parameters.get(definition.name()), core.QgsProcessingParameters
    if isinstance(raw, core.QgsProperty):
        raw = raw.value(context.expressionContext())[0]
    if not is_given(raw):
        return None
    given, kind = (definition, {**parameters, definition.name(): raw}, context), item["kind"]
    if item["many"]:
        parts = raw if isinstance(raw, list) else str(raw).split(",")
        return [_time(part) if hasattr(part, "toString") else str(part).strip() for part in parts if str(part).strip()]
    if kind == "layer":
        source, layer = layers.source_of(*given), layers.layer_of(*given)
        stored = layers.as_stored(layer, raw)
        return (
            stored[0] if stored and not stored[1] else layers.exported(source, layer, scratch / item["name"], pending)
        )
    if kind == "crs":
        return "local" if isinstance(raw, str) and raw.lower() == "local" else _crs(read.parameterAsCrs(*given), raw)
    if kind == "time":
        return raw if isinstance(raw, str) else _time(read.parameterAsDateTime(*given))
    if item["name"] == "near":
        point = read.parameterAsPoint(*given, layers.scene_crs(parameters, definition.algorithm(), context))
        return f"{point.x()!r},{point.y()!r}"
    readers = {
        "flag": read.parameterAsBoolean,
        "number": read.parameterAsDouble,
        "integer": read.parameterAsInt,
        "file": read.parameterAsOutputLayer,
    }
    found = readers.get(kind, read.parameterAsString)(*given)
    return None if found == item["default"] else found


def _crs(crs: Any, raw: Any) -> str:
    """What QGIS cannot read goes to the core as it is, to be read or refused there."""
    return layers.crs_text(crs) if crs.isValid() else str(raw)


def _time(time: Any) -> str:
    """A picker's time is taken as it reads, in the run's time zone and not the computer's."""
    return time.toString(Qt.DateFormat.ISODateWithMs)
