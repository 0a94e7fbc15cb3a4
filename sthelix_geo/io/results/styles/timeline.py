"""Time in the styles: when QGIS's time slider shows a feature, and the periods of a legend."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros
from sthelix_geo._core.units import MICROS_PER_S, SECONDS_PER_DAY, SECONDS_PER_MINUTE, WHOLE_MICROS_PER_S
from sthelix_geo.io.results.styles.qml import between, from_time

_STEP_SAMPLE_ROWS = 20_000  # the usual step is found in the first rows alone, so that a large layer is not sorted
_MIN_STEP_US = 1000  # QGIS keeps times to the millisecond
_DEFAULT_STEP_US = WHOLE_MICROS_PER_S  # for a run with fewer than two times

# A legend's times are in a unit that a period holds at least twice, so that the periods can be told apart.
_MILLISECONDS_BELOW_S = 2
_SECONDS_BELOW_S = 2 * SECONDS_PER_MINUTE
_DATES_ABOVE_S = 20 * SECONDS_PER_DAY  # in longer periods the time of day says little


@dataclass(frozen=True)
class Timeline:
    """A run's last time and its usual step, in microseconds."""

    last_us: int
    step_us: int

    @classmethod
    def of(cls, layers: Mapping[str, pd.DataFrame], time_fields: Iterable[tuple[str, str]]) -> "Timeline":
        """From the first of the ``time_fields``, each a layer's name and a field's, that holds any times."""
        for name, field in time_fields:
            if name not in layers:
                continue
            times = _known_times(layers[name], field)
            if len(times):
                return cls(int(times.max()), _usual_step(times))
        return cls(0, _DEFAULT_STEP_US)

    def at_its_time(self, *, stays: bool = False) -> str:
        """Show a feature for one step from its ``time`` or, if it ``stays``, until the end."""
        return from_time(self.step_us / MICROS_PER_S, stays=stays)

    def from_start_to_end(self) -> str:
        """Show a feature from its ``t_start`` until one step after its ``t_end``."""
        return between('to_datetime("t_start")', self._one_step_after("t_end"))

    def next_time(self) -> str:
        """An expression for a feature's ``t_next`` or, where that is null, for one step after its ``time``."""
        return f'coalesce(to_datetime("t_next"), {self._one_step_after("time")})'

    def end_of_run(self) -> str:
        """An expression for one step after the last time."""
        end = np.datetime64(self.last_us + self.step_us, "us").astype("datetime64[ms]")
        return f"to_datetime('{end}Z')"

    def _one_step_after(self, field: str) -> str:
        return f'to_datetime("{field}") + make_interval(seconds:={self.step_us / MICROS_PER_S:f})'


def _known_times(layer: pd.DataFrame, field: str) -> np.ndarray:
    """The times of a field that are not null, in microseconds. A user may have dropped the field or retyped it."""
    if field not in layer or layer[field].dtype.kind != "M":
        return np.zeros(0, np.int64)
    times = to_micros(layer[field])
    return times[times != MISSING]


def _usual_step(times: np.ndarray) -> int:
    distinct = pd.unique(np.sort(times[:_STEP_SAMPLE_ROWS]))
    steps = np.diff(distinct)
    if not len(steps):
        return _DEFAULT_STEP_US
    return max(_MIN_STEP_US, int(np.median(steps)))


class Period(NamedTuple):
    """A span of time as a legend names it, and a QGIS expression that takes the features in it."""

    label: str
    filter: str


def periods(layer: pd.DataFrame, max_count: int) -> list[Period]:
    """Spans of time that hold equally many of the layer's distinct times."""
    if not _is_fully_timed(layer):
        return [Period(label="", filter="")]
    seconds, rows = np.unique(layer["t_s"].to_numpy(float), return_index=True)
    count = min(len(seconds), max_count)
    offsets = np.linspace(0, len(seconds), count + 1).round().astype(int)

    # A border lies halfway between two times, so that the digits which a Shapefile drops move no feature across it.
    later_starts = offsets[1:-1]
    borders = (seconds[later_starts - 1] + seconds[later_starts]) / 2

    first_times = to_micros(layer["time"].iloc[rows[offsets[:-1]]])
    last_times = to_micros(layer["time"].iloc[rows[offsets[1:] - 1]])
    labels = _labels(first_times, last_times, period_s=(seconds[-1] - seconds[0]) / count)
    return [Period(label, _filter(borders.tolist(), index)) for index, label in enumerate(labels)]


def _is_fully_timed(layer: pd.DataFrame) -> bool:
    """Whether there are rows, and each has a ``time`` and a ``t_s``."""
    seconds = layer["t_s"]
    if layer.empty or seconds.dtype.kind not in "iuf" or seconds.isna().any():
        return False
    return len(_known_times(layer, "time")) == len(layer)


def _filter(borders: list[float], index: int) -> str:
    """An expression for one period. The first has no lower border, and the last no upper one."""
    conditions = []
    if index > 0:
        conditions.append(f'"t_s" >= {borders[index - 1]!r}')
    if index < len(borders):
        conditions.append(f'"t_s" < {borders[index]!r}')
    return " AND ".join(conditions)


def _labels(first_times: np.ndarray, last_times: np.ndarray, period_s: float) -> list[str]:
    """Each period's times, with no more detail than tells the periods apart, and without a date that all share."""
    unit = _unit_for(period_s)
    firsts = _as_text(first_times, unit)
    lasts = _as_text(last_times, unit)
    first_date = firsts[0].partition(" ")[0]
    last_date = lasts[-1].partition(" ")[0]
    if first_date == last_date:
        firsts = [text.partition(" ")[-1] for text in firsts]
        lasts = [text.partition(" ")[-1] for text in lasts]
    return [_label(first, last) for first, last in zip(firsts, lasts, strict=True)]


def _unit_for(period_s: float) -> str:
    """A unit of numpy's datetime64. A single time, whose period is 0, is given to the minute."""
    if 0 < period_s < _MILLISECONDS_BELOW_S:
        return "ms"
    if 0 < period_s < _SECONDS_BELOW_S:
        return "s"
    if period_s > _DATES_ABOVE_S:
        return "D"
    return "m"


def _as_text(micros: np.ndarray, unit: str) -> list[str]:
    times = micros.view("datetime64[us]").astype(f"datetime64[{unit}]")
    return [str(time).replace("T", " ") for time in times]


def _label(first: str, last: str) -> str:
    """A span of time. Where it has both dates and times of day, the year is not repeated.

    >>> _label("2022-04-19 23:49", "2022-04-20 02:49"), _label("12:00", "12:00")
    ('2022-04-19 23:49 – 04-20 02:49', '12:00')
    """
    if first == last:
        return first
    if " " in first:
        year = first[: len("YYYY-")]
        last = last.removeprefix(year)
    return f"{first} – {last}"
