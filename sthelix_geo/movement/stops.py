"""Finding stops in the fixes of one unrolled track. These functions are parts of the kernel in `corridor`."""

import math
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner
from sthelix_geo.movement.array_columns import ANCHOR, SCAN, STOP_SIZE, STOP_X, STOP_Y, TIME, X, Y

# A stop begins where the fixes lie within a fifth of a corridor of their mean (root mean square). A wider limit would
# take slow walking for a stop, and a narrower one would miss a stop in noisy fixes.
_STOP_RADII_PER_CORRIDOR = 5
# After a window of fixes fails as a stop, the search skips this part of it. So the work stays linear, however many
# fixes a window has.
_TRIES_PER_WINDOW = 32
# So many fixes in a row, each over a corridor away, end a stop. One alone may be a wild fix.
_FAR_FIXES_TO_LEAVE = 2


class StopRule(NamedTuple):
    """What counts as a stop. All are floats, so that the kernel is compiled only once."""

    corridor_m: float
    min_stop_us: float
    max_gap_us: float


@inner
def distance_to(fixes: np.ndarray, fix: int, x: float, y: float) -> float:
    """The distance from a fix to a point of the plane."""
    dx = fixes[fix, X] - x
    dy = fixes[fix, Y] - y
    return math.sqrt(dx * dx + dy * dy)


@inner
def find_stop(fixes: np.ndarray, state: np.ndarray, closing: bool, rule: StopRule) -> tuple[int, int]:
    """Look for the next window of fixes that lasts `min_stop` and stays still, and open a stop there.

    Returns the window's first and last fix. Without such a window, it returns the last fix up to which the track is
    known to move, and −1.
    """
    last_fix = len(fixes) - 1
    first = int(state[SCAN])
    last = first
    while first <= last_fix:
        while last <= last_fix and fixes[last, TIME] - fixes[first, TIME] < rule.min_stop_us:
            last += 1
        if last > last_fix:
            break
        if distance_to(fixes, last, fixes[first, X], fixes[first, Y]) > rule.corridor_m:
            first += 1
        elif _open_stop_if_still(fixes, first, last, state, rule):
            return first, last
        else:
            first += 1 + (last - first) // _TRIES_PER_WINDOW
    state[SCAN] = first
    moving_until = last_fix if closing else min(first, last_fix)
    return moving_until, -1


@inner
def _open_stop_if_still(fixes: np.ndarray, first: int, last: int, state: np.ndarray, rule: StopRule) -> bool:
    """Whether a window of fixes stays close to its mean. If so, that mean goes into the state."""
    size = last - first + 1
    mean_x = 0.0
    mean_y = 0.0
    for fix in range(first, last + 1):
        if fix > first and fixes[fix, TIME] - fixes[fix - 1, TIME] > rule.max_gap_us:
            return False
        mean_x += fixes[fix, X] / size
        mean_y += fixes[fix, Y] / size

    sum_of_squares = 0.0
    for fix in range(first, last + 1):
        distance = distance_to(fixes, fix, mean_x, mean_y)
        sum_of_squares += distance * distance
    radius = rule.corridor_m / _STOP_RADII_PER_CORRIDOR
    if sum_of_squares > size * radius**2:
        return False

    first_distance = distance_to(fixes, first, mean_x, mean_y)
    last_distance = distance_to(fixes, last, mean_x, mean_y)
    if max(first_distance, last_distance) > rule.corridor_m / 2:
        return False

    state[STOP_SIZE] = size
    state[STOP_X] = mean_x
    state[STOP_Y] = mean_y
    return True


@inner
def extend_stop(fixes: np.ndarray, state: np.ndarray, closing: bool, rule: StopRule) -> bool:
    """Add the fixes that belong to the open stop, and say whether it is over. A brief stray does not end it."""
    far_fixes = 0
    for fix in range(int(state[ANCHOR]) + 1, len(fixes)):
        if fixes[fix, TIME] - fixes[fix - 1, TIME] > rule.max_gap_us:
            return True
        distance = distance_to(fixes, fix, state[STOP_X], state[STOP_Y])
        far_fixes = far_fixes + 1 if distance > rule.corridor_m else 0
        if distance <= rule.corridor_m / 2:
            state[ANCHOR] = fix
            state[STOP_SIZE] += 1
            state[STOP_X] += (fixes[fix, X] - state[STOP_X]) / state[STOP_SIZE]
            state[STOP_Y] += (fixes[fix, Y] - state[STOP_Y]) / state[STOP_SIZE]
            continue
        away_us = fixes[fix, TIME] - fixes[int(state[ANCHOR]), TIME]
        if far_fixes == _FAR_FIXES_TO_LEAVE or away_us > rule.min_stop_us:
            return True
    if closing and not far_fixes:
        state[ANCHOR] = len(fixes) - 1
    return closing
