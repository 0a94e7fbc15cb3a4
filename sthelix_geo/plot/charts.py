"""Charts of the prongs: the growth rose, and growth by time and azimuth."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sthelix_geo._core.ragged import ranges
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot import marks
from sthelix_geo.summary import length_text

_MOST_COLUMNS = 400
_CHANGE = LinearSegmentedColormap.from_list("change", [style.COLLAPSE, "white", style.EXPANSION], 255)


def plot_rose(helixes: HelixSet, ax: Any = None) -> Any:
    """How far the edge went out and came in, summed for each sector and averaged over the objects."""
    ax = style.axes(ax, "polar")
    ax.set(theta_zero_location="N", theta_direction=-1, rlabel_position=202.5)
    ax.set_xticks(np.radians(np.arange(0, 360, 45)), ["N", "NE", "E", "SE", "S", "SW", "W", "NW"])
    ax.grid(color=style.FAINT)
    ax.set_axisbelow(True)
    style.quiet(ax)
    if not len(helixes.prongs):
        ax.set_yticks([])
        return style.say_empty(ax, "No prongs")
    count, prong, sector = _sectors(helixes)
    change, width = helixes.prongs["dr_m"].to_numpy()[prong], 2 * np.pi / count
    for kind, sign, colour, share in (("expansion", 1, style.EXPANSION, 0.94), ("collapse", -1, style.COLLAPSE, 0.5)):
        metres = np.bincount(sector, np.maximum(sign * change, 0), count) / len(helixes)
        if metres.any():
            ax.bar((np.arange(count) + 0.5) * width, metres, share * width, color=colour, label=kind)
    ax.yaxis.set_major_locator(MaxNLocator(4))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda metres, _: length_text(metres) if metres > 0 else ""))
    ax.legend(fontsize=8, frameon=False, loc="lower right", bbox_to_anchor=(1.12, -0.08))
    return ax


def plot_azimuth(helixes: HelixSet, ax: Any = None) -> Any:
    """Each prong's change of radius, over the step that led to it. Where objects coincide, their mean is shown."""
    ax = style.axes(ax)
    style.quiet(ax)
    if not len(helixes.prongs):
        return style.say_empty(ax, "No prongs")
    (count, prong, sector), prongs = _sectors(helixes), helixes.prongs
    edges = np.unique(np.concatenate([layer["t_s"] for layer in (helixes.outlines, helixes.nodes, prongs)]))
    if len(edges) > _MOST_COLUMNS:
        edges = np.linspace(edges[0], edges[-1], _MOST_COLUMNS)
    cell = sector * (len(edges) - 1) + np.maximum(np.searchsorted(edges, prongs["t_s"].to_numpy()[prong]) - 1, 0)
    total, number = (
        np.bincount(cell, values, count * (len(edges) - 1)) for values in (prongs["dr_m"].to_numpy()[prong], None)
    )
    most = np.percentile(np.abs(total[number > 0] / number[number > 0]), 95)
    mean = (total / np.maximum(number, 1)).reshape(count, -1)
    mesh = ax.pcolormesh(
        edges, np.linspace(0, 360, count + 1), mean, cmap=_CHANGE, vmin=-most, vmax=most, rasterized=True
    )
    ax.set_yticks(np.arange(0, 361, 90), ["N", "E", "S", "W", "N"])
    ax.set_xlabel(style.label_time(ax.xaxis, helixes, edges[0], edges[-1]), color=style.GREY, fontsize=8.5)
    signed = FuncFormatter(lambda metres, _: ("+" if metres > 0 else "−") * bool(metres) + length_text(abs(metres)))
    bar = ax.figure.colorbar(mesh, ax=ax, extend="both", format=signed, aspect=30)
    bar.set_label("change of radius", color=style.GREY, size=8.5)
    style.quiet(bar.ax)
    return ax


def _sectors(helixes: HelixSet) -> tuple[int, np.ndarray, np.ndarray]:
    """The number of sectors, and each pair of a prong and a sector that it covers."""
    count, prongs = helixes.meta["options"]["sectors"], helixes.prongs
    first, span = (
        np.round(degrees * count / 360).astype(int) for degrees in (prongs["az_from"].to_numpy(), marks.arcs(prongs))
    )
    return count, np.repeat(np.arange(len(prongs)), span), ranges(first, span) % count
