"""How the map, the cube and the animation draw polygons, spines, nodes and their legend."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.helixset import HelixSet
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot.marks import node_vertices

# Past these numbers, bold spines and the markers of nodes would hide each other.
_MANY_OBJECTS = 30
_VERY_MANY_OBJECTS = 500
_MAX_NODES = 400
_MANY_NODES = 50

_SPINE_WIDTH_PT = 2
_THIN_SPINE_WIDTH_PT = 0.8
_HAIRLINE_SPINE_WIDTH_PT = 0.4
_THIN_SPINE_OPACITY = 0.8
_NODE_AREA_PT2 = 34
_SMALL_NODE_AREA_PT2 = 12


class _NodeSymbol(NamedTuple):
    marker: str
    face: str


_NODE_SYMBOLS = {
    "start": _NodeSymbol("o", style.INK),
    "end": _NodeSymbol("s", style.INK),
    "acceleration": _NodeSymbol("^", "white"),
    "deceleration": _NodeSymbol("v", "white"),
    "rotation": _NodeSymbol("D", "white"),
}


class NodeMarkers(NamedTuple):
    """The nodes of one qualifier as rows of x, y and ``t_s``, and the keywords with which ``scatter`` draws them."""

    vertices: np.ndarray
    keywords: dict[str, Any]


def fill_polygons(ax: Any, polygons: np.ndarray, *, linewidths: float = 0.5, **keywords: Any) -> PathCollection:
    """Draw polygons, with their holes, as one collection."""
    collection = PathCollection(_paths(polygons), linewidths=linewidths, **keywords)
    return ax.add_collection(collection, autolim=False)


def _paths(polygons: np.ndarray) -> list[Path]:
    if not len(polygons):
        return []
    rings = Rings.of_polygons(polygons)
    codes = np.full(len(rings.xy), Path.LINETO)
    codes[rings.starts[:-1]] = Path.MOVETO
    codes[rings.starts[1:] - 1] = Path.CLOSEPOLY
    cuts = rings.offsets[1:-1]
    by_polygon = zip(np.split(rings.xy, cuts), np.split(codes, cuts), strict=True)
    return [Path(vertices, own_codes) for vertices, own_codes in by_polygon]


def arrow_colours(arrows: pd.DataFrame) -> list[str]:
    return np.where(arrows["r_pct"] > 0, style.EXPANSION, style.COLLAPSE).tolist()


def spine_style(count: int) -> dict[str, Any]:
    """The keywords of a collection of ``count`` spines. The more there are, the thinner they get."""
    if count > _MANY_OBJECTS:
        width = _THIN_SPINE_WIDTH_PT if count < _VERY_MANY_OBJECTS else _HAIRLINE_SPINE_WIDTH_PT
        return {"colors": style.INK, "linewidths": width, "alpha": _THIN_SPINE_OPACITY}
    halo = [patheffects.Stroke(linewidth=3.6, foreground="white", alpha=0.8), patheffects.Normal()]
    return {
        "colors": style.INK,
        "linewidths": _SPINE_WIDTH_PT,
        "path_effects": halo,
        "capstyle": "round",
        "joinstyle": "round",
    }


def node_markers(helixes: HelixSet) -> list[NodeMarkers]:
    """The markers of each qualifier that is shown."""
    qualifiers = _shown_qualifiers(helixes)
    if not qualifiers:
        return []
    vertices = node_vertices(helixes)
    area = _NODE_AREA_PT2 if len(vertices) < _MANY_NODES else _SMALL_NODE_AREA_PT2
    markers = []
    for qualifier in qualifiers:
        symbol = _NODE_SYMBOLS[qualifier]
        rows = (helixes.nodes["qualifier"] == qualifier).to_numpy()
        keywords = {"marker": symbol.marker, "s": area, "c": symbol.face, "edgecolors": style.INK, "linewidths": 1}
        markers.append(NodeMarkers(vertices[rows], keywords))
    return markers


def legend_handles(helixes: HelixSet) -> list[Line2D]:
    """An entry for the spine, and for each kind of node and prong that is shown."""
    handles = [_handle("spine", color=style.INK, linewidth=_SPINE_WIDTH_PT)]
    for qualifier in _shown_qualifiers(helixes):
        symbol = _NODE_SYMBOLS[qualifier]
        handle = _handle(
            qualifier,
            linestyle="",
            marker=symbol.marker,
            markersize=5.5,
            markeredgecolor=style.INK,
            markerfacecolor=symbol.face,
        )
        handles.append(handle)
    for kind, colour, marker in (("expansion", style.EXPANSION, ">"), ("collapse", style.COLLAPSE, "<")):
        if (helixes.prongs["kind"] == kind).any():
            handles.append(_handle(kind, color=colour, linewidth=1.6, marker=marker, markersize=6, markeredgewidth=0))
    return handles


def _handle(label: str, **keywords: Any) -> Line2D:
    return Line2D([], [], label=label, **keywords)


def _shown_qualifiers(helixes: HelixSet) -> list[str]:
    """The qualifiers that the nodes have, or none if the picture is too crowded for markers."""
    if len(helixes) > _MANY_OBJECTS or len(helixes.nodes) > _MAX_NODES:
        return []
    present = set(helixes.nodes["qualifier"])
    return [qualifier for qualifier in _NODE_SYMBOLS if qualifier in present]
