"""Gates: the part of the map in which each object's next outline is looked for."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo.ground import Ground
from sthelix_geo.track.kalman import Estimate
from sthelix_geo.track.map_units import lengths, metres_per_unit
from sthelix_geo.track.tracks import Tracks

# Without a stated speed, an object may go some radii plus a multiple of the way that it was expected to go. A wider
# gate finds faster objects, but links more that have nothing to do with each other.
_REACH_RADII = 2
_FRESH_REACH_RADII = 4  # an object that has been seen once has no velocity of its own to go by
_REACH_PER_EXPECTED_TRAVEL = 1.5


@dataclass(frozen=True)
class Gates:
    """One row for each track."""

    expected: np.ndarray  # its predicted position
    sigma: np.ndarray  # the standard deviation of that, along x or y
    metres_per_unit: np.ndarray  # along x and y, where it was last seen
    expected_travel_m: np.ndarray  # from there to the predicted position
    reach_m: np.ndarray  # the farthest that it can have gone from there
    reach: np.ndarray  # the same in units, along x and y
    boxes: np.ndarray  # a blob that does not meet this box is not considered
    reach_is_stated: bool  # the reach follows from the user's `max_speed`, and is not a guess


def open_gates(tracks: Tracks, predicted: Estimate, stated_reach_m: np.ndarray | None, ground: Ground) -> Gates:
    """The gate of each track. Without a ``stated_reach_m``, its reach is guessed from its size and motion."""
    expected = predicted.position
    scale = metres_per_unit(ground, tracks.position)
    expected_travel_m = lengths((expected - tracks.position) * scale)
    reach_m = _guessed_reach_m(tracks, scale, expected_travel_m) if stated_reach_m is None else stated_reach_m
    reach = reach_m[:, None] / scale
    return Gates(
        expected=expected,
        sigma=np.sqrt(predicted.position_variance),
        metres_per_unit=scale,
        expected_travel_m=expected_travel_m,
        reach_m=reach_m,
        reach=reach,
        boxes=_search_boxes(tracks, expected, reach),
        reach_is_stated=stated_reach_m is not None,
    )


def _guessed_reach_m(tracks: Tracks, scale: np.ndarray, expected_travel_m: np.ndarray) -> np.ndarray:
    radius_m = tracks.shapes.radius * np.sqrt(scale.prod(axis=1))
    radii = np.where(tracks.hits == 1, _FRESH_REACH_RADII, _REACH_RADII)
    return radii * radius_m + _REACH_PER_EXPECTED_TRAVEL * expected_travel_m


def _search_boxes(tracks: Tracks, expected: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The box round each shape where it was, the same shape where it is expected, and all that it can reach."""
    shapes = tracks.shapes
    low = np.minimum(shapes.box[:, :2], -reach) + tracks.position
    high = np.maximum(shapes.box[:, 2:], reach) + tracks.position
    ahead = shapes.bounds_at(expected)
    low = np.minimum(low, ahead[:, :2])
    high = np.maximum(high, ahead[:, 2:])
    return np.hstack([low, high])
