"""Where and how fast tracks begin and end, which is what joining knows of them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.movement.array_columns import TIME
from sthelix_geo.movement.canvas import Canvas
from sthelix_geo.movement.scale import Scale, median_step_s
from sthelix_geo.movement.unrolled import UnrolledTracks

if TYPE_CHECKING:
    from sthelix_geo.io.tables.points import Fixes

# The velocity at an end is measured over the longer of these. A short time follows sway, and a long one misses a turn.
_SPAN_MIN_STOPS = 0.75
_SPAN_TIME_STEPS = 2
_FIT_POINTS = 9  # the line is fitted to so many evenly timed positions, however the fixes came
_MIN_SPAN_S = 1e-6  # a track of one fix gets no velocity, and no division by zero


class EndVelocities(NamedTuple):
    """Each track's true velocity at its two ends, as north + i·east."""

    at_start: np.ndarray
    at_end: np.ndarray
    support: np.ndarray
    """The share of the wanted time over which they could be measured: 0 for a single fix."""


class TrackEnds(NamedTuple):
    """One end of each of some tracks. ``velocity`` and ``support`` are as in `EndVelocities`."""

    seconds: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    velocity: np.ndarray
    support: np.ndarray

    def take(self, tracks: np.ndarray) -> "TrackEnds":
        return TrackEnds._make(column[tracks] for column in self)


def velocity_span_s(fixes: "Fixes", scale: Scale) -> float:
    """The time over which the velocity at the end of a track is measured."""
    return max(_SPAN_MIN_STOPS * scale.min_stop, _SPAN_TIME_STEPS * median_step_s(fixes))


def end_velocities(tracks: UnrolledTracks, span_s: float) -> EndVelocities:
    """Fit a line by least squares to each track's first ``span_s``, and another to its last."""
    start_us = tracks.rows[tracks.first_rows, TIME, None]
    end_us = tracks.rows[tracks.last_rows, TIME, None]
    wanted_us = span_s * MICROS_PER_S
    span_us = np.minimum(end_us - start_us, wanted_us)

    shares = np.linspace(0, 1, _FIT_POINTS)
    centred = shares - shares.mean()
    slope_weights = centred / (centred**2).sum() / np.maximum(span_us / MICROS_PER_S, _MIN_SPAN_S)
    track = np.arange(len(tracks))[:, None]

    def velocity_from(since_us: np.ndarray) -> np.ndarray:
        points = tracks.points_at(track, since_us + span_us * shares)
        displacements = points - points[:, :1]
        return (displacements * slope_weights).sum(axis=1)

    return EndVelocities(
        at_start=tracks.to_true(tracks.first_rows, velocity_from(start_us)),
        at_end=tracks.to_true(tracks.last_rows, velocity_from(end_us - span_us)),
        support=span_us[:, 0] / wanted_us,
    )


def starts_and_ends(fixes: "Fixes", batches: list[EndVelocities], canvas: Canvas) -> tuple[TrackEnds, TrackEnds]:
    """Both ends of every track, given the velocities of each batch of them."""
    support = np.concatenate([batch.support for batch in batches])

    def ends_at(rows: np.ndarray, velocities: list[np.ndarray]) -> TrackEnds:
        seconds = canvas.seconds(fixes.time[rows])
        return TrackEnds(seconds, fixes.lon[rows], fixes.lat[rows], np.concatenate(velocities), support)

    starts = ends_at(fixes.offsets[:-1], [batch.at_start for batch in batches])
    ends = ends_at(fixes.offsets[1:] - 1, [batch.at_end for batch in batches])
    return starts, ends
