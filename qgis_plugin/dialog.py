"""An algorithm's declarations as Processing parameters, of which QGIS makes its dialog."""

from __future__ import annotations

import html
import re
from typing import Any

from qgis import core

from .catalogue import Argument, Entry, Layer, Option, Output

# An option that is not here is labelled with its own name.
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
    "others": "Helixes to search among",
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
_FULL_WORDS = {"min": "minimum", "max": "maximum"}
_QUOTED_NAME = re.compile(r"`(\w+)`")
_ADVANCED = core.QgsProcessingParameterDefinition.Flag.FlagAdvanced

_SOURCE = core.QgsProcessing.SourceType
_TYPE_OF_SHAPE = {
    "point": _SOURCE.TypeVectorPoint,
    "line": _SOURCE.TypeVectorLine,
    "polygon": _SOURCE.TypeVectorPolygon,
    "any": _SOURCE.TypeVector,
}
# The label, the type of layer and the help of each kind of argument that is one vector layer.
_VECTOR_PICKERS = {
    "polygons": ("Outlines", _SOURCE.TypeVectorPolygon, "Polygons with a time: one snapshot of an object each."),
    "points": ("Points", _SOURCE.TypeVector, "Points with a time, or a table with columns of coordinates."),
    "helixes": (
        "Helixes",
        _SOURCE.TypeVectorAnyGeometry,
        "Any one layer of a result, or its GeoPackage. A selection picks objects.",
    ),
    "scene": ("Scene", _SOURCE.TypeVectorAnyGeometry, "Any one layer of a learned scene, or its GeoPackage."),
}


def parameters_of(entry: Entry) -> list[Any]:
    """All of an algorithm's parameters, in the dialog's order."""
    parameters = []
    for argument in entry.arguments:
        parameters += _for_argument(argument)
    for option in entry.options:
        parameters.append(_for_option(option, entry))
        if option.name == "input_crs":
            parameters.append(_local_plane())
    parameters += [_for_layer(layer) for layer in entry.layers]
    if entry.output:
        parameters += [_for_output(entry.output), _overwrite()]
    return parameters


def spelled(text: str, entry: Entry) -> str:
    """A message of the core, with each option in backticks called as the dialog calls it."""
    parameter_of = {option.name: option.parameter for option in entry.options}
    parameter_of["overwrite"] = "OVERWRITE"

    def spell(quoted: Any) -> str:
        name = quoted[1]
        return f"“{_label(name)}” ({parameter_of[name]})" if name in parameter_of else name

    return _QUOTED_NAME.sub(spell, text)


def is_advanced(parameter: Any) -> bool:
    return bool(parameter.flags() & _ADVANCED)


def _label(name: str) -> str:
    if name in _LABELS:
        return _LABELS[name]
    words = [_FULL_WORDS.get(word, word) for word in name.split("_")]
    return " ".join(words).capitalize()


def _with_help(parameter: Any, text: str, *, advanced: bool = False) -> Any:
    parameter.setHelp(html.escape(text, quote=False))
    if advanced:
        parameter.setFlags(parameter.flags() | _ADVANCED)
    return parameter


def _for_argument(argument: Argument) -> list[Any]:
    name = argument.parameter
    if argument.kind in _VECTOR_PICKERS:
        label, layer_type, text = _VECTOR_PICKERS[argument.kind]
        if argument.optional:  # a second layer, which the label and help of its kind would not tell from the first
            label = _label(argument.name)
            text = argument.help
        picker = core.QgsProcessingParameterFeatureSource(name, label, [layer_type], None, argument.optional)
        return [_with_help(picker, text)]

    if argument.kind == "frames":
        picker = core.QgsProcessingParameterMultipleLayers(name, "Raster layers", _SOURCE.TypeRaster, optional=True)
        text = "A layer for each time, or one layer whose bands are the times."
    else:
        picker = core.QgsProcessingParameterMapLayer(name, "Layer", optional=True)
        text = "A vector or raster layer."
    is_folder = core.QgsProcessingParameterFile.Behavior.Folder
    folder = core.QgsProcessingParameterFile("FOLDER", "Or a folder", is_folder, optional=True)
    file = core.QgsProcessingParameterFile("FILE", "Or one file", optional=True)
    return [
        _with_help(picker, text),
        _with_help(folder, "A file for each time."),
        _with_help(file, "Such as NetCDF, GRIB or video."),
    ]


def _for_option(option: Option, entry: Entry) -> Any:
    parameter = _option_parameter(option, entry.has_fields)
    must_be_typed = option.kind == "field" and not entry.has_fields
    return _with_help(parameter, spelled(option.help, entry), advanced=option.advanced or must_be_typed)


def _option_parameter(option: Option, has_fields: bool) -> Any:
    name = option.parameter
    label = _label_with_unit(option)
    common = {"defaultValue": option.default, "optional": option.default is None and not option.required}
    if option.kind == "flag":
        return core.QgsProcessingParameterBoolean(name, label, **common)
    if option.kind == "choice":
        return core.QgsProcessingParameterEnum(
            name, label, option.choices, option.many, usesStaticStrings=True, **common
        )
    if option.many:
        return core.QgsProcessingParameterString(name, label, **common)
    if option.kind in ("number", "integer"):
        return _number_parameter(option, label, common)
    if option.kind == "field" and has_fields:
        return core.QgsProcessingParameterField(name, label, parentLayerParameterName="INPUT", **common)
    if option.kind == "layer":
        layer_type = _SOURCE.TypeVector if option.name == "train" else _SOURCE.TypeVectorPolygon
        return core.QgsProcessingParameterFeatureSource(name, label, [layer_type], **common)
    if option.kind == "file":
        return core.QgsProcessingParameterRasterDestination(name, label, createByDefault=False, **common)
    if option.kind == "crs":
        return core.QgsProcessingParameterCrs(name, label, **common)
    if option.kind == "time":
        return core.QgsProcessingParameterDateTime(name, label, **common)
    if option.name == "near":
        return core.QgsProcessingParameterPoint(name, label, **common)
    return core.QgsProcessingParameterString(name, label, **common)


def _label_with_unit(option: Option) -> str:
    label = _label(option.name)
    if option.kind == "duration":
        return f"{label} (e.g. 10min)"
    if option.unit:
        return f"{label} ({option.unit})"
    if option.many and option.kind != "choice":
        return f"{label} (comma-separated)"
    return label


def _number_parameter(option: Option, label: str, common: dict[str, Any]) -> Any:
    types = core.QgsProcessingParameterNumber.Type
    number_type = types.Double if option.kind == "number" else types.Integer
    parameter = core.QgsProcessingParameterNumber(option.parameter, label, number_type, **common)
    if option.minimum is not None:
        parameter.setMinimum(option.minimum)
    if option.maximum is not None:
        parameter.setMaximum(option.maximum)
    return parameter


def _local_plane() -> Any:
    """The CRS ``local``, which no picker offers."""
    parameter = core.QgsProcessingParameterBoolean("LOCAL", "Coordinates are metres on a flat plane", False)
    text = "Take the coordinates as metres with y north, on no map: a floor plan, say."
    return _with_help(parameter, text, advanced=True)


def _for_layer(layer: Layer) -> Any:
    label = layer.name.replace("_", " ").capitalize()
    return core.QgsProcessingParameterFeatureSink(
        layer.parameter, label, _TYPE_OF_SHAPE[layer.shape], optional=True, createByDefault=layer.by_default
    )


def _for_output(output: Output) -> Any:
    if output.kind == "raster":
        return core.QgsProcessingParameterRasterDestination("OUTPUT", output.title)
    if output.kind == "file":
        return core.QgsProcessingParameterFileDestination("OUTPUT", output.title, output.file_filter)
    parameter = core.QgsProcessingParameterFileDestination(
        "OUTPUT", "Whole result", "GeoPackage (*.gpkg)", optional=True, createByDefault=False
    )
    text = "All the layers with their styles, in one file that the other algorithms, Python and the command line read."
    return _with_help(parameter, text)


def _overwrite() -> Any:
    parameter = core.QgsProcessingParameterBoolean("OVERWRITE", _label("overwrite"), False)
    return _with_help(parameter, "Your own layers and styles in a GeoPackage are kept.")
