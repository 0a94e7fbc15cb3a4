"""What is usual in a scene, as square cells to map. Scoring does not use them."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo.ground import Ground, Surface
from sthelix_geo.ground.surface import azimuth
from sthelix_geo.movement.canvas import ratio
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.movement import USUAL, USUAL_BY_HOUR

_PERIOD_H = 3  # shorter periods would leave few tracks in a cell
_MIN_CELL_CORRIDORS = 2  # samples are a corridor apart, so a track that crosses such a cell leaves one in it
_MAX_CELLS_ACROSS = 100  # keeps the layer small, however wide the scene is
_MIN_FLOW = 1e-9  # where headings cancel, a sum this small is rounding
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_COUNTED_KINDS = {
    "n_stops": ["stop"],
    "n_turns": ["left", "right"],
    "n_circles": ["circle"],
    "n_entries": ["entry"],
    "n_exits": ["exit"],
}


class _CellGrid(NamedTuple):
    """Squares on the equal-area plane about the middle of a scene."""

    plane: np.ndarray
    cell_m: float


def cell_layer(
    samples: pd.DataFrame, places: pd.DataFrame, ground: Ground, corridor: float, *, by_hour: bool
) -> gpd.GeoDataFrame:
    """The layer ``usual``, or ``usual_by_hour``: a square for each cell that tracks passed."""
    sample_fields = samples[["track", "hour", "lon", "lat", "speed_m_s", "heading"]]
    place_fields = places[["track", "hour", "lon", "lat", "kind"]]
    points = pd.concat([sample_fields, place_fields], ignore_index=True)
    grid, cell_numbers = _lay_grid(points, ground.surface, corridor)
    points["column"], points["row"] = cell_numbers.T
    points["hour_from"] = (points["hour"] // _PERIOD_H * _PERIOD_H).astype(int) if by_hour else 0
    cells = _sum_by_cell(points)

    flow = cells["north"].to_numpy() + 1j * cells["east"].to_numpy()
    columns = {
        "n_tracks": cells["n_tracks"],
        "speed_m_s": cells["speed_m_s"],
        "heading": np.where(np.abs(flow) > _MIN_FLOW, azimuth(np.angle(flow, deg=True)), np.nan),
        "one_way": ratio(np.abs(flow), cells["n_headings"].to_numpy()),
        **{name: cells[name] for name in _COUNTED_KINDS},
    }
    if by_hour:
        columns["hour_from"] = cells["hour_from"]
        columns["hour_to"] = cells["hour_from"] + _PERIOD_H
    squares = _squares(cells[["column", "row"]].to_numpy(), grid, ground)
    layer = make_layer(USUAL_BY_HOUR if by_hour else USUAL, columns, squares, ground.crs)
    # In a scene that spans the globe, the far side of the plane folds some squares over.
    return layer[layer.is_valid].reset_index(drop=True)


def _lay_grid(points: pd.DataFrame, surface: Surface, corridor: float) -> tuple[_CellGrid, np.ndarray]:
    """A grid over the points, and the column and row of each."""
    places = surface.places(points["lon"].to_numpy(), points["lat"].to_numpy())
    middle = places.sum(axis=0, keepdims=True) / max(len(places), 1)
    plane = surface.planes(*surface.lonlat(middle))
    xy = surface.to_planes(places, np.array([0, len(places)]), plane)
    width_m = 2 * np.abs(xy).max(initial=0)
    cell_m = max(_MIN_CELL_CORRIDORS * corridor, width_m / _MAX_CELLS_ACROSS)
    return _CellGrid(plane, cell_m), np.floor(xy / cell_m)


def _sum_by_cell(points: pd.DataFrame) -> pd.DataFrame:
    heading = np.radians(points["heading"])
    is_counted = {name: points["kind"].isin(kinds) for name, kinds in _COUNTED_KINDS.items()}
    points = points.assign(north=np.cos(heading), east=np.sin(heading), **is_counted)
    return points.groupby(["hour_from", "row", "column"], as_index=False).agg(
        n_tracks=("track", "nunique"),
        speed_m_s=("speed_m_s", "median"),
        n_headings=("north", "count"),
        north=("north", "sum"),
        east=("east", "sum"),
        **{name: (name, "sum") for name in _COUNTED_KINDS},
    )


def _squares(cell_numbers: np.ndarray, grid: _CellGrid, ground: Ground) -> np.ndarray:
    """The polygon of each column and row, in the ground's CRS."""
    corners = ((cell_numbers[:, None] + _UNIT_SQUARE) * grid.cell_m).reshape(-1, 2)
    lon, lat = ground.surface.from_planes(corners, np.array([0, len(corners)]), grid.plane)
    x, y = ground.xy(lon, lat)
    ring_offsets = np.arange(0, len(corners) + 1, len(_UNIT_SQUARE))
    x = ground.unbroken(x, ring_offsets)
    rings = np.column_stack([x, y]).reshape(-1, *_UNIT_SQUARE.shape)
    return shapely.polygons(rings)
