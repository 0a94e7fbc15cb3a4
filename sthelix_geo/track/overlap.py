"""Outlines as the tracker holds them, and how much they overlap after a shift."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo.compiled import inner, kernel
from sthelix_geo.ground import Ground
from sthelix_geo.ragged import argmax_by, owners
from sthelix_geo.shapes.rings import Rings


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

    def take(self, which: np.ndarray) -> "Shapes":
        return Shapes(self.rings.take(which), self.centre[which], self.area[which], self.box[which])

    def then(self, other: "Shapes") -> "Shapes":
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
    tree, keys = shapely.STRtree(shapely.box(*others.T)), []
    for shift in (0, -period, period) if period else (0,):
        near = np.flatnonzero((boxes[:, 0] + shift <= others[:, 2].max()) & (boxes[:, 2] + shift >= others[:, 0].min()))
        i, j = tree.query(shapely.box(*(boxes[near] + [shift, 0, shift, 0]).T))
        keys.append(near[i] * len(others) + j)
    return np.divmod(np.unique(np.concatenate(keys)), len(others))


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
    rings: tuple[np.ndarray, ...], shape: int, x0: float, y0: float, dx: float, dy: float, steps: np.ndarray
) -> None:
    """Mark where the middle line of each row of cells enters and leaves a shape. A running sum is then its cover."""
    xy, starts, first = rings
    size, per_x, per_y = len(steps), 1 / dx, 1 / dy
    for ring in range(first[shape], first[shape + 1]):
        to_y = (xy[starts[ring], 1] - y0) * per_y - 0.5
        for k in range(starts[ring], starts[ring + 1] - 1):
            from_y, to_y = to_y, (xy[k + 1, 1] - y0) * per_y - 0.5
            if max(from_y, to_y) <= 0 or min(from_y, to_y) > size or from_y == to_y:
                continue
            sign = 1.0 if to_y < from_y else -1.0
            for row in range(math.ceil(max(min(from_y, to_y), 0.0)), math.ceil(min(max(from_y, to_y), float(size)))):
                x = xy[k, 0] + (xy[k + 1, 0] - xy[k, 0]) * (row - from_y) / (to_y - from_y)
                at = min(max((x - x0) * per_x, 0.0), float(size))
                steps[row, int(at)] += sign * (1 - (at - int(at)))
                steps[row, int(at) + 1] += sign * (at - int(at))


@kernel(cost_us=1500)
def _overlaps(
    i: np.ndarray,
    a: tuple[np.ndarray, ...],
    j: np.ndarray,
    b: tuple[np.ndarray, ...],
    offset: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Each pair is drawn on a small grid over the box that both reach: right to a percent or two, at any size."""
    areas = np.zeros(len(i))
    for pair in range(len(i)):
        vertices = min(a[1][a[2][i[pair] + 1]] - a[1][a[2][i[pair]]], b[1][b[2][j[pair] + 1]] - b[1][b[2][j[pair]]])
        size = min(20 + int(math.sqrt(vertices)), 400)
        x0, y0 = low[pair, 0], low[pair, 1]
        dx, dy, steps = (high[pair, 0] - x0) / size, (high[pair, 1] - y0) / size, np.zeros((2, size, size + 2))
        _cover(a, i[pair], x0 - offset[pair, 0], y0 - offset[pair, 1], dx, dy, steps[0])
        _cover(b, j[pair], x0, y0, dx, dy, steps[1])
        total = 0.0
        for row in range(size):
            in_a = in_b = 0.0
            for col in range(size):
                in_a, in_b = in_a + steps[0, row, col], in_b + steps[1, row, col]
                total += max(min(in_a, in_b), 0.0)
        areas[pair] = total * dx * dy
    return areas
