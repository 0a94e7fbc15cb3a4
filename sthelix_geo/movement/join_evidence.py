"""How likely it is that one piece of track goes on as another, judged for each pair by itself.

A pair is likely when the predictions from both sides meet, the velocities agree and the gaits are alike.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo.ground import Surface
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.track_ends import TrackEnds

ERROR_COUNT = 4  # position along and across the direction of travel, and then velocity along and across it

# The errors to expect of a true pair. These are first guesses, which `joining` rescales to the data: wider ones join
# more strangers, and narrower ones lose more of those who swerve.
_OWN_SPEED_WEIGHT = 0.6  # errors grow with a mix of the pair's own speed and the typical one
_TYPICAL_SPEED_WEIGHT = 0.4
_MAX_WANDER_MIN_STOPS = 9  # they grow with the root of the gap too, as in a random walk, up to this gap
_MIN_SUPPORT = 0.05
_NOISE_RADII_PER_CORRIDOR = 8  # the error in position across a gap of no length is this part of the corridor
_DRIFT = 0.04  # the error in position for each metre travelled unseen, where both velocities are known
_DRIFT_PER_WANDER = 0.02
_DRIFT_WITH_ONE_VELOCITY = 0.15
_DRIFT_WITH_NO_VELOCITY = 0.7
_VELOCITY_CHANGE = 0.06  # as a share of the speed
_VELOCITY_CHANGE_PER_WANDER = 0.06

# A stranger could turn up anywhere within reach, and go any way at up to this many times the speed.
_STRANGER_SPEED_RATIO = 1.5
_STRANGER_MARGIN_CORRIDORS = 2

# The tails of the errors fall about exponentially. A Gaussian's, with the power 1, would refuse anyone who swerves.
# Heavier ones would swap two companions who swerve together, by preferring one close fit and one wild one.
_TAIL_POWER = 0.6

# The spread of the log ratio of two sway frequencies, and of two sway amplitudes.
_GAIT_SPREAD_WITHIN_WALK = np.array([0.04, 0.25])
_GAIT_SPREAD_AMONG_PEOPLE = np.array([0.12, 0.6])
_GAIT_DEGREES_OF_FREEDOM = 4  # of Student's t, so that one misread gait does not rule a pair out
_MIN_SWAY = 1e-4  # keeps the logarithm finite

_TINY = 1e-9  # for pairs with no velocity at all
_UNKNOWN_VELOCITY = complex(np.nan, np.nan)


class PairErrors(NamedTuple):
    """How far the ends of pairs disagree, with `ERROR_COUNT` columns. An error that cannot be known is NaN."""

    errors: np.ndarray
    spreads: np.ndarray
    """The size to expect of each error in a true pair."""
    stranger_rarity: np.ndarray
    """−log of the density of such errors between strangers."""


def pair_errors(end: TrackEnds, start: TrackEnds, surface: Surface, scale: Scale, typical_speed: float) -> PairErrors:
    """Compare each end with the start in the same row."""
    gap_s = start.seconds - end.seconds
    leaving, arriving, length = surface.between(end.lon, end.lat, start.lon, start.lat)
    # The velocities, with the geodesic across the gap as the real axis.
    before = end.velocity * np.exp(-1j * np.radians(leaving))
    after = start.velocity * np.exp(-1j * np.radians(arriving))
    knows_both = np.minimum(end.support, start.support) > 0

    total_support = np.maximum(end.support + start.support, _TINY)
    mean_velocity = (before * end.support + after * start.support) / total_support
    to_travel_frame = np.exp(-1j * np.angle(mean_velocity + _TINY))
    miss = (length - mean_velocity * gap_s) * to_travel_frame
    change = np.where(knows_both, (after - before) * to_travel_frame, _UNKNOWN_VELOCITY)
    errors = np.column_stack([miss.real, miss.imag, change.real, change.imag])

    own_speed = np.maximum(np.abs(before), np.abs(after))
    speed = _OWN_SPEED_WEIGHT * own_speed + _TYPICAL_SPEED_WEIGHT * typical_speed
    spreads = _expected_errors(end.support, start.support, speed, gap_s, scale)

    stranger_speed = _STRANGER_SPEED_RATIO * speed
    reach = stranger_speed * gap_s + _STRANGER_MARGIN_CORRIDORS * scale.corridor
    position_rarity = np.log(np.pi * reach**2)
    velocity_rarity = np.log(np.pi * stranger_speed**2)
    return PairErrors(errors, spreads, position_rarity + knows_both * velocity_rarity)


def _expected_errors(
    end_support: np.ndarray, start_support: np.ndarray, speed: np.ndarray, gap_s: np.ndarray, scale: Scale
) -> np.ndarray:
    less_support = np.minimum(end_support, start_support)
    more_support = np.maximum(end_support, start_support)
    wander = np.sqrt(np.minimum(gap_s / scale.min_stop, _MAX_WANDER_MIN_STOPS))

    total_support = np.maximum(end_support, _MIN_SUPPORT) + np.maximum(start_support, _MIN_SUPPORT)
    drift_with_both = (_DRIFT + _DRIFT_PER_WANDER * wander) * np.sqrt(2 / total_support)
    drift = np.select(
        [less_support > 0, more_support > 0], [drift_with_both, _DRIFT_WITH_ONE_VELOCITY], _DRIFT_WITH_NO_VELOCITY
    )
    position = scale.corridor / _NOISE_RADII_PER_CORRIDOR + speed * gap_s * drift

    relative_change = _VELOCITY_CHANGE + _VELOCITY_CHANGE_PER_WANDER * wander
    velocity = speed * relative_change / np.sqrt(np.maximum(less_support, _MIN_SUPPORT))
    return np.column_stack([position, position, velocity, velocity])


def error_log_density(errors: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """The log density, in a true pair, of its error in position and of that in velocity where it is known."""
    by_vector = (-1, 2, 2)  # pair; position or velocity; along or across
    squares = ((errors / spreads) ** 2).reshape(by_vector).sum(axis=-1)
    area = 2 * np.pi * spreads.reshape(by_vector).prod(axis=-1)
    falloff = (1 - (1 + squares / _TAIL_POWER) ** _TAIL_POWER) / 2
    return np.nansum(falloff - np.log(area), axis=1)


def gait_log_odds(sway: np.ndarray, other_sway: np.ndarray) -> np.ndarray:
    """The log odds that two sways, each a frequency and an amplitude, are one person's. An unknown one gives 0."""
    log_ratios = np.log(np.maximum(sway, _MIN_SWAY) / np.maximum(other_sway, _MIN_SWAY))

    def misfit(spread: np.ndarray) -> np.ndarray:
        return np.log1p((log_ratios / spread) ** 2 / _GAIT_DEGREES_OF_FREEDOM)

    exponent = (_GAIT_DEGREES_OF_FREEDOM + 1) / 2
    odds_if_equal = np.log(_GAIT_SPREAD_AMONG_PEOPLE / _GAIT_SPREAD_WITHIN_WALK)
    terms = odds_if_equal + exponent * (misfit(_GAIT_SPREAD_AMONG_PEOPLE) - misfit(_GAIT_SPREAD_WITHIN_WALK))
    return np.nansum(terms, axis=1)
