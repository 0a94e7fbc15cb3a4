"""The values of an algorithm's options, as the core's keywords."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameters
from qgis.PyQt.QtCore import Qt

from . import layers
from .catalogue import Entry, Option
from .copying import Copies
from .values import Values

_CONVERTERS = {
    "flag": QgsProcessingParameters.parameterAsBoolean,
    "number": QgsProcessingParameters.parameterAsDouble,
    "integer": QgsProcessingParameters.parameterAsInt,
    "file": QgsProcessingParameters.parameterAsOutputLayer,
}


def chosen_keywords(entry: Entry, values: Values, copies: Copies) -> dict[str, Any]:
    """Only the options that the user changed.

    A dialog gives every default too. Passing those on would override the options of an earlier result in an append.
    """
    layer_parameters = {layer.name: layer.parameter for layer in entry.layers}
    keywords = {}
    for option in entry.options:
        value = _value(option, values, copies) if values.has(option.parameter) else option.default
        if option.name == "input_crs" and values.is_ticked("LOCAL"):
            value = "local"
        # To ask for a layer is to ask for the flag without which the core does not make it.
        makes_layer = option.kind == "flag" and option.name in layer_parameters
        if makes_layer and values.destination(layer_parameters[option.name]):
            value = True
        if value != option.default:
            keywords[option.name] = value
    return keywords


def _value(option: Option, values: Values, copies: Copies) -> Any:
    name = option.parameter
    raw = values.raw(name)
    if option.many:
        return _list(raw)
    if option.kind == "layer":
        return _path_of_layer(name, values, copies)
    if option.kind == "crs":
        return _crs(name, values)
    if option.kind == "time":
        return raw if isinstance(raw, str) else _time(values.read(QgsProcessingParameters.parameterAsDateTime, name))
    if option.name == "near":
        scene_crs = values.layer("INPUT").crs()
        point = values.read(QgsProcessingParameters.parameterAsPoint, name, scene_crs)
        return f"{point.x()!r},{point.y()!r}"
    convert = _CONVERTERS.get(option.kind, QgsProcessingParameters.parameterAsString)
    return values.read(convert, name)


def _list(raw: Any) -> list[str]:
    parts = raw if isinstance(raw, list) else str(raw).split(",")
    texts = [_time(part) if hasattr(part, "toString") else str(part).strip() for part in parts]
    return [text for text in texts if text]


def _path_of_layer(name: str, values: Values, copies: Copies) -> str:
    features = values.features(name)
    layer = values.layer(name)
    stored = layers.as_stored(layer, values.raw(name))
    if stored and not stored.options:  # options of reading are for the input alone
        return stored.path
    return copies.add(name, features, layer)


def _crs(name: str, values: Values) -> str:
    """What QGIS cannot read goes to the core as it is, to be read or refused there."""
    raw = values.raw(name)
    if isinstance(raw, str) and raw.lower() == "local":
        return "local"
    crs = values.read(QgsProcessingParameters.parameterAsCrs, name)
    return layers.crs_text(crs) if crs.isValid() else str(raw)


def _time(time: Any) -> str:
    """A picker's time is taken as it reads, in the run's time zone and not the computer's."""
    return time.toString(Qt.DateFormat.ISODateWithMs)
