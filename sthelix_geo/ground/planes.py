"""Polygons moved between a CRS and equal-area planes, in metres east and north of a point."""

from collections.abc import Callable

import numpy as np
import shapely

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import mend

FARTHEST_M = 9_000_000.0
"""Past this distance from its centre a plane is too distorted to work in."""

_FLAT = Ground("local")


def valid(polygons: np.ndarray) -> np.ndarray:
    """Valid MultiPolygons in a plane, or None where there is no area."""
    return mend(polygons, _FLAT)[0]


def moved(polygons: np.ndarray, move: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Copies whose vertices are ``move(vertices, offsets)``."""
    offsets = offsets_of(shapely.get_num_coordinates(polygons))
    return shapely.transform(polygons, lambda xy: move(xy, offsets))


def to_planes(
    polygons: np.ndarray, lon: np.ndarray, lat: np.ndarray, ground: Ground, turn: float | np.ndarray = 0
) -> np.ndarray:
    """Each polygon about its own point, turned ``turn`` degrees anticlockwise. Long edges keep their course."""
    surface = ground.surface

    def project(xy: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        places = surface.places(*ground.lonlat(*xy.T))
        return _turned(surface.to_planes(places, offsets, surface.planes(lon, lat)), offsets, turn)

    if not ground.local:
        polygons = shapely.segmentize(polygons, ground.straight_step(diagonals(polygons)))
    return valid(moved(polygons, project))


def from_planes(
    polygons: np.ndarray,
    lon: np.ndarray,
    lat: np.ndarray,
    near_x: np.ndarray,
    ground: Ground,
    turn: float | np.ndarray = 0,
) -> np.ndarray:
    """Undo `to_planes`. The results are valid, and in one piece on the side of the seam nearest to ``near_x``."""
    surface = ground.surface

    def unproject(xy: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        x, y = ground.xy(*surface.from_planes(_turned(xy, offsets, -turn), offsets, surface.planes(lon, lat)))
        if ground.period:
            x = ground.near(x, ground.near(ground.xy(lon, lat)[0], near_x)[owners(offsets)])
        return np.column_stack([x, y])

    if not ground.local:
        polygons = shapely.segmentize(
            polygons, ground.unit_m * ground.straight_step(diagonals(polygons) / ground.unit_m)
        )
    return mend(moved(polygons, unproject), ground)[0]


def vertices_from_planes(
    points: np.ndarray, offsets: np.ndarray, lon: np.ndarray, lat: np.ndarray, near_x: np.ndarray, ground: Ground
) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of groups of points, each given in the plane about its own ``lon`` and ``lat``.

    Each group is in one piece, on the side of the seam nearest to its ``near_x``.
    """
    surface = ground.surface
    x, y = ground.xy(*surface.from_planes(points, offsets, surface.planes(lon, lat)))
    if ground.has_seam:
        origin_x = ground.near(ground.xy(lon, lat)[0], near_x)
        x = ground.near(x, origin_x[owners(offsets)])
    return x, y


def diagonals(polygons: np.ndarray) -> np.ndarray:
    west, south, east, north = shapely.bounds(polygons).T
    return np.nan_to_num(np.hypot(east - west, north - south))


def reach(polygons: np.ndarray) -> np.ndarray:
    """How far east, west, north or south of the origin each polygon goes."""
    return np.abs(shapely.bounds(polygons)).max(axis=1)


def middle_x(shapes: np.ndarray) -> np.ndarray:
    return shapely.bounds(shapes)[:, ::2].mean(axis=1)


def stretched(polygons: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each polygon scaled from the origin by its row of factors, which hold at the middle of each sector."""
    count = factors.shape[1]

    def stretch(xy: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        position, row = np.arctan2(*xy.T) * (count / (2 * np.pi)) - 0.5, owners(offsets)
        before = np.floor(position).astype(np.int64)
        share = position - before
        return xy * ((1 - share) * factors[row, before % count] + share * factors[row, (before + 1) % count])[:, None]

    uneven = np.ptp(factors, axis=1) > 1e-9
    return valid(moved(shapely.segmentize(polygons, diagonals(polygons) / np.where(uneven, 40, 1)), stretch))


def _turned(xy: np.ndarray, offsets: np.ndarray, degrees: float | np.ndarray) -> np.ndarray:
    if not np.any(degrees):
        return xy
    turned = (xy[:, 0] + 1j * xy[:, 1]) * np.exp(1j * np.radians(degrees))[owners(offsets)]
    return np.column_stack([turned.real, turned.imag])
