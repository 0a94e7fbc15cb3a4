"""How far points lie from an outline, by a bounding-box tree over its edges.

Edge ``i`` runs from vertex ``i`` to vertex ``i + 1``. The last vertex of a ring begins none, which ``is_edge`` tells.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.units import FULL_TURN_DEG

# Larger leaves make a smaller tree, but more edges to measure in each.
_EDGES_PER_LEAF = 8
# The tree is a binary heap: the children of node n are 2n and 2n + 1.
_ROOT = 1
# The columns of a box. The far sides are negated, so that joining two boxes takes the minimum of every column.
_WEST, _SOUTH, _MINUS_EAST, _MINUS_NORTH = range(4)
_BOX_COLUMNS = 4
# Keeps an edge of no length from a division by zero.
_TINY = 1e-300

# The columns of an advance: its length, its start on the old outline, and its end on the new one.
_LENGTH, _FROM_X, _FROM_Y, _TO_X, _TO_Y = range(5)
_ADVANCE_COLUMNS = 5
# An advance under this share of the outline's width is rounding error.
_ROUNDING_SHARE = 1e-6
# An advance counts as equal to the farthest if it falls short by this share of it, or by the noise.
_EQUAL_SHARE = 0.1
# However great the noise, it excuses no more than this share of the farthest advance.
_NOISE_SHARE_LIMIT = 0.5
# Advances are binned by direction, in steps of 15°.
_DIRECTIONS = 24
# Growth has a direction only if the farthest advances leave an arc this wide empty.
_ONE_SIDED_GAP_DEG = 135


def signed_distance(points: np.ndarray, outline: Rings) -> np.ndarray:
    """Each point's distance from one outline: negative inside."""
    return _signed_distances(np.ascontiguousarray(points), outline.xy, _edge_mask(outline))


def farthest_advance(rings: Rings, new: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the shapes ``new``, the farthest that each lies outside the shape before it, and which way.

    Returns the distance, and the two ends of that advance as (x, y, x, y). The first x is NaN where there is no advance
    or it is even all round: where advances within a tenth, or within ``noise``, of the farthest leave no gap of 135°.
    """
    advances = np.full((len(new), _ADVANCE_COLUMNS), np.nan)
    _advances(rings.xy, _edge_mask(rings), rings.offsets, new, noise, advances)
    return advances[:, _LENGTH], advances[:, _FROM_X:]


def _edge_mask(rings: Rings) -> np.ndarray:
    is_edge = np.ones(len(rings.xy), bool)
    is_edge[rings.starts[1:] - 1] = False
    return is_edge


@inner
def _box_tree(xy: np.ndarray, is_edge: np.ndarray) -> np.ndarray:
    """The bounding box of every node. Each leaf holds a few edges in a row."""
    leaves = 1
    while leaves * _EDGES_PER_LEAF < len(xy):
        leaves *= 2
    boxes = np.full((2 * leaves, _BOX_COLUMNS), np.inf)
    for edge in range(len(xy)):
        if not is_edge[edge]:
            continue
        leaf = leaves + edge // _EDGES_PER_LEAF
        for axis in range(2):
            start = xy[edge, axis]
            end = xy[edge + 1, axis]
            far_side = _MINUS_EAST + axis
            boxes[leaf, axis] = min(boxes[leaf, axis], start, end)
            boxes[leaf, far_side] = min(boxes[leaf, far_side], -start, -end)
    for node in range(leaves - 1, 0, -1):
        child = 2 * node
        for side in range(_BOX_COLUMNS):
            boxes[node, side] = min(boxes[child, side], boxes[child + 1, side])
    return boxes


@inner
def _from_edge(xy: np.ndarray, edge: int, x: float, y: float) -> tuple[float, float]:
    """The vector from an edge's nearest point to (x, y)."""
    point_x = x - xy[edge, 0]
    point_y = y - xy[edge, 1]
    edge_x = xy[edge + 1, 0] - xy[edge, 0]
    edge_y = xy[edge + 1, 1] - xy[edge, 1]
    squared_length = edge_x * edge_x + edge_y * edge_y + _TINY
    share = (point_x * edge_x + point_y * edge_y) / squared_length
    share = min(max(share, 0.0), 1.0)
    return point_x - share * edge_x, point_y - share * edge_y


@inner
def _next_node(node: int) -> int:
    """The next node of a depth-first walk that skips this one's children, or the root at the end."""
    while node % 2 == 1 and node > _ROOT:
        node //= 2
    return node + 1 if node > _ROOT else _ROOT


@inner
def _nearest(
    xy: np.ndarray, is_edge: np.ndarray, boxes: np.ndarray, x: float, y: float, guess: int
) -> tuple[float, int]:
    """The signed distance to the outline, and the nearest edge. A good ``guess`` of that edge prunes the walk.

    The same walk finds the sign: the point is inside if a ray to the west crosses an odd number of edges.
    """
    leaves = len(boxes) // 2
    nearest_edge = guess
    dx, dy = _from_edge(xy, guess, x, y)
    least_squared = dx * dx + dy * dy
    inside = False
    node = _ROOT
    while True:
        west = boxes[node, _WEST]
        dx = max(west - x, x + boxes[node, _MINUS_EAST], 0.0)
        dy = max(boxes[node, _SOUTH] - y, y + boxes[node, _MINUS_NORTH], 0.0)
        may_be_nearer = dx * dx + dy * dy < least_squared
        if may_be_nearer or (dy == 0 and west <= x):  # or else the ray passes through the box
            if node < leaves:
                node *= 2
                continue
            first_edge = (node - leaves) * _EDGES_PER_LEAF
            for edge in range(first_edge, min(first_edge + _EDGES_PER_LEAF, len(xy))):
                if not is_edge[edge]:
                    continue
                dx, dy = _from_edge(xy, edge, x, y)
                squared = dx * dx + dy * dy
                if squared < least_squared:
                    least_squared = squared
                    nearest_edge = edge
                start_y = xy[edge, 1]
                end_y = xy[edge + 1, 1]
                if (start_y > y) != (end_y > y):
                    share = (y - start_y) / (end_y - start_y)
                    crossing_x = xy[edge, 0] + share * (xy[edge + 1, 0] - xy[edge, 0])
                    inside ^= crossing_x < x
        node = _next_node(node)
        if node == _ROOT:
            distance = math.sqrt(least_squared)
            return (-distance if inside else distance), nearest_edge


@kernel(cost_us=150)
def _signed_distances(points: np.ndarray, xy: np.ndarray, is_edge: np.ndarray) -> np.ndarray:
    boxes = _box_tree(xy, is_edge)
    distances = np.empty(len(points))
    edge = int(np.argmax(is_edge))
    for i in range(len(points)):
        distances[i], edge = _nearest(xy, is_edge, boxes, points[i, 0], points[i, 1], edge)
    return distances


@kernel(cost_us=15)
def _advances(
    xy: np.ndarray, is_edge: np.ndarray, offsets: np.ndarray, new: np.ndarray, noise: np.ndarray, advances: np.ndarray
) -> None:
    for row in range(len(new)):
        shape = new[row]
        old_begin = offsets[shape - 1]
        begin = offsets[shape]
        end = offsets[shape + 1]
        _find_advance(xy[old_begin:begin], is_edge[old_begin:begin], xy[begin:end], noise[row], advances[row])


@inner
def _find_advance(old: np.ndarray, is_edge: np.ndarray, new: np.ndarray, noise: float, advance: np.ndarray) -> None:
    """Fill in the farthest ``advance`` of the ``new`` vertices beyond the ``old`` outline."""
    boxes = _box_tree(old, is_edge)
    width = -boxes[_ROOT, _MINUS_EAST] - boxes[_ROOT, _WEST]
    height = -boxes[_ROOT, _MINUS_NORTH] - boxes[_ROOT, _SOUTH]
    farthest = _ROUNDING_SHARE * max(width, height)
    farthest_by_direction = np.zeros(_DIRECTIONS)
    advance[_LENGTH] = 0.0
    edge = int(np.argmax(is_edge))

    # A coarse pass first lets the full pass skip most vertices.
    for stride in (int(math.sqrt(len(new))), 1):
        measured_x, measured_y = 0.0, 0.0
        distance = np.inf
        for i in range(0, len(new), stride):
            x, y = new[i, 0], new[i, 1]
            least = _least_equal(farthest, noise)
            # Two upper bounds spare most walks of the tree: by the last vertex measured, and by its nearest edge.
            step_x, step_y = x - measured_x, y - measured_y
            bound_by_vertex = distance + math.sqrt(step_x * step_x + step_y * step_y)
            dx, dy = _from_edge(old, edge, x, y)
            bound_by_edge = math.sqrt(dx * dx + dy * dy)
            if min(bound_by_vertex, bound_by_edge) < least:
                continue

            distance, edge = _nearest(old, is_edge, boxes, x, y, edge)
            measured_x, measured_y = x, y
            if distance >= least:
                dx, dy = _from_edge(old, edge, x, y)
                direction = _direction_bin(dx, dy)
                farthest_by_direction[direction] = max(farthest_by_direction[direction], distance)
                if distance > farthest:
                    farthest = distance
                    advance[_LENGTH] = distance
                    advance[_FROM_X] = x - dx
                    advance[_FROM_Y] = y - dy
                    advance[_TO_X] = x
                    advance[_TO_Y] = y

    if _is_even(farthest_by_direction, _least_equal(farthest, noise)):
        advance[_FROM_X] = np.nan


@inner
def _least_equal(farthest: float, noise: float) -> float:
    """The least advance that counts as equal to the farthest."""
    excused_by_noise = min(noise, _NOISE_SHARE_LIMIT * farthest)
    return farthest - max(_EQUAL_SHARE * farthest, excused_by_noise)


@inner
def _direction_bin(dx: float, dy: float) -> int:
    """The nearest of the directions, counted clockwise from north."""
    turns = math.atan2(dx, dy) / math.tau + 1
    return int(turns * _DIRECTIONS + 0.5) % _DIRECTIONS


@inner
def _is_even(farthest_by_direction: np.ndarray, least: float) -> bool:
    """Whether advances of at least ``least`` go all round, with no wide gap."""
    gap = 0
    widest_gap = 0
    for direction in range(2 * _DIRECTIONS):  # twice round, since a gap may span north
        if farthest_by_direction[direction % _DIRECTIONS] >= least:
            gap = 0
        else:
            gap += 1
        widest_gap = max(widest_gap, gap)
    return widest_gap * FULL_TURN_DEG < _ONE_SIDED_GAP_DEG * _DIRECTIONS
