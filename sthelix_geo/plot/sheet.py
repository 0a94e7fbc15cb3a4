"""Still pictures as files. They are drawn without pyplot, so they need no display."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.results.atomic import whole_file
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot.artists import legend_handles
from sthelix_geo.plot.charts import plot_azimuth, plot_rose
from sthelix_geo.plot.cube import plot_cube
from sthelix_geo.plot.map import plot_map

_DOTS_PER_INCH = 140
_VIEW_INCHES = (8, 6.4)
_SHEET_INCHES = (12, 5.6)
_CUBE_GRID_COLOUR = "#E6E9ED"

# The layout of the sheet, in shares of the figure. A box is left, bottom, width and height.
_LEFT_MARGIN = 0.055
_MAP_BOX = (_LEFT_MARGIN, 0.16, 0.41, 0.68)
_CUBE_BOX = (0.51, 0.08, 0.48, 0.82)
_CUBE_HEADING_X = 0.6
_HEADING_Y = 0.865
_TITLE_Y = 0.93


class _View(NamedTuple):
    """A function that draws helixes on axes, and matplotlib's name for the projection that they need."""

    plot: Callable[[HelixSet, Any], Any]
    projection: str | None = None


_VIEWS = {
    "map": _View(plot_map),
    "cube": _View(plot_cube, "3d"),
    "rose": _View(plot_rose, "polar"),
    "azimuth": _View(plot_azimuth),
}


def save_sheet(
    helixes: HelixSet, path: str | os.PathLike[str], *, title: str | None = None, overwrite: bool = False
) -> None:
    """Write the map beside the space-time cube."""
    with matplotlib.rc_context({"grid.color": _CUBE_GRID_COLOUR}):
        figure = Figure(figsize=_SHEET_INCHES)
        map_axes = figure.add_axes(_MAP_BOX)
        cube_axes = figure.add_axes(_CUBE_BOX, projection="3d")
        cube_axes.patch.set_alpha(0)  # its box overlaps the labels of the map's colour bar
        plot_map(helixes, map_axes, legend=False)
        plot_cube(helixes, cube_axes, legend=False)

    headings = {_LEFT_MARGIN: "Where it went, and where it grew", _CUBE_HEADING_X: "The same helixes, with time rising"}
    for x, heading in headings.items():
        figure.text(x, _HEADING_Y, heading, color=style.GREY, size=10.5)
    if len(helixes):
        figure.legend(handles=legend_handles(helixes), loc="lower center", ncols=8, frameon=False, fontsize=9.5)
    if title:
        figure.text(_LEFT_MARGIN, _TITLE_Y, style.plain_text(title), color=style.INK, size=15, weight="bold")
    _save(figure, helixes, path, overwrite)


def save_view(
    helixes: HelixSet, path: str | os.PathLike[str], view: str, *, title: str | None, overwrite: bool
) -> None:
    """Write one plot by itself: the map, the cube, the rose or the chart by azimuth."""
    plot, projection = _VIEWS[view]
    figure = Figure(figsize=_VIEW_INCHES, layout="constrained")
    plot(helixes, figure.add_subplot(projection=projection))
    if title:
        figure.suptitle(style.plain_text(title), color=style.INK, weight="bold")
    _save(figure, helixes, path, overwrite)


def _save(figure: Figure, helixes: HelixSet, path: str | os.PathLike[str], overwrite: bool) -> None:
    file_format = Path(path).suffix.removeprefix(".").lower()
    with whole_file(path, overwrite=overwrite, inputs=helixes.files) as draft:
        figure.savefig(draft, dpi=_DOTS_PER_INCH, format=file_format, facecolor="white")
