"""Times as people and programs write them."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.io.tables.cells import as_text, to_numbers
from sthelix_geo.options import Duration
from sthelix_geo.options.durations import SECONDS
from sthelix_geo.options.inputs import InputOptions
from sthelix_geo.options.zones import parse_zone

EARLIEST, LATEST = -62135596800 * 10**6, 253402300799 * 10**6
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm])?(?:\s?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?"
_SHORT_DATE = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d\d)(?!\d)[,T]?(.*)$"
_MONTH_NAME = (
    r"(?i)^(?=.*\d{4}|\d\d?-\w{3}-\d\d).*(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s.,-]*\d"
)
_YEAR_FIRST = r"^(?:\d{4}[/.:-]\d{1,2}[/.:-]\d{1,2}(?!\d)|\d{8}[T _]\d|\d{4}-\d\d$)"
_ZONED = r"(?i)[\d:]\d\d(?:\s?[ap]m)?\s?(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?)$"
_UNIT_WORDS = {"s": "_s$|sec", "ms": "_ms$|milli", "min": "min", "h": "_h$|hour", "d": "_d$|day", "year": "year|yr"}
# pandas 2 reads only the years 1678 to 2261.
_FAR_OFF = r"(?!0000|1[7-9]|2[01])\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?"
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def looks_like_dates(column: pd.Series) -> bool:
    if column.dtype.kind == "M":
        return bool(column.notna().any())
    if column.dtype.kind != "O":
        return False
    sample = as_text(column.dropna().iloc[:200]).dropna()
    dated = sum(
        any(re.search(form, text) for form in (_YEAR_FIRST, _SHORT_DATE, _MONTH_NAME))
        for text in sample
        if len(text) < 45
    )
    return dated > len(sample) / 2


def parse_times(column: pd.Series, options: InputOptions, what: str, groups: np.ndarray | None = None) -> np.ndarray:
    """Microseconds in UTC, with `MISSING` for nulls. ``what`` names the column, and its index the rows, in messages.

    ``groups`` tells the objects apart, so that the order of each one's rows can settle an hour that a clock repeats.
    """
    if column.dtype.kind == "M":
        if column.dt.tz is not None:
            return to_micros(column)
        return _from_wall_clock(to_micros(column), options, what, groups)
    if column.dtype.kind not in "iuf" and (options.time_format or looks_like_dates(column) or not _is_numeric(column)):
        return _from_text(column, options, what, groups)
    numbers = to_numbers(column, what)
    known = numbers[~np.isnan(numbers)]
    written = options.time_format or (None if options.time_unit or options.step else _compact_format(known))
    if written:
        text = pd.Series(numbers, column.index).map("{:.0f}".format, na_action="ignore").astype(object)
        return _from_text(text, options, what, groups, written)
    return _from_numbers(numbers, known, str(column.name), options, what)


def parse_time(value: Any, options: InputOptions, name: str) -> int:
    """One time that the user gave as the option ``name``."""
    text = str(value).strip()
    text = text + "-01-01" if re.fullmatch(r"\d{4}", text) else text
    try:
        micros = parse_times(pd.Series([text], dtype=object), InputOptions(timezone=options.timezone), name)[0]
    except InputError:
        micros = MISSING
    if micros == MISSING:
        raise OptionError(f"`{name}` cannot be {value!r}. Write the time year first, such as 2024-06-01T12:00.")
    return int(micros)


def stepped(start: int, step: Duration, counts: np.ndarray) -> np.ndarray:
    """The times ``counts`` steps after ``start``. Whole months and years follow the calendar."""
    rough = start + counts * step.seconds * 1e6
    if len(counts) and not EARLIEST <= rough.min() <= rough.max() <= LATEST:
        raise InputError("The times fall outside the years 1 to 9999. Check `time_unit`, `start` and `step`.")
    if not step.months:
        return start + np.round(counts * (step.seconds * 1e6)).astype(np.int64)
    begin = np.datetime64(start, "us")
    month, day = begin.astype("datetime64[M]"), begin.astype("datetime64[D]")

    def after(steps: np.ndarray) -> np.ndarray:
        first = month + steps.astype(np.int64) * step.months
        date = np.minimum(first + (day - month), (first + 1).astype("datetime64[D]") - 1)
        return (date + (begin - day)).astype("datetime64[us]").view(np.int64)

    whole = np.floor(counts)
    return after(whole) + np.round((counts - whole) * (after(whole + 1) - after(whole))).astype(np.int64)


def _is_numeric(column: pd.Series) -> bool:
    return bool(as_text(column.dropna().iloc[:200]).dropna().str.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?").all())


def _compact_format(known: np.ndarray) -> str | None:
    """The format of numbers such as 20210320 or 202103201200, if all are such."""
    if not len(known) or (known % 1).any() or not (form := _COMPACT.get(digits := len(f"{known.max():.0f}"))):
        return None
    years = known // 10 ** (digits - 4)
    if years.min() < 1900 or years.max() > 2100:
        return None
    sample = pd.Series(np.unique(known)[:2000].astype(np.int64).astype(str))
    stamps = pd.to_datetime(sample, format=form, errors="coerce")
    return form if (stamps.dt.strftime(form) == sample).all() else None


def _from_numbers(numbers: np.ndarray, known: np.ndarray, name: str, options: InputOptions, what: str) -> np.ndarray:
    micros = np.full(len(numbers), MISSING)
    if not len(known):
        return micros
    unit = options.time_unit or (None if options.step or options.start is not None else _evident_unit(known, name))
    step = options.step if unit is None else Duration(SECONDS[unit], 12 * (unit == "year"))
    if step is None:
        hint = " They look like seconds since 1970: s." if 3e8 < known[0] < 4e9 else ""
        hint = " Spreadsheet dates are d with `start` 1899-12-30." if 2e4 < known.min() <= known.max() < 6e4 else hint
        raise InputError(
            f"{what} holds bare numbers, such as {known[0]:.12g}. Give `time_unit` (ms, s, min, h, d or year), or "
            f"`step` if they count frames.{hint}",
            asks=("time_unit", sorted(_UNIT_WORDS, key=lambda unit: not re.search(_UNIT_WORDS[unit], name, re.I))),
        )
    start = 0 if options.start is None else parse_time(options.start, options, "start")
    micros[~np.isnan(numbers)] = stepped(start, step, known - 1970 * (unit == "year" and options.start is None))
    return micros


def _evident_unit(known: np.ndarray, name: str) -> str | None:
    if 1e11 <= np.abs(known).max() < 1e13:
        return "ms"
    named = re.search("year|yr", name, re.I)
    counts_something = re.search(r"frame|step|sec|min|hour|day|_(m?s|h|d)$", name, re.I)
    plausible = known.min() >= (1000 if named else 1700) and known.max() <= 2200
    return "year" if plausible and (named or not (counts_something or (known % 1).any())) else None


def _from_text(
    column: pd.Series, options: InputOptions, what: str, groups: np.ndarray | None, form: str | None = None
) -> np.ndarray:
    form = form or options.time_format
    if not form and not options.timezone and looks_like_dates(column) and _is_one_form(column):
        micros = _parsed(column, "ISO8601")  # the usual case, without a pass in Python
        if not ((micros == MISSING) & column.notna().to_numpy()).any():
            return micros
    codes, unique = pd.factorize(column)
    text = as_text(pd.Series(unique, dtype=object))
    micros = _parsed(text, form) if form else _any_format(text, what)
    if len(bad := np.flatnonzero((micros == MISSING) & text.notna().to_numpy())):
        rule = f"does not fit `time_format` {form}. Correct one of them" if form else "is not a time that can be read"
        remedy = "" if form else ". Correct it, or give `time_format`, such as %d/%m/%Y %H:%M"
        if not form and re.search(r"\d ?(?![AP]M)[A-Z]{3,5}$", text[bad[0]]):
            remedy = ". Letters name no one zone: take them off and give `timezone`, or write offsets such as -06:00"
        raise InputError(f"{what}, row {column.index[np.argmax(codes == bad[0])]}: {text[bad[0]]!r} {rule}{remedy}.")
    zoned = text.str.contains(_ZONED, na=False) & text.str.contains(r":|\dT\d", na=False)
    micros, wall = np.append(micros, MISSING)[codes], ~np.append(zoned.to_numpy(bool), True)[codes]
    micros[wall] = _from_wall_clock(micros[wall], options, what, None if groups is None else groups[wall])
    return micros


def _is_one_form(column: pd.Series) -> bool:
    """pandas would read "now" and 2021 as times, and pandas 2 lends an offset to the rows after it that have none."""
    cells = column.dropna().to_numpy(object)
    if pd.api.types.infer_dtype(cells) != "string":
        return False
    lengths = np.flatnonzero(np.bincount(np.fromiter(map(len, cells), np.int64, len(cells))))
    return bool(lengths[0] >= 10) and (len(lengths) == 1 or not re.search(r"[+-]\d\d(:?\d\d)?\n", "\n".join(cells)))


def _parsed(text: pd.Series, form: str) -> np.ndarray:
    """Times that state no zone are taken as UTC here."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", FutureWarning)  # pandas 2 would drop a zone that it does not know
            return to_micros(pd.to_datetime(text, format=form, utc=True, errors="coerce")).copy()
    except FutureWarning:
        return np.full(len(text), MISSING)
    except (ValueError, re.error) as error:
        raise OptionError(f"`time_format` cannot be {form!r}: {error}.") from None


def _any_format(text: pd.Series, what: str) -> np.ndarray:
    text = text.str.replace(r"^(\d{4}):(\d\d):", r"\1-\2-", regex=True).str.replace(
        r"(:\d\d),(\d)", r"\1.\2", regex=True
    )
    text = text.str.replace(r"\s?(?:UTC|GMT)(?=[+-])", "", regex=True).str.replace(r"\s?(?:UTC|GMT)$", "Z", regex=True)
    parts = text.str.extract(_SHORT_DATE).dropna()
    if len(parts):
        text[parts.index] = _year_first(parts, text[parts.index], what) + " " + parts[3].str.strip()
    text = text.str.strip()
    dated = (text.str.contains(_YEAR_FIRST, na=False) | text.str.contains(_MONTH_NAME, na=False)).to_numpy(bool)
    # ISO 8601 allows the end of a day and a leap second. Each is read as a second after the one before it.
    late = text.str.contains(r"[T ]24:00(?::00)?(?![\d:.])|:59:60", na=False).to_numpy(bool)
    text[late] = text[late].str.replace(
        r"(?<=[T ])24:00(:00)?|(?<=:)59:60", lambda m: "23:59:59"[-5 if m[0][0] == "5" else 0 :], regex=True
    )
    micros, offset = np.full(len(text), MISSING), text.str.contains(r":.*[+-]\d", na=False).to_numpy(bool)
    for rows in (dated & offset, dated & ~offset):
        micros[rows] = _parsed(text[rows], "ISO8601")
    # Only what has a month's name, or a whole date and then a clock, is safe to leave to a lenient parser.
    lenient = text.str.contains(_MONTH_NAME, na=False) | text.str.fullmatch(
        r"\d{4}\D(?:0?\d|1[012])\D\d\d?[ T]+" + CLOCK, na=False
    )
    rest = (micros == MISSING) & lenient.to_numpy(bool)
    for rows in (rest & offset, rest & ~offset):
        micros[rows] = _parsed(text[rows], "mixed")
    for row in np.flatnonzero((micros == MISSING) & text.str.fullmatch(_FAR_OFF, na=False).to_numpy(bool)):
        with suppress(ValueError):
            micros[row] = np.datetime64(text.iloc[row].rstrip("Z"), "us").astype(np.int64)
    return micros + 10**6 * (late & (micros != MISSING))


def _year_first(parts: pd.DataFrame, text: pd.Series, what: str) -> pd.Series:
    """Dates such as 20/03/2021 as 2021-03-20, in the one order that fits them all."""
    orders = {"%d/%m/%Y": (2, 1, 0), "%m/%d/%Y": (2, 0, 1)}
    if short := (parts[2].str.len() == 2).all():
        orders = {"%d/%m/%y": (2, 1, 0), "%m/%d/%y": (2, 0, 1), "%y/%m/%d": (0, 1, 2)}
    readings = {
        form: pd.to_datetime(
            parts[y] + "-" + parts[m] + "-" + parts[d], format=("%y" if short else "%Y") + "-%m-%d", errors="coerce"
        )
        for form, (y, m, d) in orders.items()
    }
    most = max(dates.notna().sum() for dates in readings.values())
    fitting = {form: dates for form, dates in readings.items() if dates.notna().sum() == most}
    dates = next(iter(fitting.values()))
    if most == len(parts) and any(not dates.equals(other) for other in fitting.values()):
        example = text.iloc[0]
        clock = "".join([" %H:%M", ":%S"][: example.count(":")])
        forms = [form.replace("/", re.findall(r"\D", example)[0]) + clock for form in fitting]
        choices = " or ".join(map(repr, forms))
        raise InputError(
            f"{what} holds dates such as {example!r} that fit more than one order. Give `time_format`: {choices}.",
            asks=("time_format", forms),
        )
    return dates.dt.strftime("%Y-%m-%d").astype(object).fillna("?")


def _from_wall_clock(micros: np.ndarray, options: InputOptions, what: str, groups: np.ndarray | None) -> np.ndarray:
    if not options.timezone:
        return micros
    wall, zone = pd.DatetimeIndex(micros.view("datetime64[us]")), parse_zone(str(options.timezone))
    read: Callable[[bool], np.ndarray] = lambda summer: to_micros(  # noqa: E731
        wall.tz_localize(zone, ambiguous=np.full(len(wall), summer), nonexistent="NaT")
    )
    early, late = np.minimum(read(True), read(False)), np.maximum(read(True), read(False))
    if len(skipped := np.flatnonzero((early == MISSING) & (micros != MISSING))):
        raise InputError(f"{what}: the clocks of `timezone` {zone} skipped {wall[skipped[0]]}. Check the zone.")
    twice = np.flatnonzero(early != late)
    keys = [micros[twice] // (86400 * 10**6), np.zeros(len(twice)) if groups is None else groups[twice]]
    for _, rows in pd.Series(twice).groupby(keys):
        back = np.flatnonzero(np.diff(micros[rows]) <= 0)
        if len(back) != 1:
            raise InputError(
                f"{what}: {wall[rows.iloc[0]]} came twice in `timezone` {zone}, and the order of the rows does not "
                "tell which is meant. Write the times with their offsets, such as +01:00."
            )
        early[rows.iloc[back[0] + 1 :]] = late[rows.iloc[back[0] + 1 :]]
    return early
