"""Tracks laid out on a plane, as the rest of this package takes them.

A track is *unrolled* step by step, keeping the length of every step and every angle between steps. A geodesic becomes
a straight line, so all later work is plane geometry, wherever on Earth the track runs.
"""

import math
from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import bracket, last_before, owners
from sthelix_geo._core.units import FULL_TURN_DEG, HALF_TURN_DEG
from sthelix_geo.ground import Surface
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.movement.array_columns import FIX_WIDTH, LAT, LON, NORTH, TIME, X, Y

_STEPS_AT_ONCE = 20_000  # keeps the temporary arrays of the geodesics small


@dataclass(frozen=True)
class UnrolledTracks:
    """Track ``i`` is ``rows[offsets[i]:offsets[i + 1]]``, in the columns of a fix. Each has a plane of its own."""

    rows: np.ndarray
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def first_rows(self) -> np.ndarray:
        return self.offsets[:-1]

    @property
    def last_rows(self) -> np.ndarray:
        return self.offsets[1:] - 1

    def owners(self) -> np.ndarray:
        """The track of each row."""
        return owners(self.offsets)

    def points(self, rows: np.ndarray) -> np.ndarray:
        """Positions in the plane as complex numbers, north + i·east, so that an argument runs clockwise from north."""
        return self.rows[rows, Y] + 1j * self.rows[rows, X]

    def to_true(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Vectors of the plane, turned so that their argument is the true azimuth at those rows."""
        return vectors * np.exp(-1j * self.rows[rows, NORTH])

    def row_at(self, track: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The last row of each track at or before each time, or else its first row."""
        return last_before(self.rows[:, TIME], self.offsets, track, time)

    def points_at(self, track: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Where tracks were at some times. A time outside a track's span gives its nearer end."""
        before, after, share = bracket(self.rows[:, TIME], self.offsets, track, time)
        start = self.points(before)
        return start + share * (self.points(after) - start)


def unroll(time: np.ndarray, lon: np.ndarray, lat: np.ndarray, offsets: np.ndarray, surface: Surface) -> UnrolledTracks:
    """Lay whole tracks on their planes, each with its first fix at the origin."""
    rows = np.zeros((len(time), FIX_WIDTH))
    rows[:, TIME] = time
    rows[:, LON] = lon
    rows[:, LAT] = lat
    later_rows = np.delete(np.arange(len(rows)), offsets[:-1])
    extend_plane(rows, later_rows, surface)
    return UnrolledTracks(rows, offsets)


def extend_plane(rows: np.ndarray, new_rows: np.ndarray, surface: Surface) -> None:
    """Fill in X, Y and NORTH of the ``new_rows``, each following on from the row before it."""
    lon, lat = rows[:, LON], rows[:, LAT]
    for start in range(0, len(new_rows), _STEPS_AT_ONCE):
        ends = new_rows[start : start + _STEPS_AT_ONCE]
        starts = ends - 1
        leaving, arriving, length = steps_between(surface, lon[starts], lat[starts], lon[ends], lat[ends])
        _lay_steps(ends, rows, leaving, arriving, length)


@kernel(cost_us=2)
def _lay_steps(
    ends: np.ndarray, rows: np.ndarray, leaving: np.ndarray, arriving: np.ndarray, length: np.ndarray
) -> None:
    """Place the row at the end of each step, given the step's azimuths in degrees and its length."""
    for step in range(len(ends)):
        row = ends[step]
        north = rows[row - 1, NORTH]
        direction = north + math.radians(leaving[step])
        rows[row, X] = rows[row - 1, X] + length[step] * math.sin(direction)
        rows[row, Y] = rows[row - 1, Y] + length[step] * math.cos(direction)
        # The step is straight in the plane, so north turns by as much as the geodesic's azimuth changes.
        convergence_deg = (leaving[step] - arriving[step] + HALF_TURN_DEG) % FULL_TURN_DEG - HALF_TURN_DEG
        rows[row, NORTH] = north + math.radians(convergence_deg)
