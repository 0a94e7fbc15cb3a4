"""Local times without an offset, as UTC. When clocks change they skip an hour, or show one twice."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros
from sthelix_geo._core.units import MICROS_PER_DAY
from sthelix_geo.errors import InputError
from sthelix_geo.options.zones import parse_zone


def wall_clock_to_utc(micros: np.ndarray, timezone: str | None, what: str, groups: np.ndarray | None) -> np.ndarray:
    """Convert the readings of a clock in ``timezone``. ``what`` names them in messages.

    In an hour that comes twice, the rows of each of the ``groups`` must step back in time exactly once. Those before
    that step are in the first pass, and the rest in the second.
    """
    if not timezone:
        return micros
    zone = parse_zone(str(timezone))
    wall = pd.DatetimeIndex(micros.view("datetime64[us]"))
    as_summer = _localised(wall, zone, is_summer=True)
    as_winter = _localised(wall, zone, is_summer=False)
    first_pass = np.minimum(as_summer, as_winter)
    second_pass = np.maximum(as_summer, as_winter)

    skipped = np.flatnonzero((first_pass == MISSING) & (micros != MISSING))
    if len(skipped):
        raise InputError(f"{what}: the clocks of `timezone` {zone} skipped {wall[skipped[0]]}. Check the zone.")

    ambiguous = np.flatnonzero(first_pass != second_pass)
    days = micros[ambiguous] // MICROS_PER_DAY
    objects = np.zeros(len(ambiguous)) if groups is None else groups[ambiguous]
    utc = first_pass
    for _, group in pd.Series(ambiguous).groupby([days, objects]):
        rows = group.to_numpy()
        steps_back = np.flatnonzero(np.diff(micros[rows]) <= 0)
        if len(steps_back) != 1:
            raise InputError(
                f"{what}: {wall[rows[0]]} came twice in `timezone` {zone}, and the order of the rows does not "
                "tell which is meant. Write the times with their offsets, such as +01:00."
            )
        after_change = rows[steps_back[0] + 1 :]
        utc[after_change] = second_pass[after_change]
    return utc


def _localised(wall: pd.DatetimeIndex, zone: tzinfo, is_summer: bool) -> np.ndarray:
    """``is_summer`` settles the times that come twice. Those that were skipped are `MISSING`."""
    return to_micros(wall.tz_localize(zone, ambiguous=np.full(len(wall), is_summer), nonexistent="NaT"))
