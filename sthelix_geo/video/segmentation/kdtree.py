"""A k-d tree over weighted points, and the range searches that mean shift makes in it."""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, kernel

_LEAF_POINTS = 24
_MOST_SHIFTS = 100
_SETTLED = 0.01  # of the radius
_CAPTURED = 0.75  # of the radius
_RECENT_MODES = 16


class Tree(NamedTuple):
    """Nodes in depth-first order, so that a search needs no stack: it steps to the next node, or skips a subtree."""

    points: np.ndarray
    order: np.ndarray
    """The input row of each of ``points``."""
    boxes: np.ndarray
    """Each node's low and high corner."""
    nodes: np.ndarray
    """Each node's first point, the end of its points, and the first node outside it."""


def grow_tree(points: np.ndarray) -> Tree:
    return Tree(*_split(points.copy(), _LEAF_POINTS, 0.0, (0,) * points.shape[1]))


def pool(points: np.ndarray, within: float) -> np.ndarray:
    """Number groups of points that each fit in a ball of radius ``within``.

    >>> pool(np.array([[0.0], [9.0], [0.5]]), 1.0).tolist()
    [0, 1, 0]
    """
    _, order, _, nodes = _split(points.copy(), 1, within, (0,) * points.shape[1])
    leaves = nodes[nodes[:, 2] == np.arange(1, len(nodes) + 1)]
    groups = np.empty(len(points), np.int64)
    groups[order] = np.repeat(np.arange(len(leaves)), leaves[:, 1] - leaves[:, 0])
    return groups


def climb(seeds: np.ndarray, tree: Tree, weights: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The mode that each seed shifts to, and the weight within ``radius`` of it. ``weights`` are in tree order."""
    return _climb(seeds, tree.points, weights, tree.boxes, tree.nodes, radius, (0,) * seeds.shape[1])


def claim(points: np.ndarray, ranking: np.ndarray, radius: float) -> np.ndarray:
    """Each point's leader. In order of ``ranking``, a point that has none leads the free points within ``radius``."""
    tree = grow_tree(points)
    return _claim(points, ranking, *tree, radius, (0,) * points.shape[1])


# ``axes`` is a tuple as long as a point. Its length is part of its type, so the loops over it are unrolled.


@inner
def _fits(points: np.ndarray, box: np.ndarray, within: float, axes: tuple[int, ...]) -> bool:
    for i in range(len(points)):
        squared = 0.0
        for k in range(len(axes)):
            squared += (points[i, k] - 0.5 * (box[0, k] + box[1, k])) ** 2
        if squared > within * within:
            return False
    return True


@inner
def _partition(points: np.ndarray, order: np.ndarray, axis: int, cut: float, axes: tuple[int, ...]) -> int:
    """Move the points below the cut to the front. Swapping every point is quicker than a branch that is a coin toss."""
    front = 0
    for i in range(len(points)):
        below = points[i, axis] < cut
        for k in range(len(axes)):
            points[i, k], points[front, k] = points[front, k], points[i, k]
        order[i], order[front] = order[front], order[i]
        front += int(below)
    return front


@kernel(cost_us=100)
def _split(
    points: np.ndarray, leaf_points: int, within: float, axes: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Halve each box's longest side until it holds few points, or its points fit in a ball. Reorders ``points``."""
    order = np.arange(len(points))
    boxes = np.empty((2 * len(points) if leaf_points > 1 else 1, 2, len(axes)))
    nodes = np.empty((2 * len(points), 3), np.int64)
    first_at = np.full(len(points) + 1, -1)
    waiting = [(0, len(points))]
    count = 0
    while waiting:
        begin, end = waiting.pop()
        box = boxes[min(count, len(boxes) - 1)]  # pooling keeps no boxes
        nodes[count, 0], nodes[count, 1] = begin, end
        if first_at[begin] < 0:
            first_at[begin] = count
        count += 1
        for k in range(len(axes)):
            box[0, k] = box[1, k] = points[begin, k]
        for i in range(begin + 1, end):
            for k in range(len(axes)):
                box[0, k], box[1, k] = min(box[0, k], points[i, k]), max(box[1, k], points[i, k])
        axis = 0
        for k in range(len(axes)):
            if box[1, k] - box[0, k] > box[1, axis] - box[0, axis]:
                axis = k
        low, high = box[0, axis], box[1, axis]
        if end - begin <= leaf_points or low == high:
            continue
        if high - low <= 2 * within and _fits(points[begin:end], box, within, axes):
            continue
        cut = 0.5 * (low + high)
        middle = begin + _partition(points[begin:end], order[begin:end], axis, cut if cut > low else high, axes)
        waiting.append((middle, end))
        waiting.append((begin, middle))
    first_at[len(points)] = count
    for node in range(count):
        nodes[node, 2] = first_at[nodes[node, 1]]
    return points, order, boxes[:count], nodes[:count]


@inner
def _search(
    centre: np.ndarray,
    radius: float,
    points: np.ndarray,
    boxes: np.ndarray,
    nodes: np.ndarray,
    found: np.ndarray,
    axes: tuple[int, ...],
) -> int:
    """List the points within ``radius`` in ``found``, and count them."""
    node = count = 0
    while node < len(nodes):
        gap = 0.0
        for k in range(len(axes)):
            gap += max(boxes[node, 0, k] - centre[k], centre[k] - boxes[node, 1, k], 0.0) ** 2
        if gap > radius * radius:
            node = nodes[node, 2]
            continue
        if nodes[node, 2] == node + 1:
            for i in range(nodes[node, 0], nodes[node, 1]):
                squared = 0.0
                for k in range(len(axes)):
                    squared += (points[i, k] - centre[k]) ** 2
                found[count] = i
                count += int(squared <= radius * radius)
        node += 1
    return count


@inner
def _captor(place: np.ndarray, modes: np.ndarray, recent: np.ndarray, radius: float, axes: tuple[int, ...]) -> int:
    """A mode already found within ``radius``, or −1."""
    for other in recent:
        squared = 0.0
        for k in range(len(axes)):
            squared += (modes[other, k] - place[k]) ** 2
        if squared <= radius * radius:
            return other
    return -1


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
    modes, masses = seeds.copy(), np.zeros(len(seeds))
    found, pull = np.empty(len(points), np.int64), np.empty(len(axes))
    recent, fresh = np.empty(_RECENT_MODES, np.int64), 0
    for seed in range(len(seeds)):
        mode, captor = modes[seed], -1
        for _ in range(_MOST_SHIFTS):
            # A seed this near a mode would end up in its cluster, so the rest of its climb is saved.
            captor = _captor(mode, modes, recent[: min(fresh, _RECENT_MODES)], _CAPTURED * radius, axes)
            if captor >= 0:
                break
            mass = moved = 0.0
            pull[:] = 0.0
            for i in found[: _search(mode, radius, points, boxes, nodes, found, axes)]:
                mass += weights[i]
                for k in range(len(axes)):
                    pull[k] += weights[i] * (points[i, k] - mode[k])
            if mass == 0:
                break
            masses[seed] = mass
            for k in range(len(axes)):
                mode[k] += pull[k] / mass
                moved += (pull[k] / mass) ** 2
            if moved <= (_SETTLED * radius) ** 2:
                break
        if captor >= 0:
            mode[:], masses[seed] = modes[captor], masses[captor]
        else:
            recent[fresh % _RECENT_MODES] = seed
            fresh += 1
    return modes, masses


@kernel(cost_us=200)
def _claim(
    unordered: np.ndarray,
    ranking: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    boxes: np.ndarray,
    nodes: np.ndarray,
    radius: float,
    axes: tuple[int, ...],
) -> np.ndarray:
    leaders, found = np.full(len(points), -1), np.empty(len(points), np.int64)
    for leader in ranking:
        if leaders[leader] < 0:
            for i in found[: _search(unordered[leader], radius, points, boxes, nodes, found, axes)]:
                if leaders[order[i]] < 0:
                    leaders[order[i]] = leader
    return leaders
