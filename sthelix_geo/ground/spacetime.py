"""Geometry whose Z is time. It is projected in 2-D and Z is attached last, since a datum shift reads Z as height."""

from collections.abc import Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo.ground import Ground


def default_z_per_s(ground: Ground, lon: np.ndarray, lat: np.ndarray, duration_s: float, margin_m: float = 0) -> float:
    """The Z of a second that stands a run about as tall as it is wide, to three figures."""
    if not len(lon) or duration_s <= 0:
        return 1.0
    every = max(1, len(lon) // 2000)
    places = ground.surface.places(lon[::every], lat[::every])
    farthest = places[np.argmax(np.linalg.norm(places - places[0], axis=1))]
    width = np.linalg.norm(places - farthest, axis=1).max() + 2 * margin_m
    return float(f"{width / duration_s:.3g}") if width > 1e-3 else 1.0


def points(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return shapely.points(np.column_stack([x, y, z]))


def lines(ground: Ground, x: np.ndarray, y: np.ndarray, z: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A valid LineStringZ for each group, in one piece across the seam. One that never moves ends a millimetre off."""
    if not len(x):
        return np.empty(0, object)
    counts = np.diff(offsets)
    vertices = np.column_stack([ground.unbroken(x, offsets), y, z])
    vertices = np.repeat(vertices, np.repeat(np.where(counts == 1, 2, 1), counts), axis=0)
    offsets = offsets_of(np.maximum(counts, 2))
    spans = np.maximum.reduceat(vertices[:, :2], offsets[:-1]) - np.minimum.reduceat(vertices[:, :2], offsets[:-1])
    still = spans.max(axis=1) * ground.unit_m < 1e-6
    vertices[offsets[1:][still] - 1, 0] += 1e-3 / ground.unit_m
    return shapely.linestrings(vertices, indices=owners(offsets))


def layer(columns: Mapping[str, Any], geometry: np.ndarray, ground: Ground) -> gpd.GeoDataFrame:
    """A GeoDataFrame of columns and geometries that are already in the ground's CRS."""
    return gpd.GeoDataFrame(dict(columns), geometry=gpd.array.GeometryArray(geometry, crs=ground.crs))
