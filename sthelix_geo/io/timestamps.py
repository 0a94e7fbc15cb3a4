"""Times as people and programs write them, read as microseconds since 1970 in UTC."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros
from sthelix_geo._core.units import MICROS_PER_S, MONTHS_PER_YEAR
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.io.tables.cells import sample_text, to_numbers
from sthelix_geo.io.timetext import looks_like_dates, parse_text
from sthelix_geo.io.wallclock import wall_clock_to_utc
from sthelix_geo.options import Duration
from sthelix_geo.options.durations import SECONDS
from sthelix_geo.options.inputs import InputOptions

_EARLIEST_MICROS = -62_135_596_800_000_000  # 0001-01-01 00:00:00
_LATEST_MICROS = 253_402_300_799_000_000  # 9999-12-31 23:59:59
_EPOCH_YEAR = 1970
_YEAR_DIGITS = 4

_NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?"

# Numbers such as 20210320, by their count of digits. They are dates only if all fall in these years.
_COMPACT_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_FIRST_COMPACT_YEAR = 1900
_LAST_COMPACT_YEAR = 2100
_COMPACT_SAMPLE_VALUES = 2000  # that are checked to be real dates; all are parsed afterwards

# Bare numbers whose unit is evident.
_LEAST_EPOCH_MS = 1e11  # 1973; as seconds this would be past the year 5000
_END_OF_EPOCH_MS = 1e13  # 2286
_FIRST_YEAR_IF_NAMED = 1000  # in a field that is named as a year
_FIRST_YEAR_IF_UNNAMED = 1700
_LAST_YEAR = 2200
_YEAR_NAME = "year|yr"
_COUNTER_NAME = r"frame|step|sec|min|hour|day|_(m?s|h|d)$"

# Bare numbers whose unit is only hinted at in a refusal.
_LEAST_EPOCH_S = 3e8  # 1979
_END_OF_EPOCH_S = 4e9  # 2096
_LEAST_SPREADSHEET_DAYS = 2e4  # 1954
_END_OF_SPREADSHEET_DAYS = 6e4  # 2064
_UNIT_IN_NAME = {
    "s": "_s$|sec",
    "ms": "_ms$|milli",
    "min": "min",
    "h": "_h$|hour",
    "d": "_d$|day",
    "year": _YEAR_NAME,
}


def parse_times(column: pd.Series, options: InputOptions, what: str, groups: np.ndarray | None = None) -> np.ndarray:
    """Microseconds in UTC, with `MISSING` for nulls. ``what`` names the column, and its index the rows, in messages.

    ``groups`` tells the objects apart, so that the order of each one's rows can settle an hour that a clock repeats.
    """
    if column.dtype.kind == "M":
        refuse_counting(options)
        if column.dt.tz is not None:
            return to_micros(column)
        return wall_clock_to_utc(to_micros(column), options.timezone, what, groups)
    if _is_text(column, options):
        refuse_counting(options)
        return parse_text(column, options.time_format, options.timezone, what, groups)

    numbers = to_numbers(column, what)
    time_format = options.time_format
    if not (time_format or options.time_unit or options.step):
        time_format = _compact_format(numbers[~np.isnan(numbers)])
    if not time_format:
        return _from_numbers(numbers, str(column.name), options, what)
    refuse_counting(options)
    digits = pd.Series(numbers, column.index).map("{:.0f}".format, na_action="ignore").astype(object)
    return parse_text(digits, time_format, options.timezone, what, groups)


def refuse_counting(options: InputOptions) -> None:
    """Refuse the options that say what numbers count, for times that are dates."""
    options.refuse_chosen(["time_unit", "start", "step"], "times that are given as dates")


def parse_time(value: Any, options: InputOptions, name: str) -> int:
    """One time that the user gave as the option ``name``. A year alone means its first day."""
    text = str(value).strip()
    if re.fullmatch(r"\d{4}", text):
        text += "-01-01"
    try:
        micros = parse_labels([text], options, name)[0]
    except InputError:
        micros = MISSING
    if micros == MISSING:
        raise OptionError(f"`{name}` cannot be {value!r}. Write the time year first, such as 2024-06-01T12:00.")
    return int(micros)


def parse_labels(labels: Any, options: InputOptions, what: str) -> np.ndarray:
    """Times that are not written in the input's own format or unit. Of the options, only the time zone applies."""
    return parse_times(pd.Series(labels, dtype=object), InputOptions(timezone=options.timezone), what)


def start_time(options: InputOptions) -> int:
    """The option ``start``, or else the beginning of 1970."""
    return 0 if options.start is None else parse_time(options.start, options, "start")


def stepped(start: int, step: Duration, counts: np.ndarray) -> np.ndarray:
    """The times ``counts`` steps after ``start``. Whole months and years follow the calendar.

    >>> stepped(0, Duration(2.0), np.array([0, 1.5])).tolist()
    [0, 3000000]
    """
    rough = start + counts * step.seconds * MICROS_PER_S
    if len(counts) and not _EARLIEST_MICROS <= rough.min() <= rough.max() <= _LATEST_MICROS:
        raise InputError("The times fall outside the years 1 to 9999. Check `time_unit`, `start` and `step`.")
    if not step.months:
        step_micros = step.seconds * MICROS_PER_S
        return start + np.round(counts * step_micros).astype(np.int64)
    whole_steps = np.floor(counts)
    months = whole_steps.astype(np.int64) * step.months
    before = _months_later(start, months)
    after = _months_later(start, months + step.months)
    return before + np.round((counts - whole_steps) * (after - before)).astype(np.int64)


def _months_later(start: int, months: np.ndarray) -> np.ndarray:
    """The same day of the month and time of day. In a month that is too short, its last day."""
    moment = np.datetime64(start, "us")
    start_month = moment.astype("datetime64[M]")
    start_day = moment.astype("datetime64[D]")
    month = start_month + months
    same_day = month + (start_day - start_month)
    last_day = (month + 1).astype("datetime64[D]") - 1
    moments = np.minimum(same_day, last_day) + (moment - start_day)
    return moments.astype("datetime64[us]").view(np.int64)


def _is_text(column: pd.Series, options: InputOptions) -> bool:
    """Whether a column is to be read as written times, and not as numbers."""
    if column.dtype.kind in "iuf":
        return False
    if options.time_format or looks_like_dates(column):
        return True
    return not sample_text(column).str.fullmatch(_NUMBER).all()


def _compact_format(numbers: np.ndarray) -> str | None:
    """The format of numbers such as 20210320 or 202103201200, if all are such."""
    if not len(numbers) or (numbers % 1).any():
        return None
    digits = len(f"{numbers.max():.0f}")
    time_format = _COMPACT_FORMATS.get(digits)
    if time_format is None:
        return None
    years = numbers // 10 ** (digits - _YEAR_DIGITS)
    if years.min() < _FIRST_COMPACT_YEAR or years.max() > _LAST_COMPACT_YEAR:
        return None
    distinct = np.unique(numbers)[:_COMPACT_SAMPLE_VALUES]
    sample = pd.Series(distinct.astype(np.int64).astype(str))
    written_back = pd.to_datetime(sample, format=time_format, errors="coerce").dt.strftime(time_format)
    return time_format if (written_back == sample).all() else None


def _from_numbers(numbers: np.ndarray, name: str, options: InputOptions, what: str) -> np.ndarray:
    """Numbers that count a unit, or steps, from ``start``. Years without a ``start`` are calendar years."""
    micros = np.full(len(numbers), MISSING)
    is_known = ~np.isnan(numbers)
    counts = numbers[is_known]
    if not len(counts):
        return micros
    unit = options.time_unit
    if unit:
        options.refuse_chosen(["step"], "numbers that count a `time_unit`")
    if not unit and not options.step and options.start is None:
        unit = _evident_unit(counts, name)
    step = options.step if unit is None else _one_unit(unit)
    if step is None:
        raise _bare_numbers_error(counts, name, what)
    if unit == "year" and options.start is None:
        counts = counts - _EPOCH_YEAR
    micros[is_known] = stepped(start_time(options), step, counts)
    return micros


def _one_unit(unit: str) -> Duration:
    return Duration(SECONDS[unit], months=MONTHS_PER_YEAR if unit == "year" else 0)


def _evident_unit(numbers: np.ndarray, name: str) -> str | None:
    """The unit of a field called ``name``, if its numbers can only be milliseconds since 1970, or years."""
    if _LEAST_EPOCH_MS <= np.abs(numbers).max() < _END_OF_EPOCH_MS:
        return "ms"
    if re.search(_YEAR_NAME, name, re.I):
        first_year = _FIRST_YEAR_IF_NAMED
    elif re.search(_COUNTER_NAME, name, re.I) or (numbers % 1).any():
        return None
    else:
        first_year = _FIRST_YEAR_IF_UNNAMED
    return "year" if first_year <= numbers.min() and numbers.max() <= _LAST_YEAR else None


def _bare_numbers_error(numbers: np.ndarray, name: str, what: str) -> InputError:
    hint = ""
    if numbers.min() > _LEAST_SPREADSHEET_DAYS and numbers.max() < _END_OF_SPREADSHEET_DAYS:
        hint = " Spreadsheet dates are d with `start` 1899-12-30."
    elif _LEAST_EPOCH_S < numbers[0] < _END_OF_EPOCH_S:
        hint = " They look like seconds since 1970: s."
    named_first = sorted(_UNIT_IN_NAME, key=lambda unit: not re.search(_UNIT_IN_NAME[unit], name, re.I))
    return InputError(
        f"{what} holds bare numbers, such as {numbers[0]:.12g}. Give `time_unit` (ms, s, min, h, d or year), or "
        f"`step` if they count frames.{hint}",
        asks=("time_unit", named_first),
    )
