"""Tracks as a scene sees them: a sample for each corridor's length travelled, however fast the fixes came."""

import math
from datetime import tzinfo

import numpy as np
import pandas as pd

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import offsets_of
from sthelix_geo._core.units import MICROS_PER_S, SECONDS_PER_HOUR
from sthelix_geo.movement.array_columns import LAT, LON, TIME, X, Y
from sthelix_geo.movement.canvas import heading_column, ratio, time_column
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.unrolled import UnrolledTracks

LINGER_CORRIDORS = 4  # a track lingers until it is this far away, so that pacing about counts as well as standing

_MAX_LINGER_SAMPLES = 200  # how far ahead that is looked for, which keeps the work linear
_SWAY_DEG = 15  # sway and noise change the heading by up to about this much between samples
_MAX_TURNING_DEG = 90  # so that one about-turn does not make a zigzag


def sample_tracks(tracks: UnrolledTracks, scale: Scale, zone: tzinfo) -> pd.DataFrame:
    """A table with the fields of the layer ``samples``. Every track has at least one row."""
    max_gap_us = scale.max_gap * MICROS_PER_S
    is_sample, tracked_s = _choose_samples(tracks.rows, tracks.offsets, scale.corridor, max_gap_us)
    rows = np.flatnonzero(is_sample)
    track = tracks.owners()[rows]
    offsets = offsets_of(np.bincount(track, minlength=len(tracks)))
    track_start = offsets[track]
    track_end = offsets[track + 1]
    points = tracks.points(rows)
    time = tracks.rows[rows, TIME]

    def neighbours(shift: int) -> np.ndarray:
        return np.clip(np.arange(len(rows)) + shift, track_start, track_end - 1)

    previous = neighbours(-1)
    following = neighbours(1)
    second_following = neighbours(2)
    arriving = points - points[previous]
    leaving = points[following] - points
    # The speed is that over three steps, since one alone is noisy.
    distance_m = np.abs(arriving) + np.abs(leaving) + np.abs(points[second_following] - points[following])
    duration_s = (time[second_following] - time[previous]) / MICROS_PER_S
    chord = tracks.to_true(rows, points[following] - points[previous])

    final_s = tracked_s[tracks.last_rows[track]]
    linger_s = _linger_s(points, tracked_s[rows], track_end, final_s, LINGER_CORRIDORS * scale.corridor)
    columns = {
        "track": track,
        "time": time_column(time),
        "hour": hour_of_day(time, zone),
        "lon": tracks.rows[rows, LON],
        "lat": tracks.rows[rows, LAT],
        "speed_m_s": ratio(distance_m, duration_s),
        "heading": heading_column(chord),
        "turning": _turning_deg(arriving, leaving),
        "linger_s": linger_s,
    }
    return pd.DataFrame(columns)


def hour_of_day(time: np.ndarray, zone: tzinfo) -> np.ndarray:
    """The time on the clocks of a zone, from 0 to 24."""
    wall_clock = time_column(time).tz_convert(zone).tz_localize(None)
    since_midnight = wall_clock - wall_clock.normalize()
    return since_midnight.total_seconds().to_numpy() / SECONDS_PER_HOUR


def _turning_deg(arriving: np.ndarray, leaving: np.ndarray) -> np.ndarray:
    """The change of heading between two steps, beyond what sway explains."""
    has_both_steps = arriving * leaving != 0
    turn_deg = np.abs(np.angle(leaving * arriving.conj(), deg=True))
    turn_deg = np.where(has_both_steps, turn_deg, 0)
    return np.clip(turn_deg - _SWAY_DEG, 0, _MAX_TURNING_DEG)


@kernel(cost_us=2)
def _choose_samples(
    rows: np.ndarray, offsets: np.ndarray, spacing_m: float, max_gap_us: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which fixes are samples; and for each fix, the seconds for which its track has been seen, without the gaps."""
    is_sample = np.zeros(len(rows), np.bool_)
    tracked_s = np.zeros(len(rows))
    for track in range(len(offsets) - 1):
        last_sample = offsets[track]
        is_sample[last_sample] = True
        for row in range(offsets[track] + 1, offsets[track + 1]):
            step_us = rows[row, TIME] - rows[row - 1, TIME]
            step_s = step_us / MICROS_PER_S if step_us <= max_gap_us else 0.0
            tracked_s[row] = tracked_s[row - 1] + step_s
            dx = rows[row, X] - rows[last_sample, X]
            dy = rows[row, Y] - rows[last_sample, Y]
            if math.hypot(dx, dy) >= spacing_m:
                is_sample[row] = True
                last_sample = row
    return is_sample, tracked_s


@kernel(cost_us=8)
def _linger_s(
    points: np.ndarray, tracked_s: np.ndarray, track_end: np.ndarray, final_s: np.ndarray, reach_m: float
) -> np.ndarray:
    """The seconds from each sample until its track is ``reach_m`` away, or ends.

    For each sample, ``track_end`` is the row after its track's last sample, and ``final_s`` the time of the last fix.
    """
    seconds = np.empty(len(points))
    for sample in range(len(points)):
        limit = min(track_end[sample], sample + _MAX_LINGER_SAMPLES)
        outside = sample + 1
        while outside < limit and abs(points[outside] - points[sample]) < reach_m:
            outside += 1
        if outside == track_end[sample]:
            left_s = final_s[sample]
        elif outside == limit:
            left_s = tracked_s[outside]
        else:
            inside = outside - 1
            inside_m = abs(points[inside] - points[sample])
            outside_m = abs(points[outside] - points[sample])
            step_s = tracked_s[outside] - tracked_s[inside]
            left_s = tracked_s[inside] + step_s * (reach_m - inside_m) / (outside_m - inside_m)
        seconds[sample] = left_s - tracked_s[sample]
    return seconds
