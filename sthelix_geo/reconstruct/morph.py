"""One outline turning into another, in a plane.

Ground that only the second covers is reached in order of its distance from the first, at the pace that brings each
stretch of the front to its farthest point just on time. Ground that only the first covers is left likewise, with time
reversed. No vertices are paired, so holes and parts may come and go; and no ground changes hands twice.
"""

from functools import cached_property
from typing import Any

import contourpy
import numpy as np
import shapely
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo._core.shapes.rings import Rings

_FEWEST_CELLS, _MOST_CELLS = 40, 220
_MOST_GOALS, _MOST_POINTS = 300, 20_000


class Morph:
    """From the valid polygon ``old`` to ``new``."""

    def __init__(self, old: shapely.Geometry, new: shapely.Geometry) -> None:
        self.old, self.new = old, new
        both = np.array([old, new])
        low, high = shapely.total_bounds(both).reshape(2, 2)
        # An intricate outline needs a finer grid than a round one.
        winding = shapely.length(both).max() ** 2 / (4 * np.pi * shapely.area(both).max())
        detail = np.sqrt(winding * shapely.get_num_coordinates(both).max())
        size = max(np.sqrt((high - low).prod()), (high - low).max() / 4)
        self.cell = size / np.clip(4 * detail, _FEWEST_CELLS, _MOST_CELLS)
        self.corner = low - 2 * self.cell
        self.shape = tuple(np.ceil((high - low) / self.cell).astype(int)[::-1] + 5)
        rings = Rings.of_polygons(both)
        rings = rings.at((rings.xy - self.corner) / self.cell).densified(np.full(2, 0.3))
        self._from, self._to = (_Edge(both[i], rings.take(np.array([i])), self) for i in (0, 1))

    @cached_property
    def gain(self) -> "_Front":
        return _Front(self._from, self._to, self)

    @cached_property
    def loss(self) -> "_Front":
        return _Front(self._to, self._from, self)

    @cached_property
    def kept(self) -> shapely.Geometry:
        return _polygons(self.old.intersection(self.new))

    def at(self, share: float) -> shapely.Geometry:
        """The outline when ``share`` of the time has passed."""
        pieces = [self.kept, self.gain.covered(share), self.loss.covered(1 - share)]
        outline = _polygons(shapely.union_all([piece for piece in pieces if piece is not None]))
        if outline.is_empty:  # the two have no ground in common
            return self.old if share < 0.5 else self.new
        return outline


class _Edge:
    """A polygon on the morph's grid, in units of cells: close points along its edge, and the nodes inside it."""

    def __init__(self, polygon: shapely.Geometry, rings: Rings, grid: Morph) -> None:
        self.polygon, self.points = polygon, rings.xy
        if len(rings.xy) > _MOST_POINTS:  # far finer than the grid: one in each quarter of a cell's width will do
            self.points = rings.xy[np.unique((4 * rings.xy).astype(np.int64) @ [1, 1 << 20], return_index=True)[1]]
        row = np.floor(rings.xy[:, 1]).astype(np.int64)
        crossing = row[:-1] != row[1:]
        crossing[rings.starts[1:-1] - 1] = False
        i = np.flatnonzero(crossing)
        (x, y), (to_x, to_y), line = rings.xy[i].T, rings.xy[i + 1].T, np.maximum(row[i], row[i + 1])
        column = np.ceil(x + (line - y) / (to_y - y) * (to_x - x)).astype(np.int64)
        crossings = np.bincount(line * grid.shape[1] + column, minlength=grid.shape[0] * grid.shape[1])
        self.inside = crossings.reshape(grid.shape).cumsum(axis=1) % 2 == 1


class _Front:
    """The edge of ``source`` running out to that of ``target``."""

    def __init__(self, source: _Edge, target: _Edge, grid: Morph) -> None:
        self._target, self._grid = target.polygon, grid
        self.distance = np.where(source.inside, -2.0, 2.0 * sum(grid.shape))
        self.run = np.zeros(grid.shape)
        self.moves = grid.kept.area < (1 - 1e-9) * target.polygon.area
        if not self.moves:
            return
        shapely.prepare(source.polygon)
        rim = target.points[~shapely.intersects_xy(source.polygon, target.points * grid.cell + grid.corner)]
        busy, gained = np.zeros(grid.shape, bool), target.inside & ~source.inside
        busy[tuple(np.round(rim[:, ::-1]).astype(int).T)] = True
        busy = _greatest_nearby(busy | gained)
        if not busy.any():  # only holes that fall between the nodes have closed
            return
        tree, nodes = cKDTree(source.points, balanced_tree=False), np.argwhere(busy)[:, ::-1].astype(float)
        self.distance[busy] = np.where(source.inside[busy], -1, 1) * tree.query(nodes)[0]
        # A run ends on the target's edge, or in the middle of a hole or bay that closes.
        middles = gained & (self.distance == _greatest_nearby(self.distance))
        goals = np.vstack([rim, np.argwhere(middles)[:, ::-1]])
        if len(goals):
            self.run[busy] = _runs(nodes, self.distance[busy], *_farthest(goals, tree.query(goals)[0]))

    def covered(self, share: float) -> shapely.Geometry | None:
        """The part of the target that has been reached."""
        if not self.moves:
            return None
        level = self.distance - share * self.run
        lines: Any = contourpy.contour_generator(z=level, fill_type="ChunkCombinedOffsetOffset")
        (points,), (rings,), (parts,) = lines.filled(-np.inf, 1e-7)
        if points is None:
            return None
        points = points * self._grid.cell + self._grid.corner
        cuts = rings.astype(np.int64), parts.astype(np.int64), np.array([0, len(parts) - 1])
        reached = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, points, cuts)[0]
        return _polygons(self._target.intersection(reached if reached.is_valid else reached.buffer(0)))

    def shares(self, points: np.ndarray) -> np.ndarray:
        """The share of the time at which points of the target are reached."""
        from scipy.ndimage import map_coordinates

        cells = ((points - self._grid.corner) / self._grid.cell).T[::-1]
        distance, run = (map_coordinates(field, cells, order=1, mode="nearest") for field in (self.distance, self.run))
        return np.clip(distance / np.maximum(run, 1e-9), 0, 1)


def _greatest_nearby(field: np.ndarray) -> np.ndarray:
    for axis in (0, 1):
        field = np.maximum(field, np.maximum(np.roll(field, 1, axis), np.roll(field, -1, axis)))
    return field


def _farthest(goals: np.ndarray, far: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The farthest goal of each patch of the grid, and the patches' width: as small as `_MOST_GOALS` allows."""
    order, width = np.argsort(-far, kind="stable"), 1.0
    while True:
        patch = (goals[order] // width).astype(np.int64) @ [1, 1 << 20]
        order = order[np.sort(np.unique(patch, return_index=True)[1])]
        if len(order) <= _MOST_GOALS:
            return goals[order], far[order], width
        width *= 2


def _runs(nodes: np.ndarray, distance: np.ndarray, goals: np.ndarray, far: np.ndarray, width: float) -> np.ndarray:
    """The length of the longest run through each node, less any detour to it, and at least that of the nearest."""
    runs = np.empty(len(nodes))
    for start in range(0, len(nodes), 256):
        block = slice(start, start + 256)
        squared = cdist(nodes[block], goals, "sqeuclidean")
        beyond = np.sqrt(np.maximum(squared - width**2 / 2, 0))  # a goal stands for its whole patch
        detour = np.maximum(distance[block, None] + beyond - far, 0)
        runs[block] = np.maximum((far - detour).max(axis=1), far[squared.argmin(axis=1)])
    return runs


def _polygons(geometry: shapely.Geometry) -> shapely.Geometry:
    if geometry.geom_type in ("Polygon", "MultiPolygon"):
        return geometry
    return as_multipolygons(np.array([geometry]))[0] or shapely.Polygon()
