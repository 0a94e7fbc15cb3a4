"""Readers of the formats that need pyarrow: Parquet, GeoParquet and Feather."""

from pathlib import Path

import geopandas as gpd
import pandas as pd

from sthelix_geo.errors import need
from sthelix_geo.io.filenames import refuse_remote
from sthelix_geo.io.tables.featureset import Features, reading_vector_file
from sthelix_geo.io.tables.in_memory import read_dataframe
from sthelix_geo.options.inputs import TableOptions

_GEOPARQUET_KEY = b"geo"  # in the metadata of a Parquet file that has geometry


def read_parquet(path: Path, options: TableOptions) -> Features:
    _refuse_if_unreadable_here(path)
    with reading_vector_file(path):
        metadata = need("pyarrow.parquet", "Parquet").read_schema(path).metadata or {}
        frame = gpd.read_parquet(path) if _GEOPARQUET_KEY in metadata else pd.read_parquet(path)
        return read_dataframe(frame, options)


def read_feather(path: Path, options: TableOptions) -> Features:
    _refuse_if_unreadable_here(path)
    with reading_vector_file(path):
        return read_dataframe(gpd.read_feather(path), options)


def _refuse_if_unreadable_here(path: Path) -> None:
    refuse_remote(path, "Parquet")
    need("pyarrow", f"Reading {path.name}")
