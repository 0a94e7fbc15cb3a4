"""Match the end of one piece of track to the start of another, across a loss of tracking.

`join_evidence` gives the odds of each pair by itself. Here the pairs compete, and the best one-to-one matching is
taken, in which any piece may stay alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sthelix_geo._core.assignment import best_pairs
from sthelix_geo.ground import Surface
from sthelix_geo.movement.join_evidence import ERROR_COUNT, PairErrors, error_log_density, gait_log_odds, pair_errors
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.track_ends import TrackEnds

_TYPICAL_SPEED_QUANTILE = 0.6  # above the median, since some tracks end at rest

# Candidates are the starts nearest to where an end is predicted to be after these shares of the longest gap. More of
# either would find more joins in a dense crowd, and take longer.
_PROBE_SHARES = np.array([1, 0.8, 0.6, 0.4, 0.2, 0.07, 0.02])
_STARTS_PER_PROBE = 12
_GAP_TOLERANCE_S = 1e-6  # times have no finer resolution

_PRIOR_ODDS = 10.0  # strangers seldom turn up in mid-scene, where tracks break

# The model is refitted to its own matches: how steady this crowd is, and how often its tracks break for how long.
_FIT_ROUNDS = 4
_SURE_BELIEF = 0.5  # only pairs that are more likely than not show the spreads
_MEDIAN_ERROR = 0.741  # the median size of an error, in spreads, where the spreads are right
_PRIOR_PAIRS = 9  # the guessed spreads count as so many pairs, so that a few joins cannot move them
_SPREAD_FACTOR_LIMITS = (0.4, 2.5)
_GAP_BANDS = 8  # the rate of breaks is fitted for so many lengths of gap
_BAND_SMOOTHING = (0.25, 0.5, 0.25)
_PRIOR_BREAK_RATE = 0.25  # for each track
_PRIOR_TRACKS = 20  # that guess counts as so many tracks

_BELIEF_ROUNDS = 60
_LOG_ODDS_LIMITS = (-50, 25)  # within these, one pair's odds can be taken out of a sum again
_MIN_BELIEF = 1e-5  # a pair that its rivals rule out so surely need not enter the matching
_MERIT_PER_LOG_ODDS = 1000  # merits are whole numbers, so that rounding does not choose between matchings


class Joins(NamedTuple):
    """Pairs of tracks of which the second goes on from the first, and the probability of each pair."""

    track: np.ndarray
    next_track: np.ndarray
    confidence: np.ndarray

    def chain_starts(self, start_s: np.ndarray) -> np.ndarray:
        """For each track, the first track of the chain that it belongs to, given the times at which they start."""
        size = len(start_s)
        links = coo_array((np.ones(len(self.track)), (self.track, self.next_track)), shape=(size, size))
        _, chain = connected_components(links, directed=False)
        by_time = np.argsort(start_s, kind="stable")
        _, earliest = np.unique(chain[by_time], return_index=True)
        return by_time[earliest][chain]


class _Pairs(NamedTuple):
    """Candidate joins, in order of ``track``, among ``track_count`` tracks."""

    track: np.ndarray
    next_track: np.ndarray
    track_count: int


def join_tracks(
    starts: TrackEnds, ends: TrackEnds, sway: np.ndarray, surface: Surface, scale: Scale, max_gap_s: float
) -> Joins:
    """The joins across gaps of up to ``max_gap_s``. ``sway`` holds each track's sway frequency and amplitude."""
    speed = _typical_speed(starts, ends, scale)
    pairs = _candidates(starts, ends, surface, speed, max_gap_s)
    if not len(pairs.track):
        return Joins(pairs.track, pairs.next_track, np.empty(0))

    lost = ends.take(pairs.track)
    found = starts.take(pairs.next_track)
    errors = pair_errors(lost, found, surface, scale, speed)
    gait_odds = gait_log_odds(sway[pairs.track], sway[pairs.next_track])
    gap_share = (found.seconds - lost.seconds) / max_gap_s
    log_odds, belief = _fit(pairs, errors, gait_odds, gap_share)

    likely = np.flatnonzero((log_odds > 0) & (belief > _MIN_BELIEF))
    merit = np.ceil(log_odds[likely] * _MERIT_PER_LOG_ODDS)
    # No search can take more steps than there are pairs, so the matching is the best one even in a dense crowd.
    taken = best_pairs(pairs.track[likely], pairs.next_track[likely], merit, max_steps=len(merit) + 1)
    chosen = likely[taken]
    return Joins(pairs.track[chosen], pairs.next_track[chosen], belief[chosen])


def _typical_speed(starts: TrackEnds, ends: TrackEnds, scale: Scale) -> float:
    """The speed of the crowd, and at least that of crossing a corridor in `min_stop`."""
    slowest = scale.corridor / scale.min_stop
    velocities = np.concatenate([starts.velocity[starts.support > 0], ends.velocity[ends.support > 0]])
    if not len(velocities):
        return slowest
    return max(float(np.quantile(np.abs(velocities), _TYPICAL_SPEED_QUANTILE)), slowest)


def _candidates(starts: TrackEnds, ends: TrackEnds, surface: Surface, speed: float, max_gap_s: float) -> _Pairs:
    """For each end, the starts that lie nearest to its predicted path through space and time."""
    count = len(ends.seconds)
    if count <= 1:
        return _Pairs(np.empty(0, int), np.empty(0, int), count)

    def space_time(lon: np.ndarray, lat: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        points, _ = surface.solid(lon, lat)
        return np.column_stack([points, seconds * speed])

    tree = KDTree(space_time(starts.lon, starts.lat, starts.seconds))
    nearest_count = min(_STARTS_PER_PROBE, count)
    track = np.repeat(np.arange(count), nearest_count)
    heading = np.angle(ends.velocity, deg=True)
    own_speed = np.abs(ends.velocity)
    longest_gap_s = min(max_gap_s, np.ptp(starts.seconds) + 1)

    pair_codes = []
    for ahead_s in longest_gap_s * _PROBE_SHARES:
        lon, lat = surface.along(ends.lon, ends.lat, heading, own_speed * ahead_s)
        _, nearest = tree.query(space_time(lon, lat, ends.seconds + ahead_s), nearest_count)
        next_track = nearest.ravel()
        gap_s = starts.seconds[next_track] - ends.seconds[track]
        is_in_time = (gap_s > 0) & (gap_s <= max_gap_s + _GAP_TOLERANCE_S)
        codes = track * count + next_track
        pair_codes.append(codes[is_in_time])
    track, next_track = np.divmod(np.unique(np.concatenate(pair_codes)), count)
    return _Pairs(track, next_track, count)


def _fit(
    pairs: _Pairs, errors: PairErrors, gait_odds: np.ndarray, gap_share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's log odds by itself, and its probability among its rivals, once the model fits this crowd."""
    evidence = errors.stranger_rarity + gait_odds
    band = np.minimum(gap_share * _GAP_BANDS, _GAP_BANDS - 1).astype(int)
    spread_factors = np.ones(ERROR_COUNT)
    break_rates = np.full(_GAP_BANDS, _PRIOR_BREAK_RATE)
    for _ in range(_FIT_ROUNDS):
        prior = np.log(_PRIOR_ODDS * break_rates[band])
        log_odds = evidence + prior + error_log_density(errors.errors, errors.spreads * spread_factors)
        belief = _beliefs(pairs, log_odds)
        spread_factors = _spread_factors(errors, belief)
        break_rates = _break_rates(band, belief, pairs.track_count)
    return log_odds, belief


def _spread_factors(errors: PairErrors, belief: np.ndarray) -> np.ndarray:
    """How much wider than guessed each kind of error is among the likely pairs."""
    sizes = np.abs(errors.errors / errors.spreads)[belief > _SURE_BELIEF]
    with_prior = np.vstack([sizes / _MEDIAN_ERROR, np.ones((_PRIOR_PAIRS, ERROR_COUNT))])
    return np.clip(np.nanmedian(with_prior, axis=0), *_SPREAD_FACTOR_LIMITS)


def _break_rates(band: np.ndarray, belief: np.ndarray, track_count: int) -> np.ndarray:
    """For each band of gaps, the breaks that a track would have if all bands were like it."""
    joins = np.bincount(band, weights=belief, minlength=_GAP_BANDS)
    smoothed = np.convolve(np.pad(joins, 1, "edge"), _BAND_SMOOTHING, "valid")
    return (smoothed * _GAP_BANDS + _PRIOR_BREAK_RATE * _PRIOR_TRACKS) / (track_count + _PRIOR_TRACKS)


def _beliefs(pairs: _Pairs, log_odds: np.ndarray) -> np.ndarray:
    """The probability of each pair, given the rivals for its end and for its start, by belief propagation."""

    def total_by(owner: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The sum over all pairs of the same owner, and 1 for staying alone."""
        return 1 + np.bincount(owner, weights=values, minlength=pairs.track_count)[owner]

    odds = np.exp(np.clip(log_odds, *_LOG_ODDS_LIMITS))
    open_odds = odds  # less what rival ends claim of the pair's start
    for _ in range(_BELIEF_ROUNDS):
        claim = odds / np.maximum(total_by(pairs.track, open_odds) - open_odds, 1)
        availability = 1 / np.maximum(total_by(pairs.next_track, claim) - claim, 1)
        open_odds = odds * availability
    return open_odds / total_by(pairs.track, open_odds)
