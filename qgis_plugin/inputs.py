"""A command's arguments as Processing parameters, and what those hold as paths."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException

from . import layers
from .options import described, is_given

_SOURCE = core.QgsProcessing.SourceType
_RESULT = "Any one layer of {}, or its GeoPackage."
_FEATURES = {
    "polygons": ("Outlines", [_SOURCE.TypeVectorPolygon], "Polygons with a time: one snapshot of an object each."),
    "points": ("Points", [_SOURCE.TypeVector], "Points with a time, or a table with columns of coordinates."),
    "helixes": ("Helixes", [_SOURCE.TypeVectorAnyGeometry], _RESULT.format("a result") + " A selection picks objects."),
    "scene": ("Scene", [_SOURCE.TypeVectorAnyGeometry], _RESULT.format("a learned scene")),
}


def parameters_for(name: str, kind: str, argument: dict[str, Any]) -> list[Any]:
    if kind in _FEATURES:
        title, types, text = _FEATURES[kind]
        title, text = ("Helixes to search among", argument["help"]) if argument["optional"] else (title, text)
        return [
            described(core.QgsProcessingParameterFeatureSource(name, title, types, None, argument["optional"]), text)
        ]
    if kind == "frames":
        chosen = core.QgsProcessingParameterMultipleLayers(name, "Raster layers", _SOURCE.TypeRaster, optional=True)
        text = "A layer for each time, or one layer whose bands are the times."
    else:
        chosen, text = core.QgsProcessingParameterMapLayer(name, "Layer", optional=True), "A vector or raster layer."
    folder = core.QgsProcessingParameterFile.Behavior.Folder
    return [
        described(chosen, text),
        described(
            core.QgsProcessingParameterFile("FOLDER", "Or a folder", folder, optional=True), "A file for each time."
        ),
        described(
            core.QgsProcessingParameterFile("FILE", "Or one file", optional=True), "Such as NetCDF, GRIB or video."
        ),
    ]


@dataclass
class Inputs:
    """Reads the arguments of one run.

    ``pending`` gathers the layers that are yet to be written out.
    ``implied`` gathers the options that follow from the layers, and ``files`` the files that must not be written over.
    """

    algorithm: Any
    parameters: dict[str, Any]
    context: Any
    pending: list
    scratch: Path
    options: dict[str, Any]
    output: str | None
    implied: dict[str, Any] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def read(self, name: str, kind: str, argument: dict[str, Any]) -> Any:
        if kind in ("frames", "anything"):
            return self._files(name, kind)
        if not is_given(self.parameters.get(name)) and argument["optional"]:
            return None
        if kind in ("helixes", "scene"):
            return self._result(name, kind)
        return [self._features(name)]

    def _given(self, name: str) -> tuple[Any, dict[str, Any], Any]:
        return self.algorithm.parameterDefinition(name), self.parameters, self.context

    def _features(self, name: str) -> str:
        source, layer = layers.source_of(*self._given(name)), layers.layer_of(*self._given(name))
        self.files += filter(None, [layers.file_of(layer)])
        named = tuple(value for key, value in self.options.items() if key.endswith("_field"))
        table, stored = self._earlier_table(), layers.as_stored(layer, self.parameters[name])
        if stored and not table and not set(named) & set(layers.key_fields(layer)):
            path, implied = stored
            # Options of reading would also apply to the training tracks, and to later appends.
            if not (implied and {"train", "append", "x_field"} & set(self.options)):
                self.implied.update(implied)
                return path
        return layers.exported(source, layer, self.scratch / name, self.pending, table, named)

    def _earlier_table(self) -> str | None:
        """An append reads the layer of the same name as the first run did."""
        if not (self.options.get("append") and self.output and Path(self.output).is_file()):
            return None
        meta = layers.opened(f"{self.output}|layername=sthelix_meta")
        rows = meta.getFeatures("\"key\" = 'options'") if meta.isValid() else ()
        return next((json.loads(row["value"]).get("layer") for row in rows), None)

    def _result(self, name: str, kind: str) -> Any:
        source, layer = layers.source_of(*self._given(name)), layers.layer_of(*self._given(name))
        path = layers.result_behind(layer)
        self.files.append(path)
        if layer.isModified():
            raise QgsProcessingException(f"{layer.name()} has unsaved edits, and its file is what is read. Save them.")
        if kind == "scene" or layers.is_whole(layer, self.parameters[name]) or "id" not in source.fields().names():
            return str(path)
        request = core.QgsFeatureRequest().setSubsetOfAttributes(["id"], source.fields())
        ids = list({feature["id"] for feature in source.getFeatures(request)})
        return {"source": str(path), "ids": ids, "target": str(self.scratch / name / f"{path.stem}.gpkg")}

    def _files(self, name: str, kind: str) -> list[str]:
        given = [key for key in (name, "FOLDER", "FILE") if is_given(self.parameters.get(key))]
        if len(given) != 1:
            raise QgsProcessingException(f"Give one of the three: layers ({name}), a folder (FOLDER) or a file (FILE).")
        if given != [name]:
            paths = [self.algorithm.parameterAsFile(self.parameters, given[0], self.context)]
        elif kind == "frames":
            paths = self._rasters(self.algorithm.parameterAsLayerList(self.parameters, name, self.context))
        else:
            layer = self.algorithm.parameterAsLayer(self.parameters, name, self.context)
            paths = [self._features(name)] if isinstance(layer, core.QgsVectorLayer) else self._rasters([layer])
        self.files += map(Path, paths)
        return paths

    def _rasters(self, rasters: list[Any]) -> list[str]:
        settings = [_raster_options(layer) for layer in rasters]
        for layer, options in zip(rasters, settings):
            differing = sorted(key for key in {*options, *settings[0]} if options.get(key) != settings[0].get(key))
            if set(differing) - set(self.options):
                raise QgsProcessingException(
                    f"{layer.name()} and {rasters[0].name()} differ in {', '.join(differing).upper()}. Set them alike, "
                    "or give that parameter."
                )
            self.implied.update(options)
        return [str(layers.file_of(layer)) for layer in rasters]


def _raster_options(layer: Any) -> dict[str, Any]:
    """What the user chose for a raster layer: its variable, its CRS and its no-data value."""
    if layer is None or layer.providerType() != "gdal" or layers.file_of(layer) is None:
        name = "The layer" if layer is None else layer.name()
        raise QgsProcessingException(f"{name} is no raster file on this computer. Export it as GeoTIFF first.")
    options: dict[str, Any] = layers.assigned_crs(layer)
    variable = layers.NETCDF_VARIABLE.fullmatch(layer.source())
    if variable:
        options["variable"] = variable["name"]
    ranges = layer.dataProvider().userNoDataValues(1)
    if len(ranges) > 1 or any(each.min() != each.max() for each in ranges):
        raise QgsProcessingException(f"{layer.name()} has several no-data values of your own. Leave one, or export it.")
    return {**options, "nodata": ranges[0].min()} if ranges else options
