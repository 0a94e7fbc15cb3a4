"""Lengths of time, as people type them."""

import math
import numbers
import re
from datetime import timedelta
from typing import Any, NamedTuple

SECONDS = {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0, "week": 604800.0, "year": 31556952.0}
_MONTH_S = SECONDS["year"] / 12
_SPELLINGS = {
    "ms": "ms millisecond",
    "s": "s sec second",
    "min": "min minute",
    "h": "h hr hour",
    "d": "d day",
    "week": "w wk week",
    "month": "mo month",
    "year": "y yr year",
}
_UNITS = {word + end: unit for unit, words in _SPELLINGS.items() for word in words.split() for end in ("", "s")}
_TERM = re.compile(r"\s*([0-9]+(?:\.[0-9]*)?|\.[0-9]+)\s*([a-z]+)\s*")
_ISO = re.compile(r"p(?:(\d+)y)?(?:(\d+)m)?(?:(\d+)w)?(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:([\d.]+)s)?)?")
_LONGEST_S = 10_000 * SECONDS["year"]


class Duration(NamedTuple):
    """``seconds`` long; if ``months`` is not 0, that many calendar months, of which ``seconds`` is the mean length."""

    seconds: float
    months: int = 0

    def __str__(self) -> str:
        return f"{self.months}month" if self.months else f"{self.seconds:f}".rstrip("0").rstrip(".") + "s"


def parse_duration(value: Any) -> Duration:
    """Read seconds, a timedelta, or text such as ``10min``, ``1h 30min``, ``1 year`` or ``PT10M``.

    >>> parse_duration("1h 30min"), str(parse_duration("2 years"))
    (Duration(seconds=5400.0, months=0), '24month')
    """
    if isinstance(value, Duration):
        return value
    if isinstance(value, timedelta):
        duration = Duration(value.total_seconds())
    elif isinstance(value, numbers.Real) and not hasattr(value, "dtype"):
        duration = Duration(float(value))
    else:
        duration = _from_text(str(value).strip().lower())
    if not 1e-6 <= duration.seconds <= _LONGEST_S:
        raise ValueError("it must be between a microsecond and 10,000 years")
    return duration


def _from_text(text: str) -> Duration:
    if iso := _ISO.fullmatch(text):
        units = ("year", "month", "week", "d", "h", "min", "s")
        text = " ".join(number + unit for number, unit in zip(iso.groups(), units, strict=True) if number)
    elif re.fullmatch(r"[0-9.]+", text):
        text += "s"
    terms = _TERM.findall(text[:100])
    if not terms or len(text) > 100 or _TERM.sub("", text) or any(unit not in _UNITS for _, unit in terms):
        raise ValueError("give a number and a unit (ms, s, min, h, d, week, month or year), such as 10min")
    parts = [(float(number), _UNITS[unit]) for number, unit in terms]
    seconds = sum(number * SECONDS.get(unit, _MONTH_S) for number, unit in parts)
    months = seconds / _MONTH_S
    by_calendar = all(unit in ("month", "year") for _, unit in parts) and math.isclose(months, round(months))
    return Duration(seconds, round(months) if by_calendar else 0)
