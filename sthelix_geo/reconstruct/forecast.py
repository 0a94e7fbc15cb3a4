"""Outlines past the last observation. This is extrapolation, and no model of fire or weather.

An object's recent past is reduced to its centres and sector radii. A few rules for carrying those on are tried on that
past itself; what would have missed least is used, and its misses give the error radius.
"""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.times import shortest_steps
from sthelix_geo.ground import planes
from sthelix_geo.ground.surface import turn
from sthelix_geo.helix.sectors import sector_radii
from sthelix_geo.reconstruct.history import History

RECENT = 24
"""How many of the latest outlines a forecast looks at."""

_SECTORS = 36
_OUTWARD = np.exp(2j * np.pi * (np.arange(_SECTORS) + 0.5) / _SECTORS)
_MEMORIES = (0.0, 0.4, 0.7)
_TRIALS = 8
_MARGIN = 0.3
_COVERED = 0.8


@dataclass(frozen=True)
class _Past:
    """Seconds before now, centres as north + i·east in metres from the present one; radii and shapes about those."""

    seconds: np.ndarray
    centres: np.ndarray
    radii: np.ndarray
    shapes: np.ndarray

    def velocities(self, memory: float) -> np.ndarray:
        """The velocity known at each time: an average in which each earlier step counts ``memory`` times the next."""
        age = np.subtract.outer(np.arange(len(self.seconds)), np.arange(1, len(self.seconds)))
        weights = np.where(age >= 0, memory ** np.maximum(age, 0), 0)
        return weights @ np.diff(self.centres) / np.maximum(weights @ np.diff(self.seconds), 1e-9)

    def rates(self, depth: int) -> np.ndarray:
        """The growth known at each time: in each sector, what the last ``depth`` steps all did. A burst is no trend."""
        steps = np.diff(self.radii, axis=0) / np.diff(self.seconds)[:, None]
        latest = steps[np.maximum(np.arange(len(steps)) - np.arange(depth)[:, None], 0)]
        agreed = np.maximum(latest.min(axis=0), 0) + np.minimum(latest.max(axis=0), 0)
        return np.vstack([np.zeros(_SECTORS), agreed])

    def misses(self, velocity: np.ndarray, rate: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """How far each sector's edge was from where it was forecast ``steps`` earlier, and each forecast's lead."""
        old, new = slice(1, -steps), slice(1 + steps, None)
        lead = self.seconds[new] - self.seconds[old]
        moved = self.centres[new] - self.centres[old] - lead * velocity[old]
        grown = self.radii[new] - np.maximum(self.radii[old] + lead[:, None] * rate[old], 0)
        return np.abs(grown + (moved[:, None] * _OUTWARD.conj()).real), lead

    def motion(self) -> np.ndarray:
        """The velocity to go by at each time: the memories that missed least, damped if drifting has not paid."""
        velocities = np.array([self.velocities(memory) for memory in _MEMORIES])
        missed = np.array([self.misses(velocity, 0 * self.radii, 1)[0].sum() for velocity in velocities]) + 1e-9
        weights = (missed.min() / missed) ** 8
        velocity = weights @ velocities / weights.sum()
        # A centre also jumps when a patch comes or goes, so here the outlines themselves are the judge.
        old = np.arange(len(self.seconds) - 1)[-_TRIALS:]
        way, lead = np.diff(self.centres)[old], np.diff(self.seconds)[old]
        guess = np.where(old > 0, velocity[old] * lead, way)  # the first step can only be tried on itself
        drifting, staying = self._overlaps(old, guess - way), self._overlaps(old, -way)
        if not staying.any():  # it outruns its own width, so staying is no rival
            return velocity
        gains = drifting - staying
        return velocity * np.clip(4 * gains.sum() / (np.abs(gains).sum() + 1e-9), 0, 1)

    def growth(self, velocity: np.ndarray) -> np.ndarray:
        """The rates to go by at each time. They must clearly have beaten keeping the shape."""
        rules = [0 * self.radii, self.rates(3) / 2, self.rates(3), self.rates(2)]
        missed = np.array([self.misses(velocity, rates, 1)[0].sum() for rates in rules])
        missed[0] *= 1 - _MARGIN / np.sqrt(max(len(self.seconds) - 2, 1))
        return rules[missed.argmin()]

    def _overlaps(self, old: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The IoU of some outlines, shifted, with the next ones."""
        steps = np.column_stack([shift.imag, shift.real])
        first, second = (
            planes.valid(planes.moved(self.shapes[old], lambda xy, offsets: xy + steps[owners(offsets)])),
            self.shapes[old + 1],
        )
        both = shapely.area(shapely.intersection(first, second))
        return both / (shapely.area(first) + shapely.area(second) - both)

    def error(self, velocity: np.ndarray, rate: np.ndarray, lead: np.ndarray) -> np.ndarray:
        """The worst miss round the edge that most past forecasts of each ``lead`` stayed within."""
        tried = [self.misses(velocity, rate, steps) for steps in range(1, (len(self.seconds) + 1) // 2)]
        if not tried:
            return np.full(len(lead), np.nan)
        leads = np.maximum.accumulate([0, *(np.mean(past) for _, past in tried)])
        # The next miss is one more draw, so a few trials need a higher rank than their plain quantile.
        worst = [
            np.sort(miss.max(axis=1))[min(math.ceil(_COVERED * (len(miss) + 1)), len(miss)) - 1] for miss, _ in tried
        ]
        errors = np.maximum.accumulate([0, *worst])
        return np.interp(lead, leads, errors) * np.maximum(lead / leads[-1], 1)


def forecast(history: History, owner: int, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One object's outlines at later times, and their error radii in metres."""
    ground, rows, fixed = history.ground, _recent(history, owner), history.fixed[owner]
    first, last = history.offsets[owner], rows[-1]
    origins = np.full(len(rows), first + np.argmin(history.area[first : last + 1])) if fixed else rows
    now, lead = origins[-1:], (time - history.time[last]) / 1e6
    surface, here = ground.surface, (history.lon[now], history.lat[now])
    leaving, arriving, length = surface.between(*here, history.lon[origins], history.lat[origins])
    swing = np.where(length > 0, turn(arriving - leaving), 0)
    flat = planes.to_planes(history.shapes[rows], history.lon[origins], history.lat[origins], ground, swing)
    if len(rows) == 1 or not (ground.local or planes.reach(flat).max() < planes.FARTHEST_M):
        return np.full(len(time), history.shapes[last]), np.full(len(time), np.nan)
    radii = sector_radii(Rings.of_polygons(flat), _SECTORS)
    past = _Past((history.time[rows] - history.time[last]) / 1e6, history.way(now, origins), radii, flat)
    velocity = 0 * past.centres if fixed else past.motion()
    rate = past.growth(velocity)
    shapes = _grown(flat[-1], radii[-1], lead[:, None] * rate[-1], fixed)
    heading, gone = np.degrees(np.angle(velocity[-1:])), np.abs(velocity[-1]) * lead
    there = surface.along(*here, heading, gone)
    swing = np.where(gone > 1e-3, turn(surface.between(*here, *there)[1] - heading), 0)
    shapes = planes.from_planes(shapes, *there, planes.middle_x(history.shapes[[last]]), ground, swing)
    if not velocity[-1] and not rate[-1].any():
        shapes[:] = history.shapes[last]
    return shapes, past.error(velocity, rate, lead)


def _recent(history: History, owner: int) -> np.ndarray:
    """The latest rows, without those that were corrected moments later."""
    end = history.offsets[owner + 1]
    rows = np.arange(max(history.offsets[owner], end - RECENT), end)
    seconds = (history.time[rows] - history.time[rows[0]]) / 1e6
    return rows[np.diff(seconds, append=np.inf) >= shortest_steps(seconds, np.array([0, len(rows)]))]


def _grown(shape: shapely.Geometry, radii: np.ndarray, growth: np.ndarray, fixed: bool) -> np.ndarray:
    """``shape`` with each row of ``growth`` added to its radii. What spreads in place keeps the ground that it has."""
    spreads = growth.sum() > 0
    if fixed:
        growth = np.maximum(growth, 0) if spreads else np.minimum(growth, 0)
    most = max(planes.FARTHEST_M / planes.reach(np.array([shape]))[0] / 1.5, 1)
    factors = np.clip(1 + growth / np.maximum(radii, 0.1 * radii.max()), 0.05, most)
    shapes = planes.stretched(np.full(len(growth), shape), factors)
    if not fixed:
        return shapes
    kept = planes.valid((shapely.union if spreads else shapely.intersection)(shapes, shape))
    return np.where(shapely.is_missing(kept), shapes, kept)
