"""The map: what spreads in place as its progression, and what travels as a spine with prongs."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib import patheffects
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.path import Path

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot import marks
from sthelix_geo.plot.marks import Window, shapes_of
from sthelix_geo.reconstruct.sides import on_one_side

_MOST_OUTLINES, _MOST_ARROWS, _MOST_NODES, _MOST_NAMES = 5000, 120, 400, 12
HALO = [patheffects.withStroke(linewidth=3, foreground="white")]


def plot_map(helixes: HelixSet, ax: Any = None, *, legend: bool = True) -> Any:
    """Draw helixes in their own CRS."""
    ax, helixes = style.axes(ax), on_one_side(helixes)
    if not len(helixes):
        return style.say_empty(ax, "No objects")
    window = Window.of(helixes)
    frame_map(ax, helixes, window)
    outlines, prongs = helixes.outlines, helixes.prongs
    passing = marks.thinned(outlines[~marks.in_place(helixes, outlines)], _MOST_OUTLINES)
    faint = 1 if len(passing) < 200 else 0.5
    fill(ax, shapes_of(passing), facecolors=(0.4, 0.45, 0.52, 0.06 * faint), edgecolors=(0.4, 0.45, 0.52, 0.5 * faint))
    clock = _progression(ax, helixes, window)
    shown = marks.arrows(helixes, marks.strongest(prongs[~marks.in_place(helixes, prongs)], _MOST_ARROWS))
    ax.add_collection(
        PolyCollection(list(marks.arrow_shapes(shown, window)), facecolors=colours(shown), lw=0, zorder=3)
    )
    lines = [line[:, :2] for line in marks.spine_lines(helixes)]
    ax.add_collection(LineCollection(lines, zorder=4, **spine_style(len(lines))))
    for points, how in node_marks(helixes):
        ax.scatter(*points[:, :2].T, zorder=5, **how)
    _names(ax, helixes, window)
    if legend:
        ax.legend(handles=legend_handles(helixes), fontsize=8, framealpha=0.85, edgecolor="none", loc="best")
    if clock is not None:
        _time_bar(ax, helixes, clock, window)
    return ax


def frame_map(ax: Any, helixes: HelixSet, window: Window) -> None:
    ax.set(xlim=(window.west, window.east), ylim=(window.south, window.north), aspect=window.aspect)
    ax.set_facecolor(style.PAPER)
    ax.grid(color="white", linewidth=1)
    ax.set_axisbelow(True)
    style.quiet(ax)
    style.label_ground(ax, helixes.ground, window.size)


def fill(ax: Any, polygons: np.ndarray, *, linewidths: float = 0.5, **how: Any) -> Any:
    """Draw polygons, holes and all, as one collection."""
    paths = []
    if len(polygons):
        rings = Rings.of_polygons(polygons)
        codes, cuts = np.full(len(rings.xy), Path.LINETO), rings.offsets[1:-1]
        codes[rings.starts[:-1]], codes[rings.starts[1:] - 1] = Path.MOVETO, Path.CLOSEPOLY
        paths = [Path(*parts) for parts in zip(np.split(rings.xy, cuts), np.split(codes, cuts), strict=True)]
    return ax.add_collection(PathCollection(paths, linewidths=linewidths, **how), autolim=False)


def colours(prongs: pd.DataFrame) -> list[str]:
    return np.where(prongs["r_pct"] > 0, style.EXPANSION, style.COLLAPSE).tolist()


def spine_style(count: int) -> dict[str, Any]:
    if count > 30:
        return {"colors": style.INK, "linewidths": 0.8 if count < 500 else 0.4, "alpha": 0.8}
    halo = [patheffects.Stroke(linewidth=3.6, foreground="white", alpha=0.8), patheffects.Normal()]
    return {"colors": style.INK, "linewidths": 2, "path_effects": halo, "capstyle": "round", "joinstyle": "round"}


def node_marks(helixes: HelixSet) -> list[tuple[np.ndarray, dict[str, Any]]]:
    """For each qualifier, its nodes as x, y and ``t_s``, and how to draw them. Too many would hide the spines."""
    if _is_crowded(helixes):
        return []
    vertices, size = np.concatenate(marks.spine_lines(helixes)), 34 if len(helixes.nodes) < 50 else 12
    return [
        (vertices[chosen], {"marker": marker, "s": size, "c": _face(name), "edgecolors": style.INK, "linewidths": 1})
        for name, marker in style.MARKERS.items()
        if (chosen := (helixes.nodes["qualifier"] == name).to_numpy()).any()
    ]


def legend_handles(helixes: HelixSet) -> list[Line2D]:
    handles = [Line2D([], [], color=style.INK, lw=2, label="spine")]
    qualifiers = set() if _is_crowded(helixes) else set(helixes.nodes["qualifier"])
    for name, marker in style.MARKERS.items():
        if name in qualifiers:
            handles.append(Line2D([], [], ls="", marker=marker, ms=5.5, mec=style.INK, mfc=_face(name), label=name))
    for kind, colour, marker in (("expansion", style.EXPANSION, ">"), ("collapse", style.COLLAPSE, "<")):
        if (helixes.prongs["kind"] == kind).any():
            handles.append(Line2D([], [], color=colour, lw=1.6, marker=marker, ms=6, mew=0, label=kind))
    return handles


def _is_crowded(helixes: HelixSet) -> bool:
    return len(helixes) > 30 or len(helixes.nodes) > _MOST_NODES


def _face(qualifier: str) -> str:
    return style.INK if qualifier in ("start", "end") else "white"


def _progression(ax: Any, helixes: HelixSet, window: Window) -> ScalarMappable | None:
    """Largest first and coloured by time, so that each patch of ground shows when it was reached, or left."""
    outlines, prongs = (layer[marks.in_place(helixes, layer)] for layer in (helixes.outlines, helixes.prongs))
    if not len(outlines):
        return None
    grows = (areas := outlines.groupby("id")["area_m2"]).transform("last") >= areas.transform("first")
    patches = outlines.assign(grows=grows)
    if helixes.is_compact:
        patches = pd.concat([patches, prongs.assign(grows=prongs["r_pct"] > 0)], ignore_index=True)
        patches = patches.sort_values("t_s", ascending=False, kind="stable")
    else:
        patches = marks.thinned(patches, _MOST_OUTLINES).sort_values("area_m2", ascending=False, kind="stable")
    scale, grows = Normalize(window.first_s, window.last_s), patches["grows"].to_numpy()
    share = np.asarray(scale(patches["t_s"].to_numpy()))
    faces = np.where(grows[:, None], style.SPREAD(share), style.RETREAT(share))
    edges = faces if helixes.is_compact else (0.3, 0.12, 0, 0.45)
    fill(ax, shapes_of(patches), facecolors=faces, edgecolors=edges, linewidths=0.35, zorder=2)
    if outlines["area_m2"].max() < helixes.outlines["area_m2"].max() / 50:  # specks need no key
        return None
    return ScalarMappable(scale, style.SPREAD if grows.mean() >= 0.5 else style.RETREAT)


def _time_bar(ax: Any, helixes: HelixSet, clock: ScalarMappable, window: Window) -> None:
    bar = ax.figure.colorbar(clock, cax=ax.inset_axes((1.02, 0.15, 0.025, 0.7)))
    style.quiet(bar.ax)
    label = style.label_time(bar.ax.yaxis, helixes, window.first_s, window.last_s)
    bar.set_label(f"{'reached' if clock.cmap is style.SPREAD else 'last covered'} at {label}", color=style.GREY, size=8)


def _names(ax: Any, helixes: HelixSet, window: Window) -> None:
    """Each id below its first outline, or its first node, unless it would cover another."""
    if not 1 < len(helixes) <= _MOST_NAMES:
        return
    taken: list[tuple[float, float]] = []
    for name in helixes.spines["id"]:
        one = helixes.select(name)
        shapes = shapes_of(one.outlines if len(one.outlines) else one.nodes)
        x = shapely.centroid(shapes[0]).x
        y = shapely.total_bounds(shapes if one.spines["origin"][0] == "fixed" else shapes[:1])[1]
        if any(abs(x - a) < window.size / 6 and abs(y - b) * window.aspect < window.size / 25 for a, b in taken):
            continue
        taken.append((x, y))
        how = {"ha": "center", "va": "top", "color": style.INK, "weight": "bold", "size": 9.5, "path_effects": HALO}
        ax.annotate(style.plain(name), (x, y), (0, -5), textcoords="offset points", zorder=6, **how)
