"""What others did next who passed the same place at the same velocity.

A *swerve* is the displacement that a track made, less the one that its steady velocity would have given.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from sthelix_geo.ground import Surface
from sthelix_geo.movement.cases import Cases

_NEIGHBOUR_COUNTS = (10, 30, 80)  # few give detail and many give a steady mean; the regression weighs them
_VELOCITY_HORIZONS = 1.5  # a difference in velocity counts as the distance that it makes in so many horizons
_REACHES_PER_HORIZON = 3  # a neighbour counts half at this part of the distance that is travelled in the horizon
_FALLOFF_POWER = 4
_TINY_REACH_M = 1e-9  # these two keep a divisor from being zero
_TINY_SWERVE_M = 1e-12


@dataclass
class SwerveIndex:
    """The swerves of training cases, to be looked up by place and velocity."""

    surface: Surface
    horizon_s: float
    tree: KDTree
    weighted_swerves: np.ndarray
    weights: np.ndarray
    """By case and knot, how much a swerve counts: nothing if it was not seen, and less if it was wild."""

    @classmethod
    def build(cls, training: Cases, knots_s: np.ndarray, surface: Surface) -> "SwerveIndex":
        swerves = training.future - training.steady_velocity()[:, None] * knots_s
        is_seen = np.isfinite(swerves)
        swerves = np.nan_to_num(swerves)
        sizes = np.abs(swerves)
        mean_size = sizes.sum(axis=0) / np.maximum(is_seen.sum(axis=0), 1) + _TINY_SWERVE_M
        weights = is_seen / np.hypot(1, sizes / mean_size)
        horizon_s = knots_s[-1]
        tree = KDTree(_search_keys(training, surface, horizon_s))
        return cls(surface, horizon_s, tree, swerves * weights, weights)

    def look_up(self, cases: Cases) -> np.ndarray:
        """The neighbours' mean swerve, by case, knot and size of neighbourhood. It fades where they are far away."""
        count = min(max(_NEIGHBOUR_COUNTS), self.tree.n)
        keys = _search_keys(cases, self.surface, self.horizon_s)
        distance, neighbours = self.tree.query(keys, np.arange(1, count + 1))

        speed = np.abs(cases.steady_velocity())[:, None]
        reach = speed * self.horizon_s / _REACHES_PER_HORIZON + _TINY_REACH_M
        falloff = 1 + (distance / reach) ** _FALLOFF_POWER
        is_in_neighbourhood = np.arange(count) < np.array(_NEIGHBOUR_COUNTS)[:, None]
        nearness = is_in_neighbourhood / falloff[:, None]

        # Seen as pairs of floats, the swerves multiply without making the weights complex.
        sums = (nearness @ self.weighted_swerves.view(float)[neighbours]).view(complex)
        # One more neighbour, who does not swerve, takes over where the real ones count for little.
        means = sums / (nearness @ self.weights[neighbours] + 1)
        return means.swapaxes(1, 2)


def _search_keys(cases: Cases, surface: Surface, horizon_s: float) -> np.ndarray:
    """Position and true velocity as one point, all in metres."""
    points, _ = surface.solid(cases.lon, cases.lat)
    velocity = cases.steady_velocity() * np.exp(1j * cases.facing)
    displacement = velocity * _VELOCITY_HORIZONS * horizon_s
    return np.column_stack([points, displacement.real, displacement.imag])
