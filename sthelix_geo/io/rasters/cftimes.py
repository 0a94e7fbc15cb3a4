"""When the frames of a CF variable were."""

import calendar
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros
from sthelix_geo.errors import InputError, listed, need
from sthelix_geo.io.rasters.cfvariables import CfSource, Variable
from sthelix_geo.io.rasters.pixels import ModelCalendar
from sthelix_geo.io.timestamps import parse_time, parse_times, refuse_counting, stepped
from sthelix_geo.options.durations import parse_duration
from sthelix_geo.options.inputs import FrameOptions, InputOptions

_REAL_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")
_TIME_UNITS = re.compile(r"\s*(?P<unit>\w+)\s+since\s+(?P<origin>.+)", re.I)
_TIME_NAMES = ("time", "t", "year", "date")


class StepTime(NamedTuple):
    """The time of one step, if it has one."""

    micros: int | None = None
    """Since 1970, on the variable's own calendar."""
    calendar: ModelCalendar | None = None


def time_coordinate(source: CfSource, extra_dims: list[str], options: FrameOptions) -> Variable | None:
    """The coordinate that holds the time at which the data are valid, if there is one.

    ``extra_dims`` are the data's dimensions beside its rows and columns.
    """
    fitting = [variable for variable in source.variables.values() if _could_be_time(variable, extra_dims)]
    if options.time_field:
        names = [variable.name for variable in fitting]
        if options.time_field not in names:
            raise InputError(f"{source.name} has no `time_field` {options.time_field}. It has {listed(names)}.")
        return _on_the_axes_of_the_data(source.variables[options.time_field], extra_dims)

    candidates = _likeliest_times(fitting, source.data, extra_dims, by_name=not options.step)
    if not candidates:
        return None
    if len(candidates) > 1:
        names = [variable.name for variable in candidates]
        raise InputError(
            f"{source.name}: the time could be {listed(names)}. Give `time_field`.", asks=("time_field", names)
        )
    return _on_the_axes_of_the_data(candidates[0], extra_dims)


def _on_the_axes_of_the_data(time: Variable, extra_dims: list[str]) -> Variable:
    """One time on an axis that the data lack is taken as having no axis."""
    if time.dims and time.dims[0] not in extra_dims:
        return replace(time, dims=(), shape=())
    return time


def _could_be_time(variable: Variable, extra_dims: list[str]) -> bool:
    """Whether it has one value, or lies along one of the extra dimensions."""
    if variable.shape == (1,):
        return True
    return len(variable.dims) <= 1 and set(variable.dims) <= set(extra_dims)


def _likeliest_times(fitting: list[Variable], data: Variable, extra_dims: list[str], by_name: bool) -> list[Variable]:
    """Narrow the variables down by ever weaker signs. A sign that none of them has is passed over."""
    sizes = data.sizes
    candidates = [variable for variable in fitting if _holds_times(variable)]
    candidates = _preferring(candidates, lambda variable: variable.dims and sizes.get(variable.dims[0], 1) > 1)
    if not candidates and by_name:
        candidates = [variable for variable in fitting if variable.dims and variable.name.lower() in _TIME_NAMES]
    # A forecast has the time at which it was made too.
    candidates = _preferring(candidates, lambda variable: variable.name == "valid_time")
    candidates = _preferring(candidates, lambda variable: variable.attrs.get("standard_name") == "time")
    return _preferring(candidates, lambda variable: variable.name in extra_dims or variable.name.lower() == "time")


def _preferring(variables: list[Variable], is_preferred: Callable[[Variable], Any]) -> list[Variable]:
    return list(filter(is_preferred, variables)) or variables


def _holds_times(variable: Variable) -> bool:
    if variable.dtype.kind == "O" and np.prod(variable.shape):
        first = np.ravel(variable.values())[0]
        return hasattr(first, "timetuple")  # as the dates of cftime have
    return variable.dtype.kind == "M" or bool(_TIME_UNITS.match(variable.units))


def step_times(coordinate: Variable, options: FrameOptions, source_name: str) -> list[StepTime]:
    """The time of each step of a time coordinate."""
    if options.step:  # it replaces the times of frames later on, whatever they are
        options = replace(options, chosen=options.chosen - {"start", "step"})
    if _holds_times(coordinate):
        refuse_counting(options)
    what = f"{source_name}, coordinate {coordinate.name}"
    values = np.ravel(coordinate.values())
    time_units = _TIME_UNITS.match(coordinate.units)
    if time_units and values.dtype.kind in "iuf":
        values = _decoded(coordinate, time_units, what)
    if len(values) and hasattr(values[0], "calendar"):  # the dates of cftime
        if values[0].calendar not in _REAL_CALENDARS:
            return _on_model_calendar(values)
        values = np.array([_nearest_real_date(date) for date in values]).view("datetime64[us]")

    is_utc = time_units or not options.timezone  # CF's units state their own zone
    if values.dtype.kind == "M" and is_utc:
        micros = to_micros(values)
    else:
        micros = parse_times(pd.Series(values, name=coordinate.name), options, what)
    missing = np.flatnonzero(micros == MISSING)
    if len(missing):
        raise InputError(f"{what} has no time at step {missing[0] + 1}. Remove that step.")
    return [StepTime(time) for time in micros.tolist()]


def _decoded(coordinate: Variable, time_units: re.Match[str], what: str) -> np.ndarray:
    """Numbers in units such as "days since 2024-01-01", as datetime64 or as the dates of cftime."""
    numbers = np.ravel(coordinate.numbers())
    calendar_name = str(coordinate.attrs.get("calendar", "standard")).lower()
    unit = time_units["unit"]
    try:
        if not np.isfinite(numbers).all():
            raise ValueError("a value is missing")
        # cftime counts months only on the calendar in which they are all equally long.
        if unit.lower().startswith(("month", "year")) and calendar_name != "360_day":
            origin = parse_time(time_units["origin"], InputOptions(), "start")
            return stepped(origin, parse_duration(f"1{unit}"), numbers).view("datetime64[us]")
        cftime = need("cftime", "Reading NetCDF times")
        return np.atleast_1d(cftime.num2date(numbers, time_units[0], calendar_name))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{what} cannot be read as {time_units[0]} ({error}). Correct it, or give `start` and `step`."
        ) from None


def _on_model_calendar(dates: np.ndarray) -> list[StepTime]:
    cftime = need("cftime", "A model calendar")
    elapsed = cftime.date2num(dates, "microseconds since 1970-01-01", dates[0].calendar)
    return [
        StepTime(int(micros), ModelCalendar(date.calendar, _nearest_real_date(date)))
        for micros, date in zip(elapsed, dates, strict=True)
    ]


def _nearest_real_date(date: Any) -> int:
    """A date of cftime in microseconds since 1970. A day such as 30 February becomes the last of its month."""
    year = min(max(date.year, MINYEAR), MAXYEAR)
    _, days_in_month = calendar.monthrange(year, date.month)
    day = min(date.day, days_in_month)
    real = datetime(year, date.month, day, date.hour, date.minute, date.second, date.microsecond)
    return int(np.datetime64(real, "us").astype(np.int64))
