"""Where an object's growth is measured from.

Seen from its moving centre, a fire that only runs north seems to grow both north and south. So an object that spreads
in place has one fixed origin, and only one that travels is measured from each outline's own centre.
"""

import numpy as np
import shapely

from sthelix_geo._core.ragged import argmax_by, owners
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import shared_area

_MAX_OUTSIDE_SHARE = 0.1  # of an outline's area: perimeters are redrawn, and do not nest exactly
_REDRAWING_SHARE = 0.01  # this much may lie outside even if the size never changes
_AREA_RATIO_DECIMALS = 5  # so that which of several equal outlines is the smallest does not depend on the CRS


def spreads_in_place(
    outlines: np.ndarray, area: np.ndarray, lon: np.ndarray, lat: np.ndarray, offsets: np.ndarray, ground: Ground
) -> np.ndarray:
    """Whether every outline of each object lies almost wholly within its largest.

    An object whose size hardly changes may stick out only as much as its size changes: one that creeps along by a
    tenth of its width is travelling, not growing on one side and collapsing on the other.
    """
    owner = owners(offsets)
    largest = argmax_by(area, offsets)
    least_size = np.minimum.reduceat(area, offsets[:-1]) / area[largest]
    may_be_outside = np.minimum(_MAX_OUTSIDE_SHARE, 1 + _REDRAWING_SHARE - least_size)
    needed_inside = 1 - may_be_outside

    # Intersections are slow. Most travellers fail on their farthest outline alone, so that is tested first.
    places = ground.surface.places(lon, lat)
    distance = np.linalg.norm(places - places[largest[owner]], axis=1)
    farthest = argmax_by(distance, offsets)
    every_row = np.arange(len(area))

    in_place = np.ones(len(largest), bool)
    is_untested = np.ones(len(area), bool)
    is_untested[largest] = False
    for proposed in (farthest, every_row):
        rows = proposed[in_place[owner[proposed]] & is_untested[proposed]]
        is_untested[rows] = False
        objects = owner[rows]
        common_area = shared_area(outlines[rows], outlines[largest[objects]], ground)
        inside = common_area / shapely.area(outlines[rows])
        in_place[objects[inside < needed_inside[objects]]] = False
    return in_place


def origin_rows(area: np.ndarray, offsets: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """For each outline, the row whose centre is its origin: its own, or the smallest of an object that is ``fixed``.

    >>> origin_rows(np.array([5.0, 2.0, 9.0, 4.0, 1.0]), np.array([0, 3, 5]), np.array([True, False])).tolist()
    [1, 1, 1, 3, 4]
    """
    owner = owners(offsets)
    least_area = np.minimum.reduceat(area, offsets[:-1])
    size = np.round(area / least_area[owner], _AREA_RATIO_DECIMALS)
    smallest = argmax_by(-size, offsets)
    return np.where(fixed[owner], smallest[owner], np.arange(len(area)))
