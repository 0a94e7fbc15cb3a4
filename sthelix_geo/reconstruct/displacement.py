"""Displacements on the ground, and outlines that are carried along them.

A displacement is a complex number of metres, north + i·east. Its angle is therefore an azimuth.
"""

import numpy as np

from sthelix_geo._core.ragged import owners
from sthelix_geo.ground import Ground, planes
from sthelix_geo.ground.surface import turn

_SHORTEST_MOVE_M = 1e-3  # the azimuths of a shorter move are only rounding error


def as_displacement(heading: np.ndarray, length_m: np.ndarray) -> np.ndarray:
    """The displacements of some azimuths and lengths.

    >>> as_displacement(np.array([0.0, 90.0]), np.array([2.0, 3.0])).round(9).tolist()
    [(2+0j), 3j]
    """
    return length_m * np.exp(1j * np.radians(heading))


def heading_of(displacement: np.ndarray) -> np.ndarray:
    """The azimuth in degrees, from -180 to 180."""
    return np.degrees(np.angle(displacement))


def translated(shapes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Each shape moved by its row of ``shifts``, which are x and y in the shapes' own coordinates."""
    return planes.moved(shapes, lambda xy, offsets: xy + shifts[owners(offsets)])


def convergence(leaving: np.ndarray, arriving: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """How many degrees north turns along geodesics, given their azimuths at both ends. It is 0 where none ``moves``.

    North turns sharply near a pole. An outline that travels does not turn with it, so its plane must be turned back.
    """
    return np.where(moves, turn(arriving - leaving), 0)


def from_moved_planes(
    shapes: np.ndarray,
    start: tuple[np.ndarray, np.ndarray],
    *,
    heading: np.ndarray,
    length_m: np.ndarray,
    near_x: np.ndarray,
    ground: Ground,
) -> np.ndarray:
    """Shapes in planes, put on the map after each plane has moved from the longitude and latitude ``start``.

    The results lie on the side of the seam that is nearest to ``near_x``.
    """
    lon, lat = ground.surface.along(*start, heading, length_m)
    _, arriving, _ = ground.surface.between(*start, lon, lat)
    rotation = convergence(heading, arriving, length_m > _SHORTEST_MOVE_M)
    return planes.from_planes(shapes, lon, lat, near_x, ground, rotation)
