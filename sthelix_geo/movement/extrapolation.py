"""Where tracks go next: constant velocity, and a correction learned from other stretches of track.

The correction is a ridge regression in the walker's own frame, on its latest steps and on what others did who passed
the same place at the same velocity. Whatever does not beat constant velocity on tracks held out is not used.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import KDTree

from sthelix_geo.ground import Surface
from sthelix_geo.movement.corridor import LAT, LON, TIME
from sthelix_geo.movement.unrolled import Tracks

HISTORY = 7
"""How many steps back a prediction looks."""
KNOTS = 12
"""How many times ahead are learned. Others are interpolated."""
_FOLDS = 10
_SURE_GAIN = 0.25
_FEWEST = 10
_NEIGHBOURS = (10, 30, 80)
_RIDGES = (1e-3, 3e-2, 1.0)


class Cases(NamedTuple):
    """Moments of tracks. Vectors are complex, forward + i·rightward, in the frame whose true azimuth is ``facing``."""

    time: np.ndarray
    lon: np.ndarray
    lat: np.ndarray
    facing: np.ndarray
    latest: np.ndarray
    """The velocity between the last two fixes."""
    past: np.ndarray
    """The velocity in each earlier step, the latest first, and NaN before the track began."""
    future: np.ndarray
    """The way to the position at each knot, and NaN where the track does not show it."""

    def take(self, rows: np.ndarray) -> "Cases":
        return Cases(*(column[rows] for column in self))

    def within(self, steps: int) -> "Cases":
        """These cases, as if their tracks had begun so many steps ago."""
        return self._replace(past=np.where(np.arange(HISTORY) < steps, self.past, np.nan))

    def is_first(self) -> np.ndarray:
        return np.isnan(self.past[:, 0]) & (self.latest == 0)


def cases(tracks: Tracks, rows: np.ndarray, step_s: float, knots_s: np.ndarray, gap_s: float) -> Cases:
    track = (np.searchsorted(tracks.offsets, rows, "right") - 1)[:, None]
    times = tracks.rows[:, TIME]
    now, here = times[rows, None], tracks.points(rows)
    earlier = np.maximum(rows - 1, tracks.offsets[track[:, 0]])
    latest = (here - tracks.points(earlier)) / np.maximum(now[:, 0] - times[earlier], 1) * 1e6
    back = now - np.arange(HISTORY + 1) * step_s * 1e6
    past = -np.diff(tracks.at(track, back), axis=1) / step_s
    past[back[:, 1:] < times[tracks.offsets[track]] - 0.05e6 * step_s] = np.nan
    then = now + knots_s * 1e6
    future = tracks.at(track, then) - here[:, None]
    before = tracks.row_at(track, then)
    after = np.minimum(before + 1, tracks.offsets[track + 1] - 1)
    unseen = (after == before) | (times[after] - times[before] > gap_s * 1e6)
    future[unseen & (then > times[before] + 0.05e6 * step_s)] = np.nan
    frame = np.exp(1j * np.angle(np.nansum(past[:, :3], axis=1) + 1e-3 * latest))
    facing = np.angle(tracks.to_true(rows, frame))
    past, future = past / frame[:, None], future / frame[:, None]
    return Cases(now[:, 0], tracks.rows[rows, LON], tracks.rows[rows, LAT], facing, latest / frame, past, future)


def forecast(
    known: Cases, asked: Cases, knots_s: np.ndarray, surface: Surface, coverage: float
) -> tuple[np.ndarray, np.ndarray]:
    """The way to each asked case's position at each knot, and the radius round it, which is NaN if nothing shows it."""
    ways = asked.latest[:, None] * knots_s
    radii = np.full(ways.shape, np.nan)
    depth = np.isfinite(asked.past).sum(axis=1)
    known = known.take(~known.is_first())
    depths = np.array([0, 1, 3, HISTORY])
    shown = np.isfinite(known.future[:, 0])[:, None] & (np.isfinite(known.past).sum(axis=1)[:, None] >= depths)
    usable = depths[shown.sum(axis=0) >= _FEWEST]
    if not len(usable):
        return ways, radii
    chosen = np.searchsorted(usable, depth, "right") - 1
    for level in np.unique(chosen):
        rows = np.flatnonzero(chosen == level)
        steps = int(usable[level])
        model = _Model.fit(known.take(shown[:, level]).within(steps), steps, knots_s, surface, coverage)
        for part in np.array_split(rows, len(rows) // 2000 + 1):
            ways[part], radii[part] = model.apply(asked.take(part).within(steps))
    # One fix says nothing of the way, so the doubt is as far as tracks go.
    ways[asked.is_first()] = 0
    radii[asked.is_first()] = np.quantile(np.abs(_steady(known)), coverage) * knots_s
    return ways, radii


@dataclass
class _Field:
    """What others did next, looked up by place and velocity."""

    surface: Surface
    horizon_s: float
    tree: KDTree
    swerves: np.ndarray
    trust: np.ndarray
    """How much each swerve counts: nothing if it was not seen, and less if it was wild. ``swerves`` include it."""

    @classmethod
    def of(cls, known: Cases, knots_s: np.ndarray, surface: Surface) -> "_Field":
        swerves = known.future - _steady(known)[:, None] * knots_s
        seen, swerves = np.isfinite(swerves), np.nan_to_num(swerves)
        usual = np.abs(swerves).sum(axis=0) / np.maximum(seen.sum(axis=0), 1) + 1e-12
        trust = seen / np.hypot(1, np.abs(swerves) / usual)
        return cls(surface, knots_s[-1], KDTree(_keys(known, surface, knots_s[-1])), swerves * trust, trust)

    def look_up(self, asked: Cases) -> np.ndarray:
        """The neighbours' mean swerve, by case, knot and size of neighbourhood. It fades where they are far away."""
        most = min(_NEIGHBOURS[-1], self.tree.n)
        distance, rows = self.tree.query(_keys(asked, self.surface, self.horizon_s), np.arange(1, most + 1))
        reach = np.abs(_steady(asked))[:, None] * self.horizon_s / 3 + 1e-9
        weight = (np.arange(most) < np.array(_NEIGHBOURS)[:, None]) / (1 + (distance / reach) ** 4)[:, None]
        sums = (weight @ self.swerves.view(float)[rows]).view(complex)
        return (sums / (weight @ self.trust[rows] + 1)).transpose(0, 2, 1)


def _steady(some: Cases) -> np.ndarray:
    recent = some.past[:, :3]
    return (np.nansum(recent, axis=1) + 1e-3 * some.latest) / (np.isfinite(recent).sum(axis=1) + 1e-3)


def _keys(some: Cases, surface: Surface, horizon_s: float) -> np.ndarray:
    way = _steady(some) * np.exp(1j * some.facing) * 1.5 * horizon_s
    return np.column_stack([surface.solid(some.lon, some.lat)[0], way.real, way.imag])


@dataclass
class _Model:
    depth: int
    knots_s: np.ndarray
    field: _Field
    weights: list[np.ndarray]
    """By knot: a row for the forward and a row for the rightward correction."""
    radii: list[np.ndarray]

    @classmethod
    def fit(cls, known: Cases, depth: int, knots_s: np.ndarray, surface: Surface, coverage: float) -> "_Model":
        # Folds are blocks of time, so that neither a walker nor a companion vouches for the same walk.
        known = known.take(np.argsort(known.time, kind="stable"))
        fold = np.arange(len(known.time)) * _FOLDS // len(known.time)
        others = [
            _Field.of(known.take(fold != k), knots_s, surface).look_up(known.take(fold == k)) for k in range(_FOLDS)
        ]
        swerves = np.concatenate(others)
        model = cls(depth, knots_s, _Field.of(known, knots_s, surface), [], [])
        spread = model._spread(known)
        for knot, ahead in enumerate(knots_s):
            seen = np.isfinite(known.future[:, knot])
            if seen.sum() < _FEWEST:
                break
            target = known.future[seen, knot] / ahead - known.latest[seen]
            weights, misses = _regress(model._features(known, swerves, knot)[:, seen], target, fold[seen])
            size = nnls(spread[seen], misses)[0] + 1e-9
            model.weights.append(weights)
            model.radii.append(size * np.quantile(misses / (spread[seen] @ size), coverage))
        return model

    def apply(self, asked: Cases) -> tuple[np.ndarray, np.ndarray]:
        swerves, spread = self.field.look_up(asked), self._spread(asked)
        velocity, radius = [], []
        for knot, ahead in enumerate(self.knots_s):
            # Past the longest stretch seen, the last velocity holds and the doubt grows as a random walk's does.
            last = min(knot, len(self.weights) - 1)
            forward, right = np.einsum("acf,af->ac", self._features(asked, swerves, last), self.weights[last])
            velocity.append(asked.latest + forward + 1j * right)
            radius.append(spread @ self.radii[last] * np.sqrt(ahead / self.knots_s[last]))
        return np.column_stack(velocity) * self.knots_s, np.column_stack(radius) * self.knots_s

    def _features(self, some: Cases, swerves: np.ndarray, knot: int) -> np.ndarray:
        """Velocities, by axis, case and feature. The last two let the speed of what barely moves count as noise."""
        steady = _steady(some)[:, None]
        changes = some.past[:, : self.depth] - some.latest[:, None]
        jitter = np.abs(np.column_stack([changes, steady[:, 0] - some.latest])).mean(axis=1, keepdims=True)
        rough = jitter**2 / (jitter**2 + 0.25 * np.abs(steady) ** 2 + 1e-18)
        columns = [changes, steady, swerves[:, knot] / self.knots_s[knot], rough * steady, rough * some.latest[:, None]]
        together = np.column_stack(columns)
        return np.stack([together.real, together.imag])

    def _spread(self, some: Cases) -> np.ndarray:
        """What the size of an error goes with: nothing, the speed, and how unsteady the steps were."""
        unsteady = np.abs(some.past[:, : self.depth] - _steady(some)[:, None]).sum(axis=1)
        return np.column_stack([np.ones(len(unsteady)), np.abs(_steady(some)), unsteady])


def _regress(features: np.ndarray, target: np.ndarray, fold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights with the least mean distance on held-out folds, or zeros; and those distances."""
    wanted = np.stack([target.real, target.imag])
    best, misses = np.zeros((2, features.shape[2])), np.abs(target)
    if len(np.unique(fold)) < 3 or len(target) < 4 * features.shape[2] or not misses.any():
        return best, misses
    weight, floor = np.ones(len(target)), 0.05 * misses.mean()
    for _ in range(5):
        # Weighting by the inverse distance turns least squares into least mean distance.
        fitted = features @ _solve(*_moments(features, wanted, weight), _RIDGES[0])[:, :, None]
        weight = 1 / np.maximum(np.hypot(*(fitted[:, :, 0] - wanted)), floor)
    folds = [fold == k for k in np.unique(fold)]
    parts = [_moments(features[:, rows], wanted[:, rows], weight[rows]) for rows in folds]
    gram, moment = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
    bar = 0.98 * misses.mean()
    for ridge in _RIDGES:
        held = np.empty_like(wanted)
        for rows, (own_gram, own_moment) in zip(folds, parts, strict=True):
            held[:, rows] = (features[:, rows] @ _solve(gram - own_gram, moment - own_moment, ridge)[:, :, None])[
                :, :, 0
            ]
        tried = np.hypot(*(held - wanted))
        if tried.mean() < bar:
            best, misses, bar = _solve(gram, moment, ridge), tried, tried.mean()
    # A small gain may not carry over to other tracks. Part of the correction keeps most of it, at far less risk.
    return best * min((1 - misses.mean() / np.abs(target).mean()) / _SURE_GAIN, 1), misses


def _moments(features: np.ndarray, wanted: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weighted = (features * weight[:, None]).transpose(0, 2, 1)
    return weighted @ features, weighted @ wanted[:, :, None]


def _solve(gram: np.ndarray, moment: np.ndarray, ridge: float) -> np.ndarray:
    diagonal = np.einsum("aff->af", gram)
    penalty = ridge * diagonal + 1e-9 * diagonal.max() + 1e-300
    return np.linalg.solve(gram + penalty[:, :, None] * np.eye(gram.shape[1]), moment)[:, :, 0]
