"""Vertices and segments as GIS layers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import offsets_of, owners, ranges
from sthelix_geo._core.times import to_stamps
from sthelix_geo.ground import Ground, spacetime
from sthelix_geo.ground.surface import azimuth
from sthelix_geo.movement import bends
from sthelix_geo.movement.bends import ANGLE, FIRST, FIRST_SHARE, GAP, KIND, LAST, LAST_SHARE, TRACK
from sthelix_geo.movement.corridor import CENTRE_EAST, CENTRE_NORTH, LAT, LON, TIME, X, Y
from sthelix_geo.movement.engine import Cut, laps
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.unrolled import Tracks
from sthelix_geo.options.inputs import OutputOptions

if TYPE_CHECKING:
    from sthelix_geo.io.tables.points import Fixes

_CLOSED_DEG = 45


@dataclass(frozen=True)
class Canvas:
    """The CRS of a result, and how its time becomes Z."""

    ground: Ground
    epoch_us: int
    z_per_s: float

    @classmethod
    def of(cls, fixes: "Fixes", options: OutputOptions) -> "Canvas":
        first, last = (int(fixes.time.min()), int(fixes.time.max())) if len(fixes.time) else (0, 0)
        z_per_s = options.z_scale or spacetime.default_z_per_s(fixes.ground, fixes.lon, fixes.lat, (last - first) / 1e6)
        return cls(fixes.ground.for_output(options.crs), first, z_per_s)

    def seconds(self, time: np.ndarray) -> np.ndarray:
        return (time - self.epoch_us) / 1e6

    def lines(self, columns: dict[str, Any], rows: np.ndarray, offsets: np.ndarray) -> gpd.GeoDataFrame:
        """A line through each group of ``rows``, which begin with TIME, LON and LAT."""
        x, y = self.ground.xy(rows[:, LON], rows[:, LAT])
        lines = spacetime.lines(self.ground, x, y, self.seconds(rows[:, TIME]) * self.z_per_s, offsets)
        return typed(spacetime.layer(columns, lines, self.ground), "LineString Z")

    def points(self, columns: dict[str, Any], rows: np.ndarray) -> gpd.GeoDataFrame:
        x, y = self.ground.xy(rows[:, LON], rows[:, LAT])
        points = spacetime.points(x, y, self.seconds(rows[:, TIME]) * self.z_per_s)
        return typed(spacetime.layer(columns, points, self.ground), "Point Z")


def typed(layer: gpd.GeoDataFrame, geometry_type: str) -> gpd.GeoDataFrame:
    """Say what geometry a layer holds, which it cannot show when it is empty."""
    layer.attrs["geometry_type"] = geometry_type
    return layer


def stamps(time: np.ndarray) -> pd.DatetimeIndex:
    return to_stamps(np.round(time).astype(np.int64))


def words(choices: Any, codes: np.ndarray) -> Any:
    """A column of text, which is null where the code is −1."""
    return pd.Series([*choices, "", None]).array.take(codes.astype(int))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def lengths(rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The length of each line of unrolled rows."""
    steps = np.hypot(np.diff(rows[:, X], prepend=0), np.diff(rows[:, Y], prepend=0))
    steps[offsets[:-1]] = 0
    return np.bincount(owners(offsets), steps, len(offsets) - 1).astype(float)


def span_columns(rows: np.ndarray, offsets: np.ndarray, canvas: Canvas) -> dict[str, Any]:
    start, end = rows[offsets[:-1], TIME], rows[offsets[1:] - 1, TIME]
    return {
        "t_start": stamps(start),
        "t_end": stamps(end),
        "t_s": canvas.seconds(start),
        "duration_s": (end - start) / 1e6,
    }


def track_layer(ids: Any, tracks: Tracks, found: Cut, gait: np.ndarray, canvas: Canvas) -> gpd.GeoDataFrame:
    columns = {"id": ids, **span_columns(found.vertices, found.offsets, canvas), "n_fixes": np.diff(tracks.offsets)}
    columns["length_m"] = lengths(found.vertices, found.offsets)
    columns["speed_m_s"] = ratio(columns["length_m"], columns["duration_s"])
    track, kind = found.segments[:, TRACK].astype(int), found.segments[:, KIND]
    for name, kinds in (
        ("n_turns", [bends.LEFT, bends.RIGHT]),
        ("n_circles", [bends.CIRCLE]),
        ("n_stops", [bends.STOP]),
    ):
        columns[name] = np.bincount(track[np.isin(kind, kinds)], minlength=len(tracks))
    columns |= {"sway_hz": gait[:, 0], "sway_m": gait[:, 1], "step_m": gait[:, 2]}
    return canvas.lines(columns, found.vertices, found.offsets)


def segment_layer(ids: Any, found: Cut, scale: Scale, canvas: Canvas) -> gpd.GeoDataFrame:
    segments, surface = found.segments, canvas.ground.surface
    rows, offsets = _paths(found.vertices, segments, canvas)
    kind = segments[:, KIND]
    columns = {"id": ids[segments[:, TRACK].astype(int)], **span_columns(rows, offsets, canvas)}
    columns["kind"] = words(bends.KINDS, kind)
    columns["angle_deg"] = np.where(kind == bends.STOP, np.nan, np.degrees(segments[:, ANGLE]))
    columns["length_m"] = lengths(rows, offsets)
    columns["speed_m_s"] = ratio(columns["length_m"], columns["duration_s"])
    start, end = rows[offsets[:-1]], rows[offsets[1:] - 1]
    heading, _, apart = surface.between(start[:, LON], start[:, LAT], end[:, LON], end[:, LAT])
    columns["heading"] = np.where((kind < bends.CIRCLE) & (apart > 0), heading, np.nan)
    columns |= _shape_columns(segments, scale)
    last = found.vertices[segments[:, LAST].astype(int)]
    way = last[:, CENTRE_NORTH] + 1j * last[:, CENTRE_EAST]
    centre = surface.along(last[:, LON], last[:, LAT], np.angle(way, deg=True), np.abs(way))
    columns["stop_lon"], columns["stop_lat"] = np.where(kind == bends.STOP, centre, np.nan)
    return canvas.lines(columns, rows, offsets)


def circle_layer(ids: Any, found: Cut, scale: Scale, canvas: Canvas) -> gpd.GeoDataFrame:
    """Circle segments and laps, in order of their ends, so that an inner one comes before the one round it."""
    single = found.segments[found.segments[:, KIND] == bends.CIRCLE]
    circles = np.concatenate([single, laps(found)])
    order = np.argsort(circles[:, LAST], kind="stable")
    circles = circles[order]
    rows, offsets = _paths(found.vertices, circles, canvas)
    columns = {"id": ids[circles[:, TRACK].astype(int)], **span_columns(rows, offsets, canvas)}
    columns |= {"angle_deg": np.degrees(circles[:, ANGLE]), "length_m": lengths(rows, offsets)}
    return canvas.lines(columns | _shape_columns(circles, scale) | {"lap": order >= len(single)}, rows, offsets)


def fix_layer(ids: Any, tracks: Tracks, found: Cut, canvas: Canvas) -> gpd.GeoDataFrame:
    """Heading and speed are those of the step that arrives; a track's first fix takes the one that leaves."""
    track, row, time = tracks.owners(), np.arange(len(tracks.rows)), tracks.rows[:, TIME]
    to = np.minimum(np.maximum(row, tracks.offsets[track] + 1), tracks.offsets[track + 1] - 1)
    since = np.maximum(to - 1, tracks.offsets[track])
    step = tracks.to_true(row, tracks.points(to) - tracks.points(since))
    corners = Tracks(found.vertices, found.offsets)
    corner = corners.row_at(track, time)
    leg = corners.points(np.minimum(corner + 1, found.offsets[track + 1] - 1)) - corners.points(corner)
    beside = ((tracks.points(row) - corners.points(corner)) * np.exp(-1j * np.angle(leg))).imag
    segments = found.segments
    starts = _places(found.vertices, segments[:, FIRST], segments[:, FIRST_SHARE], canvas)
    kind = segments[Tracks(starts, offsets_of(np.bincount(segments[:, TRACK].astype(int)))).row_at(track, time), KIND]
    columns = {
        "id": ids[track],
        "time": stamps(time),
        "t_s": canvas.seconds(time),
        "kind": words(bends.KINDS, kind),
        "heading": np.where(step != 0, azimuth(np.angle(step, deg=True)), np.nan),
        "speed_m_s": ratio(np.abs(step), (time[to] - time[since]) / 1e6),
        "offset_m": np.where(kind == bends.STOP, np.nan, beside),
    }
    return canvas.points(columns, tracks.rows)


def _shape_columns(segments: np.ndarray, scale: Scale) -> dict[str, Any]:
    same_way = np.abs(np.abs(np.degrees(segments[:, ANGLE])) - 360) <= _CLOSED_DEG
    shape = np.select([segments[:, KIND] != bends.CIRCLE, segments[:, GAP] > scale.corridor, same_way], [-1, 2, 0], 1)
    return {"shape": words(("closed", "loop", "spiral"), shape), "gap_m": segments[:, GAP]}


def _paths(vertices: np.ndarray, segments: np.ndarray, canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's two ends with the vertices between them, and the offsets."""
    first, last = segments[:, FIRST].astype(int), segments[:, LAST].astype(int)
    counts = last - first + 1 + (segments[:, LAST_SHARE] > 0)
    rows, offsets = vertices[ranges(first, counts), : Y + 1], offsets_of(counts)
    rows[offsets[:-1]] = _places(vertices, first, segments[:, FIRST_SHARE], canvas)
    rows[offsets[1:] - 1] = _places(vertices, last, segments[:, LAST_SHARE], canvas)
    return rows, offsets


def _places(vertices: np.ndarray, vertex: np.ndarray, share: np.ndarray, canvas: Canvas) -> np.ndarray:
    """The rows that lie a share of the way along the leg after each vertex."""
    rows, inside = vertices[vertex.astype(int), : Y + 1], np.flatnonzero(share)
    start, end, surface = rows[inside], vertices[vertex[inside].astype(int) + 1, : Y + 1], canvas.ground.surface
    moved = start + share[inside, None] * (end - start)
    heading, _, length = surface.between(start[:, LON], start[:, LAT], end[:, LON], end[:, LAT])
    moved[:, LON], moved[:, LAT] = surface.along(start[:, LON], start[:, LAT], heading, length * share[inside])
    moved[:, TIME] = np.round(moved[:, TIME])
    rows[inside] = moved
    return rows
