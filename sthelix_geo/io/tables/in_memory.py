"""Readers of tables that are already in memory: DataFrames, and open fiona collections."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError
from sthelix_geo.io.tables.featureset import Features, geometry_array, row_numbers
from sthelix_geo.options.inputs import TableOptions


def read_dataframe(frame: pd.DataFrame, options: TableOptions) -> Features:
    """The features of a DataFrame or GeoDataFrame, which is left as it is."""
    geometry_columns = [name for name, dtype in frame.dtypes.items() if dtype.name == "geometry"]
    fields = pd.DataFrame(frame.drop(columns=geometry_columns))
    if isinstance(frame.index, pd.DatetimeIndex) or any(frame.index.names):
        fields = _with_index_as_columns(fields)
    fields = fields.set_axis(row_numbers(len(fields))).rename(columns=str)
    if fields.columns.has_duplicates:
        repeated = fields.columns[fields.columns.duplicated()]
        raise InputError(f"The table has two columns called {repeated[0]}. Rename one.")
    if getattr(frame, "active_geometry_name", None) not in geometry_columns:
        return Features(fields)
    return Features(fields, np.asarray(frame.geometry.array), frame.crs)


def _with_index_as_columns(fields: pd.DataFrame) -> pd.DataFrame:
    """An index of times without a name becomes the column ``time``. A column hides a level of the same name."""
    levels = fields.index.to_frame(index=False).rename(columns={0: "time"})
    levels = levels.drop(columns=fields.columns, errors="ignore")
    return pd.concat([levels, fields.reset_index(drop=True)], axis=1)


def read_collection(collection: Any, options: TableOptions) -> Features:
    """The features of a fiona collection that the user opened."""
    if collection.closed:
        raise InputError("The fiona collection is closed. Pass it inside its with block, or give its path.")
    return replace(collection_features(collection), name=str(collection.name), file=Path(collection.path))


def collection_features(collection: Any) -> Features:
    """The features of any open fiona collection."""
    features = list(collection)
    field_types = collection.schema["properties"]
    columns = {}
    for name, field_type in field_types.items():
        values = [feature.properties[name] for feature in features]
        # pandas would hold integers beside a null as floats, in which two long ids can become one.
        is_nullable_integer = field_type.startswith("int") and None in values
        columns[name] = pd.array(values, "Int64") if is_nullable_integer else values
    fields = pd.DataFrame(columns, index=row_numbers(len(features)))
    dated = {name for name, field_type in field_types.items() if field_type.startswith("date")}
    geometry = None
    if collection.schema["geometry"] != "None":
        geometry = geometry_array([_shape_of(feature) for feature in features])
    return Features(fields, geometry, collection.crs_wkt, dated)


def _shape_of(feature: Any) -> shapely.Geometry | None:
    return shapely.geometry.shape(feature.geometry) if feature.geometry else None
