"""Colours, axes and labels that all pictures of helixes share. The colours are safe for the colour-blind."""

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sthelix_geo._core import colours
from sthelix_geo.errors import OptionError
from sthelix_geo.ground import Ground
from sthelix_geo.helixset import HelixSet

EXPANSION, COLLAPSE = colours.RED, colours.BLUE
INK, GREY, FAINT, PAPER = colours.INK, colours.GREY, "#DDE1E6", "#F7F8FA"
SPREAD = LinearSegmentedColormap.from_list("spread", ["#5A1E00", "#9E3F00", EXPANSION, "#F0A050", "#FDE7C2"])
RETREAT = LinearSegmentedColormap.from_list("retreat", ["#D3E9F7", "#6BB0DB", COLLAPSE, "#003352"])
MARKERS = {"start": "o", "end": "s", "acceleration": "^", "deceleration": "v", "rotation": "D"}


def axes(ax: Any, projection: str | None = None) -> Any:
    """The axes that were given, if they are of the right kind, or new ones from pyplot."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(figsize=(7.5, 6), layout="constrained").add_subplot(projection=projection)
    if projection and getattr(ax, "name", None) != projection:
        raise OptionError(
            f"`ax` must be {projection} axes here. Make them with add_subplot(projection={projection!r})."
        )
    return ax


def plain(text: object) -> str:
    """A user's text as one short line, which matplotlib will not read as mathematics."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in str(text)).split())
    return (line if len(line) <= 100 else line[:99] + "…").replace("$", r"\$")


def quiet(ax: Any) -> None:
    ax.tick_params(colors=GREY, labelsize=8, length=2)
    for side in ax.spines.values():
        side.set_color(FAINT)


def say_empty(ax: Any, text: str) -> Any:
    write = ax.text2D if ax.name == "3d" else ax.text
    write(0.5, 0.5, text, transform=ax.transAxes, ha="center", color=GREY)
    return ax


def label_ground(ax: Any, ground: Ground, width: float, ticks: int = 6) -> None:
    """Tick x and y in degrees, kilometres or metres. The data stay in the CRS, so other layers can be drawn on top."""
    if ground.crs.is_geographic:
        names, scale = ("longitude (°)", "latitude (°)"), 360 / ground.period
    else:
        unit, size = ("km", 1000) if width * ground.unit_m > 3000 else ("m", 1)
        names, scale = (f"x ({unit})", f"y ({unit})"), ground.unit_m / size
    for axis, name in zip((ax.xaxis, ax.yaxis), names, strict=True):
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value * scale + 0:,.8g}"))
        axis.set_label_text(name, color=GREY, fontsize=8.5)


def label_time(axis: Any, helixes: HelixSet, first_s: float, last_s: float) -> str:
    """Tick an axis of ``t_s`` at round times, and return its label."""
    epoch_s = helixes.meta["epoch_us"] / 1e6
    if last_s - first_s < 120:
        return "time (s)"
    ends = [dates.num2date((epoch_s + seconds) / 86400) for seconds in (first_s, last_s)]
    locator = dates.AutoDateLocator(minticks=3, maxticks=8)
    days = np.asarray(locator.tick_values(*ends))
    days = days[(days * 86400 >= epoch_s + first_s - 1e-3) & (days * 86400 <= epoch_s + last_s + 1e-3)]
    formatter = dates.ConciseDateFormatter(locator)
    formatter.formats[2] = formatter.zero_formats[3] = formatter.zero_formats[2] = "%d %b"
    axis.set_ticks(days * 86400 - epoch_s, formatter.format_ticks(days))
    return f"time (UTC), from {ends[0]:%d %b %Y}"
