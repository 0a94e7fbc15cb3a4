"""Which field is the time, and which attributes belong to an object rather than to one observation."""

import re

import numpy as np
import pandas as pd

from sthelix_geo._core.times import to_micros, to_stamps
from sthelix_geo.errors import InputError, listed
from sthelix_geo.io.rasters.frametimes import times_from_names
from sthelix_geo.io.tables.cells import as_text, to_numbers
from sthelix_geo.io.tables.table import Table
from sthelix_geo.io.timestamps import CLOCK, looks_like_dates, parse_time, parse_times, stepped
from sthelix_geo.options.inputs import TableOptions

_PARTS = {
    "year": "year|yr|yyyy",
    "month": "month|mon?",
    "day": "day|dy",
    "hour": "hour|hr",
    "minute": "minute|min",
    "second": "second|sec",
}
_TIME_NAME = re.compile(r"^t$|^t[\W_]|^ts$|time|date|epoch|year|^yr$", re.I)


def time_candidates(fields: pd.DataFrame, options: TableOptions) -> list[str]:
    """The fields that hold dates or, failing those, that are named as a time. Copies of one field count once."""
    names = [name for name in fields if looks_like_dates(fields[name])]
    named = [name for name in fields if _TIME_NAME.search(name) and fields[name].notna().any()]
    if options.time_unit:
        names = [name for name in named if name not in names] or names
    names = names or named
    return [name for i, name in enumerate(names) if not any(fields[name].equals(fields[other]) for other in names[:i])]


def row_times(table: Table, options: TableOptions, groups: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each row's time, and the fields that it came from. ``groups`` numbers the rows' objects."""
    fields = table.fields
    if not len(fields):
        return np.zeros(0, np.int64), []
    if options.time_field:
        names = [table.field(options.time_field, "time_field")]
    else:
        names = [] if options.step else time_candidates(fields, options)
    if (parts := _date_parts(fields)) and names and set(names) <= {*parts.values()} and not options.time_format:
        return parse_times(
            _joined_parts(table, parts), options, f"{table.name}, fields {listed([*parts.values()])}", groups
        ), [*parts.values()]
    if len(names) > 1:
        raise InputError(
            f"{table.name} has several fields that could be the time: {listed(names, 40)}. Give `time_field`.",
            asks=("time_field", sorted(names, key=lambda name: -fields[name].nunique())),
        )
    if not names:
        return _times_without_field(table, options, groups), []
    column, used = _with_clock(fields, names[0], options)
    return parse_times(column, options, f"{table.name}, field {names[0]}", groups), used


def _times_without_field(table: Table, options: TableOptions, groups: np.ndarray) -> np.ndarray:
    several = len(table.files) > 1
    if options.step:
        counts = table.file if several else pd.Series(groups).groupby(groups).cumcount().to_numpy()
        return stepped(
            0 if options.start is None else parse_time(options.start, options, "start"), options.step, counts
        )
    one_snapshot = several or not table.holds_points
    if (
        table.files
        and one_snapshot
        and (times := times_from_names([file.name for file in table.files], options, sure=not several)) is not None
    ):
        return times[table.file]
    counts = _counting_fields(table.fields)
    raise InputError(
        f"{table.name} has no field with dates among {listed(list(table.fields), 40) or 'its fields'}. Give "
        f"`time_field`{f' (perhaps {listed(counts, 3)})' if counts else ''}, with `time_unit` if it holds numbers; or "
        "give `start` and `step`.",
        asks=("time_field", counts) if counts else ("step", ["1h"]),
    )


def _counting_fields(fields: pd.DataFrame) -> list[str]:
    """The fields that could number the time steps, the likeliest first: even steps, shared by rows or named so."""
    likely = {}
    for name in fields:
        if fields[name].dtype.kind in "iuf" and not re.search(r"(?i)id$", name):
            steps = np.diff(np.unique(fields[name].dropna().to_numpy(float)))
            named = bool(re.search(r"(?i)^t|frame|step|period|day|week|month|hour|seq", name))
            if len(steps) and (steps == steps.min()).mean() > 0.7 and (named or len(steps) < len(fields) / 2):
                likely[name] = not named
    return sorted(likely, key=likely.__getitem__)


def _date_parts(fields: pd.DataFrame) -> dict[str, str]:
    """The fields of a time that is spread over year, month and so on. The year alone would merge a year's rows."""
    parts: dict[str, str] = {}
    for part, pattern in _PARTS.items():
        if not (names := [name for name in fields if re.fullmatch(pattern, name, re.I)]):
            break
        parts[part] = names[0]
    return parts if len(parts) > 1 else {}


def _joined_parts(table: Table, parts: dict[str, str]) -> pd.Series:
    numbers = {part: to_numbers(table.fields[name], f"{table.name}, field {name}") for part, name in parts.items()}
    columns = [numbers.get(part, np.full(len(table.fields), float(part == "day"))) for part in _PARTS]
    text = [
        None if np.isnan(sum(row)) else "{:04g}-{:02g}-{:02g} {:02g}:{:02g}:{:09.6f}".format(*row)
        for row in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return pd.Series(text, table.fields.index, object)


def _holds_clocks(column: pd.Series) -> bool:
    sample = as_text(column.dropna().iloc[:200]).dropna() if column.dtype.kind == "O" else ()
    return len(sample) > 0 and all(re.fullmatch(CLOCK, text) for text in sample)


def _with_clock(fields: pd.DataFrame, name: str, options: TableOptions) -> tuple[pd.Series, list[str]]:
    """A date and a time of day in two fields are one time. The date alone would merge a whole day's rows."""
    clocks = [other for other in fields if _holds_clocks(fields[other])]
    dates = [other for other in fields if clocks and looks_like_dates(fields[other])] if name in clocks else [name]
    clocks = [name] if name in clocks else clocks
    if not clocks or len(dates) != 1:
        return fields[name], [name]
    day = as_text(fields[dates[0]]).str.replace(r"[ T]00:00:00$", "", regex=True)
    if day.str.contains(":", na=False).any() or (options.time_format and not re.search("%[HI]", options.time_format)):
        return fields[name], [name]
    if len(clocks) > 1:
        raise InputError(
            f"{name} holds days, and {listed(clocks)} hold times of day. Give one of these as `time_field`."
        )
    return day + " " + as_text(fields[clocks[0]]), [dates[0], clocks[0]]


def constant_attributes(fields: pd.DataFrame, rows: np.ndarray, offsets: np.ndarray, dated: set[str]) -> pd.DataFrame:
    """The fields that never change within any object, whose ``rows`` are the groups of ``offsets``: a row an object."""
    within = np.ones(len(rows), bool)
    within[offsets[:-1]] = False
    kept = {}
    for name in fields:
        if all(_is_constant(fields[name].iloc[rows[:end]], within[:end]) for end in (100, None)):
            column = fields[name].iloc[rows[offsets[:-1]]].reset_index(drop=True)
            if name in dated and column.dtype.kind == "O":
                column = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
            if column.dtype.kind == "M":
                column = pd.Series(to_stamps(to_micros(column)))
            if column.notna().any():
                kept[name] = column
    return pd.DataFrame(kept, index=pd.RangeIndex(len(offsets) - 1))


def _is_constant(column: pd.Series, within: np.ndarray) -> bool:
    try:
        codes = pd.factorize(column)[0]
    except TypeError:  # lists
        codes = pd.factorize(column.map(str))[0]
    return not (within[1:] & (codes[1:] != codes[:-1])).any()
