"""Readers of the vector formats that GDAL opens, also from inside a ZIP file."""

import json
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyogrio
import pyogrio.raw
import shapely

from sthelix_geo.errors import InputError, listed
from sthelix_geo.io.filenames import gdal_name, is_remote
from sthelix_geo.io.results.stored import META_TABLE, part_cut_short
from sthelix_geo.io.tables.engines import read_layer
from sthelix_geo.io.tables.featureset import Features, reading_vector_file
from sthelix_geo.options.inputs import TableOptions

_LAYERS_LISTED = 20  # in a message
_SCAN_BYTES = 1 << 22  # read at a time, so that a large file is never in memory whole
_GPX_POINT_LAYERS = ("track_points", "route_points", "waypoints")  # in order of preference
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-][\d:]+)?)?")


@dataclass(frozen=True)
class _DataSet:
    """What GDAL is to open."""

    path: Path
    """The file that the user named."""
    name: str
    """What GDAL calls that file, or a member of it."""
    layer: str | None
    """The layer that the user asked for."""

    @classmethod
    def of_file(cls, path: Path, options: TableOptions) -> "_DataSet":
        return cls(path, gdal_name(path), options.layer)


def read_layered(path: Path, options: TableOptions) -> Features:
    """Read any format that may have several layers."""
    with reading_vector_file(path):
        return _from_layers(_DataSet.of_file(path, options), options)


def read_flatgeobuf(path: Path, options: TableOptions) -> Features:
    with reading_vector_file(path):
        return _from_only_layer(_DataSet.of_file(path, options), options)


def read_shapefile(path: Path, options: TableOptions) -> Features:
    with reading_vector_file(path):
        damaged = part_cut_short(path)
    if damaged:
        raise InputError(f"{path} is cut short in its {damaged.suffix} file. Copy or download it again.")
    return _from_shapefile(_DataSet.of_file(path, options), options)


def read_geojson(path: Path, options: TableOptions) -> Features:
    with reading_vector_file(path):
        features = _from_geojson(_DataSet.of_file(path, options), options)
    is_plain_document = path.suffix.lower() in (".geojson", ".json") and not is_remote(path)
    if is_plain_document:
        _refuse_if_misread(path, features)
    return features


def read_gpx(path: Path, options: TableOptions) -> Features:
    """Unless a layer is asked for, read the points of the tracks, or else of the routes, or else the waypoints."""
    if options.layer is not None:
        return read_layered(path, options)
    with reading_vector_file(path):
        name = gdal_name(path)
        filled = (layer for layer in _GPX_POINT_LAYERS if _has_features(name, layer))
        return read_layer(options.engine, name, next(filled, _GPX_POINT_LAYERS[0]))


def read_zip(path: Path, options: TableOptions) -> Features:
    with reading_vector_file(path):
        data_set = _data_set_in_zip(path, options.layer)
        read = _READER_OF_MEMBER.get(Path(data_set.name).suffix.lower(), _from_layers)
        if read is not _from_shapefile:
            options.refuse_chosen(["encoding"], f"{path.name}, in which no Shapefile is chosen")
        return read(data_set, options)


def _from_layers(data_set: _DataSet, options: TableOptions) -> Features:
    return read_layer(options.engine, data_set.name, _choose_layer(data_set))


def _from_only_layer(data_set: _DataSet, options: TableOptions, **open_options: Any) -> Features:
    """Layers are listed only to check one that was asked for, since listing may parse the file once more."""
    layer = None if data_set.layer is None else _choose_layer(data_set)
    return read_layer(options.engine, data_set.name, layer, **open_options)


def _from_shapefile(data_set: _DataSet, options: TableOptions) -> Features:
    open_options = {"encoding": options.encoding} if options.encoding else {}
    with reading_vector_file(data_set.path, takes_encoding=True):
        return _from_only_layer(data_set, options, **open_options)


def _from_geojson(data_set: _DataSet, options: TableOptions) -> Features:
    # GDAL's own reading of dates in JSON guesses the order of 20/03/21, and stops at the millisecond.
    features = _from_only_layer(data_set, options, DATE_AS_STRING="YES")
    features.dated = {name for name, column in features.fields.items() if _holds_iso_times(column)}
    return features


_READER_OF_MEMBER: dict[str, Callable[[_DataSet, TableOptions], Features]] = {
    ".shp": _from_shapefile,
    ".gpkg": _from_layers,
    ".geojson": _from_geojson,
    ".fgb": _from_only_layer,
    ".gml": _from_layers,
    ".tab": _from_layers,
}
# A member with one of those endings, or a file geodatabase, which is a folder. macOS adds copies that hold no data.
_MEMBER_ENDINGS = "|".join(re.escape(ending) for ending in _READER_OF_MEMBER)
_ZIPPED_DATA_SET = re.compile(rf"(?i)(?!__MACOSX/).*({_MEMBER_ENDINGS}|\.gdb(?=/))")


def _data_set_in_zip(path: Path, layer: str | None) -> _DataSet:
    """By itself GDAL looks only at the top of a ZIP file. ``layer`` chooses among several data sets, or within one."""
    archive = f"/vsizip/{{{gdal_name(path)}}}"
    if is_remote(path):
        return _DataSet(path, archive, layer)
    members = _members_by_name(path)
    if not members:
        raise InputError(f"{path} holds no Shapefile or other vector file. Unpack it, and name the files.")
    names = list(members)
    if len(names) == 1:
        return _DataSet(path, f"{archive}/{members[names[0]]}", layer)
    if layer in members:
        return _DataSet(path, f"{archive}/{members[layer]}", None)
    raise InputError(f"{path} holds {listed(names, _LAYERS_LISTED)}. Give one as `layer`.", asks=("layer", names))


def _members_by_name(path: Path) -> dict[str, str]:
    """The data sets in a ZIP file, by their names without folder or ending; by their whole paths if names repeat."""
    with zipfile.ZipFile(path) as archive:
        entries = archive.namelist()
    found = set()
    for entry in entries:
        match = _ZIPPED_DATA_SET.match(entry)
        if match and (entry == match[0] or entry.startswith(f"{match[0]}/")):
            found.add(match[0])
    members = sorted(found)
    by_stem = {Path(member).stem: member for member in members}
    return by_stem if len(by_stem) == len(members) else {member: member for member in members}


def _choose_layer(data_set: _DataSet) -> str:
    """The layer that was asked for, or else the only one. Tables without geometry count only if all are such."""
    geometry_types = dict(pyogrio.list_layers(data_set.name))
    if data_set.layer is not None:
        if data_set.layer not in geometry_types:
            names = listed(list(geometry_types), _LAYERS_LISTED)
            raise InputError(f"{data_set.path} has no `layer` {data_set.layer}. It has {names}.")
        return data_set.layer
    spatial = [name for name, geometry_type in geometry_types.items() if geometry_type]
    candidates = spatial or list(geometry_types)
    if len(candidates) == 1:
        return str(candidates[0])
    message = f"{data_set.path} has {len(candidates)} layers: {listed(candidates, _LAYERS_LISTED)}. Give `layer`."
    if META_TABLE in geometry_types and "outlines" in geometry_types:
        message += " It is a result of sthelix_geo, whose outlines are in the layer outlines."
        candidates.sort(key=lambda name: name != "outlines")
    raise InputError(message, asks=("layer", candidates))


def _has_features(name: str, layer: str) -> bool:
    _, _, wkb, _ = pyogrio.raw.read(name, layer=layer, max_features=1)
    return len(wkb) > 0


def _holds_iso_times(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    return all(isinstance(cell, str) and _ISO_TIME.fullmatch(cell) for cell in column.dropna())


def _refuse_if_misread(path: Path, features: Features) -> None:
    """GDAL passes over a GeoJSON feature whose type is misspelt, and over coordinates that are text."""
    has_no_shapes = features.geometry is None or shapely.is_missing(features.geometry).all()
    may_lack_features = _count_in_file(path, b'"geometry"') > len(features.fields)
    if not (has_no_shapes or may_lack_features):
        return
    try:
        written = [dict(feature) for feature in json.loads(path.read_bytes())["features"]]
    except (ValueError, KeyError, TypeError):  # another of the kinds of JSON that GDAL reads
        return
    if len(written) > len(features.fields):
        number, stated_type = _first_wrong_type(written)
        raise InputError(f"{path}, feature {number}: its type is {stated_type!r}, and must be Feature. Correct it.")
    if has_no_shapes and any(feature.get("geometry") for feature in written):
        raise InputError(f"{path} has no geometry that can be read. Write coordinates as numbers, without quotes.")


def _first_wrong_type(features: list[dict[str, Any]]) -> tuple[int, Any]:
    """The number and type of the first item that is no Feature, or 0 and None."""
    for number, feature in enumerate(features, 1):
        if feature.get("type") != "Feature":
            return number, feature.get("type")
    return 0, None


def _count_in_file(path: Path, word: bytes) -> int:
    """Roughly how often a word occurs: one that lies across two chunks is missed."""
    count = 0
    with path.open("rb") as file:
        while chunk := file.read(_SCAN_BYTES):
            count += chunk.count(word)
    return count
