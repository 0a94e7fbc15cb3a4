"""The usual movement at each place and hour, and how far samples depart from it.

Each kind of alert has a *departure* in its own terms, which `anomaly` turns into a score. The numbers here were found
by trial. Each trades noticing a small oddity against raising alerts on ordinary tracks.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.ragged import group_offsets, owners
from sthelix_geo._core.units import HOURS_PER_DAY
from sthelix_geo.ground import Surface
from sthelix_geo.movement.samples import LINGER_CORRIDORS
from sthelix_geo.options.movement import ALERT_KINDS

# The columns of departures, one for each kind of alert.
_FAST, _LOITER, _ZIGZAG, _WRONG_WAY, _PLACE, _ENTRY, _EXIT, _HOUR = range(len(ALERT_KINDS))
# The columns of a sample's measures.
_LOG_SPEED, _LOG_LINGER, _TURNING = range(3)

# Speeds are in units of the scene's median speed, and times lingered in units of crossing that distance at it.
_SLOWEST_SPEED = 0.6  # slower counts as this: slowness is lingering, and must not widen the spread of speeds
_MOVING_SLOPE = 4  # a sample counts as at rest below the speed 0.15, and as fully moving from 0.4
_MOVING_OFFSET = 0.6
_HEADWAY_OFFSET = 2.5  # it makes full headway if it lingers for less than 1.8, and none from 3
_HEADWAY_SCALE = 1.2
_ONE_SIGMA_QUANTILES = (0.16, 0.5, 0.84)

_NEIGHBOURS = 64
_NEAR_CORRIDORS = 2  # differences of position below this say little
_PLACE_NEIGHBOURS = 4  # an unusual place is judged by the mean distance to so many, so that one stray hides nothing
_HOUR_CONCENTRATION = 6  # of a von Mises kernel, whose weight halves at about two hours
_ANY_HOUR_WEIGHT = 0.03  # other hours still count where this one has no tracks
_HEADING_CONCENTRATION = 3  # likewise, halving at about 40°
_PRIOR_SAME_HEADING = 0.1  # where nobody has moved, a quarter is taken to go each way
_PRIOR_ANY_HEADING = 0.4
_MIN_HEADING_SHARE = 0.01  # bounds the departure of a heading that nobody has


class _SpreadMix(NamedTuple):
    """A spread is made of the variance nearby, that of the whole scene, and a floor."""

    local_weight: float
    scene_weight: float
    floor: float


_SPREAD_MIXES = {
    _LOG_SPEED: _SpreadMix(local_weight=0.15, scene_weight=0.3, floor=0.13),
    _LOG_LINGER: _SpreadMix(local_weight=0.5, scene_weight=0.1, floor=0.25),
}

# These kinds must last: they are averaged over so many samples to each side.
_SUSTAIN_SAMPLES = {_FAST: 6, _ZIGZAG: 8, _WRONG_WAY: 4, _PLACE: 2}
_SAMPLES_AT_ONCE = 4096  # bounds the memory that their neighbours take


class Departures(NamedTuple):
    """Two arrays, by sample and kind of alert."""

    sizes: np.ndarray
    figures: np.ndarray
    """The number that an alert's reason quotes: what is usual, or how far off the sample is."""

    @classmethod
    def zeros(cls, sample_count: int) -> "Departures":
        shape = (sample_count, len(ALERT_KINDS))
        return cls(np.zeros(shape), np.zeros(shape))


class _Features(NamedTuple):
    """Samples in the terms in which they are compared."""

    points: np.ndarray
    measures: np.ndarray
    moving: np.ndarray
    """How surely a sample moves and has a heading, from 0 to 1."""
    heading: np.ndarray
    """A complex number of length 1, or 0 for none."""
    hour: np.ndarray
    """A complex number of length 1, which goes round once in a day."""

    def take(self, rows: slice) -> "_Features":
        return _Features._make(column[rows] for column in self)


class Baseline:
    """The samples of training tracks, indexed so that others can be compared with them."""

    def __init__(self, samples: pd.DataFrame, surface: Surface, corridor: float, *, by_hour: bool) -> None:
        self._surface = surface
        self._corridor = corridor
        self._by_hour = by_hour
        speed = samples["speed_m_s"].to_numpy()
        moving_speeds = speed[speed > 0]
        # Where nothing moves, any unit of speed will do.
        self._median_speed = float(np.median(moving_speeds)) if len(moving_speeds) else corridor

        self._training = self._features(samples)
        offsets = group_offsets(samples["track"].to_numpy())
        self._sample_tree = KDTree(self._training.points)
        self._entry_tree = KDTree(self._training.points[offsets[:-1]])
        self._exit_tree = KDTree(self._training.points[offsets[1:] - 1])
        self._hour_tree = KDTree(_as_xy(self._training.hour[offsets[:-1]]))

        low, middle, high = np.quantile(self._training.measures, _ONE_SIGMA_QUANTILES, axis=0)
        self._scene_median = middle
        self._scene_variance = ((high - low) / 2) ** 2

    def departures(self, samples: pd.DataFrame) -> Departures:
        """Compare the samples of some tracks with the training tracks."""
        features = self._features(samples)
        offsets = group_offsets(samples["track"].to_numpy())
        first_rows = offsets[:-1]
        last_rows = offsets[1:] - 1
        sizes, figures = Departures.zeros(len(samples))

        def compare_part(start: int) -> None:
            part = slice(start, start + _SAMPLES_AT_ONCE)
            sizes[part], figures[part] = self._from_neighbours(features.take(part))

        list(in_order(compare_part, list(range(0, len(samples), _SAMPLES_AT_ONCE))))

        for kind, tree, rows in ((_ENTRY, self._entry_tree, first_rows), (_EXIT, self._exit_tree, last_rows)):
            distances = _two_nearest(tree, features.points[rows])
            sizes[rows, kind] = np.log1p(distances.mean(axis=1) / (_NEAR_CORRIDORS * self._corridor))
            figures[rows, kind] = distances[:, 0]

        if self._by_hour:
            chords = _two_nearest(self._hour_tree, _as_xy(features.hour[first_rows]))
            hours_apart = np.arcsin(np.minimum(chords / 2, 1)) * HOURS_PER_DAY / np.pi
            track = owners(offsets)
            sizes[:, _HOUR] = hours_apart.mean(axis=1)[track]
            figures[:, _HOUR] = hours_apart[track, 0]

        _sustain(sizes, offsets)
        return Departures(sizes, figures)

    def _features(self, samples: pd.DataFrame) -> _Features:
        points, _ = self._surface.solid(samples["lon"].to_numpy(), samples["lat"].to_numpy())
        speed = np.nan_to_num(samples["speed_m_s"].to_numpy() / self._median_speed)
        linger = samples["linger_s"].to_numpy() * self._median_speed / (LINGER_CORRIDORS * self._corridor)
        moving = np.clip(_MOVING_SLOPE * speed - _MOVING_OFFSET, 0, 1)
        # Turning on the spot is part of lingering, so only what makes headway can zigzag.
        headway = np.clip(_HEADWAY_OFFSET - linger / _HEADWAY_SCALE, 0, 1)
        turning = samples["turning"].to_numpy() * moving * headway
        log_speed = np.log(np.maximum(speed, _SLOWEST_SPEED))
        log_linger = np.log(np.maximum(linger, 1))
        heading = np.nan_to_num(np.exp(1j * np.radians(samples["heading"].to_numpy())))
        return _Features(
            points=points,
            measures=np.column_stack([log_speed, log_linger, turning]),
            moving=moving * (heading != 0),
            heading=heading,
            hour=np.exp(2j * np.pi / HOURS_PER_DAY * samples["hour"].to_numpy()),
        )

    def _from_neighbours(self, features: _Features) -> Departures:
        """The departures of the kinds that are judged by the nearest training samples."""
        count = min(_NEIGHBOURS, self._sample_tree.n)
        distances, neighbours = self._sample_tree.query(features.points, np.arange(1, count + 1))
        bandwidth = np.maximum(_NEAR_CORRIDORS * self._corridor, distances[:, -1:] / 2)
        weights = 1 / (1 + (distances / bandwidth) ** 2)
        if self._by_hour:
            weights *= _ANY_HOUR_WEIGHT + _likeness(self._training.hour[neighbours], features.hour, _HOUR_CONCENTRATION)

        mean, variance = self._mean_and_variance(neighbours, weights)
        excess = features.measures - mean
        sizes, figures = Departures.zeros(len(distances))

        sizes[:, _FAST] = excess[:, _LOG_SPEED] / self._spread(variance, _LOG_SPEED)
        figures[:, _FAST] = np.exp(mean[:, _LOG_SPEED]) * self._median_speed

        crossing_s = LINGER_CORRIDORS * self._corridor / self._median_speed
        sizes[:, _LOITER] = excess[:, _LOG_LINGER] / self._spread(variance, _LOG_LINGER)
        figures[:, _LOITER] = np.exp(mean[:, _LOG_LINGER]) * crossing_s

        sizes[:, _ZIGZAG] = excess[:, _TURNING]
        figures[:, _ZIGZAG] = mean[:, _TURNING]

        share = self._share_with_heading(features.heading, neighbours, weights)
        sizes[:, _WRONG_WAY] = -np.log(share + _MIN_HEADING_SHARE) * features.moving
        figures[:, _WRONG_WAY] = share

        sizes[:, _PLACE] = np.log1p(distances[:, :_PLACE_NEIGHBOURS].mean(axis=1) / self._corridor)
        figures[:, _PLACE] = distances[:, 0]
        return Departures(sizes, figures)

    def _mean_and_variance(self, neighbours: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the neighbours' measures. The whole scene counts as one more neighbour, for where little has been seen."""

        def weighted_sum(values: np.ndarray) -> np.ndarray:
            return np.einsum("sn,snk->sk", weights, values)

        measures = self._training.measures[neighbours]
        total_weight = weights.sum(axis=1)[:, None] + 1
        mean = (weighted_sum(measures) + self._scene_median) / total_weight
        squares = (measures - mean[:, None]) ** 2
        variance = (weighted_sum(squares) + self._scene_variance) / total_weight
        return mean, variance

    def _spread(self, local_variance: np.ndarray, measure: int) -> np.ndarray:
        mix = _SPREAD_MIXES[measure]
        local = local_variance[:, measure] * mix.local_weight
        scene = self._scene_variance[measure] * mix.scene_weight
        return np.sqrt(local + scene + mix.floor * mix.floor)

    def _share_with_heading(self, heading: np.ndarray, neighbours: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The share of the movement nearby that has about each sample's heading."""
        moving_weights = weights * self._training.moving[neighbours]
        likeness = _likeness(self._training.heading[neighbours], heading, _HEADING_CONCENTRATION)
        same_heading = (moving_weights * likeness).sum(axis=1) + _PRIOR_SAME_HEADING
        any_heading = moving_weights.sum(axis=1) + _PRIOR_ANY_HEADING
        return same_heading / any_heading


def _as_xy(phases: np.ndarray) -> np.ndarray:
    return np.column_stack([phases.real, phases.imag])


def _likeness(neighbours: np.ndarray, own: np.ndarray, concentration: float) -> np.ndarray:
    """A von Mises kernel between each sample's phase and its neighbours', which is 1 where they are equal."""
    cosine = (neighbours * own.conj()[:, None]).real
    return np.exp(concentration * (cosine - 1))


def _two_nearest(tree: KDTree, points: np.ndarray) -> np.ndarray:
    """The distances to the two nearest points of a tree, so that one odd training track does not make a habit."""
    distances, _ = tree.query(points, [1, min(2, tree.n)])
    return distances


def _sustain(sizes: np.ndarray, offsets: np.ndarray) -> None:
    """Replace departures by running means within tracks. A window that a track's end cuts short counts for less."""
    rows = np.arange(len(sizes))
    track = owners(offsets)
    for kind, reach in _SUSTAIN_SAMPLES.items():
        low = np.maximum(rows - reach, offsets[track])
        high = np.minimum(rows + reach + 1, offsets[track + 1])
        sums = np.concatenate([[0], np.cumsum(sizes[:, kind])])
        whole_window = 2 * reach + 1
        sizes[:, kind] = (sums[high] - sums[low]) / np.sqrt((high - low) * whole_window)
