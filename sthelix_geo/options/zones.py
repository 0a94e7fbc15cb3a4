"""Time zones, as people type them."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from sthelix_geo.errors import OptionError

_OFFSET = re.compile(r"(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?")


def parse_zone(name: str | None) -> tzinfo:
    """The zone of a name such as Europe/Helsinki, or of an offset. None is UTC.

    >>> str(parse_zone("UTC+2")), str(parse_zone("-0330"))
    ('UTC+02:00', 'UTC-03:30')
    """
    if not name or name.upper() in ("UTC", "Z"):
        return UTC
    match = _OFFSET.fullmatch(name)
    if match:
        hours = int(match["hours"])
        minutes = int(match["minutes"] or 0)
        offset = timedelta(hours=hours, minutes=minutes)
        return timezone(-offset if match["sign"] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise OptionError(
            f"`timezone` {name!r} is not known. Give a name such as Europe/Helsinki, or +02:00."
        ) from None
