"""Distances, azimuths and local equal-area planes on the ellipsoid, or on a flat plane.

A *place* is a 3-vector, in metres, on the sphere that has the ellipsoid's area. Projecting places into a Lambert
azimuthal equal-area *plane* takes no trigonometry, so every outline can afford a plane of its own. A plane is a row of
ten numbers: its centre, its east and north axes, and the curvature term 1 / 4R².
"""

import math

import numpy as np
import pyproj

from sthelix_geo._core.compiled import kernel

_GEOD = pyproj.Geod(ellps="WGS84")
_N = _GEOD.f / (2 - _GEOD.f)
# Sine series between geodetic and authalic latitude, in the third flattening.
_TO_AUTHALIC = (
    -4 / 3 * _N - 4 / 45 * _N**2 + 88 / 315 * _N**3 + 538 / 4725 * _N**4,
    34 / 45 * _N**2 + 8 / 105 * _N**3 - 2482 / 14175 * _N**4,
    -1532 / 2835 * _N**3,
)
_FROM_AUTHALIC = (
    4 / 3 * _N + 4 / 45 * _N**2 - 16 / 35 * _N**3 - 2582 / 14175 * _N**4,
    46 / 45 * _N**2 + 152 / 945 * _N**3 - 11966 / 14175 * _N**4,
    3044 / 2835 * _N**3,
)
RADIUS_M = math.sqrt((_GEOD.a**2 + _GEOD.b**2 * math.atanh(math.sqrt(_GEOD.es)) / math.sqrt(_GEOD.es)) / 2)

Pair = tuple[np.ndarray, np.ndarray]


class Surface:
    """The WGS 84 ellipsoid. Angles are degrees, azimuths run clockwise from true north, and lengths are metres."""

    curvature = 1 / RADIUS_M

    def between(
        self, lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The geodesic's azimuth on leaving, its azimuth on arriving, and its length."""
        leaving, back, length = _GEOD.inv(*for_proj(lon, lat, to_lon, to_lat))
        return azimuth(np.array(leaving)), azimuth(np.array(back) + 180), np.array(length)

    def along(self, lon: np.ndarray, lat: np.ndarray, heading: np.ndarray, length: np.ndarray) -> Pair:
        """Where a geodesic ends."""
        to_lon, to_lat, _ = _GEOD.fwd(*for_proj(lon, lat, heading, length))
        return np.array(to_lon), np.array(to_lat)

    def solid(self, lon: np.ndarray, lat: np.ndarray) -> Pair:
        """Points in Earth-centred space, and the upward unit vector at each."""
        up = _unit_vectors(np.radians(lon), np.radians(lat))
        points = up * (_GEOD.a / np.sqrt(1 - _GEOD.es * up[:, 2:] ** 2))
        points[:, 2] *= 1 - _GEOD.es
        return points, up

    def places(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        return RADIUS_M * _unit_vectors(np.radians(lon), _shifted(np.radians(lat), _TO_AUTHALIC))

    def lonlat(self, places: np.ndarray) -> Pair:
        """Where places are. They need only point the right way from the Earth's centre."""
        x, y, z = places.T
        return np.degrees(np.arctan2(y, x)), np.degrees(_shifted(np.arctan2(z, np.sqrt(x * x + y * y)), _FROM_AUTHALIC))

    def planes(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """The equal-area plane centred on each point, with y to true north."""
        centre, turn = self.places(lon, lat), np.radians(lon)
        east = np.column_stack([-np.sin(turn), np.cos(turn), np.zeros_like(turn)])
        north = np.cross(centre / RADIUS_M, east)
        # The sphere keeps areas but not quite shapes; this stretch restores them at the centre.
        phi = np.radians(np.clip(lat, -89.999, 89.999))
        parallel = _GEOD.a * np.cos(phi) / np.sqrt(1 - _GEOD.es * np.sin(phi) ** 2)
        stretch = (parallel / (RADIUS_M * np.cos(_shifted(phi, _TO_AUTHALIC))))[:, None]
        return np.column_stack([centre, east * stretch, north / stretch, np.full(len(turn), 0.25 / RADIUS_M**2)])

    def to_planes(self, places: np.ndarray, offsets: np.ndarray, planes: np.ndarray) -> np.ndarray:
        """Metres east and north of each place, with each group of ``offsets`` in its own plane."""
        return _project(planes, places, offsets)

    def from_planes(self, points: np.ndarray, offsets: np.ndarray, planes: np.ndarray) -> Pair:
        """The longitude and latitude of points, with each group of ``offsets`` in its own plane."""
        return self.lonlat(_unproject(np.ascontiguousarray(points), offsets, planes))


class Flat(Surface):
    """A plane in metres, with y north."""

    curvature = 0.0

    def between(
        self, lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        heading = azimuth(np.degrees(np.arctan2(to_lon - lon, to_lat - lat)))
        return heading, heading.copy(), np.hypot(to_lon - lon, to_lat - lat)

    def along(self, lon: np.ndarray, lat: np.ndarray, heading: np.ndarray, length: np.ndarray) -> Pair:
        return lon + length * np.sin(np.radians(heading)), lat + length * np.cos(np.radians(heading))

    def solid(self, lon: np.ndarray, lat: np.ndarray) -> Pair:
        return self.places(lon, lat), np.tile([0.0, 0.0, 1.0], (len(lon), 1))

    def places(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        return np.column_stack([lon, lat, np.zeros(len(lon))])

    def lonlat(self, places: np.ndarray) -> Pair:
        return places[:, 0].copy(), places[:, 1].copy()

    def planes(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        return np.column_stack([self.places(lon, lat), np.tile([1.0, 0, 0, 0, 1, 0, 0], (len(lon), 1))])


def azimuth(degrees: np.ndarray) -> np.ndarray:
    """Angles from 0 up to, but not including, 360. Rounding error does not turn north into 359.999…"""
    wrapped = np.mod(degrees, 360)
    return np.where(wrapped > 360 - 1e-6, 0.0, wrapped)


def turn(degrees: np.ndarray) -> np.ndarray:
    """Angles from −180 to 180, positive clockwise."""
    return 180 - np.mod(180 - degrees, 360)


def for_proj(*arrays: np.ndarray) -> list[np.ndarray] | list[list[float]]:
    """Arrays of one shape. pyproj takes an array of one number for a scalar, so that goes as a list."""
    arrays = tuple(np.broadcast_arrays(*arrays))
    return [array.tolist() for array in arrays] if arrays[0].size == 1 else list(arrays)


def _unit_vectors(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    across = np.cos(lat)
    return np.column_stack([across * np.cos(lon), across * np.sin(lon), np.sin(lat)])


def _shifted(lat: np.ndarray, series: tuple[float, float, float]) -> np.ndarray:
    cosine = np.cos(2 * lat)
    return lat + np.sin(2 * lat) * (series[0] - series[2] + cosine * (2 * series[1] + 4 * series[2] * cosine))


@kernel(cost_us=30)
def _project(planes: np.ndarray, places: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    points = np.empty((len(places), 2))
    for group in range(len(planes)):  # whole-array steps, so that plain Python is quick too
        cx, cy, cz, ex, ey, ez, nx, ny, nz, bend = planes[group]
        a, b = offsets[group], offsets[group + 1]
        x, y, z = places[a:b, 0] - cx, places[a:b, 1] - cy, places[a:b, 2] - cz
        scale = 1 / np.sqrt(np.abs(1 - bend * (x * x + y * y + z * z)) + 1e-16)
        east, north = points[a:b, 0], points[a:b, 1]
        np.multiply(scale, x * ex + y * ey + z * ez, east)
        np.multiply(scale, x * nx + y * ny + z * nz, north)
    return points


@kernel(cost_us=2)
def _unproject(points: np.ndarray, offsets: np.ndarray, planes: np.ndarray) -> np.ndarray:
    places = np.empty((len(points), 3))
    for group in range(len(planes)):
        cx, cy, cz, ex, ey, ez, nx, ny, nz, bend = planes[group]
        stretch2 = ex * ex + ey * ey + ez * ez
        for i in range(offsets[group], offsets[group + 1]):
            east, north = points[i, 0] / stretch2, points[i, 1] * stretch2
            drop = min(bend * (east * points[i, 0] + north * points[i, 1]), 1.0)
            scale, height = math.sqrt(1 - drop), 1 - 2 * drop
            places[i, 0] = height * cx + scale * (east * ex + north * nx)
            places[i, 1] = height * cy + scale * (east * ey + north * ny)
            places[i, 2] = height * cz + scale * (east * ez + north * nz)
    return places
