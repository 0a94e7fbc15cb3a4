"""Objects that share one outline: where each is within it, whether they are only passing, and who gets what."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.shapes.distance import signed_distance
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.track.tracks import Tracks

_RIGID = 0.6
_SMALLEST_SHARE = 0.005
_SLOWEST_PASS = 0.008  # of the two radii, each step
_MOST_MEMBERS = 8
_PROBES = 120


def are_passing(tracks: Tracks, host: int, guests: np.ndarray) -> np.ndarray:
    """Which guests may come out again: they and the host keep their shapes, and move past each other."""
    radius, area, velocity = tracks.shapes.radius, tracks.shapes.area, tracks.velocity
    relative = np.hypot(*(velocity[guests] - velocity[host]).T) * tracks.step_s[guests]
    least = np.maximum(_SLOWEST_PASS * (radius[guests] + radius[host]), 0.15 * tracks.pixel[guests])
    least = np.maximum(least, np.abs(tracks.growth[guests]) + abs(tracks.growth[host]))
    rigid = (tracks.shape_iou[guests] > _RIGID) & (tracks.shape_iou[host] > _RIGID)
    passing = rigid & (relative > least) & (area[guests] > _SMALLEST_SHARE * area[host])
    return passing & (np.cumsum(passing) < _MOST_MEMBERS)


@dataclass
class Contact:
    """The members' own shapes, largest first, each at its ``place`` and grown all round by its ``swell``."""

    shapes: list[Rings]
    radius: np.ndarray
    place: np.ndarray
    swell: np.ndarray
    ground: Ground

    def distances(self, points: np.ndarray, member: int) -> np.ndarray:
        relative = points - self.place[member]
        relative[:, 0] = self.ground.near(relative[:, 0], 0)
        return signed_distance(relative, self.shapes[member]) - self.swell[member]

    def fit(self, outline: Rings) -> tuple[np.ndarray, np.ndarray]:
        """Move and swell the members until together they make the outline.

        Returns how much of each member shows in the outline, from 0 to 1, and how badly that part fits.
        """
        members = range(len(self.shapes))
        points, weights = self._probes(outline)
        moved = np.zeros((len(members), 3))
        shown, misfit = np.zeros((2, len(members)))
        for _ in range(3):
            distances = np.array([self.distances(points, member) for member in members])
            nearest = distances.argmin(axis=0)
            for member in members:
                own = nearest == member
                gap, weight = distances[member, own], weights[own] / (2 * np.pi * self.radius[member])
                outward = points[own] - self.place[member]
                terms = np.column_stack([outward / (np.hypot(*outward.T)[:, None] + 1e-300), np.ones(len(gap))])
                ridge = np.array([0.02, 0.02, 0.15])  # what little of a member shows can move it only a little
                step = np.linalg.solve(
                    terms.T * weight @ terms + np.diag(ridge), terms.T @ (weight * gap) - ridge * moved[member]
                )
                moved[member] += step
                self.place[member] += step[:2]
                self.swell[member] += step[2]
                shown[member] = min(weight.sum(), 1)
                misfit[member] = np.sqrt(weight @ (gap - terms @ step) ** 2 / max(weight.sum(), 0.25))
        return shown, misfit

    def protrusion(self, guest: int, expected: np.ndarray, outline: Rings) -> tuple[float, float]:
        """How far a guest would stick out of the host where it was ``expected``, and how far the outline does there."""
        own = self.shapes[guest].xy
        due = self.distances(own[:: len(own) // 40 + 1] + expected, 0).max() + self.swell[guest]
        near = outline.xy[np.hypot(*(outline.xy - expected).T) < 2 * np.hypot(*own.T).max()]
        return due, self.distances(near[:: len(near) // 60 + 1], 0).max() if len(near) and due > 0 else 0.0

    def _probes(self, outline: Rings) -> tuple[np.ndarray, np.ndarray]:
        """Points along the outline, closer together near the smaller members; and the length that each stands for."""
        dense = outline.densified(np.array([self.radius.min() / 4]))
        xy, lengths = (dense.xy[1:] + dense.xy[:-1]) / 2, np.hypot(*np.diff(dense.xy, axis=0).T)
        lengths[dense.starts[1:-1] - 1] = 0
        scale = np.full(len(xy), self.radius[0])
        for place, radius in zip(self.place[1:], self.radius[1:], strict=True):
            scale = np.where(np.hypot(*(xy - place).T) < 2.5 * radius, np.minimum(scale, radius), scale)
        progress = np.cumsum(lengths / scale)
        stretch = (progress * min(_PROBES / 8, _PROBES * len(self.radius) / progress[-1])).astype(np.int64)
        first = np.flatnonzero(np.diff(stretch, prepend=-1))
        first = first[lengths[first] > 0]
        # Staircases of pixels are longer than the curve that they follow.
        return xy[first], np.add.reduceat(lengths, first) * 0.85

    def owner(self, points: np.ndarray) -> np.ndarray:
        """The nearest member. Where they overlap, a small one keeps most of its shape, and equals meet half way."""
        owner, best = np.zeros(len(points), np.int64), np.full(len(points), np.inf)
        reach = [
            np.hypot(*shape.xy.T).max() * 1.5 + swell for shape, swell in zip(self.shapes, self.swell, strict=True)
        ]
        apart = points[:, None] - self.place[1:]
        near = np.hypot(self.ground.near(apart[..., 0], 0), apart[..., 1]) < reach[1:]
        for member, rows in enumerate(map(np.flatnonzero, [near.any(axis=1), *near.T])):
            distance = self.distances(points[rows], member)
            distance[distance < 0] *= (self.radius[0] / self.radius[member]) ** 3
            owner[rows[distance < best[rows]]] = member
            best[rows] = np.minimum(best[rows], distance)
        return owner
