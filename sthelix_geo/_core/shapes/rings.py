"""Many polygons, or many lines, as one array of vertices."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo._core.ragged import offsets_of, owners, ranges, take_groups


@dataclass(frozen=True)
class Rings:
    """Ring ``r`` is ``xy[starts[r]:starts[r + 1]]``, and shape ``s`` has rings ``first[s]`` up to ``first[s + 1]``.

    A polygon's rings are closed, with shells anticlockwise and holes clockwise, so that signed areas simply add up.
    """

    xy: np.ndarray
    starts: np.ndarray
    first: np.ndarray

    def __len__(self) -> int:
        return len(self.first) - 1

    @property
    def offsets(self) -> np.ndarray:
        """Where each shape's vertices begin."""
        return self.starts[self.first]

    @classmethod
    def of_polygons(cls, polygons: np.ndarray) -> "Rings":
        """The rings of polygons and multipolygons, none of them empty."""
        layout = _ring_layout(polygons)
        rings = cls(layout.xy, offsets_of(layout.vertex_counts), offsets_of(layout.ring_counts))
        is_anticlockwise = rings.ring_areas() > 0
        return rings.reversed(is_anticlockwise != layout.is_shell)

    @classmethod
    def of_lines(cls, lines: np.ndarray) -> "Rings":
        """The parts of lines and multilines. None has no parts."""
        parts, owner = shapely.get_parts(lines, return_index=True)
        starts = offsets_of(shapely.get_num_coordinates(parts))
        first = offsets_of(np.bincount(owner, minlength=len(lines)))
        return cls(shapely.get_coordinates(parts), starts, first)

    def at(self, xy: np.ndarray) -> "Rings":
        """The same rings with other coordinates."""
        return Rings(xy, self.starts, self.first)

    def take(self, shapes: np.ndarray) -> "Rings":
        """Some of the shapes, by number."""
        rings, first = take_groups(self.first, shapes)
        rows, starts = take_groups(self.starts, rings)
        return Rings(self.xy[rows], starts, first)

    def reversed(self, which: np.ndarray) -> "Rings":
        """With some rings running the other way."""
        if not which.any():
            return self
        sizes = np.diff(self.starts)
        rows = np.arange(len(self.xy))
        first_plus_last = self.starts[:-1] + self.starts[1:] - 1
        mirrored_rows = np.repeat(first_plus_last, sizes) - rows
        order = np.where(np.repeat(which, sizes), mirrored_rows, rows)
        return self.at(self.xy.take(order, axis=0))

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each shape's least and greatest x and y."""
        begins = self.offsets[:-1]
        low = [np.minimum.reduceat(axis, begins) for axis in self.xy.T]
        high = [np.maximum.reduceat(axis, begins) for axis in self.xy.T]
        return np.column_stack(low), np.column_stack(high)

    def ring_areas(self) -> np.ndarray:
        """Each ring's area by the trapezoid formula: positive if it runs anticlockwise."""
        x, y = self.xy.T
        trapezoids = np.zeros(len(x))
        np.multiply(x[1:] + x[:-1], y[1:] - y[:-1], out=trapezoids[:-1])
        trapezoids[self.starts[1:] - 1] = 0  # no edge joins one ring to the next
        return np.add.reduceat(trapezoids, self.starts[:-1]) / 2

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each polygon's area and centroid, by the shoelace formula. Coordinates must be near 0, or digits are lost."""
        x, y = self.xy.T
        next_x = np.roll(x, -1)
        next_y = np.roll(y, -1)
        cross = x * next_y - next_x * y
        cross[self.starts[1:] - 1] = 0  # the last ring has its zero too, so no sum depends on its place in the batch
        begins = self.offsets[:-1]
        double_area = np.add.reduceat(cross, begins)
        moment_x = np.add.reduceat(cross * (x + next_x), begins)
        moment_y = np.add.reduceat(cross * (y + next_y), begins)
        moments = np.column_stack([moment_x, moment_y])
        divisor = 3 * double_area[:, None]
        centroids = np.divide(moments, divisor, out=np.zeros_like(moments), where=divisor != 0)
        return double_area / 2, centroids

    def densified(self, longest: np.ndarray) -> "Rings":
        """With each shape's edges cut into equal pieces no longer than its ``longest``."""
        dx = np.diff(self.xy[:, 0])
        dy = np.diff(self.xy[:, 1])
        squared = dx * dx + dy * dy
        squared[self.starts[1:-1] - 1] = 0  # no edge joins one ring to the next
        long_edges = np.flatnonzero(squared > longest.min(initial=np.inf) ** 2)
        if not len(long_edges):
            return self

        shape = np.searchsorted(self.offsets, long_edges, "right") - 1
        pieces = np.ones(len(self.xy), np.int64)
        pieces[long_edges] = np.ceil(np.sqrt(squared[long_edges]) / longest[shape])
        pieces = np.maximum(pieces, 1)

        # Each vertex is repeated once for each piece of its edge, and the copies then slide along that edge.
        xy = np.repeat(self.xy, pieces, axis=0)
        new_row = offsets_of(pieces)
        edge = np.repeat(long_edges, pieces[long_edges])
        rows = ranges(new_row[long_edges], pieces[long_edges])
        share = (rows - new_row[edge]) / pieces[edge]
        xy[rows] += share[:, None] * np.column_stack([dx[edge], dy[edge]])
        return Rings(xy, new_row[self.starts], self.first)


class _RingLayout(NamedTuple):
    xy: np.ndarray
    """All vertices, as they are stored."""
    is_shell: np.ndarray
    vertex_counts: np.ndarray
    """For each ring."""
    ring_counts: np.ndarray
    """For each polygon."""


def _ring_layout(polygons: np.ndarray) -> _RingLayout:
    """How the polygons' vertices divide into rings. Taking a polygon apart is slow, so most are spared that."""
    xy = shapely.get_coordinates(polygons)
    totals = shapely.get_num_coordinates(polygons)
    is_compound = ~_has_one_ring(xy, totals)
    parts, part_owner = shapely.get_parts(polygons[is_compound], return_index=True)
    rings, ring_part = shapely.get_rings(parts, return_index=True)

    ring_counts = np.ones(len(polygons), np.int64)
    ring_counts[is_compound] = np.bincount(part_owner[ring_part], minlength=is_compound.sum())
    owner = owners(offsets_of(ring_counts))
    of_compound = is_compound[owner]

    vertex_counts = totals[owner]
    vertex_counts[of_compound] = shapely.get_num_coordinates(rings)
    is_shell = np.ones(len(owner), bool)
    is_shell[of_compound] = np.diff(ring_part, prepend=-1) != 0
    return _RingLayout(xy, is_shell, vertex_counts, ring_counts)


def _has_one_ring(xy: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Only a shape of one ring ends where it began without coming back there earlier."""
    offsets = offsets_of(totals)
    first_vertex = xy[offsets[:-1]]
    last_vertex = xy[offsets[1:] - 1]
    same_x = np.flatnonzero(xy[:, 0] == np.repeat(first_vertex[:, 0], totals))
    shape = np.searchsorted(offsets, same_x, "right") - 1
    same_y = xy[same_x, 1] == first_vertex[shape, 1]
    visits = np.bincount(shape[same_y], minlength=len(totals))
    return (visits == 2) & (first_vertex == last_vertex).all(axis=1)
