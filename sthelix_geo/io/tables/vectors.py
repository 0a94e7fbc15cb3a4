"""The features of one vector file, through pyogrio or fiona."""

import json
import re
import warnings
import zipfile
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
from sthelix_geo.io.results.stored import META_TABLE, part_cut_short
from sthelix_geo.io.sources import TEXT_TABLES, gdal_name, is_remote, local_file, suffix_of
from sthelix_geo.io.tables.delimited import read_delimited
from sthelix_geo.options.inputs import TableOptions

_JSON = (".geojson", ".json", ".geojsonl")
_ZIPPED = re.compile(r"(?i)(?!__MACOSX/).*\.(shp|gpkg|geojson|fgb|gml|tab|gdb(?=/))")
_HARMLESS = r"Several features with id|Measured \(M\) geometry|Non closed ring|Non-conformant content|.*DATE_AS_STRING"
_CLOSE_OPEN_RINGS = "ignore" if shapely.__version__.startswith("2.0") else "fix"  # QGIS may have an older one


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
    cells = {name: [feature.properties[name] for feature in features] for name in types}
    whole = {name for name, kind in types.items() if kind.startswith("int") and None in cells[name]}
    columns = {name: pd.array(values, "Int64") if name in whole else values for name, values in cells.items()}
    fields = pd.DataFrame(columns, index=pd.RangeIndex(len(features)))
    shapes = [shapely.geometry.shape(feature.geometry) if feature.geometry else None for feature in features]
    dated = {name for name, kind in types.items() if kind.startswith("date")}
    geometry = None if collection.schema["geometry"] == "None" else np.array([*shapes, None], object)[:-1]
    return Features(fields.set_axis(pd.RangeIndex(1, len(fields) + 1)), geometry, collection.crs_wkt, dated)


def read_features(path: Path, options: TableOptions) -> list[Features]:
    """The features of a file: one set, or one for each data set in a ZIP file."""
    suffix = suffix_of(path)
    if suffix in TEXT_TABLES:
        return [Features(read_delimited(local_file(path, "a text table"), options.encoding))]
    if suffix in (".kml", ".kmz"):
        from sthelix_geo.io.tables.kml import read_kml

        return [Features(*read_kml(local_file(path, "KML"), options.layer), "EPSG:4326", {"timestamp"})]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _HARMLESS)
            if suffix in (".parquet", ".geoparquet", ".feather"):
                return [from_frame(_arrow_table(local_file(path, "Parquet")))]
            if suffix == ".shp" and (part := part_cut_short(path)):
                raise InputError(f"{path} is cut short in its {part.suffix} file. Copy or download it again.")
            name, layer = _data_set(path, options.layer)
            # GDAL's own reading of dates in JSON guesses the order of 20/03/21, and stops at the millisecond.
            how = {"DATE_AS_STRING": "YES"} if suffix_of(Path(name)) in _JSON else {}
            how |= {"encoding": options.encoding} if options.encoding and name.lower().endswith(".shp") else {}
            read = _with_fiona if options.engine == "fiona" else _with_pyogrio
            features = read(name, _layer(name, path, layer), how)
    except SthelixError:
        raise
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8. Save it so, or give a Shapefile's `encoding`.") from None
    except (RuntimeError, ValueError, OSError, zipfile.BadZipFile, shapely.errors.ShapelyError) as error:
        cause = str(error).partition("; It might help")[0].rstrip(".")  # GDAL's advice is for its own programs
        raise InputError(f"{path} cannot be read as vector data: {cause}. Check that it opens in QGIS.") from None
    if "DATE_AS_STRING" in how:
        if path.suffix.lower() in (".geojson", ".json") and not is_remote(path):
            _refuse_if_misread(path, features)
        features.dated = {name for name, column in features.fields.items() if _holds_iso_times(column)}
    return [features]


def _refuse_if_misread(path: Path, features: Features) -> None:
    """GDAL passes over a GeoJSON feature whose type is misspelt, and over coordinates that are text."""
    with path.open("rb") as file:
        mentions = sum(chunk.count(b'"geometry"') for chunk in iter(lambda: file.read(1 << 22), b""))
    shapeless = features.geometry is None or shapely.is_missing(features.geometry).all()
    if mentions <= len(features.fields) and not shapeless:
        return
    try:
        written = [dict(item) for item in json.loads(path.read_bytes())["features"]]
    except (ValueError, KeyError, TypeError):  # another of the kinds of JSON that GDAL reads
        return
    if len(written) > len(features.fields):
        number, item = next(((i, item) for i, item in enumerate(written, 1) if item.get("type") != "Feature"), (0, {}))
        raise InputError(
            f"{path}, feature {number}: its type is {item.get('type')!r}, and must be Feature. Correct it."
        )
    if shapeless and any(item.get("geometry") for item in written):
        raise InputError(f"{path} has no geometry that can be read. Write coordinates as numbers, without quotes.")


def _holds_iso_times(column: pd.Series) -> bool:
    form = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-][\d:]+)?)?")
    return column.dtype.kind == "O" and all(isinstance(cell, str) and form.fullmatch(cell) for cell in column.dropna())


def _arrow_table(path: Path) -> pd.DataFrame:
    import geopandas as gpd

    need("pyarrow", f"Reading {path.name}")
    if path.suffix.lower() == ".feather":
        return gpd.read_feather(path)
    shaped = b"geo" in (need("pyarrow.parquet", "Parquet").read_schema(path).metadata or {})
    return gpd.read_parquet(path) if shaped else pd.read_parquet(path)


def _data_set(path: Path, layer: str | None) -> tuple[str, str | None]:
    """What GDAL is to open, and the layer still to choose there. By itself it looks only at the top of a ZIP file."""
    if suffix_of(path) != ".zip":
        return gdal_name(path), layer
    inside = f"/vsizip/{{{gdal_name(path)}}}"
    if is_remote(path):
        return inside, layer
    with zipfile.ZipFile(path) as archive:
        found = {
            match[0] for name in archive.namelist() if (match := _ZIPPED.match(name)) and name[match.end() :][:1] in "/"
        }
    members = {Path(member).stem: f"{inside}/{member}" for member in sorted(found)}
    if len(members) < len(found):
        members = {member: f"{inside}/{member}" for member in sorted(found)}
    if len(members) == 1:
        return next(iter(members.values())), layer
    if layer in members:
        return members[layer], None
    if not members:
        raise InputError(f"{path} holds no Shapefile or other vector file. Unpack it, and name the files.")
    raise InputError(f"{path} holds {listed(list(members), 20)}. Give one as `layer`.", asks=("layer", list(members)))


def _layer(name: str, path: Path, wanted: str | None) -> str | None:
    suffix = suffix_of(Path(name))
    if suffix in (".shp", ".fgb", *_JSON) and wanted is None:  # listing would parse the file once more
        return None
    kinds = dict(pyogrio.list_layers(name))
    if wanted is not None:
        if wanted not in kinds:
            raise InputError(f"{path} has no `layer` {wanted}. It has {listed(list(kinds), 20)}.")
        return wanted
    if suffix == ".gpx":
        layers = ("track_points", "route_points", "waypoints")
        return next((n for n in layers if len(pyogrio.raw.read(name, layer=n, max_features=1)[2])), layers[0])
    names = [name for name, kind in kinds.items() if kind] or list(kinds)
    if len(names) != 1:
        ours = META_TABLE in kinds and "outlines" in kinds
        hint = " It is a result of sthelix_geo, whose outlines are in the layer outlines." * ours
        asks = "layer", sorted(names, key=lambda name: ours and name != "outlines")
        raise InputError(f"{path} has {len(names)} layers: {listed(names, 20)}. Give `layer`.{hint}", asks=asks)
    return str(names[0])


def _with_pyogrio(name: str, layer: str | None, how: dict[str, Any]) -> Features:
    # Times come as text, which keeps their offsets.
    meta, _, wkb, columns = pyogrio.raw.read(name, layer=layer, force_2d=True, datetime_as_string=True, **how)
    rows = pd.RangeIndex(1, len(wkb if wkb is not None else columns[0] if len(columns) else ()) + 1)
    fields = pd.DataFrame(dict(zip(meta["fields"], columns, strict=True)), index=rows)
    types = dict(zip(meta["fields"], meta["dtypes"], strict=True))
    for key in (key for key, dtype in types.items() if dtype == "int64" and fields[key].dtype.kind == "f"):
        if fields[key].abs().max() >= 2**53:  # beside a null they come as floats, in which two ids would be one
            only = {
                "columns": [key],
                "where": '"{}" IS NOT NULL'.format(key.replace('"', '""')),
                "read_geometry": False,
            }
            exact = pyogrio.raw.read(name, layer=layer, **only, **how)[3][0]
            fields[key] = pd.Series(exact, rows[fields[key].notna()], "Int64")
    dated = {key for key, dtype in types.items() if dtype.startswith("datetime")}
    geometry = None if wkb is None else shapely.from_wkb(wkb, on_invalid=_CLOSE_OPEN_RINGS)
    return Features(fields, geometry, meta["crs"], dated)


def _with_fiona(name: str, layer: str | None, how: dict[str, Any]) -> Features:
    fiona = need("fiona", "`engine` fiona")
    try:
        with fiona.open(name, layer=layer, allow_unsupported_drivers=True, **how) as collection:
            return from_collection(collection)
    except fiona.errors.FionaError as error:
        raise OSError(error.__cause__ or error) from None
