"""Times inside the package are int64 microseconds since 1970, in UTC. Results hold pandas timestamps."""

from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import median_by, owners

MISSING = np.iinfo(np.int64).min


def to_stamps(micros: np.ndarray) -> pd.DatetimeIndex:
    """UTC timestamps, with `MISSING` as NaT."""
    return pd.DatetimeIndex(np.asarray(micros, np.int64).view("datetime64[us]"), tz="UTC")


def to_micros(stamps: Any) -> np.ndarray:
    """Microseconds, with NaT as `MISSING`. Timestamps without a zone are UTC."""
    index = pd.DatetimeIndex(stamps)
    index = index if index.tz is None else index.tz_convert(None)
    return (index.round("us") if index.unit == "ns" else index).as_unit("us").to_numpy().view(np.int64)


def time_text(micros: int) -> str:
    """
    >>> time_text(90_000_000), time_text(500_000)
    ('1970-01-01 00:01:30', '1970-01-01 00:00:00.5')
    """
    return str(np.datetime64(int(micros), "us")).replace("T", " ").rstrip("0").rstrip(".")


def span_text(seconds: float) -> str:
    """
    >>> span_text(0.4), span_text(5400), span_text(4 * 86400)
    ('0.4 s', '90 min', '4 days')
    """
    for unit, size in (("years", 31556952), ("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds:.3g} s"


def shortest_steps(seconds: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each row, the shortest step over which its object's rates mean something.

    A perimeter saved again a second later is a correction, and dividing its change by that second gives nonsense.
    """
    steps = np.diff(seconds, prepend=0)
    # A first row has no step. It stands in as its object's longest, which tips the median away from the short ones.
    steps[offsets[:-1]] = seconds[offsets[1:] - 1] - seconds[offsets[:-1]]
    usual = median_by(steps, offsets)
    return np.clip(usual / 100, np.minimum(1.0, usual / 10), 60.0)[owners(offsets)]
