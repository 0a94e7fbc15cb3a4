"""The time of each frame: from its file, from its name, or from ``start`` and ``step``."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from sthelix_geo._core.times import time_text
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.io.timestamps import looks_like_dates, parse_time, parse_times, stepped
from sthelix_geo.options.inputs import InputOptions

_YEAR = r"(?<![0-9])(?P<Y>1[89][0-9]{2}|2[01][0-9]{2})"
_SECONDS = r"(?:[-_:.m]?(?P<S>[0-9]{2})(?:\.?(?P<f>[0-9]{1,6}))?)?"
_CLOCK = r"(?:(?:[-_. ]|[-_.]?[TtS])?(?P<H>[0-9]{2})(?:[-_:.h]?(?P<M>[0-9]{2})" + _SECONDS + ")?)?"
_DAY = _YEAR + r"(?P<sep>[-_.]?)(?P<m>0[1-9]|1[012])(?P=sep)(?P<d>[0-3][0-9])"
_END = r"(?![0-9])"
_FORMS = [
    re.compile(form + _END)
    for form in (
        _DAY + _CLOCK + r"(?:(?<=[0-9]{2}[-:][0-9]{2}|[0-9]{5})(?P<z>Z|\+[01][0-9]:?[0-5][0-9]))?",
        _DAY,
        _YEAR + r"[._]?(?P<j>[0-3][0-9]{2})" + _CLOCK,
        _YEAR + r"[-_.]?(?P<m>0[1-9]|1[012])",
        _YEAR,
    )
]
_DIRECTIVES = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "z": r"(?:Z|[+-]\d\d:?\d\d)", "%": "%"}
_DIRECTIVES |= dict.fromkeys("ymdHIMS", r"\d{1,2}") | dict.fromkeys("bBaA", r"[^\W\d_]{3,9}") | {"p": "[AaPp][Mm]"}


def frame_times(
    names: Sequence[str], stated: Sequence[int | None], tags: Sequence[str | None], options: InputOptions
) -> np.ndarray:
    """Each frame's time in microseconds.

    ``stated`` is the time that a format defines for a frame. A ``tag`` ranks below the frame's name, since many
    programs write there when the file was saved.
    """
    if options.step and options.start is not None:
        return stepped(parse_time(options.start, options, "start"), options.step, np.arange(len(names)))
    if None not in stated and not options.time_format:
        own: np.ndarray | None = np.array(stated, np.int64)
    else:
        own = times_from_names(names, options)
        own = _from_tags(tags, options) if own is None else own
    if options.step:
        order = np.arange(len(names)) if own is None else np.argsort(np.argsort(own, kind="stable"))
        return stepped(0 if own is None else int(own.min()), options.step, order)
    if own is None:
        fit = f"fits `time_format` {options.time_format}" if options.time_format else "can be found"
        raise InputError(
            f"No time of its own {fit} for each frame, in the files or in names such as {names[0]}. Give `start` and "
            "`step`, or the `time_format` of the names.",
            asks=("step", ["1h"]),
        )
    order = np.argsort(own, kind="stable")
    if len(same := np.flatnonzero(np.diff(own[order]) == 0)):
        first, second = order[same[0]], order[same[0] + 1]
        raise InputError(
            f"{names[first]} and {names[second]} have the same time, {time_text(own[first])}. Remove one, mosaic "
            "them if they are tiles, or give `start` and `step`."
        )
    return own


def times_from_names(names: Sequence[str], options: InputOptions, sure: bool = False) -> np.ndarray | None:
    """A different time from each name, or None. To be ``sure``, or in a lone name, it takes a whole date.

    >>> found = times_from_names(["66_20201031_0200.nc", "66_20201031_0210.nc"], InputOptions())
    >>> [time_text(time) for time in found]
    ['2020-10-31 02:00:00', '2020-10-31 02:10:00']
    """
    for reading in _readings(names, options.time_format, sure or len(names) == 1):
        if len(set(reading)) == len(names):
            text = pd.Series(reading, dtype=object)
            return parse_times(text, InputOptions(timezone=options.timezone), "The file names")
    return None


def _readings(names: Sequence[str], form: str | None, sure: bool) -> Iterator[list[str]]:
    """For each place at which every name has a time, those times as ISO 8601."""
    counts_frames = any(re.search(r"(?i)frame|im(a?g)e?[\W_]?\d", name) for name in names)
    for pattern in [_pattern_of(form)] if form else _FORMS[: 3 if sure or counts_frames else None]:
        found = [[time for match in pattern.finditer(name) if (time := _time_of(match, form))] for name in names]
        yield from map(list, zip(*found, strict=False))
        if not form and any(found) and pattern is not _FORMS[0]:
            return  # a coarser form would read only part of these dates


def _pattern_of(form: str) -> re.Pattern[str]:
    pieces = re.split(r"%(.)", form)
    if unknown := [piece for piece in pieces[1::2] if piece not in _DIRECTIVES]:
        raise OptionError(f"`time_format` {form} has %{unknown[0]}. In file names use %{', %'.join(_DIRECTIVES)}.")
    body = "".join(_DIRECTIVES[piece] if i % 2 else re.escape(piece) for i, piece in enumerate(pieces))
    return re.compile(rf"(?<!\d){body}(?!\d)")


def _time_of(match: re.Match[str], form: str | None) -> str | None:
    parts = match.groupdict()
    try:
        if form:
            return datetime.strptime(match[0], form).isoformat()
        year, month, day = (int(parts.get(key) or 1) for key in "Ymd")
        hour, minute, second = (int(parts.get(key) or 0) for key in "HMS")
        time = datetime(year, month, day, hour, minute, second, int((parts.get("f") or "").ljust(6, "0")))
        later = time + timedelta(int(parts.get("j") or 1) - 1)
        return later.isoformat() + (parts.get("z") or "") if later.year == time.year else None
    except (ValueError, re.error):
        return None


def _from_tags(tags: Sequence[str | None], options: InputOptions) -> np.ndarray | None:
    text = pd.Series(tags, dtype=object)
    if None in tags or len(set(tags)) < len(tags) or options.time_format or not looks_like_dates(text):
        return None
    return parse_times(text, InputOptions(timezone=options.timezone), "The time tags")
