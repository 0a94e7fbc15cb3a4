"""Conversions between units. This module imports nothing, so any other may use it."""

MICROS_PER_S = 1e6
"""A float, for turning microseconds into seconds and back."""
WHOLE_MICROS_PER_S = 1_000_000
"""An integer, for exact arithmetic on int64 times."""

SECONDS_PER_MINUTE = 60
SECONDS_PER_HOUR = 3600
SECONDS_PER_DAY = 86_400
SECONDS_PER_WEEK = 604_800
SECONDS_PER_YEAR = 31_556_952
"""The mean Gregorian year, of 365.2425 days."""
HOURS_PER_DAY = 24
MONTHS_PER_YEAR = 12
MICROS_PER_DAY = SECONDS_PER_DAY * WHOLE_MICROS_PER_S

FULL_TURN_DEG = 360
HALF_TURN_DEG = 180
QUARTER_TURN_DEG = 90

METRES_PER_KM = 1000
M2_PER_KM2 = 1e6

PERCENT = 100
"""A share times this is a percentage."""
