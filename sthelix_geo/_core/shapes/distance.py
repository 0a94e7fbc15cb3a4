"""How far points lie from an outline, by a tree of boxes over its edges."""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.shapes.rings import Rings

_LEAF = 8
_DIRECTIONS = 24


def signed_distance(points: np.ndarray, outline: Rings) -> np.ndarray:
    """Each point's distance from one outline: negative inside."""
    return _signed_distances(np.ascontiguousarray(points), outline.xy, _real_edges(outline))


def farthest_advance(rings: Rings, new: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the shapes ``new``, the farthest that each lies outside the shape before it, and which way.

    Returns the distance, and the two ends of that advance as (x, y, x, y). These are NaN where there is no advance or
    it is even all round: where advances within a tenth, or within ``noise``, of the farthest leave no gap of 135°.
    """
    found = np.full((len(new), 5), np.nan)
    _advances(rings.xy, _real_edges(rings), rings.offsets, new, noise, found)
    return found[:, 0], found[:, 1:]


def _real_edges(rings: Rings) -> np.ndarray:
    real = np.ones(len(rings.xy), bool)
    real[rings.starts[1:] - 1] = False
    return real


@inner
def _boxes(xy: np.ndarray, real: np.ndarray) -> np.ndarray:
    """A binary heap of bounding boxes, whose leaves each hold a few edges in a row."""
    leaves = 1
    while leaves * _LEAF < len(xy):
        leaves *= 2
    boxes = np.full((2 * leaves, 4), np.inf)  # least x, y, −x and −y
    for i in range(len(xy)):
        if real[i]:
            leaf = leaves + i // _LEAF
            for axis in range(2):
                boxes[leaf, axis] = min(boxes[leaf, axis], xy[i, axis], xy[i + 1, axis])
                boxes[leaf, axis + 2] = min(boxes[leaf, axis + 2], -xy[i, axis], -xy[i + 1, axis])
    for node in range(leaves - 1, 0, -1):
        for side in range(4):
            boxes[node, side] = min(boxes[2 * node, side], boxes[2 * node + 1, side])
    return boxes


@inner
def _foot(xy: np.ndarray, edge: int, x: float, y: float) -> tuple[float, float]:
    """The step from an edge's nearest point to (x, y)."""
    px, py = x - xy[edge, 0], y - xy[edge, 1]
    ex, ey = xy[edge + 1, 0] - xy[edge, 0], xy[edge + 1, 1] - xy[edge, 1]
    share = min(max((px * ex + py * ey) / (ex * ex + ey * ey + 1e-300), 0.0), 1.0)
    return px - share * ex, py - share * ey


@inner
def _next_node(node: int) -> int:
    """The next node of a depth-first walk that skips this one's children, or 1 at the end."""
    while node % 2 == 1 and node > 1:
        node //= 2
    return node + 1 if node > 1 else 1


@inner
def _nearest(xy: np.ndarray, real: np.ndarray, boxes: np.ndarray, x: float, y: float, edge: int) -> tuple[float, int]:
    """The signed distance to the outline and the nearest edge. ``edge`` is a first guess."""
    dx, dy = _foot(xy, edge, x, y)
    best, leaves, node, inside = dx * dx + dy * dy, len(boxes) // 2, 1, False
    while True:
        dx = max(boxes[node, 0] - x, x + boxes[node, 2], 0.0)
        dy = max(boxes[node, 1] - y, y + boxes[node, 3], 0.0)
        if dx * dx + dy * dy < best or (dy == 0 and boxes[node, 0] <= x):  # may be nearer, or cross the ray west
            if node < leaves:
                node *= 2
                continue
            for i in range((node - leaves) * _LEAF, min((node - leaves + 1) * _LEAF, len(xy))):
                if real[i]:
                    dx, dy = _foot(xy, i, x, y)
                    if dx * dx + dy * dy < best:
                        best, edge = dx * dx + dy * dy, i
                    if (xy[i, 1] > y) != (xy[i + 1, 1] > y):
                        share = (y - xy[i, 1]) / (xy[i + 1, 1] - xy[i, 1])
                        inside ^= xy[i, 0] + share * (xy[i + 1, 0] - xy[i, 0]) < x
        node = _next_node(node)
        if node == 1:
            return (-math.sqrt(best) if inside else math.sqrt(best)), edge


@kernel(cost_us=150)
def _signed_distances(points: np.ndarray, xy: np.ndarray, real: np.ndarray) -> np.ndarray:
    boxes, distances, edge = _boxes(xy, real), np.empty(len(points)), int(np.argmax(real))
    for i in range(len(points)):
        distances[i], edge = _nearest(xy, real, boxes, points[i, 0], points[i, 1], edge)
    return distances


@inner
def _rival(best: float, noise: float) -> float:
    """The least advance that counts as about equal to the best."""
    return best - max(0.1 * best, min(noise, 0.5 * best))


@inner
def _is_even(reach: np.ndarray, least: float) -> bool:
    gap = widest = 0
    for direction in range(2 * _DIRECTIONS):
        gap = 0 if reach[direction % _DIRECTIONS] >= least else gap + 1
        widest = max(widest, gap)
    return widest * 360 < 135 * _DIRECTIONS


@kernel(cost_us=15)
def _advances(
    xy: np.ndarray, real: np.ndarray, offsets: np.ndarray, new: np.ndarray, noise: np.ndarray, found: np.ndarray
) -> None:
    for row in range(len(new)):
        a, b, c = offsets[new[row] - 1], offsets[new[row]], offsets[new[row] + 1]
        old, old_real = xy[a:b], real[a:b]
        boxes, reach = _boxes(old, old_real), np.zeros(_DIRECTIONS)
        best = 1e-6 * max(-boxes[1, 2] - boxes[1, 0], -boxes[1, 3] - boxes[1, 1])  # less is rounding error
        found[row, 0], edge = 0.0, int(np.argmax(old_real))
        for stride in (int(math.sqrt(c - b)), 1):  # a coarse pass first lets the full pass skip most vertices
            last_x, last_y, last = 0.0, 0.0, np.inf
            for i in range(b, c, stride):
                x, y, least = xy[i, 0], xy[i, 1], _rival(best, noise[row])
                dx, dy = _foot(old, edge, x, y)
                moved = math.sqrt((x - last_x) * (x - last_x) + (y - last_y) * (y - last_y))
                if min(last + moved, math.sqrt(dx * dx + dy * dy)) < least:
                    continue
                last, edge = _nearest(old, old_real, boxes, x, y, edge)
                last_x, last_y = x, y
                if last >= least:
                    dx, dy = _foot(old, edge, x, y)
                    direction = int((math.atan2(dx, dy) / math.tau + 1) * _DIRECTIONS + 0.5) % _DIRECTIONS
                    reach[direction] = max(reach[direction], last)
                    if last > best:
                        best = last
                        found[row, 0], found[row, 1], found[row, 2] = last, x - dx, y - dy
                        found[row, 3], found[row, 4] = x, y
        if _is_even(reach, _rival(best, noise[row])):
            found[row, 1] = np.nan
