"""From vertices to segments: straights, turns, circles and stops.

A *bend* is a run of vertices that turn the same way with no straight between them. A place on a track is a vertex and
the share of the following leg. ``xy`` holds each vertex's X, Y and BOW. As in `corridor`, only what
later vertices cannot change is decided.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo.movement.corridor import EXIT_CORRIDORS

KINDS = ("straight", "left", "right", "circle", "stop")
STRAIGHT, LEFT, RIGHT, CIRCLE, STOP = range(5)
# Columns of segments. ANGLE is in radians, clockwise, and GAP is how far a circle is from closing.
TRACK, KIND, FIRST, FIRST_SHARE, LAST, LAST_SHARE, ANGLE, GAP = range(8)
# Columns of the state: where the open segment and the run began, and the next vertex to look at.
OPEN, OPEN_SHARE, RUN, NEXT = range(4)
STATE_WIDTH = 4
CONTEXT = 8
"""How many vertices before and after a bend can bear on it."""
LONGEST = 512
"""A straight or a bend has at most this many vertices, which bounds what a stream holds."""
FULL = math.radians(330)
"""A circle's 360°, less what the legs into and out of it can cut off."""
_LAP_VERTICES = 256


@kernel(cost_us=60)
def segment(
    xy: np.ndarray,
    ends_run: np.ndarray,
    ends_stop: np.ndarray,
    offsets: np.ndarray,
    states: np.ndarray,
    rule: tuple[float, float, float],
) -> np.ndarray:
    """The segments that are now final. ``rule`` is the corridor, the least angle of a turn, and the turn length."""
    out = np.zeros((2 * len(xy), 8))
    count = 0
    for track in range(len(states)):
        low, high, state, before = offsets[track], offsets[track + 1], states[track], count
        points = xy[low:high]
        while state[RUN] < high - low - 1:
            run = int(state[RUN])
            end = max(run + 1, int(state[OPEN]))
            if run >= 0 and ends_stop[low + end]:
                count = _close(points, state, STOP, end, 0.0, out, count)
            else:
                while end < high - low - 1 and not ends_run[low + end]:
                    end += 1
                count = _one_run(points[: end + 1], ends_run[low + end], state, rule, out, count)
                if not ends_run[low + end]:
                    break
            state[RUN] = state[NEXT] = end
        for row in range(before, count):
            out[row, TRACK] = track
    return out[:count].copy()


@inner
def _one_run(
    xy: np.ndarray, whole: bool, state: np.ndarray, rule: tuple[float, float, float], out: np.ndarray, count: int
) -> int:
    """Segment the movement between two stops, of which ``xy`` holds the ``whole`` or only the start."""
    end, run = len(xy) - 1, max(int(state[RUN]), 0)
    first = max(int(state[NEXT]), run + 1)
    while first < end:
        last, angle = _bend(xy, first, whole, rule[0])
        if last < 0 or not (whole or _walk(xy, last, end, 3 * rule[0])[2]):
            break
        if _counts(xy, run, first, last, angle, rule):
            count = _close_bend(xy, whole, first, last, angle, state, rule[0], out, count)
        elif last - state[OPEN] >= LONGEST:
            count = _close(xy, state, STRAIGHT, last, 0.5, out, count)
        first = last + 1
    state[NEXT] = first
    if whole and state[OPEN] < end:
        count = _close(xy, state, STRAIGHT, end, 0.0, out, count)
    return count


@inner
def _leg(xy: np.ndarray, i: int) -> float:
    return math.sqrt((xy[i + 1, 0] - xy[i, 0]) ** 2 + (xy[i + 1, 1] - xy[i, 1]) ** 2)


@inner
def _clockwise(ax: float, ay: float, bx: float, by: float) -> float:
    cross, dot = ay * bx - ax * by, ax * bx + ay * by
    # An exact about-turn has no side. Rounding must not pick one.
    return math.pi if abs(cross) < -1e-7 * dot else math.atan2(cross, dot)


@inner
def _turn(xy: np.ndarray, i: int) -> float:
    x, y = xy[i, 0], xy[i, 1]
    return _clockwise(x - xy[i - 1, 0], y - xy[i - 1, 1], xy[i + 1, 0] - x, xy[i + 1, 1] - y)


@inner
def _bend(xy: np.ndarray, first: int, whole: bool, corridor: float) -> tuple[int, float]:
    """The last vertex of the bend that starts at ``first``, or −1 if that is not yet known; and the bend's angle."""
    last, end = first, len(xy) - 1
    angle = _turn(xy, first)
    lap, lap_angle = first, angle
    while last - first < LONGEST and _leg(xy, last) < EXIT_CORRIDORS * corridor:
        if last + 1 == end:
            return last if whole else -1, angle
        if not _same_bend(xy, last, corridor):
            break
        last, angle = last + 1, angle + _turn(xy, last + 1)
        if abs(abs(angle) - 2 * math.pi) < abs(abs(lap_angle) - 2 * math.pi) and abs(lap_angle) < 2 * math.pi:
            lap, lap_angle = last, angle
        if abs(lap_angle) >= FULL and abs(angle - lap_angle) >= FULL:
            return lap, lap_angle
    return last, angle


@inner
def _same_bend(xy: np.ndarray, i: int, corridor: float) -> bool:
    """Whether the leg after a vertex is a chord of a curve, and not a straight between two bends.

    On a curve of any radius, neighbouring legs and angles are alike, and they tell how far a leg's fixes bow out.
    """
    one, other, length, bow = _turn(xy, i), _turn(xy, i + 1), _leg(xy, i), xy[i + 1, 2]
    if one * other <= 0 or length <= 3 * corridor:
        return one * other > 0
    if min(abs(one), abs(other)) < 0.35 * max(abs(one), abs(other)):
        return False
    if length > max(4.5 * corridor, 2 * _leg(xy, i - 1), 2 * _leg(xy, i + 1)):
        return False
    expected = length * (one + other) / 16
    return abs(expected) <= 0.27 * corridor or (abs(expected) <= corridor / 2 and not bow / expected < 0.6)


@inner
def _walk(xy: np.ndarray, start: int, bound: int, length: float) -> tuple[float, float, bool]:
    """The way from a vertex to the point ``length`` along the legs toward ``bound``, and whether they go that far."""
    step = 1 if bound > start else -1
    i = start
    while i != bound and abs(i - start) < CONTEXT:
        leg = _leg(xy, min(i, i + step))
        if leg >= length:
            share = length / leg
            x, y = xy[i, 0] + share * (xy[i + step, 0] - xy[i, 0]), xy[i, 1] + share * (xy[i + step, 1] - xy[i, 1])
            return x - xy[start, 0], y - xy[start, 1], True
        i, length = i + step, length - leg
    return xy[i, 0] - xy[start, 0], xy[i, 1] - xy[start, 1], abs(i - start) == CONTEXT


@inner
def _counts(xy: np.ndarray, run: int, first: int, last: int, angle: float, rule: tuple[float, float, float]) -> bool:
    """Whether a bend is a circle or a turn. A small one must still show from two corridors away, as jitter does not."""
    corridor, least, within = rule
    span = 0.0
    for i in range(first, last):
        span += _leg(xy, i)
    if abs(angle) >= FULL:
        return span >= 3 * corridor
    if abs(angle) < least or not _gathers(xy, first, last, least, within):
        return False
    if span >= 3 * corridor:
        return True
    ax, ay, _ = _walk(xy, first, run, 2 * corridor)
    bx, by, _ = _walk(xy, last, len(xy) - 1, 2 * corridor)
    if min(ax * ax + ay * ay, bx * bx + by * by) < corridor * corridor:
        return False
    if span + _leg(xy, first - 1) + _leg(xy, last) < 3 * corridor:
        return False
    wide = _clockwise(-ax, -ay, bx, by)
    return abs(wide) >= least if wide * angle > 0 else abs(angle) > 0.75 * math.pi and abs(wide) > math.pi / 2


@inner
def _gathers(xy: np.ndarray, first: int, last: int, least: float, within: float) -> bool:
    """Whether some stretch of the bend, no longer than ``within``, turns by ``least``."""
    tail, angle, length = first, 0.0, 0.0
    for head in range(first, last + 1):
        angle += abs(_turn(xy, head))
        while length > within and tail < head:
            angle, length, tail = angle - abs(_turn(xy, tail)), length - _leg(xy, tail), tail + 1
        if angle >= least:
            return True
        length += _leg(xy, head)
    return False


@inner
def _close_bend(
    xy: np.ndarray,
    whole: bool,
    first: int,
    last: int,
    angle: float,
    state: np.ndarray,
    corridor: float,
    out: np.ndarray,
    count: int,
) -> int:
    """Write a bend, with a corridor's length on each side, after the straight that leads to it if there is room."""
    lead = _leg(xy, first - 1)
    share = 1 - corridor / max(lead, 2 * corridor)
    before = share * lead - state[OPEN_SHARE] * _leg(xy, int(state[OPEN]))
    for i in range(int(state[OPEN]), first - 1):
        before += _leg(xy, i)
    if before > corridor and not (abs(angle) >= FULL and state[OPEN] == first - 1 and _goes_on(xy, state, corridor)):
        count = _close(xy, state, STRAIGHT, first - 1, share, out, count)
    kind = CIRCLE if abs(angle) >= FULL else RIGHT if angle > 0 else LEFT
    if whole and not _walk(xy, last, len(xy) - 1, 2 * corridor)[2]:
        count = _close(xy, state, kind, len(xy) - 1, 0.0, out, count)
    else:
        count = _close(xy, state, kind, last, corridor / max(_leg(xy, last), 2 * corridor), out, count)
    out[count - 1, ANGLE] = angle
    out[count - 1, GAP] = _closing_gap(xy, first, last) if kind == CIRCLE else math.nan
    return count


@inner
def _goes_on(xy: np.ndarray, state: np.ndarray, corridor: float) -> bool:
    """Whether the open segment begins on a chord of a curve, as it does between two laps."""
    i = int(state[OPEN])
    return i > state[RUN] and _same_bend(xy, i, corridor)


@inner
def _close(xy: np.ndarray, state: np.ndarray, kind: int, last: int, share: float, out: np.ndarray, count: int) -> int:
    """End the open segment at a place, and open the next one there."""
    out[count, KIND], out[count, FIRST], out[count, FIRST_SHARE] = kind, state[OPEN], state[OPEN_SHARE]
    out[count, LAST], out[count, LAST_SHARE], out[count, GAP] = last, share, math.nan
    for i in range(int(state[OPEN]) + 1, last + 1 if share else last):
        out[count, ANGLE] += _turn(xy, i)
    state[OPEN], state[OPEN_SHARE] = last, share
    return count + 1


@inner
def _closing_gap(xy: np.ndarray, first: int, last: int) -> float:
    """How near a circle's last quarter, or the leg out of it, comes to its first vertex."""
    angle, least = 0.0, math.inf
    for i in range(first, last + 1):
        angle += _turn(xy, i)
        if i == last or abs(angle) >= 1.5 * math.pi:
            dx, dy = xy[i + 1, 0] - xy[i, 0], xy[i + 1, 1] - xy[i, 1]
            px, py = xy[first, 0] - xy[i, 0], xy[first, 1] - xy[i, 1]
            share = min(max((px * dx + py * dy) / max(dx * dx + dy * dy, 1e-300), 0.0), 1.0)
            least = min(least, math.sqrt((px - share * dx) ** 2 + (py - share * dy) ** 2))
    return least


@kernel(cost_us=40)
def laps(xy: np.ndarray, offsets: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """Circles made of separate turns, such as a walk round a block, as rows of segments.

    The vertices ``taken`` by circle segments are left out of the list of angles. So is each lap once it is found, so
    that the innermost comes first and an outer one can enclose it.
    """
    out = np.zeros((len(xy) // 2 + 1, 8))
    stack, angles = np.empty(len(xy), np.int64), np.empty(len(xy))
    count = 0
    for track in range(len(offsets) - 1):
        points, size = xy[offsets[track] : offsets[track + 1]], 0
        for i in range(1, len(points) - 1):
            if taken[offsets[track] + i]:
                continue
            stack[size], angles[size] = i, _turn(points, i)
            size, angle = size + 1, 0.0
            for k in range(size - 1, max(size - _LAP_VERTICES, 0) - 1, -1):
                angle += angles[k]
                if abs(angle) >= FULL:
                    out[count, TRACK], out[count, KIND], out[count, ANGLE] = track, CIRCLE, angle
                    out[count, FIRST], out[count, LAST] = stack[k], i
                    out[count, GAP] = _closing_gap(points, stack[k], i)
                    count, size = count + 1, k
                    break
    return out[:count].copy()
