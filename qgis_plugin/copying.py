"""Copying features: into a file that the core can read, with any selection, filter and unsaved edits, and back out."""

from __future__ import annotations

import re
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from qgis import core
from qgis.core import QgsProcessingException

from .child import Cancelled
from .layers import key_fields

_BATCH_FEATURES = 2000  # more would save calls into QGIS, but answer Cancel later
_LONGEST_FILE_NAME = 80  # characters, to leave room for the folder within the limit on a path
_UNSAFE_IN_FILE_NAME = re.compile(r"[^\w -]")


class _Copy(NamedTuple):
    source: Any
    path: Path
    table: str
    dropped_fields: list[int]


class Copies:
    """The layers to write out for the core. They are listed in the main thread, and written in the background."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._pending: list[_Copy] = []

    def add(self, parameter: str, source: Any, layer: Any, table: str | None = None, keep: Sequence[str] = ()) -> str:
        """Return the GeoPackage that the features will be in. Row numbers are dropped, unless named in ``keep``.

        The file is named as the layer is, since the core's messages quote that.
        """
        name = _UNSAFE_IN_FILE_NAME.sub("_", source.sourceName())
        name = name[:_LONGEST_FILE_NAME].strip() or "layer"
        path = self.scratch / parameter / f"{name}.gpkg"
        dropped = [source.fields().indexOf(field) for field in key_fields(layer) if field not in keep]
        self._pending.append(_Copy(source, path, table or "features", dropped))
        return str(path)

    def write(self, feedback: Any) -> None:
        for copy in self._pending:
            _write(copy, feedback)


def _write(copy: _Copy, feedback: Any) -> None:
    name = copy.source.sourceName()
    writer = _open_writer(copy)
    feedback.setProgressText(f"Reading {name}")
    is_open = writer.hasError() == core.QgsVectorFileWriter.WriterError.NoError
    is_complete = is_open and copy_features(copy.source, writer, copy.dropped_fields, feedback)
    message = writer.errorMessage()
    del writer  # which closes the file
    if feedback.isCanceled():
        raise Cancelled
    if not is_complete:
        raise QgsProcessingException(f"{name} cannot be handed over: {message}")


def _open_writer(copy: _Copy) -> Any:
    copy.path.parent.mkdir()
    options = core.QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    options.layerName = copy.table
    options.layerOptions = ["FID=sthelix_row", "GEOMETRY_NAME=sthelix_shape", "SPATIAL_INDEX=NO"]
    geometry_type = copy.source.wkbType()
    if geometry_type != core.QgsWkbTypes.Type.NoGeometry:
        geometry_type = core.QgsWkbTypes.Type.Unknown  # since a Shapefile's polygons and multipolygons are mixed
    return core.QgsVectorFileWriter.create(
        str(copy.path),
        fields_without(copy.source.fields(), copy.dropped_fields),
        geometry_type,
        copy.source.sourceCrs(),
        core.QgsCoordinateTransformContext(),
        options,
    )


def fields_without(fields: Any, dropped: list[int]) -> Any:
    kept = core.QgsFields(fields)
    for index in sorted(dropped, reverse=True):
        kept.remove(index)
    return kept


def copy_features(source: Any, sink: Any, dropped_fields: list[int], feedback: Any) -> bool:
    """Copy all the features but for some attributes. False says that the sink failed, or that the run was cancelled."""
    features = source.getFeatures()
    total = max(source.featureCount(), 1)
    done = 0
    while True:
        batch = list(islice(features, _BATCH_FEATURES))
        if not batch:
            return True
        for index in sorted(dropped_fields, reverse=True):
            for feature in batch:
                feature.deleteAttribute(index)
        if feedback.isCanceled() or not sink.addFeatures(batch, core.QgsFeatureSink.Flag.FastInsert):
            return False
        done += len(batch)
        feedback.setProgress(min(100, 100 * done / total))
