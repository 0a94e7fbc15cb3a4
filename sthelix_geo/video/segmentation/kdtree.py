"""A k-d tree, and its range search.

The kernels take ``axes``, a tuple of zeros as long as a point. A tuple's length is part of its type, so numba unrolls
the loops over it.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, innermost, kernel

_LEAF_POINTS = 24  # trades the boxes that a search tests against the points that it tests

# The two corners of a box:
_LOW = 0
_HIGH = 1
# The columns of a node:
_BEGIN = 0  # its first point
_END = 1  # the end of its points
_SKIP = 2  # the first node outside its subtree
_NODE_COLUMNS = 3


class KdTree(NamedTuple):
    """Nodes are in depth-first order, so that a search needs no stack: it steps to the next node or skips a subtree."""

    points: np.ndarray
    """The points, reordered so that those of each node are together."""
    order: np.ndarray
    """The input row of each of ``points``."""
    boxes: np.ndarray
    """The bounding box of each node."""
    nodes: np.ndarray


def axes_of(points: np.ndarray) -> tuple[int, ...]:
    """The ``axes`` that a kernel needs for these points."""
    return (0,) * points.shape[1]


def build_tree(points: np.ndarray) -> KdTree:
    return KdTree(*_split(points.copy(), _LEAF_POINTS, 0.0, axes_of(points)))


def pool(points: np.ndarray, radius: float) -> np.ndarray:
    """Number groups of points that each fit in a ball of this radius.

    >>> pool(np.array([[0.0], [9.0], [0.5]]), 1.0).tolist()
    [0, 1, 0]
    """
    _, order, _, nodes = _split(points.copy(), 1, radius, axes_of(points))
    next_nodes = np.arange(1, len(nodes) + 1)
    leaves = nodes[nodes[:, _SKIP] == next_nodes]
    leaf_sizes = leaves[:, _END] - leaves[:, _BEGIN]
    groups = np.empty(len(points), np.int64)
    groups[order] = np.repeat(np.arange(len(leaves)), leaf_sizes)
    return groups


@inner
def range_search(
    centre: np.ndarray,
    radius: float,
    points: np.ndarray,
    boxes: np.ndarray,
    nodes: np.ndarray,
    found: np.ndarray,
    axes: tuple[int, ...],
) -> int:
    """List the tree's points within ``radius`` of ``centre`` at the front of ``found``, and count them."""
    radius_squared = radius * radius
    node = 0
    count = 0
    while node < len(nodes):
        gap_squared = 0.0
        for axis in range(len(axes)):
            below = boxes[node, _LOW, axis] - centre[axis]
            above = centre[axis] - boxes[node, _HIGH, axis]
            gap_squared += max(below, above, 0.0) ** 2
        if gap_squared > radius_squared:
            node = nodes[node, _SKIP]
            continue
        is_leaf = nodes[node, _SKIP] == node + 1
        if is_leaf:
            for point in range(nodes[node, _BEGIN], nodes[node, _END]):
                distance_squared = 0.0
                for axis in range(len(axes)):
                    distance_squared += (points[point, axis] - centre[axis]) ** 2
                # Every point is written and only a near one is kept, which is quicker than a branch.
                found[count] = point
                count += int(distance_squared <= radius_squared)
        node += 1
    return count


@innermost
def _set_bounds(box: np.ndarray, points: np.ndarray, begin: int, end: int, axes: tuple[int, ...]) -> None:
    for axis in range(len(axes)):
        box[_LOW, axis] = points[begin, axis]
        box[_HIGH, axis] = points[begin, axis]
    for point in range(begin + 1, end):
        for axis in range(len(axes)):
            value = points[point, axis]
            box[_LOW, axis] = min(box[_LOW, axis], value)
            box[_HIGH, axis] = max(box[_HIGH, axis], value)


@innermost
def _longest_axis(box: np.ndarray, axes: tuple[int, ...]) -> int:
    longest = 0
    for axis in range(len(axes)):
        length = box[_HIGH, axis] - box[_LOW, axis]
        if length > box[_HIGH, longest] - box[_LOW, longest]:
            longest = axis
    return longest


@inner
def _fit_in_ball(points: np.ndarray, box: np.ndarray, radius: float, axes: tuple[int, ...]) -> bool:
    """Whether all the points are within ``radius`` of the middle of their box."""
    for point in range(len(points)):
        distance_squared = 0.0
        for axis in range(len(axes)):
            middle = 0.5 * (box[_LOW, axis] + box[_HIGH, axis])
            distance_squared += (points[point, axis] - middle) ** 2
        if distance_squared > radius * radius:
            return False
    return True


@inner
def _partition(points: np.ndarray, order: np.ndarray, cut_axis: int, cut: float, axes: tuple[int, ...]) -> int:
    """Move the points below the cut to the front, and count them."""
    front = 0
    for point in range(len(points)):
        is_below = points[point, cut_axis] < cut
        # Swapping every point is quicker than a branch that the processor cannot predict.
        for axis in range(len(axes)):
            points[point, axis], points[front, axis] = points[front, axis], points[point, axis]
        order[point], order[front] = order[front], order[point]
        front += int(is_below)
    return front


@kernel(cost_us=100)
def _split(
    points: np.ndarray, leaf_points: int, leaf_radius: float, axes: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of a `KdTree`. ``points`` are reordered in place.

    Each box is halved along its longest side until it has at most ``leaf_points``, or they fit in a ball of
    ``leaf_radius``.
    """
    node_capacity = 2 * len(points)
    # Pooling, with one point to a leaf, never searches the tree. It saves memory by using one box again and again.
    box_capacity = node_capacity if leaf_points > 1 else 1
    order = np.arange(len(points))
    boxes = np.empty((box_capacity, 2, len(axes)))
    nodes = np.empty((node_capacity, _NODE_COLUMNS), np.int64)
    first_node_at = np.full(len(points) + 1, -1)  # for each point, the first node that begins there
    waiting = [(0, len(points))]
    count = 0
    while waiting:
        begin, end = waiting.pop()
        box = boxes[min(count, box_capacity - 1)]
        nodes[count, _BEGIN] = begin
        nodes[count, _END] = end
        if first_node_at[begin] < 0:
            first_node_at[begin] = count
        count += 1

        _set_bounds(box, points, begin, end, axes)
        cut_axis = _longest_axis(box, axes)
        low = box[_LOW, cut_axis]
        high = box[_HIGH, cut_axis]
        if end - begin <= leaf_points or low == high:
            continue
        may_fit = high - low <= 2 * leaf_radius
        if may_fit and _fit_in_ball(points[begin:end], box, leaf_radius, axes):
            continue

        cut = 0.5 * (low + high)
        if cut <= low:  # there is no float between the two
            cut = high
        middle = begin + _partition(points[begin:end], order[begin:end], cut_axis, cut, axes)
        waiting.append((middle, end))
        waiting.append((begin, middle))

    first_node_at[len(points)] = count
    for node in range(count):
        nodes[node, _SKIP] = first_node_at[nodes[node, _END]]
    return points, order, boxes[:count], nodes[:count]
