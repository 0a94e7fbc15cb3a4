"""Pictures as files. They are drawn without pyplot, so they need no display."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.results.writing import whole_file
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot.cube import plot_cube
from sthelix_geo.plot.map import legend_handles, plot_map


def save_sheet(
    helixes: HelixSet, path: str | os.PathLike[str], *, title: str | None = None, overwrite: bool = False
) -> None:
    """Write the map beside the space-time cube."""
    with matplotlib.rc_context({"grid.color": "#E6E9ED"}):
        figure = Figure(figsize=(12, 5.6))
        left, right = (
            figure.add_axes((0.055, 0.16, 0.41, 0.68)),
            figure.add_axes((0.51, 0.08, 0.48, 0.82), projection="3d"),
        )
        right.patch.set_alpha(0)
        plot_map(helixes, left, legend=False)
        plot_cube(helixes, right, legend=False)
    for x, heading in ((0.055, "Where it went, and where it grew"), (0.6, "The same helixes, with time rising")):
        figure.text(x, 0.865, heading, color=style.GREY, size=10.5)
    if len(helixes):
        figure.legend(handles=legend_handles(helixes), loc="lower center", ncols=8, frameon=False, fontsize=9.5)
    if title:
        figure.text(0.055, 0.93, style.plain(title), color=style.INK, size=15, weight="bold")
    _save(figure, helixes, path, overwrite)


def save_view(
    helixes: HelixSet,
    path: str | os.PathLike[str],
    plot: Callable[[HelixSet, Any], Any],
    projection: str | None,
    *,
    title: str | None,
    overwrite: bool,
) -> None:
    """Write one plot by itself."""
    figure = Figure(figsize=(8, 6.4), layout="constrained")
    plot(helixes, figure.add_subplot(projection=projection))
    if title:
        figure.suptitle(style.plain(title), color=style.INK, weight="bold")
    _save(figure, helixes, path, overwrite)


def _save(figure: Figure, helixes: HelixSet, path: str | os.PathLike[str], overwrite: bool) -> None:
    with whole_file(path, overwrite=overwrite, inputs=helixes.files) as draft:
        figure.savefig(draft, dpi=140, format=Path(path).suffix[1:].lower(), facecolor="white")
