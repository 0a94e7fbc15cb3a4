"""Shortcuts along a track: how far the fixes that one skips lie from it, and the fewest that keep a tolerance.

A track is ``(points, up, seconds, curvature)``: its fixes in Earth-centred space, the upward unit vector at each, their
times, and 1 / radius of the surface. A shortcut runs along the surface at a steady speed.
"""

import math

import numpy as np

from sthelix_geo._core.compiled import inner, innermost, kernel
from sthelix_geo._core.unionfind import root_of

Track = tuple[np.ndarray, np.ndarray, np.ndarray, float]

# The search is exact until it has measured this many distances; after that it tries only the likeliest shortcuts.
_CREDIT = 40_000_000
_CREDIT_PER_FIX = 300
_FEWEST_ANCHORS = 8
_TRIAL_SAVING = 40


def misses(track: Track, nodes: np.ndarray) -> np.ndarray:
    """How far each fix lies from where the spine is at its time. Each track's ends are among ``nodes``."""
    return _misses(*track, nodes)


def fewest_nodes(track: Track, offsets: np.ndarray, tolerance: np.ndarray, *, trial: bool = False) -> np.ndarray:
    """Which fixes are nodes: among equally few, those on the corners. A ``trial`` is one of many, and searches less."""
    keep = _fewest(*track, offsets, tolerance, _TRIAL_SAVING if trial else 1)
    if not trial:
        _settle(*track, offsets, keep)
    return keep


def thinned(track: Track, offsets: np.ndarray, tolerance: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """``keep`` without the nodes that the tolerance can spare."""
    keep = keep.copy()
    _thin(*track, offsets, tolerance, keep)
    return keep


@innermost
def _angle(p: np.ndarray, curvature: float, i: int, j: int) -> float:
    """The angle at the Earth's centre between two fixes."""
    x, y, z = p[j, 0] - p[i, 0], p[j, 1] - p[i, 1], p[j, 2] - p[i, 2]
    chord = math.sqrt(x * x + y * y + z * z) * curvature
    return chord if chord < 0.03 else 2 * math.asin(min(chord / 2, 0.9999))


@innermost
def _miss(
    p: np.ndarray, up: np.ndarray, t: np.ndarray, curvature: float, i: int, j: int, angle: float, k: int
) -> float:
    """How far fix ``k`` lies from the shortcut from ``i`` to ``j``, by lifting their chord to the surface."""
    u = (t[k] - t[i]) / (t[j] - t[i])
    if angle < 0.03:
        u += angle * angle * u * (1 - u) * (1 - 2 * u) * (1 / 6)
    else:
        u = math.sin(u * angle) / (math.sin(u * angle) + math.sin((1 - u) * angle))
    x = p[k, 0] - p[i, 0] - u * (p[j, 0] - p[i, 0])
    y = p[k, 1] - p[i, 1] - u * (p[j, 1] - p[i, 1])
    z = p[k, 2] - p[i, 2] - u * (p[j, 2] - p[i, 2])
    depth = x * up[k, 0] + y * up[k, 1] + z * up[k, 2]
    x, y, z = x - depth * up[k, 0], y - depth * up[k, 1], z - depth * up[k, 2]
    level, drop = math.sqrt(x * x + y * y + z * z), depth * curvature
    if drop < 1e-4:
        return level * (1 + drop)
    return math.atan2(level * curvature, 1 - drop) / curvature


@innermost
def _worst(p: np.ndarray, up: np.ndarray, t: np.ndarray, curvature: float, i: int, j: int, enough: float) -> float:
    """The greatest miss between two fixes, or the first that is above ``enough``."""
    angle, worst = _angle(p, curvature, i, j), 0.0
    for k in range(i + 1, j):
        worst = max(worst, _miss(p, up, t, curvature, i, j, angle, k))
        if worst > enough:
            break
    return worst


@kernel(cost_us=8)
def _misses(p: np.ndarray, up: np.ndarray, t: np.ndarray, curvature: float, nodes: np.ndarray) -> np.ndarray:
    found = np.zeros(len(t))
    for n in range(len(nodes) - 1):
        angle = _angle(p, curvature, nodes[n], nodes[n + 1])
        for k in range(nodes[n] + 1, nodes[n + 1]):
            found[k] = _miss(p, up, t, curvature, nodes[n], nodes[n + 1], angle, k)
    return found


@innermost
def _first_too_far(
    p: np.ndarray, up: np.ndarray, t: np.ndarray, curvature: float, bulges: np.ndarray, i: int, j: int, limit: float
) -> tuple[int, int]:
    """The first fix that rules out a shortcut, or −1; and the number of distances that it took to know.

    ``bulges`` holds how far each block of 4, 16, 64… fixes strays from its own shortcut, at the block's middle. A
    block whose ends are near enough, with that to spare, is passed whole.
    """
    angle, k, here, size, work = _angle(p, curvature, i, j), i, 0.0, 1, 0
    while k < j - 1:
        if k & (4 * size - 1) == 0:
            size *= 4
        while size > 1 and (k + size > j or here + bulges[k + size // 2] > limit):
            size //= 4
        there = _miss(p, up, t, curvature, i, j, angle, k + size)
        work += 1
        if there > limit:
            return k + size, work
        while size > 1 and there + bulges[k + size // 2] > limit:
            size //= 4
            there = _miss(p, up, t, curvature, i, j, angle, k + size)
            work += 1
            if there > limit:
                return k + size, work
        k, here = k + size, there
    return -1, work


@innermost
def _narrow(
    p: np.ndarray, up: np.ndarray, t: np.ndarray, curvature: float, i: int, k: int, limit: float, box: np.ndarray
) -> bool:
    """Narrow the box of velocities that can leave fix ``i`` and pass fix ``k``. Tell whether k's own was in it."""
    x, y, z = p[k, 0] - p[i, 0], p[k, 1] - p[i, 1], p[k, 2] - p[i, 2]
    squared, per_second = x * x + y * y + z * z, 1 / (t[k] - t[i])
    bend = squared * curvature * curvature
    depth = x * up[i, 0] + y * up[i, 1] + z * up[i, 2]
    slack = (limit * (1.000001 + bend) + math.sqrt(squared) * bend * (0.01 + 0.3 * bend)) * per_second
    scale, fits = (1 + bend / 6) * per_second, True
    for axis, part in enumerate((x, y, z)):
        velocity = (part - depth * up[i, axis]) * scale
        spare = slack - limit * per_second
        fits = fits and box[axis] - spare <= velocity <= box[axis + 3] + spare
        box[axis], box[axis + 3] = max(box[axis], velocity - slack), min(box[axis + 3], velocity + slack)
    return fits


@inner
def _search(p: np.ndarray, up: np.ndarray, t: np.ndarray, curvature: float, limit: float, saving: int) -> np.ndarray:
    """Breadth first over shortcuts, from the farthest fix of each level back. Returns each fix's previous node."""
    count = len(t)
    bulges, size = np.zeros(count), 4
    while size < count:
        for k in range(0, count - size, size):
            bulges[k + size // 2] = _worst(p, up, t, curvature, k, k + size, limit) * 1.001
        size *= 4
    parent, skip, queue, box = np.zeros(count, np.int64), np.arange(count + 1), np.zeros(count, np.int64), np.zeros(6)
    skip[0] = 1
    level, tail, farthest, witness, credit = 0, 1, 0, count, _CREDIT // saving
    while skip[count - 1] == count - 1:
        anchors, level = np.sort(queue[level:tail]), tail
        for rank in range(len(anchors)):
            if skip[count - 1] != count - 1 or (credit < 0 and rank >= _FEWEST_ANCHORS and tail > level):
                break
            i = passed = anchors[len(anchors) - 1 - rank]
            for axis in range(3):
                box[axis], box[axis + 3] = -np.inf, np.inf
            j = root_of(skip, i + 1)
            while j < count:
                if j - passed > 2:  # of the fixes that were reached already, the middle one tells most
                    _narrow(p, up, t, curvature, i, (passed + j) // 2, limit, box)
                fits = _narrow(p, up, t, curvature, i, j, limit, box)
                if box[0] > box[3] or box[1] > box[4] or box[2] > box[5]:
                    break
                stride = (j - passed) // 5 + 2
                for k in range(passed + stride, j, stride):
                    _narrow(p, up, t, curvature, i, k, limit, box)
                passed, credit = j, credit - 2
                if fits and i < witness < j:  # the fix that ruled out the last shortcut tends to rule out this one
                    fits = _miss(p, up, t, curvature, i, j, _angle(p, curvature, i, j), witness) <= limit
                if fits:
                    culprit, work = _first_too_far(p, up, t, curvature, bulges, i, j, limit)
                    credit -= work
                    if culprit >= 0:
                        witness = culprit
                    else:
                        parent[j], skip[j], queue[tail], tail = i, j + 1, j, tail + 1
                        credit += _CREDIT_PER_FIX // saving * max(j - farthest, 0)
                        farthest = max(farthest, j)
                leap = 1 if credit > 0 else max(1, min((j - i) // 8, count - 1 - j))
                j = root_of(skip, j + leap)
    return parent


@kernel(cost_us=200)
def _fewest(
    p: np.ndarray,
    up: np.ndarray,
    t: np.ndarray,
    curvature: float,
    offsets: np.ndarray,
    tolerance: np.ndarray,
    saving: int,
) -> np.ndarray:
    keep = np.zeros(len(t), np.bool_)
    for track in range(len(tolerance)):
        a, b = offsets[track], offsets[track + 1]
        keep[a] = keep[b - 1] = True
        if _worst(p, up, t, curvature, a, b - 1, tolerance[track]) > tolerance[track]:
            parent = _search(p[a:b], up[a:b], t[a:b], curvature, tolerance[track], saving)
            node = parent[b - a - 1]
            while node:
                keep[a + node], node = True, parent[node]
    return keep


@inner
def _next_kept(keep: np.ndarray, k: int) -> int:
    k += 1
    while not keep[k]:
        k += 1
    return k


@kernel(cost_us=60)
def _settle(
    p: np.ndarray, up: np.ndarray, t: np.ndarray, curvature: float, offsets: np.ndarray, keep: np.ndarray
) -> None:
    """Slide each node between its neighbours while that lessens the worse miss of its two shortcuts."""
    for track in range(len(offsets) - 1):
        for _ in range(2):
            before, last = offsets[track], offsets[track + 1] - 1
            node = _next_kept(keep, before) if last > before else last
            while node < last:
                after = _next_kept(keep, node)
                left = _worst(p, up, t, curvature, before, node, np.inf)
                right = _worst(p, up, t, curvature, node, after, np.inf)
                keep[node], step = False, max(1, (after - before) // 16)
                while step:
                    worse, trial = max(left, right) * (1 - 1e-6) - 1e-7, node - step if left > right else node + step
                    if before < trial < after:
                        new_left = _worst(p, up, t, curvature, before, trial, worse)
                        new_right = _worst(p, up, t, curvature, trial, after, worse) if new_left < worse else np.inf
                        if new_right < worse:
                            node, left, right = trial, new_left, new_right
                            continue
                    step //= 2
                keep[node], before, node = True, node, after


@kernel(cost_us=30)
def _thin(
    p: np.ndarray,
    up: np.ndarray,
    t: np.ndarray,
    curvature: float,
    offsets: np.ndarray,
    tolerance: np.ndarray,
    keep: np.ndarray,
) -> None:
    """Drop every other node that can go, again and again: so a long shortcut is measured only a few times."""
    for track in range(len(tolerance)):
        dropped, last = True, offsets[track + 1] - 1
        while dropped:
            dropped, before = False, offsets[track]
            while before < last and _next_kept(keep, before) < last:
                node = _next_kept(keep, before)
                after = _next_kept(keep, node)
                if _worst(p, up, t, curvature, before, after, tolerance[track]) <= tolerance[track]:
                    keep[node], dropped, node = False, True, after
                before = node
