"""Reading a result back, with the names and types that it was written with."""

import os
import warnings
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo.errors import InputError, need
from sthelix_geo.io.results.columns import GDAL_ERRORS
from sthelix_geo.io.results.locks import settle
from sthelix_geo.io.results.names import possible_sets, result_named
from sthelix_geo.io.results.stored import (
    META_TABLE,
    LayerEntry,
    MetaKey,
    index_path,
    is_file_set,
    layer_path,
    read_meta,
)
from sthelix_geo.io.results.versions import Stored, format_version, migrated
from sthelix_geo.schema import ResultKind
from sthelix_geo.schema.dataframes import TEXT, completed

_MAX_TRIES = 5  # a feed seldom replaces a file twice while it is read; more means that reading cannot keep up
_TEXT_TYPES = ("str", "object", "string", "category")  # what pandas may have called a field that was stored as text


def read_layers(path: str | os.PathLike[str], kind: ResultKind) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Read a result of any earlier format version, as the newest would hold it.

    Parameters
    ----------
    path : str or path
        The result's name, or any one of its files.
    kind : ResultKind
        What the result must be. A declared layer that it lacks comes back empty, and a field null.

    Returns
    -------
    layers : dict of str to DataFrame
        The tables, under their names.
    meta : dict
        What `write_layers` was given as ``meta``.
    """
    path = Path(path)
    for _ in range(_MAX_TRIES):  # a feed may replace the result between the reading of two layers
        path = _locate(path)
        stamp = _stamp(path)
        meta = read_meta(path)
        if stamp is None or meta is None:
            continue
        result = _read_result(path, meta, kind)
        if _stamp(path) == stamp:
            return result
    raise InputError(f"{path} changed {_MAX_TRIES} times while it was being read. Read it when its writer has ended.")


def _locate(path: Path) -> Path:
    """The name of the result that a path stands for, once no swap of its files is half done."""
    for candidate in (path, *possible_sets(path)):
        if is_file_set(candidate):
            settle(candidate)
    name = result_named(path)
    if name is not None:
        return name
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    raise InputError(f"{path} is no result of sthelix_geo, or is damaged. Give a file that sthelix wrote.")


def _stamp(path: Path) -> tuple[int, int] | None:
    """A value that changes whenever the result is replaced. None while a swap has taken its index away."""
    file = index_path(path) if is_file_set(path) else path
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _read_result(path: Path, meta: dict[str, Any], kind: ResultKind) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    _check_meta(path, meta, kind)
    crs = meta[MetaKey.CRS]
    layers = {name: _read_layer(path, name, entry, crs) for name, entry in meta[MetaKey.LAYERS].items()}
    own_meta = {key: value for key, value in meta.items() if key not in MetaKey.ALL}
    stored = migrated(Stored(kind.name, layers, own_meta), meta[MetaKey.FORMAT_VERSION])
    return completed(stored.layers, kind, crs), stored.meta


def _check_meta(path: Path, meta: dict[str, Any], kind: ResultKind) -> None:
    version = meta[MetaKey.FORMAT_VERSION]
    if not isinstance(version, int) or version > format_version():
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {format_version()}. "
            "Upgrade sthelix-geo."
        )
    if meta[MetaKey.KIND] != kind.name:
        raise InputError(f"{path} holds {meta[MetaKey.KIND]}, and {kind.name} are needed here. Give another file.")
    if not isinstance(meta.get(MetaKey.LAYERS), dict) or MetaKey.CRS not in meta:
        raise InputError(f"The table {META_TABLE} of {path} has lost some of its rows. Write the file again.")


def _read_layer(path: Path, name: str, entry: LayerEntry, crs: str | None) -> pd.DataFrame:
    """One layer, with whatever its format changed put back as its ``entry`` says."""
    geometry_type = entry["geometry"]
    try:
        table = _read_table(path, name, has_geometry=bool(geometry_type))
    except (*GDAL_ERRORS, OSError, ValueError) as error:
        raise InputError(f"The layer {name} of {path} cannot be read: {error}") from None

    full_names = {short: field for field, short in entry.get("stored_as", {}).items()}
    table = table.rename(columns=full_names)
    for field, dtype in entry["fields"].items():
        if field not in table:
            raise InputError(f"The layer {name} of {path} has lost its field {field}. Write the file again.")
        table[field] = _with_type(table[field], dtype)
    for field, values in entry.get("exact_text", {}).items():
        rows = [int(row) for row in values]
        table.loc[rows, field] = list(values.values())

    if not geometry_type:
        return pd.DataFrame(table)
    return _with_geometry_restored(table, geometry_type, crs)


def _read_table(path: Path, name: str, *, has_geometry: bool) -> pd.DataFrame:
    """One layer as its format gives it."""
    if not is_file_set(path):
        return pyogrio.read_dataframe(path, layer=name)
    file = layer_path(path, name)
    if file.suffix == ".parquet":
        need("pyarrow", "GeoParquet")
        return gpd.read_parquet(file) if has_geometry else pd.read_parquet(file)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Measured \(M\)")  # GDAL takes an empty Shapefile with Z to have M too
        return pyogrio.read_dataframe(file if has_geometry else file.with_suffix(".dbf"))


def _with_type(column: pd.Series, dtype: str) -> pd.Series:
    if dtype.startswith("datetime64"):
        times = pd.to_datetime(column, utc=True, format="ISO8601")
        return times.dt.as_unit("us")
    if dtype in _TEXT_TYPES:
        texts = column.astype(object).where(column.notna(), None)
        return texts.astype(TEXT)
    try:
        return column.astype(dtype)
    except (TypeError, ValueError):  # someone has edited the file, and put a null where this type can hold none
        return column


def _with_geometry_restored(table: pd.DataFrame, geometry_type: str, crs: str | None) -> pd.DataFrame:
    """A Shapefile gives a MultiPolygon of one part as a Polygon, and its .prj loses the name and code of a CRS."""
    shapes = np.asarray(table.geometry.array)
    if geometry_type.startswith("MultiPolygon"):
        shapes = as_multipolygons(shapes)
    restored = table.assign(geometry=gpd.array.GeometryArray(shapes))
    return restored.set_crs(crs, allow_override=True)
