"""Lengths in the units of the CRS, in which the tracker works."""

import numpy as np

from sthelix_geo.ground import Ground

TINY = 1e-300
"""Added to a length or an area that may be zero, so that it can be divided by. It is too small to change any other."""

_PROBE_M = 100  # short enough that the map's scale does not change along it
_LEAST_SCALE = 1e-3  # of the unit's nominal length: at a pole, a degree of longitude has no length


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each row (x, y).

    >>> lengths(np.array([[3.0, 4.0]])).tolist()
    [5.0]
    """
    return np.hypot(vectors[:, 0], vectors[:, 1])


def metres_per_unit(ground: Ground, positions: np.ndarray) -> np.ndarray:
    """The ground length of one unit along x and along y, at each position."""
    step = _PROBE_M / ground.unit_m
    along_x = positions + np.array([step, 0])
    along_y = positions.copy()
    along_y[:, 1] += np.where(positions[:, 1] > 0, -step, step)  # towards y = 0, so as not to step over a pole

    probes = np.concatenate([positions, along_x, along_y])
    lon, lat = ground.try_lonlat(*probes.T)
    here, moved_x, moved_y = np.split(ground.surface.places(lon, lat), [len(positions), 2 * len(positions)])
    x_step_m = np.linalg.norm(moved_x - here, axis=1)
    y_step_m = np.linalg.norm(moved_y - here, axis=1)

    scale = np.column_stack([x_step_m, y_step_m]) / step
    scale = np.nan_to_num(scale, nan=ground.unit_m)  # a probe may be off the Earth
    return np.maximum(scale, _LEAST_SCALE * ground.unit_m)
