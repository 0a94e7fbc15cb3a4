"""From vertices to segments: straights, turns, circles and stops.

Each track has one *open* segment, whose start is in its state. Closing it at a point opens the next one there. As in
`corridor`, only what later vertices cannot change is decided. Functions that write segments take the ``count`` of rows
written so far, and return the new one.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo.movement.array_columns import (
    ANGLE,
    CIRCLE,
    FIRST,
    FIRST_SHARE,
    GAP,
    KIND,
    LAST,
    LAST_SHARE,
    LEFT,
    NEXT_VERTEX,
    OPEN,
    OPEN_SHARE,
    RIGHT,
    RUN_START,
    SEGMENT_WIDTH,
    STOP,
    STRAIGHT,
    TRACK,
)
from sthelix_geo.movement.bends import (
    CIRCLE_RAD,
    JITTER_CORRIDORS,
    MAX_SEGMENT_VERTICES,
    VIEW_CORRIDORS,
    TurnRule,
    closing_gap,
    follow_bend,
    goes_on_for,
    is_chord_of_curve,
    is_turn_or_circle,
    leg_length,
    turn_at,
)

_MID_LEG = 0.5  # the share of a leg at which a very long straight is cut


@kernel(cost_us=60)
def find_segments(
    paths: np.ndarray,
    ends_run: np.ndarray,
    ends_stop: np.ndarray,
    offsets: np.ndarray,
    states: np.ndarray,
    rule: TurnRule,
) -> np.ndarray:
    """The segments that have become final. Their FIRST and LAST count from the start of their track."""
    segments = np.zeros((2 * len(paths), SEGMENT_WIDTH))  # A vertex gives at most a straight and a turn.
    count = 0
    for track in range(len(states)):
        low = offsets[track]
        high = offsets[track + 1]
        first_segment = count
        count = _segment_track(
            paths[low:high], ends_run[low:high], ends_stop[low:high], states[track], rule, segments, count
        )
        for row in range(first_segment, count):
            segments[row, TRACK] = track
    return segments[:count].copy()


@inner
def _segment_track(
    path: np.ndarray,
    ends_run: np.ndarray,
    ends_stop: np.ndarray,
    state: np.ndarray,
    rule: TurnRule,
    segments: np.ndarray,
    count: int,
) -> int:
    """Write the final segments of one track, stop by stop and run by run."""
    last_vertex = len(path) - 1
    while state[RUN_START] < last_vertex:
        run_start = int(state[RUN_START])
        end = max(run_start + 1, int(state[OPEN]))
        if run_start >= 0 and ends_stop[end]:
            count = _close_segment(path, state, STOP, end, 0.0, segments, count)
        else:
            while end < last_vertex and not ends_run[end]:
                end += 1
            count = _segment_run(path[: end + 1], ends_run[end], state, rule, segments, count)
            if not ends_run[end]:
                break
        state[RUN_START] = end
        state[NEXT_VERTEX] = end
    return count


@inner
def _segment_run(
    path: np.ndarray, run_ends: bool, state: np.ndarray, rule: TurnRule, segments: np.ndarray, count: int
) -> int:
    """Write the final segments of the movement between two stops. ``run_ends`` says that ``path`` holds all of it."""
    corridor = rule.corridor_m
    end = len(path) - 1
    run_start = max(int(state[RUN_START]), 0)
    first = max(int(state[NEXT_VERTEX]), run_start + 1)
    while first < end:
        last, angle = follow_bend(path, first, run_ends, corridor)
        is_final = last >= 0 and (run_ends or goes_on_for(path, last, JITTER_CORRIDORS * corridor))
        if not is_final:
            break
        if is_turn_or_circle(path, run_start, first, last, angle, rule):
            count = _close_straight_before(path, first, angle, state, corridor, segments, count)
            count = _close_bend(path, run_ends, first, last, angle, state, corridor, segments, count)
        elif last - state[OPEN] >= MAX_SEGMENT_VERTICES:
            count = _close_segment(path, state, STRAIGHT, last, _MID_LEG, segments, count)
        first = last + 1
    state[NEXT_VERTEX] = first
    if run_ends and state[OPEN] < end:
        count = _close_segment(path, state, STRAIGHT, end, 0.0, segments, count)
    return count


@inner
def _share_for_bend(length: float, corridor: float) -> float:
    """The share that a bend takes of the leg into or out of it: a corridor's length, but no more than half."""
    return corridor / max(length, 2 * corridor)


@inner
def _close_straight_before(
    path: np.ndarray, first: int, angle: float, state: np.ndarray, corridor: float, segments: np.ndarray, count: int
) -> int:
    """Write the straight that leads to the bend at ``first``, if there is room for one."""
    leg_in = first - 1
    open_leg = int(state[OPEN])
    length_in = leg_length(path, leg_in)
    share = 1 - _share_for_bend(length_in, corridor)
    room = share * length_in - state[OPEN_SHARE] * leg_length(path, open_leg)
    for leg in range(open_leg, leg_in):
        room += leg_length(path, leg)
    if room <= corridor:
        return count

    # Between two laps of one circle lies a chord, and no straight.
    may_be_next_lap = abs(angle) >= CIRCLE_RAD and open_leg == leg_in and open_leg > state[RUN_START]
    if may_be_next_lap and is_chord_of_curve(path, open_leg, corridor):
        return count
    return _close_segment(path, state, STRAIGHT, leg_in, share, segments, count)


@inner
def _close_bend(
    path: np.ndarray,
    run_ends: bool,
    first: int,
    last: int,
    angle: float,
    state: np.ndarray,
    corridor: float,
    segments: np.ndarray,
    count: int,
) -> int:
    """Write a turn or a circle. It takes in the rest of the run if that is too short for a straight."""
    if abs(angle) >= CIRCLE_RAD:
        kind = CIRCLE
    elif angle > 0:
        kind = RIGHT
    else:
        kind = LEFT

    if run_ends and not goes_on_for(path, last, VIEW_CORRIDORS * corridor):
        count = _close_segment(path, state, kind, len(path) - 1, 0.0, segments, count)
    else:
        share = _share_for_bend(leg_length(path, last), corridor)
        count = _close_segment(path, state, kind, last, share, segments, count)

    segments[count - 1, ANGLE] = angle
    if kind == CIRCLE:
        segments[count - 1, GAP] = closing_gap(path, first, last)
    return count


@inner
def _close_segment(
    path: np.ndarray, state: np.ndarray, kind: int, last: int, share: float, segments: np.ndarray, count: int
) -> int:
    """End the open segment at a share of the leg after the vertex ``last``, and open the next one there."""
    segments[count, KIND] = kind
    segments[count, FIRST] = state[OPEN]
    segments[count, FIRST_SHARE] = state[OPEN_SHARE]
    segments[count, LAST] = last
    segments[count, LAST_SHARE] = share
    segments[count, GAP] = math.nan
    last_inner_vertex = last if share else last - 1
    for vertex in range(int(state[OPEN]) + 1, last_inner_vertex + 1):
        segments[count, ANGLE] += turn_at(path, vertex)
    state[OPEN] = last
    state[OPEN_SHARE] = share
    return count + 1
