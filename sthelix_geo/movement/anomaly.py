"""Departures of every kind as anomaly scores and p-values, on one calibrated scale.

The training tracks, each compared with the others, show how large departures ordinarily get. That turns a departure
into a score, about −log of its rarity, and a score into a p-value.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import group_offsets, owners
from sthelix_geo.ground import Surface
from sthelix_geo.movement.baseline import Baseline
from sthelix_geo.options.movement import ALERT_KINDS


class _Calibration(NamedTuple):
    min_spread: float
    """The least spread of the kind's tail, in its own terms, for scenes in which nobody departs at all."""
    weight: float
    """An odd entry or place says less than odd behaviour."""


_CALIBRATIONS = {
    "fast": _Calibration(min_spread=0.35, weight=1),
    "loiter": _Calibration(min_spread=0.6, weight=1),
    "zigzag": _Calibration(min_spread=2.0, weight=1),
    "wrong_way": _Calibration(min_spread=0.2, weight=0.85),
    "place": _Calibration(min_spread=0.15, weight=0.6),
    "entry": _Calibration(min_spread=0.2, weight=0.45),
    "exit": _Calibration(min_spread=0.2, weight=0.45),
    "hour": _Calibration(min_spread=0.5, weight=0.8),
}
_MIN_SPREADS = np.array([_CALIBRATIONS[kind].min_spread for kind in ALERT_KINDS])
_WEIGHTS = np.array([_CALIBRATIONS[kind].weight for kind in ALERT_KINDS])

_FOLDS = 10
_TAIL_SHARE = 0.25  # of the training tracks, the top ones, to which an exponential tail is fitted
_TIE_TOLERANCE = 1e-9  # scores this close are equal
_P_VALUE_DECAY = 3  # past the highest training score, the p-value falls by a factor e for each so much of score
_MAX_EXCESS_SCORE = 60  # keeps a p-value above 0


@dataclass(frozen=True)
class Scorer:
    """Gives scores and p-values against a scene's training tracks."""

    baseline: Baseline
    training_peaks: np.ndarray
    """By training track and kind, the greatest departure from the other tracks."""
    training_scores: np.ndarray
    """Those tracks' scores, in rising order."""

    @classmethod
    def fit(cls, samples: pd.DataFrame, surface: Surface, corridor: float) -> "Scorer":
        """Calibrate on the samples of the training tracks, by cross-validation."""
        # Until a whole day has been watched, an hour without tracks may just be an hour without a camera.
        by_hour = bool(samples["time"].max() - samples["time"].min() >= pd.Timedelta(days=1))
        offsets = group_offsets(samples["track"].to_numpy())
        track = owners(offsets)
        track_count = len(offsets) - 1
        fold = np.arange(track_count) % _FOLDS
        folds = [fold == number for number in np.unique(fold)]

        peaks = np.empty((track_count, len(ALERT_KINDS)))
        for is_held_out in folds:
            rows = is_held_out[track]
            others = Baseline(samples[~rows], surface, corridor, by_hour=by_hour)
            departures = others.departures(samples[rows])
            first_rows = group_offsets(track[rows])[:-1]
            peaks[is_held_out] = np.maximum.reduceat(departures.sizes, first_rows)

        scores = np.empty(track_count)
        for is_held_out in folds:
            scores[is_held_out] = _to_scores(peaks[is_held_out], peaks[~is_held_out]).max(axis=1)
        return cls(Baseline(samples, surface, corridor, by_hour=by_hour), peaks, np.sort(scores))

    def score(self, samples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """By sample and kind: the score, and the figure that an alert's reason quotes."""
        departures = self.baseline.departures(samples)
        return _to_scores(departures.sizes, self.training_peaks), departures.figures

    def p_values(self, scores: np.ndarray) -> np.ndarray:
        """The share of ordinary tracks that score as high. Past the highest of them, it falls off smoothly."""
        count = len(self.training_scores)
        lower = np.searchsorted(self.training_scores, scores - _TIE_TOLERANCE)
        share = (1 + count - lower) / (count + 1)
        excess = np.clip(scores - self.training_scores[-1], 0, _MAX_EXCESS_SCORE)
        return share * np.exp(-excess / _P_VALUE_DECAY)


def _to_scores(departures: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """About −log of the share of tracks that depart as far, taking the top ``peaks`` for an exponential tail."""
    tail_start = np.quantile(peaks, 1 - _TAIL_SHARE, axis=0)
    tail_start_score = -np.log(_TAIL_SHARE)
    mean_excess = np.maximum(peaks - tail_start, 0).mean(axis=0) / _TAIL_SHARE
    spread = np.maximum(mean_excess, _MIN_SPREADS)
    # No departure must give no score, even where no training track departs at all.
    tail_start = np.maximum(tail_start, tail_start_score * _MIN_SPREADS)
    in_tail = tail_start_score + (departures - tail_start) / spread
    below_tail = tail_start_score * np.maximum(departures, 0) / tail_start
    return _WEIGHTS * np.where(departures > tail_start, in_tail, below_tail)
