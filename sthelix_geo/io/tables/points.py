"""Point tracks: checked, in order, and with one fix for each object and time."""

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
from sthelix_geo.io.tables.cells import NO_ID
from sthelix_geo.io.tables.fields import constant_attributes
from sthelix_geo.io.tables.table import POINT_DIMENSION, Table, read_table
from sthelix_geo.io.tables.timefields import row_times
from sthelix_geo.io.tables.trackids import several_tracks_error, track_ids
from sthelix_geo.options.inputs import TableOptions

# A logger may now and then give two places for one time. If more of the times have that, there are several tracks.
_MAX_SCATTERED_SHARE = 0.1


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
    """The fields that never change within a track, with a row for each track."""
    files: tuple[Path, ...] = ()
    repeats: np.ndarray | None = None
    """How many rows each fix stands for, if any were merged."""

    def where(self, keep: np.ndarray) -> "Fixes":
        """Some of the fixes. A track with none left is gone."""
        track_of_fix = owners(self.offsets)[keep]
        offsets = group_offsets(track_of_fix)
        tracks = track_of_fix[offsets[:-1]]
        return replace(
            self,
            ids=self.ids[tracks],
            offsets=offsets,
            time=self.time[keep],
            x=self.x[keep],
            y=self.y[keep],
            lon=self.lon[keep],
            lat=self.lat[keep],
            attributes=self.attributes.iloc[tracks].reset_index(drop=True),
            repeats=None if self.repeats is None else self.repeats[keep],
        )


def read_points(source: Any, options: TableOptions) -> Fixes:
    """Read a source of points, or a `Table` that was read from one."""
    table = source if isinstance(source, Table) else read_table(source, options)
    x, y = _coordinates(table)
    ids, id_field = track_ids(table, options)
    time, time_fields = row_times(table, options, ids.codes)
    problems = {
        "no position": ~np.isfinite(x + y),
        "no time": time == MISSING,
        "no id": ids.codes == NO_ID,
    }
    rows = _by_track_and_time(table.usable_rows(problems), ids.codes, time)
    tracks = ids.codes[rows]
    time = time[rows]
    x, y = x[rows], y[rows]

    offsets = group_offsets(tracks)
    other_fields = table.fields.drop(columns=[*time_fields, id_field], errors="ignore")
    attributes = constant_attributes(other_fields, rows, offsets, table.dated)
    lon, lat = table.ground.lonlat(x, y)
    fixes = Fixes(
        ids=ids.labels[tracks[offsets[:-1]]],
        offsets=offsets,
        time=time,
        x=x,
        y=y,
        lon=lon,
        lat=lat,
        ground=table.ground,
        attributes=attributes,
        files=tuple(table.files),
    )

    instant_offsets = group_offsets(tracks, time)
    if len(instant_offsets) - 1 == len(rows):
        return fixes
    merged, scattered = _merge_simultaneous(fixes, instant_offsets)
    is_one_track_by_default = not (id_field or options.single)
    if is_one_track_by_default and scattered > max(1, _MAX_SCATTERED_SHARE * len(merged.time)):
        raise several_tracks_error(table, rows, time)
    _warn_of_merging(table.name, np.diff(instant_offsets))
    return merged


def _coordinates(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each row's x and y, which are NaN unless its geometry is one point."""
    if table.xy is not None:
        return table.xy[:, 0], table.xy[:, 1]
    geometry = np.asarray(table.geometry, object)
    vertex_counts = shapely.get_num_coordinates(geometry)
    is_one_point = (shapely.get_dimensions(geometry) == POINT_DIMENSION) & (vertex_counts == 1)
    if not is_one_point.any() and vertex_counts.any():
        kind = geometry[np.argmax(vertex_counts)].geom_type
        raise InputError(f"{table.name} holds {kind} features, and a track needs one point with a time for each fix.")
    xy = np.full((len(geometry), 2), np.nan)
    xy[is_one_point] = shapely.get_coordinates(geometry[is_one_point])
    return xy[:, 0], xy[:, 1]


def _by_track_and_time(rows: np.ndarray, tracks: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The rows in order. Most files have them so already, and checking is cheaper than sorting."""
    track_steps = np.diff(tracks[rows])
    goes_back_in_time = (track_steps == 0) & (np.diff(time[rows]) < 0)
    if (track_steps < 0).any() or goes_back_in_time.any():
        return rows[np.lexsort((time[rows], tracks[rows]))]
    return rows


def _merge_simultaneous(fixes: Fixes, instant_offsets: np.ndarray) -> tuple[Fixes, int]:
    """Make one fix, at their mean position, of those of one track at one time. Also count the groups that lay apart.

    ``instant_offsets`` groups the fixes by track and time.
    """
    ground = fixes.ground
    repeats = np.diff(instant_offsets)
    is_first = np.zeros(len(fixes.time), bool)
    is_first[instant_offsets[:-1]] = True
    merged = replace(fixes.where(is_first), repeats=repeats)

    repeated = np.flatnonzero(repeats > 1)
    rows, offsets = take_groups(instant_offsets, repeated)
    starts = offsets[:-1]
    places = ground.surface.places(fixes.lon[rows], fixes.lat[rows])
    lie_apart = (np.maximum.reduceat(places, starts) > np.minimum.reduceat(places, starts)).any(axis=1)

    # Fixes that agree keep their coordinates to the last bit.
    moved = repeated[lie_apart]
    mean_places = np.add.reduceat(places, starts)[lie_apart] / repeats[moved, None]
    merged.lon[moved], merged.lat[moved] = ground.surface.lonlat(mean_places)
    x, y = ground.xy(merged.lon[moved], merged.lat[moved])
    merged.x[moved] = ground.near(x, merged.x[moved])
    merged.y[moved] = y
    return merged, len(moved)


def _warn_of_merging(name: str, repeats: np.ndarray) -> None:
    group_sizes = repeats[repeats > 1]
    into = counted(len(group_sizes), "fix", "fixes")
    warn(f"{name}: merged {group_sizes.sum():,} fixes of the same track and time into {into}.")
