"""The features of one vector file, through pyogrio or fiona."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
import pyogrio.errors
import pyogrio.raw
import shapely

from sthelix_geo.errors import InputError, SthelixError, listed, need
from sthelix_geo.read.delimited import read_delimited
from sthelix_geo.read.sources import TEXT_TABLES
from sthelix_geo.stored import META_TABLE

_KML_FURNITURE = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon", "end"]
_CLOSE_OPEN_RINGS = "ignore" if shapely.__version__.startswith("2.0") else "fix"


@dataclass
class Features:
    """Attributes indexed by row number, geometries or None, the CRS found, and the fields typed as dates."""

    fields: pd.DataFrame
    geometry: np.ndarray | None = None
    crs: Any = None
    dated: set[str] = field(default_factory=set)


def from_frame(frame: pd.DataFrame) -> Features:
    """The features of a DataFrame or GeoDataFrame, which is left as it is."""
    name = getattr(frame, "active_geometry_name", None)
    shaped = [column for column, dtype in frame.dtypes.items() if dtype.name == "geometry"]
    fields = pd.DataFrame(frame.drop(columns=shaped))
    if isinstance(frame.index, pd.DatetimeIndex) or any(frame.index.names):
        levels = fields.index.to_frame(index=False).rename(columns={0: "time"})
        fields = pd.concat(
            [levels.drop(columns=fields.columns, errors="ignore"), fields.reset_index(drop=True)], axis=1
        )
    fields = fields.set_axis(pd.RangeIndex(1, len(fields) + 1)).rename(columns=str)
    if fields.columns.has_duplicates:
        raise InputError(
            f"The table has two columns called {fields.columns[fields.columns.duplicated()][0]}. Rename one."
        )
    return Features(fields, np.asarray(frame.geometry.array), frame.crs) if name in shaped else Features(fields)


def from_collection(collection: Any) -> Features:
    """The features of an open fiona collection."""
    features, types = list(collection), collection.schema["properties"]
    fields = pd.DataFrame([dict(feature.properties) for feature in features], columns=list(types))
    shapes = [shapely.geometry.shape(feature.geometry) if feature.geometry else None for feature in features]
    dated = {name for name, kind in types.items() if kind.startswith("date")}
    geometry = None if collection.schema["geometry"] == "None" else np.array([*shapes, None], object)[:-1]
    return Features(fields.set_axis(pd.RangeIndex(1, len(fields) + 1)), geometry, collection.crs_wkt, dated)


def read_features(path: Path, layer: str | None, engine: str) -> list[Features]:
    """The features of a file: one set, or one for each folder of a KML file."""
    suffix = path.suffix.lower()
    if suffix in TEXT_TABLES:
        return [Features(read_delimited(path))]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Several features with id|Measured \\(M\\) geometry|Non closed ring")
            if suffix in (".parquet", ".geoparquet", ".feather"):
                need("pyarrow", f"Reading {path.name}")
                import geopandas as gpd

                return [from_frame((gpd.read_feather if suffix == ".feather" else gpd.read_parquet)(path))]
            read = _with_fiona if engine == "fiona" else _with_pyogrio
            parts = [read(path, name) for name in _layers(path, layer)]
    except SthelixError:
        raise
    except (RuntimeError, ValueError, OSError, shapely.errors.ShapelyError) as error:
        raise InputError(f"{path} cannot be read as vector data: {error}") from None
    for part in parts if suffix in (".kml", ".kmz") else ():
        part.fields = part.fields.drop(columns=_KML_FURNITURE, errors="ignore")
        if {"timestamp", "begin"} <= set(part.fields):  # a placemark has a time stamp or a time span
            part.fields["timestamp"] = part.fields["timestamp"].where(
                part.fields["timestamp"].notna(), part.fields.pop("begin")
            )
    return parts


def _layers(path: Path, wanted: str | None) -> list[str | None]:
    suffix = path.suffix.lower()
    if suffix in (".shp", ".geojson", ".json", ".fgb") and wanted is None:  # listing would parse the file once more
        return [None]
    kinds = dict(pyogrio.list_layers(path))
    if wanted is not None:
        if wanted not in kinds:
            raise InputError(f"{path} has no `layer` {wanted}. It has {listed(list(kinds), 20)}.")
        return [wanted]
    if suffix == ".gpx":
        return ["track_points"]
    if suffix in (".kml", ".kmz") and kinds:
        return list(kinds)
    names = [name for name, kind in kinds.items() if kind] or list(kinds)
    if len(names) != 1:
        ours = (
            " It is a result of sthelix_geo, whose outlines are in the layer outlines." if META_TABLE in kinds else ""
        )
        raise InputError(
            f"{path} has {len(names)} layers: {listed(names, 20)}. Give `layer`.{ours}", asks=("layer", names)
        )
    return [names[0]]


def _with_pyogrio(path: Path, layer: str | None) -> Features:
    # Times come as text, which keeps their offsets.
    meta, _, wkb, columns = pyogrio.raw.read(path, layer=layer, force_2d=True, datetime_as_string=True)
    rows = pd.RangeIndex(1, len(wkb if wkb is not None else columns[0] if len(columns) else ()) + 1)
    fields = pd.DataFrame(dict(zip(meta["fields"], columns, strict=True)), index=rows)
    dated = {name for name, dtype in zip(meta["fields"], meta["dtypes"], strict=True) if dtype.startswith("datetime")}
    geometry = None if wkb is None else shapely.from_wkb(wkb, on_invalid=_CLOSE_OPEN_RINGS)
    return Features(fields, geometry, meta["crs"], dated)


def _with_fiona(path: Path, layer: str | None) -> Features:
    fiona = need("fiona", "`engine` fiona")
    name = f"zip://{path}" if path.suffix.lower() == ".zip" else path
    with fiona.open(name, layer=layer, allow_unsupported_drivers=True) as collection:
        return from_collection(collection)
