"""The reader of KML and KMZ.

GDAL keeps the times of placemarks only in some builds, and those of a ``gx:Track`` in none, so it is not used here.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError, listed
from sthelix_geo.io.filenames import refuse_remote
from sthelix_geo.io.tables.featureset import Features, geometry_array, row_numbers
from sthelix_geo.options.inputs import TableOptions

_CONTAINERS = ("kml", "Document", "Folder")
_DAMAGE = (ElementTree.ParseError, zipfile.BadZipFile, zlib.error, OSError, ValueError, LookupError, RuntimeError)
_FOLDERS_LISTED = 20  # in a message
_MIN_RING_VERTICES = 3


class _Row(NamedTuple):
    fields: dict[str, Any]
    geometry: shapely.Geometry | None


def read_kml(path: Path, options: TableOptions) -> Features:
    """A row for each placemark, or for each fix of a track. The option ``layer`` names a folder."""
    refuse_remote(path, "KML")
    try:
        root = _parse(path)
        rows = list(_rows(root, {}))
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read as KML ({error}). Export it again.") from None
    is_only_a_link = not rows and root.find(".//NetworkLink") is not None
    if root.tag not in _CONTAINERS or is_only_a_link:
        raise InputError(f"{path} holds no KML features of its own. If it is a link, save what it shows as KML.")
    if options.layer is not None:
        rows = _in_folder(rows, options.layer, path)
    fields = pd.DataFrame([row.fields for row in rows], index=row_numbers(len(rows)), dtype=object)
    return Features(
        fields=fields.dropna(axis=1, how="all"),
        geometry=geometry_array([row.geometry for row in rows]),
        crs="EPSG:4326",
        dated={"timestamp"},
    )


def _parse(path: Path) -> Element:
    """The document, with the namespaces taken off its tags."""
    root = ElementTree.fromstring(_content(path).lstrip())  # nosec B314: expat bounds entities, and fetches none
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[-1]
    return root


def _content(path: Path) -> bytes:
    if path.suffix.lower() != ".kmz":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.lower().endswith(".kml"):
                return archive.read(name)
    return b""


def _in_folder(rows: list[_Row], folder: str, path: Path) -> list[_Row]:
    named = [row.fields["folder"] for row in rows if row.fields.get("folder")]
    if folder not in named:
        folders = listed(list(dict.fromkeys(named)), _FOLDERS_LISTED)
        raise InputError(f"{path} has no `layer` {folder}. Its folders are {folders or 'none'}.")
    return [row for row in rows if row.fields.get("folder") == folder]


def _text(element: Element, *paths: str) -> str | None:
    """The text at the first of the paths that has any."""
    for path in paths:
        text = (element.findtext(path) or "").strip()
        if text:
            return text
    return None


def _rows(element: Element, inherited: dict[str, Any]) -> Iterator[_Row]:
    """The rows in and below an element. A feature without a time has that of its folder."""
    time = _text(element, "TimeStamp/when", "TimeSpan/begin") or inherited.get("timestamp")
    if time and re.fullmatch(r"\d{4}", time):  # KML allows a year alone
        time = f"{time}-01-01"
    fields = inherited | {"timestamp": time}
    if element.tag == "Placemark":
        yield from _placemark_rows(element, fields)
    elif element.tag in _CONTAINERS:
        if element.tag == "Folder":
            fields["folder"] = _text(element, "name")
        for child in element:
            yield from _rows(child, fields)


def _placemark_rows(placemark: Element, inherited: dict[str, Any]) -> Iterator[_Row]:
    fields = inherited | {"Name": _text(placemark, "name"), "description": _text(placemark, "description")}
    for name, value in _extended_data(placemark).items():
        if name and not fields.get(name):
            fields[name] = value
    tracks = list(placemark.iter("Track"))
    if not tracks:
        yield _Row(fields, _geometry(placemark))
    for track in tracks:
        for when, coord in zip(track.iter("when"), track.iter("coord"), strict=True):
            yield _Row(fields | {"timestamp": when.text, "track": fields["Name"]}, _fix(coord))


def _extended_data(placemark: Element) -> dict[str | None, str | None]:
    items = [*placemark.iter("Data"), *placemark.iter("SimpleData")]
    return {item.get("name"): _text(item, "value", ".") for item in items}


def _fix(coord: Element) -> shapely.Point | None:
    """The place in a ``gx:coord``, which may be left empty."""
    xy = [float(number) for number in (coord.text or "").split()[:2]]
    return shapely.Point(xy) if len(xy) == 2 else None


def _coordinates(element: Element) -> np.ndarray:
    """The x and y of each tuple. Against the standard, some programs write spaces after the commas."""
    text = re.sub(r"\s*,\s*", ",", element.findtext("coordinates") or "")
    tuples = [item.split(",") for item in text.split()]
    return np.array([(x, y) for x, y, *_ in tuples], float).reshape(-1, 2)


def _geometry(placemark: Element) -> shapely.Geometry | None:
    """Its polygons, or else its lines, or else its points. A point beside a polygon only carries the label."""
    polygons = [_polygon(element) for element in placemark.iter("Polygon")]
    polygons = [polygon for polygon in polygons if polygon is not None]
    if polygons:
        return shapely.MultiPolygon(polygons)
    lines = [_coordinates(element) for element in placemark.iter("LineString")]
    lines = [line for line in lines if len(line) > 1]
    if lines:
        return shapely.MultiLineString(lines)
    points = [xy for element in placemark.iter("Point") for xy in _coordinates(element)]
    return shapely.MultiPoint(points) if points else None


def _polygon(element: Element) -> shapely.Polygon | None:
    outer = element.findall("outerBoundaryIs/LinearRing")
    inner = element.findall("innerBoundaryIs/LinearRing")
    rings = [_coordinates(ring) for ring in outer + inner]
    if not rings or len(rings[0]) < _MIN_RING_VERTICES:
        return None
    holes = [ring for ring in rings[1:] if len(ring) >= _MIN_RING_VERTICES]
    return shapely.Polygon(rings[0], holes)
