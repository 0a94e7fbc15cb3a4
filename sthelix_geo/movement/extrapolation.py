"""Where tracks go next: constant velocity, and a correction that is learned from other stretches of track.

The correction is a ridge regression in the walker's own frame, on its latest steps and on how others swerved there.
Whatever does not beat constant velocity on held-out tracks is not used.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from sthelix_geo.ground import Surface
from sthelix_geo.movement.cases import HISTORY_STEPS, Cases
from sthelix_geo.movement.ridge import fit_ridge
from sthelix_geo.movement.swerves import SwerveIndex

_MODEL_HISTORIES = np.array([0, 1, 3, HISTORY_STEPS])  # in steps; a young track needs a model that asks for less
_FOLDS = 10
_MIN_TRAINING_CASES = _FOLDS  # one for each fold
_CASES_AT_ONCE = 2000  # bounds the memory that their neighbours take
_HALF_NOISE_JITTER = 0.5  # where steps vary by this share of the speed, half of the speed counts as noise
_TINY_SQUARED_SPEED = 1e-18  # these two keep a divisor from being zero
_TINY_ERROR = 1e-9


class Extrapolation(NamedTuple):
    """By case and knot: the displacement in the walker's frame, and the radius round it, which is NaN if not known."""

    displacements: np.ndarray
    radii: np.ndarray


def extrapolate(training: Cases, cases: Cases, knots_s: np.ndarray, surface: Surface, coverage: float) -> Extrapolation:
    """Predict each case with the model of the longest history that it has. ``coverage`` is a share, from 0 to 1."""
    displacements = cases.latest[:, None] * knots_s
    radii = np.full(displacements.shape, np.nan)

    training = training.take(~training.is_first_fix())
    has_future = np.isfinite(training.future[:, 0])
    can_train = has_future[:, None] & (training.history_steps()[:, None] >= _MODEL_HISTORIES)
    histories = _MODEL_HISTORIES[can_train.sum(axis=0) >= _MIN_TRAINING_CASES]
    if not len(histories):
        return Extrapolation(displacements, radii)

    model_numbers = np.searchsorted(histories, cases.history_steps(), "right") - 1
    for number in np.unique(model_numbers):
        steps = int(histories[number])
        examples = training.take(can_train[:, number]).with_history(steps)
        model = _Model.fit(examples, steps, knots_s, surface, coverage)
        rows = np.flatnonzero(model_numbers == number)
        for part in np.array_split(rows, len(rows) // _CASES_AT_ONCE + 1):
            displacements[part], radii[part] = model.predict(cases.take(part).with_history(steps))

    # One fix says nothing of the direction, so the radius is as far as tracks go.
    is_first_fix = cases.is_first_fix()
    displacements[is_first_fix] = 0
    radii[is_first_fix] = np.quantile(np.abs(training.steady_velocity()), coverage) * knots_s
    return Extrapolation(displacements, radii)


class _KnotModel(NamedTuple):
    """What was learned for one time ahead."""

    correction_weights: np.ndarray
    """From `_features` to the change of velocity: a row for forward and a row for rightward."""
    radius_weights: np.ndarray
    """From `_error_features` to the radius, in metres for each second ahead."""


@dataclass
class _Model:
    """The prediction for cases that know ``steps`` earlier steps. ``by_knot`` ends where the training tracks do."""

    steps: int
    knots_s: np.ndarray
    swerve_index: SwerveIndex
    by_knot: list[_KnotModel]

    @classmethod
    def fit(cls, training: Cases, steps: int, knots_s: np.ndarray, surface: Surface, coverage: float) -> "_Model":
        # Folds are blocks of time, so that no walk is predicted from itself or from a companion's.
        training = training.take(np.argsort(training.time, kind="stable"))
        count = len(training.time)
        fold = np.arange(count) * _FOLDS // count
        swerves = _held_out_swerves(training, fold, knots_s, surface)
        error_features = _error_features(training, steps)

        by_knot = []
        for knot, ahead_s in enumerate(knots_s):
            is_seen = np.isfinite(training.future[:, knot])
            if is_seen.sum() < _MIN_TRAINING_CASES:
                break
            features = _features(training, steps, swerves[:, knot] / ahead_s)
            velocity_change = training.future[is_seen, knot] / ahead_s - training.latest[is_seen]
            correction = fit_ridge(features[:, is_seen], velocity_change, fold[is_seen])
            radius_weights = _fit_radius(error_features[is_seen], correction.errors, coverage)
            by_knot.append(_KnotModel(correction.weights, radius_weights))
        return cls(steps, knots_s, SwerveIndex.build(training, knots_s, surface), by_knot)

    def predict(self, cases: Cases) -> Extrapolation:
        swerves = self.swerve_index.look_up(cases)
        error_features = _error_features(cases, self.steps)
        velocities = []
        radius_rates = []
        for knot, ahead_s in enumerate(self.knots_s):
            # Past the last knot that was learned, its velocity holds and its error grows as a random walk's does.
            learned = min(knot, len(self.by_knot) - 1)
            learned_s = self.knots_s[learned]
            model = self.by_knot[learned]
            features = _features(cases, self.steps, swerves[:, learned] / learned_s)
            forward, rightward = np.einsum("acf,af->ac", features, model.correction_weights)
            velocities.append(cases.latest + forward + 1j * rightward)
            radius_rates.append(error_features @ model.radius_weights * np.sqrt(ahead_s / learned_s))
        return Extrapolation(np.column_stack(velocities) * self.knots_s, np.column_stack(radius_rates) * self.knots_s)


def _held_out_swerves(training: Cases, fold: np.ndarray, knots_s: np.ndarray, surface: Surface) -> np.ndarray:
    """What each training case finds among those of the other folds. ``fold`` must be in order."""
    swerves = []
    for number in range(_FOLDS):
        others = SwerveIndex.build(training.take(fold != number), knots_s, surface)
        swerves.append(others.look_up(training.take(fold == number)))
    return np.concatenate(swerves)


def _features(cases: Cases, steps: int, swerve_velocities: np.ndarray) -> np.ndarray:
    """The velocities that a correction is made of, by axis, case and feature."""
    latest = cases.latest[:, None]
    steady = cases.steady_velocity()[:, None]
    changes = cases.past[:, :steps] - latest

    # Two more features let the speed of what barely moves count as noise.
    jitter = np.abs(np.column_stack([changes, steady - latest])).mean(axis=1, keepdims=True)
    signal = _HALF_NOISE_JITTER**2 * np.abs(steady) ** 2
    noise_share = jitter**2 / (jitter**2 + signal + _TINY_SQUARED_SPEED)

    features = np.column_stack([changes, steady, swerve_velocities, noise_share * steady, noise_share * latest])
    return np.stack([features.real, features.imag])


def _error_features(cases: Cases, steps: int) -> np.ndarray:
    """What the size of an error goes with: a constant, the speed, and how unsteady the steps were."""
    steady = cases.steady_velocity()
    unsteadiness = np.abs(cases.past[:, :steps] - steady[:, None]).sum(axis=1)
    return np.column_stack([np.ones(len(steady)), np.abs(steady), unsteadiness])


def _fit_radius(error_features: np.ndarray, errors: np.ndarray, coverage: float) -> np.ndarray:
    """Weights that give the expected error, scaled so that the share ``coverage`` of the errors lies within it."""
    weights = nnls(error_features, errors)[0] + _TINY_ERROR
    expected = error_features @ weights
    return weights * np.quantile(errors / expected, coverage)
