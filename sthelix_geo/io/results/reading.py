"""Reading back what `sthelix_geo.write` stored."""

import os
import warnings
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pyogrio.errors

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo.errors import InputError, need
from sthelix_geo.io.results.locks import settle
from sthelix_geo.io.results.stored import FILE_SETS, META_TABLE, index_path, layer_path, read_meta
from sthelix_geo.io.results.versions import Stored, format_version, migrated
from sthelix_geo.schema import ResultKind
from sthelix_geo.schema.dataframes import completed

_TRIES = 5
_OWN_KEYS = ("format_version", "kind", "written_by", "crs", "layers")


def read_layers(path: str | os.PathLike[str], kind: ResultKind) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The layers of a result with the names and types that they were written with, and its ``meta``."""
    for _ in range(_TRIES):  # a feed may replace the file between the reading of two layers
        path, meta = _find(Path(path))
        index = index_path(path) if path.suffix.lower() in FILE_SETS else path
        before = index.stat()
        result = _read(path, read_meta(path) or meta, kind)
        if index.exists() and (index.stat().st_ino, index.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns):
            return result
    raise InputError(f"{path} changed {_TRIES} times while it was being read. Read it when its writer has ended.")


def _read(path: Path, meta: dict[str, Any], kind: ResultKind) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    if not isinstance(meta["format_version"], int) or meta["format_version"] > format_version():
        raise InputError(
            f"{path} has format version {meta['format_version']}, and this release reads up to {format_version()}. "
            "Upgrade sthelix-geo."
        )
    if meta["kind"] != kind.name:
        raise InputError(f"{path} holds {meta['kind']}, and {kind.name} are needed here. Give another file.")
    if not isinstance(meta.get("layers"), dict) or "crs" not in meta:
        raise InputError(f"The table {META_TABLE} of {path} has lost some of its rows. Write the file again.")
    layers = {name: _layer(path, name, described, meta["crs"]) for name, described in meta["layers"].items()}
    own_meta = {key: value for key, value in meta.items() if key not in _OWN_KEYS}
    stored = migrated(Stored(kind.name, layers, own_meta), meta["format_version"])
    return completed(stored.layers, kind, meta["crs"]), stored.meta


def _find(path: Path) -> tuple[Path, dict[str, Any]]:
    """The result that a path names. Any one of its layers' files, or its JSON file, will do."""
    names = [path.with_suffix(""), path.with_suffix(".shp")] if path.suffix.lower() == ".json" else [path]
    if path.suffix.lower() in FILE_SETS and "_" in path.stem[1:]:
        names.append(path.with_stem(path.stem.rpartition("_")[0]))
    for name in names:
        if name.suffix.lower() in FILE_SETS:
            settle(name)
        if (meta := read_meta(name)) is not None:
            return name, meta
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    raise InputError(f"{path} is no result of sthelix_geo, or is damaged. Give a file that sthelix wrote.")


def _layer(path: Path, name: str, described: dict[str, Any], crs: str | None) -> pd.DataFrame:
    file = layer_path(path, name)
    if file.suffix == ".shp" and not described["geometry"]:
        file = file.with_suffix(".dbf")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"Measured \(M\)")  # GDAL takes an empty Shapefile with Z to have M too
            if file.suffix == ".parquet":
                need("pyarrow", "GeoParquet")
                table = (gpd.read_parquet if described["geometry"] else pd.read_parquet)(file)
            else:
                table = pyogrio.read_dataframe(file, layer=name if file == path else None)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, OSError, ValueError) as error:
        raise InputError(f"The layer {name} of {path} cannot be read: {error}") from None
    table = table.rename(columns={stored: field for field, stored in described.get("stored_as", {}).items()})
    for field, dtype in described["fields"].items():
        if field not in table:
            raise InputError(f"The layer {name} of {path} has lost its field {field}. Write the file again.")
        table[field] = _typed(table[field], dtype)
    for field, texts in described.get("exact_text", {}).items():
        table.loc[[int(row) for row in texts], field] = list(texts.values())
    if not described["geometry"]:
        return pd.DataFrame(table)
    geometry = np.asarray(table.geometry.array)
    if described["geometry"].startswith("MultiPolygon"):
        geometry = as_multipolygons(geometry)
    # A .prj file loses the name and code of a CRS.
    return table.assign(geometry=gpd.array.GeometryArray(geometry)).set_crs(crs, allow_override=True)


def _typed(column: pd.Series, dtype: str) -> pd.Series:
    if dtype.startswith("datetime64"):
        return pd.to_datetime(column, utc=True, format="ISO8601").dt.as_unit("us")
    if dtype in ("str", "object", "string", "category"):
        return column.astype(object).where(column.notna(), None).astype(pd.Series([""]).dtype)
    try:
        return column.astype(dtype)
    except (TypeError, ValueError):  # edited since, so that it holds a null
        return column
