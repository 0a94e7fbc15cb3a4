"""One outline turning into another, in a plane.

Ground that only the second covers is reached in order of its distance from the first. Each stretch of the front moves
at the pace that brings it to its farthest point just on time. Ground that only the first covers is left in the same
way, with time reversed. No vertices are paired, so holes and parts may come and go, and no ground changes hands twice.

The work is done on a grid. Unless a name says otherwise, positions and distances here are in cells.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import contourpy
import numpy as np
import shapely
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo._core.shapes.rings import Rings

# The number of cells across the outlines. More keep narrower gaps open, and the time grows with their square.
_MIN_CELLS_ACROSS = 40
_MAX_CELLS_ACROSS = 220
_CELLS_PER_DETAIL = 4
_MAX_ELONGATION = 4  # a long, thin pair gets at most this many times as many cells along its length
_MARGIN_CELLS = 2  # free cells round the outlines, so that no contour or neighbourhood meets the grid's border

_POINT_SPACING_CELLS = 0.3  # distance to an edge is taken as distance to points that are this close along it
_MAX_EDGE_POINTS = 20_000  # an edge with more is far finer than the grid, and is thinned
_THINNED_POINTS_PER_CELL = 4  # across a cell's width

_MAX_GOALS = 300  # every node is compared with every goal, so this bounds the time
_NODES_PER_BLOCK = 256  # keeps the table of those comparisons small

_SQUARE_KEY = (1, 1 << 20)  # makes one number of a square's column and row
_DEEP_INSIDE_CELLS = -2.0  # the signed distance of a node inside the source that the front does not pass
_CONTOUR_LEVEL_CELLS = 1e-7  # just above 0, so that a node exactly on the front counts as reached
_AREA_TOLERANCE = 1e-9  # a smaller share of the area is rounding error
_TINY_CELLS = 1e-9  # keeps a division by a run of no length finite
_HALF_TIME = 0.5


class Morph:
    """From the valid polygon ``old`` to ``new``."""

    def __init__(self, old: shapely.Geometry, new: shapely.Geometry) -> None:
        self.old = old
        self.new = new
        both = np.array([old, new])
        self._grid = _NodeGrid.around(both)
        rings = Rings.of_polygons(both)
        rings = rings.at(self._grid.to_cells(rings.xy))
        rings = rings.densified(np.full(len(both), _POINT_SPACING_CELLS))
        self._old_edge = _Edge.of(old, rings.take(np.array([0])), self._grid)
        self._new_edge = _Edge.of(new, rings.take(np.array([1])), self._grid)

    @cached_property
    def kept(self) -> shapely.Geometry:
        """The ground that both outlines cover."""
        return _polygons_of(self.old.intersection(self.new))

    @cached_property
    def gain(self) -> "_Front":
        """The front that runs over the ground that is gained."""
        return _Front(self._old_edge, self._new_edge, self._grid, self.kept.area)

    @cached_property
    def loss(self) -> "_Front":
        """The front that runs, backwards in time, over the ground that is lost."""
        return _Front(self._new_edge, self._old_edge, self._grid, self.kept.area)

    def at(self, share: float) -> shapely.Geometry:
        """The outline when ``share`` of the time has passed."""
        gained = self.gain.covered(share)
        not_yet_lost = self.loss.covered(1 - share)
        pieces = [piece for piece in (self.kept, gained, not_yet_lost) if piece is not None]
        outline = _polygons_of(shapely.union_all(pieces))
        if outline.is_empty:  # the two have no ground in common
            return self.old if share < _HALF_TIME else self.new
        return outline


@dataclass(frozen=True)
class _NodeGrid:
    """Nodes that are ``cell`` apart in the plane, from the south-west ``corner``. ``shape`` is rows and columns."""

    corner: np.ndarray
    cell: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, polygons: np.ndarray) -> "_NodeGrid":
        low, high = shapely.total_bounds(polygons).reshape(2, 2)
        sides = high - low
        size = max(np.sqrt(sides.prod()), sides.max() / _MAX_ELONGATION)
        cell = size / _cells_across(polygons)
        columns, rows = np.ceil(sides / cell).astype(int) + 2 * _MARGIN_CELLS + 1
        return cls(low - _MARGIN_CELLS * cell, cell, (rows, columns))

    def to_cells(self, xy: np.ndarray) -> np.ndarray:
        return (xy - self.corner) / self.cell

    def to_plane(self, cells: np.ndarray) -> np.ndarray:
        return cells * self.cell + self.corner


def _cells_across(polygons: np.ndarray) -> float:
    """An intricate outline needs a finer grid than a round one."""
    perimeter = shapely.length(polygons).max()
    area = shapely.area(polygons).max()
    isoperimetric_ratio = perimeter**2 / (4 * np.pi * area)  # 1 for a circle
    vertices = shapely.get_num_coordinates(polygons).max()
    detail = np.sqrt(isoperimetric_ratio * vertices)
    return np.clip(_CELLS_PER_DETAIL * detail, _MIN_CELLS_ACROSS, _MAX_CELLS_ACROSS)


class _Edge(NamedTuple):
    """A polygon on the grid: close ``points`` along its edge, and which nodes are ``inside`` it."""

    polygon: shapely.Geometry
    points: np.ndarray
    inside: np.ndarray

    @classmethod
    def of(cls, polygon: shapely.Geometry, rings: Rings, grid: _NodeGrid) -> "_Edge":
        points = rings.xy
        if len(points) > _MAX_EDGE_POINTS:
            points = points[_first_in_each_square(_THINNED_POINTS_PER_CELL * points)]
        return cls(polygon, points, _nodes_inside(rings, grid))


def _first_in_each_square(points: np.ndarray) -> np.ndarray:
    """The index of the first point in each unit square that holds any. No coordinate may be negative."""
    keys = points.astype(np.int64) @ _SQUARE_KEY
    _, first = np.unique(keys, return_index=True)
    return first


def _nodes_inside(rings: Rings, grid: _NodeGrid) -> np.ndarray:
    """A scan-line fill by the even-odd rule. No edge may be longer than a cell."""
    row_below = np.floor(rings.xy[:, 1]).astype(np.int64)
    crosses_row = row_below[:-1] != row_below[1:]
    crosses_row[rings.starts[1:-1] - 1] = False  # no edge joins one ring to the next
    edges = np.flatnonzero(crosses_row)

    x, y = rings.xy[edges].T
    to_x, to_y = rings.xy[edges + 1].T
    row = np.maximum(row_below[edges], row_below[edges + 1])
    crossing_x = x + (row - y) / (to_y - y) * (to_x - x)
    column = np.ceil(crossing_x).astype(np.int64)

    rows, columns = grid.shape
    crossings = np.bincount(row * columns + column, minlength=rows * columns)
    crossings_to_the_west = crossings.reshape(grid.shape).cumsum(axis=1)
    return crossings_to_the_west % 2 == 1


class _Front:
    """The edge of ``source`` running out to that of ``target``.

    Each node has a signed distance from the source, and the length of the run that passes through it. It is reached
    when the share of the time is the first over the second.
    """

    def __init__(self, source: _Edge, target: _Edge, grid: _NodeGrid, kept_area: float) -> None:
        self._target = target.polygon
        self._grid = grid
        out_of_reach = 2.0 * sum(grid.shape)
        self._distance = np.where(source.inside, _DEEP_INSIDE_CELLS, out_of_reach)
        self._run_length = np.zeros(grid.shape)
        self._moves = kept_area < (1 - _AREA_TOLERANCE) * target.polygon.area
        if self._moves:
            self._measure(source, target)

    def _measure(self, source: _Edge, target: _Edge) -> None:
        """Fill in the distances and the run lengths, at the nodes in and beside the gained ground."""
        shapely.prepare(source.polygon)
        is_in_source = shapely.intersects_xy(source.polygon, self._grid.to_plane(target.points))
        new_edge = target.points[~is_in_source]
        gained = target.inside & ~source.inside

        on_new_edge = np.zeros(self._grid.shape, bool)
        columns, rows = np.round(new_edge).astype(int).T
        on_new_edge[rows, columns] = True
        active = _maximum_filter(on_new_edge | gained)
        if not active.any():  # only holes that fall between the nodes have closed
            return

        source_tree = cKDTree(source.points, balanced_tree=False)
        nodes = _positions(active).astype(float)
        node_distance, _ = source_tree.query(nodes)
        sign = np.where(source.inside[active], -1, 1)
        self._distance[active] = sign * node_distance

        # A run ends on the target's edge, or in the middle of a hole or bay that closes.
        is_local_maximum = self._distance == _maximum_filter(self._distance)
        ends = np.vstack([new_edge, _positions(gained & is_local_maximum)])
        if len(ends):
            end_distance, _ = source_tree.query(ends)
            goals = _farthest_goals(ends, end_distance)
            self._run_length[active] = _run_lengths(nodes, self._distance[active], goals)

    def covered(self, share: float) -> shapely.Geometry | None:
        """The part of the target that has been reached when ``share`` of the time has passed."""
        if not self._moves:
            return None
        reached = _below_zero(self._distance - share * self._run_length, self._grid)
        if reached is None:
            return None
        return _polygons_of(self._target.intersection(reached))

    def arrival_shares(self, points: np.ndarray) -> np.ndarray:
        """The share of the time at which points of the target, given in the plane, are reached."""
        from scipy.ndimage import map_coordinates

        columns, rows = self._grid.to_cells(points).T
        distance = map_coordinates(self._distance, [rows, columns], order=1, mode="nearest")
        run_length = map_coordinates(self._run_length, [rows, columns], order=1, mode="nearest")
        return np.clip(distance / np.maximum(run_length, _TINY_CELLS), 0, 1)


def _positions(mask: np.ndarray) -> np.ndarray:
    """The x and y of the nodes where ``mask`` is true."""
    return np.argwhere(mask)[:, ::-1]


def _maximum_filter(field: np.ndarray) -> np.ndarray:
    """The greatest value among each node and its eight neighbours."""
    for axis in (0, 1):
        before = np.roll(field, 1, axis)
        after = np.roll(field, -1, axis)
        field = np.maximum(field, np.maximum(before, after))
    return field


def _below_zero(level: np.ndarray, grid: _NodeGrid) -> shapely.Geometry | None:
    """The valid polygons, in the plane, within which a field on the grid is not positive."""
    contours: Any = contourpy.contour_generator(z=level, fill_type="ChunkCombinedOffsetOffset")
    # Each result is a list with one item, since the grid is one chunk.
    [points], [ring_offsets], [part_offsets] = contours.filled(-np.inf, _CONTOUR_LEVEL_CELLS)
    if points is None:
        return None
    offsets = (
        ring_offsets.astype(np.int64),
        part_offsets.astype(np.int64),
        np.array([0, len(part_offsets) - 1]),
    )
    [polygons] = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, grid.to_plane(points), offsets)
    return polygons if polygons.is_valid else polygons.buffer(0)


class _Goals(NamedTuple):
    """Points where runs end, and their distances from the source. Each stands for a square patch of the grid."""

    points: np.ndarray
    distance: np.ndarray
    patch_width: float


def _farthest_goals(points: np.ndarray, distance: np.ndarray) -> _Goals:
    """The farthest point of each patch, with patches as small as `_MAX_GOALS` allows."""
    chosen = np.argsort(-distance, kind="stable")
    patch_width = 1.0
    while True:
        farthest = _first_in_each_square(points[chosen] // patch_width)
        chosen = chosen[np.sort(farthest)]
        if len(chosen) <= _MAX_GOALS:
            return _Goals(points[chosen], distance[chosen], patch_width)
        patch_width *= 2


def _run_lengths(nodes: np.ndarray, distance: np.ndarray, goals: _Goals) -> np.ndarray:
    """The length of the longest run through each node, less any detour by way of the node.

    It is at least the length of the run to the nearest goal.
    """
    squared_patch_radius = goals.patch_width**2 / 2
    lengths = np.empty(len(nodes))
    for start in range(0, len(nodes), _NODES_PER_BLOCK):
        block = slice(start, start + _NODES_PER_BLOCK)
        squared = cdist(nodes[block], goals.points, "sqeuclidean")
        to_patch = np.sqrt(np.maximum(squared - squared_patch_radius, 0))
        detour = np.maximum(distance[block, None] + to_patch - goals.distance, 0)
        longest = (goals.distance - detour).max(axis=1)
        nearest = goals.distance[squared.argmin(axis=1)]
        lengths[block] = np.maximum(longest, nearest)
    return lengths


def _polygons_of(geometry: shapely.Geometry) -> shapely.Geometry:
    """An overlay's result without its stray lines and points."""
    if geometry.geom_type in ("Polygon", "MultiPolygon"):
        return geometry
    [polygons] = as_multipolygons(np.array([geometry]))
    return polygons or shapely.Polygon()
