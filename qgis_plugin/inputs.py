"""The layers and files that the user chose, as the paths that the core takes."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException, QgsProcessingParameters

from . import layers
from .catalogue import Argument
from .copying import Copies
from .values import Values

# With one of these, options of reading would also apply to the training tracks or to later appends, or would clash.
_RULE_OUT_IMPLIED_OPTIONS = ("train", "append", "x_field")


@dataclass
class Inputs:
    """Reads the arguments of one run, given the ``keywords`` that the user chose and the path of the ``output``."""

    values: Values
    copies: Copies
    keywords: dict[str, Any]
    output: str | None
    implied: dict[str, Any] = field(default_factory=dict)
    """The options that follow from how the layers are set up in QGIS."""
    files: list[Path] = field(default_factory=list)
    """The files that are read, and so must not be written over."""

    def read(self, argument: Argument) -> Any:
        """A path, a list of them, a selection of helixes, or None for an argument that was left out."""
        name = argument.parameter
        if argument.kind in ("frames", "anything"):
            paths = self._layers_or_files(name, argument.kind)
        elif argument.optional and not self.values.has(name):
            return None
        elif argument.kind in ("helixes", "scene"):
            paths = [self._result(name, argument.kind)]
        else:
            paths = [self._features(name)]
        return paths if argument.many or len(paths) > 1 else paths[0]

    def protect(self, layer: Any) -> None:
        """Note that a layer's file is read."""
        file = layers.file_of(layer)
        if file is not None:
            self.files.append(file)

    def _features(self, name: str) -> str:
        """The layer's own file where the core reads the same from it, and else a copy."""
        source = self.values.features(name)
        layer = self.values.layer(name)
        self.protect(layer)
        named_fields = [value for key, value in self.keywords.items() if key.endswith("_field")]
        needs_row_numbers = any(key in named_fields for key in layers.key_fields(layer))
        table = self._earlier_table()
        stored = layers.as_stored(layer, self.values.raw(name), encoding_given="encoding" in self.keywords)
        if stored and not table and not needs_row_numbers and self._can_imply(stored.options):
            self.implied.update(stored.options)
            return stored.path
        return self.copies.add(name, source, layer, table, keep=named_fields)

    def _can_imply(self, options: dict[str, Any]) -> bool:
        return not options or not any(name in self.keywords for name in _RULE_OUT_IMPLIED_OPTIONS)

    def _earlier_table(self) -> str | None:
        """An append reads the layer of the same name as the first run did."""
        if not (self.keywords.get("append") and self.output and Path(self.output).is_file()):
            return None
        meta = layers.open_plain(f"{self.output}|layername=sthelix_meta")
        if not meta.isValid():
            return None
        for row in meta.getFeatures("\"key\" = 'options'"):
            return json.loads(row["value"]).get("layer")
        return None

    def _result(self, name: str, kind: str) -> Any:
        """The file of the result that a layer is part of, with the ids of any selection."""
        source = self.values.features(name)
        layer = self.values.layer(name)
        path = layers.result_behind(layer)
        self.files.append(path)
        if layer.isModified():
            raise QgsProcessingException(f"{layer.name()} has unsaved edits, and its file is what is read. Save them.")
        if kind == "scene" or layers.is_whole(layer, self.values.raw(name)) or "id" not in source.fields().names():
            return str(path)
        request = core.QgsFeatureRequest().setSubsetOfAttributes(["id"], source.fields())
        ids = {feature["id"] for feature in source.getFeatures(request)}
        selection = self.copies.scratch / name / f"{path.stem}.gpkg"
        return {"source": str(path), "ids": list(ids), "target": str(selection)}

    def _layers_or_files(self, name: str, kind: str) -> list[str]:
        given = [key for key in (name, "FOLDER", "FILE") if self.values.has(key)]
        if len(given) != 1:
            raise QgsProcessingException(f"Give one of the three: layers ({name}), a folder (FOLDER) or a file (FILE).")
        if name not in given:
            paths = [self.values.read(QgsProcessingParameters.parameterAsFile, given[0])]
        elif kind == "frames":
            paths = self._rasters(self.values.read(QgsProcessingParameters.parameterAsLayerList, name))
        else:
            layer = self.values.read(QgsProcessingParameters.parameterAsLayer, name)
            is_vector = isinstance(layer, core.QgsVectorLayer)
            paths = [self._features(name)] if is_vector else self._rasters([layer])
        self.files += [Path(path) for path in paths]
        return paths

    def _rasters(self, rasters: list[Any]) -> list[str]:
        """The core reads all frames alike, so the layers must agree in whatever no parameter overrides."""
        settings = [layers.raster_options(layer) for layer in rasters]
        for layer, options in zip(rasters, settings):
            first = settings[0]
            differing = sorted(key for key in {*options, *first} if options.get(key) != first.get(key))
            if any(key not in self.keywords for key in differing):
                raise QgsProcessingException(
                    f"{layer.name()} and {rasters[0].name()} differ in {', '.join(differing).upper()}. Set them alike, "
                    "or give that parameter."
                )
            self.implied.update(options)
        return [str(layers.file_of(layer)) for layer in rasters]
