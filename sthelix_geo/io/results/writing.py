"""Writing a result: named layers and a key-value table, as a GeoPackage, Shapefiles or GeoParquet."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sthelix_geo import __version__
from sthelix_geo.errors import OutputError, need
from sthelix_geo.io.results.atomic import refuse_loss, staging, whole_file
from sthelix_geo.io.results.columns import fields_of, geometry_type
from sthelix_geo.io.results.filesets import files_of
from sthelix_geo.io.results.geopackage import write_geopackage
from sthelix_geo.io.results.geoparquet import write_geoparquet
from sthelix_geo.io.results.locks import locked
from sthelix_geo.io.results.shapefile import write_shapefiles
from sthelix_geo.io.results.stored import FILE_SETS
from sthelix_geo.io.results.versions import format_version
from sthelix_geo.schema import ResultKind

__all__ = ["check_target", "locked", "whole_file", "write_layers"]

_WRITERS = {".gpkg": write_geopackage, ".shp": write_shapefiles, ".parquet": write_geoparquet}


def check_target(
    path: str | os.PathLike[str], *, overwrite: bool, inputs: Iterable[Path] = (), layers: Iterable[str] = ()
) -> None:
    """Refuse an output that cannot be written without loss. Call it before long work; writing checks again."""
    path = Path(path)
    if path.suffix.lower() not in _WRITERS:
        raise OutputError(f"The output {path} must end in {' or '.join(_WRITERS)}.")
    targets = files_of(path, list(layers)) if path.suffix.lower() in FILE_SETS else [path]
    if path.suffix.lower() == ".parquet":
        need("pyarrow", "GeoParquet")
    refuse_loss(targets, overwrite=overwrite, inputs=inputs)


def write_layers(
    path: str | os.PathLike[str],
    layers: Mapping[str, pd.DataFrame],
    *,
    kind: ResultKind,
    meta: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    before: Iterable[Mapping[str, pd.DataFrame]] = (),
) -> list[Path]:
    """Write a result whole or not at all, and return its files.

    ``kind`` says what `read_layers` will take it for, and ``meta`` holds anything that JSON can.
    ``before`` gives earlier rows of the same layers, a part at a time.
    """
    given, types = Path(path), kind.geometry_types
    check_target(given, overwrite=overwrite, inputs=inputs, layers=layers)
    described = {
        name: {
            "geometry": geometry_type(layer, types.get(name)),
            "fields": {field: str(layer[field].dtype) for field in fields_of(layer)},
        }
        for name, layer in layers.items()
    }
    crs = next((layer.crs for name, layer in layers.items() if described[name]["geometry"]), None)
    table = {"format_version": format_version(), "kind": kind.name, "written_by": f"sthelix_geo {__version__}"}
    table |= {"crs": crs and crs.to_wkt(), "layers": described, **(meta or {})}
    real = given.resolve()
    with staging(real) as folder:
        check_target(real, overwrite=overwrite, inputs=inputs, layers=layers)  # another run may have been here first
        return [
            given.with_name(file.name)
            for file in _WRITERS[given.suffix.lower()](real, folder, layers, types, table, before)
        ]
