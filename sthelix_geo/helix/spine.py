"""Which observations are a spine's nodes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import argmax_by, batches, group_offsets, owners
from sthelix_geo._core.workers import spread
from sthelix_geo.ground import Surface
from sthelix_geo.helix import shortcuts
from sthelix_geo.helix.som import som_nodes

_ROUNDING_M = 1e-6


@dataclass(frozen=True)
class Centres:
    """The tracks of many objects' centres, each a group of ``offsets`` in time order."""

    lon: np.ndarray
    lat: np.ndarray
    seconds: np.ndarray
    offsets: np.ndarray
    surface: Surface

    @cached_property
    def track(self) -> shortcuts.Track:
        return *self.surface.solid(self.lon, self.lat), self.seconds, self.surface.curvature

    @cached_property
    def owner(self) -> np.ndarray:
        return owners(self.offsets)

    def diagonals(self) -> np.ndarray:
        """The diagonal of each track's box, with its sides to the east and north."""
        surface, first = self.surface, self.offsets[:-1]
        planes = surface.planes(self.lon[first], self.lat[first])
        x, y = surface.to_planes(surface.places(self.lon, self.lat), self.offsets, planes).T
        return np.hypot(*(np.maximum.reduceat(axis, first) - np.minimum.reduceat(axis, first) for axis in (x, y)))

    def part(self, objects: slice) -> "Centres":
        offsets = self.offsets[objects.start : objects.stop + 1]
        rows = slice(offsets[0], offsets[-1])
        return Centres(self.lon[rows], self.lat[rows], self.seconds[rows], offsets - offsets[0], self.surface)

    def count(self, keep: np.ndarray) -> np.ndarray:
        return np.add.reduceat(keep, self.offsets[:-1], dtype=np.int64)


def choose_nodes(
    centres: Centres, tolerance: np.ndarray, *, spine: str, nodes: int | None, threads: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Which observations are nodes, and the farthest that any centre of each object then lies from its spine."""

    tasks = [(centres.part(objects), tolerance[objects]) for objects in batches(centres.offsets, 30_000)]
    # Each task works on a copy, so that what it caches goes when it ends.
    chosen = spread(lambda task: _choose(replace(task[0]), task[1], spine, nodes), tasks, threads)
    parts = list(progress.steps(chosen, "Fitting spines", len(tasks)))
    keep, worst = zip((np.zeros(0, bool), np.zeros(0)), *parts, strict=True)
    return np.concatenate(keep), np.concatenate(worst)


def _choose(centres: Centres, tolerance: np.ndarray, spine: str, nodes: int | None) -> tuple[np.ndarray, np.ndarray]:
    sizes, track, offsets = np.diff(centres.offsets), centres.track, centres.offsets
    limit = np.maximum(tolerance, _ROUNDING_M) if nodes is None else np.full(len(sizes), np.inf)
    if nodes is not None:
        counts = np.minimum(sizes, nodes)
        keep = som_nodes(track[0], centres.seconds, offsets, counts) if spine == "som" else _best_of(centres, counts)
    elif spine == "som":
        keep = som_nodes(track[0], centres.seconds, offsets, np.sqrt(sizes).astype(np.int64) + 1)
        keep = shortcuts.thinned(track, offsets, limit, _within(centres, keep, limit)[0])
    else:
        keep = shortcuts.fewest_nodes(track, offsets, limit)
    keep, miss = _within(centres, keep, limit)
    worst = np.maximum.reduceat(miss, offsets[:-1])
    return keep, np.where(worst > _ROUNDING_M, worst, 0.0)


def _true_misses(centres: Centres, keep: np.ndarray) -> np.ndarray:
    """The kernels' misses are a hair off on the ellipsoid, so any that may be an object's worst is measured again."""
    nodes = np.flatnonzero(keep)
    miss = shortcuts.misses(centres.track, nodes)
    if not centres.surface.curvature:
        return miss
    leg = np.cumsum(keep) - 1
    chords = np.linalg.norm(np.diff(centres.track[0][nodes], axis=0, append=centres.track[0][-1:]), axis=1)
    doubt = (0.02 * chords * (chords * centres.surface.curvature) ** 2)[leg] + 0.01 * miss * (chords > 1e4)[leg]
    surely = np.maximum.reduceat(miss - doubt, centres.offsets[:-1])[centres.owner]
    rows = np.flatnonzero(~keep & (miss + doubt >= np.maximum(surely, _ROUNDING_M / 2)))
    lon, lat, seconds, a, b = centres.lon, centres.lat, centres.seconds, nodes[leg[rows]], nodes[leg[rows] + 1]
    heading, _, length = centres.surface.between(lon[a], lat[a], lon[b], lat[b])
    there = centres.surface.along(
        lon[a], lat[a], heading, length * (seconds[rows] - seconds[a]) / (seconds[b] - seconds[a])
    )
    miss[rows] = centres.surface.between(*there, lon[rows], lat[rows])[2]
    return miss


def _within(centres: Centres, keep: np.ndarray, limit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add the worst fix of each leg that is out of tolerance, until none is. Returns the misses too."""
    keep, rounds = keep.copy(), 0
    while ((miss := _true_misses(centres, keep)) > limit[centres.owner]).any():
        legs = np.append(np.flatnonzero(keep), len(keep))
        worst = argmax_by(miss, legs)
        out = miss[worst] > limit[centres.owner[worst]]
        keep[worst[out]] = True
        rounds += 1
        if rounds > 12:  # on a zigzag the worst fix is always near an end, and one a round would take for ever
            keep[(legs[:-1] + legs[1:])[out] // 2] = True
    return keep, miss


def _best_of(centres: Centres, counts: np.ndarray) -> np.ndarray:
    """The spine of ``counts`` nodes that strays least: bisect the tolerance, then spend any nodes that are left."""
    track, offsets, owner = centres.track, centres.offsets, centres.owner
    keep = np.zeros(len(owner), bool)
    keep[offsets[:-1]] = keep[offsets[1:] - 1] = True
    high = np.maximum.reduceat(shortcuts.misses(track, np.flatnonzero(keep)), offsets[:-1]) + _ROUNDING_M
    low = np.maximum(high * 1e-7, _ROUNDING_M)
    for _ in range(14):
        middle = np.sqrt(low * high)
        trial = shortcuts.fewest_nodes(track, offsets, middle, trial=True)
        fits = centres.count(trial) <= counts
        keep, low, high = np.where(fits[owner], trial, keep), np.where(fits, low, middle), np.where(fits, middle, high)
    while (spare := counts - centres.count(keep)).any():
        legs = np.append(np.flatnonzero(keep), len(keep))
        rows, leg = np.arange(len(keep)), np.cumsum(keep) - 1
        inward = np.minimum(rows - legs[leg], legs[leg + 1] - rows)  # on a straight leg, take its middle
        merit = np.round(shortcuts.misses(track, legs[:-1]), 6) + 1e-7 * inward / len(keep)
        best = argmax_by(merit, legs)
        best = best[~keep[best]]
        best = best[np.lexsort((-merit[best], owner[best]))]
        groups = group_offsets(owner[best])
        keep[best[np.arange(len(best)) - groups[owners(groups)] < spare[owner[best]]]] = True
    return keep
