"""The offsets at which a snake has the least energy.

The energy that the picture and the spring give is a table of vertex by offset. The snake's own energies are added here:
continuity, which holds neighbours to similar offsets, and curvature, which keeps the ring smooth.
"""

import numpy as np

from sthelix_geo.video.snakes.profiles import Profiles
from sthelix_geo.video.snakes.snake import VERTEX_SETS

# Per zoomed pixel squared, where a usual edge has an energy of about −1. Higher weights withstand more clutter, and
# follow less of the object's shape.
_CONTINUITY_WEIGHT = 0.06
_CURVATURE_WEIGHT = 0.15

_RUN_ON_VERTICES = 16  # running on this far past both ends stands in for closing the ring
_GREEDY_STEPS = (0.5, 0.5, 0.25, 0.25, 0.125, 0.125)  # zoomed pixels, from coarse to fine
_MOVES = np.array([0, -1, 1])  # staying comes first, so that it wins a tie


def least_energy_offsets(ring: np.ndarray, profiles: Profiles, energy: np.ndarray, stiffness: float) -> np.ndarray:
    """How many pixels each vertex should move along its normal.

    Dynamic programming finds the best whole offsets without regard to curvature. A greedy search then refines them.
    """
    columns = _cheapest_loop(energy, _CONTINUITY_WEIGHT * stiffness)
    offsets = profiles.offsets[columns]
    for step in _GREEDY_STEPS:
        for first in range(VERTEX_SETS):
            vertices = np.arange(first, len(ring), VERTEX_SETS)
            offsets[vertices] = _best_moves(vertices, offsets, step, ring, profiles, energy, stiffness)
    return offsets


def _cheapest_loop(energy: np.ndarray, continuity_weight: float) -> np.ndarray:
    """The column in each row that gives the least energy round the ring, by the Viterbi algorithm."""
    vertex_count, column_count = energy.shape
    run_on = min(vertex_count, _RUN_ON_VERTICES)
    vertices = np.arange(-run_on, vertex_count + run_on) % vertex_count
    columns = np.arange(column_count)
    jump_costs = continuity_weight * (columns[:, None] - columns) ** 2

    totals = np.zeros(column_count)
    back_pointers = []
    for vertex_energy in energy[vertices]:
        arrivals = totals + jump_costs  # a row for each column here, and a column for each at the vertex before
        best_before = arrivals.argmin(axis=1)
        totals = arrivals[columns, best_before] + vertex_energy
        back_pointers.append(best_before)

    path = [totals.argmin()]
    for best_before in reversed(back_pointers[1:]):
        path.append(best_before[path[-1]])
    path.reverse()
    return np.array(path[run_on:-run_on])


def _best_moves(
    vertices: np.ndarray,
    offsets: np.ndarray,
    step: float,
    ring: np.ndarray,
    profiles: Profiles,
    energy: np.ndarray,
    stiffness: float,
) -> np.ndarray:
    """New offsets for some ``vertices``: each stays, or moves one ``step`` in or out, while all others hold still."""
    innermost = profiles.offsets[0]
    outermost = profiles.offsets[-1]
    zoom = profiles.offsets[1] - innermost
    trials = np.clip(offsets[vertices, None] + step * zoom * _MOVES, innermost, outermost)

    points = (ring + offsets[:, None] * profiles.normals) / zoom
    trial_points = (ring[vertices, None] + trials[..., None] * profiles.normals[vertices, None]) / zoom
    curvature = _curvature_round(trial_points, vertices, points)
    to_previous = trials - _neighbours(offsets, vertices, -1)
    to_next = trials - _neighbours(offsets, vertices, 1)
    continuity = (to_previous**2 + to_next**2) / zoom**2

    totals = _interpolate_rows(energy[vertices], (trials - innermost) / zoom)
    totals += stiffness * (_CURVATURE_WEIGHT * curvature + _CONTINUITY_WEIGHT * continuity)
    return trials[np.arange(len(vertices)), totals.argmin(axis=1)]


def _curvature_round(trial_points: np.ndarray, vertices: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The sum of the three squared second differences that each trial point is part of."""
    two_before = _neighbours(points, vertices, -2)
    before = _neighbours(points, vertices, -1)
    after = _neighbours(points, vertices, 1)
    two_after = _neighbours(points, vertices, 2)
    bend_before = two_before - 2 * before + trial_points
    bend_here = before - 2 * trial_points + after
    bend_after = trial_points - 2 * after + two_after
    return (bend_before**2 + bend_here**2 + bend_after**2).sum(axis=2)


def _neighbours(values: np.ndarray, vertices: np.ndarray, distance: int) -> np.ndarray:
    """The values ``distance`` further round the ring, with an axis added for the trials."""
    return values[(vertices + distance) % len(values), None]


def _interpolate_rows(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row at fractional columns. A parabola is used, so that a minimum can lie between two pixels."""
    last_column = table.shape[1] - 1
    nearest = np.clip(np.round(columns).astype(int), 1, last_column - 1)
    before = np.take_along_axis(table, nearest - 1, axis=1)
    middle = np.take_along_axis(table, nearest, axis=1)
    after = np.take_along_axis(table, nearest + 1, axis=1)
    fraction = columns - nearest
    linear_term = fraction * (after - before) / 2
    quadratic_term = fraction**2 * (after - 2 * middle + before) / 2
    return middle + linear_term + quadratic_term
