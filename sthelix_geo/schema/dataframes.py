"""Declared layers as pandas tables."""

from collections.abc import Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

TEXT = pd.Series([""]).dtype
"""The type that the installed pandas gives to text."""

_EMPTY_TYPES = {"time": "datetime64[us, UTC]", "text": TEXT, "real": "float64", "integer": "int64", "flag": "bool"}
_NULL_TYPES = _EMPTY_TYPES | {"integer": "Int64", "flag": "boolean"}


def make_layer(layer: Layer, columns: Mapping[str, Any], geometry: np.ndarray | None = None, crs: Any = None) -> Any:
    """The ``columns`` in their declared order: a GeoDataFrame, or a DataFrame for a layer without geometry.

    Every field must be given, and nothing that is not declared. Text is typed as such even if it is empty or all null.
    """
    fields = [*layer.fields, *(field for field in layer.optional_fields if field.name in columns)]
    if mismatched := columns.keys() ^ {field.name for field in fields}:
        raise KeyError(f"The columns of {layer.name} differ from its declaration in {sorted(mismatched)}.")
    typed = {field.name: _typed(field, columns[field.name]) for field in fields}
    if layer.geometry is None:
        return pd.DataFrame(typed)
    return gpd.GeoDataFrame(typed, geometry=gpd.array.GeometryArray(geometry, crs=crs))


def _typed(field: Field, values: Any) -> Any:
    is_text_id = field.type == "id" and isinstance(values, np.ndarray) and values.dtype.kind == "O"
    if field.type == "text" or is_text_id:
        return pd.Series(values, dtype=TEXT)
    return values


def empty_layer(layer: Layer, crs: Any, id_type: Any) -> Any:
    """A layer with all its fields and no rows."""
    types = _EMPTY_TYPES | {"id": id_type}
    columns = {field.name: pd.Series(dtype=types[field.type]) for field in layer.fields}
    return make_layer(layer, columns, np.empty(0, object), crs)


def completed(tables: Mapping[str, pd.DataFrame], kind: ResultKind, crs: Any) -> dict[str, pd.DataFrame]:
    """Stored tables with whatever has been declared since: a newer layer is empty, and a newer field is null."""
    id_type = next((table["id"].dtype for table in tables.values() if "id" in table), "int64")
    complete = dict(tables)
    for layer in kind.layers:
        if layer.name in tables:
            complete[layer.name] = _with_every_field(tables[layer.name], layer, id_type)
        elif not layer.optional:
            complete[layer.name] = empty_layer(layer, crs, id_type)
    return complete


def _with_every_field(table: pd.DataFrame, layer: Layer, id_type: Any) -> pd.DataFrame:
    missing = [field for field in layer.fields if field.name not in table]
    if not missing:
        return table
    types = _NULL_TYPES | {"id": "Int64" if pd.api.types.is_integer_dtype(id_type) else id_type}
    nulls = {field.name: pd.Series(index=table.index, dtype=types[field.type]) for field in missing}
    others = [name for name in table if name not in layer.field_names]
    return table.assign(**nulls)[[*layer.field_names, *others]]
