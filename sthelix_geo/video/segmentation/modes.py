"""The two loops of a pass of mean shift: seeds climb to modes of the density, and nearby modes become one."""

import numpy as np

from sthelix_geo._core.compiled import inner, innermost, kernel
from sthelix_geo.video.segmentation.kdtree import KdTree, axes_of, build_tree, range_search

_MAX_SHIFTS = 100  # bounds the work on a seed that creeps along a nearly flat density
_CONVERGED_RADII = 0.01  # a shift shorter than this share of the radius ends a climb
_CAPTURE_RADII = 0.75  # a seed this near a known mode would end in its cluster, so the rest of its climb is saved
_RECENT_MODES = 16  # how many known modes are tried: seeds come in tree order, so the latest are the nearest
_NO_ROW = -1


def climb(seeds: np.ndarray, tree: KdTree, weights: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The mode that each seed shifts to, and the density there, as the weight within ``radius``.

    ``weights`` are those of the tree's points, in tree order.
    """
    return _climb(seeds, tree.points, weights, tree.boxes, tree.nodes, radius, axes_of(seeds))


def assign_leaders(modes: np.ndarray, ranking: np.ndarray, radius: float) -> np.ndarray:
    """Non-maximum suppression: for each mode, the row of the mode that stands for it.

    In order of ``ranking``, a mode that has no leader yet becomes the leader of all such modes within ``radius``.
    """
    tree = build_tree(modes)
    return _assign_leaders(modes, ranking, tree.points, tree.order, tree.boxes, tree.nodes, radius, axes_of(modes))


@inner
def _mode_near(place: np.ndarray, modes: np.ndarray, rows: np.ndarray, radius: float, axes: tuple[int, ...]) -> int:
    """The first of the ``rows`` of ``modes`` that is within ``radius`` of a place, or `_NO_ROW`."""
    for row in rows:
        distance_squared = 0.0
        for axis in range(len(axes)):
            distance_squared += (modes[row, axis] - place[axis]) ** 2
        if distance_squared <= radius * radius:
            return row
    return _NO_ROW


@innermost
def _sum_offsets(
    place: np.ndarray,
    neighbours: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    offset_sum: np.ndarray,
    axes: tuple[int, ...],
) -> float:
    """Add the weighted offsets from a place to its ``neighbours`` to ``offset_sum``, and return their total weight."""
    total_weight = 0.0
    for point in neighbours:
        total_weight += weights[point]
        for axis in range(len(axes)):
            offset_sum[axis] += weights[point] * (points[point, axis] - place[axis])
    return total_weight


@kernel(cost_us=2000)
def _climb(
    seeds: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    boxes: np.ndarray,
    nodes: np.ndarray,
    radius: float,
    axes: tuple[int, ...],
) -> tuple[np.ndarray, np.ndarray]:
    modes = seeds.copy()
    densities = np.zeros(len(seeds))
    neighbours = np.empty(len(points), np.int64)
    offset_sum = np.empty(len(axes))
    recent = np.empty(_RECENT_MODES, np.int64)  # a ring buffer of the seeds that found a new mode
    mode_count = 0
    for seed in range(len(seeds)):
        place = modes[seed]  # a view, so the climb ends with the mode in its row
        known_mode = _NO_ROW
        for _ in range(_MAX_SHIFTS):
            recent_count = min(mode_count, _RECENT_MODES)
            known_mode = _mode_near(place, modes, recent[:recent_count], _CAPTURE_RADII * radius, axes)
            if known_mode != _NO_ROW:
                break
            count = range_search(place, radius, points, boxes, nodes, neighbours, axes)
            offset_sum[:] = 0.0
            density = _sum_offsets(place, neighbours[:count], points, weights, offset_sum, axes)
            if density == 0:
                break
            densities[seed] = density
            shift_squared = 0.0
            for axis in range(len(axes)):
                shift = offset_sum[axis] / density
                place[axis] += shift
                shift_squared += shift**2
            if shift_squared <= (_CONVERGED_RADII * radius) ** 2:
                break

        if known_mode == _NO_ROW:
            recent[mode_count % _RECENT_MODES] = seed
            mode_count += 1
        else:
            place[:] = modes[known_mode]
            densities[seed] = densities[known_mode]
    return modes, densities


@kernel(cost_us=200)
def _assign_leaders(
    modes: np.ndarray,
    ranking: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    boxes: np.ndarray,
    nodes: np.ndarray,
    radius: float,
    axes: tuple[int, ...],
) -> np.ndarray:
    leaders = np.full(len(modes), _NO_ROW)
    neighbours = np.empty(len(modes), np.int64)
    for leader in ranking:
        if leaders[leader] != _NO_ROW:
            continue
        count = range_search(modes[leader], radius, points, boxes, nodes, neighbours, axes)
        for point in neighbours[:count]:
            follower = order[point]
            if leaders[follower] == _NO_ROW:
                leaders[follower] = leader
    return leaders
