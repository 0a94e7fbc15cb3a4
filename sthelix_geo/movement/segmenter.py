"""The one pass from fixes to segments, which the batch run and the stream share."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.ragged import offsets_of, ranges
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.ground import Surface
from sthelix_geo.movement.array_columns import (
    ANCHOR,
    ANGLE,
    ENDS_RUN,
    ENDS_STOP,
    FIRST,
    FIX_STATE_WIDTH,
    FIX_WIDTH,
    GAP,
    LAST,
    NEXT_VERTEX,
    OPEN,
    POSITION_WIDTH,
    ROLE,
    RUN_START,
    SCAN,
    SEGMENT_WIDTH,
    TRACK,
    VERTEX_STATE_WIDTH,
    VERTEX_WIDTH,
)
from sthelix_geo.movement.bends import CONTEXT_VERTICES, PATH_COLUMNS, TurnRule
from sthelix_geo.movement.corridor import linearise
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.segments import find_segments
from sthelix_geo.movement.stops import StopRule
from sthelix_geo.movement.unrolled import UnrolledTracks, extend_plane


@dataclass(frozen=True)
class SegmentedTracks:
    """Tracks as vertices, grouped by ``offsets``, and final segments, whose FIRST and LAST are rows of ``vertices``."""

    vertices: np.ndarray
    offsets: np.ndarray
    segments: np.ndarray


NO_SEGMENTS = SegmentedTracks(np.empty((0, VERTEX_WIDTH)), np.zeros(1, int), np.empty((0, SEGMENT_WIDTH)))


@dataclass
class PendingTrack:
    """The fixes and vertices of an open track that are still needed, and where the work on them stopped."""

    fixes: np.ndarray = field(default_factory=lambda: np.empty((0, FIX_WIDTH)))
    vertices: np.ndarray = field(default_factory=lambda: np.empty((0, VERTEX_WIDTH)))
    fix_state: np.ndarray = field(default_factory=lambda: np.zeros(FIX_STATE_WIDTH))
    vertex_state: np.ndarray = field(default_factory=lambda: np.zeros(VERTEX_STATE_WIDTH))


class AppendedRows(NamedTuple):
    """Rows grouped by track, and the positions of those among them that are new."""

    rows: np.ndarray
    offsets: np.ndarray
    new_rows: np.ndarray


def segment_tracks(tracks: UnrolledTracks, scale: Scale) -> SegmentedTracks:
    """Segment whole tracks."""
    fix_states = np.zeros((len(tracks), FIX_STATE_WIDTH))
    vertices, offsets = _find_vertices(tracks.rows, tracks.offsets, fix_states, scale, closing=True)
    vertex_states = np.zeros((len(tracks), VERTEX_STATE_WIDTH))
    return _segment_vertices(vertices, offsets, vertex_states, scale, closing=True)


def resume_tracks(
    pending: list[PendingTrack],
    positions: np.ndarray,
    offsets: np.ndarray,
    surface: Surface,
    scale: Scale,
    *,
    closing: bool,
) -> SegmentedTracks:
    """Segment further fixes (TIME, LON and LAT) of open tracks, and leave in ``pending`` what is still undecided."""
    if not pending:
        return NO_SEGMENTS
    new_fixes = np.zeros((len(positions), FIX_WIDTH))
    new_fixes[:, :POSITION_WIDTH] = positions
    fixes = append_by_track([track.fixes for track in pending], new_fixes, offsets)
    # The very first fix of a track stays at the origin of its plane.
    following_rows = np.setdiff1d(fixes.new_rows, fixes.offsets[:-1], assume_unique=True)
    extend_plane(fixes.rows, following_rows, surface)

    fix_states = np.array([track.fix_state for track in pending])
    new_vertices, new_offsets = _find_vertices(fixes.rows, fixes.offsets, fix_states, scale, closing=closing)
    _hold_fixes(pending, fixes, fix_states)

    vertices = append_by_track([track.vertices for track in pending], new_vertices, new_offsets)
    vertex_states = np.array([track.vertex_state for track in pending])
    segmented = _segment_vertices(vertices.rows, vertices.offsets, vertex_states, scale, closing=closing)
    _hold_vertices(pending, vertices, vertex_states)
    return segmented


def append_by_track(held: list[np.ndarray], new: np.ndarray, offsets: np.ndarray) -> AppendedRows:
    """Put each track's ``new`` rows, which ``offsets`` groups, after the rows that it ``held``."""
    held_counts = np.array([len(rows) for rows in held])
    new_counts = np.diff(offsets)
    joint_offsets = offsets_of(held_counts + new_counts)
    starts = joint_offsets[:-1]
    new_rows = ranges(starts + held_counts, new_counts)
    rows = np.empty((joint_offsets[-1], new.shape[1]))
    rows[ranges(starts, held_counts)] = np.concatenate(held)
    rows[new_rows] = new
    return AppendedRows(rows, joint_offsets, new_rows)


def paths_of(vertices: np.ndarray) -> np.ndarray:
    """The columns of the vertices that `bends` works on."""
    return np.ascontiguousarray(vertices[:, PATH_COLUMNS])


def renumber_vertices(segments: np.ndarray, offsets: np.ndarray) -> None:
    """Make FIRST and LAST count from the first vertex of all tracks, instead of from that of their own."""
    track = segments[:, TRACK].astype(int)
    segments[:, [FIRST, LAST]] += offsets[track, None]


def _hold_fixes(pending: list[PendingTrack], fixes: AppendedRows, states: np.ndarray) -> None:
    """Keep each track's fixes from its anchor on."""
    dropped = states[:, ANCHOR].astype(int)
    states[:, [ANCHOR, SCAN]] -= dropped[:, None]
    starts = fixes.offsets[:-1] + dropped
    for i, track in enumerate(pending):
        track.fixes = fixes.rows[starts[i] : fixes.offsets[i + 1]].copy()
        track.fix_state = states[i].copy()


def _hold_vertices(pending: list[PendingTrack], vertices: AppendedRows, states: np.ndarray) -> None:
    """Keep the vertices of each track's open segment, and those before it that can bear on a bend."""
    dropped = np.maximum(states[:, OPEN].astype(int) - CONTEXT_VERTICES - 1, 0)
    states[:, [OPEN, RUN_START, NEXT_VERTEX]] -= dropped[:, None]
    starts = vertices.offsets[:-1] + dropped
    for i, track in enumerate(pending):
        track.vertices = vertices.rows[starts[i] : vertices.offsets[i + 1]].copy()
        track.vertex_state = states[i].copy()


def _find_vertices(
    fixes: np.ndarray, offsets: np.ndarray, states: np.ndarray, scale: Scale, *, closing: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The new vertices of the tracks, and their offsets."""
    rule = StopRule(
        corridor_m=float(scale.corridor),
        min_stop_us=float(max(round(scale.min_stop * MICROS_PER_S), 1)),
        max_gap_us=float(round(scale.max_gap * MICROS_PER_S)),
    )
    vertices, counts = linearise(fixes, offsets, states, closing, rule)
    return vertices, offsets_of(counts)


def _segment_vertices(
    vertices: np.ndarray, offsets: np.ndarray, states: np.ndarray, scale: Scale, *, closing: bool
) -> SegmentedTracks:
    ends_stop = vertices[:, ROLE] == ENDS_STOP
    ends_run = vertices[:, ROLE] == ENDS_RUN
    if closing:
        ends_run[offsets[1:] - 1] = True
    rule = TurnRule(
        corridor_m=float(scale.corridor),
        min_angle_rad=math.radians(scale.turn_angle),
        max_length_m=float(scale.turn_length),
    )
    segments = find_segments(paths_of(vertices), ends_run, ends_stop, offsets, states, rule)
    if closing:
        segments = _with_single_fixes(segments, offsets)
    renumber_vertices(segments, offsets)
    return SegmentedTracks(vertices, offsets, segments)


def _with_single_fixes(segments: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Give each track of one fix a straight of no length, so that every fix belongs to a segment."""
    tracks = np.flatnonzero(np.diff(offsets) == 1)
    if not len(tracks):
        return segments
    straights = np.zeros((len(tracks), SEGMENT_WIDTH))
    straights[:, TRACK] = tracks
    straights[:, [ANGLE, GAP]] = np.nan
    positions = np.searchsorted(segments[:, TRACK], tracks)
    return np.insert(segments, positions, straights, axis=0)
