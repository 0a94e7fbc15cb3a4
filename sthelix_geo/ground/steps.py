"""Geodesics between successive fixes, which are mostly short and come by the million."""

import numpy as np

from sthelix_geo.ground.surface import WGS84, Geodesics, Surface

# About 300 m. Up to here the mid-latitude formula is right to a part in 10⁹.
_SHORT_STEP_RAD = 5e-5


def steps_between(
    surface: Surface, lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray
) -> Geodesics:
    """As `Surface.between`, but azimuths may be negative.

    Short steps take Gauss's mid-latitude formula, which is far quicker than the exact geodesic.
    """
    if not surface.curvature:
        return surface.between(lon, lat, to_lon, to_lat)
    lon_step = np.radians(to_lon - lon)
    lat_step = np.radians(to_lat - lat)
    mid_lat = np.radians((lat + to_lat) / 2)
    sin_lat = np.sin(mid_lat)

    ellipticity_term = 1 - WGS84.es * sin_lat * sin_lat
    prime_vertical_radius = WGS84.a / np.sqrt(ellipticity_term)
    meridian_radius = prime_vertical_radius * (1 - WGS84.es) / ellipticity_term
    east = prime_vertical_radius * np.cos(mid_lat) * lon_step
    north = meridian_radius * lat_step

    mid_heading = np.degrees(np.arctan2(east, north))
    half_convergence = np.degrees(lon_step * sin_lat / 2)
    leaving = mid_heading - half_convergence
    arriving = mid_heading + half_convergence
    length = np.sqrt(east * east + north * north)

    far = np.flatnonzero(np.maximum(np.abs(lon_step), np.abs(lat_step)) > _SHORT_STEP_RAD)
    leaving[far], arriving[far], length[far] = surface.between(lon[far], lat[far], to_lon[far], to_lat[far])
    return leaving, arriving, length
