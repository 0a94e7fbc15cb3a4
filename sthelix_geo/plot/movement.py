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
from sthelix_geo.options.movement import ALERT_KINDS

# Okabe and Ito's colours, which stay apart for the colour-blind.
_ALERTS = (RED, BLUE, GREEN, PINK, AMBER, SKY, "#000000", OLIVE)
_SEGMENTS = {"left": BLUE, "right": AMBER, "circle": PINK}
_QUIET = SILVER


def plot_patterns(segments: gpd.GeoDataFrame, joins: gpd.GeoDataFrame | None = None, ax: Any = None) -> Any:
    chart = _Chart(segments, ax)
    chart.lines(segments[segments["kind"] == "straight"], "straight", color=_QUIET, linewidth=0.9)
    for kind, colour in _SEGMENTS.items():
        chart.lines(segments[segments["kind"] == kind], kind, color=colour, linewidth=2)
    stops = segments[segments["kind"] == "stop"]
    chart.dots(stops["stop_lon"], stops["stop_lat"], "stop", color=RED, s=30)
    if joins is not None:
        chart.lines(joins, "join", color="black", linewidth=1, linestyle=":")
    return chart.finish("Movement patterns")


def plot_scores(tracks: gpd.GeoDataFrame, alerts: gpd.GeoDataFrame, ax: Any = None) -> Any:
    chart = _Chart(tracks, ax)
    chart.lines(tracks, "track", color=_QUIET, linewidth=0.7)
    for kind, colour in zip(ALERT_KINDS, _ALERTS, strict=True):
        # Markers too, since an alert for lingering or for a door has next to no length.
        mine = alerts[alerts["kind"] == kind]
        chart.lines(mine, kind.replace("_", " "), color=colour, linewidth=2.2)
        chart.dots(mine["lon"], mine["lat"], None, color=colour, s=22)
    return chart.finish("Alerts")


def plot_scene(usual: gpd.GeoDataFrame, places: gpd.GeoDataFrame, ax: Any = None) -> Any:
    chart = _Chart(usual, ax)
    if len(usual):
        rings = np.array(chart.paths(usual))
        squares = PolyCollection(list(rings), array=usual["speed_m_s"].to_numpy(), cmap="YlGnBu", alpha=0.75)
        chart.ax.figure.colorbar(chart.ax.add_collection(squares), ax=chart.ax, label="usual speed (m/s)", shrink=0.7)
        flow = np.nan_to_num(usual["one_way"].to_numpy() * np.exp(1j * np.radians(usual["heading"].to_numpy())))
        flow *= 0.8 * np.linalg.norm(rings[:, 1] - rings[:, 0], axis=1)
        arrows: Any = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle", "width": 0.003}
        chart.ax.quiver(*rings[:, :4].mean(axis=1).T, flow.imag, flow.real, **arrows)
    for kind, colour, marker in (("entry", GREEN, "^"), ("exit", PINK, "v"), ("stop", RED, "o")):
        mine = places[places["kind"] == kind]
        chart.dots(mine["lon"], mine["lat"], kind, color=colour, marker=marker, s=16)
    return chart.finish("Usual movement")


class _Chart:
    """Axes in metres about the middle of a layer, with true north up, whatever its CRS."""

    def __init__(self, layer: gpd.GeoDataFrame, ax: Any) -> None:
        self.ax = plt.subplots(layout="constrained")[1] if ax is None else ax
        self.ground = Ground(layer.crs)
        surface, xy = self.ground.surface, shapely.get_coordinates(layer.geometry.to_numpy())
        centre = np.zeros(1), np.zeros(1)
        if len(xy) and not self.ground.local:
            centre = surface.lonlat(surface.places(*self.ground.lonlat(*xy.T)).mean(axis=0, keepdims=True))
        self.plane = surface.planes(*centre)

    def metres(self, lon: Any, lat: Any) -> np.ndarray:
        places = self.ground.surface.places(np.asarray(lon, float), np.asarray(lat, float))
        return self.ground.surface.to_planes(places, np.array([0, len(places)]), self.plane)

    def paths(self, layer: gpd.GeoDataFrame) -> list[np.ndarray]:
        xy, row = shapely.get_coordinates(layer.geometry.to_numpy(), return_index=True)
        return np.split(self.metres(*self.ground.lonlat(*xy.T)), group_offsets(row)[1:-1])

    def lines(self, layer: gpd.GeoDataFrame, label: str, **style: Any) -> None:
        if len(layer):
            self.ax.add_collection(LineCollection(self.paths(layer), label=label, **style))

    def dots(self, lon: Any, lat: Any, label: str | None, **style: Any) -> None:
        if len(lon):
            self.ax.scatter(*self.metres(lon, lat).T, label=label, zorder=3, linewidths=0, **style)

    def finish(self, title: str) -> Any:
        self.ax.autoscale_view()
        self.ax.set_aspect("equal", adjustable="datalim")
        self.ax.set(title=title, xlabel="metres east", ylabel="metres north")
        if self.ax.get_legend_handles_labels()[0]:
            self.ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, fontsize="small", frameon=False)
        return self.ax
