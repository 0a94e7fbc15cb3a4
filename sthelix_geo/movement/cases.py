"""Moments of tracks, as prediction sees them: what came before and, where the track shows it, what came after.

A *knot* is one of the times ahead for which a prediction is learned.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.movement.array_columns import LAT, LON, TIME
from sthelix_geo.movement.unrolled import UnrolledTracks

HISTORY_STEPS = 7  # how far back a prediction looks; with the present, the eight positions of pedestrian benchmarks

_RECENT_STEPS = 3  # the steady velocity is the mean of so many steps, which evens out sway and noise
_LATEST_WEIGHT = 1e-3  # in that mean, the last two fixes count only where the track has no whole step
_MAX_GAP_STEPS = 10  # a position within a longer gap between fixes is not known
_JITTER_US_PER_S = 0.05e6  # a time within 5% of a step from a fix counts as that fix's


class Cases(NamedTuple):
    """One row for each moment. Vectors are complex, forward + i·rightward, in the frame of the walker."""

    time: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    facing: np.ndarray
    """The true azimuth of forward, in radians."""
    latest: np.ndarray
    """The velocity between the last two fixes."""
    past: np.ndarray
    """The velocity in each earlier step, the latest first, and NaN before the track began."""
    future: np.ndarray
    """The displacement to the position at each knot, and NaN where the track does not show it."""

    @classmethod
    def concat(cls, parts: list["Cases"]) -> "Cases":
        return cls._make(np.concatenate(columns) for columns in zip(*parts, strict=True))

    def take(self, rows: np.ndarray) -> "Cases":
        return Cases._make(column[rows] for column in self)

    def with_history(self, steps: int) -> "Cases":
        """These cases, as if their tracks had begun so many steps ago."""
        is_kept = np.arange(HISTORY_STEPS) < steps
        return self._replace(past=np.where(is_kept, self.past, np.nan))

    def history_steps(self) -> np.ndarray:
        """How many earlier steps each case knows."""
        return np.isfinite(self.past).sum(axis=1)

    def is_first_fix(self) -> np.ndarray:
        """Which cases know nothing of any movement."""
        return np.isnan(self.past[:, 0]) & (self.latest == 0)

    def steady_velocity(self) -> np.ndarray:
        """The mean velocity of the last few steps."""
        known_steps = np.isfinite(self.past[:, :_RECENT_STEPS]).sum(axis=1)
        return _recent_sum(self.past, self.latest) / (known_steps + _LATEST_WEIGHT)


def cases_at(tracks: UnrolledTracks, rows: np.ndarray, step_s: float, knots_s: np.ndarray) -> Cases:
    """The case of each of some fixes, looking back in steps of ``step_s`` and ahead to the ``knots_s``."""
    track = np.searchsorted(tracks.offsets, rows, "right") - 1
    latest = _latest_velocity(tracks, track, rows)
    past = _past_velocities(tracks, track, rows, step_s)
    future = _future_displacements(tracks, track, rows, step_s, knots_s)
    forward = np.exp(1j * np.angle(_recent_sum(past, latest)))
    return Cases(
        time=tracks.rows[rows, TIME],
        lon=tracks.rows[rows, LON],
        lat=tracks.rows[rows, LAT],
        facing=np.angle(tracks.to_true(rows, forward)),
        latest=latest / forward,
        past=past / forward[:, None],
        future=future / forward[:, None],
    )


def _recent_sum(past: np.ndarray, latest: np.ndarray) -> np.ndarray:
    return np.nansum(past[:, :_RECENT_STEPS], axis=1) + _LATEST_WEIGHT * latest


def _latest_velocity(tracks: UnrolledTracks, track: np.ndarray, rows: np.ndarray) -> np.ndarray:
    previous = np.maximum(rows - 1, tracks.first_rows[track])
    step = tracks.points(rows) - tracks.points(previous)
    step_us = tracks.rows[rows, TIME] - tracks.rows[previous, TIME]
    return step / np.maximum(step_us, 1) * MICROS_PER_S


def _past_velocities(tracks: UnrolledTracks, track: np.ndarray, rows: np.ndarray, step_s: float) -> np.ndarray:
    back_us = np.arange(HISTORY_STEPS + 1) * step_s * MICROS_PER_S
    times = tracks.rows[rows, TIME, None] - back_us
    points = tracks.points_at(track[:, None], times)
    velocities = -np.diff(points, axis=1) / step_s
    track_start = tracks.rows[tracks.first_rows[track], TIME, None]
    velocities[times[:, 1:] < track_start - _JITTER_US_PER_S * step_s] = np.nan
    return velocities


def _future_displacements(
    tracks: UnrolledTracks, track: np.ndarray, rows: np.ndarray, step_s: float, knots_s: np.ndarray
) -> np.ndarray:
    fix_times = tracks.rows[:, TIME]
    times = fix_times[rows, None] + knots_s * MICROS_PER_S
    displacements = tracks.points_at(track[:, None], times) - tracks.points(rows)[:, None]

    before = tracks.row_at(track[:, None], times)
    after = np.minimum(before + 1, tracks.last_rows[track, None])
    is_past_end = after == before
    is_in_gap = fix_times[after] - fix_times[before] > _MAX_GAP_STEPS * step_s * MICROS_PER_S
    is_off_fix = times > fix_times[before] + _JITTER_US_PER_S * step_s
    displacements[(is_past_end | is_in_gap) & is_off_fix] = np.nan
    return displacements
