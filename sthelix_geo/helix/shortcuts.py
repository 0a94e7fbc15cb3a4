"""Shortcuts along a track, and how far the fixes that one skips lie from it.

A *shortcut* goes from one fix to a later one, along the surface and at a steady speed. A fix's *miss* is its distance
from where the shortcut is at its time, which is known as the synchronised Euclidean distance.
"""

import math
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, innermost, kernel

# Below these, a short series is as good as the trigonometry that it spares.
_SMALL_ANGLE_RAD = 0.03
_SMALL_DEPTH_RADII = 1e-4

SINE_SERIES_DIVISOR = 6
"""Of the series sin x = x − x³/6 + …, by which chords and arcs differ."""

_MAX_HALF_CHORD_RADII = 0.9999  # between antipodes there is no one shortcut


class Trajectories(NamedTuple):
    """The fixes of one or more tracks, in the form that kernels take."""

    points: np.ndarray  # in Earth-centred space, in metres
    up: np.ndarray  # the upward unit vector at each
    seconds: np.ndarray
    curvature: float  # 1 / radius of the surface, or 0 if it is flat


def misses(fixes: Trajectories, nodes: np.ndarray) -> np.ndarray:
    """How far each fix lies from the spine through the rows ``nodes``, among which are the ends of every track."""
    found = np.zeros(len(fixes.seconds))
    _measure_misses(found, fixes, nodes)
    return found


def thinned(fixes: Trajectories, offsets: np.ndarray, tolerance: np.ndarray, is_node: np.ndarray) -> np.ndarray:
    """``is_node`` without the nodes that each track's ``tolerance`` can spare."""
    is_node = is_node.copy()
    _thin(is_node, fixes, offsets, tolerance)
    return is_node


@innermost
def central_angle(fixes: Trajectories, start: int, end: int) -> float:
    """The angle at the Earth's centre between two fixes, in radians."""
    points = fixes.points
    x = points[end, 0] - points[start, 0]
    y = points[end, 1] - points[start, 1]
    z = points[end, 2] - points[start, 2]
    chord = math.sqrt(x * x + y * y + z * z) * fixes.curvature
    if chord < _SMALL_ANGLE_RAD:
        return chord
    return 2 * math.asin(min(chord / 2, _MAX_HALF_CHORD_RADII))


@innermost
def miss_of(fixes: Trajectories, start: int, end: int, angle: float, fix: int) -> float:
    """How far a fix lies from the shortcut from ``start`` to ``end``, whose `central_angle` is ``angle``."""
    points, up, seconds, curvature = fixes

    # The share of the time, and from it the share of the chord that lies under that point of the arc.
    share = (seconds[fix] - seconds[start]) / (seconds[end] - seconds[start])
    if angle < _SMALL_ANGLE_RAD:
        share += angle * angle * share * (1 - share) * (1 - 2 * share) * (1 / SINE_SERIES_DIVISOR)
    else:
        behind = math.sin(share * angle)
        ahead = math.sin((1 - share) * angle)
        share = behind / (behind + ahead)

    # From that point of the chord to the fix, split into a depth and a level part.
    x = points[fix, 0] - points[start, 0] - share * (points[end, 0] - points[start, 0])
    y = points[fix, 1] - points[start, 1] - share * (points[end, 1] - points[start, 1])
    z = points[fix, 2] - points[start, 2] - share * (points[end, 2] - points[start, 2])
    depth = x * up[fix, 0] + y * up[fix, 1] + z * up[fix, 2]
    x -= depth * up[fix, 0]
    y -= depth * up[fix, 1]
    z -= depth * up[fix, 2]
    level = math.sqrt(x * x + y * y + z * z)

    # The level part, lifted to the surface.
    depth_radii = depth * curvature
    if depth_radii < _SMALL_DEPTH_RADII:
        return level * (1 + depth_radii)
    return math.atan2(level * curvature, 1 - depth_radii) / curvature


@innermost
def worst_miss(fixes: Trajectories, start: int, end: int, enough: float) -> float:
    """The greatest miss of a shortcut, or the first that is above ``enough``."""
    angle = central_angle(fixes, start, end)
    worst = 0.0
    for fix in range(start + 1, end):
        worst = max(worst, miss_of(fixes, start, end, angle, fix))
        if worst > enough:
            break
    return worst


@inner
def next_node(is_node: np.ndarray, fix: int) -> int:
    """The first node after a fix. There must be one."""
    fix += 1
    while not is_node[fix]:
        fix += 1
    return fix


@kernel(cost_us=8)
def _measure_misses(found: np.ndarray, fixes: Trajectories, nodes: np.ndarray) -> None:
    for leg in range(len(nodes) - 1):
        start = nodes[leg]
        end = nodes[leg + 1]
        angle = central_angle(fixes, start, end)
        for fix in range(start + 1, end):
            found[fix] = miss_of(fixes, start, end, angle, fix)


@kernel(cost_us=30)
def _thin(is_node: np.ndarray, fixes: Trajectories, offsets: np.ndarray, tolerance: np.ndarray) -> None:
    for track in range(len(tolerance)):
        has_dropped = True
        while has_dropped:
            has_dropped = _thin_once(is_node, fixes, offsets[track], offsets[track + 1] - 1, tolerance[track])


@inner
def _thin_once(is_node: np.ndarray, fixes: Trajectories, first: int, last: int, tolerance: float) -> bool:
    """Drop the nodes that can go, and tell whether any could.

    No two neighbours go in one pass. So shortcuts double in length, and a long one is measured only a few times.
    """
    has_dropped = False
    before = first
    while before < last:
        node = next_node(is_node, before)
        if node == last:
            break
        after = next_node(is_node, node)
        if worst_miss(fixes, before, after, tolerance) <= tolerance:
            is_node[node] = False
            has_dropped = True
            before = after
        else:
            before = node
    return has_dropped
