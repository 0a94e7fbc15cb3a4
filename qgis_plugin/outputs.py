"""The layers of a result as Processing outputs, with their styles."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException

from . import layers, styling
from .catalogue import Layer
from .child import Cancelled
from .copying import copy_features, fields_without
from .values import Values

# Layers that would hide others, from the bottom up. The rest lie above them, with points on top.
_LOWEST_LAYERS = ("prongs", "usual", "usual_by_hour", "outlines", "tracks", "circles")


def load_if_asked(values: Values, parameter: str, identifier: str) -> None:
    """Have QGIS load a layer or a file after the run, if the user ticked that."""
    raw = values.raw(parameter)
    if getattr(raw, "destinationProject", None) is None:
        return
    title = raw.destinationName or values.label(parameter)
    details = core.QgsProcessingContext.LayerDetails(title, raw.destinationProject, parameter)
    details.forceName = True
    values.context.addLayerToLoadOnCompletion(identifier, details)


class Outputs:
    """Hands over the layers of the GeoPackage ``result``, which is the run's own and lasts as long as QGIS runs."""

    def __init__(self, values: Values, feedback: Any, result: Path) -> None:
        self._values = values
        self._feedback = feedback
        self._result = result
        self._identifiers: dict[Layer, str] = {}
        self._new_files: list[str] = []

    def deliver(self, declared: list[Layer]) -> dict[str, str]:
        """Hand over the layers that the user wants and the result has. Return each one's id or path, by parameter."""
        in_result = {name for (name,) in self._query("SELECT table_name FROM gpkg_contents")}
        try:
            for layer in declared:
                target = self._values.destination(layer.parameter)
                if not target or layer.name not in in_result:
                    continue
                if target == core.QgsProcessing.TEMPORARY_OUTPUT:
                    self._identifiers[layer] = self._lend(layer)
                else:
                    self._identifiers[layer] = self._copy(layer, target)
        except Cancelled:
            self._withdraw()
            raise
        return {layer.parameter: identifier for layer, identifier in self._identifiers.items()}

    def style(self, context: Any, saved: str | None) -> None:
        """Called in the main thread. ``saved`` is where the user keeps the whole result, if anywhere."""
        styles = dict(self._query("SELECT f_table_name, styleQML FROM layer_styles ORDER BY useAsDefault"))
        for layer, identifier in self._identifiers.items():
            qml = styles.get(layer.name)
            if qml and os.path.isfile(identifier):  # noqa: PTH113  # Path raises on a long database address
                styling.store(qml, Path(identifier))
            apply_style = partial(styling.of_result, qml, saved or str(self._result))
            temporary = context.temporaryLayerStore().mapLayer(identifier)
            if temporary is not None:
                apply_style(temporary)
            styling.when_loaded(context, identifier, apply_style, _height_of(layer))

    def _query(self, text: str) -> list[tuple]:
        with closing(sqlite3.connect(str(self._result))) as database:
            try:
                return database.execute(text).fetchall()
            except sqlite3.OperationalError:  # a result of plain tables has no styles
                return []

    def _open(self, layer: Layer) -> Any:
        stored = layers.open_plain(f"{self._result}|layername={layer.name}", self._values.label(layer.parameter))
        if not stored.isValid():
            raise QgsProcessingException(f"QGIS cannot open the layer {layer.name} of {self._result}.")
        return stored

    def _lend(self, layer: Layer) -> str:
        """A temporary output is the result's own layer: copying would take longer than the job."""
        stored = self._open(layer)
        self._values.context.temporaryLayerStore().addMapLayer(stored)
        load_if_asked(self._values, layer.parameter, stored.id())
        return stored.id()

    def _copy(self, layer: Layer, target: str) -> str:
        values = self._values
        stored = self._open(layer)
        row_numbers = stored.primaryKeyAttributes()
        fields = fields_without(stored.fields(), row_numbers)
        is_new = not os.path.exists(target)  # noqa: PTH110  # Path raises on a long database address
        sink, identifier = values.algorithm.parameterAsSink(
            values.parameters, layer.parameter, values.context, fields, stored.wkbType(), stored.crs()
        )
        if sink is None:
            raise QgsProcessingException(values.algorithm.invalidSinkError(values.parameters, layer.parameter))
        if is_new:
            self._new_files.append(identifier)
        self._feedback.setProgressText(f"Writing {stored.name()}")
        is_complete = copy_features(stored, sink, row_numbers, self._feedback)
        message = sink.lastError()
        del sink  # which closes its file
        if self._feedback.isCanceled():
            raise Cancelled
        if not is_complete:
            raise QgsProcessingException(f"{layer.parameter} cannot be written to {target}: {message}")
        return identifier

    def _withdraw(self) -> None:
        """After a cancel, load nothing and leave none of the new files."""
        context = self._values.context
        ours = {*self._new_files, *self._identifiers.values()}
        loading = context.layersToLoadOnCompletion()
        context.setLayersToLoadOnCompletion({key: details for key, details in loading.items() if key not in ours})
        self._identifiers.clear()
        for file in self._new_files:
            if file.lower().endswith(".shp"):
                core.QgsVectorFileWriter.deleteShapeFile(file)
            with suppress(OSError):
                Path(file).unlink()


def _height_of(layer: Layer) -> int:
    """A layer's place on the map among those of its run, from the bottom."""
    if layer.name in _LOWEST_LAYERS:
        return _LOWEST_LAYERS.index(layer.name)
    above_those = len(_LOWEST_LAYERS)
    return above_those + 1 if layer.shape == "point" else above_those
