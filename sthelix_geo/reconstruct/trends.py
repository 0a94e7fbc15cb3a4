"""The motion and growth that a forecast carries on, and how far it is likely to miss.

An object's recent past is reduced to its centres and sector radii. A few rules for carrying those on are tried on that
past itself, as hindcasts. The rule that missed least is used, and its misses give the error radius.

The constants were chosen by trial on the real data that docs/figures.md names.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo.ground import planes
from sthelix_geo.reconstruct.displacement import translated

SECTORS = 36
"""A forecast measures the outlines itself, in sectors of 10°, whatever `sectors` the helixes were built with."""

_SECTOR_DIRECTIONS = np.exp(2j * np.pi * (np.arange(SECTORS) + 0.5) / SECTORS)  # displacements of 1 m

# In an average velocity, each step counts this share of the step after it. 0 follows a turn at once, and a larger value
# smooths the jitter of the centre.
_DECAYS = (0.0, 0.4, 0.7)
_BLEND_POWER = 8  # a velocity that missed by 9% more than the best gets half its weight

_OVERLAP_TRIALS = 8  # drifting is tried against standing still on this many steps; each costs two overlays
_DRIFT_GAIN = 4  # the whole velocity is kept once the net gain in IoU is a quarter of all gains and losses

# A trend is growth on which this many successive steps agree. A long one is safer, and a short one is seen sooner.
_LONG_TREND_STEPS = 3
_SHORT_TREND_STEPS = 2
_GROWTH_MARGIN = 0.3  # after one hindcast, a trend must miss by this share less than keeping the shape

_ERROR_COVERAGE = 0.8  # the error radius holds four in five misses
_TINY = 1e-9  # keeps a division finite where nothing moved or nothing missed


class _Hindcasts(NamedTuple):
    """Forecasts of the past, one to a row: how far each sector's edge missed, and how far ahead it looked."""

    miss_m: np.ndarray
    lead_s: np.ndarray

    def error_radius_m(self) -> float:
        """The distance that the worst miss round the edge stayed within, in most hindcasts."""
        worst_m = np.sort(self.miss_m.max(axis=1))
        # The next miss is one more draw, so a few trials need a higher rank than their plain quantile.
        rank = math.ceil(_ERROR_COVERAGE * (len(worst_m) + 1))
        return worst_m[min(rank, len(worst_m)) - 1]


@dataclass(frozen=True, kw_only=True)
class RecentPast:
    """One object's latest outlines, oldest first. There are at least two.

    ``seconds`` count from the last outline, and ``centres`` are displacements from its centre. Each of ``shapes`` lies
    in a plane about its own centre, and has a row of ``radii`` in metres.
    """

    seconds: np.ndarray
    centres: np.ndarray
    radii: np.ndarray
    shapes: np.ndarray

    def __len__(self) -> int:
        return len(self.seconds)

    def velocities(self) -> np.ndarray:
        """The velocity to forecast with at each time, as a displacement a second."""
        velocity = self._blended_velocities()
        # A centre also jumps when a patch comes or goes, so the outlines themselves must confirm the motion.
        steps = np.arange(len(self) - 1)[-_OVERLAP_TRIALS:]
        displacement = np.diff(self.centres)[steps]
        lead_s = np.diff(self.seconds)[steps]
        # No velocity is known before the first step, so that can only be tried on itself.
        predicted = np.where(steps > 0, velocity[steps] * lead_s, displacement)
        iou_drifting = self._iou_with_next(steps, predicted - displacement)
        iou_still = self._iou_with_next(steps, -displacement)
        if not iou_still.any():  # it moves more than its own width in each step, so it surely moves
            return velocity
        gains = iou_drifting - iou_still
        confidence = _DRIFT_GAIN * gains.sum() / (np.abs(gains).sum() + _TINY)
        return velocity * np.clip(confidence, 0, 1)

    def growth_rates(self, velocity: np.ndarray) -> np.ndarray:
        """Each sector's growth to forecast with at each time, in m/s. It is 0 unless a trend clearly did better."""
        no_growth = np.zeros_like(self.radii)
        long_trend = self._agreed_rates(_LONG_TREND_STEPS)
        short_trend = self._agreed_rates(_SHORT_TREND_STEPS)
        rules = [no_growth, long_trend / 2, long_trend, short_trend]
        missed_m = np.array([self._total_miss_m(velocity, rates) for rates in rules])
        # Among few hindcasts a trend may win by chance, so the margin that it needs shrinks with their number.
        trials = max(len(self) - 2, 1)
        missed_m[0] *= 1 - _GROWTH_MARGIN / np.sqrt(trials)
        return rules[missed_m.argmin()]

    def error_radii_m(self, velocity: np.ndarray, rates: np.ndarray, lead_s: np.ndarray) -> np.ndarray:
        """The error radius of a forecast of each lead, or NaN if the past is too short for a hindcast."""
        half_of_past = (len(self) + 1) // 2
        tried = [self._hindcasts(velocity, rates, steps) for steps in range(1, half_of_past)]
        if not tried:
            return np.full(len(lead_s), np.nan)
        # The error is 0 with no lead, and never falls as the lead grows.
        tried_leads_s = np.maximum.accumulate([0, *(np.mean(hindcasts.lead_s) for hindcasts in tried)])
        tried_errors_m = np.maximum.accumulate([0, *(hindcasts.error_radius_m() for hindcasts in tried)])
        # Past the longest lead that was tried, it grows in proportion.
        extrapolation = np.maximum(lead_s / tried_leads_s[-1], 1)
        return np.interp(lead_s, tried_leads_s, tried_errors_m) * extrapolation

    def _blended_velocities(self) -> np.ndarray:
        """A blend of short and long averages, in which those that missed least count most."""
        no_growth = np.zeros_like(self.radii)
        averages = np.array([self._average_velocities(decay) for decay in _DECAYS])
        missed_m = np.array([self._total_miss_m(average, no_growth) for average in averages]) + _TINY
        weights = (missed_m.min() / missed_m) ** _BLEND_POWER
        return weights @ averages / weights.sum()

    def _average_velocities(self, decay: float) -> np.ndarray:
        """At each time, the exponentially weighted average of the steps that had ended by then."""
        times = np.arange(len(self))
        step_ends = times[1:]
        age = np.subtract.outer(times, step_ends)
        weights = np.where(age >= 0, decay ** np.maximum(age, 0), 0)
        displacement = weights @ np.diff(self.centres)
        duration_s = weights @ np.diff(self.seconds)
        return displacement / np.maximum(duration_s, _TINY)

    def _agreed_rates(self, steps: int) -> np.ndarray:
        """At each time, the growth or retreat that each sector showed in all of the last ``steps`` steps.

        So one burst is not taken for a trend.
        """
        rates = np.diff(self.radii, axis=0) / np.diff(self.seconds)[:, None]
        steps_back = np.arange(steps)[:, None]
        latest = rates[np.maximum(np.arange(len(rates)) - steps_back, 0)]
        least_growth = np.maximum(latest.min(axis=0), 0)
        least_retreat = np.minimum(latest.max(axis=0), 0)
        at_first_time = np.zeros(SECTORS)
        return np.vstack([at_first_time, least_growth + least_retreat])

    def _hindcasts(self, velocity: np.ndarray, rates: np.ndarray, steps: int) -> _Hindcasts:
        """Forecast ``steps`` ahead from each time but the first, and compare with what was observed."""
        start = slice(1, -steps)
        end = slice(1 + steps, None)
        lead_s = self.seconds[end] - self.seconds[start]
        centre_miss = self.centres[end] - self.centres[start] - lead_s * velocity[start]
        outward_miss_m = (centre_miss[:, None] * _SECTOR_DIRECTIONS.conj()).real
        predicted_radii = np.maximum(self.radii[start] + lead_s[:, None] * rates[start], 0)
        radius_miss_m = self.radii[end] - predicted_radii
        return _Hindcasts(np.abs(radius_miss_m + outward_miss_m), lead_s)

    def _total_miss_m(self, velocity: np.ndarray, rates: np.ndarray) -> float:
        """The sum of all misses one step ahead."""
        return self._hindcasts(velocity, rates, steps=1).miss_m.sum()

    def _iou_with_next(self, rows: np.ndarray, displacement: np.ndarray) -> np.ndarray:
        """The IoU of some outlines, each moved within its plane, with the outlines that follow them."""
        east_north = np.column_stack([displacement.imag, displacement.real])
        moved = planes.valid(translated(self.shapes[rows], east_north))
        following = self.shapes[rows + 1]
        intersection = shapely.area(shapely.intersection(moved, following))
        union = shapely.area(moved) + shapely.area(following) - intersection
        return intersection / union
