"""Objects that share one outline: where each is within it, and which ground is whose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.shapes.distance import signed_distance
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.track.map_units import TINY, lengths

HOST = 0
"""The host is the first member."""

# Fitting is by least squares on the distances from probes, which are points along the outline, to the nearest member.
_FIT_ROUNDS = 3
_RIDGE = np.array([0.02, 0.02, 0.15])  # on x, y and dilation: a member that shows little can move only a little
_MIN_MISFIT_WEIGHT = 0.25  # of its perimeter: a member that shows less is not blamed in full for a poor fit

# More probes fit more exactly, and cost more.
_PROBES_PER_RADIUS = 15
_MAX_PROBES_PER_MEMBER = 120
_EDGES_PER_RADIUS = 4  # long edges are first cut to this, for the smallest member
_GUEST_ZONE_RADII = 2.5  # this near to a guest, the probes are spaced by its radius and not by the host's
_CURVE_PER_STAIRCASE = 0.85  # staircases of pixels are longer than the curve that they follow

# A protrusion is measured at no more than this many vertices.
_GUEST_SAMPLES = 40
_OUTLINE_SAMPLES = 60

_CLAIM_EXTENTS = 1.5  # a guest can own ground up to this many times as far out as its farthest vertex
_DEPTH_EXPONENT = 3  # of the ratio of radii: the higher, the more of its shape a small member keeps inside the host


class Fit(NamedTuple):
    """For each member: how much of its edge is ``shown`` in the outline, from 0 to 1, and that part's RMS error."""

    shown: np.ndarray
    misfit: np.ndarray


@dataclass
class Contact:
    """The members' own shapes, largest first. Each is at its ``position``, and grown all round by its ``dilation``."""

    shapes: list[Rings]
    radius: np.ndarray
    position: np.ndarray
    dilation: np.ndarray
    ground: Ground

    def distances(self, points: np.ndarray, member: int) -> np.ndarray:
        """How far each point is outside a member. It is negative inside."""
        relative = self.ground.displacement(self.position[member], points)
        return signed_distance(relative, self.shapes[member]) - self.dilation[member]

    def fit(self, outline: Rings) -> Fit:
        """Move and dilate the members until together they make the outline."""
        count = len(self.shapes)
        probes, probe_lengths = self._probes(outline)
        moved = np.zeros((count, len(_RIDGE)))
        fit = Fit(shown=np.zeros(count), misfit=np.zeros(count))
        for _ in range(_FIT_ROUNDS):
            distances = np.array([self.distances(probes, member) for member in range(count)])
            nearest = distances.argmin(axis=0)
            for member in range(count):
                own = nearest == member
                perimeter = 2 * np.pi * self.radius[member]
                weights = probe_lengths[own] / perimeter
                outward = probes[own] - self.position[member]
                step, misfit = _least_squares_step(outward, distances[member, own], weights, moved[member])

                moved[member] += step
                self.position[member] += step[:2]
                self.dilation[member] += step[2]
                fit.shown[member] = min(weights.sum(), 1)
                fit.misfit[member] = misfit
        return fit

    def _probes(self, outline: Rings) -> tuple[np.ndarray, np.ndarray]:
        """Points along the outline, closer together near the smaller members; and the length that each stands for."""
        longest_edge = self.radius.min() / _EDGES_PER_RADIUS
        dense = outline.densified(np.array([longest_edge]))
        middles = (dense.xy[1:] + dense.xy[:-1]) / 2
        edge_lengths = lengths(np.diff(dense.xy, axis=0))
        edge_lengths[dense.starts[1:-1] - 1] = 0  # the jump to the next ring is no edge

        radii_along = np.cumsum(edge_lengths / self._local_radius(middles))
        max_probes = _MAX_PROBES_PER_MEMBER * len(self.shapes)
        probes_per_radius = min(_PROBES_PER_RADIUS, max_probes / radii_along[-1])
        probe_of_edge = (radii_along * probes_per_radius).astype(np.int64)
        first_edges = np.flatnonzero(np.diff(probe_of_edge, prepend=-1))
        first_edges = first_edges[edge_lengths[first_edges] > 0]
        probe_lengths = np.add.reduceat(edge_lengths, first_edges) * _CURVE_PER_STAIRCASE
        return middles[first_edges], probe_lengths

    def _local_radius(self, points: np.ndarray) -> np.ndarray:
        """The radius of the smallest guest near each point, or else the host's."""
        local_radius = np.full(len(points), self.radius[HOST])
        for position, radius in zip(self.position[1:], self.radius[1:], strict=True):
            is_near = lengths(points - position) < _GUEST_ZONE_RADII * radius
            local_radius = np.where(is_near, np.minimum(local_radius, radius), local_radius)
        return local_radius

    def protrusion(self, guest: int, expected: np.ndarray, outline: Rings) -> tuple[float, float]:
        """How far a guest would stick out of the host at ``expected``, and how far the outline does there."""
        guest_xy = self.shapes[guest].xy
        samples = _sampled(guest_xy, _GUEST_SAMPLES) + expected
        due = self.distances(samples, HOST).max() + self.dilation[guest]

        is_near = lengths(outline.xy - expected) < 2 * self._extent(guest)
        if due > 0 and is_near.any():
            samples = _sampled(outline.xy[is_near], _OUTLINE_SAMPLES)
            return due, self.distances(samples, HOST).max()
        return due, 0.0

    def owner(self, points: np.ndarray) -> np.ndarray:
        """The member that each point belongs to, which is the nearest.

        Where members overlap, a small one keeps most of its shape, and equals meet half way.
        """
        owner = np.full(len(points), HOST, np.int64)
        least_distance = np.full(len(points), np.inf)
        for member, rows in enumerate(self._contested_rows(points)):
            distance = self.distances(points[rows], member)
            distance[distance < 0] *= (self.radius[HOST] / self.radius[member]) ** _DEPTH_EXPONENT
            is_nearer = distance < least_distance[rows]
            owner[rows[is_nearer]] = member
            least_distance[rows] = np.minimum(least_distance[rows], distance)
        return owner

    def _contested_rows(self, points: np.ndarray) -> list[np.ndarray]:
        """For each member, the points at which it must be measured. Those far from every guest are the host's."""
        near_guests = []
        for guest in range(1, len(self.shapes)):
            reach = self._extent(guest) * _CLAIM_EXTENTS + self.dilation[guest]
            distance = lengths(self.ground.displacement(self.position[guest], points))
            near_guests.append(distance < reach)
        near_any_guest = np.any(near_guests, axis=0)
        return [np.flatnonzero(is_near) for is_near in (near_any_guest, *near_guests)]

    def _extent(self, member: int) -> float:
        """How far a member's farthest vertex is from its centre."""
        return lengths(self.shapes[member].xy).max()


def _least_squares_step(
    outward: np.ndarray, gaps: np.ndarray, weights: np.ndarray, moved: np.ndarray
) -> tuple[np.ndarray, float]:
    """The change of one member's x, y and dilation that best closes the ``gaps``, and the misfit that is left.

    ``outward`` leads from its centre to each probe. The ridge acts on the whole change, with what is already ``moved``.
    """
    directions = outward / (lengths(outward)[:, None] + TINY)
    jacobian = np.column_stack([directions, np.ones(len(gaps))])
    normal_matrix = (jacobian.T * weights) @ jacobian + np.diag(_RIDGE)
    right_side = jacobian.T @ (weights * gaps) - _RIDGE * moved
    step = np.linalg.solve(normal_matrix, right_side)

    residuals = gaps - jacobian @ step
    total_weight = max(weights.sum(), _MIN_MISFIT_WEIGHT)
    return step, np.sqrt(weights @ residuals**2 / total_weight)


def _sampled(points: np.ndarray, count: int) -> np.ndarray:
    """No more than ``count`` of the points, evenly spaced."""
    stride = len(points) // count + 1
    return points[::stride]
