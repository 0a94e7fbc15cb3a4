"""Whether an object spreads in place or travels."""

import numpy as np
import shapely

from sthelix_geo._core.ragged import argmax_by, owners
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import shared_area


def spreads_in_place(
    outlines: np.ndarray, area: np.ndarray, lon: np.ndarray, lat: np.ndarray, offsets: np.ndarray, ground: Ground
) -> np.ndarray:
    """Whether every outline of each object lies at least 90% within its largest.

    An object whose size hardly changes may stick out only as much as its size changes: one that creeps along by a
    tenth of its width is travelling, not growing on one side and collapsing on the other.
    """
    owner, largest = owners(offsets), argmax_by(area, offsets)
    needed = 1 - np.minimum(0.1, 1.01 - np.minimum.reduceat(area, offsets[:-1]) / area[largest])
    places = ground.surface.places(lon, lat)
    farthest = argmax_by(np.linalg.norm(places - places[largest[owner]], axis=1), offsets)
    fixed, untested = np.ones(len(largest), bool), np.ones(len(area), bool)
    untested[largest] = False
    for rows in (farthest, np.arange(len(area))):  # most travellers fail on their farthest outline alone
        rows = rows[fixed[owner[rows]] & untested[rows]]
        untested[rows] = False
        inside = shared_area(outlines[rows], outlines[largest[owner[rows]]], ground) / shapely.area(outlines[rows])
        fixed[owner[rows][inside < needed[owner[rows]]]] = False
    return fixed
