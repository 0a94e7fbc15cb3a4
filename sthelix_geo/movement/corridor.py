"""From fixes to vertices: find the stops, and cut the movement between them into legs that fit a corridor.

Tracks are first *unrolled*: laid on a plane step by step, keeping every step's length and every angle between steps. A
geodesic becomes a straight line, so the rest is plane geometry wherever on Earth the track runs.

Everything here can be resumed. It decides only what later fixes cannot change, and leaves a track's state in one row.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel

# Columns of unrolled fixes. TIME is in microseconds, and NORTH is the direction of true north in the plane, in radians.
TIME, LON, LAT, X, Y, NORTH = range(6)
# Further columns of vertices. A stop's last vertex holds the way to the stop's centre, in metres east and north.
# BOW is how far the fixes of the leg that arrives curve away from their chord, positive if they turn clockwise.
FLAGS, CENTRE_EAST, CENTRE_NORTH, BOW = range(6, 10)
ENDS_RUN, ENDS_STOP = 1, 2
# Columns of the state. ANCHOR is the fix of the latest vertex or, in a stop, the latest fix that belongs to the stop.
ANCHOR, SCAN, BEGUN, AT_REST, MEAN_X, MEAN_Y, CORNERED = range(7)
STATE_WIDTH = 7
LONGEST_LEG = 2048
"""A leg has at most this many fixes, which bounds what a stream holds."""
EXIT_CORRIDORS = 14
"""The leg out of a sharp corner ends once it is this long, so that a turn is final without waiting for the next one."""


@kernel(cost_us=2)
def unroll(fresh: np.ndarray, rows: np.ndarray, leaving: np.ndarray, arriving: np.ndarray, length: np.ndarray) -> None:
    """Fill in X, Y and NORTH of each ``fresh`` row from the row before it, given the geodesics between them."""
    for k in range(len(fresh)):
        i = fresh[k]
        direction = rows[i - 1, NORTH] + math.radians(leaving[k])
        rows[i, X] = rows[i - 1, X] + length[k] * math.sin(direction)
        rows[i, Y] = rows[i - 1, Y] + length[k] * math.cos(direction)
        rows[i, NORTH] = rows[i - 1, NORTH] + math.radians((leaving[k] - arriving[k] + 180) % 360 - 180)


@kernel(cost_us=20)
def linearise(
    rows: np.ndarray, offsets: np.ndarray, states: np.ndarray, closing: bool, corridor: float, stop: float, gap: float
) -> tuple[np.ndarray, np.ndarray]:
    """The new vertices of each track, and how many it has. ``stop`` and ``gap`` are in microseconds."""
    vertices = np.empty((len(rows), 10))  # Only the rows that get written take up memory.
    counts = np.zeros(len(states), np.int64)
    total = 0
    for track in range(len(states)):
        fixes = rows[offsets[track] : offsets[track + 1]]
        counts[track] = _one_track(fixes, states[track], closing, corridor, stop, gap, vertices[total:])
        total += counts[track]
    return vertices[:total].copy(), counts


@inner
def _one_track(
    fixes: np.ndarray, state: np.ndarray, closing: bool, corridor: float, stop: float, gap: float, out: np.ndarray
) -> int:
    count = 0
    if not state[BEGUN]:
        count, state[BEGUN] = _emit(fixes, 0, 0, out, count), 1
    while True:
        if state[AT_REST]:
            if not _stay(fixes, state, closing, corridor, stop, gap):
                return count
            count = _emit_stop(fixes, state, out, count)
        anchor = int(state[ANCHOR])
        limit, stop_end = _next_stop(fixes, state, closing, corridor, stop, gap)
        ends = stop_end >= 0 or closing
        while anchor < limit:
            most = EXIT_CORRIDORS * corridor if state[CORNERED] else math.inf
            corner, bent = _next_corner(fixes, anchor, limit, corridor / 2, most)
            if corner < 0 and not ends:
                break
            state[CORNERED] = bent
            end = limit if corner < 0 else corner
            count = _emit(fixes, end, ENDS_RUN if corner < 0 else 0, out, count)
            out[count - 1, BOW], anchor = _bow(fixes, anchor, end), end
        state[ANCHOR] = anchor
        if stop_end < 0:
            return count
        state[ANCHOR] = stop_end


@inner
def _emit(fixes: np.ndarray, i: int, flags: int, out: np.ndarray, count: int) -> int:
    for column in range(FLAGS):
        out[count, column] = fixes[i, column]
    out[count, FLAGS], out[count, CENTRE_EAST], out[count, CENTRE_NORTH], out[count, BOW] = flags, 0, 0, 0
    return count + 1


@inner
def _emit_stop(fixes: np.ndarray, state: np.ndarray, out: np.ndarray, count: int) -> int:
    i = int(state[ANCHOR])
    dx, dy, north = state[MEAN_X] - fixes[i, X], state[MEAN_Y] - fixes[i, Y], fixes[i, NORTH]
    _emit(fixes, i, ENDS_STOP, out, count)
    out[count, CENTRE_EAST] = dx * math.cos(north) - dy * math.sin(north)
    out[count, CENTRE_NORTH] = dx * math.sin(north) + dy * math.cos(north)
    state[AT_REST], state[SCAN] = 0, i + 1
    return count + 1


@inner
def _apart(fixes: np.ndarray, i: int, x: float, y: float) -> float:
    dx, dy = fixes[i, X] - x, fixes[i, Y] - y
    return math.sqrt(dx * dx + dy * dy)


@inner
def _next_stop(
    fixes: np.ndarray, state: np.ndarray, closing: bool, corridor: float, stop: float, gap: float
) -> tuple[int, int]:
    """The last fix that is known to come before a stop or to begin it, and the end of the stop's first part, or −1."""
    last = len(fixes) - 1
    i = j = int(state[SCAN])
    while i <= last:
        while j <= last and fixes[j, TIME] - fixes[i, TIME] < stop:
            j += 1
        if j > last:
            break
        if _apart(fixes, j, fixes[i, X], fixes[i, Y]) > corridor:
            i += 1
        elif _is_still(fixes, i, j, state, corridor, gap):
            return i, j
        else:
            i += 1 + (j - i) // 32  # Keeps the work linear, however many fixes a stop has.
    state[SCAN] = i
    return last if closing else min(i, last), -1


@inner
def _is_still(fixes: np.ndarray, first: int, last: int, state: np.ndarray, corridor: float, gap: float) -> bool:
    """Whether the fixes huddle round their mean, which then goes into the state."""
    number = last - first + 1
    x = y = squares = 0.0
    for i in range(first, last + 1):
        if i > first and fixes[i, TIME] - fixes[i - 1, TIME] > gap:
            return False
        x += fixes[i, X] / number
        y += fixes[i, Y] / number
    for i in range(first, last + 1):
        distance = _apart(fixes, i, x, y)
        squares += distance * distance
    if (
        squares > number * (corridor / 5) ** 2
        or max(_apart(fixes, first, x, y), _apart(fixes, last, x, y)) > corridor / 2
    ):
        return False
    state[AT_REST], state[MEAN_X], state[MEAN_Y] = number, x, y
    return True


@inner
def _stay(fixes: np.ndarray, state: np.ndarray, closing: bool, corridor: float, stop: float, gap: float) -> bool:
    """Extend a stop, and say whether it is over. A brief stray, or one wild fix, does not end it."""
    far = 0
    for i in range(int(state[ANCHOR]) + 1, len(fixes)):
        if fixes[i, TIME] - fixes[i - 1, TIME] > gap:
            return True
        distance = _apart(fixes, i, state[MEAN_X], state[MEAN_Y])
        far = far + 1 if distance > corridor else 0
        if distance <= corridor / 2:
            state[ANCHOR] = i
            state[AT_REST] += 1
            state[MEAN_X] += (fixes[i, X] - state[MEAN_X]) / state[AT_REST]
            state[MEAN_Y] += (fixes[i, Y] - state[MEAN_Y]) / state[AT_REST]
        elif far == 2 or fixes[i, TIME] - fixes[int(state[ANCHOR]), TIME] > stop:
            return True
    if closing and not far:
        state[ANCHOR] = len(fixes) - 1
    return closing


@inner
def _next_corner(fixes: np.ndarray, anchor: int, limit: int, half: float, most: float) -> tuple[int, bool]:
    """The vertex after ``anchor``, or −1 if one leg reaches ``limit``; and whether it is a sharp corner.

    Each fix narrows the fan of directions in which a leg passes within ``half`` of it. When a fix leaves the fan or
    falls back, the path has bent, and it did so at the fix that lies farthest from the chord.
    """
    size = min(limit - anchor, LONGEST_LEG) + 1
    x, y = fixes[anchor, X], fixes[anchor, Y]
    left_x = left_y = right_x = right_y = reach = 0.0
    for k in range(1, size):
        dx, dy = fixes[anchor + k, X] - x, fixes[anchor + k, Y] - y
        distance = math.sqrt(dx * dx + dy * dy)
        if reach > half:
            outside = left_x * dy - left_y * dx > 0 or right_x * dy - right_y * dx < 0
            if outside or distance < reach - half:
                corner = _farthest(fixes, anchor, anchor + k)
                return corner, _is_sharp(fixes, anchor, corner, anchor + k, half)
            if reach >= most and _apart(fixes, anchor + k - 1, x, y) >= most:
                return anchor + k - 1, False
        if distance > half:
            along = math.sqrt(distance * distance - half * half)
            ax, ay = dx * along - dy * half, dy * along + dx * half
            bx, by = dx * along + dy * half, dy * along - dx * half
            if reach <= half or left_x * ay - left_y * ax < 0:
                left_x, left_y = ax, ay
            if reach <= half or right_x * by - right_y * bx > 0:
                right_x, right_y = bx, by
        reach = max(reach, distance)
    return anchor + LONGEST_LEG if limit - anchor > LONGEST_LEG else -1, False


@inner
def _is_sharp(fixes: np.ndarray, anchor: int, corner: int, beyond: int, half: float) -> bool:
    """Whether a corner is other than one of a wide curve, whose legs are long and must not be cut short."""
    x, y = fixes[corner, X], fixes[corner, Y]
    before, after = _apart(fixes, anchor, x, y), _apart(fixes, beyond, x, y)
    onward = (x - fixes[anchor, X]) * (fixes[beyond, X] - x) + (y - fixes[anchor, Y]) * (fixes[beyond, Y] - y)
    return before < 8 * half or onward < math.cos(math.radians(15)) * before * after


@inner
def _farthest(fixes: np.ndarray, first: int, last: int) -> int:
    x, y = fixes[first, X], fixes[first, Y]
    dx, dy = fixes[last, X] - x, fixes[last, Y] - y
    square = max(dx * dx + dy * dy, 1e-300)
    best, most = last - 1, -1.0
    for i in range(first + 1, last):
        share = min(max(((fixes[i, X] - x) * dx + (fixes[i, Y] - y) * dy) / square, 0.0), 1.0)
        distance = _apart(fixes, i, x + share * dx, y + share * dy)
        if distance > most * (1 + 1e-6):  # Of equals, rounding does not choose.
            best, most = i, distance
    return best


@inner
def _bow(fixes: np.ndarray, first: int, last: int) -> float:
    """The height of the parabola that best fits a leg's fixes, or NaN if they are too few to show one."""
    x, y = fixes[first, X], fixes[first, Y]
    length, number = _apart(fixes, last, x, y), last - first + 1
    if number < 4 or length == 0:
        return math.nan
    dx, dy = (fixes[last, X] - x) / length, (fixes[last, Y] - y) / length
    u1 = u2 = u3 = u4 = v0 = v1 = v2 = 0.0
    for i in range(first, last + 1):
        u = 2 * ((fixes[i, X] - x) * dx + (fixes[i, Y] - y) * dy) / length - 1
        v = (fixes[i, Y] - y) * dx - (fixes[i, X] - x) * dy
        u1, u2, u3, u4 = u1 + u, u2 + u * u, u3 + u * u * u, u4 + u * u * u * u
        v0, v1, v2 = v0 + v, v1 + u * v, v2 + u * u * v
    linear, mixed, square = u2 - u1 * u1 / number, u3 - u1 * u2 / number, u4 - u2 * u2 / number
    spread = linear * square - mixed * mixed
    if spread < 1e-3:
        return math.nan
    return (mixed * (v1 - u1 * v0 / number) - linear * (v2 - u2 * v0 / number)) / spread
