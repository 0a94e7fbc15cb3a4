"""Many polygons, or many lines, as one array of vertices."""

from dataclasses import dataclass, replace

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
        xy, is_shell, sizes, counts = ring_layout(polygons)
        rings = cls(xy, offsets_of(sizes), offsets_of(counts))
        return rings.reversed((rings.ring_areas() > 0) != is_shell)

    @classmethod
    def of_lines(cls, lines: np.ndarray) -> "Rings":
        """The parts of lines and multilines. None has no parts."""
        parts, owner = shapely.get_parts(lines, return_index=True)
        starts = offsets_of(shapely.get_num_coordinates(parts))
        return cls(shapely.get_coordinates(parts), starts, offsets_of(np.bincount(owner, minlength=len(lines))))

    def at(self, xy: np.ndarray) -> "Rings":
        """The same rings with other coordinates."""
        return replace(self, xy=xy)

    def take(self, shapes: np.ndarray) -> "Rings":
        rings, first = take_groups(self.first, shapes)
        rows, starts = take_groups(self.starts, rings)
        return Rings(self.xy[rows], starts, first)

    def reversed(self, which: np.ndarray) -> "Rings":
        """With some rings running the other way."""
        if not which.any():
            return self
        sizes, rows = np.diff(self.starts), np.arange(len(self.xy))
        mirror = np.repeat(self.starts[:-1] + self.starts[1:] - 1, sizes) - rows
        return self.at(self.xy.take(np.where(np.repeat(which, sizes), mirror, rows), axis=0))

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each shape's least and greatest x and y."""
        at = self.offsets[:-1]
        low, high = ([end.reduceat(axis, at) for axis in self.xy.T] for end in (np.minimum, np.maximum))
        return np.column_stack(low), np.column_stack(high)

    def ring_areas(self) -> np.ndarray:
        x, y = self.xy.T
        strips = np.zeros(len(x))
        np.multiply(x[1:] + x[:-1], y[1:] - y[:-1], out=strips[:-1])
        strips[self.starts[1:] - 1] = 0
        return np.add.reduceat(strips, self.starts[:-1]) / 2

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each polygon's area and centroid. The coordinates must be near 0, or digits are lost."""
        x, y = self.xy.T
        next_x, next_y = np.roll(x, -1), np.roll(y, -1)
        cross = x * next_y - next_x * y
        cross[self.starts[1:] - 1] = 0  # the last ring has its zero too, so no sum depends on its place in the batch
        at = self.offsets[:-1]
        double = np.add.reduceat(cross, at)
        sums = np.column_stack([np.add.reduceat(cross * pair, at) for pair in (x + next_x, y + next_y)])
        return double / 2, np.divide(sums, 3 * double[:, None], out=np.zeros_like(sums), where=double[:, None] != 0)

    def densified(self, longest: np.ndarray) -> "Rings":
        """With each shape's edges cut into equal pieces no longer than its ``longest``."""
        dx, dy = np.diff(self.xy[:, 0]), np.diff(self.xy[:, 1])
        squared = dx * dx + dy * dy
        squared[self.starts[1:-1] - 1] = 0
        long = np.flatnonzero(squared > longest.min(initial=np.inf) ** 2)
        if not len(long):
            return self
        pieces = np.ones(len(self.xy), np.int64)
        pieces[long] = np.ceil(np.sqrt(squared[long]) / longest[np.searchsorted(self.offsets, long, "right") - 1])
        pieces = np.maximum(pieces, 1)
        moved = offsets_of(pieces)
        xy = np.repeat(self.xy, pieces, axis=0)
        edge, rows = np.repeat(long, pieces[long]), ranges(moved[long], pieces[long])
        xy[rows] += ((rows - moved[edge]) / pieces[edge])[:, None] * np.column_stack([dx[edge], dy[edge]])
        return Rings(xy, moved[self.starts], self.first)


def ring_layout(polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """All vertices as stored; whether each ring is a shell; each ring's size; and each polygon's number of rings."""
    xy, totals = shapely.get_coordinates(polygons), shapely.get_num_coordinates(polygons)
    ends = offsets_of(totals)
    # Only a shape of one ring ends where it began without coming back there earlier. Taking the others apart is slow.
    closings = np.flatnonzero(xy[:, 0] == np.repeat(xy[ends[:-1], 0], totals))
    shape = np.searchsorted(ends, closings, "right") - 1
    closed = np.bincount(shape[xy[closings, 1] == xy[ends[shape], 1]], minlength=len(totals))
    plain = (closed == 2) & (xy[ends[:-1]] == xy[ends[1:] - 1]).all(axis=1)
    parts, part_owner = shapely.get_parts(polygons[~plain], return_index=True)
    rings, ring_part = shapely.get_rings(parts, return_index=True)
    counts = np.ones(len(polygons), np.int64)
    counts[~plain] = np.bincount(part_owner[ring_part], minlength=(~plain).sum())
    owner = owners(offsets_of(counts))
    sizes, is_shell, taken_apart = totals[owner], np.ones(len(owner), bool), ~plain[owner]
    sizes[taken_apart] = shapely.get_num_coordinates(rings)
    is_shell[taken_apart] = np.diff(ring_part, prepend=-1) != 0
    return xy, is_shell, sizes, counts
