"""Colours, axes and labels that all pictures of helixes share. The colours are safe for the colour-blind."""

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sthelix_geo._core import colours
from sthelix_geo._core.units import METRES_PER_KM, MICROS_PER_S, SECONDS_PER_DAY
from sthelix_geo.errors import OptionError
from sthelix_geo.ground import Ground
from sthelix_geo.helixset import HelixSet

EXPANSION = colours.RED
COLLAPSE = colours.BLUE
INK = colours.INK
GREY = colours.GREY
FAINT = "#DDE1E6"
PAPER = "#F7F8FA"

# Outlines are drawn translucent, so these two are RGB, to which each use adds an opacity.
TRAVELLING_RGB = (0.4, 0.45, 0.52)
IN_PLACE_RGB = (0.84, 0.37, 0)

# From the first time to the last. In both, the ground that was covered longest is darkest.
SPREAD = LinearSegmentedColormap.from_list("spread", ["#5A1E00", "#9E3F00", EXPANSION, "#F0A050", "#FDE7C2"])
RETREAT = LinearSegmentedColormap.from_list("retreat", ["#D3E9F7", "#6BB0DB", COLLAPSE, "#003352"])

SMALL_FONT_PT = 8  # of ticks and legends
LABEL_FONT_PT = 8.5  # of an axis's label

SHORT_RUN_S = 120
"""In a shorter run, such as a video clip, single seconds matter more than the time of day."""

_NEW_FIGURE_INCHES = (7.5, 6)
_MAX_TEXT_LETTERS = 100  # about as many as fit across a picture

_KM_TICKS_FROM_M = 3000  # on a narrower map, ticks in kilometres would be fractions
_ROUND_STEPS = (1, 2, 5, 10)
_TICK_TOLERANCE_S = 1e-3  # matplotlib keeps times as days, so a tick at the very end is off by a rounding error
_DAY_AND_MONTH = "%d %b"
# Indices into the formats of matplotlib's ConciseDateFormatter, by the step between ticks.
_DAILY_TICKS = 2
_HOURLY_TICKS = 3


def axes_for(ax: Any, projection: str | None = None) -> Any:
    """The axes that were given, if they are of the right kind, or new ones from pyplot."""
    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=_NEW_FIGURE_INCHES, layout="constrained")
        return figure.add_subplot(projection=projection)
    if projection and getattr(ax, "name", None) != projection:
        raise OptionError(
            f"`ax` must be {projection} axes here. Make them with add_subplot(projection={projection!r})."
        )
    return ax


def plain_text(text: object) -> str:
    r"""A user's text as one short line, which matplotlib will not read as mathematics.

    >>> print(plain_text("US$ 5\n a  day"))
    US\$ 5 a day
    """
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    line = " ".join(printable.split())
    if len(line) > _MAX_TEXT_LETTERS:
        line = line[: _MAX_TEXT_LETTERS - 1] + "…"
    return line.replace("$", r"\$")


def mute_frame(ax: Any) -> None:
    """Make the ticks and the frame small and pale, so that the data stand out."""
    ax.tick_params(colors=GREY, labelsize=SMALL_FONT_PT, length=2)
    for side in ax.spines.values():
        side.set_color(FAINT)


def say_empty(ax: Any, text: str) -> Any:
    """Write in the middle of the axes why they are empty, and return them."""
    write = ax.text2D if ax.name == "3d" else ax.text
    write(x=0.5, y=0.5, s=text, transform=ax.transAxes, ha="center", color=GREY)
    return ax


def label_ground(ax: Any, ground: Ground, width: float, ticks: int = 6) -> None:
    """Tick x and y in degrees, kilometres or metres. The data stay in the CRS, so other layers can be drawn on top."""
    if ground.crs.is_geographic:
        labels = ("longitude (°)", "latitude (°)")
        scale = ground.degrees_per_unit
    elif width * ground.unit_m > _KM_TICKS_FROM_M:
        labels = ("x (km)", "y (km)")
        scale = ground.unit_m / METRES_PER_KM
    else:
        labels = ("x (m)", "y (m)")
        scale = ground.unit_m

    def tick_text(value: float, _position: int) -> str:
        return f"{value * scale + 0:,.8g}"  # adding 0 turns −0 into 0

    for axis, label in zip((ax.xaxis, ax.yaxis), labels, strict=True):
        axis.set_major_locator(MaxNLocator(ticks, steps=_ROUND_STEPS))
        axis.set_major_formatter(FuncFormatter(tick_text))
        axis.set_label_text(label, color=GREY, fontsize=LABEL_FONT_PT)


def label_time(axis: Any, helixes: HelixSet, first_s: float, last_s: float) -> str:
    """Tick an axis of ``t_s`` at round times, and return its label."""
    if last_s - first_s < SHORT_RUN_S:
        return "time (s)"
    epoch_s = helixes.meta["epoch_us"] / MICROS_PER_S
    first_unix_s = epoch_s + first_s
    last_unix_s = epoch_s + last_s
    first = dates.num2date(first_unix_s / SECONDS_PER_DAY)
    last = dates.num2date(last_unix_s / SECONDS_PER_DAY)

    locator = dates.AutoDateLocator(minticks=3, maxticks=8)
    tick_days = np.asarray(locator.tick_values(first, last))
    tick_unix_s = tick_days * SECONDS_PER_DAY
    within = (tick_unix_s >= first_unix_s - _TICK_TOLERANCE_S) & (tick_unix_s <= last_unix_s + _TICK_TOLERANCE_S)

    formatter = dates.ConciseDateFormatter(locator)
    formatter.formats[_DAILY_TICKS] = _DAY_AND_MONTH
    formatter.zero_formats[_DAILY_TICKS] = _DAY_AND_MONTH
    formatter.zero_formats[_HOURLY_TICKS] = _DAY_AND_MONTH
    axis.set_ticks(tick_unix_s[within] - epoch_s, formatter.format_ticks(tick_days[within]))
    return f"time (UTC), from {first:%d %b %Y}"
