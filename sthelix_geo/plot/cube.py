"""The space-time cube: x and y on the floor, and time rising."""

from typing import Any

import numpy as np
import pandas as pd
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot import marks
from sthelix_geo.plot.map import colours, legend_handles, node_marks, spine_style
from sthelix_geo.plot.marks import Window, shapes_of
from sthelix_geo.reconstruct.sides import on_one_side

_MOST_OUTLINES, _MOST_FIRST_OUTLINES, _MOST_ARROWS = 120, 1000, 120


def plot_cube(helixes: HelixSet, ax: Any = None, *, legend: bool = True) -> Any:
    """Draw each spine with its nodes, its prongs as arrows, and its first outline; later outlines are faint."""
    ax, helixes = style.axes(ax, "3d"), on_one_side(helixes)
    if not len(helixes):
        return style.say_empty(ax, "No objects")
    window, lines = Window.of(helixes, 0.02), marks.spine_lines(helixes)
    _frame(ax, helixes, window)
    shadows = [line * [1, 1, 0] + [0, 0, window.first_s] for line in lines]
    _add(ax, Line3DCollection, shadows, colors=style.GREY, linewidths=0.9, linestyles=":", alpha=0.8)
    is_first = ~helixes.outlines["id"].duplicated()
    if len(helixes) <= 12:
        later, spreads = helixes.outlines[~is_first], marks.in_place(helixes, helixes.outlines[~is_first])
        for rows, tint in ((later[spreads], (0.84, 0.37, 0)), (later[~spreads], (0.4, 0.45, 0.52))):
            slices = _rings(marks.thinned(rows, _MOST_OUTLINES))
            _add(ax, Poly3DCollection, slices, facecolors=(*tint, 0.045), edgecolors=(*tint, 0.5), lw=0.5)
    first = _rings(marks.thinned(helixes.outlines[is_first], _MOST_FIRST_OUTLINES))
    _add(ax, Poly3DCollection, first, facecolors=(0.4, 0.45, 0.52, 0.4), edgecolors=style.INK, lw=0.7)
    shown = marks.arrows(helixes, marks.strongest(helixes.prongs, _MOST_ARROWS))
    heights = np.repeat(shown["t_s"].to_numpy(), 7).reshape(-1, 7, 1)
    shapes = list(np.concatenate([marks.arrow_shapes(shown, window), heights], axis=2))
    _add(ax, Poly3DCollection, shapes, facecolors=colours(shown), edgecolors=colours(shown), lw=0.4)
    _add(ax, Line3DCollection, lines, **spine_style(len(lines)))
    for points, how in node_marks(helixes):
        ax.scatter(*points.T, depthshade=False, zorder=5, **how)
    if legend:
        ax.legend(handles=legend_handles(helixes), fontsize=8, frameon=False, loc="upper left")
    return ax


def _add(ax: Any, collection: type, shapes: list[np.ndarray], **how: Any) -> None:
    if shapes:
        ax.add_collection(collection(shapes, zorder=3, **how), autolim=False)


def _rings(outlines: pd.DataFrame) -> list[np.ndarray]:
    if not len(outlines):
        return []
    rings = Rings.of_polygons(shapes_of(outlines))
    return np.split(np.column_stack([rings.xy, outlines["t_s"].to_numpy()[owners(rings.offsets)]]), rings.starts[1:-1])


def _frame(ax: Any, helixes: HelixSet, window: Window) -> None:
    ax.computed_zorder = False
    ax.view_init(elev=27, azim=-104)
    ax.zaxis.set_ticks_position("lower")
    ax.zaxis.set_label_position("lower")
    ax.set_proj_type("persp", focal_length=2.5)
    label = style.label_time(ax.zaxis, helixes, window.first_s, window.last_s)
    ax.set(xlim=(window.west, window.east), ylim=(window.south, window.north), zlim=(window.first_s, window.last_s))
    ax.set_box_aspect(
        (window.east - window.west, (window.north - window.south) * window.aspect, 0.7 * window.size),
        zoom=1.06 if (window.north - window.south) * window.aspect < 0.7 * window.size else 0.94,
    )
    style.label_ground(ax, helixes.ground, window.size, ticks=4)
    ax.set_zlabel(label, color=style.GREY, fontsize=8.5, labelpad=8)
    ax.tick_params(colors=style.GREY, labelsize=8, pad=1)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color(style.PAPER if axis is not ax.zaxis else "#EEF0F3")
        axis.pane.set_edgecolor(style.FAINT)
        axis.line.set_color(style.FAINT)
