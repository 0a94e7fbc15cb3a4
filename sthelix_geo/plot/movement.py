"""Maps of movement patterns, of a scene, and of its alerts."""

from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import shapely
from matplotlib.collections import LineCollection, PolyCollection

from sthelix_geo._core.colours import AMBER, BLUE, GREEN, OLIVE, PINK, RED, SILVER, SKY
from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.ground import Ground

# Okabe and Ito's colours, which stay apart for the colour-blind.
_ALERT_COLOURS = {
    "fast": RED,
    "loiter": BLUE,
    "zigzag": GREEN,
    "wrong_way": PINK,
    "place": AMBER,
    "entry": SKY,
    "exit": "#000000",
    "hour": OLIVE,
}

# What was found is drawn thick and in colour, over thin grey lines. Widths are in points, and `s` in square points.
_SEGMENT_STYLES: dict[str, dict[str, Any]] = {
    "straight": {"color": SILVER, "linewidth": 0.9},
    "left": {"color": BLUE, "linewidth": 2},
    "right": {"color": AMBER, "linewidth": 2},
    "circle": {"color": PINK, "linewidth": 2},
}
_STOP_STYLE = {"color": RED, "s": 30}
_JOIN_STYLE = {"color": "black", "linewidth": 1, "linestyle": ":"}
_TRACK_STYLE = {"color": SILVER, "linewidth": 0.7}
_ALERT_LINE_WIDTH = 2.2
_ALERT_DOT_SIZE = 22
_PLACE_STYLES = {
    "entry": {"color": GREEN, "marker": "^", "s": 16},
    "exit": {"color": PINK, "marker": "v", "s": 16},
    "stop": {"color": RED, "marker": "o", "s": 16},
}
_CELL_STYLE: dict[str, Any] = {"cmap": "YlGnBu", "alpha": 0.75}
_COLOUR_BAR_HEIGHT = 0.7  # as a share of the map's
_ARROW_STYLE = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle", "width": 0.003}
_LONGEST_ARROW_CELLS = 0.8  # so that the arrows of neighbouring cells do not touch
_DOT_ZORDER = 3  # above the lines
_LEGEND_STYLE = {
    "loc": "upper center",
    "bbox_to_anchor": (0.5, -0.14),  # under the label of the x axis
    "ncols": 3,
    "fontsize": "small",
    "frameon": False,
}


def plot_patterns(segments: gpd.GeoDataFrame, joins: gpd.GeoDataFrame | None = None, ax: Any = None) -> Any:
    """Map segments by kind, with stops as dots, and return the axes."""
    chart = _MetreMap(segments, ax)
    for kind, style in _SEGMENT_STYLES.items():
        chart.draw_lines(segments[segments["kind"] == kind], kind, **style)
    stops = segments[segments["kind"] == "stop"]
    chart.draw_dots(stops["stop_lon"], stops["stop_lat"], "stop", **_STOP_STYLE)
    if joins is not None:
        chart.draw_lines(joins, "join", **_JOIN_STYLE)
    return chart.finish("Movement patterns")


def plot_scores(tracks: gpd.GeoDataFrame, alerts: gpd.GeoDataFrame, ax: Any = None) -> Any:
    """Map alerts by kind over their tracks, and return the axes."""
    chart = _MetreMap(tracks, ax)
    chart.draw_lines(tracks, "track", **_TRACK_STYLE)
    for kind, colour in _ALERT_COLOURS.items():
        of_kind = alerts[alerts["kind"] == kind]
        chart.draw_lines(of_kind, kind.replace("_", " "), color=colour, linewidth=_ALERT_LINE_WIDTH)
        # Dots too, since an alert for lingering, an entry or an exit has next to no length.
        chart.draw_dots(of_kind["lon"], of_kind["lat"], label=None, color=colour, s=_ALERT_DOT_SIZE)
    return chart.finish("Alerts")


def plot_scene(usual: gpd.GeoDataFrame, places: gpd.GeoDataFrame, ax: Any = None) -> Any:
    """Map the usual speed and heading, with the entries, exits and stops, and return the axes."""
    chart = _MetreMap(usual, ax)
    if len(usual):
        rings = np.array(chart.vertices(usual))
        _draw_speeds(chart.ax, usual, rings)
        _draw_headings(chart.ax, usual, rings)
    for kind, style in _PLACE_STYLES.items():
        of_kind = places[places["kind"] == kind]
        chart.draw_dots(of_kind["lon"], of_kind["lat"], kind, **style)
    return chart.finish("Usual movement")


def _draw_speeds(ax: Any, usual: gpd.GeoDataFrame, rings: np.ndarray) -> None:
    squares = PolyCollection(list(rings), array=usual["speed_m_s"].to_numpy(), **_CELL_STYLE)
    ax.add_collection(squares)
    ax.figure.colorbar(squares, ax=ax, label="usual speed (m/s)", shrink=_COLOUR_BAR_HEIGHT)


def _draw_headings(ax: Any, usual: gpd.GeoDataFrame, rings: np.ndarray) -> None:
    """An arrow in each cell, which is longer the more the tracks agree."""
    direction = np.exp(1j * np.radians(usual["heading"].to_numpy()))
    flow = np.nan_to_num(usual["one_way"].to_numpy() * direction)
    cell_m = np.linalg.norm(rings[:, 1] - rings[:, 0], axis=1)
    arrows = flow * (_LONGEST_ARROW_CELLS * cell_m)
    corners = rings[:, :-1]  # A ring repeats its first corner.
    x, y = corners.mean(axis=1).T
    ax.quiver(x, y, arrows.imag, arrows.real, **_ARROW_STYLE)


class _MetreMap:
    """Axes in metres about the middle of a layer, with true north up, whatever its CRS."""

    def __init__(self, layer: gpd.GeoDataFrame, ax: Any) -> None:
        if ax is None:
            _, ax = plt.subplots(layout="constrained")
        self.ax = ax
        self._ground = Ground(layer.crs)
        self._plane = self._ground.surface.planes(*self._middle(layer))

    def vertices(self, layer: gpd.GeoDataFrame) -> list[np.ndarray]:
        """The vertices of each feature, in the metres of the map."""
        xy, feature = shapely.get_coordinates(layer.geometry.to_numpy(), return_index=True)
        lon, lat = self._ground.lonlat(*xy.T)
        return np.split(self._to_metres(lon, lat), group_offsets(feature)[1:-1])

    def draw_lines(self, layer: gpd.GeoDataFrame, label: str, **style: Any) -> None:
        if len(layer):
            self.ax.add_collection(LineCollection(self.vertices(layer), label=label, **style))

    def draw_dots(self, lon: Any, lat: Any, label: str | None, **style: Any) -> None:
        if len(lon):
            x, y = self._to_metres(lon, lat).T
            self.ax.scatter(x, y, label=label, zorder=_DOT_ZORDER, linewidths=0, **style)

    def finish(self, title: str) -> Any:
        """Add the title, the labels and the legend, and return the axes."""
        self.ax.autoscale_view()
        self.ax.set_aspect("equal", adjustable="datalim")
        self.ax.set(title=title, xlabel="metres east", ylabel="metres north")
        handles, _ = self.ax.get_legend_handles_labels()
        if handles:
            self.ax.legend(**_LEGEND_STYLE)
        return self.ax

    def _middle(self, layer: gpd.GeoDataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The longitude and latitude of the map's origin. A local plane keeps its own."""
        xy = shapely.get_coordinates(layer.geometry.to_numpy())
        if self._ground.local or not len(xy):
            return np.zeros(1), np.zeros(1)
        surface = self._ground.surface
        places = surface.places(*self._ground.lonlat(*xy.T))
        return surface.lonlat(places.mean(axis=0, keepdims=True))

    def _to_metres(self, lon: Any, lat: Any) -> np.ndarray:
        surface = self._ground.surface
        places = surface.places(np.asarray(lon, float), np.asarray(lat, float))
        return surface.to_planes(places, np.array([0, len(places)]), self._plane)
