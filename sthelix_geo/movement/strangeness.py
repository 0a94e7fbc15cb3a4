"""How far samples depart from those of other tracks at the same place and hour, on one calibrated scale.

Each kind of alert has a *departure* in its own terms. The learned tracks, each judged by the others, show how large
departures ordinarily get. That turns a departure into a score, about −log of its rarity, and a score into a p-value.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.ragged import group_offsets, owners
from sthelix_geo.ground import Surface
from sthelix_geo.movement.samples import LINGER_CORRIDORS
from sthelix_geo.options.movement import ALERT_KINDS

FAST, LOITER, ZIGZAG, WRONG_WAY, PLACE, ENTRY, EXIT, HOUR = range(len(ALERT_KINDS))
# By kind: the samples to each side over which a departure must last; the least spread of its tail, for scenes in which
# nobody departs at all; and its weight, since an odd door says less than odd behaviour.
_SUSTAIN = (6, 0, 8, 4, 2, 0, 0, 0)
_LEAST_SPREAD = np.array([0.35, 0.6, 2.0, 0.2, 0.15, 0.2, 0.2, 0.5])
_WEIGHT = np.array([1, 1, 1, 0.85, 0.6, 0.45, 0.45, 0.8])
# The spread of log speed and of log time lingered mixes the local and the whole scene's variance with a constant.
_LOCAL, _GLOBAL, _ALWAYS = np.array([[0.15, 0.5], [0.3, 0.1], [0.13, 0.25]])
_TAIL = 0.25
_NEIGHBOURS = 64
_FOLDS = 10
_AT_ONCE = 4096


class Usual:
    """Learned samples, ready to be asked."""

    def __init__(self, samples: pd.DataFrame, surface: Surface, corridor: float, daily: bool) -> None:
        self.surface, self.corridor, self.daily = surface, corridor, daily
        speed = samples["speed_m_s"].to_numpy()
        self.pace = float(np.median(speed[speed > 0])) if (speed > 0).any() else corridor
        places, offsets = self._places(samples), group_offsets(samples["track"].to_numpy())
        self.tree, self.doors = KDTree(places), [KDTree(places[rows]) for rows in (offsets[:-1], offsets[1:] - 1)]
        self.values, self.moving, self.facing, self.clock = self._columns(samples)
        self.hours = KDTree(np.column_stack([self.clock.real, self.clock.imag])[offsets[:-1]])
        low, self.middle, high = np.quantile(self.values, [0.16, 0.5, 0.84], axis=0)
        self.variance = ((high - low) / 2) ** 2

    def _places(self, samples: pd.DataFrame) -> np.ndarray:
        return self.surface.solid(samples["lon"].to_numpy(), samples["lat"].to_numpy())[0]

    def _columns(self, samples: pd.DataFrame) -> tuple[np.ndarray, ...]:
        """Log speed, log time lingered and turning; how surely each sample moves; its heading and hour as phases."""
        speed = np.nan_to_num(samples["speed_m_s"].to_numpy() / self.pace)
        crossing = samples["linger_s"].to_numpy() * self.pace / (LINGER_CORRIDORS * self.corridor)
        moving = np.clip(4 * speed - 0.6, 0, 1)
        # Turning on the spot is part of lingering, so only what makes headway can zigzag.
        turning = samples["turning"].to_numpy() * moving * np.clip(2.5 - crossing / 1.2, 0, 1)
        values = [np.log(np.maximum(speed, 0.6)), np.log(np.maximum(crossing, 1)), turning]
        facing = np.nan_to_num(np.exp(1j * np.radians(samples["heading"].to_numpy())))
        return (
            np.column_stack(values),
            moving * (facing != 0),
            facing,
            np.exp(2j * np.pi / 24 * samples["hour"].to_numpy()),
        )

    def departures(self, samples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """By sample and kind: the departure, and a figure for saying it in words (what is usual, or how far off)."""
        places, offsets = self._places(samples), group_offsets(samples["track"].to_numpy())
        columns = self._columns(samples)
        raw, figures = np.zeros((2, len(samples), len(ALERT_KINDS)))

        def local(start: int) -> None:
            part = slice(start, start + _AT_ONCE)
            raw[part, :ENTRY], figures[part, :ENTRY] = self._local(places[part], *(c[part] for c in columns))

        list(in_order(local, list(range(0, len(samples), _AT_ONCE))))
        for kind, tree, rows in zip((ENTRY, EXIT), self.doors, (offsets[:-1], offsets[1:] - 1), strict=True):
            distance = tree.query(places[rows], [1, min(2, tree.n)])[0]
            raw[rows, kind], figures[rows, kind] = np.log1p(distance.mean(axis=1) / (2 * self.corridor)), distance[:, 0]
        if self.daily:
            clock = columns[3][offsets[:-1]]
            chord = self.hours.query(np.column_stack([clock.real, clock.imag]), [1, min(2, self.hours.n)])[0]
            apart = np.arcsin(np.minimum(chord / 2, 1)) * 24 / np.pi
            raw[:, HOUR], figures[:, HOUR] = apart.mean(axis=1)[owners(offsets)], apart[owners(offsets), 0]
        return _sustained(raw, offsets), figures

    def _local(
        self, places: np.ndarray, values: np.ndarray, moving: np.ndarray, facing: np.ndarray, clock: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        distance, near = self.tree.query(places, np.arange(1, min(_NEIGHBOURS, self.tree.n) + 1))
        weight = 1 / (1 + (distance / np.maximum(2 * self.corridor, distance[:, -1:] / 2)) ** 2)
        if self.daily:
            weight *= 0.03 + np.exp(6 * ((self.clock[near] * clock.conj()[:, None]).real - 1))
        # The scene as a whole counts as one more neighbour, for where little has been seen.
        total, others = weight.sum(axis=1)[:, None] + 1, self.values[near]
        mean = (np.einsum("sn,snk->sk", weight, others) + self.middle) / total
        variance = (np.einsum("sn,snk->sk", weight, (others - mean[:, None]) ** 2) + self.variance) / total
        spread = np.sqrt(variance[:, :2] * _LOCAL + self.variance[:2] * _GLOBAL + _ALWAYS**2)
        weight *= self.moving[near]
        alike = np.exp(3 * ((self.facing[near] * facing.conj()[:, None]).real - 1))
        share = ((weight * alike).sum(axis=1) + 0.1) / (weight.sum(axis=1) + 0.4)
        apart = distance[:, :4].mean(axis=1)
        raw = [(values - mean)[:, :2] / spread, (values - mean)[:, 2], -np.log(share + 0.01) * moving]
        crossing_s = LINGER_CORRIDORS * self.corridor / self.pace
        figures = [np.exp(mean[:, :2]) * [self.pace, crossing_s], mean[:, 2], share, distance[:, 0]]
        return np.column_stack([*raw, np.log1p(apart / self.corridor)]), np.column_stack(figures)


def _sustained(raw: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Running means within tracks. A window that a track's end cuts short counts for a little less."""
    row, track = np.arange(len(raw)), owners(offsets)
    for kind, reach in enumerate(_SUSTAIN):
        if reach:
            low, high = np.maximum(row - reach, offsets[track]), np.minimum(row + reach + 1, offsets[track + 1])
            sums = np.concatenate([[0], np.cumsum(raw[:, kind])])
            raw[:, kind] = (sums[high] - sums[low]) / np.sqrt((high - low) * (2 * reach + 1))
    return raw


@dataclass(frozen=True)
class Judge:
    """Scores and p-values against a scene's tracks."""

    usual: Usual
    peaks: np.ndarray
    """Each learned track's greatest departure of each kind from the others."""
    ordinary: np.ndarray
    """Those tracks' scores, in rising order."""

    @classmethod
    def of(cls, samples: pd.DataFrame, surface: Surface, corridor: float) -> "Judge":
        # Until a whole day has been watched, an hour without tracks may just be an hour without a camera.
        daily = bool(samples["time"].max() - samples["time"].min() >= pd.Timedelta(days=1))
        offsets = group_offsets(samples["track"].to_numpy())
        fold = np.arange(len(offsets) - 1) % _FOLDS
        peaks, ordinary = np.empty((len(fold), len(ALERT_KINDS))), np.empty(len(fold))
        for held in np.unique(fold):
            rows = fold[owners(offsets)] == held
            raw = Usual(samples[~rows], surface, corridor, daily).departures(samples[rows])[0]
            peaks[fold == held] = np.maximum.reduceat(raw, group_offsets(samples["track"].to_numpy()[rows])[:-1])
        for held in np.unique(fold):
            ordinary[fold == held] = _scores(peaks[fold == held], peaks[fold != held]).max(axis=1)
        return cls(Usual(samples, surface, corridor, daily), peaks, np.sort(ordinary))

    def scores(self, samples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        raw, figures = self.usual.departures(samples)
        return _scores(raw, self.peaks), figures

    def p_values(self, scores: np.ndarray) -> np.ndarray:
        """The share of ordinary tracks that score as high. Past the highest of them, it falls off smoothly."""
        count = len(self.ordinary)
        share = (1 + count - np.searchsorted(self.ordinary, scores - 1e-9)) / (count + 1)
        return share * np.exp(-np.clip(scores - self.ordinary[-1], 0, 60) / 3)


def _scores(raw: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """About −log of the share of tracks that depart as far, taking the top of each kind for an exponential tail."""
    knee, at_knee = np.quantile(peaks, 1 - _TAIL, axis=0), -np.log(_TAIL)
    spread = np.maximum(np.maximum(peaks - knee, 0).mean(axis=0) / _TAIL, _LEAST_SPREAD)
    # A departure of nothing must score nothing, even where no learned track departs at all.
    knee = np.maximum(knee, at_knee * _LEAST_SPREAD)
    return _WEIGHT * np.where(raw > knee, at_knee + (raw - knee) / spread, at_knee * np.maximum(raw, 0) / knee)
