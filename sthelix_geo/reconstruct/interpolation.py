"""Outlines between two observations.

The two outlines are drawn in an equal-area plane that moves from one centre to the other. The plane carries the motion,
and a `Morph` within it carries the change of shape.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.ground import planes
from sthelix_geo.ground.seams import beside, mend, shared_area
from sthelix_geo.reconstruct.displacement import as_displacement, convergence, from_moved_planes, heading_of
from sthelix_geo.reconstruct.history import History
from sthelix_geo.reconstruct.morph import Morph

# Two outlines are nested if this share of the smaller lies in the larger. Their centres then differ because of growth,
# not motion. An object with a fixed origin is known to stay in place, so less is asked of it.
_NESTED_SHARE = 0.98
_NESTED_SHARE_IF_FIXED = 0.5

_TINY_M = 1e-300  # keeps 0 / 0 out of a path that is straight on both sides


@dataclass(frozen=True, kw_only=True)
class Steps:
    """Steps from an outline to the next. Step ``i`` begins at row ``rows[i]`` of the history.

    ``old`` and ``new`` are the two outlines in the step's plane. The plane moves by ``displacement``, and at a share
    ``s`` of the step it is ``s * (1 - s) * bend`` off the straight path. It stays still if the outlines are nested.
    A step that is ``too_large`` for a plane keeps its outlines in their CRS.
    """

    history: History
    rows: np.ndarray
    old: np.ndarray
    new: np.ndarray
    displacement: np.ndarray
    bend: np.ndarray
    too_large: np.ndarray

    @classmethod
    def after(cls, history: History, rows: np.ndarray) -> "Steps":
        """The steps that begin at some rows. None of them may be the last of its object."""
        ground = history.ground
        old = history.shapes[rows]
        new = history.shapes[rows + 1]

        start = history.centres(rows)
        end = history.centres(np.where(_is_nested(history, rows), rows, rows + 1))
        leaving, arriving, length_m = ground.surface.between(*start, *end)
        rotation = convergence(leaving, arriving, length_m > 0)
        flat_old = planes.to_planes(old, *start, ground)
        flat_new = planes.to_planes(new, *end, ground, rotation)

        reach_m = np.maximum(planes.reach(flat_old), planes.reach(flat_new))
        fits_plane = (reach_m < planes.FARTHEST_M) | ground.local
        too_large = ~fits_plane
        for step in np.flatnonzero(too_large):
            flat_old[step] = old[step]
            flat_new[step] = beside(new[step], old[step], ground)

        displacement = as_displacement(leaving, np.where(too_large, 0, length_m))
        return cls(
            history=history,
            rows=rows,
            old=flat_old,
            new=flat_new,
            displacement=displacement,
            bend=_bends(history, rows, displacement),
            too_large=too_large,
        )

    def morph(self, step: int) -> Morph:
        return Morph(self.old[step], self.new[step])

    def outlines(self, step: np.ndarray, share: np.ndarray) -> np.ndarray:
        """The outlines, in the CRS, at shares of some steps. Equal steps must be neighbours."""
        shapes = np.empty(len(step), object)
        for first, end in pairwise(group_offsets(step)):
            morph = self.morph(step[first])
            shapes[first:end] = [morph.at(one_share) for one_share in share[first:end]]

        in_crs = self.too_large[step]
        shapes[in_crs], _ = mend(shapes[in_crs], self.history.ground)

        in_plane = ~in_crs
        moved = share * (self.displacement[step] + (1 - share) * self.bend[step])
        rows = self.rows[step[in_plane]]
        shapes[in_plane] = from_moved_planes(
            shapes[in_plane],
            self.history.centres(rows),
            heading=heading_of(moved[in_plane]),
            length_m=np.abs(moved[in_plane]),
            near_x=planes.middle_x(self.history.shapes[rows]),
            ground=self.history.ground,
        )
        return shapes


def interpolate(history: History, rows: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The outline at ``share`` of the time from each of ``rows`` to the next. The rows must be in order."""
    unique_rows, step = np.unique(rows, return_inverse=True)
    return Steps.after(history, unique_rows).outlines(step, share)


def _is_nested(history: History, rows: np.ndarray) -> np.ndarray:
    """Whether each outline lies within the next, or the next within it."""
    old = history.shapes[rows]
    new = history.shapes[rows + 1]
    smaller_area = np.minimum(shapely.area(old), shapely.area(new))
    shared = shared_area(old, new, history.ground) / smaller_area
    fixed = history.fixed[history.owner_of(rows)]
    return shared >= np.where(fixed, _NESTED_SHARE_IF_FIXED, _NESTED_SHARE)


def _bends(history: History, rows: np.ndarray, displacement: np.ndarray) -> np.ndarray:
    """How each step's path bends, as far as the steps before and after it agree.

    So the path is round on a circle, but straight beside a straight leg. A first or last step is straight.
    """
    owner = history.owner_of(rows)
    has_step_before = rows > history.first_rows[owner]
    has_step_after = rows + 1 < history.last_rows[owner]
    can_bend = has_step_before & has_step_after & (displacement != 0)
    rows = rows[can_bend]
    chord = displacement[can_bend]

    before = _bend_through(history, rows, chord, rows - 1)
    after = _bend_through(history, rows, chord, rows + 2)
    # Each is weighted by the size of the other, so the smaller one rules and opposite ones cancel.
    weight_of_before = np.abs(after)
    weight_of_after = np.abs(before)
    total_weight = weight_of_after + weight_of_before + _TINY_M
    bend = (before * weight_of_before + after * weight_of_after) / total_weight

    # A bend longer than the step would make the path run backwards.
    length_m = np.abs(chord)
    bends = np.zeros(len(displacement), complex)
    bends[can_bend] = bend * length_m / np.maximum(np.abs(bend), length_m)
    return bends


def _bend_through(history: History, rows: np.ndarray, chord: np.ndarray, other_rows: np.ndarray) -> np.ndarray:
    """The bend of the parabola through both ends of each step and one other centre."""
    time = history.time
    share = (time[other_rows] - time[rows]) / (time[rows + 1] - time[rows])
    off_the_line = history.displacement(rows, other_rows) - share * chord
    return off_the_line / (share * (1 - share))
