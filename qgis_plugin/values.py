"""What the user filled in for one run."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException, QgsProcessingParameters


def is_given(raw: Any) -> bool:
    """QGIS has many ways to say nothing. Zero is not among them."""
    if raw is None:
        return False
    if isinstance(raw, core.QgsCoordinateReferenceSystem):
        return raw.isValid()
    if isinstance(raw, (str, list)):
        return bool(raw)
    if hasattr(raw, "isNull"):
        return not raw.isNull()
    return True


class Values:
    """The values of an algorithm's parameters, looked up by name."""

    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any) -> None:
        self.algorithm = algorithm
        self.parameters = parameters
        self.context = context

    def raw(self, name: str) -> Any:
        """The value as it was given. One that is defined by data is worked out."""
        return self._evaluated(self.parameters.get(name))

    def has(self, name: str) -> bool:
        return is_given(self.raw(name))

    def read(self, convert: Any, name: str, *further: Any) -> Any:
        """The value as one of the functions ``QgsProcessingParameters.parameterAs...`` converts it."""
        definition = self.algorithm.parameterDefinition(name)
        return convert(definition, {**self.parameters, name: self.raw(name)}, self.context, *further)

    def is_ticked(self, name: str) -> bool:
        return self.algorithm.parameterAsBoolean(self.parameters, name, self.context)

    def label(self, name: str) -> str:
        return self.algorithm.parameterDefinition(name).description()

    def features(self, name: str) -> Any:
        """The features that the algorithm is to see, after any selection or filter."""
        source = self.read(QgsProcessingParameters.parameterAsSource, name)
        if source is None:
            raise QgsProcessingException(core.QgsProcessingAlgorithm.invalidSourceError(self.parameters, name))
        source.setInvalidGeometryCheck(core.QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck)  # the core repairs
        return source

    def layer(self, name: str) -> Any:
        """The whole vector layer that those features are from."""
        raw = self.raw(name)
        if isinstance(raw, core.QgsProcessingFeatureSourceDefinition):
            raw = self._evaluated(raw.source)
        definition = self.algorithm.parameterDefinition(name)
        return QgsProcessingParameters.parameterAsVectorLayer(definition, {name: raw}, self.context)

    def destination(self, name: str) -> str:
        """Where an output is to go, as text. It is empty for one that is skipped."""
        raw = self.raw(name)
        if isinstance(raw, core.QgsProcessingOutputLayerDefinition):
            raw = self._evaluated(raw.sink)
        return str(raw) if is_given(raw) else ""

    def refuse_clashes(self, inputs: list[Path]) -> None:
        """QGIS would write one output over another, or over an input."""
        taken = {path.resolve(): "an input" for path in inputs}
        for definition in self.algorithm.destinationParameterDefinitions():
            name = definition.name()
            target = self.destination(name)
            if not target or target == core.QgsProcessing.TEMPORARY_OUTPUT or target.startswith("memory:"):
                continue
            path = Path(target).resolve()
            if path in taken:
                raise QgsProcessingException(
                    f"{name} cannot go to {target}, which is {taken[path]}. Choose another file."
                )
            taken[path] = f"already taken by {name}"

    def _evaluated(self, raw: Any) -> Any:
        if isinstance(raw, core.QgsProperty):
            raw, _ = raw.value(self.context.expressionContext())
        return raw
