"""Times that are written as text. Nothing is guessed: what can be read in two ways is refused."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros
from sthelix_geo._core.units import WHOLE_MICROS_PER_S
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.io.tables.cells import as_text, sample_text
from sthelix_geo.io.wallclock import wall_clock_to_utc

CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm])?(?:\s?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?"
"""A time of day, such as 9:30, 1:00 PM or 12:00:01.5+02:00."""

# The three ways to write a date: 2021-03-20, 20/03/2021 (or another order), and 20 Mar 2021.
_YEAR_FIRST = r"^(?:\d{4}[/.:-]\d{1,2}[/.:-]\d{1,2}(?!\d)|\d{8}[T _]\d|\d{4}-\d\d$)"
_SHORT_DATE = r"^(?P<first>\d{1,2})[/.-](?P<second>\d{1,2})[/.-](?P<third>\d{4}|\d\d)(?!\d)[,T]?(?P<clock>.*)$"
_MONTH_NAME = (
    r"(?i)^(?=.*\d{4}|\d\d?-\w{3}-\d\d).*(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s.,-]*\d"
)
_DATE_THEN_CLOCK = r"\d{4}\D(?:0?\d|1[012])\D\d\d?[ T]+" + CLOCK
_HAS_CLOCK = r":|\dT\d"
_HAS_OFFSET = r":.*[+-]\d"
_ENDS_IN_ZONE = r"(?i)[\d:]\d\d(?:\s?[ap]m)?\s?(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?)$"
_ENDS_IN_ZONE_LETTERS = r"\d ?(?![AP]M)[A-Z]{3,5}$"
_LINE_ENDS_IN_OFFSET = r"[+-]\d\d(:?\d\d)?\n"
_END_OF_DAY_OR_LEAP_SECOND = r"[T ]24:00(?::00)?(?![\d:.])|:59:60"
# pandas 2 reads only the years 1678 to 2261.
_FAR_OFF_YEAR = r"(?!0000|1[7-9]|2[01])\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?"

# Other spellings, and what ISO 8601 has for them.
_RESPELLINGS = (
    (r"^(\d{4}):(\d\d):", r"\1-\2-"),  # 2021:03:20, as in TIFF tags
    (r"(:\d\d),(\d)", r"\1.\2"),  # a decimal comma in the seconds
    (r"\s?(?:UTC|GMT)(?=[+-])", ""),  # GMT+2
    (r"\s?(?:UTC|GMT)$", "Z"),
)

# For each order of a short date, the groups of _SHORT_DATE that hold the year, the month and the day.
_ORDERS_WITH_CENTURY = {
    "%d/%m/%Y": ("third", "second", "first"),
    "%m/%d/%Y": ("third", "first", "second"),
}
_ORDERS_WITHOUT_CENTURY = {
    "%d/%m/%y": ("third", "second", "first"),
    "%m/%d/%y": ("third", "first", "second"),
    "%y/%m/%d": ("first", "second", "third"),
}

_PROSE_CHARACTERS = 45  # text of this length or more is no date, though it may mention one
_ISO_DATE_CHARACTERS = len("2021-03-20")


def looks_like_dates(column: pd.Series) -> bool:
    """Whether a column is typed as times, or most of its first cells are written as dates."""
    if column.dtype.kind == "M":
        return bool(column.notna().any())
    if column.dtype.kind != "O":
        return False
    sample = sample_text(column)
    return sum(map(_looks_like_a_date, sample)) > len(sample) / 2


def _looks_like_a_date(text: str) -> bool:
    if len(text) >= _PROSE_CHARACTERS:
        return False
    return any(re.search(pattern, text) for pattern in (_YEAR_FIRST, _SHORT_DATE, _MONTH_NAME))


def parse_text(
    column: pd.Series, time_format: str | None, timezone: str | None, what: str, groups: np.ndarray | None
) -> np.ndarray:
    """Microseconds in UTC, with `MISSING` for nulls. ``what`` and ``groups`` are as for `parse_times`."""
    if not time_format and not timezone and looks_like_dates(column) and _is_safe_for_pandas(column):
        micros = _with_pandas(column, "ISO8601")  # the usual case, without a pass in Python
        if not _unread(micros, column).any():
            return micros

    # Many rows share a time, so each distinct text is read once.
    codes, distinct = pd.factorize(column)
    text = as_text(pd.Series(distinct, dtype=object))
    distinct_micros = _with_pandas(text, time_format) if time_format else _in_any_format(text, what)
    unread = np.flatnonzero(_unread(distinct_micros, text))
    if len(unread):
        row = column.index[np.argmax(codes == unread[0])]
        raise _unreadable_error(text[unread[0]], time_format, f"{what}, row {row}")
    states_zone = _contains(text, _ENDS_IN_ZONE) & _contains(text, _HAS_CLOCK)

    # A null has the code -1, which takes the appended element.
    micros = np.append(distinct_micros, MISSING)[codes]
    is_local = np.append(~states_zone, False)[codes]
    local_groups = None if groups is None else groups[is_local]
    micros[is_local] = wall_clock_to_utc(micros[is_local], timezone, what, local_groups)
    return micros


def _contains(text: pd.Series, pattern: str) -> np.ndarray:
    return text.str.contains(pattern, na=False).to_numpy(bool)


def _matches(text: pd.Series, pattern: str) -> np.ndarray:
    return text.str.fullmatch(pattern, na=False).to_numpy(bool)


def _unread(micros: np.ndarray, text: pd.Series) -> np.ndarray:
    """Which cells hold something, yet gave no time."""
    return (micros == MISSING) & text.notna().to_numpy()


def _unreadable_error(text: str, time_format: str | None, where: str) -> InputError:
    if time_format:
        return InputError(f"{where}: {text!r} does not fit `time_format` {time_format}. Correct one of them.")
    remedy = "Correct it, or give `time_format`, such as %d/%m/%Y %H:%M"
    if re.search(_ENDS_IN_ZONE_LETTERS, text):
        remedy = "Such letters can mean several zones. Remove them and give `timezone`, or write offsets such as -06:00"
    return InputError(f"{where}: {text!r} is not a time that can be read. {remedy}.")


def _is_safe_for_pandas(column: pd.Series) -> bool:
    """pandas would read "now" and 2021 as times, and pandas 2 lends an offset to the rows after it that have none."""
    cells = column.dropna().to_numpy(object)
    if pd.api.types.infer_dtype(cells) != "string":
        return False
    lengths = np.fromiter(map(len, cells), np.int64, len(cells))
    shortest = lengths.min()
    if shortest < _ISO_DATE_CHARACTERS:
        return False
    return shortest == lengths.max() or not re.search(_LINE_ENDS_IN_OFFSET, "\n".join(cells))


def _with_pandas(text: pd.Series, time_format: str) -> np.ndarray:
    """Times that state no zone are taken as UTC here. Those that do not fit the format are `MISSING`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", FutureWarning)  # pandas 2 would drop a zone that it does not know
            stamps = pd.to_datetime(text, format=time_format, utc=True, errors="coerce")
            return to_micros(stamps).copy()
    except FutureWarning:
        return np.full(len(text), MISSING)
    except (ValueError, re.error) as error:
        raise OptionError(f"`time_format` cannot be {time_format!r}: {error}.") from None


def _in_any_format(text: pd.Series, what: str) -> np.ndarray:
    """Try ever more lenient parsers, each on only the text that it cannot misread."""
    text = _respelt(text, what)
    has_month_name = _contains(text, _MONTH_NAME)
    has_date = _contains(text, _YEAR_FIRST) | has_month_name

    # ISO 8601 allows the end of a day and a leap second. Each is read as a second after the one before it.
    is_late = _contains(text, _END_OF_DAY_OR_LEAP_SECOND)
    text[is_late] = text[is_late].str.replace(r"(?<=[T ])24:00(:00)?|(?<=:)59:60", _a_second_earlier, regex=True)

    micros = np.full(len(text), MISSING)
    _fill_in(micros, text, has_date, "ISO8601")
    is_unambiguous = _contains(text, _MONTH_NAME) | _matches(text, _DATE_THEN_CLOCK)
    _fill_in(micros, text, is_unambiguous & (micros == MISSING), "mixed")
    for row in np.flatnonzero(_matches(text, _FAR_OFF_YEAR) & (micros == MISSING)):
        with suppress(ValueError):
            micros[row] = np.datetime64(text.iloc[row].rstrip("Z"), "us").astype(np.int64)

    micros[is_late & (micros != MISSING)] += WHOLE_MICROS_PER_S
    return micros


def _respelt(text: pd.Series, what: str) -> pd.Series:
    """The text as near to ISO 8601 as simple changes bring it."""
    for pattern, replacement in _RESPELLINGS:
        text = text.str.replace(pattern, replacement, regex=True)
    short_dates = text.str.extract(_SHORT_DATE).dropna()
    if len(short_dates):
        rows = short_dates.index
        dates = _year_first(short_dates, example=text[rows[0]], what=what)
        text[rows] = dates + " " + short_dates["clock"].str.strip()
    return text.str.strip()


def _a_second_earlier(match: re.Match[str]) -> str:
    return "59:59" if match[0] == "59:60" else "23:59:59"


def _fill_in(micros: np.ndarray, text: pd.Series, is_wanted: np.ndarray, time_format: str) -> None:
    """Rows with and without an offset are parsed apart, so that pandas 2 cannot lend one to a row that has none."""
    has_offset = _contains(text[is_wanted], _HAS_OFFSET)
    wanted = np.flatnonzero(is_wanted)
    for rows in (wanted[has_offset], wanted[~has_offset]):
        micros[rows] = _with_pandas(text.iloc[rows], time_format)


def _year_first(parts: pd.DataFrame, example: str, what: str) -> pd.Series:
    """Dates such as 20/03/2021 as 2021-03-20, in the one order that fits them all. One that does not fit becomes ?."""
    lacks_century = (parts["third"].str.len() == 2).all()
    orders = _ORDERS_WITHOUT_CENTURY if lacks_century else _ORDERS_WITH_CENTURY
    iso_format = "%y-%m-%d" if lacks_century else "%Y-%m-%d"
    readings = {}
    for order, (year, month, day) in orders.items():
        reordered = parts[year] + "-" + parts[month] + "-" + parts[day]
        readings[order] = pd.to_datetime(reordered, format=iso_format, errors="coerce")

    most_read = max(dates.count() for dates in readings.values())
    best_orders = [order for order, dates in readings.items() if dates.count() == most_read]
    dates = readings[best_orders[0]]
    if most_read == len(parts) and not all(dates.equals(readings[order]) for order in best_orders):
        raise _several_orders_error(best_orders, example, what)
    return dates.dt.strftime("%Y-%m-%d").astype(object).fillna("?")


def _several_orders_error(orders: list[str], example: str, what: str) -> InputError:
    """The refusal offers each order as a whole ``time_format`` that fits the example."""
    separator = re.findall(r"\D", example)[0]
    clock = {0: "", 1: " %H:%M"}.get(example.count(":"), " %H:%M:%S")
    time_formats = [order.replace("/", separator) + clock for order in orders]
    choices = " or ".join(map(repr, time_formats))
    return InputError(
        f"{what} holds dates such as {example!r} that fit more than one order. Give `time_format`: {choices}.",
        asks=("time_format", time_formats),
    )
