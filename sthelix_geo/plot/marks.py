"""What the map, the cube and the report all draw, as arrays in the helixes' own CRS."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import ranges
from sthelix_geo.helixset import HelixSet

_MOST_AT_ONCE = 3


@dataclass(frozen=True)
class Window:
    """The box round a set of helixes. ``aspect`` is how much longer a unit of y is on the ground than one of x."""

    west: float
    south: float
    east: float
    north: float
    first_s: float
    last_s: float
    aspect: float

    @classmethod
    def of(cls, helixes: HelixSet, margin: float = 0.05) -> "Window":
        shapes = np.concatenate([shapes_of(layer) for layer in (helixes.spines, helixes.outlines, helixes.prongs)])
        west, south, east, north = shapely.total_bounds(shapes)
        aspect, ground = 1.0, helixes.ground
        if ground.crs.is_geographic:
            aspect = 1 / max(np.cos((south + north) * np.pi / ground.period), 0.1)
        size = max(east - west, (north - south) * aspect, 1 / ground.unit_m)
        # A straight track has no width of its own.
        across = max(margin * size, (size / 3 - (east - west)) / 2)
        up = max(margin * size, (size / 3 - (north - south) * aspect) / 2) / aspect
        first, last = helixes.nodes["t_s"].min(), helixes.nodes["t_s"].max()
        return cls(west - across, south - up, east + across, north + up, first, max(last, first + 1e-3), aspect)

    @property
    def size(self) -> float:
        """The longer side, in units of x."""
        return max(self.east - self.west, (self.north - self.south) * self.aspect)


def shapes_of(layer: pd.DataFrame) -> np.ndarray:
    return np.asarray(layer.geometry.array)


def in_place(helixes: HelixSet, layer: pd.DataFrame) -> np.ndarray:
    """Which rows belong to objects that spread or retreat in place."""
    return layer["id"].isin(helixes.spines["id"][helixes.spines["origin"] == "fixed"]).to_numpy()


def thinned(layer: pd.DataFrame, most: int) -> pd.DataFrame:
    """Evenly spaced rows, the first and last among them: more would only paint over each other."""
    return layer if len(layer) <= most else layer.iloc[np.linspace(0, len(layer) - 1, most).round().astype(int)]


def arcs(prongs: pd.DataFrame) -> np.ndarray:
    """How many degrees each prong covers."""
    return 360 - (prongs["az_from"].to_numpy() - prongs["az_to"].to_numpy()) % 360


def strongest(prongs: pd.DataFrame, most: int, most_each: int = 10**9) -> pd.DataFrame:
    """The prongs that changed the most ground, and only a few for each observation."""
    ground = (prongs["dr_m"] ** 2 / prongs["r_pct"].abs()).to_numpy() * arcs(prongs)
    order = np.argsort(-ground, kind="stable")
    order = order[prongs.iloc[order].groupby(["id", "t_s"]).cumcount().to_numpy() < _MOST_AT_ONCE]
    order = order[prongs["id"].iloc[order].groupby(prongs["id"].to_numpy()[order]).cumcount().to_numpy() < most_each]
    return prongs.iloc[np.sort(order[:most])]


def arrows(helixes: HelixSet, prongs: pd.DataFrame) -> pd.DataFrame:
    """Prongs as arrows from (x0, y0) to (x1, y1): out from the origin to the rim, or in from it.

    A prong has an arrow for each quarter of the compass that it covers, so growth all round shows as such.
    """
    ground, width = helixes.ground, arcs(prongs)
    counts = np.maximum(np.round(width / 90), 1).astype(int)
    rows = prongs.iloc[np.repeat(np.arange(len(prongs)), counts)]
    share = (ranges(0 * counts, counts) + 0.5) / np.repeat(counts, counts)
    heading = rows["az_from"].to_numpy() + share * np.repeat(width, counts)
    change, lon, lat = (rows[name].to_numpy() for name in ("dr_m", "origin_lon", "origin_lat"))
    reach = np.abs(100 * change / rows["r_pct"].to_numpy()) + np.maximum(change, 0)
    near_x = shapely.bounds(shapes_of(rows))[:, 0]
    (x, y), (rim_x, rim_y) = ground.xy(lon, lat), ground.xy(*ground.surface.along(lon, lat, heading, reach))
    x = ground.near(x, near_x)
    rim_x, out = ground.near(rim_x, x), rows["r_pct"].to_numpy() > 0
    ends = np.where(out, [x, y, rim_x, rim_y], [rim_x, rim_y, x + (rim_x - x) / 4, y + (rim_y - y) / 4])
    return pd.DataFrame(rows[["id", "t_s", "r_pct"]]).assign(x0=ends[0], y0=ends[1], x1=ends[2], y1=ends[3])


def arrow_shapes(table: pd.DataFrame, window: Window) -> np.ndarray:
    """The seven corners of each arrow. It is stouter for a greater change."""
    scale = np.array([1, window.aspect])
    tail, tip = table[["x0", "y0"]].to_numpy(), table[["x1", "y1"]].to_numpy()
    step = (tip - tail) * scale
    length = np.maximum(np.hypot(*step.T), 1e-300)[:, None]
    stout = np.clip(np.sqrt(table["r_pct"].abs().to_numpy() / 15), 0.8, 1.4)[:, None]
    head = np.minimum(0.017 * window.size * stout, 0.45 * length)
    along, across = step / length * head / scale, step[:, ::-1] * [1, -1] / length * head / scale
    neck = tip - along
    left = [tail + 0.03 * across, neck + 0.11 * across, neck + 0.4 * across]
    right = [neck - 0.4 * across, neck - 0.11 * across, tail - 0.03 * across]
    return np.stack([*left, tip, *right], axis=1)


def spine_lines(helixes: HelixSet) -> list[np.ndarray]:
    """Each spine as rows of x, y and ``t_s``."""
    nodes = helixes.nodes
    vertices = np.column_stack([shapely.get_coordinates(shapes_of(nodes)), nodes["t_s"]])
    return np.split(vertices, np.flatnonzero(np.diff(pd.factorize(nodes["id"])[0])) + 1)
