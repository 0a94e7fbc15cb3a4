"""How a field, a layer and a kind of result are declared."""

from dataclasses import dataclass
from typing import Literal

FieldType = Literal["id", "time", "text", "real", "integer", "flag"]
"""An ``id`` is a whole number or text, as the input's ids are."""


@dataclass(frozen=True)
class Field:
    """One column of a layer. Its name has at most 10 characters, so that a Shapefile can hold it."""

    name: str
    type: FieldType
    meaning: str


@dataclass(frozen=True)
class Layer:
    """One table of a result.

    ``geometry`` is the type as GDAL names it, or None for a plain table. ``row`` says what one row stands for.
    ``optional_fields`` follow the others where the input gives them, and an ``optional`` layer is made only for some
    inputs or options. ``note`` is further text for the reference.
    """

    name: str
    geometry: str | None
    row: str
    fields: tuple[Field, ...]
    optional_fields: tuple[Field, ...] = ()
    optional: bool = False
    note: str = ""

    @property
    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]


@dataclass(frozen=True)
class ResultKind:
    """What a file may hold. The file stores ``name``, so that must never change. ``title`` heads its reference."""

    name: str
    title: str
    layers: tuple[Layer, ...]

    @property
    def required_layers(self) -> list[Layer]:
        return [layer for layer in self.layers if not layer.optional]

    @property
    def layer_names(self) -> list[str]:
        return [layer.name for layer in self.layers]

    @property
    def geometry_types(self) -> dict[str, str]:
        return {layer.name: layer.geometry for layer in self.layers if layer.geometry}
