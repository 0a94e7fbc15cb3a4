"""A QGIS layer as a file that the core can read, with its selection, its filter and its unsaved edits."""

from __future__ import annotations

import re
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException, QgsProcessingParameters
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from .child import Cancelled

RESULT_PROPERTY = "sthelix/result"
NETCDF_VARIABLE = re.compile(r'NETCDF:"?(?P<path>.+?)"?:(?P<name>[^:\\]+)', re.IGNORECASE)
_BATCH = 2000
_READ_ALIKE = (".gpkg", ".geojson", ".fgb", ".shp", ".csv")
_PLAIN_TEXT = {"type", "xField", "yField", "crs", "geomType", "detectTypes", "maxFields", "field", "delimiter"}
_PLAIN_TEXT |= {"spatialIndex", "subsetIndex", "watchFile"}


def source_of(definition: Any, parameters: dict[str, Any], context: Any) -> Any:
    source = QgsProcessingParameters.parameterAsSource(definition, parameters, context)
    if source is None:
        raise QgsProcessingException(core.QgsProcessingAlgorithm.invalidSourceError(parameters, definition.name()))
    source.setInvalidGeometryCheck(core.QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck)  # the core repairs
    return source


def layer_of(definition: Any, parameters: dict[str, Any], context: Any) -> Any:
    raw = parameters.get(definition.name())
    if isinstance(raw, core.QgsProcessingFeatureSourceDefinition):
        raw = raw.source.value(context.expressionContext())[0]
    return QgsProcessingParameters.parameterAsVectorLayer(definition, {definition.name(): raw}, context)


def parts_of(layer: Any) -> dict[str, Any]:
    parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return {key: part for key, part in parts.items() if part or part == 0}


def file_of(layer: Any) -> Path | None:
    if layer is None:
        return None
    variable = NETCDF_VARIABLE.fullmatch(layer.source())
    path = variable["path"] if variable else parts_of(layer).get("path")
    return Path(path) if path and Path(path).is_file() else None


def crs_text(crs: Any) -> str:
    if crs.authid().startswith(("EPSG:", "ESRI:")):
        return crs.authid()
    return crs.toWkt(core.QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


def assigned_crs(layer: Any) -> dict[str, str]:
    """The option for a CRS that the user set on a layer, over the file's own."""
    return (
        {"input_crs": crs_text(layer.crs())}
        if layer.crs().isValid() and layer.crs() != layer.dataProvider().crs()
        else {}
    )


def is_whole(layer: Any, raw: Any) -> bool:
    """Whether the algorithm is to see all of a layer's features."""
    if isinstance(raw, core.QgsProcessingFeatureSourceDefinition) and (
        raw.selectedFeaturesOnly or raw.featureLimit >= 0 or getattr(raw, "filterExpression", "")
    ):
        return False
    return not layer.subsetString()


def as_stored(layer: Any, raw: Any) -> tuple[str, dict[str, Any]] | None:
    """The file and the options that give just what the layer shows, if any do. That saves a copy."""
    path = file_of(layer)
    if path is None or not is_whole(layer, raw) or layer.isModified():
        return None
    if layer.fields().names() != layer.dataProvider().fields().names():  # joined or virtual
        return None
    if layer.providerType() == "delimitedtext":
        return _as_text(layer, path)
    parts, suffix = parts_of(layer), path.suffix.lower()
    if layer.providerType() != "ogr" or suffix not in _READ_ALIKE or set(parts) - {"path", "layerName", "databaseName"}:
        return None
    if suffix == ".shp" and not path.with_suffix(".cpg").exists():  # QGIS may have been told its encoding
        return None
    options: dict[str, Any] = assigned_crs(layer)
    if suffix == ".gpkg":
        held = core.QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))
        if len(held) > 1:
            if "layerName" not in parts:
                return None
            options["layer"] = parts["layerName"]
    return str(path), options


def _as_text(layer: Any, path: Path) -> tuple[str, dict[str, Any]] | None:
    query = dict(
        QUrlQuery(QUrl.fromEncoded(layer.source().encode())).queryItems(QUrl.ComponentFormattingOption.FullyDecoded)
    )
    plain = set(query) <= _PLAIN_TEXT and query.get("type", "csv") == "csv" and query.get("delimiter", ",") in ",;"
    if not (plain and {"xField", "yField"} <= set(query) and path.suffix.lower() == ".csv" and layer.crs().isValid()):
        return None
    if any(re.fullmatch(r"field_\d+", name) for name in layer.fields().names()):  # names that QGIS made up
        return None
    return str(path), {"x_field": query["xField"], "y_field": query["yField"], "input_crs": crs_text(layer.crs())}


def key_fields(layer: Any) -> list[str]:
    """The row numbers that QGIS shows as a field of a GeoPackage, and that other readers do not."""
    if layer is None or layer.providerType() != "ogr":
        return []
    return [layer.fields().at(index).name() for index in layer.primaryKeyAttributes()]


def without(fields: Any, dropped: list[int]) -> Any:
    kept = core.QgsFields(fields)
    for index in sorted(dropped, reverse=True):
        kept.remove(index)
    return kept


def pour(source: Any, sink: Any, dropped: list[int], feedback: Any) -> bool:
    """Copy all the features but for some attributes. False says that the sink failed, or that the run was cancelled."""
    features, total, done = source.getFeatures(), max(source.featureCount(), 1), 0
    for batch in iter(lambda: list(islice(features, _BATCH)), []):
        for index in sorted(dropped, reverse=True):
            for feature in batch:
                feature.deleteAttribute(index)
        if feedback.isCanceled() or not sink.addFeatures(batch, core.QgsFeatureSink.Flag.FastInsert):
            return False
        done += len(batch)
        feedback.setProgress(min(100, 100 * done / total))
    return True


def exported(source: Any, layer: Any, folder: Path, pending: list, table: str | None = None, keep: tuple = ()) -> str:
    """The GeoPackage that the features will be in, once the writing that this adds to ``pending`` is done.

    It is named as the layer is, since the core's messages quote that.
    """
    path = folder / ((re.sub(r"[^\w -]", "_", source.sourceName())[:80].strip() or "layer") + ".gpkg")
    dropped = [source.fields().indexOf(name) for name in key_fields(layer) if name not in keep]
    pending.append(partial(_write, source, path, table or "features", dropped))
    return str(path)


def _write(source: Any, path: Path, table: str, dropped: list[int], feedback: Any) -> None:
    path.parent.mkdir()
    options = core.QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", table
    options.layerOptions = ["FID=sthelix_row", "GEOMETRY_NAME=sthelix_shape", "SPATIAL_INDEX=NO"]
    # Of any type, since a Shapefile's polygons and multipolygons are mixed.
    shape = core.QgsWkbTypes.Type.Unknown if source.wkbType() != core.QgsWkbTypes.Type.NoGeometry else source.wkbType()
    writer = core.QgsVectorFileWriter.create(
        str(path),
        without(source.fields(), dropped),
        shape,
        source.sourceCrs(),
        core.QgsCoordinateTransformContext(),
        options,
    )
    feedback.setProgressText(f"Reading {source.sourceName()}")
    whole = writer.hasError() == core.QgsVectorFileWriter.WriterError.NoError and pour(
        source, writer, dropped, feedback
    )
    message = writer.errorMessage()
    del writer  # which closes the file
    if feedback.isCanceled():
        raise Cancelled
    if not whole:
        raise QgsProcessingException(f"{source.sourceName()} cannot be handed over: {message}")


def opened(uri: str, title: str = "") -> Any:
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


def scene_crs(parameters: dict[str, Any], algorithm: Any, context: Any) -> Any:
    return layer_of(algorithm.parameterDefinition("INPUT"), parameters, context).crs()
