"""Polygons moved between a CRS and equal-area planes, in metres east and north of a point."""

from collections.abc import Callable

import numpy as np
import shapely

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo.ground.crs import Ground
from sthelix_geo.ground.seams import mend
from sthelix_geo.ground.surface import Pair

FARTHEST_M = 9_000_000.0
"""Past this distance from its centre a plane is too distorted to work in."""

# Factors that differ by less than this are one factor, and an even stretch keeps edges straight.
_SAME_FACTOR = 1e-9
# An uneven stretch bends edges, so they are first cut to this fraction of the diagonal. More pieces cost more time.
_PIECES_PER_DIAGONAL = 40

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
        points = surface.to_planes(ground.places(*xy.T), offsets, surface.planes(lon, lat))
        return _rotated(points, offsets, turn)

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

    def unproject(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        points = _rotated(points, offsets, -turn)
        return np.column_stack(vertices_from_planes(points, offsets, lon, lat, near_x, ground))

    if not ground.local:
        size_in_units = diagonals(polygons) / ground.unit_m
        step_m = ground.unit_m * ground.straight_step(size_in_units)
        polygons = shapely.segmentize(polygons, step_m)
    return mend(moved(polygons, unproject), ground)[0]


def vertices_from_planes(
    points: np.ndarray, offsets: np.ndarray, lon: np.ndarray, lat: np.ndarray, near_x: np.ndarray, ground: Ground
) -> Pair:
    """The x and y of groups of points, each given in the plane about its own ``lon`` and ``lat``.

    Each group is in one piece, on the side of the seam nearest to its ``near_x``.
    """
    surface = ground.surface
    x, y = ground.xy(*surface.from_planes(points, offsets, surface.planes(lon, lat)))
    if ground.has_seam:
        origin_x, _ = ground.xy(lon, lat)
        origin_x = ground.near(origin_x, near_x)
        x = ground.near(x, origin_x[owners(offsets)])
    return x, y


def diagonals(geometries: np.ndarray) -> np.ndarray:
    """The size of each geometry, as the diagonal of its bounding box. A missing one has 0."""
    west, south, east, north = shapely.bounds(geometries).T
    return np.nan_to_num(np.hypot(east - west, north - south))


def reach(polygons: np.ndarray) -> np.ndarray:
    """How far east, west, north or south of the origin each polygon goes."""
    return np.abs(shapely.bounds(polygons)).max(axis=1)


def middle_x(shapes: np.ndarray) -> np.ndarray:
    """The x half way across each shape's bounding box."""
    west, _, east, _ = shapely.bounds(shapes).T
    return (west + east) / 2


def stretched(polygons: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each polygon scaled from the origin by its row of factors, which hold at the middle of each sector."""
    sectors = factors.shape[1]

    def stretch(xy: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        polygon = owners(offsets)
        azimuth_rad = np.arctan2(*xy.T)
        position = azimuth_rad * (sectors / (2 * np.pi)) - 0.5
        sector = np.floor(position).astype(np.int64)
        share = position - sector
        before = factors[polygon, sector % sectors]
        after = factors[polygon, (sector + 1) % sectors]
        factor = (1 - share) * before + share * after
        return xy * factor[:, None]

    is_uneven = np.ptp(factors, axis=1) > _SAME_FACTOR
    pieces = np.where(is_uneven, _PIECES_PER_DIAGONAL, 1)
    polygons = shapely.segmentize(polygons, diagonals(polygons) / pieces)
    return valid(moved(polygons, stretch))


def _rotated(xy: np.ndarray, offsets: np.ndarray, degrees: float | np.ndarray) -> np.ndarray:
    """Each group of points, turned anticlockwise about the origin by its own angle."""
    if not np.any(degrees):
        return xy
    points = xy[:, 0] + 1j * xy[:, 1]
    rotations = np.exp(1j * np.radians(degrees))[owners(offsets)]
    turned = points * rotations
    return np.column_stack([turned.real, turned.imag])
