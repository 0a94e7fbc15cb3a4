"""The map: what spreads in place as its progression, and what travels as a spine with prongs."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from matplotlib import patheffects
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize

from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot.arrows import MAX_PRONGS, arrow_polygons, prong_arrows, strongest_prongs
from sthelix_geo.plot.artists import arrow_colours, fill_polygons, legend_handles, node_markers, spine_style
from sthelix_geo.plot.marks import XY, evenly_spaced, is_in_place, spine_lines, thinned
from sthelix_geo.plot.viewport import Viewport
from sthelix_geo.reconstruct.history import has_fixed_origin, shapes_of
from sthelix_geo.reconstruct.sides import on_one_side

_MAX_OUTLINES = 5000  # of those that travel, and as many of those in place; more only paint over each other

# Each of these is drawn over the one before. The outlines of what travels lie below them all.
_PROGRESSION_ZORDER = 2
_ARROW_ZORDER = 3
_SPINE_ZORDER = 4
_NODE_ZORDER = 5
_ID_ZORDER = 6

_OUTLINE_FACE_OPACITY = 0.06
_OUTLINE_EDGE_OPACITY = 0.5
_MANY_OUTLINES = 200  # from this many on, their tints add up, so each is fainter
_MANY_OUTLINES_FADE = 0.5

_PROGRESSION_EDGE_RGBA = (0.3, 0.12, 0, 0.45)
_SPECK_RATIO = 50  # a progression this many times smaller than the largest outline needs no colour bar
_MAJORITY = 0.5
_COLOUR_BAR_BOX = (1.02, 0.15, 0.025, 0.7)  # left, bottom, width and height, as shares of the map

_MAX_IDS = 12  # more labels would cover the map
# About this many labels fit side by side, and one above the other, along the map's longer side.
_IDS_ACROSS = 6
_IDS_DOWN = 25
_ID_OFFSET_PT = (0, -5)


class _Patches(NamedTuple):
    """The polygons of a progression, from the bottom up. Each has its ``t_s``, and whether it shows growth."""

    shapes: np.ndarray
    seconds: np.ndarray
    grows: np.ndarray

    def take(self, rows: np.ndarray) -> "_Patches":
        return _Patches(self.shapes[rows], self.seconds[rows], self.grows[rows])


def plot_map(helixes: HelixSet, ax: Any = None, *, legend: bool = True) -> Any:
    """Draw helixes in their own CRS, and return the axes."""
    ax = style.axes_for(ax)
    if not len(helixes):
        return style.say_empty(ax, "No objects")
    helixes = on_one_side(helixes)
    viewport = Viewport.of(helixes)
    frame_map(ax, helixes, viewport)
    _draw_travelling_outlines(ax, helixes)
    time_colours = _draw_progression(ax, helixes, viewport)
    _draw_arrows(ax, helixes, viewport)
    _draw_spines(ax, helixes)
    _label_ids(ax, helixes, viewport)
    if legend:
        handles = legend_handles(helixes)
        ax.legend(handles=handles, fontsize=style.SMALL_FONT_PT, framealpha=0.85, edgecolor="none", loc="best")
    if time_colours is not None:
        _add_colour_bar(ax, helixes, time_colours, viewport)
    return ax


def frame_map(ax: Any, helixes: HelixSet, viewport: Viewport) -> None:
    """Set the limits, the background and the ticks of a map."""
    ax.set(xlim=(viewport.west, viewport.east), ylim=(viewport.south, viewport.north), aspect=viewport.aspect)
    ax.set_facecolor(style.PAPER)
    ax.grid(color="white", linewidth=1)
    ax.set_axisbelow(True)
    style.mute_frame(ax)
    style.label_ground(ax, helixes.ground, viewport.size)


def _draw_travelling_outlines(ax: Any, helixes: HelixSet) -> None:
    travels = ~is_in_place(helixes, helixes.outlines)
    outlines = thinned(helixes.outlines[travels], _MAX_OUTLINES)
    fade = 1 if len(outlines) < _MANY_OUTLINES else _MANY_OUTLINES_FADE
    fill_polygons(
        ax,
        shapes_of(outlines),
        facecolors=(*style.TRAVELLING_RGB, _OUTLINE_FACE_OPACITY * fade),
        edgecolors=(*style.TRAVELLING_RGB, _OUTLINE_EDGE_OPACITY * fade),
    )


def _draw_progression(ax: Any, helixes: HelixSet, viewport: Viewport) -> ScalarMappable | None:
    """Colour the ground of what stays in place by when it was reached, or left.

    Return the colours of time, if they need a colour bar.
    """
    outlines = helixes.outlines[is_in_place(helixes, helixes.outlines)]
    if not len(outlines):
        return None
    if helixes.is_compact:
        prongs = helixes.prongs[is_in_place(helixes, helixes.prongs)]
        patches = _latest_first(outlines, prongs)
    else:
        patches = _largest_first(outlines)

    time_scale = Normalize(viewport.first_s, viewport.last_s)
    share = np.asarray(time_scale(patches.seconds))
    faces = np.where(patches.grows[:, None], style.SPREAD(share), style.RETREAT(share))
    edges = faces if helixes.is_compact else _PROGRESSION_EDGE_RGBA  # the edge of a prong is no outline
    fill_polygons(ax, patches.shapes, facecolors=faces, edgecolors=edges, linewidths=0.35, zorder=_PROGRESSION_ZORDER)

    if outlines["area_m2"].max() < helixes.outlines["area_m2"].max() / _SPECK_RATIO:
        return None
    mostly_grows = patches.grows.mean() >= _MAJORITY
    return ScalarMappable(time_scale, style.SPREAD if mostly_grows else style.RETREAT)


def _outline_patches(outlines: pd.DataFrame) -> _Patches:
    """Outlines in their own order. They show growth if their object ends at least as large as it began."""
    areas = outlines.groupby("id")["area_m2"]
    grows = areas.transform("last") >= areas.transform("first")
    return _Patches(shapes_of(outlines), outlines["t_s"].to_numpy(), grows.to_numpy())


def _largest_first(outlines: pd.DataFrame) -> _Patches:
    """Nested outlines, stacked so that each shows the ground that the next smaller one lacks."""
    rows = evenly_spaced(len(outlines), _MAX_OUTLINES)
    areas = outlines["area_m2"].to_numpy()[rows]
    return _outline_patches(outlines).take(rows[np.argsort(-areas, kind="stable")])


def _latest_first(first_outlines: pd.DataFrame, prongs: pd.DataFrame) -> _Patches:
    """The progression of a compact set, in which the prongs stand in for all later outlines."""
    first = _outline_patches(first_outlines)
    patches = _Patches(
        shapes=np.concatenate([first.shapes, shapes_of(prongs)]),
        seconds=np.concatenate([first.seconds, prongs["t_s"].to_numpy()]),
        grows=np.concatenate([first.grows, prongs["r_pct"].to_numpy() > 0]),
    )
    return patches.take(np.argsort(-patches.seconds, kind="stable"))


def _add_colour_bar(ax: Any, helixes: HelixSet, time_colours: ScalarMappable, viewport: Viewport) -> None:
    bar = ax.figure.colorbar(time_colours, cax=ax.inset_axes(_COLOUR_BAR_BOX))
    style.mute_frame(bar.ax)
    time_label = style.label_time(bar.ax.yaxis, helixes, viewport.first_s, viewport.last_s)
    event = "reached" if time_colours.cmap is style.SPREAD else "last covered"
    bar.set_label(f"{event} at {time_label}", color=style.GREY, size=style.SMALL_FONT_PT)


def _draw_arrows(ax: Any, helixes: HelixSet, viewport: Viewport) -> None:
    """Only what travels gets arrows. The progression already shows how the rest changed."""
    travels = ~is_in_place(helixes, helixes.prongs)
    prongs = strongest_prongs(helixes.prongs[travels], limit=MAX_PRONGS)
    arrows = prong_arrows(prongs, helixes.ground)
    polygons = list(arrow_polygons(arrows, viewport))
    ax.add_collection(PolyCollection(polygons, facecolors=arrow_colours(arrows), lw=0, zorder=_ARROW_ZORDER))


def _draw_spines(ax: Any, helixes: HelixSet) -> None:
    lines = [line[:, XY] for line in spine_lines(helixes)]
    ax.add_collection(LineCollection(lines, zorder=_SPINE_ZORDER, **spine_style(len(lines))))
    for markers in node_markers(helixes):
        x, y = markers.vertices[:, XY].T
        ax.scatter(x, y, zorder=_NODE_ZORDER, **markers.keywords)


def _label_ids(ax: Any, helixes: HelixSet, viewport: Viewport) -> None:
    """Write each object's id below it, unless that would cover another id. A single object needs none."""
    if not 1 < len(helixes) <= _MAX_IDS:
        return
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    taken: list[shapely.Point] = []
    for object_id, fixed in zip(helixes.spines["id"], has_fixed_origin(helixes), strict=True):
        anchor = _label_anchor(helixes, object_id, fixed)
        if any(_labels_overlap(anchor, other, viewport) for other in taken):
            continue
        taken.append(anchor)
        ax.annotate(
            style.plain_text(object_id),
            xy=(anchor.x, anchor.y),
            xytext=_ID_OFFSET_PT,
            textcoords="offset points",
            ha="center",
            va="top",
            color=style.INK,
            weight="bold",
            size=9.5,
            path_effects=halo,
            zorder=_ID_ZORDER,
        )


def _label_anchor(helixes: HelixSet, object_id: Any, fixed: bool) -> shapely.Point:
    """The point below an object's first outline, or at its first node. In place, it lies below all the outlines."""
    shapes = shapes_of(helixes.outlines[helixes.outlines["id"] == object_id])
    if not len(shapes):
        shapes = shapes_of(helixes.nodes[helixes.nodes["id"] == object_id])
    _, south, _, _ = shapely.total_bounds(shapes if fixed else shapes[:1])
    return shapely.Point(shapely.centroid(shapes[0]).x, south)


def _labels_overlap(anchor: shapely.Point, other: shapely.Point, viewport: Viewport) -> bool:
    apart_x = abs(anchor.x - other.x)
    apart_y = abs(anchor.y - other.y) * viewport.aspect
    return apart_x < viewport.size / _IDS_ACROSS and apart_y < viewport.size / _IDS_DOWN
