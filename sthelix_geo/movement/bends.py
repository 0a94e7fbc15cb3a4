"""The geometry of bends, for the kernels in `segments` and `laps`.

A *bend* is a series of vertices that turn the same way, with no straight between them. Leg ``i`` runs from vertex ``i``
to the next. A ``path`` holds the X, Y and BOW of one track's vertices. The rule that a turn gathers an angle within a
length is from Kuntzsch and Sester, "Pattern recognition in pedestrian movement trajectories", 2011.
"""

import math
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner
from sthelix_geo.movement.array_columns import BOW, X, Y
from sthelix_geo.movement.corridor import EXIT_LEG_CORRIDORS, TINY_SQUARE_M2

PATH_COLUMNS = [X, Y, BOW]
_X, _Y, _BOW = range(len(PATH_COLUMNS))

CONTEXT_VERTICES = 8  # how many vertices before and after a bend can bear on it
MAX_SEGMENT_VERTICES = 512  # bounds what a stream holds
CIRCLE_RAD = math.radians(330)  # a circle's 360°, less what the legs into and out of it can cut off
JITTER_CORRIDORS = 3  # noise alone can make a leg or a bend of this length
VIEW_CORRIDORS = 2  # a small bend must still show from this far before and after it

# Seen from afar, a bend that nearly reverses may seem to turn to the other side. It is still a turn.
_REVERSAL_RAD = 0.75 * math.pi
_ABOUT_TURN_RAD = 1e-7  # within this of 180°, only rounding would decide the side
_LAST_QUARTER_RAD = 1.5 * math.pi

# The limits within which a leg is a chord of a curve. Looser ones join two separate turns into one, and tighter ones
# break a noisy curve into several.
_MIN_ANGLE_RATIO = 0.35  # of the smaller to the larger angle at the leg's ends
_MAX_LEG_RATIO = 2  # of the leg to the longer of its neighbours
_SHORT_CHORD_CORRIDORS = 4.5  # a leg of up to this length need not be like its neighbours
_HIDDEN_BOW_CORRIDORS = 0.27  # noise and sway can hide a bow of this height
_MIN_BOW_RATIO = 0.6  # of the measured to the expected bow
# An arc rises above its chord by length × angle / 8, and its angle is the mean of the two at the chord's ends.
_BOW_DIVISOR = 16


class TurnRule(NamedTuple):
    """What counts as a turn: it gathers ``min_angle_rad`` within ``max_length_m``."""

    corridor_m: float
    min_angle_rad: float
    max_length_m: float


@inner
def leg_length(path: np.ndarray, leg: int) -> float:
    dx = path[leg + 1, _X] - path[leg, _X]
    dy = path[leg + 1, _Y] - path[leg, _Y]
    return math.sqrt(dx**2 + dy**2)


@inner
def _clockwise_angle(from_x: float, from_y: float, to_x: float, to_y: float) -> float:
    """The angle from one direction to another. An exact about-turn counts as clockwise."""
    cross = from_y * to_x - from_x * to_y
    dot = from_x * to_x + from_y * to_y
    if abs(cross) < -_ABOUT_TURN_RAD * dot:
        return math.pi
    return math.atan2(cross, dot)


@inner
def turn_at(path: np.ndarray, vertex: int) -> float:
    """The clockwise angle between the legs that meet at a vertex."""
    x, y = path[vertex, _X], path[vertex, _Y]
    in_x = x - path[vertex - 1, _X]
    in_y = y - path[vertex - 1, _Y]
    out_x = path[vertex + 1, _X] - x
    out_y = path[vertex + 1, _Y] - y
    return _clockwise_angle(in_x, in_y, out_x, out_y)


@inner
def follow_bend(path: np.ndarray, first: int, run_ends: bool, corridor: float) -> tuple[int, float]:
    """The last vertex of the bend that starts at ``first``, or −1 if that is not yet known; and the bend's angle.

    A bend that goes round twice is cut after its first full turn, so that each turn is a circle of its own.
    """
    path_end = len(path) - 1
    last = first
    angle = turn_at(path, first)
    lap_last = first  # the vertex at which the angle has come nearest to a full turn
    lap_angle = angle
    while last - first < MAX_SEGMENT_VERTICES and leg_length(path, last) < EXIT_LEG_CORRIDORS * corridor:
        if last + 1 == path_end:
            if run_ends:
                return last, angle
            return -1, angle
        if not is_chord_of_curve(path, last, corridor):
            break
        last += 1
        angle += turn_at(path, last)
        is_nearer = abs(abs(angle) - math.tau) < abs(abs(lap_angle) - math.tau)
        if is_nearer and abs(lap_angle) < math.tau:
            lap_last = last
            lap_angle = angle
        if abs(lap_angle) >= CIRCLE_RAD and abs(angle - lap_angle) >= CIRCLE_RAD:
            return lap_last, lap_angle
    return last, angle


@inner
def is_chord_of_curve(path: np.ndarray, leg: int, corridor: float) -> bool:
    """Whether a leg is a chord of a curve, and not a straight between two bends.

    On a curve of any radius, neighbouring legs and angles are alike, and they tell how far a leg's fixes bow out.
    """
    turn_in = turn_at(path, leg)
    turn_out = turn_at(path, leg + 1)
    length = leg_length(path, leg)
    turns_same_way = turn_in * turn_out > 0
    if not turns_same_way or length <= JITTER_CORRIDORS * corridor:
        return turns_same_way

    smaller_turn = min(abs(turn_in), abs(turn_out))
    larger_turn = max(abs(turn_in), abs(turn_out))
    if smaller_turn < _MIN_ANGLE_RATIO * larger_turn:
        return False

    longer_neighbour = max(leg_length(path, leg - 1), leg_length(path, leg + 1))
    if length > max(_SHORT_CHORD_CORRIDORS * corridor, _MAX_LEG_RATIO * longer_neighbour):
        return False

    expected_bow = length * (turn_in + turn_out) / _BOW_DIVISOR
    if abs(expected_bow) <= _HIDDEN_BOW_CORRIDORS * corridor:
        return True
    # A bow that could not be measured is NaN, so it does not count as too flat.
    is_too_flat = path[leg + 1, _BOW] / expected_bow < _MIN_BOW_RATIO
    return abs(expected_bow) <= corridor / 2 and not is_too_flat


@inner
def displacement_along(path: np.ndarray, start: int, bound: int, length: float) -> tuple[float, float, bool]:
    """The x and y from a vertex to the point that lies ``length`` along the legs toward the vertex ``bound``.

    The third value is false if the walk ran into ``bound``. It never takes more than `CONTEXT_VERTICES` legs.
    """
    step = 1 if bound > start else -1
    start_x, start_y = path[start, _X], path[start, _Y]
    vertex = start
    remaining = length
    while vertex != bound and abs(vertex - start) < CONTEXT_VERTICES:
        following = vertex + step
        leg = leg_length(path, min(vertex, following))
        if leg >= remaining:
            share = remaining / leg
            x = path[vertex, _X] + share * (path[following, _X] - path[vertex, _X])
            y = path[vertex, _Y] + share * (path[following, _Y] - path[vertex, _Y])
            return x - start_x, y - start_y, True
        vertex = following
        remaining -= leg
    went_far_enough = abs(vertex - start) == CONTEXT_VERTICES
    return path[vertex, _X] - start_x, path[vertex, _Y] - start_y, went_far_enough


@inner
def goes_on_for(path: np.ndarray, vertex: int, length: float) -> bool:
    """Whether the path goes on after a vertex for ``length``, or for all the vertices that can bear on it."""
    _, _, went_far_enough = displacement_along(path, vertex, len(path) - 1, length)
    return went_far_enough


@inner
def is_turn_or_circle(path: np.ndarray, run_start: int, first: int, last: int, angle: float, rule: TurnRule) -> bool:
    """Whether the bend from ``first`` to ``last`` deserves a segment of its own."""
    length = 0.0
    for leg in range(first, last):
        length += leg_length(path, leg)
    jitter_length = JITTER_CORRIDORS * rule.corridor_m
    if abs(angle) >= CIRCLE_RAD:
        return length >= jitter_length
    if abs(angle) < rule.min_angle_rad or not _gathers_angle(path, first, last, rule):
        return False
    if length >= jitter_length:
        return True
    if length + leg_length(path, first - 1) + leg_length(path, last) < jitter_length:
        return False
    return _shows_from_afar(path, run_start, first, last, angle, rule)


@inner
def _gathers_angle(path: np.ndarray, first: int, last: int, rule: TurnRule) -> bool:
    """Whether some stretch of a bend turns by the rule's angle within the rule's length."""
    tail = first
    angle = 0.0
    length = 0.0
    for head in range(first, last + 1):
        angle += abs(turn_at(path, head))
        while length > rule.max_length_m and tail < head:
            angle -= abs(turn_at(path, tail))
            length -= leg_length(path, tail)
            tail += 1
        if angle >= rule.min_angle_rad:
            return True
        length += leg_length(path, head)
    return False


@inner
def _shows_from_afar(path: np.ndarray, run_start: int, first: int, last: int, angle: float, rule: TurnRule) -> bool:
    """Whether a small bend changes the direction of travel, which jitter does not."""
    corridor = rule.corridor_m
    view = VIEW_CORRIDORS * corridor
    back_x, back_y, _ = displacement_along(path, first, run_start, view)
    ahead_x, ahead_y, _ = displacement_along(path, last, len(path) - 1, view)
    back_squared = back_x * back_x + back_y * back_y
    ahead_squared = ahead_x * ahead_x + ahead_y * ahead_y
    if min(back_squared, ahead_squared) < corridor * corridor:
        return False
    angle_from_afar = _clockwise_angle(-back_x, -back_y, ahead_x, ahead_y)
    if angle_from_afar * angle > 0:
        return abs(angle_from_afar) >= rule.min_angle_rad
    return abs(angle) > _REVERSAL_RAD and abs(angle_from_afar) > math.pi / 2


@inner
def closing_gap(path: np.ndarray, first: int, last: int) -> float:
    """How near a circle's last quarter, or the leg out of it, comes to its first vertex."""
    angle = 0.0
    gap = math.inf
    for leg in range(first, last + 1):
        angle += turn_at(path, leg)
        if leg == last or abs(angle) >= _LAST_QUARTER_RAD:
            gap = min(gap, _distance_to_leg(path, first, leg))
    return gap


@inner
def _distance_to_leg(path: np.ndarray, vertex: int, leg: int) -> float:
    leg_x = path[leg + 1, _X] - path[leg, _X]
    leg_y = path[leg + 1, _Y] - path[leg, _Y]
    x = path[vertex, _X] - path[leg, _X]
    y = path[vertex, _Y] - path[leg, _Y]
    leg_squared = max(leg_x * leg_x + leg_y * leg_y, TINY_SQUARE_M2)
    along = x * leg_x + y * leg_y
    share = min(max(along / leg_squared, 0.0), 1.0)
    return math.sqrt((x - share * leg_x) ** 2 + (y - share * leg_y) ** 2)
