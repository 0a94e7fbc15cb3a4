"""A differential snake: an outline that settles on the edges of each new picture, held by a spring to its last shape.

Points are (column, row) in pixels. Vertices move along their normals only, so energies are tables of vertex by offset.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo.video.snakes.matching import Crop, best_shift, crop_round

_WORKING_RADIUS = 48  # pixels: a larger object is seen at a coarser zoom
_SMALLEST_AREA = 4.0
# In zoomed pixels:
_BLUR = 1.3
_SOFT = 6.0  # the width of an edge
_SPACING = 2.0
_LEAST_UNCERTAINTY = 1.5
# Energies, against a usual edge's 1:
_CONTINUITY = 0.06
_CURVATURE = 0.15
_SPRING = 0.8
_REGION = 0.2  # for each pixel on the wrong side
_FADED = 0.15  # edges this weak mean that the object has gone
_MOST_ROUNDS = 4


@dataclass(frozen=True)
class Snake:
    ring: np.ndarray
    doubt: np.ndarray
    """Each vertex's standard deviation along its normal, in pixels."""
    contrast: np.ndarray
    """At each vertex, the inside's channels less the outside's."""
    level: float
    """Where the outline was drawn on the way from the outside's value (0) to the inside's (1)."""
    plainness: float
    """How well that one level told inside from outside when drawn, from 0 to 1."""
    strength: float
    """The usual slope of its edges of late."""
    blur: float = _BLUR
    margin: float = 0.0
    """How far outside the ring the outline lies, as a share of its radius."""

    @property
    def outline(self) -> shapely.Geometry:
        shape = shapely.make_valid(shapely.Polygon(self.ring))
        return shape.buffer(self.margin * self.radius, quad_segs=4) if self.margin else shape

    @property
    def radius(self) -> float:
        return float(np.sqrt(shapely.Polygon(self.ring).area / np.pi))

    @property
    def zoom(self) -> int:
        return int(np.ceil(self.radius / _WORKING_RADIUS))

    @property
    def uncertainty(self) -> float:
        """Pixels within which the true edge is expected: two standard deviations."""
        return max(_LEAST_UNCERTAINTY * self.zoom, 2 * float(np.sqrt(np.mean(self.doubt**2))))


class _Profiles(NamedTuple):
    normals: np.ndarray
    offsets: np.ndarray
    """Pixels outward."""
    values: np.ndarray
    inside: np.ndarray
    outside: np.ndarray


def start_snake(shape: shapely.Polygon, picture: np.ndarray, stiffness: float) -> Snake | None:
    """Settle a drawn outline on the nearest edges. None if there are none."""
    ring = np.array(shapely.geometry.polygon.orient(shape).exterior.coords)[:-1]
    blank = Snake(ring, np.zeros(len(ring)), np.zeros((len(ring), picture.shape[2])), 0.5, 0.0, 0.0)
    snake = _respaced(blank, ring)
    if snake is None:
        return None
    crop = _crop(snake, picture)
    across = _profiles(snake, crop)
    contrast = across.inside - across.outside
    on = np.nan_to_num(across.values[:, len(across.offsets) // 2] - across.outside)
    level = float((on * contrast).sum() / max((contrast**2).sum(), 1e-300))
    # A line drawn on a soft edge chooses a level. One drawn clear of the edge is only rough, and means its middle.
    level = float(np.interp(level, [0.17, 0.25, 0.6, 0.7], [0.5, 0.25, 0.6, 0.5]))
    snake = replace(snake, contrast=contrast, level=level)
    agreement = np.mean((_insideness(snake, across) * -np.sign(across.offsets))[:, np.abs(across.offsets) > crop.zoom])
    drawn = replace(snake, plainness=float(np.clip((agreement - 0.2) / 0.3, 0, 1)))
    settled = _settle(drawn, crop, stiffness)
    return settled and _at_rest(settled, drawn.radius, picture, stiffness)


def _at_rest(snake: Snake, drawn_radius: float, picture: np.ndarray, stiffness: float) -> Snake | None:
    """Suit the smoothing to the edge, and take up any slack, which would show as change on the next frame."""
    across = _profiles(snake, _crop(snake, picture))
    seen = np.isfinite(across.values).all(axis=(1, 2))
    profile = np.einsum("vok,vk->o", across.values[seen], snake.contrast[seen])
    width = np.ptp(profile) / (np.abs(np.diff(profile)).max() + 1e-300)
    soft = width > max(_SOFT, 0.6 * len(profile))
    rested: Snake | None = replace(snake, blur=width / 4, strength=0.0) if soft else snake
    for _ in range(4 if soft else 1):
        rested = rested and _settle(rested, _crop(rested, picture), stiffness)
    if rested is None or not soft:
        return rested
    # A slope as wide as the search has no one edge. The snake rides its steepest line, and the drawing says how far
    # from that the outline lies.
    return replace(rested, margin=float(np.clip(drawn_radius / rested.radius - 1, -0.3, 0.5)))


def advance_snake(
    snake: Snake, before: np.ndarray, picture: np.ndarray, expected: np.ndarray, reach: float | None, stiffness: float
) -> tuple[Snake | None, np.ndarray]:
    """The snake on the next picture, or None if the object is not there; and how far it shifted as a whole."""
    reach = min(max(snake.radius, 24.0) if reach is None else reach, max(picture.shape))
    shift = best_shift(before, picture, snake.ring, expected, reach, max(snake.zoom, int(reach / 200)))
    moved = replace(snake, ring=snake.ring + shift)
    return _settle(moved, _crop(moved, picture), stiffness), shift


def _span(snake: Snake) -> int:
    """How many zoomed pixels a vertex looks each way."""
    return int(np.clip(0.4 * snake.radius / snake.zoom, 5, 16))


def _crop(snake: Snake, picture: np.ndarray) -> Crop:
    return crop_round(picture, snake.ring, (3 * _span(snake) + 4) * snake.zoom, snake.zoom, snake.blur)


def _settle(snake: Snake, crop: Crop, stiffness: float) -> Snake | None:
    """Each round sees along truer normals, and judges inside and outside from nearer the edge."""
    usual = snake.strength
    for done in range(_MOST_ROUNDS):
        across = _profiles(snake, crop)
        edges = _edges(snake, across)
        seen = np.isfinite(across.values[:, len(across.offsets) // 2, 0])
        strength = float(np.median(edges[seen].max(axis=1))) if seen.mean() > 0.2 else 0.0
        if strength <= max(_FADED * usual, 1e-6 * float(np.abs(across.outside).max())):
            return None
        # Capped, so that a bright edge nearby does not outbid the object's own.
        edges = 1.5 * np.tanh(edges / (1.5 * strength))
        spring = _SPRING * stiffness / (0.5 + snake.doubt[:, None] / crop.zoom)
        energy = spring * (across.offsets / across.offsets[-1]) ** 2 - edges
        # A vertex with no edge in sight would be left behind, so the side that it is on pushes it along.
        inward = _insideness(snake, across) * np.clip(0.9 - edges.max(axis=1, keepdims=True), 0, 1)
        energy -= _REGION * snake.plainness * (np.cumsum(inward, axis=1) - inward / 2)
        offsets = across.offsets[_cheapest_loop(energy, _CONTINUITY * stiffness)]
        offsets = _relax(snake.ring, across, energy, offsets, stiffness)
        contrast = 0.7 * snake.contrast + 0.3 * (across.inside - across.outside)
        contrast += 0.5 * snake.plainness * (snake.contrast.mean(axis=0) - contrast)
        snake = replace(snake, doubt=_doubt(edges, across.offsets, offsets), contrast=contrast)
        moved = _respaced(snake, snake.ring + offsets[:, None] * across.normals)
        if moved is None:
            return None
        snake = moved
        if done and np.abs(offsets).max() < 3 * crop.zoom:
            break
    return replace(snake, strength=0.8 * usual + 0.2 * strength if usual else strength)


def _round_ring(values: np.ndarray, vertices: float) -> np.ndarray:
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(values, vertices, axis=0, mode="wrap")


def _profiles(snake: Snake, crop: Crop) -> _Profiles:
    smooth = _round_ring(snake.ring, 1.5)
    dx, dy = (np.roll(smooth, -1, axis=0) - np.roll(smooth, 1, axis=0)).T
    normals = np.column_stack([dy, -dx]) / (np.hypot(dx, dy)[:, None] + 1e-12)
    span = _span(snake)
    offsets = np.arange(-span, span + 1.0) * crop.zoom
    values = crop.sample(snake.ring[:, None] + offsets[:, None] * normals[:, None]).astype(float)
    deep = max(2, min(span, round(0.7 * snake.radius / crop.zoom)))
    sides = []
    for side in (values[:, span - deep : span - 1], values[:, span + 2 :]):
        sums, counts = (_round_ring(part.sum(axis=1), 3) for part in (np.nan_to_num(side), np.isfinite(side) * 1.0))
        sides.append(sums / np.maximum(counts, 1e-9))
    return _Profiles(normals, offsets, values, *sides)


def _edges(snake: Snake, across: _Profiles) -> np.ndarray:
    """The outward fall of the object's own contrast, counted most where it passes the level that was drawn."""
    direction = snake.contrast / (np.linalg.norm(snake.contrast, axis=1, keepdims=True) + 1e-300)
    heights = np.einsum("vok,vk->vo", across.values - across.outside[:, None], direction)
    rise = np.abs(((across.inside - across.outside) * direction).sum(axis=1, keepdims=True))
    rise = np.maximum(rise, 0.5 * np.median(rise)) + 1e-30
    off_level = (heights / rise - snake.level) / min(snake.level, 1 - snake.level)
    return _round_ring(np.nan_to_num(-np.gradient(heights, axis=1) / (1 + off_level**2)), 0.7)


def _insideness(snake: Snake, across: _Profiles) -> np.ndarray:
    """1 where a value is plainly the object's and −1 where it is plainly not, by one rule for the whole ring."""
    direction = snake.contrast.mean(axis=0)
    seen = np.isfinite(across.values[:, len(across.offsets) // 2, 0])
    if not seen.any():
        return np.zeros(across.values.shape[:2])
    outside = np.median(across.outside[seen] @ direction)
    rise = max(np.mean(across.inside[seen] @ direction) - outside, 0.3 * direction @ direction, 1e-300)
    heights = (across.values @ direction - outside) / rise
    low, high = 0.6 * snake.level, 0.4 + 0.6 * snake.level
    return np.nan_to_num(np.interp(heights, [low - 0.1, low + 0.1, high - 0.1, high + 0.1], [-1, 0, 0, 1]))


def _cheapest_loop(energy: np.ndarray, continuity: float) -> np.ndarray:
    """The column of each row that gives the least energy round the ring. It gives the greedy search its start."""
    count, lap = len(energy), min(len(energy), 16)
    columns = np.arange(energy.shape[1])
    jump = continuity * (columns[:, None] - columns) ** 2
    # Running on past both ends stands in for closing the ring.
    total, sources = np.zeros(len(columns)), []
    for row in energy[np.arange(-lap, count + lap) % count]:
        ways = total + jump
        sources.append(ways.argmin(axis=1))
        total = ways[columns, sources[-1]] + row
    path = [total.argmin()]
    for source in sources[:0:-1]:
        path.append(source[path[-1]])
    return np.array(path[::-1][lap:-lap])


def _relax(ring: np.ndarray, across: _Profiles, energy: np.ndarray, start: np.ndarray, stiffness: float) -> np.ndarray:
    """The greedy search: each vertex takes the nearby offset with the least continuity, curvature and table energy."""
    zoom = across.offsets[1] - across.offsets[0]
    offsets = start.copy()
    for step in (0.5, 0.5, 0.25, 0.25, 0.125, 0.125):
        for turn in range(3):  # vertices three apart share no term, so they move at once
            own = np.arange(turn, len(ring), 3)
            tries = np.clip(offsets[own, None] + step * zoom * np.array([0, -1, 1]), *across.offsets[[0, -1]])
            points = (ring + offsets[:, None] * across.normals) / zoom
            a, b, d, e = (points[(own + k) % len(ring), None] for k in (-2, -1, 1, 2))
            c = (ring[own, None] + tries[..., None] * across.normals[own, None]) / zoom
            bends = ((a - 2 * b + c) ** 2 + (b - 2 * c + d) ** 2 + (c - 2 * d + e) ** 2).sum(axis=2)
            gaps = sum((tries - offsets[(own + k) % len(ring), None]) ** 2 for k in (-1, 1)) / zoom**2
            total = _lookup(energy[own], (tries - across.offsets[0]) / zoom)
            total += stiffness * (_CURVATURE * bends + _CONTINUITY * gaps)
            offsets[own] = tries[np.arange(len(own)), total.argmin(axis=1)]
    return offsets


def _lookup(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row between its columns, by a parabola, so that a minimum can lie between two pixels."""
    middle = np.clip(np.round(columns).astype(int), 1, table.shape[1] - 2)
    low, mid, high = (np.take_along_axis(table, middle + k, axis=1) for k in (-1, 0, 1))
    part = columns - middle
    return mid + part * (high - low) / 2 + part**2 * (high - 2 * mid + low) / 2


def _doubt(edges: np.ndarray, offsets: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The spread, about the chosen offset, of the places where each vertex's edge might be."""
    # Only noise and clutter slope the wrong way, so they tell how far an edge's height can be believed.
    clutter = np.sqrt(2 * np.mean(np.minimum(edges, 0) ** 2))
    odds = np.exp(_round_ring(edges, 1) / (0.09 + 0.6 * min(clutter, 0.2)))
    return np.sqrt((odds * (offsets - chosen[:, None]) ** 2).sum(axis=1) / odds.sum(axis=1))


def _respaced(snake: Snake, ring: np.ndarray) -> Snake | None:
    """The snake on a new ring, without loops and with evenly spaced vertices. None if it has shrunk away."""
    shape = shapely.Polygon(ring)
    if not shape.is_valid:
        shape = max(shapely.get_parts(shape.buffer(0)), key=shapely.area, default=shapely.Polygon())
    if shape.area < _SMALLEST_AREA:
        return None
    line = np.array(shapely.geometry.polygon.orient(shape).exterior.coords)
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1))])
    count = 3 * int(np.clip(round(along[-1] / (3 * _SPACING * snake.zoom)), 6, 700))
    even = np.column_stack([np.interp(np.arange(count) * along[-1] / count, along, axis) for axis in line.T])
    nearest = shapely.STRtree(shapely.points(ring)).nearest(shapely.points(even))
    return replace(snake, ring=even, doubt=snake.doubt[nearest], contrast=snake.contrast[nearest])
