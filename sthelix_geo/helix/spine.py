"""Which observations are a spine's nodes.

Every centre must lie within the tolerance of where the spine is at its time. The *legs* of a spine are the shortcuts
from each node to the next.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import argmax_by, batches, group_offsets, owners, positions_in_groups
from sthelix_geo._core.workers import spread
from sthelix_geo.ground import Surface
from sthelix_geo.helix.fewest_nodes import fewest_nodes
from sthelix_geo.helix.shortcuts import Trajectories, misses, thinned
from sthelix_geo.helix.som import som_nodes

_ROUNDING_M = 1e-6  # a smaller miss is rounding error
_ROUNDING_DECIMALS = 6  # the same, for `np.round`
_FIXES_PER_TASK = 30_000  # enough to be worth a thread, and few enough to share the work evenly

# The kernels take the ellipsoid for a sphere. These bound the error of their misses.
_ERROR_PER_CHORD = 0.02  # times the square of the leg's angle
_ERROR_PER_MISS = 0.01  # on a long leg
_LONG_LEG_M = 1e4

# On a zigzag the worst fix of a leg is always near an end, and adding one in a round would take very many rounds.
# After this many, the legs that are still out of tolerance are also cut in half.
_ROUNDS_BEFORE_HALVING = 12

# The least tolerance that a number of nodes can keep is found by bisecting its logarithm.
_BISECTIONS = 14  # this finds it to a thousandth
_LEAST_TOLERANCE_SHARE = 1e-7  # of the miss with two nodes
_MIDDLE_PREFERENCE_M = 1e-7  # less than the rounding, so it only breaks ties


@dataclass(frozen=True)
class Centres:
    """The tracks of many objects' centres, each a group of ``offsets`` in time order."""

    lon: np.ndarray
    lat: np.ndarray
    seconds: np.ndarray
    offsets: np.ndarray
    surface: Surface

    @cached_property
    def trajectories(self) -> Trajectories:
        points, up = self.surface.solid(self.lon, self.lat)
        return Trajectories(points=points, up=up, seconds=self.seconds, curvature=self.surface.curvature)

    @cached_property
    def owner(self) -> np.ndarray:
        """The track of each row."""
        return owners(self.offsets)

    def diagonals(self) -> np.ndarray:
        """The diagonal of each track's box, in metres, with its sides to the east and north."""
        surface = self.surface
        first = self.offsets[:-1]
        planes = surface.planes(self.lon[first], self.lat[first])
        x, y = surface.to_planes(surface.places(self.lon, self.lat), self.offsets, planes).T
        width = np.maximum.reduceat(x, first) - np.minimum.reduceat(x, first)
        height = np.maximum.reduceat(y, first) - np.minimum.reduceat(y, first)
        return np.hypot(width, height)

    def part(self, objects: slice) -> "Centres":
        """Only some of the tracks."""
        offsets = self.offsets[objects.start : objects.stop + 1]
        rows = slice(offsets[0], offsets[-1])
        return Centres(self.lon[rows], self.lat[rows], self.seconds[rows], offsets - offsets[0], self.surface)

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many rows of each track are ``chosen``."""
        return np.add.reduceat(chosen, self.offsets[:-1], dtype=np.int64)

    def greatest(self, values: np.ndarray) -> np.ndarray:
        """The greatest of each track's ``values``."""
        return np.maximum.reduceat(values, self.offsets[:-1])


def choose_nodes(
    centres: Centres, tolerance: np.ndarray, *, spine: str, nodes: int | None, threads: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Which observations are nodes, and the farthest that any centre of each object then lies from its spine.

    ``spine`` is the method, ``optimal`` or ``som``. A number of ``nodes`` takes the place of the ``tolerance``.
    """

    def choose(task: tuple[Centres, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        part, part_tolerance = task
        part = replace(part)  # a copy, so that what it caches is freed when the task ends
        return _choose(part, part_tolerance, spine, nodes)

    tasks = [(centres.part(objects), tolerance[objects]) for objects in batches(centres.offsets, _FIXES_PER_TASK)]
    node_parts = [np.zeros(0, bool)]
    worst_parts = [np.zeros(0)]
    for is_node, worst in progress.steps(spread(choose, tasks, threads), "Fitting spines", len(tasks)):
        node_parts.append(is_node)
        worst_parts.append(worst)
    return np.concatenate(node_parts), np.concatenate(worst_parts)


def _choose(centres: Centres, tolerance: np.ndarray, spine: str, nodes: int | None) -> tuple[np.ndarray, np.ndarray]:
    if nodes is None:
        tolerance = np.maximum(tolerance, _ROUNDING_M)
        is_node = _nodes_for_tolerance(centres, tolerance, spine)
        is_node, miss = _add_nodes_until_within(centres, is_node, tolerance)
    else:
        is_node = _nodes_for_count(centres, nodes, spine)
        miss = _true_misses(centres, is_node)
    worst = centres.greatest(miss)
    return is_node, np.where(worst > _ROUNDING_M, worst, 0.0)


def _nodes_for_tolerance(centres: Centres, tolerance: np.ndarray, spine: str) -> np.ndarray:
    fixes = centres.trajectories
    if spine != "som":
        return fewest_nodes(fixes, centres.offsets, tolerance)
    first_counts = np.sqrt(np.diff(centres.offsets)).astype(np.int64) + 1
    is_node = som_nodes(fixes.points, fixes.seconds, centres.offsets, first_counts)
    is_node, _ = _add_nodes_until_within(centres, is_node, tolerance)
    return thinned(fixes, centres.offsets, tolerance, is_node)


def _nodes_for_count(centres: Centres, nodes: int, spine: str) -> np.ndarray:
    counts = np.minimum(np.diff(centres.offsets), nodes)
    if spine == "som":
        return som_nodes(centres.trajectories.points, centres.seconds, centres.offsets, counts)
    is_node = _closest_spine(centres, counts)
    _spend_spare_nodes(centres, is_node, counts)
    return is_node


def _leg_offsets(is_node: np.ndarray) -> np.ndarray:
    """The rows in groups, each of a node and the fixes up to the next."""
    return np.append(np.flatnonzero(is_node), len(is_node))


def _add_nodes_until_within(
    centres: Centres, is_node: np.ndarray, tolerance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add the worst fix of each leg that is out of tolerance, until none is. Returns the nodes and the misses."""
    is_node = is_node.copy()
    allowed = tolerance[centres.owner]
    miss = _true_misses(centres, is_node)
    rounds = 0
    while (miss > allowed).any():
        legs = _leg_offsets(is_node)
        worst = argmax_by(miss, legs)
        is_out = miss[worst] > allowed[worst]
        is_node[worst[is_out]] = True
        rounds += 1
        if rounds > _ROUNDS_BEFORE_HALVING:
            middles = (legs[:-1] + legs[1:]) // 2
            is_node[middles[is_out]] = True
        miss = _true_misses(centres, is_node)
    return is_node, miss


def _true_misses(centres: Centres, is_node: np.ndarray) -> np.ndarray:
    """The kernels' misses are slightly off on the ellipsoid, so any that may be an object's worst is measured again."""
    nodes = np.flatnonzero(is_node)
    miss = misses(centres.trajectories, nodes)
    if not centres.surface.curvature:
        return miss

    leg = np.cumsum(is_node) - 1
    error = _error_bounds(centres.trajectories, nodes, leg, miss)
    worst_at_least = centres.greatest(miss - error)[centres.owner]
    may_be_worst = miss + error >= np.maximum(worst_at_least, _ROUNDING_M / 2)
    rows = np.flatnonzero(may_be_worst & ~is_node)
    miss[rows] = _geodesic_misses(centres, rows, start=nodes[leg[rows]], end=nodes[leg[rows] + 1])
    return miss


def _error_bounds(fixes: Trajectories, nodes: np.ndarray, leg: np.ndarray, miss: np.ndarray) -> np.ndarray:
    """How far each ``miss`` may be from the truth, given the ``leg`` that its fix is on."""
    chords = np.diff(fixes.points[nodes], axis=0, append=fixes.points[-1:])
    chord_m = np.linalg.norm(chords, axis=1)
    leg_error = _ERROR_PER_CHORD * chord_m * (chord_m * fixes.curvature) ** 2
    is_long = chord_m > _LONG_LEG_M
    return leg_error[leg] + np.where(is_long[leg], _ERROR_PER_MISS * miss, 0)


def _geodesic_misses(centres: Centres, rows: np.ndarray, *, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The exact miss of each of ``rows``, from the geodesic between its ``start`` and ``end``."""
    surface = centres.surface
    lon, lat = centres.lon, centres.lat
    seconds = centres.seconds
    heading, _, length = surface.between(lon[start], lat[start], lon[end], lat[end])
    travelled = length * (seconds[rows] - seconds[start]) / (seconds[end] - seconds[start])
    spine_lon, spine_lat = surface.along(lon[start], lat[start], heading, travelled)
    _, _, miss = surface.between(spine_lon, spine_lat, lon[rows], lat[rows])
    return miss


def _closest_spine(centres: Centres, counts: np.ndarray) -> np.ndarray:
    """The spine of no more than ``counts`` nodes that strays least."""
    fixes = centres.trajectories
    offsets = centres.offsets
    is_node = np.zeros(len(centres.seconds), bool)
    is_node[offsets[:-1]] = True
    is_node[offsets[1:] - 1] = True

    high = centres.greatest(misses(fixes, np.flatnonzero(is_node))) + _ROUNDING_M
    low = np.maximum(high * _LEAST_TOLERANCE_SHARE, _ROUNDING_M)
    for _ in range(_BISECTIONS):
        middle = np.sqrt(low * high)
        trial = fewest_nodes(fixes, offsets, middle, trial=True)
        is_few_enough = centres.count(trial) <= counts
        is_node = np.where(is_few_enough[centres.owner], trial, is_node)
        low = np.where(is_few_enough, low, middle)
        high = np.where(is_few_enough, middle, high)
    return is_node


def _spend_spare_nodes(centres: Centres, is_node: np.ndarray, counts: np.ndarray) -> None:
    """Add nodes at the worst fixes, at most one to a leg in each round, until each track has its count."""
    spare = counts - centres.count(is_node)
    while spare.any():
        legs = _leg_offsets(is_node)
        need = _need_of_node(centres, legs)
        proposed = argmax_by(need, legs)
        proposed = proposed[~is_node[proposed]]
        proposed = proposed[np.lexsort((-need[proposed], centres.owner[proposed]))]

        track = centres.owner[proposed]
        rank = positions_in_groups(group_offsets(track))
        is_node[proposed[rank < spare[track]]] = True
        spare = counts - centres.count(is_node)


def _need_of_node(centres: Centres, legs: np.ndarray) -> np.ndarray:
    """How much each fix would gain from being a node: its miss or, on a straight leg, its nearness to the middle."""
    miss = np.round(misses(centres.trajectories, legs[:-1]), _ROUNDING_DECIMALS)
    rows = np.arange(len(miss))
    leg = owners(legs)
    from_nearer_end = np.minimum(rows - legs[leg], legs[leg + 1] - rows)
    return miss + _MIDDLE_PREFERENCE_M * from_nearer_end / len(rows)
