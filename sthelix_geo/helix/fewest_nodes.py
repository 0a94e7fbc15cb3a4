"""The spine with the fewest nodes that keeps a tolerance.

It is a shortest path from a track's first fix to its last, over the shortcuts that keep the tolerance, and is found by
breadth-first search. Testing every shortcut against every fix would take cubic time, and `pruning` spares most of that.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, innermost, kernel
from sthelix_geo._core.unionfind import root_of
from sthelix_geo.helix.pruning import (
    NO_FIX,
    block_bulges,
    first_too_far,
    is_empty,
    narrow_box,
    new_box,
    open_box,
)
from sthelix_geo.helix.shortcuts import Trajectories, central_angle, miss_of, next_node, worst_miss

# The search is exact while it has credit, which is counted in distances measured. It earns more for each fix that it
# advances. With none left it tries only the likeliest shortcuts, and may keep a few more nodes than are needed.
_CREDIT = 40_000_000
_CREDIT_PER_FIX = 300
_NARROWING_COST = 2
_TRIAL_THRIFT = 40  # a trial is one of many searches, and its credit is divided by this
_THRIFTY_ANCHORS = 8  # with no credit, shortcuts start from only this many fixes of a level, the farthest
_THRIFTY_LEAP_DIVISOR = 8  # and their ends are this fraction of their length apart

_SAMPLES_OF_SKIPPED = 5  # about so many of the fixes that are skipped narrow the box: more prune better, and cost more

# Settling the nodes on the corners.
_SETTLING_PASSES = 2
_FIRST_SLIDE_DIVISOR = 16  # a node first tries this fraction of the way between its neighbours, and then less
_LEAST_GAIN_SHARE = 1e-6  # a smaller gain, or one under this length, is only rounding error
_LEAST_GAIN_M = 1e-7


class _Search(NamedTuple):
    """The search along one track."""

    tolerance: float
    credit_per_fix: int
    previous: np.ndarray  # for each fix that has been reached, the node before it
    unreached: np.ndarray  # disjoint sets, in which the root of a fix is the first from there on that is not reached
    queue: np.ndarray  # the fixes that have been reached, level by level
    bulges: np.ndarray  # see `block_bulges`
    box: np.ndarray  # see `narrow_box`


class _Progress(NamedTuple):
    queued: int  # how much of the queue is filled
    farthest: int  # the last fix that has been reached
    witness: int  # the fix that ruled out the latest shortcut, and so is likely to rule out the next
    credit: int


def fewest_nodes(fixes: Trajectories, offsets: np.ndarray, tolerance: np.ndarray, *, trial: bool = False) -> np.ndarray:
    """Which fixes are nodes: the fewest that keep each track's ``tolerance``, and among those, the ones on corners.

    A ``trial`` searches less, and does not look for the corners.
    """
    is_node = np.zeros(len(fixes.seconds), bool)
    _mark_fewest(is_node, fixes, offsets, tolerance, _TRIAL_THRIFT if trial else 1)
    if not trial:
        _settle(is_node, fixes, offsets)
    return is_node


@kernel(cost_us=200)
def _mark_fewest(
    is_node: np.ndarray, fixes: Trajectories, offsets: np.ndarray, tolerances: np.ndarray, thrift: int
) -> None:
    for track in range(len(tolerances)):
        begin = offsets[track]
        end = offsets[track + 1]
        tolerance = tolerances[track]
        is_node[begin] = True
        is_node[end - 1] = True
        if worst_miss(fixes, begin, end - 1, tolerance) > tolerance:
            own = Trajectories(fixes.points[begin:end], fixes.up[begin:end], fixes.seconds[begin:end], fixes.curvature)
            previous = _search(own, tolerance, thrift)
            node = previous[-1]
            while node > 0:
                is_node[begin + node] = True
                node = previous[node]


@inner
def _search(fixes: Trajectories, tolerance: float, thrift: int) -> np.ndarray:
    """Search one track until its last fix is reached. Returns the node before each fix.

    A *level* is the fixes that the same number of shortcuts reach. Each in turn, from the farthest back, is the
    *anchor* from which the next shortcuts are tried.
    """
    count = len(fixes.seconds)
    last = count - 1
    search = _Search(
        tolerance=tolerance,
        credit_per_fix=_CREDIT_PER_FIX // thrift,
        previous=np.zeros(count, np.int64),
        unreached=np.arange(count + 1),
        queue=np.zeros(count, np.int64),
        bulges=block_bulges(fixes, tolerance),
        box=new_box(),
    )
    search.unreached[0] = 1
    progress = _Progress(queued=1, farthest=0, witness=count, credit=_CREDIT // thrift)

    level_end = 0
    while search.unreached[last] == last:
        anchors = np.sort(search.queue[level_end : progress.queued])
        level_end = progress.queued
        for rank in range(len(anchors)):
            if search.unreached[last] != last:
                break
            has_next_level = progress.queued > level_end
            if progress.credit < 0 and rank >= _THRIFTY_ANCHORS and has_next_level:
                break
            progress = _reach_from(fixes, anchors[len(anchors) - 1 - rank], search, progress)
    return search.previous


@innermost
def _reach_from(fixes: Trajectories, anchor: int, search: _Search, progress: _Progress) -> _Progress:
    """Try the shortcuts from ``anchor`` to the fixes that are not yet reached, and queue those that they reach."""
    queued, farthest, witness, credit = progress
    count = len(fixes.seconds)
    tolerance = search.tolerance
    box = search.box
    open_box(box)

    passed = anchor
    end = root_of(search.unreached, anchor + 1)
    while end < count:
        if end - passed > 2:  # of the fixes that were skipped, the middle one tells most
            narrow_box(box, fixes, anchor, (passed + end) // 2, tolerance)
        may_fit = narrow_box(box, fixes, anchor, end, tolerance)
        if is_empty(box):
            break
        stride = (end - passed) // _SAMPLES_OF_SKIPPED + 2
        for skipped in range(passed + stride, end, stride):
            narrow_box(box, fixes, anchor, skipped, tolerance)
        passed = end
        credit -= _NARROWING_COST

        if may_fit and anchor < witness < end:
            angle = central_angle(fixes, anchor, end)
            may_fit = miss_of(fixes, anchor, end, angle, witness) <= tolerance
        if may_fit:
            too_far, cost = first_too_far(fixes, search.bulges, anchor, end, tolerance)
            credit -= cost
            if too_far == NO_FIX:
                search.previous[end] = anchor
                search.unreached[end] = end + 1
                search.queue[queued] = end
                queued += 1
                credit += search.credit_per_fix * max(end - farthest, 0)
                farthest = max(farthest, end)
            else:
                witness = too_far

        leap = 1
        if credit <= 0:
            leap = max(1, min((end - anchor) // _THRIFTY_LEAP_DIVISOR, count - 1 - end))
        end = root_of(search.unreached, end + leap)
    return _Progress(queued, farthest, witness, credit)


@kernel(cost_us=60)
def _settle(is_node: np.ndarray, fixes: Trajectories, offsets: np.ndarray) -> None:
    """The search puts each node as late as it can be, which is past the corner. Move each to its best place."""
    for track in range(len(offsets) - 1):
        first = offsets[track]
        last = offsets[track + 1] - 1
        if first == last:
            continue
        for _ in range(_SETTLING_PASSES):
            before = first
            node = next_node(is_node, before)
            while node < last:
                after = next_node(is_node, node)
                settled = _slide(fixes, before, node, after)
                is_node[node] = False
                is_node[settled] = True
                before = settled
                node = after


@innermost
def _slide(fixes: Trajectories, before: int, node: int, after: int) -> int:
    """Slide a node between its neighbours, for as long as that lessens the worse miss of its two shortcuts."""
    miss_before = worst_miss(fixes, before, node, np.inf)
    miss_after = worst_miss(fixes, node, after, np.inf)
    step = max(1, (after - before) // _FIRST_SLIDE_DIVISOR)
    while step > 0:
        to_beat = max(miss_before, miss_after) * (1 - _LEAST_GAIN_SHARE) - _LEAST_GAIN_M
        trial = node - step if miss_before > miss_after else node + step
        trial_before = np.inf
        trial_after = np.inf
        if before < trial < after:
            trial_before = worst_miss(fixes, before, trial, to_beat)
        if trial_before < to_beat:
            trial_after = worst_miss(fixes, trial, after, to_beat)

        if trial_after < to_beat:
            node = trial
            miss_before = trial_before
            miss_after = trial_after
        else:
            step //= 2
    return node
