"""Writing one table as one layer of a file, through GDAL."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyogrio.errors
import pyogrio.raw
import shapely

from sthelix_geo._core.times import to_micros

UNKNOWN_GEOMETRY = "Unknown"
"""GDAL's type for a layer that may hold any geometry."""

GDAL_ERRORS = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError)

_GDAL_UTC = 100  # GDAL's code for that time zone


def has_geometry(table: pd.DataFrame) -> bool:
    return _geometry_column(table) is not None


def fields_of(table: pd.DataFrame) -> list[str]:
    """The names of all columns but the geometry."""
    geometry = _geometry_column(table)
    return [name for name in table.columns if name != geometry]


def _geometry_column(table: pd.DataFrame) -> str | None:
    return getattr(table, "active_geometry_name", None)


def write_table(path: Path, name: str, table: pd.DataFrame, geometry_type: str | None, **format_options: Any) -> None:
    """Write a table as the layer ``name``, or raise OSError.

    ``geometry_type`` is as GDAL names it, or None for a plain table. ``format_options`` are the keywords of
    ``pyogrio.raw.write`` that choose the format.
    """
    columns = {field: _for_gdal(table[field]) for field in fields_of(table)}
    time_fields = [field for field, column in columns.items() if column.values.dtype.kind == "M"]
    wkb = None
    crs = None
    if geometry_type:
        wkb = shapely.to_wkb(np.asarray(table.geometry.array))
        crs = table.crs.to_wkt() if table.crs else None

    # Older GDAL warns when dBASE has no room for a number's last decimals, though they lie past its precision.
    warnings.filterwarnings("ignore", "Value .* not successfully written", RuntimeWarning, "pyogrio")
    try:
        pyogrio.raw.write(
            str(path),
            geometry=wkb,
            field_data=[column.values for column in columns.values()],
            fields=np.array(list(columns), object),
            field_mask=[column.nulls for column in columns.values()],
            layer=name,
            geometry_type=geometry_type,
            crs=crs,
            promote_to_multi=geometry_type is not None and geometry_type.startswith("Multi"),
            gdal_tz_offsets={field: np.full(len(table), _GDAL_UTC) for field in time_fields},
            **format_options,
        )
    except GDAL_ERRORS as error:
        raise OSError(str(error)) from error


class _Column(NamedTuple):
    """``values`` in a type that GDAL takes. ``nulls`` marks the null ones, unless the values themselves show them."""

    values: np.ndarray
    nulls: np.ndarray | None = None


def _for_gdal(series: pd.Series) -> _Column:
    if series.dtype.kind == "M":
        times = to_micros(series).view("datetime64[us]")
        return _Column(times.astype("datetime64[ms]"))  # GDAL holds no finer times
    if series.dtype.kind in "biuf":
        return _as_numbers(series)
    return _as_text(series)


def _as_numbers(series: pd.Series) -> _Column:
    plain_type = getattr(series.dtype, "numpy_dtype", series.dtype)  # pandas' nullable types wrap one of numpy's
    filler = np.nan if series.dtype.kind == "f" else 0
    values = series.to_numpy(plain_type, na_value=filler)
    nulls = series.isna().to_numpy()
    return _Column(values, nulls if nulls.any() else None)


def _as_text(series: pd.Series) -> _Column:
    values = series.to_numpy(object, copy=True)
    if pd.api.types.infer_dtype(values) != "string":
        values[:] = [str(value) for value in values]
    values[series.isna().to_numpy()] = None
    return _Column(values)
