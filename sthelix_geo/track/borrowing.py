"""A first velocity for new objects, taken from the objects round them: rain cells in one wind move alike."""

import numpy as np

from sthelix_geo._core.ragged import group_offsets, median_by, owners, positions_in_groups
from sthelix_geo.ground import Ground
from sthelix_geo.ground.boxes import meeting_boxes
from sthelix_geo.track.map_units import lengths
from sthelix_geo.track.tracks import Tracks

_NEIGHBOURS = 7  # more give a steadier median, and fewer a more local one
_MIN_NEIGHBOURS = 2  # one alone cannot show agreement
_MAX_SCATTER = 0.6  # of their median speed: neighbours whose velocities differ by more do not move together


def borrowed_velocity(tracks: Tracks, rows: np.ndarray, ground: Ground) -> np.ndarray:
    """For each of ``rows``, the median velocity of its nearest neighbours, or 0 where they do not agree."""
    velocity = np.zeros((len(rows), 2))
    lenders = np.flatnonzero((tracks.hits > 1) & (tracks.misses == 0))
    if len(lenders) < _MIN_NEIGHBOURS or not len(rows):
        return velocity

    borrower, neighbour = _nearest_neighbours(tracks.position[rows], tracks.position[lenders], ground)
    offered = tracks.velocity[lenders[neighbour]]
    offsets = group_offsets(borrower)
    median = np.column_stack([median_by(component, offsets) for component in offered.T])
    scatter = median_by(lengths(offered - median[owners(offsets)]), offsets)

    has_enough = np.diff(offsets) >= _MIN_NEIGHBOURS
    agree = has_enough & (scatter < _MAX_SCATTER * lengths(median))
    borrowers = borrower[offsets[:-1]]
    velocity[borrowers[agree]] = median[agree]
    return velocity


def _nearest_neighbours(points: np.ndarray, others: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of a point and one of the ``others`` that are nearest to it, in order of point."""
    # Look as far as should hold enough of the others, whether they are spread over an area or along a line.
    extent = np.ptp(others, axis=0)
    reach_over_area = np.sqrt(extent.prod() * _NEIGHBOURS / len(others))
    reach_along_line = extent.max() * _NEIGHBOURS / len(others)
    reach = max(reach_over_area, reach_along_line)

    search_boxes = np.hstack([points - reach, points + reach])
    point, other = meeting_boxes(search_boxes, np.hstack([others, others]), ground)
    distance = lengths(points[point] - others[other])
    nearest = among_nearest(point, distance, _NEIGHBOURS)
    return point[nearest], other[nearest]


def among_nearest(owner: np.ndarray, distance: np.ndarray, count: int) -> np.ndarray:
    """Which rows are among the ``count`` nearest of their ``owner``, which must be sorted.

    >>> among_nearest(np.array([4, 4, 4, 9]), np.array([3.0, 1.0, 2.0, 8.0]), 2).tolist()
    [False, True, True, True]
    """
    rank = positions_in_groups(group_offsets(owner))
    nearest = np.zeros(len(owner), bool)
    nearest[np.lexsort((distance, owner))] = rank < count
    return nearest
