"""Times inside the package are int64 microseconds since 1970, in UTC. Results hold pandas timestamps."""

from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import median_by, owners
from sthelix_geo._core.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_MINUTE, SECONDS_PER_YEAR

MISSING = np.iinfo(np.int64).min
"""Stands for no time. It is what numpy keeps for NaT."""

_SPAN_UNITS_S = {"years": SECONDS_PER_YEAR, "days": SECONDS_PER_DAY, "h": SECONDS_PER_HOUR, "min": SECONDS_PER_MINUTE}

# A step this many times shorter than its object's usual step is a correction, and no new observation.
_CORRECTION_RATIO = 100
# So is a step under a second, unless the data are so fast that it is within this ratio of the usual step.
_CORRECTION_FLOOR_S = 1.0
_FAST_CORRECTION_RATIO = 10
# A step of a minute always counts, however long the others are.
_CORRECTION_CEILING_S = 60.0


def to_stamps(micros: np.ndarray) -> pd.DatetimeIndex:
    """UTC timestamps, with `MISSING` as NaT."""
    return pd.DatetimeIndex(np.asarray(micros, np.int64).view("datetime64[us]"), tz="UTC")


def to_micros(stamps: Any) -> np.ndarray:
    """Microseconds, with NaT as `MISSING`. Timestamps without a zone are UTC."""
    index = pd.DatetimeIndex(stamps)
    if index.tz is not None:
        index = index.tz_convert(None)
    if index.unit == "ns":  # a change of unit alone would round down
        index = index.round("us")
    return index.as_unit("us").to_numpy().view(np.int64)


def time_text(micros: int) -> str:
    """A time for a message, with a fraction of a second only if it has one.

    >>> time_text(90_000_000), time_text(500_000)
    ('1970-01-01 00:01:30', '1970-01-01 00:00:00.5')
    """
    text = str(np.datetime64(int(micros), "us")).replace("T", " ")
    return text.rstrip("0").rstrip(".")


def span_text(seconds: float) -> str:
    """A duration for a message, in the largest unit that it holds at least twice.

    >>> span_text(0.4), span_text(5400), span_text(4 * 86400)
    ('0.4 s', '90 min', '4 days')
    """
    for unit, unit_s in _SPAN_UNITS_S.items():
        if seconds >= 2 * unit_s:
            return f"{round(seconds / unit_s, 1):g} {unit}"
    return f"{seconds:.3g} s"


def shortest_steps(seconds: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each row, the shortest step over which its object's rates mean something.

    A perimeter saved again a second later is a correction, and dividing its change by that second gives nonsense.
    """
    first_rows = offsets[:-1]
    last_rows = offsets[1:] - 1
    steps = np.diff(seconds, prepend=0)
    # A first row has no step. Its object's whole life stands in, which tips the median away from the short steps.
    steps[first_rows] = seconds[last_rows] - seconds[first_rows]
    usual = median_by(steps, offsets)
    floor = np.minimum(_CORRECTION_FLOOR_S, usual / _FAST_CORRECTION_RATIO)
    shortest = np.clip(usual / _CORRECTION_RATIO, floor, _CORRECTION_CEILING_S)
    return shortest[owners(offsets)]
