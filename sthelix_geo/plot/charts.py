"""Charts of the prongs: the growth rose, and growth by time and azimuth."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sthelix_geo._core.units import FULL_TURN_DEG
from sthelix_geo.helix.replay import SectorRuns
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.summary import length_text

_COMPASS_POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]
_CARDINAL_POINTS = ["N", "E", "S", "W", "N"]

# The width of a bar, as a share of its sector. A collapse is narrower, so that the expansion behind it still shows.
_EXPANSION_BAR_SHARE = 0.94
_COLLAPSE_BAR_SHARE = 0.5
_ROSE_LEGEND_CORNER = (1.12, -0.08)  # outside the circle, as shares of the axes

_MAX_TIME_EDGES = 400  # narrower columns would be lost between the pixels
_FULL_COLOUR_PERCENTILE = 95  # a few bursts would otherwise leave all else white
# An odd number of levels puts pure white at no change.
_CHANGE_COLOURS = LinearSegmentedColormap.from_list("change", [style.COLLAPSE, "white", style.EXPANSION], N=255)


class _SectorChanges(NamedTuple):
    """A row for each pair of a prong and a sector that it covers, out of ``sectors`` sectors."""

    sectors: int
    sector: np.ndarray
    seconds: np.ndarray
    change_m: np.ndarray

    @classmethod
    def of(cls, helixes: HelixSet) -> "_SectorChanges":
        prongs = helixes.prongs
        sectors = helixes.meta["options"]["sectors"]
        runs = SectorRuns.from_azimuths(prongs["az_from"].to_numpy(), prongs["az_to"].to_numpy(), sectors)
        prong = runs.covering_prongs()
        return cls(
            sectors=sectors,
            sector=runs.covered_sectors(),
            seconds=prongs["t_s"].to_numpy()[prong],
            change_m=prongs["dr_m"].to_numpy()[prong],
        )


def plot_rose(helixes: HelixSet, ax: Any = None) -> Any:
    """Draw how far the edge went out and came in, summed for each sector and averaged over the objects."""
    ax = style.axes_for(ax, "polar")
    _frame_rose(ax)
    if not len(helixes.prongs):
        ax.set_yticks([])
        return style.say_empty(ax, "No prongs")

    changes = _SectorChanges.of(helixes)
    sector_width = 2 * np.pi / changes.sectors
    azimuths = (np.arange(changes.sectors) + 0.5) * sector_width
    kinds = (
        ("expansion", changes.change_m, style.EXPANSION, _EXPANSION_BAR_SHARE),
        ("collapse", -changes.change_m, style.COLLAPSE, _COLLAPSE_BAR_SHARE),
    )
    for kind, moved_m, colour, bar_share in kinds:
        total_m = np.bincount(changes.sector, weights=np.maximum(moved_m, 0), minlength=changes.sectors)
        mean_m = total_m / len(helixes)
        if mean_m.any():
            ax.bar(azimuths, mean_m, bar_share * sector_width, color=colour, label=kind)

    ax.yaxis.set_major_locator(MaxNLocator(nbins=4))
    ax.yaxis.set_major_formatter(FuncFormatter(_radius_text))
    ax.legend(fontsize=style.SMALL_FONT_PT, frameon=False, loc="lower right", bbox_to_anchor=_ROSE_LEGEND_CORNER)
    return ax


def _frame_rose(ax: Any) -> None:
    """Make polar axes read as a compass. The radii are labelled between south and south-west."""
    ax.set(theta_zero_location="N", theta_direction=-1, rlabel_position=202.5)
    azimuths = np.linspace(0, FULL_TURN_DEG, len(_COMPASS_POINTS), endpoint=False)
    ax.set_xticks(np.radians(azimuths), _COMPASS_POINTS)
    ax.grid(color=style.FAINT)
    ax.set_axisbelow(True)
    style.mute_frame(ax)


def _radius_text(metres: float, _position: int) -> str:
    return length_text(metres) if metres > 0 else ""


def plot_azimuth(helixes: HelixSet, ax: Any = None) -> Any:
    """Draw each prong's change of radius, over the step that led to it. Where objects coincide, show their mean."""
    ax = style.axes_for(ax)
    style.mute_frame(ax)
    if not len(helixes.prongs):
        return style.say_empty(ax, "No prongs")

    changes = _SectorChanges.of(helixes)
    time_edges = _time_edges(helixes)
    azimuth_edges = np.linspace(0, FULL_TURN_DEG, changes.sectors + 1)
    mean_m, has_prongs = _mean_changes(changes, time_edges)
    limit_m = np.percentile(np.abs(mean_m[has_prongs]), _FULL_COLOUR_PERCENTILE)
    mesh = ax.pcolormesh(
        time_edges, azimuth_edges, mean_m, cmap=_CHANGE_COLOURS, vmin=-limit_m, vmax=limit_m, rasterized=True
    )

    ax.set_yticks(np.linspace(0, FULL_TURN_DEG, len(_CARDINAL_POINTS)), _CARDINAL_POINTS)
    time_label = style.label_time(ax.xaxis, helixes, time_edges[0], time_edges[-1])
    ax.set_xlabel(time_label, color=style.GREY, fontsize=style.LABEL_FONT_PT)
    bar = ax.figure.colorbar(mesh, ax=ax, extend="both", format=FuncFormatter(_change_text), aspect=30)
    bar.set_label("change of radius", color=style.GREY, size=style.LABEL_FONT_PT)
    style.mute_frame(bar.ax)
    return ax


def _time_edges(helixes: HelixSet) -> np.ndarray:
    """The edges of the chart's columns, in ``t_s``: the known times of observation, or even steps if they are many."""
    layers = (helixes.outlines, helixes.nodes, helixes.prongs)
    observed = np.unique(np.concatenate([layer["t_s"] for layer in layers]))
    if len(observed) > _MAX_TIME_EDGES:
        return np.linspace(observed[0], observed[-1], _MAX_TIME_EDGES)
    return observed


def _mean_changes(changes: _SectorChanges, time_edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By sector and column: the mean change of radius, and whether any prong lies there."""
    columns = len(time_edges) - 1
    column = np.maximum(np.searchsorted(time_edges, changes.seconds) - 1, 0)
    cell = changes.sector * columns + column
    cells = changes.sectors * columns
    total_m = np.bincount(cell, weights=changes.change_m, minlength=cells).reshape(changes.sectors, -1)
    counts = np.bincount(cell, minlength=cells).reshape(changes.sectors, -1)
    return total_m / np.maximum(counts, 1), counts > 0


def _change_text(metres: float, _position: int) -> str:
    if metres > 0:
        return "+" + length_text(metres)
    if metres < 0:
        return "−" + length_text(-metres)
    return length_text(0)
