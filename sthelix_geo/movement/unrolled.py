"""Tracks laid out on a plane, as the rest of this package takes them."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.ragged import owners
from sthelix_geo.ground import Surface
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.movement.corridor import LAT, LON, NORTH, TIME, X, Y, unroll

_STEPS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Tracks:
    """Fixes in the columns that `corridor` names. Each track has a plane of its own."""

    rows: np.ndarray
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def points(self, rows: np.ndarray) -> np.ndarray:
        """Places in the plane as complex numbers, north + i·east, so that an argument runs clockwise from north."""
        return self.rows[rows, Y] + 1j * self.rows[rows, X]

    def to_true(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Vectors of the plane, turned so that their argument is the true azimuth at those rows."""
        return vectors * np.exp(-1j * self.rows[rows, NORTH])

    def steps(self) -> np.ndarray:
        """The rows that have a row of the same track before them."""
        return np.delete(np.arange(len(self.rows)), self.offsets[:-1])

    def row_at(self, track: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The last row of each track at or before each time, or else its first row."""
        low, high = self.offsets[track] + np.zeros(time.shape, int), self.offsets[track + 1] + np.zeros(time.shape, int)
        for _ in range(int(np.max(high - low, initial=1)).bit_length()):
            middle = (low + high) // 2
            before = self.rows[middle, TIME] <= time
            low, high = np.where(before, middle, low), np.where(before, high, middle)
        return low

    def at(self, track: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Where tracks were at some times, which are clamped to each track's span."""
        low = self.row_at(track, time)
        high = np.minimum(low + 1, self.offsets[track + 1] - 1)
        share = (time - self.rows[low, TIME]) / np.maximum(self.rows[high, TIME] - self.rows[low, TIME], 1)
        return self.points(low) + np.clip(share, 0, 1) * (self.points(high) - self.points(low))

    def owners(self) -> np.ndarray:
        return owners(self.offsets)


def unrolled(time: np.ndarray, lon: np.ndarray, lat: np.ndarray, offsets: np.ndarray, surface: Surface) -> Tracks:
    rows = np.zeros((len(time), 6))
    rows[:, TIME], rows[:, LON], rows[:, LAT] = time, lon, lat
    tracks = Tracks(rows, offsets)
    fill_plane(rows, tracks.steps(), surface)
    return tracks


def fill_plane(rows: np.ndarray, fresh: np.ndarray, surface: Surface) -> None:
    """Give the ``fresh`` rows their place in the plane, each following on from the row before it."""
    for start in range(0, len(fresh), _STEPS_AT_ONCE):
        to = fresh[start : start + _STEPS_AT_ONCE]
        lon, lat = rows[:, LON], rows[:, LAT]
        unroll(to, rows, *steps_between(surface, lon[to - 1], lat[to - 1], lon[to], lat[to]))


def ends_of(tracks: Tracks, span_s: float) -> tuple[np.ndarray, ...]:
    """The true velocity over each track's first and its last ``span_s``, and the share of that time which it lasts."""
    first, last = tracks.offsets[:-1], tracks.offsets[1:] - 1
    begin, end = tracks.rows[first, TIME, None], tracks.rows[last, TIME, None]
    span = np.minimum(end - begin, span_s * 1e6)
    shares, track = np.linspace(0, 1, 9), np.arange(len(tracks))[:, None]
    slope = (shares - 0.5) / ((shares - 0.5) ** 2).sum() / np.maximum(span / 1e6, 1e-6)
    velocities = []
    for rows, since in ((first, begin), (last, end - span)):
        points = tracks.at(track, since + span * shares)
        velocities.append(tracks.to_true(rows, ((points - points[:, :1]) * slope).sum(axis=1)))
    return *velocities, span[:, 0] / (span_s * 1e6)
