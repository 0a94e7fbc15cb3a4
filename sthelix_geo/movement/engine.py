"""The one pass from fixes to segments, which the batch run and the stream share."""

import math
from dataclasses import dataclass, field

import numpy as np

from sthelix_geo._core.ragged import offsets_of, ranges
from sthelix_geo.ground import Surface
from sthelix_geo.movement import bends, corridor
from sthelix_geo.movement.corridor import BOW, ENDS_RUN, ENDS_STOP, FLAGS, LAT, LON, TIME, X, Y
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.unrolled import Tracks, fill_plane


@dataclass
class Carry:
    """What a track has left undecided."""

    fixes: np.ndarray = field(default_factory=lambda: np.empty((0, 6)))
    vertices: np.ndarray = field(default_factory=lambda: np.empty((0, 10)))
    fix_state: np.ndarray = field(default_factory=lambda: np.zeros(corridor.STATE_WIDTH))
    vertex_state: np.ndarray = field(default_factory=lambda: np.zeros(bends.STATE_WIDTH))


@dataclass(frozen=True)
class Cut:
    """Tracks as vertices and final segments. A segment's FIRST and LAST are rows of ``vertices``."""

    vertices: np.ndarray
    offsets: np.ndarray
    segments: np.ndarray

    @property
    def xy(self) -> np.ndarray:
        return np.ascontiguousarray(self.vertices[:, [X, Y, BOW]])


NOTHING = Cut(np.empty((0, 10)), np.zeros(1, int), np.empty((0, 8)))


def cut(tracks: Tracks, scale: Scale) -> Cut:
    """Segment whole tracks."""
    count = len(tracks.offsets) - 1
    vertices, counts = _vertices(tracks, np.zeros((count, corridor.STATE_WIDTH)), scale, closing=True)
    return _segments(vertices, offsets_of(counts), np.zeros((count, bends.STATE_WIDTH)), scale, closing=True)


def resume(
    carries: list[Carry], fixes: np.ndarray, offsets: np.ndarray, surface: Surface, scale: Scale, *, closing: bool
) -> Cut:
    """Take further ``fixes`` (TIME, LON and LAT) of each track, and leave in its carry what is still undecided."""
    if not carries:
        return NOTHING
    rows = np.zeros((len(fixes), 6))
    rows[:, [TIME, LON, LAT]] = fixes
    rows, row_offsets, fresh = after_held([carry.fixes for carry in carries], rows, offsets)
    fill_plane(rows, np.setdiff1d(fresh, row_offsets[:-1], assume_unique=True), surface)
    fix_states = np.array([carry.fix_state for carry in carries])
    vertices, counts = _vertices(Tracks(rows, row_offsets), fix_states, scale, closing=closing)
    vertices, vertex_offsets, _ = after_held([carry.vertices for carry in carries], vertices, offsets_of(counts))
    vertex_states = np.array([carry.vertex_state for carry in carries])
    result = _segments(vertices, vertex_offsets, vertex_states, scale, closing=closing)

    spent_fixes = fix_states[:, corridor.ANCHOR].astype(int)
    fix_states[:, [corridor.ANCHOR, corridor.SCAN]] -= spent_fixes[:, None]
    spent = np.maximum(vertex_states[:, bends.OPEN].astype(int) - bends.CONTEXT - 1, 0)
    vertex_states[:, [bends.OPEN, bends.RUN, bends.NEXT]] -= spent[:, None]
    for i, carry in enumerate(carries):
        carry.fixes = rows[row_offsets[i] + spent_fixes[i] : row_offsets[i + 1]].copy()
        carry.vertices = vertices[vertex_offsets[i] + spent[i] : vertex_offsets[i + 1]].copy()
        carry.fix_state, carry.vertex_state = fix_states[i].copy(), vertex_states[i].copy()
    return result


def after_held(
    held: list[np.ndarray], new: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each track's new rows after those that it held; the offsets; and where the new rows went."""
    sizes, counts = np.array([len(rows) for rows in held]), np.diff(offsets)
    together = offsets_of(sizes + counts)
    rows = np.empty((together[-1], new.shape[1]))
    fresh = ranges(together[:-1] + sizes, counts)
    rows[ranges(together[:-1], sizes)], rows[fresh] = np.concatenate(held), new
    return rows, together, fresh


def _vertices(tracks: Tracks, states: np.ndarray, scale: Scale, *, closing: bool) -> tuple[np.ndarray, np.ndarray]:
    stop, gap = float(max(round(scale.min_stop * 1e6), 1)), float(round(scale.max_gap * 1e6))
    return corridor.linearise(tracks.rows, tracks.offsets, states, closing, scale.corridor, stop, gap)


def _segments(vertices: np.ndarray, offsets: np.ndarray, states: np.ndarray, scale: Scale, *, closing: bool) -> Cut:
    flags = vertices[:, FLAGS]
    ends_run = flags == ENDS_RUN
    ends_run[offsets[1:] - 1] |= closing
    rule = (scale.corridor, math.radians(scale.turn_angle), scale.turn_length)
    xy = np.ascontiguousarray(vertices[:, [X, Y, BOW]])
    segments = bends.segment(xy, ends_run, flags == ENDS_STOP, offsets, states, rule)
    if closing and len(lone := np.flatnonzero(np.diff(offsets) == 1)):
        # A track of one fix has no leg, but its fix belongs to a segment like any other.
        single = np.zeros((len(lone), segments.shape[1]))
        single[:, bends.TRACK], single[:, [bends.ANGLE, bends.GAP]] = lone, np.nan
        segments = np.insert(segments, np.searchsorted(segments[:, bends.TRACK], lone), single, axis=0)
    return Cut(vertices, offsets, _by_row(segments, offsets))


def laps(found: Cut) -> np.ndarray:
    """The circles that are made of several segments."""
    circles = found.segments[found.segments[:, bends.KIND] == bends.CIRCLE]
    first, last = circles[:, bends.FIRST].astype(int) + 1, circles[:, bends.LAST].astype(int)
    taken = np.zeros(len(found.vertices), bool)
    taken[ranges(first, last - first + 1)] = True
    # The way that one faces in a stop is not known, so both of its ends are passed over.
    stops = np.flatnonzero(found.vertices[:, FLAGS] == ENDS_STOP)
    taken[stops] = taken[stops - 1] = True
    return _by_row(bends.laps(found.xy, found.offsets, taken), found.offsets)


def _by_row(segments: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    segments[:, [bends.FIRST, bends.LAST]] += offsets[segments[:, bends.TRACK].astype(int), None]
    return segments
