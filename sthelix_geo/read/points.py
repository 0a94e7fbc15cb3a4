"""Point tracks: checked, in order, and one fix for each object and time."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError, counted, listed, warn
from sthelix_geo.ground import Ground
from sthelix_geo.options.inputs import TableOptions
from sthelix_geo.ragged import group_offsets, owners, take_groups
from sthelix_geo.read.cells import to_ids
from sthelix_geo.read.fields import constant_attributes, row_times
from sthelix_geo.read.tables import Table, read_table
from sthelix_geo.times import MISSING

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|identifier|name|track|trip|traj|trajectory|mmsi|sid)$)|[a-z](Id|ID)$")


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
    codes, ids, id_field = _track_ids(table, options)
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
    return _merged(fixes, moments, table.name, told_apart=bool(id_field or options.single))


def id_candidates(fields: pd.DataFrame) -> list[str]:
    """The fields that are named as ids and cut the rows into several tracks. Those that cut alike count once."""
    found: dict[bytes, str] = {}
    for name in fields:
        if _ID_NAME.search(name):
            codes = pd.factorize(to_ids(fields[name])[0])[0]
            if 1 < codes.max(initial=0) + 1 <= len(codes) / 2:
                found.setdefault(codes.tobytes(), name)
    return list(found.values())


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


def _track_ids(table: Table, options: TableOptions) -> tuple[np.ndarray, np.ndarray, str | None]:
    """Each row's place among the ids, those ids, and their field."""
    fields, name = table.fields, None
    if options.id_field and len(fields):
        name = table.field(options.id_field, "id_field")
    elif not options.single and "track_fid" in fields:  # GPX: each track of each file
        tracks = fields["track_fid"]
        if len(table.files) > 1:
            tracks = (
                pd.Series([file.stem for file in table.files], dtype=object).to_numpy()[table.file]
                + "/"
                + tracks.astype(str).astype(object)
            )
        return *to_ids(tracks), "track_fid"
    elif not options.single:
        names = id_candidates(fields)
        if len(names) > 1:
            raise InputError(
                f"{table.name} has several fields that could name the track: {listed(names)}. Give `id_field`, or `single`.",
                asks=("id_field", sorted(names, key=lambda name: -fields[name].nunique())),
            )
        if names:
            name = names[0]
            warn(f"{table.name}: the field {name} tells the tracks apart. `id_field` or `single` would change that.")
    if name is None:
        return np.zeros(len(fields), np.int64), np.ones(1, np.int64), None
    return *to_ids(fields[name]), name


def _merged(fixes: Fixes, moments: np.ndarray, name: str, told_apart: bool) -> Fixes:
    """The fixes of one track at one time become one, at their mean position."""
    ground, repeated = fixes.ground, np.flatnonzero(np.diff(moments) > 1)
    rows, groups = take_groups(moments, repeated)
    places = ground.surface.places(fixes.lon[rows], fixes.lat[rows])
    differ = (np.maximum.reduceat(places, groups[:-1]) > np.minimum.reduceat(places, groups[:-1])).any(axis=1)
    if not told_apart and differ.sum() > max(1, 0.1 * (len(moments) - 1)):
        raise InputError(
            f"{name} has points in different places at the same time, so it holds several tracks. Give `id_field`, or "
            "`single` to merge them."
        )
    warn(
        f"{name}: merged {len(rows):,} fixes of the same track and time into {counted(len(repeated), 'fix', 'fixes')}."
    )
    keep = np.zeros(len(fixes.time), bool)
    keep[moments[:-1]] = True
    merged, moved = fixes.where(keep), repeated[differ]
    mean = np.add.reduceat(places, groups[:-1])[differ] / np.diff(groups)[differ, None]
    merged.lon[moved], merged.lat[moved] = ground.surface.lonlat(mean)
    x, merged.y[moved] = ground.xy(merged.lon[moved], merged.lat[moved])
    merged.x[moved] = ground.near(x, merged.x[moved])
    return replace(merged, repeats=np.diff(moments))
