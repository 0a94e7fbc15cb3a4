"""Match the end of one piece of track to the start of another, across a loss of tracking.

A pair is likely when the predictions from both sides meet, the velocities agree and the gaits are alike. The best
one-to-one matching is taken, in which any piece may stay alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from sthelix_geo._core.ragged import batches, group_offsets
from sthelix_geo.ground import Surface
from sthelix_geo.movement.scale import Scale

_NEAREST = 12
_PAIRS_AT_ONCE = 2000
_BANDS = 8
_PRIOR = 10.0  # Strangers seldom turn up in mid-scene, where tracks break.


class Ends(NamedTuple):
    """One end of every track. Velocity is north + i·east, and ``seen`` is the share of the wanted time behind it."""

    seconds: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    velocity: np.ndarray
    seen: np.ndarray


class Joins(NamedTuple):
    track: np.ndarray
    next_track: np.ndarray
    confidence: np.ndarray

    def chains(self, start_s: np.ndarray) -> np.ndarray:
        """For each track, the first track of the chain that it belongs to."""
        size = len(start_s)
        links = coo_array((np.ones(len(self.track)), (self.track, self.next_track)), shape=(size, size))
        chain = connected_components(links, directed=False)[1]
        order = np.argsort(start_s, kind="stable")
        return order[np.unique(chain[order], return_index=True)[1]][chain]


def join(starts: Ends, ends: Ends, gait: np.ndarray, surface: Surface, scale: Scale, gap_s: float) -> Joins:
    speeds = np.abs(np.concatenate([starts.velocity[starts.seen > 0], ends.velocity[ends.seen > 0]]))
    speed = max(float(np.quantile(speeds, 0.6)) if len(speeds) else 0.0, scale.corridor / scale.min_stop)
    a, b = _candidates(starts, ends, surface, speed, gap_s)
    if not len(a):
        return Joins(a, b, np.empty(0))
    errors, spreads, by_chance = _errors(
        Ends(*(v[a] for v in ends)), Ends(*(v[b] for v in starts)), surface, scale, speed
    )
    evidence = by_chance + _gait_evidence(gait[a], gait[b])
    band = np.minimum((starts.seconds[b] - ends.seconds[a]) / gap_s * _BANDS, _BANDS - 1).astype(int)
    factors, breaks = np.ones(4), np.full(_BANDS, 0.25)
    for _ in range(4):
        # The first figures are a guess. The matches that they give show how steady this crowd really is, and how
        # often its tracks break for how long.
        odds = evidence + np.log(_PRIOR * breaks[band]) + _log_density(errors, spreads * factors)
        belief = _beliefs(a, b, odds, len(gait))
        sure = np.abs(errors / spreads)[belief > 0.5]
        factors = np.clip(np.nanmedian(np.vstack([sure / 0.741, np.ones((9, 4))]), axis=0), 0.4, 2.5)
        found = np.convolve(np.pad(np.bincount(band, belief, _BANDS), 1, "edge"), [0.25, 0.5, 0.25], "valid")
        breaks = (found * _BANDS + 0.25 * 20) / (len(gait) + 20)
    likely = np.flatnonzero((odds > 0) & (belief > 1e-5))
    chosen = likely[_matching(a[likely], b[likely], odds[likely], len(gait))]
    return Joins(a[chosen], b[chosen], belief[chosen])


def _candidates(
    starts: Ends, ends: Ends, surface: Surface, speed: float, gap_s: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each end, the starts that lie nearest to its predicted way through space and time."""
    count = len(ends.seconds)
    if count < 2:
        return np.empty(0, int), np.empty(0, int)
    tree = KDTree(np.column_stack([surface.solid(starts.lon, starts.lat)[0], starts.seconds * speed]))
    pairs = []
    for ahead in min(gap_s, np.ptp(starts.seconds) + 1) * np.array([1, 0.8, 0.6, 0.4, 0.2, 0.07, 0.02]):
        where = surface.along(ends.lon, ends.lat, np.angle(ends.velocity, deg=True), np.abs(ends.velocity) * ahead)
        probe = np.column_stack([surface.solid(*where)[0], (ends.seconds + ahead) * speed])
        b = tree.query(probe, min(_NEAREST, count))[1].ravel()
        a = np.repeat(np.arange(count), min(_NEAREST, count))
        gap = starts.seconds[b] - ends.seconds[a]
        pairs.append((a * count + b)[(gap > 0) & (gap <= gap_s + 1e-6)])
    return np.divmod(np.unique(np.concatenate(pairs)), count)


def _errors(end: Ends, start: Ends, surface: Surface, scale: Scale, usual_speed: float) -> tuple[np.ndarray, ...]:
    """How far pairs disagree in place and velocity, along and across; what to expect; and −log density by chance."""
    gap = start.seconds - end.seconds
    leaving, arriving, length = surface.between(end.lon, end.lat, start.lon, start.lat)
    before, after = (
        end.velocity * np.exp(-1j * np.radians(leaving)),
        start.velocity * np.exp(-1j * np.radians(arriving)),
    )
    both, either = np.minimum(end.seen, start.seen) > 0, np.maximum(end.seen, start.seen) > 0
    mean = (before * end.seen + after * start.seen) / np.maximum(end.seen + start.seen, 1e-9)
    frame = np.exp(-1j * np.angle(mean + 1e-9))
    miss, change = (length - mean * gap) * frame, np.where(both, (after - before) * frame, np.nan * (1 + 1j))
    speed = 0.6 * np.maximum(np.abs(before), np.abs(after)) + 0.4 * usual_speed
    wander = np.sqrt(np.minimum(gap / scale.min_stop, 9))
    doubt = np.sqrt(2 / (np.maximum(end.seen, 0.05) + np.maximum(start.seen, 0.05)))
    place = scale.corridor / 8 + speed * gap * np.where(
        both, (0.04 + 0.02 * wander) * doubt, np.where(either, 0.15, 0.7)
    )
    velocity = speed * (0.06 + 0.06 * wander) / np.sqrt(np.maximum(np.minimum(end.seen, start.seen), 0.05))
    # A stranger could turn up anywhere within reach, going any way.
    by_chance = np.log(np.pi * (1.5 * speed * gap + 2 * scale.corridor) ** 2) + both * np.log(
        np.pi * (1.5 * speed) ** 2
    )
    errors = np.column_stack([miss.real, miss.imag, change.real, change.imag])
    return errors, np.column_stack([place, place, velocity, velocity]), by_chance


def _log_density(errors: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Of the error in place, and of that in velocity where it is known.

    The tails fall about exponentially. A Gaussian's would refuse anyone who swerves, and heavier ones would swap two
    companions who swerve together, by preferring one close fit and one wild one.
    """
    squares = ((errors / spreads) ** 2).reshape(-1, 2, 2).sum(axis=2)
    area = 2 * np.pi * spreads.reshape(-1, 2, 2).prod(axis=2)
    return np.nansum(0.5 * (1 - (1 + squares / 0.6) ** 0.6) - np.log(area), axis=1)


def _gait_evidence(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The log odds that two gaits are one person's: frequency and height vary less within a walk than among people."""
    ratios = np.log(np.maximum(one[:, :2], 1e-4) / np.maximum(other[:, :2], 1e-4))
    within, among = np.array([0.04, 0.25]), np.array([0.12, 0.6])
    terms = np.log(among / within) + 2.5 * (np.log1p((ratios / among) ** 2 / 4) - np.log1p((ratios / within) ** 2 / 4))
    return np.nansum(terms, axis=1)


def _beliefs(a: np.ndarray, b: np.ndarray, odds: np.ndarray, count: int) -> np.ndarray:
    """The probability of each pair, given its rivals, by belief propagation."""
    weight, room = np.exp(np.clip(odds, -50, 25)), np.ones(len(a))
    for _ in range(60):
        claim = weight / np.maximum(1 + np.bincount(a, weight * room, count)[a] - weight * room, 1)
        room = 1 / np.maximum(1 + np.bincount(b, claim, count)[b] - claim, 1)
    return weight * room / (1 + np.bincount(a, weight * room, count)[a])


def _matching(a: np.ndarray, b: np.ndarray, odds: np.ndarray, count: int) -> np.ndarray:
    """The pairs of the matching with the greatest odds. The solver is quadratic, so it gets a few tangles at a time."""
    links = coo_array((np.ones(len(a)), (a, count + b)), shape=(2 * count, 2 * count))
    tangle = connected_components(links, directed=False)[1][a]
    order = np.argsort(tangle, kind="stable")
    offsets, chosen = group_offsets(tangle[order]), np.zeros(len(a), bool)
    for part in batches(offsets, _PAIRS_AT_ONCE):
        pairs = order[offsets[part.start] : offsets[part.stop]]
        rows, columns = (np.unique(side[pairs], return_inverse=True)[1] for side in (a, b))
        # Each end also has a column of its own, for staying alone.
        alone, width = np.arange(rows.max() + 1), columns.max() + 1
        # Whole numbers, because the solver can cycle on costs that differ only by rounding.
        gain = np.concatenate([np.ceil(odds[pairs] * 1000), np.zeros(len(alone))])
        where = np.array([np.concatenate([rows, alone]), np.concatenate([columns, width + alone])], np.int32)
        partner = min_weight_full_bipartite_matching(coo_array((gain.max() + 1 - gain, tuple(where))).tocsr())[1]
        chosen[pairs] = partner[rows] == columns
    return chosen
