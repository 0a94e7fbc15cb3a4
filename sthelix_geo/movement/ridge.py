"""A cross-validated ridge regression of 2-D vectors, which minimises the mean distance.

The two axes have weights of their own. ``features`` are indexed by axis, case and feature.
"""

from typing import NamedTuple

import numpy as np

_PENALTIES = (1e-3, 3e-2, 1.0)  # those that are tried, as shares of each feature's sum of squares
_MIN_FOLDS = 3  # with fewer folds or cases than these, a gain on held-out cases may be luck
_MIN_CASES_PER_FEATURE = 4
_MAX_ERROR_RATIO = 0.98  # a fit must take at least 2% off the error of predicting zero
# A small gain may not carry over to other tracks. Below this gain the weights shrink in proportion, which keeps most
# of the gain at far less risk.
_SURE_GAIN = 0.25
_REWEIGHTING_ROUNDS = 5
_MIN_DISTANCE_SHARE = 0.05  # of the mean distance, so that a case that fits exactly does not get all the weight
_RELATIVE_JITTER = 1e-9  # these two keep the equations solvable where a feature is zero, or all are
_ABSOLUTE_JITTER = 1e-300


class RidgeFit(NamedTuple):
    weights: np.ndarray
    """By axis and feature. They are zero where no fit beats that."""
    errors: np.ndarray
    """Each case's distance from the fit that did not see it."""


class _NormalEquations(NamedTuple):
    gram: np.ndarray
    moment: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, targets: np.ndarray, case_weights: np.ndarray) -> "_NormalEquations":
        weighted = (features * case_weights[:, None]).swapaxes(1, 2)
        return cls(weighted @ features, weighted @ targets[:, :, None])

    def without(self, part: "_NormalEquations") -> "_NormalEquations":
        return _NormalEquations(self.gram - part.gram, self.moment - part.moment)

    def solve(self, penalty: float) -> np.ndarray:
        squares = np.einsum("aff->af", self.gram)
        ridge = penalty * squares + _RELATIVE_JITTER * squares.max() + _ABSOLUTE_JITTER
        identity = np.eye(self.gram.shape[1])
        return np.linalg.solve(self.gram + ridge[:, :, None] * identity, self.moment)[:, :, 0]


def fit_ridge(features: np.ndarray, target: np.ndarray, fold: np.ndarray) -> RidgeFit:
    """The fit to a complex ``target`` that has the least mean distance on held-out folds."""
    axis_count, case_count, feature_count = features.shape
    best = RidgeFit(np.zeros((axis_count, feature_count)), np.abs(target))
    folds = [fold == number for number in np.unique(fold)]
    has_enough = len(folds) >= _MIN_FOLDS and case_count >= _MIN_CASES_PER_FEATURE * feature_count
    if not has_enough or not best.errors.any():
        return best

    unfitted_error = best.errors.mean()
    targets = np.stack([target.real, target.imag])
    case_weights = _robust_weights(features, targets, _MIN_DISTANCE_SHARE * unfitted_error)
    by_fold = [_NormalEquations.of(features[:, rows], targets[:, rows], case_weights[rows]) for rows in folds]
    whole = _NormalEquations(
        gram=np.sum([part.gram for part in by_fold], axis=0),
        moment=np.sum([part.moment for part in by_fold], axis=0),
    )

    error_to_beat = _MAX_ERROR_RATIO * unfitted_error
    for penalty in _PENALTIES:
        held_out = np.empty_like(targets)
        for rows, part in zip(folds, by_fold, strict=True):
            held_out[:, rows] = _predict(features[:, rows], whole.without(part).solve(penalty))
        errors = _distances(held_out, targets)
        if errors.mean() < error_to_beat:
            best = RidgeFit(whole.solve(penalty), errors)
            error_to_beat = errors.mean()

    gain = 1 - best.errors.mean() / unfitted_error
    return RidgeFit(best.weights * min(gain / _SURE_GAIN, 1), best.errors)


def _robust_weights(features: np.ndarray, targets: np.ndarray, min_distance: float) -> np.ndarray:
    """Iteratively reweighted least squares: the inverse distances turn least squares into least mean distance."""
    case_weights = np.ones(targets.shape[1])
    for _ in range(_REWEIGHTING_ROUNDS):
        weights = _NormalEquations.of(features, targets, case_weights).solve(min(_PENALTIES))
        distances = _distances(_predict(features, weights), targets)
        case_weights = 1 / np.maximum(distances, min_distance)
    return case_weights


def _predict(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (features @ weights[:, :, None])[:, :, 0]


def _distances(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    dx, dy = predicted - targets
    return np.hypot(dx, dy)
