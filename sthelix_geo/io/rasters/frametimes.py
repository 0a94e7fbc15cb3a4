"""The time of each frame: from its file, from its name, or from ``start`` and ``step``."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from sthelix_geo._core.times import time_text
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.io.timestamps import parse_labels, start_time, stepped
from sthelix_geo.io.timetext import looks_like_dates
from sthelix_geo.options import Duration
from sthelix_geo.options.inputs import InputOptions

ASK_FOR_STEP = ("step", ["1h"])
"""What a refusal asks for where no times are stated. The hour is only a stand-in."""

# The parts of a time in a file name. The years are those from 1800 to 2199.
_YEAR = r"(?<![0-9])(?P<year>1[89][0-9]{2}|2[01][0-9]{2})"
_MONTH = r"(?P<month>0[1-9]|1[012])"
_DATE = _YEAR + r"(?P<separator>[-_.]?)" + _MONTH + r"(?P=separator)(?P<day>[0-3][0-9])"
_DAY_OF_YEAR = r"[._]?(?P<day_of_year>[0-3][0-9]{2})"
_SECOND = r"(?:[-_:.m]?(?P<second>[0-9]{2})(?:\.?(?P<fraction>[0-9]{1,6}))?)?"
_MINUTE = r"(?:[-_:.h]?(?P<minute>[0-9]{2})" + _SECOND + ")?"
_CLOCK = r"(?:(?:[-_. ]|[-_.]?[TtS])?(?P<hour>[0-9]{2})" + _MINUTE + ")?"
_ZONE = r"(?:(?<=[0-9]{2}[-:][0-9]{2}|[0-9]{5})(?P<zone>Z|\+[01][0-9]:?[0-5][0-9]))?"
_END = r"(?![0-9])"

# The forms of a time in a file name, from the finest on.
_DATE_AND_CLOCK = re.compile(_DATE + _CLOCK + _ZONE + _END)
_WHOLE_DATE_FORMS = (
    _DATE_AND_CLOCK,
    re.compile(_DATE + _END),
    re.compile(_YEAR + _DAY_OF_YEAR + _CLOCK + _END),
)
_MONTH_AND_YEAR_FORMS = (
    re.compile(_YEAR + r"[-_.]?" + _MONTH + _END),
    re.compile(_YEAR + _END),
)
_NUMBERED_FRAME = re.compile(r"(?i)frame|im(a?g)e?[\W_]?\d")
_MICROSECOND_DIGITS = 6

# What each directive of a `time_format` matches in a file name.
_DIRECTIVES = {
    "Y": r"\d{4}",
    "j": r"\d{3}",
    "f": r"\d{1,6}",
    "z": r"(?:Z|[+-]\d\d:?\d\d)",
    "%": "%",
    **dict.fromkeys("ymdHIMS", r"\d{1,2}"),
    **dict.fromkeys("bBaA", r"[^\W\d_]{3,9}"),
    "p": "[AaPp][Mm]",
}


def frame_times(
    names: Sequence[str], stated: Sequence[int | None], tags: Sequence[str | None], options: InputOptions
) -> np.ndarray:
    """Each frame's time in microseconds.

    ``stated`` is the time that a format defines for a frame. A ``tag`` ranks below the frame's name, since many
    programs write there when the file was saved.
    """
    if options.step and options.start is not None:
        options.refuse_chosen(["time_format", "time_unit"], "frames that `start` and `step` time")
        return stepped(start_time(options), options.step, np.arange(len(names)))
    own_times = _own_times(names, stated, tags, options)
    if options.step:
        return _respaced(own_times, options.step, len(names))
    if own_times is None:
        fit = f"fits `time_format` {options.time_format}" if options.time_format else "can be found"
        raise InputError(
            f"No time of its own {fit} for each frame, in the files or in names such as {names[0]}. Give `start` and "
            "`step`, or the `time_format` of the names.",
            asks=ASK_FOR_STEP,
        )
    _refuse_equal_times(own_times, names)
    return own_times


def _own_times(
    names: Sequence[str], stated: Sequence[int | None], tags: Sequence[str | None], options: InputOptions
) -> np.ndarray | None:
    if None not in stated and not options.time_format:
        return np.array(stated, np.int64)
    times = times_from_names(names, options)
    return _times_from_tags(tags, options) if times is None else times


def _respaced(own_times: np.ndarray | None, step: Duration, count: int) -> np.ndarray:
    """Times a ``step`` apart. Frames that have times of their own keep their order, and the first its time."""
    if own_times is None:
        return stepped(0, step, np.arange(count))
    ranks = np.argsort(np.argsort(own_times, kind="stable"))
    return stepped(int(own_times.min()), step, ranks)


def _refuse_equal_times(times: np.ndarray, names: Sequence[str]) -> None:
    order = np.argsort(times, kind="stable")
    ties = np.flatnonzero(np.diff(times[order]) == 0)
    if not len(ties):
        return
    first = order[ties[0]]
    second = order[ties[0] + 1]
    raise InputError(
        f"{names[first]} and {names[second]} have the same time, {time_text(times[first])}. Remove one, mosaic "
        "them if they are tiles, or give `start` and `step`."
    )


def _times_from_tags(tags: Sequence[str | None], options: InputOptions) -> np.ndarray | None:
    are_all_different = None not in tags and len(set(tags)) == len(tags)
    if options.time_format or not are_all_different or not looks_like_dates(pd.Series(tags, dtype=object)):
        return None
    return parse_labels(tags, options, "The time tags")


def times_from_names(names: Sequence[str], options: InputOptions, sure: bool = False) -> np.ndarray | None:
    """A different time from each name, or None.

    A month or a year alone may be some other number. So a whole date is needed if ``sure`` is set, and in a lone name.

    >>> found = times_from_names(["66_20201031_0200.nc", "66_20201031_0210.nc"], InputOptions())
    >>> [time_text(time) for time in found]
    ['2020-10-31 02:00:00', '2020-10-31 02:10:00']
    """
    if options.time_format:
        readings = _readings_in_format(names, options.time_format)
    else:
        readings = _readings_in_any_form(names, whole_dates_only=sure or len(names) == 1)
    for reading in readings:
        if len(set(reading)) == len(names):
            return parse_labels(list(reading), options, "The file names")
    return None


def _readings_in_any_form(names: Sequence[str], whole_dates_only: bool) -> Iterator[tuple[str, ...]]:
    """The first time in every name, then the second, and so on, as ISO 8601; for each form in turn."""
    forms = list(_WHOLE_DATE_FORMS)
    if not whole_dates_only and not any(_NUMBERED_FRAME.search(name) for name in names):
        forms += _MONTH_AND_YEAR_FORMS
    for form in forms:
        found = [list(filter(None, map(_time_of_parts, form.finditer(name)))) for name in names]
        yield from zip(*found, strict=False)
        # What looked like a clock may be another number, so the date alone is still tried. After that, a coarser
        # form would read only part of the dates that were found.
        if any(found) and form is not _DATE_AND_CLOCK:
            return


def _time_of_parts(match: re.Match[str]) -> str | None:
    """The time that a form matched, or None if there is no such day or hour."""
    parts = {name: text for name, text in match.groupdict().items() if text}
    try:
        time = datetime(
            year=int(parts["year"]),
            month=int(parts.get("month", 1)),
            day=int(parts.get("day", 1)),
            hour=int(parts.get("hour", 0)),
            minute=int(parts.get("minute", 0)),
            second=int(parts.get("second", 0)),
            microsecond=int(parts.get("fraction", "").ljust(_MICROSECOND_DIGITS, "0")),
        )
    except ValueError:
        return None
    on_its_day = time + timedelta(days=int(parts.get("day_of_year", 1)) - 1)
    if on_its_day.year != time.year:
        return None
    return on_its_day.isoformat() + parts.get("zone", "")


def _readings_in_format(names: Sequence[str], time_format: str) -> Iterator[tuple[str, ...]]:
    """As `_readings_in_any_form`, for the user's format."""
    pattern = _pattern_of(time_format)
    found = []
    for name in names:
        times = [_time_in_format(match[0], time_format) for match in pattern.finditer(name)]
        found.append([time for time in times if time])
    return zip(*found, strict=False)


def _pattern_of(time_format: str) -> re.Pattern[str]:
    """A regular expression that finds a ``time_format`` inside a name."""
    pieces = re.split(r"%(.)", time_format)
    literals = pieces[0::2]
    directives = pieces[1::2]
    body = re.escape(literals[0])
    for directive, literal in zip(directives, literals[1:], strict=True):
        if directive not in _DIRECTIVES:
            allowed = ", ".join(f"%{known}" for known in _DIRECTIVES)
            raise OptionError(f"`time_format` {time_format} has %{directive}. In file names use {allowed}.")
        body += _DIRECTIVES[directive] + re.escape(literal)
    return re.compile(rf"(?<!\d){body}(?!\d)")


def _time_in_format(text: str, time_format: str) -> str | None:
    try:
        return datetime.strptime(text, time_format).isoformat()
    except (ValueError, re.error):
        return None
