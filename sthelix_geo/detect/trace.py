"""Exact, valid outlines along the edges of pixels."""

import numpy as np
import shapely

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import group_offsets, owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.detect.runlength import Runs
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.seams import mend


def label_outlines(labels: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The values of a 2-D array of integers, and a valid MultiPolygon round the pixels of each."""
    begins = np.ones(labels.shape, bool)
    begins[:, 1:] = labels[:, 1:] != labels[:, :-1]
    first = np.flatnonzero(begins)
    row, start = np.divmod(first, labels.shape[1])
    values, label = np.unique(labels.ravel()[first], return_inverse=True)
    order = np.argsort(label, kind="stable")
    runs = Runs(row, start, start + np.diff(first, append=labels.size)).take(order)
    return values, polygons_on(grid, *trace(runs, label[order]))


def trace(runs: Runs, label: np.ndarray) -> tuple[Rings, np.ndarray]:
    """The rings of each label in (column, row), and which rings are shells. The runs are in order of label.

    Pixels that meet only at a corner become parts that touch there, since a valid ring never touches itself. Each ring
    keeps its pixels on the left, as the frame is drawn with row 0 at the top.
    """
    # Each label is given rows of its own, so that none can join another.
    apart = Runs(runs.row + label * (runs.row.max(initial=0) + 3), runs.start, runs.end)
    part = apart.pieces(corners=False)
    following = _link_sides(apart.row, runs.start, runs.end, part)
    xy, starts, first_run = _follow(runs.row, runs.start, runs.end, following, np.argsort(part, kind="stable"))
    return Rings(xy, starts, group_offsets(label[first_run])), part[first_run] == first_run


def polygons_on(grid: Grid, rings: Rings, is_shell: np.ndarray) -> np.ndarray:
    """Traced rings as MultiPolygons in the grid's CRS."""
    if not len(rings):
        return np.empty(0, object)
    rings, shells = placed_on(grid, rings), np.append(np.flatnonzero(is_shell), len(is_shell))
    offsets = rings.starts, shells, np.searchsorted(shells, rings.first)
    polygons = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, rings.xy, offsets)
    return polygons if grid.corners is None else mend(polygons, grid.ground)[0]


def lines_on(grid: Grid, ends: np.ndarray, label: np.ndarray, count: int) -> np.ndarray:
    """Segments (column, row, column, row), in order of label, as a MultiLineString for each label that has any."""
    lines = np.full(count, None)
    if len(ends):
        each = np.arange(len(ends) + 1)
        rings = placed_on(grid, Rings(ends.reshape(-1, 2).astype(float), 2 * each, each))
        xy = np.column_stack([grid.ground.unbroken(rings.xy[:, 0], rings.starts), rings.xy[:, 1]])
        shapely.multilinestrings(shapely.linestrings(xy, indices=owners(rings.starts)), indices=label, out=lines)
    return lines


def placed_on(grid: Grid, rings: Rings) -> Rings:
    """A curved grid bends at every pixel; and an edge half way round the world could be taken to run the other way."""
    if grid.corners is not None or grid.ground.period:
        longest = 1.0 if grid.corners is not None else max(1.0, grid.shape[1] / 4) if _is_wide(grid) else np.inf
        rings = rings.densified(np.full(len(rings), longest))
    return rings.at(np.column_stack(grid.xy(*rings.xy.T)))


def _is_wide(grid: Grid) -> bool:
    return np.ptp(grid.xy(np.array([0.0, grid.shape[1]]), np.zeros(2))[0]) >= grid.ground.period / 2


@kernel(cost_us=8)
def _link_sides(row: np.ndarray, start: np.ndarray, end: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Which side follows which. Side ``2i`` is run i's left, walked down, and ``2i + 1`` its right, walked up.

    Along the line between two rows, the ends of the runs above and below pair off in order from left to right.
    """
    count = len(row)
    following, upper, lower = np.empty(2 * count, np.int64), 0, 0
    while upper < 2 * count:
        line = row[upper // 2] + 1 if lower == 2 * count else min(row[upper // 2] + 1, row[lower // 2])
        waiting = -1
        while True:
            has_upper = upper < 2 * count and row[upper // 2] == line - 1
            has_lower = lower < 2 * count and row[lower // 2] == line
            if not (has_upper or has_lower):
                break
            if has_upper and has_lower:
                above = end[upper // 2] if upper % 2 else start[upper // 2]
                below = end[lower // 2] if lower % 2 else start[lower // 2]
                # Where two pixels meet at a corner, go round each unless they are of one part.
                has_upper = above < below or (
                    above == below and (upper % 2 == 1) != (part[upper // 2] == part[lower // 2])
                )
            side = upper if has_upper else lower
            upper, lower = upper + has_upper, lower + (not has_upper)
            if waiting < 0:
                waiting = side
                continue
            if has_upper == (side % 2 == 0):  # this side arrives at the line, and the other leaves it
                following[side] = waiting
            else:
                following[waiting] = side
            waiting = -1
    return following


@kernel(cost_us=8)
def _follow(
    row: np.ndarray, start: np.ndarray, end: np.ndarray, following: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Walk every ring, keeping only its corners. A part's first ring is its shell."""
    xy, done = np.empty((5 * len(row), 2)), np.zeros(len(following), np.bool_)
    starts, first_run = np.zeros(len(row) + 1, np.int64), np.empty(len(row), np.int64)
    used = rings = 0
    for run in order:
        side = 2 * run
        if done[side]:
            continue
        while not done[side]:
            done[side], after = True, following[side]
            x = end[side // 2] if side % 2 else start[side // 2]
            next_x = end[after // 2] if after % 2 else start[after // 2]
            if x != next_x:
                xy[used, 0], xy[used + 1, 0] = x, next_x
                xy[used, 1] = xy[used + 1, 1] = row[side // 2] + 1 - side % 2
                used += 2
            side = after
        xy[used, 0], xy[used, 1] = xy[starts[rings], 0], xy[starts[rings], 1]
        first_run[rings], used, rings = run, used + 1, rings + 1
        starts[rings] = used
    return xy[:used].copy(), starts[: rings + 1].copy(), first_run[:rings].copy()
