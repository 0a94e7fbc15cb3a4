"""Two quick ways to tell whether a shortcut keeps a tolerance, without measuring every fix that it skips.

- *The box.* A shortcut from an anchor has one velocity, and each fix that it must pass allows only some. The box holds
  the velocities that all fixes so far allow. Once it is empty, no longer shortcut from that anchor can fit.
- *Blocks.* A block of fixes strays from its own shortcut by its *bulge*. If both its ends are within the tolerance with
  that to spare, so is all of it.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, innermost
from sthelix_geo.helix.shortcuts import SINE_SERIES_DIVISOR, Trajectories, central_angle, miss_of, worst_miss

NO_FIX = -1

# The box is its least velocity along each axis of Earth-centred space, and then its greatest.
_AXES = 3

# The box must never rule out a shortcut that fits. So it is widened for rounding, and for the error of treating the
# surface as a plane, which has a term in the square of the angle and one in its fourth power.
_ROUNDING_MARGIN = 1.000001
_SQUARE_ERROR = 0.01
_FOURTH_POWER_ERROR = 0.3

_BLOCK_GROWTH = 4  # blocks hold 4, 16, 64… fixes; it must be a power of two
_BULGE_MARGIN = 1.001  # on a curved surface, misses do not add up exactly


@inner
def new_box() -> np.ndarray:
    return np.zeros(2 * _AXES)


@innermost
def open_box(box: np.ndarray) -> None:
    """Allow every velocity."""
    for axis in range(_AXES):
        box[axis] = -np.inf
        box[axis + _AXES] = np.inf


@innermost
def is_empty(box: np.ndarray) -> bool:
    return box[0] > box[_AXES] or box[1] > box[1 + _AXES] or box[2] > box[2 + _AXES]


@innermost
def narrow_box(box: np.ndarray, fixes: Trajectories, anchor: int, fix: int, tolerance: float) -> bool:
    """Narrow the box to the velocities that leave ``anchor`` and pass ``fix``.

    Returns whether the velocity that ends at ``fix`` was in the box, as it must be for that shortcut to fit.
    """
    points, up, seconds, curvature = fixes
    x = points[fix, 0] - points[anchor, 0]
    y = points[fix, 1] - points[anchor, 1]
    z = points[fix, 2] - points[anchor, 2]
    height = x * up[anchor, 0] + y * up[anchor, 1] + z * up[anchor, 2]
    squared_chord = x * x + y * y + z * z
    squared_angle = squared_chord * curvature * curvature
    per_second = 1 / (seconds[fix] - seconds[anchor])

    plane_error = math.sqrt(squared_chord) * squared_angle * (_SQUARE_ERROR + _FOURTH_POWER_ERROR * squared_angle)
    slack = (tolerance * (_ROUNDING_MARGIN + squared_angle) + plane_error) * per_second
    error = slack - tolerance * per_second
    level_to_velocity = (1 + squared_angle / SINE_SERIES_DIVISOR) * per_second

    was_inside = True
    for axis, part in enumerate((x, y, z)):
        velocity = (part - height * up[anchor, axis]) * level_to_velocity
        least = box[axis]
        greatest = box[axis + _AXES]
        was_inside = was_inside and least - error <= velocity <= greatest + error
        box[axis] = max(least, velocity - slack)
        box[axis + _AXES] = min(greatest, velocity + slack)
    return was_inside


@inner
def block_bulges(fixes: Trajectories, tolerance: float) -> np.ndarray:
    """The bulge of each block of every size, at the index of its middle fix, which no other block has."""
    count = len(fixes.seconds)
    bulges = np.zeros(count)
    size = _BLOCK_GROWTH
    while size < count:
        for start in range(0, count - size, size):
            bulges[start + size // 2] = worst_miss(fixes, start, start + size, tolerance) * _BULGE_MARGIN
        size *= _BLOCK_GROWTH
    return bulges


@innermost
def first_too_far(fixes: Trajectories, bulges: np.ndarray, start: int, end: int, tolerance: float) -> tuple[int, int]:
    """A fix that rules out a shortcut, or `NO_FIX`; and the number of distances that were measured.

    It goes along the shortcut in the largest blocks that can be passed whole.
    """
    angle = central_angle(fixes, start, end)
    fix = start
    miss = 0.0
    size = 1
    measured = 0
    while fix < end - 1:
        begins_larger_block = fix & (_BLOCK_GROWTH * size - 1) == 0
        if begins_larger_block:
            size *= _BLOCK_GROWTH
        while size > 1 and (fix + size > end or miss + bulges[fix + size // 2] > tolerance):
            size //= _BLOCK_GROWTH

        while True:
            next_miss = miss_of(fixes, start, end, angle, fix + size)
            measured += 1
            if next_miss > tolerance:
                return fix + size, measured
            if size > 1 and next_miss + bulges[fix + size // 2] > tolerance:
                size //= _BLOCK_GROWTH
            else:
                break
        fix += size
        miss = next_miss
    return NO_FIX, measured
