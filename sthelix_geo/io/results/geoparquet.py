"""A result as one GeoParquet file a layer."""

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
from sthelix_geo.io.results.columns import fields_of
from sthelix_geo.io.results.filesets import put_set_in_place
from sthelix_geo.io.results.stored import layer_path


def write_geoparquet(
    path: Path,
    folder: Path,
    layers: Mapping[str, pd.DataFrame],
    types: Mapping[str, str],
    meta: dict[str, Any],
    before: Iterable[Mapping[str, pd.DataFrame]],
) -> list[Path]:
    """Write everything in ``folder``, a row group for each part, then move it into place."""
    parquet = need("pyarrow.parquet", "GeoParquet")
    with ExitStack() as stack:
        writers = {}
        for name, layer in layers.items():
            schema = _arrow(layer).schema.with_metadata(_geo(layer, meta["layers"][name]["geometry"]))
            writers[name] = stack.enter_context(parquet.ParquetWriter(layer_path(folder / path.name, name), schema))
        for part in chain(before, [layers]):
            for name, layer in part.items():
                writers[name].write_table(_arrow(layer).cast(writers[name].schema))
    return put_set_in_place(path, folder, meta)


def _arrow(layer: pd.DataFrame) -> Any:
    arrow, columns = need("pyarrow", "GeoParquet"), {}
    for name in fields_of(layer):
        if layer[name].dtype.kind == "O":
            text = layer[name].astype(object).map(str, na_action="ignore").to_numpy(object)
            columns[name] = arrow.array(text, arrow.large_string(), from_pandas=True)
        else:
            columns[name] = arrow.array(layer[name], from_pandas=True)
    if len(columns) < layer.shape[1]:
        columns["geometry"] = arrow.array(
            shapely.to_wkb(np.asarray(layer.geometry.array), flavor="iso"), arrow.large_binary()
        )
    return arrow.table(columns)


def _geo(layer: pd.DataFrame, kind: str | None) -> dict[str, str]:
    """The metadata that makes a Parquet file GeoParquet. geopandas writes it only with a whole table at once."""
    if kind is None:
        return {}
    present = {name + " Z" * kind.endswith("Z") for name in layer.geom_type.dropna().unique()}
    column = {
        "encoding": "WKB",
        "geometry_types": [] if kind == "Unknown" else sorted({kind, *present}),
        "crs": layer.crs and layer.crs.to_json_dict(),
    }
    return {"geo": json.dumps({"version": "1.0.0", "primary_column": "geometry", "columns": {"geometry": column}})}
