"""The nearest descriptors to each of many, found a block at a time so that memory stays small."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo.similarity.descriptors import BLOCK_PAIRS, DISTANCE_DECIMALS, Descriptors

NO_SELF = -1
"""In place of a helix's own row among the others, where it is not one of them."""

_PAIRS_AT_ONCE = 4096  # measuring a pair exactly takes a copy of both its descriptors
_BOUND_TOLERANCE = 1e-12  # of a squared distance: a pair that can be nearer only by a rounding error is not measured


class Neighbours(NamedTuple):
    """Pairs of helixes: the row of one that asks, the row of one among the others, and their distance."""

    rows: np.ndarray
    other_rows: np.ndarray
    distances: np.ndarray

    def take(self, pairs: np.ndarray) -> "Neighbours":
        return Neighbours(self.rows[pairs], self.other_rows[pairs], self.distances[pairs])

    def ranks(self) -> np.ndarray:
        """The place of each pair among those of its helix, from 1. The pairs must be sorted."""
        first_pairs = np.searchsorted(self.rows, self.rows)
        return np.arange(len(self.rows)) - first_pairs + 1


def nearest_neighbours(mine: Descriptors, theirs: Descriptors, own_rows: np.ndarray, top: int) -> Neighbours:
    """The ``top`` nearest of ``theirs`` to each of ``mine``, sorted by helix and then by distance.

    ``own_rows`` gives the row of each of ``mine`` among ``theirs``, or `NO_SELF`. No helix is its own neighbour.
    """
    block_size = max(BLOCK_PAIRS // max(len(theirs), 1), 1)
    starts = range(0, len(mine) if top else 0, block_size)
    parts = [Neighbours(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    for start in progress.steps(starts, "Comparing", len(starts)):
        block = slice(start, start + block_size)
        candidates = _candidates(mine.take(block), theirs, own_rows[block], top)
        nearest = _keep_nearest(candidates, top)
        parts.append(nearest._replace(rows=nearest.rows + start))
    return _concatenate(parts)


def _candidates(mine: Descriptors, theirs: Descriptors, own_rows: np.ndarray, top: int) -> Neighbours:
    """Measure the pairs with the least lower bounds, and then any other whose bound says that it may be nearer."""
    bounds = mine.squared_lower_bounds(theirs)
    with_self = np.flatnonzero(own_rows != NO_SELF)
    bounds[with_self, own_rows[with_self]] = np.inf

    rows = np.repeat(np.arange(len(mine)), top)
    other_rows = np.argpartition(bounds, top - 1, axis=1)[:, :top].ravel()
    likeliest = _measure(mine, theirs, rows, other_rows)
    # A helix is among its own likeliest where there are no more than `top` others.
    likeliest.distances[other_rows == own_rows[rows]] = np.inf

    bounds[rows, other_rows] = np.inf
    farthest = likeliest.distances.reshape(-1, top).max(axis=1, keepdims=True)
    rows, other_rows = np.nonzero(bounds < farthest**2 - _BOUND_TOLERANCE)
    return _concatenate([likeliest, _measure(mine, theirs, rows, other_rows)])


def _measure(mine: Descriptors, theirs: Descriptors, rows: np.ndarray, other_rows: np.ndarray) -> Neighbours:
    distances = np.empty(len(rows))
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        distances[part] = mine.take(rows[part]).paired_distances(theirs.take(other_rows[part]))
    return Neighbours(rows, other_rows, distances)


def _keep_nearest(candidates: Neighbours, top: int) -> Neighbours:
    """The ``top`` nearest candidates of each helix. Of equally near ones, the earlier row comes first."""
    rounded = candidates._replace(distances=candidates.distances.round(DISTANCE_DECIMALS))
    order = np.lexsort((rounded.other_rows, rounded.distances, rounded.rows))
    ordered = rounded.take(order)
    is_kept = (ordered.ranks() <= top) & np.isfinite(ordered.distances)
    return ordered.take(is_kept)


def _concatenate(parts: Sequence[Neighbours]) -> Neighbours:
    return Neighbours(
        rows=np.concatenate([part.rows for part in parts]),
        other_rows=np.concatenate([part.other_rows for part in parts]),
        distances=np.concatenate([part.distances for part in parts]),
    )
