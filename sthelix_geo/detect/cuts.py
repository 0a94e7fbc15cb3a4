"""Cuts: the stretches of an outline that have nothing seen beyond them, since the frame or its data ends there."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.ragged import group_offsets, offsets_of, owners, positions_in_groups
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground.grid import Grid

IsUnseen = Callable[[np.ndarray], np.ndarray]
"""Tells which of some flat pixel indices hold no data."""


class Cuts(NamedTuple):
    ends: np.ndarray  # of each straight stretch, as column, row, column, row
    label: np.ndarray  # the outline that it belongs to
    unseen_pixels: np.ndarray  # the flat index of each pixel without data that lies beside an outline


class _UnitSteps(NamedTuple):
    """The edges of rings, a pixel's side at a time. A step leads from (x, y) to (x + dx, y + dy)."""

    edge: np.ndarray
    x: np.ndarray
    y: np.ndarray
    dx: np.ndarray
    dy: np.ndarray


def find_cuts(rings: Rings, is_unseen: IsUnseen, grid: Grid) -> Cuts:
    """The cuts of traced rings, which are in (column, row) and keep their pixels on the left."""
    steps = _unit_steps(rings)
    row, column = _pixel_on_the_right(steps)
    height, width = grid.shape
    if grid.wraps:
        column = column % width
    above_frame = row < 0
    below_frame = row >= height
    off_frame = above_frame | below_frame | (column < 0) | (column >= width)
    neighbour = np.clip(row, 0, height - 1) * width + np.clip(column, 0, width - 1)
    pole_above, pole_below = grid.poles
    at_pole = (above_frame & pole_above) | (below_frame & pole_below)
    is_cut = (off_frame | is_unseen(neighbour)) & ~at_pole

    cut = np.flatnonzero(is_cut)
    constant_while_consecutive = cut - np.arange(len(cut))
    stretches = group_offsets(steps.edge[cut], constant_while_consecutive)
    first = cut[stretches[:-1]]
    last = cut[stretches[1:] - 1]
    end_x = steps.x[last] + steps.dx[last]
    end_y = steps.y[last] + steps.dy[last]
    return Cuts(
        ends=np.column_stack([steps.x[first], steps.y[first], end_x, end_y]),
        label=np.searchsorted(rings.offsets, steps.edge[first], "right") - 1,
        unseen_pixels=neighbour[is_cut & ~off_frame],
    )


def _unit_steps(rings: Rings) -> _UnitSteps:
    corners = rings.xy.astype(np.int64)
    edges = np.diff(corners, axis=0)
    edges[rings.starts[1:-1] - 1] = 0  # no edge leads from one ring to the next
    lengths = np.abs(edges[:, 0] + edges[:, 1])  # one of the two is 0
    edge = owners(offsets_of(lengths))
    along = positions_in_groups(offsets_of(lengths))
    dx = np.sign(edges[:, 0])[edge]
    dy = np.sign(edges[:, 1])[edge]
    return _UnitSteps(edge, x=corners[edge, 0] + dx * along, y=corners[edge, 1] + dy * along, dx=dx, dy=dy)


def _pixel_on_the_right(steps: _UnitSteps) -> tuple[np.ndarray, np.ndarray]:
    """The row and column of the pixel outside the outline, beside each step."""
    goes_left = steps.dx < 0
    row = steps.y - (goes_left | (steps.dy < 0))
    column = steps.x - (goes_left | (steps.dy > 0))
    return row, column
