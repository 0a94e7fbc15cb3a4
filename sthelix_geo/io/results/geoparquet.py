"""Writing a result as one GeoParquet file a layer."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import need
from sthelix_geo.io.results.columns import UNKNOWN_GEOMETRY, fields_of, has_geometry
from sthelix_geo.io.results.filesets import put_set_in_place
from sthelix_geo.io.results.stored import MetaKey, layer_path

_GEOPARQUET_VERSION = "1.0.0"


def write_geoparquet(
    path: Path,
    folder: Path,
    layers: Mapping[str, pd.DataFrame],
    meta: dict[str, Any],
    before: Iterable[Mapping[str, pd.DataFrame]],
) -> list[Path]:
    """Write everything in ``folder``, a row group for each part, then move it into place."""
    parquet = need("pyarrow.parquet", "GeoParquet")
    draft = folder / path.name
    with ExitStack() as open_files:
        writers = {}
        for name, layer in layers.items():
            geometry_type = meta[MetaKey.LAYERS][name]["geometry"]
            schema = _to_arrow(layer).schema.with_metadata(_geo_metadata(layer, geometry_type))
            writer = parquet.ParquetWriter(layer_path(draft, name), schema)
            writers[name] = open_files.enter_context(writer)

        for part in chain(before, [layers]):
            for name, layer in part.items():
                writer = writers[name]
                writer.write_table(_to_arrow(layer).cast(writer.schema))
    return put_set_in_place(path, folder, meta)


def _to_arrow(layer: pd.DataFrame) -> Any:
    """The layer as an Arrow table, with its geometry as WKB."""
    arrow = need("pyarrow", "GeoParquet")
    columns = {}
    for field in fields_of(layer):
        column = layer[field]
        if column.dtype.kind == "O":
            texts = column.astype(object).map(str, na_action="ignore")
            columns[field] = arrow.array(texts.to_numpy(object), arrow.large_string(), from_pandas=True)
        else:
            columns[field] = arrow.array(column, from_pandas=True)
    if has_geometry(layer):
        wkb = shapely.to_wkb(np.asarray(layer.geometry.array), flavor="iso")
        columns["geometry"] = arrow.array(wkb, arrow.large_binary())
    return arrow.table(columns)


def _geo_metadata(layer: pd.DataFrame, geometry_type: str | None) -> dict[str, str]:
    """The metadata that makes a Parquet file GeoParquet. geopandas writes it only with a whole table at once."""
    if geometry_type is None:
        return {}
    column = {
        "encoding": "WKB",
        "geometry_types": _types_present(layer, geometry_type),
        "crs": layer.crs.to_json_dict() if layer.crs else None,
    }
    geo = {
        "version": _GEOPARQUET_VERSION,
        "primary_column": "geometry",
        "columns": {"geometry": column},
    }
    return {"geo": json.dumps(geo)}


def _types_present(layer: pd.DataFrame, geometry_type: str) -> list[str]:
    """The layer's own type and those of its rows. To GeoParquet an empty list means that they are unknown."""
    if geometry_type == UNKNOWN_GEOMETRY:
        return []
    dimension = " Z" if geometry_type.endswith("Z") else ""
    of_rows = {name + dimension for name in layer.geom_type.dropna().unique()}
    return sorted({geometry_type, *of_rows})
