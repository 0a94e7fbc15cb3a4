"""From fixes to vertices: cut the movement between stops into legs that fit a corridor.

The linearisation in a corridor is that of Kuntzsch and Sester, "Pattern recognition in pedestrian movement
trajectories", 2011. The work can be resumed: it decides only what later fixes cannot change, and it leaves the state of
each track in one row.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo.movement.array_columns import (
    AFTER_SHARP_CORNER,
    ANCHOR,
    BOW,
    CENTRE_EAST,
    CENTRE_NORTH,
    ENDS_RUN,
    ENDS_STOP,
    FIX_WIDTH,
    HAS_BEGUN,
    NORTH,
    PLAIN_VERTEX,
    ROLE,
    SCAN,
    STOP_SIZE,
    STOP_X,
    STOP_Y,
    VERTEX_WIDTH,
    X,
    Y,
)
from sthelix_geo.movement.stops import StopRule, distance_to, extend_stop, find_stop

# The leg out of a sharp corner ends once it is this long, so that a turn is final without waiting for the next one.
EXIT_LEG_CORRIDORS = 14
TINY_SQUARE_M2 = 1e-300  # stands in for the squared length of a leg that has none

_MAX_LEG_FIXES = 2048  # bounds what a stream holds
# A corner belongs to a wide curve if the leg into it is at least this long and it turns by at most 15°.
_WIDE_CURVE_LEG_HALF_WIDTHS = 8
_WIDE_CURVE_COSINE = math.cos(math.radians(15))
_TIE_FACTOR = 1 + 1e-6  # a fix must be so much farther to win, so that rounding does not choose among equals
_MIN_BOW_FIXES = 4  # three fixes always fit a parabola, noise and all
_MIN_BOW_DETERMINANT = 1e-3  # below this, the fixes are too bunched along the leg to show a parabola


@kernel(cost_us=20)
def linearise(
    rows: np.ndarray, offsets: np.ndarray, states: np.ndarray, closing: bool, rule: StopRule
) -> tuple[np.ndarray, np.ndarray]:
    """The new vertices of each track, and how many each has. ``closing`` says that no more fixes will come."""
    vertices = np.empty((len(rows), VERTEX_WIDTH))  # Only the rows that get written take up memory.
    counts = np.zeros(len(states), np.int64)
    total = 0
    for track in range(len(states)):
        fixes = rows[offsets[track] : offsets[track + 1]]
        counts[track] = _linearise_track(fixes, states[track], closing, rule, vertices[total:])
        total += counts[track]
    return vertices[:total].copy(), counts


@inner
def _linearise_track(fixes: np.ndarray, state: np.ndarray, closing: bool, rule: StopRule, vertices: np.ndarray) -> int:
    """Write the new vertices of one track, whose runs and stops alternate, and return their number."""
    count = 0
    if not state[HAS_BEGUN]:
        count = _add_vertex(fixes, 0, PLAIN_VERTEX, vertices, count)
        state[HAS_BEGUN] = 1
    while True:
        if state[STOP_SIZE]:
            is_over = extend_stop(fixes, state, closing, rule)
            if not is_over:
                return count
            count = _close_stop(fixes, state, vertices, count)
        moving_until, still_until = find_stop(fixes, state, closing, rule)
        found_stop = still_until >= 0
        count = _add_legs(fixes, state, moving_until, found_stop or closing, rule.corridor_m, vertices, count)
        if not found_stop:
            return count
        state[ANCHOR] = still_until


@inner
def _add_legs(
    fixes: np.ndarray, state: np.ndarray, limit: int, run_ends: bool, corridor: float, vertices: np.ndarray, count: int
) -> int:
    """Cut the fixes up to ``limit`` into legs. The last leg is final only if the run ends there."""
    anchor = int(state[ANCHOR])
    while anchor < limit:
        max_length = EXIT_LEG_CORRIDORS * corridor if state[AFTER_SHARP_CORNER] else math.inf
        leg_end, is_sharp = _next_corner(fixes, anchor, limit, corridor / 2, max_length)
        role = PLAIN_VERTEX
        if leg_end < 0:
            if not run_ends:
                break
            leg_end = limit
            role = ENDS_RUN
        state[AFTER_SHARP_CORNER] = is_sharp
        count = _add_vertex(fixes, leg_end, role, vertices, count)
        vertices[count - 1, BOW] = _bow(fixes, anchor, leg_end)
        anchor = leg_end
    state[ANCHOR] = anchor
    return count


@inner
def _add_vertex(fixes: np.ndarray, fix: int, role: int, vertices: np.ndarray, count: int) -> int:
    """Write a fix as the next vertex, and return the new number of vertices."""
    for column in range(FIX_WIDTH):
        vertices[count, column] = fixes[fix, column]
    vertices[count, ROLE] = role
    vertices[count, CENTRE_EAST] = 0
    vertices[count, CENTRE_NORTH] = 0
    vertices[count, BOW] = 0
    return count + 1


@inner
def _close_stop(fixes: np.ndarray, state: np.ndarray, vertices: np.ndarray, count: int) -> int:
    """Write the last fix of the open stop as a vertex, with the displacement to the stop's centre."""
    fix = int(state[ANCHOR])
    dx = state[STOP_X] - fixes[fix, X]
    dy = state[STOP_Y] - fixes[fix, Y]
    north = fixes[fix, NORTH]
    _add_vertex(fixes, fix, ENDS_STOP, vertices, count)
    vertices[count, CENTRE_EAST] = dx * math.cos(north) - dy * math.sin(north)
    vertices[count, CENTRE_NORTH] = dx * math.sin(north) + dy * math.cos(north)
    state[STOP_SIZE] = 0
    state[SCAN] = fix + 1
    return count + 1


@inner
def _next_corner(fixes: np.ndarray, anchor: int, limit: int, half_width: float, max_length: float) -> tuple[int, bool]:
    """The vertex after ``anchor``, or −1 if one leg reaches ``limit``; and whether it is a sharp corner.

    Each fix narrows the fan of directions in which a leg passes within ``half_width`` of it. When a fix leaves the fan
    or falls back, the path has bent, and it did so at the fix that lies farthest from the chord.
    """
    x, y = fixes[anchor, X], fixes[anchor, Y]
    left_x = left_y = 0.0  # the edges of the fan
    right_x = right_y = 0.0
    reach = 0.0  # the greatest distance from the anchor so far
    last_fix = min(limit, anchor + _MAX_LEG_FIXES)
    for fix in range(anchor + 1, last_fix + 1):
        dx = fixes[fix, X] - x
        dy = fixes[fix, Y] - y
        distance = math.sqrt(dx * dx + dy * dy)
        has_fan = reach > half_width
        if has_fan:
            is_left_of_fan = left_x * dy - left_y * dx > 0
            is_right_of_fan = right_x * dy - right_y * dx < 0
            if is_left_of_fan or is_right_of_fan or distance < reach - half_width:
                corner = _farthest_from_chord(fixes, anchor, fix)
                return corner, _is_sharp(fixes, anchor, corner, fix, half_width)
            if reach >= max_length and distance_to(fixes, fix - 1, x, y) >= max_length:
                return fix - 1, False
        if distance > half_width:
            # The two tangents from the anchor to a circle of half the corridor round this fix.
            tangent = math.sqrt(distance * distance - half_width * half_width)
            new_left_x = dx * tangent - dy * half_width
            new_left_y = dy * tangent + dx * half_width
            new_right_x = dx * tangent + dy * half_width
            new_right_y = dy * tangent - dx * half_width
            if not has_fan or left_x * new_left_y - left_y * new_left_x < 0:
                left_x = new_left_x
                left_y = new_left_y
            if not has_fan or right_x * new_right_y - right_y * new_right_x > 0:
                right_x = new_right_x
                right_y = new_right_y
        reach = max(reach, distance)
    if last_fix < limit:
        return last_fix, False
    return -1, False


@inner
def _is_sharp(fixes: np.ndarray, anchor: int, corner: int, beyond: int, half_width: float) -> bool:
    """Whether a corner is sharp, and not one of a wide curve, whose legs are long and must not be cut short."""
    x, y = fixes[corner, X], fixes[corner, Y]
    length_in = distance_to(fixes, anchor, x, y)
    if length_in < _WIDE_CURVE_LEG_HALF_WIDTHS * half_width:
        return True
    length_out = distance_to(fixes, beyond, x, y)
    in_x = x - fixes[anchor, X]
    in_y = y - fixes[anchor, Y]
    out_x = fixes[beyond, X] - x
    out_y = fixes[beyond, Y] - y
    return in_x * out_x + in_y * out_y < _WIDE_CURVE_COSINE * length_in * length_out


@inner
def _farthest_from_chord(fixes: np.ndarray, first: int, last: int) -> int:
    """The fix between two others that lies farthest from the line that joins them."""
    x, y = fixes[first, X], fixes[first, Y]
    chord_x = fixes[last, X] - x
    chord_y = fixes[last, Y] - y
    chord_squared = max(chord_x * chord_x + chord_y * chord_y, TINY_SQUARE_M2)
    farthest = last - 1
    greatest_distance = -1.0
    for fix in range(first + 1, last):
        along = (fixes[fix, X] - x) * chord_x + (fixes[fix, Y] - y) * chord_y
        share = min(max(along / chord_squared, 0.0), 1.0)
        distance = distance_to(fixes, fix, x + share * chord_x, y + share * chord_y)
        if distance > greatest_distance * _TIE_FACTOR:
            farthest = fix
            greatest_distance = distance
    return farthest


@inner
def _bow(fixes: np.ndarray, first: int, last: int) -> float:
    """The height of the parabola that best fits a leg's fixes, or NaN if they are too few to show one.

    It is a least-squares fit of v to u and u². u runs along the leg from −1 to 1, and v is metres to its left.
    """
    x, y = fixes[first, X], fixes[first, Y]
    length = distance_to(fixes, last, x, y)
    size = last - first + 1
    if size < _MIN_BOW_FIXES or length == 0:
        return math.nan
    unit_x = (fixes[last, X] - x) / length
    unit_y = (fixes[last, Y] - y) / length

    sum_u = sum_u2 = sum_u3 = sum_u4 = 0.0
    sum_v = sum_uv = sum_u2v = 0.0
    for fix in range(first, last + 1):
        dx = fixes[fix, X] - x
        dy = fixes[fix, Y] - y
        u = 2 * (dx * unit_x + dy * unit_y) / length - 1
        v = dy * unit_x - dx * unit_y
        u2 = u * u
        sum_u += u
        sum_u2 += u2
        sum_u3 += u2 * u
        sum_u4 += u2 * u * u
        sum_v += v
        sum_uv += u * v
        sum_u2v += u2 * v

    # Sums of products about the means, which leave two normal equations.
    u_u = sum_u2 - sum_u * sum_u / size
    u_u2 = sum_u3 - sum_u * sum_u2 / size
    u2_u2 = sum_u4 - sum_u2 * sum_u2 / size
    determinant = u_u * u2_u2 - u_u2 * u_u2
    if determinant < _MIN_BOW_DETERMINANT:
        return math.nan
    u_v = sum_uv - sum_u * sum_v / size
    u2_v = sum_u2v - sum_u2 * sum_v / size
    return (u_u2 * u_v - u_u * u2_v) / determinant
