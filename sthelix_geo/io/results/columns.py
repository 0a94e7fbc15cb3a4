"""One table as one layer of a file, through GDAL."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyogrio.errors
import pyogrio.raw
import shapely

from sthelix_geo._core.times import to_micros
from sthelix_geo.io.results.stored import part_cut_short

_UTC = 100  # GDAL's code for that zone


def fields_of(table: pd.DataFrame) -> list[str]:
    geometry = getattr(table, "active_geometry_name", None)
    return [name for name in table.columns if name != geometry]


def geometry_type(table: pd.DataFrame, declared: str | None) -> str | None:
    """The layer's type as GDAL names it, or None for a plain table."""
    if getattr(table, "active_geometry_name", None) is None:
        return None
    declared = declared or table.attrs.get("geometry_type")
    if declared:
        return declared
    kinds = set(table.geom_type.dropna())
    if len({kind.removeprefix("Multi") for kind in kinds}) != 1:
        return "Unknown"
    return max(kinds, key=len) + (" Z" if table.has_z.any() else "")


def write_table(path: Path, name: str, table: pd.DataFrame, declared_type: str | None, **how: Any) -> None:
    """``how`` are the keywords of ``pyogrio.raw.write`` that choose the format."""
    fields, kind = fields_of(table), geometry_type(table, declared_type)
    columns = [_column(table[field]) for field in fields]
    dated = [field for field, (values, _) in zip(fields, columns, strict=True) if values.dtype.kind == "M"]
    # Older GDAL warns when dBASE has no room for a number's last decimals, though they lie past its precision.
    warnings.filterwarnings("ignore", "Value .* not successfully written", RuntimeWarning, "pyogrio")
    try:
        pyogrio.raw.write(
            str(path),
            shapely.to_wkb(np.asarray(table.geometry.array)) if kind else None,
            [values for values, _ in columns],
            np.array(fields, object),
            field_mask=[nulls for _, nulls in columns],
            layer=name,
            geometry_type=kind,
            crs=table.crs.to_wkt() if kind and table.crs else None,
            promote_to_multi=bool(kind and kind.startswith("Multi")),
            gdal_tz_offsets={field: np.full(len(table), _UTC) for field in dated},
            **how,
        )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(str(error)) from error
    if path.suffix == ".shp" and (part := part_cut_short(path, len(table))):
        raise OSError(f"{part.name} was cut short")


def _column(series: pd.Series) -> tuple[np.ndarray, np.ndarray | None]:
    """Values in a type that GDAL takes, and which are null."""
    nulls = series.isna().to_numpy()
    if series.dtype.kind == "M":
        return to_micros(series).view("datetime64[us]").astype("datetime64[ms]"), None
    if series.dtype.kind in "biuf":
        values = series.to_numpy(
            getattr(series.dtype, "numpy_dtype", series.dtype), na_value=0 if series.dtype.kind != "f" else np.nan
        )
        return values, nulls if nulls.any() else None
    values = series.to_numpy(object, copy=True)
    if pd.api.types.infer_dtype(values) != "string":
        values[:] = [str(value) for value in values]
    values[nulls] = None
    return values, None
