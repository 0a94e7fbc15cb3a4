"""The file behind a QGIS layer, and whether the core would read from it just what QGIS shows."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from qgis import core
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QUrl, QUrlQuery

RESULT_PROPERTY = "sthelix/result"
"""The custom property in which a layer of ours notes the file of its whole result."""

_NETCDF_VARIABLE = re.compile(r'NETCDF:"?(?P<path>.+?)"?:(?P<name>[^:\\]+)', re.IGNORECASE)
_MADE_UP_FIELD = re.compile(r"field_\d+")  # what QGIS calls a column that has no name
_FORMATS_READ_ALIKE = (".gpkg", ".geojson", ".fgb", ".shp", ".csv")
# The parts of a layer's address that change nothing, or nothing that an option cannot say.
_PLAIN_FILE_SETTINGS = {"path", "layerName", "databaseName"}
_PLAIN_TEXT_SETTINGS = {
    "type",
    "xField",
    "yField",
    "crs",
    "geomType",
    "detectTypes",
    "maxFields",
    "field",
    "delimiter",
    "spatialIndex",
    "subsetIndex",
    "watchFile",
}


class Stored(NamedTuple):
    """A file, and the options with which the core reads a layer from it."""

    path: str
    options: dict[str, Any]


def file_of(layer: Any) -> Path | None:
    """The file on this computer that a layer is read from, if there is one."""
    if layer is None:
        return None
    variable = _NETCDF_VARIABLE.fullmatch(layer.source())
    path = variable["path"] if variable else _address_of(layer).get("path")
    return Path(path) if path and Path(path).is_file() else None


def crs_text(crs: Any) -> str:
    """A CRS as the core reads it."""
    if crs.authid().startswith(("EPSG:", "ESRI:")):
        return crs.authid()
    return crs.toWkt(core.QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


def is_whole(layer: Any, raw: Any) -> bool:
    """Whether the algorithm is to see all of a layer's features. ``raw`` is the parameter's value."""
    if isinstance(raw, core.QgsProcessingFeatureSourceDefinition):
        is_filtered = getattr(raw, "filterExpression", "")  # which older QGIS lacks
        if raw.selectedFeaturesOnly or raw.featureLimit >= 0 or is_filtered:
            return False
    return not layer.subsetString()


def as_stored(layer: Any, raw: Any, *, encoding_given: bool = False) -> Stored | None:
    """The file and the options that give just what the layer shows, if any do. That saves a copy."""
    path = file_of(layer)
    if path is None or not is_whole(layer, raw) or layer.isModified():
        return None
    if layer.fields().names() != layer.dataProvider().fields().names():  # joined or virtual
        return None
    if layer.providerType() == "delimitedtext":
        return _as_text_table(layer, path)
    if layer.providerType() == "ogr":
        return _as_vector_file(layer, path, encoding_given)
    return None


def _as_vector_file(layer: Any, path: Path, encoding_given: bool) -> Stored | None:
    address = _address_of(layer)
    suffix = path.suffix.lower()
    if suffix not in _FORMATS_READ_ALIKE or not set(address) <= _PLAIN_FILE_SETTINGS:
        return None
    if suffix == ".shp" and not (encoding_given or path.with_suffix(".cpg").exists()):
        return None  # QGIS may have been told its encoding
    options = _assigned_crs(layer)
    if suffix == ".gpkg" and _holds_several_layers(path):
        if "layerName" not in address:
            return None
        options["layer"] = address["layerName"]
    return Stored(str(path), options)


def _holds_several_layers(path: Path) -> bool:
    provider = core.QgsProviderRegistry.instance().providerMetadata("ogr")
    return len(provider.querySublayers(str(path))) > 1


def _as_text_table(layer: Any, path: Path) -> Stored | None:
    query = QUrlQuery(QUrl.fromEncoded(layer.source().encode()))
    settings = dict(query.queryItems(QUrl.ComponentFormattingOption.FullyDecoded))
    is_plain_csv = (
        path.suffix.lower() == ".csv"
        and set(settings) <= _PLAIN_TEXT_SETTINGS
        and settings.get("type", "csv") == "csv"
        and settings.get("delimiter", ",") in ",;"
    )
    is_placed = "xField" in settings and "yField" in settings and layer.crs().isValid()
    has_made_up_names = any(_MADE_UP_FIELD.fullmatch(name) for name in layer.fields().names())
    if not is_plain_csv or not is_placed or has_made_up_names:
        return None
    options = {"x_field": settings["xField"], "y_field": settings["yField"], "input_crs": crs_text(layer.crs())}
    return Stored(str(path), options)


def raster_options(layer: Any) -> dict[str, Any]:
    """What the user chose for a raster layer: its variable, its CRS and its no-data value."""
    if layer is None or layer.providerType() != "gdal" or file_of(layer) is None:
        name = "The layer" if layer is None else layer.name()
        raise QgsProcessingException(f"{name} is no raster file on this computer. Export it as GeoTIFF first.")
    options = _assigned_crs(layer)
    variable = _NETCDF_VARIABLE.fullmatch(layer.source())
    if variable:
        options["variable"] = variable["name"]
    ranges = layer.dataProvider().userNoDataValues(1)
    if len(ranges) > 1 or any(each.min() != each.max() for each in ranges):
        raise QgsProcessingException(f"{layer.name()} has several no-data values of your own. Leave one, or export it.")
    if ranges:
        options["nodata"] = ranges[0].min()
    return options


def _assigned_crs(layer: Any) -> dict[str, Any]:
    """The option for a CRS that the user set on a layer, over the file's own."""
    crs = layer.crs()
    if crs.isValid() and crs != layer.dataProvider().crs():
        return {"input_crs": crs_text(crs)}
    return {}


def _address_of(layer: Any) -> dict[str, Any]:
    """The parts of a layer's address that are set."""
    parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return {key: part for key, part in parts.items() if part or part == 0}


def key_fields(layer: Any) -> list[str]:
    """The row numbers that QGIS shows as a field of a GeoPackage, and that other readers do not."""
    if layer is None or layer.providerType() != "ogr":
        return []
    return [layer.fields().at(index).name() for index in layer.primaryKeyAttributes()]


def open_plain(uri: str, title: str = "") -> Any:
    """A layer as it is stored, without a style and without a question about its CRS."""
    options = core.QgsVectorLayer.LayerOptions(core.QgsCoordinateTransformContext(), False)
    options.skipCrsValidation = True
    return core.QgsVectorLayer(uri, title, "ogr", options)


def result_behind(layer: Any) -> Path:
    """The file of a whole result that a layer is part of, or was copied from."""
    for path in (layer.customProperty(RESULT_PROPERTY), file_of(layer)):
        if path and Path(path).is_file():
            return Path(path)
    raise QgsProcessingException(
        f"{layer.name()} is no layer of a stored result. Choose a layer of the GeoPackage that the result was saved to."
    )
