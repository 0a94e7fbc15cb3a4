"""Outlines between two observations."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.ground import planes
from sthelix_geo.ground.seams import mend, shared_area, shifted
from sthelix_geo.ground.surface import turn
from sthelix_geo.reconstruct.history import History
from sthelix_geo.reconstruct.morph import Morph

_NESTED, _NESTED_IF_FIXED = 0.98, 0.5


@dataclass(frozen=True)
class Steps:
    """Steps from an outline to the next, as pairs of polygons in a plane that moves by ``shift``, bent by ``bow``.

    Both are metres, as north + i·east. The plane of a step that spreads or retreats in place stays still, and a step
    too ``vast`` for a plane keeps its CRS.
    """

    history: History
    rows: np.ndarray
    old: np.ndarray
    new: np.ndarray
    shift: np.ndarray
    bow: np.ndarray
    vast: np.ndarray

    @classmethod
    def after(cls, history: History, rows: np.ndarray) -> "Steps":
        ground, old, new = history.ground, history.shapes[rows], history.shapes[rows + 1]
        fixed = history.fixed[np.searchsorted(history.offsets, rows, "right") - 1]
        shared = shared_area(old, new, ground) / np.minimum(shapely.area(old), shapely.area(new))
        end = np.where(shared >= np.where(fixed, _NESTED_IF_FIXED, _NESTED), rows, rows + 1)
        here, there = (history.lon[rows], history.lat[rows]), (history.lon[end], history.lat[end])
        leaving, arriving, length = ground.surface.between(*here, *there)
        # North turns along a geodesic, sharply near a pole, and an outline does not turn with it.
        swing = np.where(length > 0, turn(arriving - leaving), 0)
        flat_old, flat_new = planes.to_planes(old, *here, ground), planes.to_planes(new, *there, ground, swing)
        vast = ~(np.maximum(planes.reach(flat_old), planes.reach(flat_new)) < planes.FARTHEST_M) & (not ground.local)
        for i in np.flatnonzero(vast):
            near, x = planes.middle_x(np.array([old[i], new[i]]))
            flat_old[i], flat_new[i] = old[i], shifted(new[i], ground.near(x, near) - x)
        shift = np.where(vast, 0, length) * np.exp(1j * np.radians(leaving))
        return cls(history, rows, flat_old, flat_new, shift, _bows(history, rows, shift), vast)

    def morph(self, step: int) -> Morph:
        return Morph(self.old[step], self.new[step])

    def outlines(self, step: np.ndarray, share: np.ndarray) -> np.ndarray:
        """The outlines, in the CRS, at shares of some steps. Equal steps must be neighbours."""
        history, ground, shapes = self.history, self.history.ground, np.empty(len(step), object)
        groups = group_offsets(step)
        for first, last in pairwise(groups):
            morph = self.morph(step[first])
            shapes[first:last] = [morph.at(part) for part in share[first:last]]
        vast = self.vast[step]
        shapes[vast] = mend(shapes[vast], ground)[0]
        way = (share * (self.shift[step] + (1 - share) * self.bow[step]))[~vast]
        rows, heading, gone = self.rows[step[~vast]], np.degrees(np.angle(way)), np.abs(way)
        lon, lat = ground.surface.along(history.lon[rows], history.lat[rows], heading, gone)
        arriving = ground.surface.between(history.lon[rows], history.lat[rows], lon, lat)[1]
        swing, near_x = np.where(gone > 1e-3, turn(arriving - heading), 0), planes.middle_x(history.shapes[rows])
        shapes[~vast] = planes.from_planes(shapes[~vast], lon, lat, near_x, ground, swing)
        return shapes


def _bows(history: History, rows: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """How each step's path bends, as far as both of its neighbours agree. Beside a straight leg it is straight."""
    owner = np.searchsorted(history.offsets, rows, "right") - 1
    inner = np.flatnonzero((rows > history.offsets[owner]) & (rows + 2 < history.offsets[owner + 1]) & (shift != 0))
    bows, rows, shift, time = np.zeros(len(rows), complex), rows[inner], shift[inner], history.time
    sides = []
    for other in (rows - 1, rows + 2):
        at = (time[other] - time[rows]) / (time[rows + 1] - time[rows])
        sides.append((history.way(rows, other) - at * shift) / (at * (1 - at)))
    before, after = sides
    bow = (before * np.abs(after) + after * np.abs(before)) / (np.abs(before) + np.abs(after) + 1e-300)
    bows[inner] = bow * np.abs(shift) / np.maximum(np.abs(bow), np.abs(shift))  # so that it never runs backwards
    return bows


def interpolated(history: History, rows: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The outline ``share`` of the way from each of ``rows``, which are in order, to the next."""
    steps, step = np.unique(rows, return_inverse=True)
    return Steps.after(history, steps).outlines(step, share)
