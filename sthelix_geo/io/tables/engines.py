"""One layer of a vector data set, read through pyogrio or fiona."""

from typing import Any

import pandas as pd
import pyogrio.raw
import shapely

from sthelix_geo.errors import need
from sthelix_geo.io.tables.featureset import Features, row_numbers
from sthelix_geo.io.tables.in_memory import collection_features

# Shapely closes open rings from version 2.1 on. QGIS may have an older one.
_ON_INVALID_WKB = "ignore" if shapely.__version__.startswith("2.0") else "fix"
_FIRST_INEXACT_FLOAT = 2**53  # from here on, a float cannot hold every integer


def read_layer(engine: str, name: str, layer: str | None, **open_options: Any) -> Features:
    """Read a layer of the data set that GDAL calls ``name``. With ``layer`` None, the first is read."""
    if engine == "fiona":
        return _with_fiona(name, layer, open_options)
    return _with_pyogrio(name, layer, open_options)


def _with_pyogrio(name: str, layer: str | None, open_options: dict[str, Any]) -> Features:
    # Times come as text, which keeps their offsets.
    meta, _, wkb, columns = pyogrio.raw.read(name, layer=layer, force_2d=True, datetime_as_string=True, **open_options)
    count = len(wkb) if wkb is not None else max(map(len, columns), default=0)
    fields = pd.DataFrame(dict(zip(meta["fields"], columns, strict=True)), index=row_numbers(count))
    field_types = dict(zip(meta["fields"], meta["dtypes"], strict=True))
    for field, field_type in field_types.items():
        if field_type == "int64" and _has_rounded_integers(fields[field]):
            exact = _values_without_nulls(name, layer, field, open_options)
            fields[field] = pd.Series(exact, fields.index[fields[field].notna()], "Int64")
    dated = {field for field, field_type in field_types.items() if field_type.startswith("datetime")}
    geometry = None if wkb is None else shapely.from_wkb(wkb, on_invalid=_ON_INVALID_WKB)
    return Features(fields, geometry, meta["crs"], dated)


def _has_rounded_integers(column: pd.Series) -> bool:
    """Integers beside a null come as floats, in which two long ids can become one."""
    return column.dtype.kind == "f" and column.abs().max() >= _FIRST_INEXACT_FLOAT


def _values_without_nulls(name: str, layer: str | None, field: str, open_options: dict[str, Any]) -> Any:
    escaped = field.replace('"', '""')
    *_, columns = pyogrio.raw.read(
        name,
        layer=layer,
        columns=[field],
        where=f'"{escaped}" IS NOT NULL',
        read_geometry=False,
        **open_options,
    )
    return columns[0]


def _with_fiona(name: str, layer: str | None, open_options: dict[str, Any]) -> Features:
    fiona = need("fiona", "`engine` fiona")
    try:
        with fiona.open(name, layer=layer, allow_unsupported_drivers=True, **open_options) as collection:
            return collection_features(collection)
    except fiona.errors.FionaError as error:
        raise OSError(error.__cause__ or error) from None
