"""Distances, azimuths and local equal-area planes on the ellipsoid, or on a flat plane.

A *place* is a 3-vector, in metres, on the authalic sphere: the sphere that has the ellipsoid's area. Projecting places
into a Lambert azimuthal equal-area *plane* takes no trigonometry, so every outline can afford a plane of its own. A
plane is a row of ten numbers: its centre, its east and north axes, and the curvature term 1 / 4R².
"""

import math

import numpy as np
import pyproj

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.units import FULL_TURN_DEG, HALF_TURN_DEG

Pair = tuple[np.ndarray, np.ndarray]
Geodesics = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The azimuth on leaving, the azimuth on arriving, and the length."""

WGS84 = pyproj.Geod(ellps="WGS84")
_ECCENTRICITY = math.sqrt(WGS84.es)
RADIUS_M = math.sqrt((WGS84.a**2 + WGS84.b**2 * math.atanh(_ECCENTRICITY) / _ECCENTRICITY) / 2)
"""The radius of the authalic sphere."""

PLACE_AXES = 3

# The coefficients of sin 2φ, sin 4φ and sin 6φ between geodetic and authalic latitude, in the third flattening.
_N = WGS84.f / (2 - WGS84.f)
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

_CURVATURE_TERM = 0.25 / RADIUS_M**2
# The east axis, the north axis and the curvature term of every plane on a flat surface.
_FLAT_AXES = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0)
# At a pole a plane's stretch is 0 / 0, so it is taken from just beside it.
_NEAR_POLE_DEG = 89.999
# Keeps the point opposite a plane's centre from a division by zero.
_ANTIPODE_GUARD = 1e-16
# An azimuth this close under 360° is north with a rounding error.
_NORTH_TOLERANCE_DEG = 1e-6


class Surface:
    """The WGS 84 ellipsoid. Angles are degrees, azimuths run clockwise from true north, and lengths are metres."""

    curvature = 1 / RADIUS_M

    def between(self, lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray) -> Geodesics:
        """The geodesic's azimuth on leaving, its azimuth on arriving, and its length."""
        leaving, back, length = WGS84.inv(*for_proj(lon, lat, to_lon, to_lat))
        arriving = np.array(back) + HALF_TURN_DEG
        return azimuth(np.array(leaving)), azimuth(arriving), np.array(length)

    def along(self, lon: np.ndarray, lat: np.ndarray, heading: np.ndarray, length: np.ndarray) -> Pair:
        """Where a geodesic ends."""
        to_lon, to_lat, _ = WGS84.fwd(*for_proj(lon, lat, heading, length))
        return np.array(to_lon), np.array(to_lat)

    def solid(self, lon: np.ndarray, lat: np.ndarray) -> Pair:
        """Points in Earth-centred (ECEF) coordinates, and the upward unit vector at each."""
        up = _unit_vectors(np.radians(lon), np.radians(lat))
        sin_lat = up[:, 2:]
        prime_vertical_radius = WGS84.a / np.sqrt(1 - WGS84.es * sin_lat**2)
        points = up * prime_vertical_radius
        points[:, 2] *= 1 - WGS84.es
        return points, up

    def places(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Points as places, one to a row."""
        authalic_lat = _convert_latitude(np.radians(lat), _TO_AUTHALIC)
        return RADIUS_M * _unit_vectors(np.radians(lon), authalic_lat)

    def lonlat(self, places: np.ndarray) -> Pair:
        """Where places are. They need only point the right way from the Earth's centre."""
        x, y, z = places.T
        lon = np.arctan2(y, x)
        authalic_lat = np.arctan2(z, np.sqrt(x * x + y * y))
        lat = _convert_latitude(authalic_lat, _FROM_AUTHALIC)
        return np.degrees(lon), np.degrees(lat)

    def planes(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """The equal-area plane centred on each point, with y to true north."""
        centre = self.places(lon, lat)
        lon_rad = np.radians(lon)
        east = np.column_stack([-np.sin(lon_rad), np.cos(lon_rad), np.zeros_like(lon_rad)])
        north = np.cross(centre / RADIUS_M, east)
        stretch = _east_stretch(lat)[:, None]
        curvature_term = np.full(len(lon_rad), _CURVATURE_TERM)
        return np.column_stack([centre, east * stretch, north / stretch, curvature_term])

    def to_planes(self, places: np.ndarray, offsets: np.ndarray, planes: np.ndarray) -> np.ndarray:
        """Metres east and north of each place, with each group of ``offsets`` in its own plane."""
        return _project(planes, places, offsets)

    def from_planes(self, points: np.ndarray, offsets: np.ndarray, planes: np.ndarray) -> Pair:
        """The longitude and latitude of points, with each group of ``offsets`` in its own plane."""
        places = _unproject(np.ascontiguousarray(points), offsets, planes)
        return self.lonlat(places)


class Flat(Surface):
    """A plane in metres, with y north. What the methods call longitude and latitude is x and y."""

    curvature = 0.0

    def between(self, lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray) -> Geodesics:
        east = to_lon - lon
        north = to_lat - lat
        heading = azimuth(np.degrees(np.arctan2(east, north)))
        return heading, heading.copy(), np.hypot(east, north)

    def along(self, lon: np.ndarray, lat: np.ndarray, heading: np.ndarray, length: np.ndarray) -> Pair:
        angle = np.radians(heading)
        return lon + length * np.sin(angle), lat + length * np.cos(angle)

    def solid(self, lon: np.ndarray, lat: np.ndarray) -> Pair:
        up = np.tile([0.0, 0.0, 1.0], (len(lon), 1))
        return self.places(lon, lat), up

    def places(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        return np.column_stack([lon, lat, np.zeros(len(lon))])

    def lonlat(self, places: np.ndarray) -> Pair:
        return places[:, 0].copy(), places[:, 1].copy()

    def planes(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        axes = np.tile(_FLAT_AXES, (len(lon), 1))
        return np.column_stack([self.places(lon, lat), axes])


def azimuth(degrees: np.ndarray) -> np.ndarray:
    """Angles from 0 up to, but not including, 360. Rounding error does not turn north into 359.999…"""
    wrapped = np.mod(degrees, FULL_TURN_DEG)
    return np.where(wrapped > FULL_TURN_DEG - _NORTH_TOLERANCE_DEG, 0.0, wrapped)


def turn(degrees: np.ndarray) -> np.ndarray:
    """Angles from −180 to 180, positive clockwise."""
    return HALF_TURN_DEG - np.mod(HALF_TURN_DEG - degrees, FULL_TURN_DEG)


def for_proj(*arrays: np.ndarray) -> list[np.ndarray] | list[list[float]]:
    """Arrays of one shape. pyproj takes an array of one number for a scalar, so that goes as a list."""
    broadcast = list(np.broadcast_arrays(*arrays))
    if broadcast[0].size == 1:
        return [array.tolist() for array in broadcast]
    return broadcast


def _unit_vectors(lon_rad: np.ndarray, lat_rad: np.ndarray) -> np.ndarray:
    cos_lat = np.cos(lat_rad)
    x = cos_lat * np.cos(lon_rad)
    y = cos_lat * np.sin(lon_rad)
    return np.column_stack([x, y, np.sin(lat_rad)])


def _convert_latitude(lat_rad: np.ndarray, series: tuple[float, float, float]) -> np.ndarray:
    """Add the sine series. As a polynomial in cos 2φ, it takes one sine and one cosine."""
    first, second, third = series
    cosine = np.cos(2 * lat_rad)
    polynomial = first - third + cosine * (2 * second + 4 * third * cosine)
    return lat_rad + np.sin(2 * lat_rad) * polynomial


def _east_stretch(lat: np.ndarray) -> np.ndarray:
    """The sphere keeps areas but not quite shapes. This stretch of a plane restores them at its centre."""
    lat_rad = np.radians(np.clip(lat, -_NEAR_POLE_DEG, _NEAR_POLE_DEG))
    parallel_on_ellipsoid = WGS84.a * np.cos(lat_rad) / np.sqrt(1 - WGS84.es * np.sin(lat_rad) ** 2)
    parallel_on_sphere = RADIUS_M * np.cos(_convert_latitude(lat_rad, _TO_AUTHALIC))
    return parallel_on_ellipsoid / parallel_on_sphere


@kernel(cost_us=30)
def _project(planes: np.ndarray, places: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    points = np.empty((len(places), 2))
    for group in range(len(planes)):  # whole-array steps, so that plain Python is quick too
        centre_x, centre_y, centre_z, east_x, east_y, east_z, north_x, north_y, north_z, curvature_term = planes[group]
        begin = offsets[group]
        end = offsets[group + 1]
        # The chord from the plane's centre to each place.
        x = places[begin:end, 0] - centre_x
        y = places[begin:end, 1] - centre_y
        z = places[begin:end, 2] - centre_z
        # Each array below is one expression, which numba turns into one loop with no array in between.
        scale = 1 / np.sqrt(np.abs(1 - curvature_term * (x * x + y * y + z * z)) + _ANTIPODE_GUARD)
        east = points[begin:end, 0]
        north = points[begin:end, 1]
        np.multiply(scale, x * east_x + y * east_y + z * east_z, east)
        np.multiply(scale, x * north_x + y * north_y + z * north_z, north)
    return points


@kernel(cost_us=2)
def _unproject(points: np.ndarray, offsets: np.ndarray, planes: np.ndarray) -> np.ndarray:
    places = np.empty((len(points), PLACE_AXES))
    for group in range(len(planes)):
        centre_x, centre_y, centre_z, east_x, east_y, east_z, north_x, north_y, north_z, curvature_term = planes[group]
        squared_stretch = east_x * east_x + east_y * east_y + east_z * east_z
        for i in range(offsets[group], offsets[group + 1]):
            x, y = points[i, 0], points[i, 1]
            east = x / squared_stretch
            north = y * squared_stretch
            # Of the angle at the Earth's centre, between the plane's centre and the place.
            haversine = min(curvature_term * (east * x + north * y), 1.0)
            cosine = 1 - 2 * haversine
            scale = math.sqrt(1 - haversine)
            places[i, 0] = cosine * centre_x + scale * (east * east_x + north * north_x)
            places[i, 1] = cosine * centre_y + scale * (east * east_y + north * north_y)
            places[i, 2] = cosine * centre_z + scale * (east * east_z + north * north_z)
    return places
