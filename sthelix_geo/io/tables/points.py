"""Point tracks: checked, in order, and one fix for each object and time."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import group_offsets, owners, take_groups
from sthelix_geo._core.times import MISSING
from sthelix_geo.errors import InputError, counted, warn
from sthelix_geo.ground import Ground
from sthelix_geo.io.tables.fields import constant_attributes, row_times
from sthelix_geo.io.tables.table import Table, read_table
from sthelix_geo.io.tables.trackids import several_tracks, track_ids
from sthelix_geo.options.inputs import TableOptions


@dataclass(frozen=True)
class Fixes:
    """Track ``i`` is called ``ids[i]``, and has the fixes from ``offsets[i]`` to ``offsets[i + 1]`` in time order."""

    ids: np.ndarray
    offsets: np.ndarray
    time: np.ndarray
    x: np.ndarray
    y: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    ground: Ground
    attributes: pd.DataFrame
    files: tuple[Path, ...] = ()
    repeats: np.ndarray | None = None
    """How many rows each fix stands for, if any were merged."""

    def where(self, keep: np.ndarray) -> "Fixes":
        """Some of the fixes. A track with none left is gone."""
        owner = owners(self.offsets)[keep]
        offsets = group_offsets(owner)
        tracks = owner[offsets[:-1]]
        columns = {name: getattr(self, name)[keep] for name in ("time", "x", "y", "lon", "lat")}
        repeats = None if self.repeats is None else self.repeats[keep]
        attributes = self.attributes.iloc[tracks].reset_index(drop=True)
        return replace(self, ids=self.ids[tracks], offsets=offsets, attributes=attributes, repeats=repeats, **columns)


def read_points(source: Any, options: TableOptions) -> Fixes:
    """Read a source of points, or a `Table` that was read from one."""
    table = source if isinstance(source, Table) else read_table(source, options)
    x, y = _coordinates(table)
    codes, ids, id_field = track_ids(table, options)
    time, used = row_times(table, options, codes)
    problems = {"no position": ~np.isfinite(x + y), "no time": time == MISSING, "no id": codes < 0}
    rows = np.flatnonzero(table.leave_out(problems))
    later = np.diff(codes[rows])
    if (later < 0).any() or ((later == 0) & (np.diff(time[rows]) < 0)).any():
        rows = rows[np.lexsort((time[rows], codes[rows]))]
    codes, time, x, y = codes[rows], time[rows], x[rows], y[rows]
    offsets, moments = group_offsets(codes), group_offsets(codes, time)
    fields = table.fields.drop(columns=[*used, id_field], errors="ignore")
    attributes = constant_attributes(fields, rows, offsets, table.dated)
    lon, lat = table.ground.lonlat(x, y)
    fixes = Fixes(ids[codes[offsets[:-1]]], offsets, time, x, y, lon, lat, table.ground, attributes, tuple(table.files))
    if len(moments) - 1 == len(rows):
        return fixes
    merged, scattered = _merged(fixes, moments)
    if not (id_field or options.single) and scattered > max(1, 0.1 * len(merged.time)):
        raise several_tracks(table, rows, time)
    repeats = np.diff(moments)[np.diff(moments) > 1]
    into = counted(len(repeats), "fix", "fixes")
    warn(f"{table.name}: merged {repeats.sum():,} fixes of the same track and time into {into}.")
    return merged


def _coordinates(table: Table) -> tuple[np.ndarray, np.ndarray]:
    if table.xy is not None:
        return table.xy[:, 0], table.xy[:, 1]
    geometry = np.asarray(table.geometry, object)
    single = (shapely.get_dimensions(geometry) == 0) & (shapely.get_num_coordinates(geometry) == 1)
    if not single.any() and shapely.get_num_coordinates(geometry).any():
        kind = geometry[np.argmax(shapely.get_num_coordinates(geometry))].geom_type
        raise InputError(f"{table.name} holds {kind} features, and a track needs one point with a time for each fix.")
    xy = np.full((len(geometry), 2), np.nan)
    xy[single] = shapely.get_coordinates(geometry[single])
    return xy[:, 0], xy[:, 1]


def _merged(fixes: Fixes, moments: np.ndarray) -> tuple[Fixes, int]:
    """The fixes of one track at one time as one, at their mean position; and how many of those lay apart."""
    ground, repeated = fixes.ground, np.flatnonzero(np.diff(moments) > 1)
    rows, groups = take_groups(moments, repeated)
    places = ground.surface.places(fixes.lon[rows], fixes.lat[rows])
    differ = (np.maximum.reduceat(places, groups[:-1]) > np.minimum.reduceat(places, groups[:-1])).any(axis=1)
    keep = np.zeros(len(fixes.time), bool)
    keep[moments[:-1]] = True
    merged, moved = fixes.where(keep), repeated[differ]
    mean = np.add.reduceat(places, groups[:-1])[differ] / np.diff(groups)[differ, None]
    merged.lon[moved], merged.lat[moved] = ground.surface.lonlat(mean)
    x, merged.y[moved] = ground.xy(merged.lon[moved], merged.lat[moved])
    merged.x[moved] = ground.near(x, merged.x[moved])
    return replace(merged, repeats=np.diff(moments)), len(moved)
