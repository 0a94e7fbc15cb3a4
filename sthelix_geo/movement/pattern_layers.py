"""Vertices and segments as the layers of `patterns`."""

from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np

from sthelix_geo._core.ragged import last_before, offsets_of, owners, ranges
from sthelix_geo._core.units import FULL_TURN_DEG, MICROS_PER_S
from sthelix_geo.ground import Surface
from sthelix_geo.movement.array_columns import (
    ANGLE,
    CENTRE_EAST,
    CENTRE_NORTH,
    CIRCLE,
    FIRST,
    FIRST_SHARE,
    GAP,
    KIND,
    LAST,
    LAST_SHARE,
    LAT,
    LEFT,
    LON,
    POSITION_WIDTH,
    RIGHT,
    SEGMENT_KINDS,
    STOP,
    TIME,
    TRACK,
    X,
    Y,
)
from sthelix_geo.movement.canvas import NULL_CODE, Canvas, heading_column, ratio, text_column, time_column
from sthelix_geo.movement.gait import measure_gait
from sthelix_geo.movement.laps import find_laps
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.segmenter import SegmentedTracks
from sthelix_geo.movement.unrolled import UnrolledTracks
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.movement import CIRCLES, FIXES, JOINS, SEGMENTS, TRACKS, TRACKS_WITHOUT_CHAIN

if TYPE_CHECKING:
    from sthelix_geo.io.tables.points import Fixes
    from sthelix_geo.movement.joining import Joins

_LINE_WIDTH = Y + 1  # a line needs the columns of a vertex up to Y
_CIRCLE_SHAPES = ("closed", "loop", "spiral")
_CLOSED, _LOOP, _SPIRAL = range(len(_CIRCLE_SHAPES))
_MAX_CLOSED_KINK_DEG = 45  # a circle whose ends meet at a wider angle than this is a loop


def track_layer(ids: Any, tracks: UnrolledTracks, segmented: SegmentedTracks, canvas: Canvas) -> gpd.GeoDataFrame:
    """The layer ``tracks``, without the field that joins add."""
    segment_track = segmented.segments[:, TRACK].astype(int)
    segment_kind = segmented.segments[:, KIND]

    def count_segments(*kinds: int) -> np.ndarray:
        return np.bincount(segment_track[np.isin(segment_kind, kinds)], minlength=len(tracks))

    span = canvas.span_columns(segmented.vertices, segmented.offsets)
    length_m = _line_lengths(segmented.vertices, segmented.offsets)
    gait = measure_gait(tracks)
    columns = {
        "id": ids,
        **span,
        "n_fixes": np.diff(tracks.offsets),
        "length_m": length_m,
        "speed_m_s": ratio(length_m, span["duration_s"]),
        "n_turns": count_segments(LEFT, RIGHT),
        "n_circles": count_segments(CIRCLE),
        "n_stops": count_segments(STOP),
        "sway_hz": gait.sway_hz,
        "sway_m": gait.sway_m,
        "step_m": gait.step_m,
    }
    return canvas.line_layer(TRACKS_WITHOUT_CHAIN, columns, segmented.vertices, segmented.offsets)


def with_chains(tracks: gpd.GeoDataFrame, chain_ids: np.ndarray) -> gpd.GeoDataFrame:
    """The layer ``tracks`` with the field ``chain``."""
    columns = {name: tracks[name] for name in TRACKS_WITHOUT_CHAIN.field_names}
    columns["chain"] = chain_ids
    return make_layer(TRACKS, columns, tracks.geometry.to_numpy(), tracks.crs)


def segment_layer(ids: Any, segmented: SegmentedTracks, scale: Scale, canvas: Canvas) -> gpd.GeoDataFrame:
    """The layer ``segments``."""
    surface = canvas.ground.surface
    segments = segmented.segments
    kind = segments[:, KIND]
    is_stop = kind == STOP
    rows, offsets = _segment_lines(segmented.vertices, segments, surface)
    span = canvas.span_columns(rows, offsets)
    length_m = _line_lengths(rows, offsets)

    heading, chord_m = _heading_and_length(rows[offsets[:-1]], rows[offsets[1:] - 1], surface)
    has_heading = ~is_stop & (kind != CIRCLE) & (chord_m > 0)

    last_vertices = segmented.vertices[segments[:, LAST].astype(int)]
    stop_lon, stop_lat = _stop_centres(last_vertices, surface)
    columns = {
        "id": ids[segments[:, TRACK].astype(int)],
        **span,
        "kind": text_column(SEGMENT_KINDS, kind),
        "angle_deg": np.where(is_stop, np.nan, np.degrees(segments[:, ANGLE])),
        "length_m": length_m,
        "speed_m_s": ratio(length_m, span["duration_s"]),
        "heading": np.where(has_heading, heading, np.nan),
        "shape": _circle_shapes(segments, scale),
        "gap_m": segments[:, GAP],
        "stop_lon": np.where(is_stop, stop_lon, np.nan),
        "stop_lat": np.where(is_stop, stop_lat, np.nan),
    }
    return canvas.line_layer(SEGMENTS, columns, rows, offsets)


def circle_layer(ids: Any, segmented: SegmentedTracks, scale: Scale, canvas: Canvas) -> gpd.GeoDataFrame:
    """The layer ``circles``: circle segments and laps, in order of their ends, so that an inner one comes first."""
    circle_segments = segmented.segments[segmented.segments[:, KIND] == CIRCLE]
    circles = np.concatenate([circle_segments, find_laps(segmented)])
    order = np.argsort(circles[:, LAST], kind="stable")
    circles = circles[order]
    rows, offsets = _segment_lines(segmented.vertices, circles, canvas.ground.surface)
    columns = {
        "id": ids[circles[:, TRACK].astype(int)],
        **canvas.span_columns(rows, offsets),
        "angle_deg": np.degrees(circles[:, ANGLE]),
        "length_m": _line_lengths(rows, offsets),
        "shape": _circle_shapes(circles, scale),
        "gap_m": circles[:, GAP],
        "lap": order >= len(circle_segments),
    }
    return canvas.line_layer(CIRCLES, columns, rows, offsets)


def fix_layer(ids: Any, tracks: UnrolledTracks, segmented: SegmentedTracks, canvas: Canvas) -> gpd.GeoDataFrame:
    """The layer ``fixes``. Heading and speed are those of the arriving step, or at a first fix of the leaving one."""
    track = tracks.owners()
    time = tracks.rows[:, TIME]
    rows = np.arange(len(track))
    first_row = tracks.first_rows[track]
    step_end = np.minimum(np.maximum(rows, first_row + 1), tracks.last_rows[track])
    step_start = np.maximum(step_end - 1, first_row)
    step = tracks.to_true(rows, tracks.points(step_end) - tracks.points(step_start))
    step_s = (time[step_end] - time[step_start]) / MICROS_PER_S

    kind = _kinds_at(segmented, track, time, canvas.ground.surface)
    offset_m = _offsets_from_legs(segmented, track, time, tracks.points(rows))
    columns = {
        "id": ids[track],
        "time": time_column(time),
        "t_s": canvas.seconds(time),
        "kind": text_column(SEGMENT_KINDS, kind),
        "heading": heading_column(step),
        "speed_m_s": ratio(np.abs(step), step_s),
        "offset_m": np.where(kind == STOP, np.nan, offset_m),
    }
    return canvas.point_layer(FIXES, columns, tracks.rows)


def join_layer(fixes: "Fixes", joins: "Joins", canvas: Canvas) -> gpd.GeoDataFrame:
    """The layer ``joins``: a line from the last fix of one piece to the first fix of the next."""
    lost_at = fixes.offsets[joins.track + 1] - 1
    found_at = fixes.offsets[joins.next_track]
    ends = np.column_stack([lost_at, found_at]).ravel()
    rows = np.empty((len(ends), POSITION_WIDTH))
    rows[:, TIME] = fixes.time[ends]
    rows[:, LON] = fixes.lon[ends]
    rows[:, LAT] = fixes.lat[ends]
    offsets = np.arange(0, len(ends) + 1, 2)
    columns = {
        "id": fixes.ids[joins.track],
        "next_id": fixes.ids[joins.next_track],
        "confidence": joins.confidence,
        **canvas.span_columns(rows, offsets),
    }
    return canvas.line_layer(JOINS, columns, rows, offsets)


def _kinds_at(segmented: SegmentedTracks, track: np.ndarray, time: np.ndarray, surface: Surface) -> np.ndarray:
    """The kind of the segment that each track is in at each time."""
    segments = segmented.segments
    starts = _points_on_legs(segmented.vertices, segments[:, FIRST], segments[:, FIRST_SHARE], surface)
    offsets = offsets_of(np.bincount(segments[:, TRACK].astype(int)))
    segment = last_before(starts[:, TIME], offsets, track, time)
    return segments[segment, KIND]


def _offsets_from_legs(
    segmented: SegmentedTracks, track: np.ndarray, time: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """How far each point lies to the right of the leg that its track is on at that time."""
    vertices = UnrolledTracks(segmented.vertices, segmented.offsets)
    leg_start = vertices.row_at(track, time)
    leg_end = np.minimum(leg_start + 1, vertices.last_rows[track])
    origin = vertices.points(leg_start)
    leg_direction = np.angle(vertices.points(leg_end) - origin)
    in_leg_frame = (points - origin) * np.exp(-1j * leg_direction)
    return in_leg_frame.imag


def _stop_centres(last_vertices: np.ndarray, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of the centre of each stop, from the vertex that ends it."""
    to_centre = last_vertices[:, CENTRE_NORTH] + 1j * last_vertices[:, CENTRE_EAST]
    heading = np.angle(to_centre, deg=True)
    return surface.along(last_vertices[:, LON], last_vertices[:, LAT], heading, np.abs(to_centre))


def _circle_shapes(segments: np.ndarray, scale: Scale) -> Any:
    """Class the circles by their ends, as Kuntzsch and Sester (2011) do. Other segments get null."""
    turned_deg = np.abs(np.degrees(segments[:, ANGLE]))
    ends_align = np.abs(turned_deg - FULL_TURN_DEG) <= _MAX_CLOSED_KINK_DEG
    shape = np.where(ends_align, _CLOSED, _LOOP)
    shape[segments[:, GAP] > scale.corridor] = _SPIRAL
    shape[segments[:, KIND] != CIRCLE] = NULL_CODE
    return text_column(_CIRCLE_SHAPES, shape)


def _line_lengths(rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The length of each group of unrolled rows."""
    dx = np.diff(rows[:, X], prepend=0)
    dy = np.diff(rows[:, Y], prepend=0)
    steps = np.hypot(dx, dy)
    steps[offsets[:-1]] = 0
    lengths = np.bincount(owners(offsets), weights=steps, minlength=len(offsets) - 1)
    return lengths.astype(float)  # With no rows, bincount gives integers.


def _segment_lines(vertices: np.ndarray, segments: np.ndarray, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's two ends with the vertices between them, and the offsets."""
    first = segments[:, FIRST].astype(int)
    last = segments[:, LAST].astype(int)
    ends_within_leg = segments[:, LAST_SHARE] > 0
    counts = last - first + 1 + ends_within_leg
    offsets = offsets_of(counts)
    rows = vertices[ranges(first, counts), :_LINE_WIDTH]
    rows[offsets[:-1]] = _points_on_legs(vertices, first, segments[:, FIRST_SHARE], surface)
    rows[offsets[1:] - 1] = _points_on_legs(vertices, last, segments[:, LAST_SHARE], surface)
    return rows, offsets


def _points_on_legs(vertices: np.ndarray, vertex: np.ndarray, share: np.ndarray, surface: Surface) -> np.ndarray:
    """The rows that lie a share of the way along the leg after each vertex."""
    vertex = vertex.astype(int)
    rows = vertices[vertex, :_LINE_WIDTH]
    within_leg = np.flatnonzero(share)
    share = share[within_leg]
    start = rows[within_leg]
    end = vertices[vertex[within_leg] + 1, :_LINE_WIDTH]
    between = start + share[:, None] * (end - start)
    between[:, TIME] = np.round(between[:, TIME])
    # Longitude and latitude follow the geodesic, and not a line on the map.
    heading, length = _heading_and_length(start, end, surface)
    between[:, LON], between[:, LAT] = surface.along(start[:, LON], start[:, LAT], heading, length * share)
    rows[within_leg] = between
    return rows


def _heading_and_length(start: np.ndarray, end: np.ndarray, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    heading, _, length = surface.between(start[:, LON], start[:, LAT], end[:, LON], end[:, LAT])
    return heading, length
