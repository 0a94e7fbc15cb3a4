"""What is usual in a scene, as layers to map: square cells, and the places where things happen."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from sthelix_geo.ground import Ground
from sthelix_geo.ground.spacetime import layer
from sthelix_geo.ground.surface import azimuth
from sthelix_geo.movement import bends
from sthelix_geo.movement.corridor import LAT, LON, TIME
from sthelix_geo.movement.engine import Cut
from sthelix_geo.movement.layers import ratio, typed, words
from sthelix_geo.movement.samples import hours

_PERIOD_H = 3
_MOST_ACROSS = 100
_COUNTS = {"n_stops": ["stop"], "n_turns": ["left", "right"], "n_circles": ["circle"]}
_COUNTS |= {"n_entries": ["entry"], "n_exits": ["exit"]}


def happenings(found: Cut, timezone: str | None) -> pd.DataFrame:
    """Where and when each track entered, left, stopped, turned or circled."""
    segments = found.segments[found.segments[:, bends.KIND] != bends.STRAIGHT]
    middle = (segments[:, bends.FIRST] + segments[:, bends.LAST] + 1).astype(int) // 2
    rows = found.vertices[np.concatenate([found.offsets[:-1], middle, found.offsets[1:] - 1])]
    every, kinds = np.arange(len(found.offsets) - 1), len(bends.KINDS)
    kind = np.concatenate([np.full(len(every), kinds), segments[:, bends.KIND], np.full(len(every), kinds + 1)])
    columns = {"track": np.concatenate([every, segments[:, bends.TRACK].astype(int), every])}
    columns |= {"kind": words([*bends.KINDS, "entry", "exit"], kind), "hour": hours(rows[:, TIME], timezone)}
    return pd.DataFrame(columns | {"lon": rows[:, LON], "lat": rows[:, LAT]}).sort_values("track", kind="stable")


def as_points(table: pd.DataFrame, ground: Ground) -> gpd.GeoDataFrame:
    points = shapely.points(*ground.xy(table["lon"].to_numpy(), table["lat"].to_numpy()))
    return typed(layer({name: table[name].array for name in table}, points, ground), "Point")


def cells(
    samples: pd.DataFrame, places: pd.DataFrame, ground: Ground, corridor: float, *, hourly: bool
) -> gpd.GeoDataFrame:
    """A square for each place that tracks passed or, if ``hourly``, for each place and period of the day."""
    surface, rows = ground.surface, pd.concat([samples, places], ignore_index=True)
    spots = surface.places(rows["lon"].to_numpy(), rows["lat"].to_numpy())
    plane = surface.planes(*surface.lonlat(spots.sum(axis=0, keepdims=True) / max(len(spots), 1)))
    flat = surface.to_planes(spots, np.array([0, len(spots)]), plane)
    size = max(2 * corridor, 2 * np.abs(flat).max(initial=0) / _MOST_ACROSS)
    rows["column"], rows["row"] = np.floor(flat / size).T
    rows["hour_from"] = (rows["hour"] // _PERIOD_H * _PERIOD_H * hourly).astype(int)
    rows["north"], rows["east"] = np.cos(np.radians(rows["heading"])), np.sin(np.radians(rows["heading"]))
    rows = rows.assign(**{name: rows["kind"].isin(kinds) for name, kinds in _COUNTS.items()})
    table = rows.groupby(["hour_from", "row", "column"], as_index=False).agg(
        n_tracks=("track", "nunique"),
        speed_m_s=("speed_m_s", "median"),
        seen=("north", "count"),
        **{name: (name, "sum") for name in ("north", "east", *_COUNTS)},
    )
    flow = table["north"].to_numpy() + 1j * table["east"].to_numpy()
    columns = {"hour_from": table["hour_from"], "hour_to": table["hour_from"] + _PERIOD_H} if hourly else {}
    columns |= {"n_tracks": table["n_tracks"], "speed_m_s": table["speed_m_s"]}
    columns["heading"] = np.where(np.abs(flow) > 1e-9, azimuth(np.angle(flow, deg=True)), np.nan)
    columns["one_way"] = ratio(np.abs(flow), table["seen"].to_numpy())
    corners = (table[["column", "row"]].to_numpy()[:, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])) * size
    x, y = ground.xy(*surface.from_planes(corners.reshape(-1, 2), np.array([0, 4 * len(table)]), plane))
    rings = np.column_stack([ground.unbroken(x, np.arange(0, len(x) + 1, 4)), y]).reshape(-1, 4, 2)
    squares = layer(columns | {name: table[name] for name in _COUNTS}, shapely.polygons(rings), ground)
    # In a scene that spans the globe, the far side of the plane folds some squares over.
    return typed(squares[squares.is_valid].reset_index(drop=True), "Polygon")
