"""Geometry whose Z is time. It is projected in 2-D and Z is attached last, since a datum shift reads Z as height."""

import numpy as np
import shapely

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo.ground.crs import Ground

# The width of a run is needed only roughly, so it is taken from about this many points.
_WIDTH_SAMPLES = 2000
# A run narrower than this stays in one spot, and gives no scale.
_LEAST_WIDTH_M = 1e-3
# A line shorter than this on the map never moves. With no length it would be invalid, so its end is nudged east.
_STILL_M = 1e-6
_NUDGE_M = 1e-3


def default_z_per_s(ground: Ground, lon: np.ndarray, lat: np.ndarray, duration_s: float, margin_m: float = 0) -> float:
    """The Z of a second that stands a run about as tall as it is wide, to three figures."""
    if not len(lon) or duration_s <= 0:
        return 1.0
    stride = max(1, len(lon) // _WIDTH_SAMPLES)
    places = ground.surface.places(lon[::stride], lat[::stride])
    # The point farthest from any point lies at one end of the run, and the point farthest from that at the other.
    from_first = np.linalg.norm(places - places[0], axis=1)
    from_end = np.linalg.norm(places - places[np.argmax(from_first)], axis=1)
    width_m = from_end.max() + 2 * margin_m
    if width_m > _LEAST_WIDTH_M:
        return float(f"{width_m / duration_s:.3g}")
    return 1.0


def points(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """A PointZ for each row."""
    return shapely.points(np.column_stack([x, y, z]))


def lines(ground: Ground, x: np.ndarray, y: np.ndarray, z: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A valid LineStringZ for each group, in one piece across the seam. One that never moves ends a millimetre off."""
    if not len(x):
        return np.empty(0, object)
    vertices = np.column_stack([ground.unbroken(x, offsets), y, z])

    # A line needs two vertices, so a lone one is doubled.
    counts = np.diff(offsets)
    copies = np.where(counts == 1, 2, 1)
    vertices = np.repeat(vertices, np.repeat(copies, counts), axis=0)
    offsets = offsets_of(np.maximum(counts, 2))

    xy = vertices[:, :2]
    extents = np.maximum.reduceat(xy, offsets[:-1]) - np.minimum.reduceat(xy, offsets[:-1])
    is_still = extents.max(axis=1) * ground.unit_m < _STILL_M
    last_rows = offsets[1:] - 1
    vertices[last_rows[is_still], 0] += _NUDGE_M / ground.unit_m
    return shapely.linestrings(vertices, indices=owners(offsets))
