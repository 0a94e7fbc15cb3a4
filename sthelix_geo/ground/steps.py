"""Geodesics between successive fixes, which are mostly short and come by the million."""

import numpy as np

from sthelix_geo.ground.surface import _GEOD, Surface

_SHORT_RAD = 5e-5


def steps_between(
    surface: Surface, lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `Surface.between`, but azimuths may be negative.

    Steps under about 300 m take Gauss's mid-latitude formula, which is right to a part in 10⁹ and far quicker.
    """
    if not surface.curvature:
        return surface.between(lon, lat, to_lon, to_lat)
    across, up, middle = np.radians(to_lon - lon), np.radians(to_lat - lat), np.radians((lat + to_lat) / 2)
    sine = np.sin(middle)
    squeeze = 1 - _GEOD.es * sine * sine
    radius = _GEOD.a / np.sqrt(squeeze)
    east, north = radius * np.cos(middle) * across, radius * (1 - _GEOD.es) / squeeze * up
    heading, swing = np.degrees(np.arctan2(east, north)), np.degrees(across * sine / 2)
    leaving, arriving, length = heading - swing, heading + swing, np.sqrt(east * east + north * north)
    far = np.flatnonzero(np.maximum(np.abs(across), np.abs(up)) > _SHORT_RAD)
    leaving[far], arriving[far], length[far] = surface.between(lon[far], lat[far], to_lon[far], to_lat[far])
    return leaving, arriving, length
