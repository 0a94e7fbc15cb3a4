"""KML and KMZ. GDAL keeps the times of placemarks only in some builds, and those of a ``gx:Track`` in none."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError, listed

_CONTAINERS = ("kml", "Document", "Folder")
_DAMAGE = (ElementTree.ParseError, zipfile.BadZipFile, zlib.error, OSError, ValueError, LookupError, RuntimeError)
Row = tuple[dict[str, Any], shapely.Geometry | None]


def read_kml(path: Path, folder: str | None) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each placemark, or for each fix of a track; of one ``folder``, if that is given."""
    try:
        root = ElementTree.fromstring(_content(path).lstrip())  # nosec B314: expat bounds entities, and fetches none
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        rows = list(_rows(root, {}))
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read as KML ({error}). Export it again.") from None
    if root.tag not in _CONTAINERS or (not rows and root.find(".//NetworkLink") is not None):
        raise InputError(f"{path} holds no KML features of its own. If it is a link, save what it shows as KML.")
    if folder is not None:
        folders = list(dict.fromkeys(filter(None, (fields.get("folder") for fields, _ in rows))))
        if folder not in folders:
            raise InputError(f"{path} has no `layer` {folder}. Its folders are {listed(folders, 20) or 'none'}.")
        rows = [row for row in rows if row[0].get("folder") == folder]
    fields = pd.DataFrame([row[0] for row in rows], index=pd.RangeIndex(1, len(rows) + 1), dtype=object)
    return fields.dropna(axis=1, how="all"), np.array([*(row[1] for row in rows), None], object)[:-1]


def _content(path: Path) -> bytes:
    if path.suffix.lower() != ".kmz":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return next((archive.read(name) for name in archive.namelist() if name.lower().endswith(".kml")), b"")


def _text(element: Element, *paths: str) -> str | None:
    return next(filter(None, ((element.findtext(path) or "").strip() for path in paths)), None)


def _rows(element: Element, inherited: dict[str, Any]) -> Iterator[Row]:
    """A feature without a time has that of its folder."""
    time = _text(element, "TimeStamp/when", "TimeSpan/begin") or inherited.get("timestamp")
    fields = inherited | {"timestamp": time and (f"{time}-01-01" if re.fullmatch(r"\d{4}", time) else time)}
    if element.tag in _CONTAINERS:
        named = {"folder": _text(element, "name")} if element.tag == "Folder" else {}
        for child in element:
            yield from _rows(child, fields | named)
    elif element.tag == "Placemark":
        fields |= {"Name": _text(element, "name"), "description": _text(element, "description")}
        data = {
            item.get("name"): _text(item, "value", ".") for tag in ("Data", "SimpleData") for item in element.iter(tag)
        }
        fields |= {name: value for name, value in data.items() if name and not fields.get(name)}
        if element.find(".//Track") is None:
            yield fields, _geometry(element)
        for track in element.iter("Track"):
            for when, place in zip(track.iter("when"), track.iter("coord"), strict=True):
                xy = [float(number) for number in (place.text or "").split()[:2]]
                yield fields | {"timestamp": when.text, "track": fields["Name"]}, shapely.Point(xy) if xy[1:] else None


def _coordinates(element: Element) -> np.ndarray:
    tuples = re.sub(r"\s*,\s*", ",", element.findtext("coordinates") or "").split()
    return np.array([(x, y) for x, y, *_ in (item.split(",") for item in tuples)], float).reshape(-1, 2)


def _geometry(placemark: Element) -> shapely.Geometry | None:
    """Its polygons if it has any, since a point beside them only carries the label."""
    polygons = []
    for polygon in placemark.iter("Polygon"):
        rings = [
            _coordinates(ring)
            for side in ("outer", "inner")
            for ring in polygon.findall(f"{side}BoundaryIs/LinearRing")
        ]
        if rings and len(rings[0]) > 2:
            polygons.append(shapely.Polygon(rings[0], [ring for ring in rings[1:] if len(ring) > 2]))
    if polygons:
        return shapely.MultiPolygon(polygons)
    if lines := [xy for line in placemark.iter("LineString") if len(xy := _coordinates(line)) > 1]:
        return shapely.MultiLineString(lines)
    points = [xy for point in placemark.iter("Point") for xy in _coordinates(point)]
    return shapely.MultiPoint(points) if points else None
