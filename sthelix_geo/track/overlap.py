"""Outlines as the tracker holds them, and how much they overlap after a shift."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.ragged import argmax_by, owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground


@dataclass(frozen=True)
class Shapes:
    """Outlines in the CRS's own units. ``rings`` and ``box`` are relative to the ``centre``, so a shift is free."""

    rings: Rings
    centre: np.ndarray
    area: np.ndarray
    box: np.ndarray

    def __len__(self) -> int:
        return len(self.area)

    @classmethod
    def of(cls, polygons: np.ndarray, ground: Ground) -> "Shapes":
        if not len(polygons):
            nothing = np.zeros(1, np.int64)
            return cls(Rings(np.zeros((0, 2)), nothing, nothing), np.zeros((0, 2)), np.zeros(0), np.zeros((0, 4)))
        rings = Rings.of_polygons(polygons)
        low, high = rings.bounds()
        if ground.period and (high - low)[:, 0].max() > ground.period / 2:
            rings = _across_the_seam(rings, ground)
            low, high = rings.bounds()
        owner = owners(rings.offsets)
        local = rings.xy - low[owner]
        area, centroid = rings.at(local).moments()
        local -= centroid[owner]
        return cls(
            rings.at(local), low + centroid, np.maximum(area, 1e-300), np.hstack([-centroid, high - low - centroid])
        )

    @property
    def radius(self) -> np.ndarray:
        return np.sqrt(self.area / np.pi)

    @property
    def bounds(self) -> np.ndarray:
        return self.box + np.tile(self.centre, 2)

    def take(self, which: np.ndarray) -> "Shapes":
        return Shapes(self.rings.take(which), self.centre[which], self.area[which], self.box[which])

    def concat(self, other: "Shapes") -> "Shapes":
        a, b = self.rings, other.rings
        starts, first = np.append(a.starts, a.starts[-1] + b.starts[1:]), np.append(a.first, a.first[-1] + b.first[1:])
        columns = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in ("centre", "area", "box"))
        return Shapes(Rings(np.concatenate([a.xy, b.xy]), starts, first), *columns)


def _across_the_seam(rings: Rings, ground: Ground) -> Rings:
    """With the parts that the seam divides put side by side."""
    x = rings.xy[:, 0]
    middle = (np.minimum.reduceat(x, rings.starts[:-1]) + np.maximum.reduceat(x, rings.starts[:-1])) / 2
    main = middle[argmax_by(rings.ring_areas(), rings.first)][owners(rings.first)]
    return rings.at(np.column_stack([x + (ground.near(middle, main) - middle)[owners(rings.starts)], rings.xy[:, 1]]))


def meeting(boxes: np.ndarray, others: np.ndarray, period: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of boxes that meet, on either side of the seam, in order."""
    if len(boxes) * len(others) <= 20_000:
        gap = (boxes[:, None, :2] + boxes[:, None, 2:] - others[:, :2] - others[:, 2:]) / 2
        if period:
            gap[..., 0] -= period * np.round(gap[..., 0] / period)
        reach = (boxes[:, None, 2:] - boxes[:, None, :2] + others[:, 2:] - others[:, :2]) / 2
        i, j = np.nonzero((np.abs(gap) <= reach).all(axis=2))
        return i, j
    return meeting_tree(boxes, box_tree(others), period)


def box_tree(boxes: np.ndarray) -> shapely.STRtree:
    return shapely.STRtree(_diagonals(boxes))


def meeting_tree(boxes: np.ndarray, tree: shapely.STRtree, period: float) -> tuple[np.ndarray, np.ndarray]:
    shifts = (0, -period, period) if period else (0,)
    i, j = np.hstack([tree.query(_diagonals(boxes + np.array([shift, 0, shift, 0]))) for shift in shifts])
    return np.divmod(np.unique(i * len(tree.geometries) + j), len(tree.geometries))


def _diagonals(boxes: np.ndarray) -> np.ndarray:
    """A tree sees only a geometry's box, and a line is the cheapest that has one."""
    return shapely.linestrings(boxes.reshape(-1, 2, 2))


def overlaps(a: Shapes, i: np.ndarray, b: Shapes, j: np.ndarray, offset: np.ndarray, period: float = 0) -> np.ndarray:
    """The area that each shape ``a[i]`` has in common with ``b[j]``, when its centre is ``offset`` from b's."""
    areas = np.zeros(len(i))
    for shift in (0, -period, period) if period else (0,):
        moved = offset + np.array([shift, 0])
        low, high = np.maximum(a.box[i, :2] + moved, b.box[j, :2]), np.minimum(a.box[i, 2:] + moved, b.box[j, 2:])
        meet = np.flatnonzero((low < high).all(axis=1))
        if len(meet):
            first, second = ((s.rings.xy, s.rings.starts, s.rings.first) for s in (a, b))
            areas[meet] += _overlaps(i[meet], first, j[meet], second, moved[meet], low[meet], high[meet])
    return np.minimum(areas, np.minimum(a.area[i], b.area[j]))


@inner
def _cover(
    rings: tuple[np.ndarray, ...], shape: int, x0: float, y0: float, dx: float, dy: float, size: int
) -> np.ndarray:
    """How much of each cell a shape covers along the middle of its row: a running sum of entries and exits."""
    xy, starts, first = rings
    begin, ring, steps = starts[first[shape]], first[shape], np.zeros(size * (size + 2))
    # Whole-array steps find the few edges that cross a row, so that plain Python is quick too.
    y = (xy[begin : starts[first[shape + 1]], 1] - y0) * (1 / dy) - 0.5
    rows = np.ceil(np.minimum(np.maximum(y, 0.0), size))
    for k in np.nonzero(rows[1:] != rows[:-1])[0]:
        while starts[ring + 1] <= begin + k:
            ring += 1
        if begin + k + 1 == starts[ring + 1]:
            continue
        x, from_y, from_row, to_row = (xy[begin + k, 0] - x0) / dx, y[k], int(rows[k]), int(rows[k + 1])
        slope, sign = (
            (xy[begin + k + 1, 0] - xy[begin + k, 0]) / dx / (y[k + 1] - from_y),
            1 if to_row < from_row else -1,
        )
        for row in range(min(from_row, to_row), max(from_row, to_row)):
            at = min(max(x + slope * (row - from_y), 0.0), float(size))
            cell, part = row * (size + 2) + int(at), at - int(at)
            steps[cell] += sign * (1 - part)
            steps[cell + 1] += sign * part
    return np.cumsum(steps)


@kernel(cost_us=600)
def _overlaps(
    i: np.ndarray,
    a: tuple[np.ndarray, ...],
    j: np.ndarray,
    b: tuple[np.ndarray, ...],
    offset: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Each pair is drawn on a small grid over the box that both reach: right to a few percent, at any size."""
    areas = np.zeros(len(i))
    for pair in range(len(i)):
        vertices = min(a[1][a[2][i[pair] + 1]] - a[1][a[2][i[pair]]], b[1][b[2][j[pair] + 1]] - b[1][b[2][j[pair]]])
        size = min(20 + int(math.sqrt(vertices)), 400)
        x0, y0 = low[pair, 0], low[pair, 1]
        dx, dy = (high[pair, 0] - x0) / size, (high[pair, 1] - y0) / size
        in_a = _cover(a, i[pair], x0 - offset[pair, 0], y0 - offset[pair, 1], dx, dy, size)
        in_both = np.maximum(np.minimum(in_a, _cover(b, j[pair], x0, y0, dx, dy, size)), 0.0)
        total = np.cumsum(in_both)[-1]  # unlike a sum, this adds in the same order compiled and not
        areas[pair] = total * dx * dy if total > 1e-6 else 0.0
    return areas
