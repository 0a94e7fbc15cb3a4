"""The time of each row of a table: from one field or several, from the names of files, or from a step."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError, listed
from sthelix_geo.io.rasters.frametimes import ASK_FOR_STEP, times_from_names
from sthelix_geo.io.tables.cells import as_text, sample_text, to_numbers
from sthelix_geo.io.tables.fieldnames import FIELDS_LISTED, list_fields
from sthelix_geo.io.tables.table import Table
from sthelix_geo.io.timestamps import parse_times, refuse_counting, start_time, stepped
from sthelix_geo.io.timetext import CLOCK, looks_like_dates
from sthelix_geo.options import Duration
from sthelix_geo.options.inputs import TableOptions

# The names of the fields of a time that is spread over several, from the coarsest on.
_PART_NAMES = {
    "year": "year|yr|yyyy",
    "month": "month|mon?",
    "day": "day|dy",
    "hour": "hour|hr",
    "minute": "minute|min",
    "second": "second|sec",
}
_PARTS_AS_TEXT = "{:04g}-{:02g}-{:02g} {:02g}:{:02g}:{:09.6f}"
_TIME_NAME = re.compile(r"^t$|^t[\W_]|^ts$|time|date|epoch|year|^yr$", re.I)
_COUNTER_NAME = re.compile(r"(?i)^t|frame|step|period|day|week|month|hour|seq")
_ID_NAME = re.compile(r"(?i)id$")
_MIDNIGHT = r"[ T]00:00:00$"

# A field may number the time steps if more than this share of its steps is the smallest. The rest allows for gaps.
_EVEN_STEPS_SHARE = 0.7


class RowTimes(NamedTuple):
    micros: np.ndarray
    fields: list[str]
    """The fields that the times came from."""


def time_candidates(fields: pd.DataFrame, options: TableOptions) -> list[str]:
    """The fields that hold dates or, failing those, that are named as a time. Copies of one field count once."""
    with_dates = [name for name in fields if looks_like_dates(fields[name])]
    named_as_time = [name for name in fields if _TIME_NAME.search(name) and fields[name].notna().any()]
    names = with_dates or named_as_time
    if options.time_unit:  # the user expects numbers
        names = [name for name in named_as_time if name not in with_dates] or names
    distinct: list[str] = []
    for name in names:
        if not any(fields[name].equals(fields[other]) for other in distinct):
            distinct.append(name)
    return distinct


def row_times(table: Table, options: TableOptions, objects: np.ndarray) -> RowTimes:
    """Each row's time. ``objects`` numbers the object of each row."""
    fields = table.fields
    if not len(fields):
        return RowTimes(np.zeros(0, np.int64), [])
    names = _time_fields(table, options)
    if not names:
        return RowTimes(_times_without_field(table, options, objects), [])
    parts = _date_parts(fields)
    part_fields = list(parts.values())
    if set(names) <= set(part_fields) and not options.time_format:
        what = f"{table.name}, fields {listed(part_fields)}"
        return RowTimes(parse_times(_joined_parts(table, parts), options, what, objects), part_fields)
    if len(names) > 1:
        finest_first = sorted(names, key=lambda name: -fields[name].nunique())
        raise InputError(
            f"{table.name} has several fields that could be the time: {listed(names, FIELDS_LISTED)}. Give "
            "`time_field`.",
            asks=("time_field", finest_first),
        )
    column, used = _with_time_of_day(fields, names[0], options)
    if column.dtype.kind == "M":
        options.refuse_chosen(["time_format"], f"the field {names[0]}, which holds dates and not text")
    return RowTimes(parse_times(column, options, f"{table.name}, field {names[0]}", objects), used)


def _time_fields(table: Table, options: TableOptions) -> list[str]:
    if options.time_field:
        return [table.field(options.time_field, "time_field")]
    if options.step:
        return []
    return time_candidates(table.fields, options)


def _times_without_field(table: Table, options: TableOptions, objects: np.ndarray) -> np.ndarray:
    if options.step:
        options.refuse_chosen(["time_format", "time_unit"], "rows that `step` times without a `time_field`")
        return _stepped_times(table, options, options.step, objects)
    has_several_files = len(table.files) > 1
    # The points of a lone file are a track, so they cannot all have the time in its name.
    each_file_is_a_snapshot = has_several_files or not table.holds_points
    if table.files and each_file_is_a_snapshot:
        file_times = times_from_names([file.name for file in table.files], options, sure=not has_several_files)
        if file_times is not None:
            refuse_counting(options)
            return file_times[table.file_index]
    counters = _counting_fields(table.fields)
    perhaps = f" (perhaps {listed(counters, most=3)})" if counters else ""
    raise InputError(
        f"{table.name} has no field with dates among {list_fields(table.fields) or 'its fields'}. Give "
        f"`time_field`{perhaps}, with `time_unit` if it holds numbers; or give `start` and `step`.",
        asks=("time_field", counters) if counters else ASK_FOR_STEP,
    )


def _stepped_times(table: Table, options: TableOptions, step: Duration, objects: np.ndarray) -> np.ndarray:
    """Each of several files is one step. In a lone file, each row of an object is one."""
    has_several_files = len(table.files) > 1
    counts = table.file_index if has_several_files else pd.Series(objects).groupby(objects).cumcount().to_numpy()
    return stepped(start_time(options), step, counts)


def _counting_fields(fields: pd.DataFrame) -> list[str]:
    """The fields that could number the time steps. Those that are named so come first."""
    named = []
    shared = []
    for name in fields:
        if fields[name].dtype.kind not in "iuf" or _ID_NAME.search(name):
            continue
        steps = np.diff(np.unique(fields[name].dropna().to_numpy(float)))
        is_even = len(steps) > 0 and (steps == steps.min()).mean() > _EVEN_STEPS_SHARE
        if is_even and _COUNTER_NAME.search(name):
            named.append(name)
        elif is_even and len(steps) < len(fields) / 2:  # several rows have each value, unlike row numbers
            shared.append(name)
    return named + shared


def _date_parts(fields: pd.DataFrame) -> dict[str, str]:
    """The field of each part of a time that is spread over year, month and so on. A year alone is an ordinary field."""
    parts = {}
    for part, pattern in _PART_NAMES.items():
        names = [name for name in fields if re.fullmatch(pattern, name, re.I)]
        if not names:
            break
        parts[part] = names[0]
    return parts if len(parts) > 1 else {}


def _joined_parts(table: Table, parts: dict[str, str]) -> pd.Series:
    """The parts as ISO 8601 text, which is null where one of them is."""
    columns = []
    for part in _PART_NAMES:
        if part in parts:
            numbers = to_numbers(table.fields[parts[part]], f"{table.name}, field {parts[part]}")
        else:
            numbers = np.full(len(table.fields), 1.0 if part == "day" else 0.0)
        columns.append(numbers.tolist())
    text = [None if np.isnan(sum(row)) else _PARTS_AS_TEXT.format(*row) for row in zip(*columns, strict=True)]
    return pd.Series(text, table.fields.index, object)


def _holds_times_of_day(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    sample = sample_text(column)
    return len(sample) > 0 and all(re.fullmatch(CLOCK, text) for text in sample)


def _with_time_of_day(fields: pd.DataFrame, name: str, options: TableOptions) -> tuple[pd.Series, list[str]]:
    """The time that the field ``name`` gives, and the fields that it takes.

    A date and a time of day in two fields are one time, and ``name`` may be either. The date alone would merge a whole
    day's rows.
    """
    alone = (fields[name], [name])
    clock_fields = [other for other in fields if _holds_times_of_day(fields[other])]
    date_fields = [name]
    if name in clock_fields:
        clock_fields = [name]
        date_fields = [other for other in fields if looks_like_dates(fields[other])]
    if not clock_fields or len(date_fields) != 1:
        return alone
    days = as_text(fields[date_fields[0]]).str.replace(_MIDNIGHT, "", regex=True)
    has_own_clock = days.str.contains(":", na=False).any()
    format_has_no_hour = options.time_format and not re.search("%[HI]", options.time_format)
    if has_own_clock or format_has_no_hour:
        return alone
    if len(clock_fields) > 1:
        raise InputError(
            f"{name} holds days, and {listed(clock_fields)} hold times of day. Give one of these as `time_field`."
        )
    return days + " " + as_text(fields[clock_fields[0]]), [date_fields[0], clock_fields[0]]
