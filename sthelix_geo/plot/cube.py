"""The space-time cube: x and y on the floor, and time rising."""

from typing import Any

import numpy as np
import pandas as pd
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot.arrows import MAX_PRONGS, arrow_polygons, prong_arrows, strongest_prongs
from sthelix_geo.plot.artists import arrow_colours, legend_handles, node_markers, spine_style
from sthelix_geo.plot.marks import SECONDS, is_in_place, spine_lines, thinned
from sthelix_geo.plot.viewport import Viewport
from sthelix_geo.reconstruct.history import shapes_of
from sthelix_geo.reconstruct.sides import on_one_side

# Outlines are stacked in the line of sight, so a cube is crowded far sooner than a map.
_MAX_FIRST_OUTLINES = 1000
_MAX_LATER_OUTLINES = 120  # of those that travel, and as many of those in place
_MAX_OBJECTS_WITH_LATER_OUTLINES = 12

_FIRST_FACE_OPACITY = 0.4
_LATER_FACE_OPACITY = 0.045
_LATER_EDGE_OPACITY = 0.5

# All collections share one level, so that each is drawn over those added before it. Nodes lie on top.
_COLLECTION_ZORDER = 3
_NODE_ZORDER = 5

_HEIGHT_SHARE = 0.7  # the height of the cube, as a share of the floor's longer side
_SHALLOW_FLOOR_ZOOM = 1.06  # a floor that is short from south to north leaves room for a larger cube
_DEEP_FLOOR_ZOOM = 0.94
_FLOOR_COLOUR = "#EEF0F3"


def plot_cube(helixes: HelixSet, ax: Any = None, *, legend: bool = True) -> Any:
    """Draw each spine with its nodes, its prongs as arrows and its outlines, and return the 3-D axes."""
    ax = style.axes_for(ax, "3d")
    if not len(helixes):
        return style.say_empty(ax, "No objects")
    helixes = on_one_side(helixes)
    viewport = Viewport.of(helixes, margin=0.02)
    lines = spine_lines(helixes)
    _frame_cube(ax, helixes, viewport)
    _draw_shadows(ax, lines, viewport)
    _draw_outlines(ax, helixes)
    _draw_arrows(ax, helixes, viewport)
    _add(ax, Line3DCollection, lines, **spine_style(len(lines)))
    for markers in node_markers(helixes):
        ax.scatter(*markers.vertices.T, depthshade=False, zorder=_NODE_ZORDER, **markers.keywords)
    if legend:
        ax.legend(handles=legend_handles(helixes), fontsize=style.SMALL_FONT_PT, frameon=False, loc="upper left")
    return ax


def _frame_cube(ax: Any, helixes: HelixSet, viewport: Viewport) -> None:
    """Set the camera, the limits, the ticks and the walls."""
    ax.computed_zorder = False
    ax.view_init(elev=27, azim=-104)  # from above and nearly from the south, so that the floor looks like the map
    ax.zaxis.set_ticks_position("lower")
    ax.zaxis.set_label_position("lower")
    ax.set_proj_type("persp", focal_length=2.5)

    time_label = style.label_time(ax.zaxis, helixes, viewport.first_s, viewport.last_s)
    ax.set(
        xlim=(viewport.west, viewport.east),
        ylim=(viewport.south, viewport.north),
        zlim=(viewport.first_s, viewport.last_s),
    )
    cube_height = _HEIGHT_SHARE * viewport.size
    zoom = _SHALLOW_FLOOR_ZOOM if viewport.height < cube_height else _DEEP_FLOOR_ZOOM
    ax.set_box_aspect((viewport.width, viewport.height, cube_height), zoom=zoom)

    style.label_ground(ax, helixes.ground, viewport.size, ticks=4)
    ax.set_zlabel(time_label, color=style.GREY, fontsize=style.LABEL_FONT_PT, labelpad=8)
    ax.tick_params(colors=style.GREY, labelsize=style.SMALL_FONT_PT, pad=1)
    for axis, colour in ((ax.xaxis, style.PAPER), (ax.yaxis, style.PAPER), (ax.zaxis, _FLOOR_COLOUR)):
        axis.set_pane_color(colour)
        axis.pane.set_edgecolor(style.FAINT)
        axis.line.set_color(style.FAINT)


def _draw_shadows(ax: Any, lines: list[np.ndarray], viewport: Viewport) -> None:
    """Each spine, dotted on the floor."""
    shadows = [line.copy() for line in lines]
    for shadow in shadows:
        shadow[:, SECONDS] = viewport.first_s
    _add(ax, Line3DCollection, shadows, colors=style.GREY, linewidths=0.9, linestyles=":", alpha=0.8)


def _draw_outlines(ax: Any, helixes: HelixSet) -> None:
    """Each object's first outline and, if there are few objects, the later ones faintly."""
    is_later = helixes.outlines["id"].duplicated()
    if len(helixes) <= _MAX_OBJECTS_WITH_LATER_OUTLINES:
        later = helixes.outlines[is_later]
        in_place = is_in_place(helixes, later)
        _draw_later_outlines(ax, later[in_place], style.IN_PLACE_RGB)
        _draw_later_outlines(ax, later[~in_place], style.TRAVELLING_RGB)
    first = thinned(helixes.outlines[~is_later], _MAX_FIRST_OUTLINES)
    face = (*style.TRAVELLING_RGB, _FIRST_FACE_OPACITY)
    _add(ax, Poly3DCollection, _raised_rings(first), facecolors=face, edgecolors=style.INK, lw=0.7)


def _draw_later_outlines(ax: Any, outlines: pd.DataFrame, rgb: tuple[float, float, float]) -> None:
    rings = _raised_rings(thinned(outlines, _MAX_LATER_OUTLINES))
    face = (*rgb, _LATER_FACE_OPACITY)
    edge = (*rgb, _LATER_EDGE_OPACITY)
    _add(ax, Poly3DCollection, rings, facecolors=face, edgecolors=edge, lw=0.5)


def _raised_rings(outlines: pd.DataFrame) -> list[np.ndarray]:
    """Each ring of some outlines as rows of x, y and ``t_s``."""
    if not len(outlines):
        return []
    rings = Rings.of_polygons(shapes_of(outlines))
    seconds = outlines["t_s"].to_numpy()[owners(rings.offsets)]
    return np.split(np.column_stack([rings.xy, seconds]), rings.starts[1:-1])


def _draw_arrows(ax: Any, helixes: HelixSet, viewport: Viewport) -> None:
    prongs = strongest_prongs(helixes.prongs, limit=MAX_PRONGS)
    arrows = prong_arrows(prongs, helixes.ground)
    polygons = [
        np.column_stack([corners, np.full(len(corners), seconds)])
        for corners, seconds in zip(arrow_polygons(arrows, viewport), arrows["t_s"], strict=True)
    ]
    colours = arrow_colours(arrows)
    _add(ax, Poly3DCollection, polygons, facecolors=colours, edgecolors=colours, lw=0.4)


def _add(ax: Any, collection_class: type, shapes: list[np.ndarray], **keywords: Any) -> None:
    """Add a 3-D collection, unless it would be empty."""
    if shapes:
        ax.add_collection(collection_class(shapes, zorder=_COLLECTION_ZORDER, **keywords), autolim=False)
