"""Tracks as a scene sees them: a sample for each corridor's length of way, however fast the fixes came."""

import math

import numpy as np
import pandas as pd

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo.ground.surface import azimuth
from sthelix_geo.movement.corridor import LAT, LON, TIME, X, Y
from sthelix_geo.movement.layers import ratio, stamps
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.unrolled import Tracks

LINGER_CORRIDORS = 4
_LOOK_AHEAD = 200
_SWAY_DEG = 15


def sample(tracks: Tracks, scale: Scale, timezone: str | None) -> pd.DataFrame:
    """``turning`` is the change of heading beyond sway, and ``linger_s`` the time until the track moves on."""
    chosen, clock = _spaced(tracks.rows, tracks.offsets, scale.corridor, scale.max_gap * 1e6)
    rows = np.flatnonzero(chosen)
    track = tracks.owners()[rows]
    offsets = offsets_of(np.bincount(track, minlength=len(tracks)))
    here, time, index = tracks.points(rows), tracks.rows[rows, TIME], np.arange(len(rows))
    before, after, later = (np.clip(index + by, offsets[track], offsets[track + 1] - 1) for by in (-1, 1, 2))
    arriving, leaving = here - here[before], here[after] - here
    way = np.abs(arriving) + np.abs(leaving) + np.abs(here[later] - here[after])
    chord = tracks.to_true(rows, here[after] - here[before])
    turn = np.abs(np.angle(leaving * arriving.conj(), deg=True)) * (arriving * leaving != 0)
    reach = LINGER_CORRIDORS * scale.corridor
    columns = {
        "track": track,
        "time": stamps(time),
        "hour": hours(time, timezone),
        "lon": tracks.rows[rows, LON],
        "lat": tracks.rows[rows, LAT],
        "speed_m_s": ratio(way, (time[later] - time[before]) / 1e6),
        "heading": np.where(chord != 0, azimuth(np.angle(chord, deg=True)), np.nan),
        "turning": np.clip(turn - _SWAY_DEG, 0, 90),
        "linger_s": _linger(
            here, clock[rows], offsets[owners(offsets) + 1], clock[tracks.offsets[track + 1] - 1], reach
        ),
    }
    return pd.DataFrame(columns)


def hours(time: np.ndarray, timezone: str | None) -> np.ndarray:
    """The time of day, from 0 to 24."""
    wall = stamps(time).tz_convert(timezone or "UTC").tz_localize(None)
    return (wall - wall.normalize()).total_seconds().to_numpy() / 3600


@kernel(cost_us=2)
def _spaced(rows: np.ndarray, offsets: np.ndarray, spacing: float, gap: float) -> tuple[np.ndarray, np.ndarray]:
    """Which fixes are samples, and each fix's seconds on a clock that stands still while the track is lost."""
    chosen, clock = np.zeros(len(rows), np.bool_), np.zeros(len(rows))
    for track in range(len(offsets) - 1):
        last = offsets[track]
        chosen[last] = True
        for i in range(last + 1, offsets[track + 1]):
            step = rows[i, TIME] - rows[i - 1, TIME]
            clock[i] = clock[i - 1] + (step / 1e6 if step <= gap else 0.0)
            if math.hypot(rows[i, X] - rows[last, X], rows[i, Y] - rows[last, Y]) >= spacing:
                chosen[i], last = True, i
    return chosen, clock


@kernel(cost_us=8)
def _linger(here: np.ndarray, clock: np.ndarray, ends: np.ndarray, last: np.ndarray, reach: float) -> np.ndarray:
    seconds = np.empty(len(here))
    for i in range(len(here)):
        j, end = i + 1, min(ends[i], i + _LOOK_AHEAD)
        while j < end and abs(here[j] - here[i]) < reach:
            j += 1
        if j == end:
            seconds[i] = (last[i] if end == ends[i] else clock[j]) - clock[i]
        else:
            near, far = abs(here[j - 1] - here[i]), abs(here[j] - here[i])
            seconds[i] = clock[j - 1] + (clock[j] - clock[j - 1]) * (reach - near) / (far - near) - clock[i]
    return seconds
