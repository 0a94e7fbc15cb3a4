"""Outlines as the tracker holds them, and how much they overlap after a shift.

The tracker asks for very many overlaps, and needs each only to a few percent. So the two shapes are not intersected:
they are drawn on a small grid, which costs about the same at any size.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.ragged import owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import gather_rings
from sthelix_geo.track.map_units import TINY

# The cells along a side of the grid. A detailed outline gets more, by the square root of its number of vertices.
_MIN_GRID_SIZE = 20
_MAX_GRID_SIZE = 400

_ROUNDING_CELLS = 1e-6  # a smaller overlap is only the rounding error of the running sums
_CELL_MIDDLE = 0.5


@dataclass(frozen=True)
class Shapes:
    """Outlines in the CRS's own units. ``rings`` and ``box`` are relative to the ``centre``, so a shift is free.

    A row of ``box`` is the least x and y, and then the greatest.
    """

    rings: Rings
    centre: np.ndarray
    area: np.ndarray
    box: np.ndarray

    def __len__(self) -> int:
        return len(self.area)

    @classmethod
    def of(cls, polygons: np.ndarray, ground: Ground) -> "Shapes":
        """The shapes of valid polygons. The parts of one that the seam divides are put side by side."""
        if not len(polygons):
            return cls._empty()

        rings = Rings.of_polygons(polygons)
        low, high = rings.bounds()
        if ground.past_half_world(high[:, 0] - low[:, 0]).any():
            rings = gather_rings(rings, ground)
            low, high = rings.bounds()

        owner = owners(rings.offsets)
        local_xy = rings.xy - low[owner]  # far from (0, 0), the moments would lose digits
        area, centroid = rings.at(local_xy).moments()
        local_xy -= centroid[owner]
        return cls(
            rings=rings.at(local_xy),
            centre=low + centroid,
            area=np.maximum(area, TINY),
            box=np.hstack([-centroid, high - low - centroid]),
        )

    @classmethod
    def _empty(cls) -> "Shapes":
        no_groups = np.zeros(1, np.int64)
        return cls(
            rings=Rings(np.zeros((0, 2)), no_groups, no_groups),
            centre=np.zeros((0, 2)),
            area=np.zeros(0),
            box=np.zeros((0, 4)),
        )

    @property
    def radius(self) -> np.ndarray:
        """The radius of the circle that has the same area."""
        return np.sqrt(self.area / np.pi)

    @property
    def bounds(self) -> np.ndarray:
        """Each shape's box on the map."""
        return self.bounds_at(self.centre)

    def bounds_at(self, centre: np.ndarray) -> np.ndarray:
        """Each shape's box on the map, if it had another centre."""
        return self.box + np.hstack([centre, centre])

    def take(self, rows: np.ndarray) -> "Shapes":
        return Shapes(
            rings=self.rings.take(rows),
            centre=self.centre[rows],
            area=self.area[rows],
            box=self.box[rows],
        )

    def concat(self, other: "Shapes") -> "Shapes":
        return Shapes(
            rings=_concat_rings(self.rings, other.rings),
            centre=np.concatenate([self.centre, other.centre]),
            area=np.concatenate([self.area, other.area]),
            box=np.concatenate([self.box, other.box]),
        )


def _concat_rings(head: Rings, tail: Rings) -> Rings:
    xy = np.concatenate([head.xy, tail.xy])
    starts = np.append(head.starts, head.starts[-1] + tail.starts[1:])
    first = np.append(head.first, head.first[-1] + tail.first[1:])
    return Rings(xy, starts, first)


def iou(overlap: np.ndarray, area: np.ndarray, other_area: np.ndarray) -> np.ndarray:
    """Intersection over union: 1 for shapes that are the same, and 0 for shapes that are apart."""
    return overlap / (area + other_area - overlap)


def overlaps(
    shapes: Shapes,
    rows: np.ndarray,
    others: Shapes,
    other_rows: np.ndarray,
    offset: np.ndarray,
    seam_shifts: tuple[float, ...] = (0,),
) -> np.ndarray:
    """The area that each of ``shapes[rows]`` has in common with its partner in ``others[other_rows]``.

    The shape's centre is put at ``offset`` from its partner's. With the ``seam_shifts`` of a `Ground`, overlap on the
    other side of the seam counts too.
    """
    box = shapes.box[rows]
    other_box = others.box[other_rows]
    areas = np.zeros(len(rows))
    for shift in seam_shifts:
        shifted = offset + np.array([shift, 0])
        low = np.maximum(box[:, :2] + shifted, other_box[:, :2])
        high = np.minimum(box[:, 2:] + shifted, other_box[:, 2:])
        meeting = np.flatnonzero((low < high).all(axis=1))
        if len(meeting):
            areas[meeting] += _overlaps_on_grids(
                rows[meeting],
                _ring_arrays(shapes),
                other_rows[meeting],
                _ring_arrays(others),
                shifted[meeting],
                low[meeting],
                high[meeting],
            )
    smaller_area = np.minimum(shapes.area[rows], others.area[other_rows])
    return np.minimum(areas, smaller_area)


class _RingArrays(NamedTuple):
    """`Rings` in a form that a kernel can take."""

    xy: np.ndarray
    starts: np.ndarray
    first: np.ndarray


def _ring_arrays(shapes: Shapes) -> _RingArrays:
    rings = shapes.rings
    return _RingArrays(rings.xy, rings.starts, rings.first)


@kernel(cost_us=600)
def _overlaps_on_grids(
    rows: np.ndarray,
    rings: _RingArrays,
    other_rows: np.ndarray,
    other_rings: _RingArrays,
    offset: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Draw each pair on a grid from ``low`` to ``high``, which is the box that both shapes reach."""
    areas = np.zeros(len(rows))
    for pair in range(len(rows)):
        shape = rows[pair]
        other = other_rows[pair]
        vertices = min(_vertex_count(rings, shape), _vertex_count(other_rings, other))
        size = min(_MIN_GRID_SIZE + int(math.sqrt(vertices)), _MAX_GRID_SIZE)
        x0 = low[pair, 0]
        y0 = low[pair, 1]
        dx = (high[pair, 0] - x0) / size
        dy = (high[pair, 1] - y0) / size

        in_shape = _coverage(rings, shape, x0 - offset[pair, 0], y0 - offset[pair, 1], dx, dy, size)
        in_other = _coverage(other_rings, other, x0, y0, dx, dy, size)
        in_both = np.maximum(np.minimum(in_shape, in_other), 0.0)
        cells = np.cumsum(in_both)[-1]  # unlike a sum, this adds in the same order compiled and as plain Python
        if cells > _ROUNDING_CELLS:
            areas[pair] = cells * dx * dy
    return areas


@inner
def _vertex_count(rings: _RingArrays, shape: int) -> int:
    return rings.starts[rings.first[shape + 1]] - rings.starts[rings.first[shape]]


@inner
def _coverage(rings: _RingArrays, shape: int, x0: float, y0: float, dx: float, dy: float, size: int) -> np.ndarray:
    """How much of each cell a shape covers, along the middle of the cell's row.

    The grid begins at (x0, y0), and has ``size`` cells of ``dx`` by ``dy`` along each side. This is a scanline fill:
    +1 where an edge enters the shape and −1 where it leaves, and then a running sum.
    """
    xy, starts, first = rings
    ring = first[shape]
    begin = starts[ring]
    end = starts[first[shape + 1]]
    stride = size + 2  # two spare cells take the edges that lie to the right of the grid
    steps = np.zeros(size * stride)

    # Whole-array steps find the few edges that cross a row, so that plain Python is quick too.
    grid_y = (xy[begin:end, 1] - y0) * (1 / dy) - _CELL_MIDDLE
    row_above = np.ceil(np.minimum(np.maximum(grid_y, 0.0), size))
    crossing_edges = np.nonzero(row_above[1:] != row_above[:-1])[0]

    for edge in crossing_edges:
        vertex = begin + edge
        while starts[ring + 1] <= vertex:
            ring += 1
        if vertex + 1 == starts[ring + 1]:  # the jump to the next ring is no edge
            continue

        from_x = (xy[vertex, 0] - x0) / dx
        from_y = grid_y[edge]
        width = (xy[vertex + 1, 0] - xy[vertex, 0]) / dx
        slope = width / (grid_y[edge + 1] - from_y)
        from_row = int(row_above[edge])
        to_row = int(row_above[edge + 1])
        sign = 1 if to_row < from_row else -1  # shells run anticlockwise, so their left side runs down

        for row in range(min(from_row, to_row), max(from_row, to_row)):
            x = from_x + slope * (row - from_y)
            x = min(max(x, 0.0), float(size))
            column = int(x)
            fraction = x - column
            cell = row * stride + column
            steps[cell] += sign * (1 - fraction)
            steps[cell + 1] += sign * fraction
    return np.cumsum(steps)
