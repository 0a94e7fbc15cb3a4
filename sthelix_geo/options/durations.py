"""Lengths of time, as people type them."""

import math
import numbers
import re
from datetime import timedelta
from typing import Any, NamedTuple

from sthelix_geo._core import units

SECONDS = {
    "ms": 1e-3,
    "s": 1.0,
    "min": float(units.SECONDS_PER_MINUTE),
    "h": float(units.SECONDS_PER_HOUR),
    "d": float(units.SECONDS_PER_DAY),
    "week": float(units.SECONDS_PER_WEEK),
    "year": float(units.SECONDS_PER_YEAR),
}
"""The length of each unit."""

_MONTH_S = SECONDS["year"] / units.MONTHS_PER_YEAR
_UNIT_SECONDS = SECONDS | {"month": _MONTH_S}
_CALENDAR_UNITS = ("month", "year")

_SHORTEST_S = 1e-6  # times are kept in whole microseconds
_LONGEST_S = 10_000 * SECONDS["year"]  # the span of four-digit years
_LONGEST_TEXT = 100  # characters; searching a longer text for terms could be slow

_SPELLINGS = {
    "ms": ("ms", "millisecond"),
    "s": ("s", "sec", "second"),
    "min": ("min", "minute"),
    "h": ("h", "hr", "hour"),
    "d": ("d", "day"),
    "week": ("w", "wk", "week"),
    "month": ("mo", "month"),
    "year": ("y", "yr", "year"),
}
_UNIT_OF_SINGULAR = {word: unit for unit, words in _SPELLINGS.items() for word in words}
_UNIT_OF_WORD = _UNIT_OF_SINGULAR | {f"{word}s": unit for word, unit in _UNIT_OF_SINGULAR.items()}

_BARE_NUMBER = re.compile(r"[0-9.]+")
_TERM = re.compile(r"\s*(?P<number>[0-9]+(?:\.[0-9]*)?|\.[0-9]+)\s*(?P<word>[a-z]+)\s*")
# Such as P1DT12H, in lower case. Each group is named for its unit.
_ISO_8601 = re.compile(
    r"p(?:(?P<year>\d+)y)?(?:(?P<month>\d+)m)?(?:(?P<week>\d+)w)?(?:(?P<d>\d+)d)?"
    r"(?:t(?:(?P<h>\d+)h)?(?:(?P<min>\d+)m)?(?:(?P<s>[\d.]+)s)?)?"
)
_HOW_TO_WRITE = "give a number and a unit (ms, s, min, h, d, week, month or year), such as 10min"


class Duration(NamedTuple):
    """``seconds`` long; if ``months`` is not 0, that many calendar months, of which ``seconds`` is the mean length."""

    seconds: float
    months: int = 0

    def __str__(self) -> str:
        if self.months:
            return f"{self.months}month"
        digits = f"{self.seconds:f}".rstrip("0").rstrip(".")
        return f"{digits}s"


class _Term(NamedTuple):
    number: float
    unit: str


def parse_duration(value: Any) -> Duration:
    """Read seconds, a timedelta, or text such as ``10min``, ``1h 30min``, ``1 year`` or ``PT10M``.

    >>> parse_duration("1h 30min"), str(parse_duration("2 years"))
    (Duration(seconds=5400.0, months=0), '24month')
    """
    if isinstance(value, Duration):
        return value
    if isinstance(value, timedelta):
        duration = Duration(value.total_seconds())
    elif isinstance(value, numbers.Real) and not hasattr(value, "dtype"):  # numpy's timedelta64 counts as a number
        duration = Duration(float(value))
    else:
        duration = _from_text(str(value).strip().lower())
    if not _SHORTEST_S <= duration.seconds <= _LONGEST_S:
        raise ValueError("it must be between a microsecond and 10,000 years")
    return duration


def _from_text(text: str) -> Duration:
    terms = _terms_of(_with_units(text))
    seconds = sum(term.number * _UNIT_SECONDS[term.unit] for term in terms)
    months = seconds / _MONTH_S
    has_calendar_units = all(term.unit in _CALENDAR_UNITS for term in terms)
    if has_calendar_units and math.isclose(months, round(months)):
        return Duration(seconds, round(months))
    return Duration(seconds)


def _with_units(text: str) -> str:
    """Rewrite an ISO 8601 duration or a bare number in the form ``1h 30min``."""
    iso = _ISO_8601.fullmatch(text)
    if iso:
        return " ".join(number + unit for unit, number in iso.groupdict().items() if number)
    if _BARE_NUMBER.fullmatch(text):
        return f"{text}s"
    return text


def _terms_of(text: str) -> list[_Term]:
    if len(text) > _LONGEST_TEXT:
        raise ValueError(_HOW_TO_WRITE)
    found = _TERM.findall(text)
    left_over = _TERM.sub("", text)
    if not found or left_over or any(word not in _UNIT_OF_WORD for _, word in found):
        raise ValueError(_HOW_TO_WRITE)
    return [_Term(float(number), _UNIT_OF_WORD[word]) for number, word in found]
