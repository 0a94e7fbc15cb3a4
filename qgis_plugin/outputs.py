"""The layers of a result as Processing outputs, with their styles."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException

from . import layers, styling
from .child import Cancelled
from .options import is_given

_SOURCE = core.QgsProcessing.SourceType
_TYPES = {
    "point": _SOURCE.TypeVectorPoint,
    "line": _SOURCE.TypeVectorLine,
    "polygon": _SOURCE.TypeVectorPolygon,
    "table": _SOURCE.TypeVector,
}
_STACK = ("prongs", "usual", "usual_by_hour", "outlines", "tracks", "circles")  # from the bottom; the rest lie above


def sink(parameter: str, layer: str, geometry: str, by_default: bool) -> Any:
    title = layer.replace("_", " ").capitalize()
    return core.QgsProcessingParameterFeatureSink(parameter, title, _TYPES[geometry], None, True, by_default)


def destination(raw: Any, context: Any) -> str:
    """Where an output is to go, as text. It is empty for one that is skipped."""
    if isinstance(raw, core.QgsProcessingOutputLayerDefinition):
        raw = raw.sink
    if isinstance(raw, core.QgsProperty):
        raw = raw.value(context.expressionContext())[0]
    return str(raw) if is_given(raw) else ""


def load_if_asked(context: Any, parameter: str, raw: Any, identifier: str, title: str) -> None:
    if getattr(raw, "destinationProject", None) is not None:
        details = core.QgsProcessingContext.LayerDetails(
            raw.destinationName or title, raw.destinationProject, parameter
        )
        details.forceName = True
        context.addLayerToLoadOnCompletion(identifier, details)


def refuse_clashes(targets: dict[str, str], inputs: list[Path]) -> None:
    """QGIS would write one output over another, or over an input."""
    taken = {path.resolve(): "an input" for path in inputs}
    for name, target in targets.items():
        if target and target != core.QgsProcessing.TEMPORARY_OUTPUT and not target.startswith("memory:"):
            path = Path(target).resolve()
            if path in taken:
                raise QgsProcessingException(
                    f"{name} cannot go to {target}, which is {taken[path]}. Choose another file."
                )
            taken[path] = f"already taken by {name}"


@dataclass
class Outputs:
    """Hands over the layers of the GeoPackage ``result``, which is the run's own and lasts as long as QGIS runs."""

    algorithm: Any
    parameters: dict[str, Any]
    context: Any
    feedback: Any
    result: Path
    made: dict[str, tuple[str, str, str]] = field(default_factory=dict)

    def deliver(self, wanted: list[tuple[str, str, str]]) -> dict[str, str]:
        """``wanted`` has each output's parameter, layer and geometry."""
        held, files = {name for (name,) in self._query("SELECT table_name FROM gpkg_contents")}, []
        try:
            for parameter, name, geometry in wanted:
                target = destination(self.parameters.get(parameter), self.context)
                if target and name in held:
                    layer = self._open(parameter, name)
                    if target == core.QgsProcessing.TEMPORARY_OUTPUT:
                        self.made[parameter] = self._lend(parameter, layer), name, geometry
                    else:
                        self.made[parameter] = self._copy(parameter, layer, files), name, geometry
        except Cancelled:
            self._withdraw(files)
            raise
        return {parameter: identifier for parameter, (identifier, _, _) in self.made.items()}

    def style(self, context: Any, saved: str | None) -> None:
        """Called in the main thread. ``saved`` is where the user keeps the whole result, if anywhere."""
        styles = dict(self._query("SELECT f_table_name, styleQML FROM layer_styles ORDER BY useAsDefault"))
        for identifier, name, geometry in self.made.values():
            style = partial(styling.of_result, styles.get(name), saved or str(self.result))
            if name in styles and os.path.isfile(identifier):  # noqa: PTH113  # Path raises on a long database address
                styling.store(styles[name], Path(identifier))
            held = context.temporaryLayerStore().mapLayer(identifier)
            if held is not None:
                style(held)
            height = _STACK.index(name) if name in _STACK else len(_STACK) + (geometry == "point")
            styling.when_loaded(context, identifier, style, height)

    def _query(self, text: str) -> list[tuple]:
        with closing(sqlite3.connect(str(self.result))) as database, suppress(sqlite3.OperationalError):
            return database.execute(text).fetchall()
        return []  # a result of plain tables has no styles

    def _open(self, parameter: str, name: str) -> Any:
        title = self.algorithm.parameterDefinition(parameter).description()
        layer = layers.opened(f"{self.result}|layername={name}", title)
        if not layer.isValid():
            raise QgsProcessingException(f"QGIS cannot open the layer {name} of {self.result}.")
        return layer

    def _lend(self, parameter: str, layer: Any) -> str:
        """A temporary output is the result's own layer: copying would take longer than the job."""
        self.context.temporaryLayerStore().addMapLayer(layer)
        load_if_asked(self.context, parameter, self.parameters[parameter], layer.id(), layer.name())
        return layer.id()

    def _copy(self, parameter: str, layer: Any, files: list[str]) -> str:
        keys = layer.primaryKeyAttributes()
        fields = layers.without(layer.fields(), keys)
        target = destination(self.parameters[parameter], self.context)
        fresh = not os.path.exists(target)  # noqa: PTH110
        written, identifier = self.algorithm.parameterAsSink(
            self.parameters, parameter, self.context, fields, layer.wkbType(), layer.crs()
        )
        if written is None:
            raise QgsProcessingException(self.algorithm.invalidSinkError(self.parameters, parameter))
        files += [identifier] if fresh else []
        self.feedback.setProgressText(f"Writing {layer.name()}")
        whole, message = layers.pour(layer, written, keys, self.feedback), written.lastError()
        del written  # which closes its file
        if self.feedback.isCanceled():
            raise Cancelled
        if not whole:
            raise QgsProcessingException(f"{parameter} cannot be written to {target}: {message}")
        return identifier

    def _withdraw(self, files: list[str]) -> None:
        """After a cancel, load nothing and leave none of the new files."""
        ours = {*files, *(identifier for identifier, _, _ in self.made.values())}
        loading = self.context.layersToLoadOnCompletion()
        self.context.setLayersToLoadOnCompletion({key: loading[key] for key in loading if key not in ours})
        self.made.clear()
        for file in files:
            if file.lower().endswith(".shp"):
                core.QgsVectorFileWriter.deleteShapeFile(file)
            with suppress(OSError):
                Path(file).unlink()
