"""Exact, valid outlines along the edges of pixels.

Every run of pixels has two vertical sides. Side ``2i`` is run i's left, walked down, and ``2i + 1`` is its right,
walked up. A ring is a chain of such sides, joined by the horizontal edges between them.
"""

import numpy as np
import shapely

from sthelix_geo._core.compiled import innermost, kernel
from sthelix_geo._core.ragged import group_offsets, owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.detect.runlength import Runs
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.seams import mend

_ROWS_BETWEEN_LABELS = 3  # so that neither the runs of two labels nor the lines between their rows can meet
_MOST_VERTICES_A_RUN = 5  # a run alone is a rectangle, whose first corner is repeated


def label_outlines(labels: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The values of a 2-D array of integers, and a valid MultiPolygon round the pixels of each."""
    begins_run = np.ones(labels.shape, bool)
    begins_run[:, 1:] = labels[:, 1:] != labels[:, :-1]
    first_pixel = np.flatnonzero(begins_run)
    row, start = np.divmod(first_pixel, labels.shape[1])
    runs = Runs(row, start, end=start + np.diff(first_pixel, append=labels.size))
    values, label = np.unique(labels.ravel()[first_pixel], return_inverse=True)
    order = np.argsort(label, kind="stable")
    rings, is_shell = trace(runs.take(order), label[order])
    return values, polygons_on(grid, rings, is_shell)


def trace(runs: Runs, label: np.ndarray) -> tuple[Rings, np.ndarray]:
    """The rings of each label in (column, row), and which rings are shells. The runs are in order of label.

    Pixels that meet only at a corner become parts that touch there, since a valid ring never touches itself. Each ring
    keeps its pixels on the left, as the frame is drawn with row 0 at the top.
    """
    rows_a_label = runs.row.max(initial=0) + _ROWS_BETWEEN_LABELS
    apart = Runs(runs.row + label * rows_a_label, runs.start, runs.end)
    part = apart.pieces(corners=False)
    next_side = _link_sides(apart.row, runs.start, runs.end, part)
    by_part = np.argsort(part, kind="stable")
    xy, ring_starts, first_run = _walk_rings(runs.row, runs.start, runs.end, next_side, by_part)
    is_shell = part[first_run] == first_run
    return Rings(xy, ring_starts, group_offsets(label[first_run])), is_shell


def polygons_on(grid: Grid, rings: Rings, is_shell: np.ndarray) -> np.ndarray:
    """Traced rings as MultiPolygons in the grid's CRS."""
    if not len(rings):
        return np.empty(0, object)
    rings = grid.place_rings(rings)
    part_offsets = np.append(np.flatnonzero(is_shell), len(is_shell))
    polygon_offsets = np.searchsorted(part_offsets, rings.first)
    offsets = (rings.starts, part_offsets, polygon_offsets)
    polygons = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, rings.xy, offsets)
    if grid.corners is None:
        return polygons
    return mend(polygons, grid.ground)[0]  # a curved grid may fold, or cross the seam


def lines_on(grid: Grid, ends: np.ndarray, label: np.ndarray, count: int) -> np.ndarray:
    """Segments (column, row, column, row), in order of label, as a MultiLineString for each label that has any."""
    lines = np.full(count, None)
    if not len(ends):
        return lines
    one_each = np.arange(len(ends) + 1)
    segments = grid.place_rings(Rings(ends.reshape(-1, 2).astype(float), 2 * one_each, one_each))
    x = grid.ground.unbroken(segments.xy[:, 0], segments.starts)
    parts = shapely.linestrings(np.column_stack([x, segments.xy[:, 1]]), indices=owners(segments.starts))
    return shapely.multilinestrings(parts, indices=label, out=lines)


@innermost
def _is_right(side: int) -> bool:
    return side % 2 == 1


@innermost
def _column_of(side: int, start: np.ndarray, end: np.ndarray) -> int:
    return end[side // 2] if _is_right(side) else start[side // 2]


@kernel(cost_us=8)
def _link_sides(row: np.ndarray, start: np.ndarray, end: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Which side follows each.

    Along the line between two rows, the sides of the runs above and below pair off in order from left to right.
    ``upper`` is the next side to be paired on the line below it, and ``lower`` the next on the line above it.
    """
    side_count = 2 * len(row)
    next_side = np.empty(side_count, np.int64)
    upper = 0
    lower = 0
    while upper < side_count:
        line = row[upper // 2] + 1
        if lower < side_count:
            line = min(line, row[lower // 2])
        unpaired = -1
        while True:
            take_upper = upper < side_count and row[upper // 2] == line - 1
            has_lower = lower < side_count and row[lower // 2] == line
            if not (take_upper or has_lower):
                break
            if take_upper and has_lower:
                upper_column = _column_of(upper, start, end)
                lower_column = _column_of(lower, start, end)
                if upper_column == lower_column:
                    # Where two pixels meet at a corner, go round each unless they are of one part.
                    same_part = part[upper // 2] == part[lower // 2]
                    take_upper = _is_right(upper) != same_part
                else:
                    take_upper = upper_column < lower_column
            if take_upper:
                side = upper
                upper += 1
            else:
                side = lower
                lower += 1
            if unpaired < 0:
                unpaired = side
                continue
            arrives_at_line = take_upper != _is_right(side)
            if arrives_at_line:
                next_side[side] = unpaired
            else:
                next_side[unpaired] = side
            unpaired = -1
    return next_side


@kernel(cost_us=8)
def _walk_rings(
    row: np.ndarray, start: np.ndarray, end: np.ndarray, next_side: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners of every ring, where each ring starts among them, and its first run. A part's shell comes first."""
    xy = np.empty((_MOST_VERTICES_A_RUN * len(row), 2))
    ring_starts = np.zeros(len(row) + 1, np.int64)
    first_run = np.empty(len(row), np.int64)
    walked = np.zeros(len(next_side), np.bool_)
    vertices = 0
    rings = 0
    for run in order:
        side = 2 * run
        if walked[side]:
            continue
        while not walked[side]:
            walked[side] = True
            x = _column_of(side, start, end)
            next_x = _column_of(next_side[side], start, end)
            if x != next_x:
                y = row[side // 2] if _is_right(side) else row[side // 2] + 1
                xy[vertices, 0] = x
                xy[vertices, 1] = y
                xy[vertices + 1, 0] = next_x
                xy[vertices + 1, 1] = y
                vertices += 2
            side = next_side[side]
        first_vertex = ring_starts[rings]
        xy[vertices, 0] = xy[first_vertex, 0]
        xy[vertices, 1] = xy[first_vertex, 1]
        vertices += 1
        first_run[rings] = run
        rings += 1
        ring_starts[rings] = vertices
    return xy[:vertices].copy(), ring_starts[: rings + 1].copy(), first_run[:rings].copy()
