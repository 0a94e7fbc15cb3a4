"""Which sectors of an outline can be compared with their past, where the edge of the data cuts it.

What was not seen has not collapsed, and what comes into view has not grown. The thresholds were found by trial: a
stricter one hides more real growth, and a looser one lets a cut pass for a prong.
"""

from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.helix.alignment import CutOutline, align, swept_areas, uncut_radii
from sthelix_geo.helix.sectors import sector_borders

# The states of a sector.
HIDDEN = 0  # it could not be seen
SEEN = 1  # it can be compared with its past
NEW = 2  # it is seen, but has no past to be compared with

# From a fixed origin.
_ROUNDING_SHARE = 1e-7  # of the mean area of a sector
_CLOSED_SHARE = 0.999  # a sector is closed if this much of its edge is cut, so that none of it is the object's own
_MOVED_CUT_SHARE = 0.05  # a cut has come or gone if its area has changed by this much

# For a traveller.
_TOLERANCE_SHARE = 0.02  # of the greatest radius: a smaller difference, or one within the resolution, is no change
_PROBES_PER_RESOLUTION = 3  # a much shorter probe would measure the steps of the pixels
_GRAZING_SLOPE = 2  # a radius that changes this many times as fast as the origin moves cannot be trusted


class SectorView(NamedTuple):
    """For each outline: the ``radii`` and ``state`` of its sectors, and its origin's ``shift`` east and north."""

    radii: np.ndarray
    state: np.ndarray
    shift: np.ndarray

    @classmethod
    def unobstructed(cls, radii: np.ndarray) -> "SectorView":
        """The view of outlines that nothing cuts."""
        return cls(radii=radii, state=np.full(radii.shape, SEEN, np.int64), shift=np.zeros((len(radii), 2)))


class _Layout(NamedTuple):
    """All that a kernel needs, beside the outlines' vertices, to pick out a `CutOutline`. See `Rings`."""

    starts: np.ndarray
    first: np.ndarray
    cut_xy: np.ndarray
    cut_starts: np.ndarray
    cut_first: np.ndarray
    borders: np.ndarray


def see_past_cuts(
    rings: Rings, cuts: Rings, radii: np.ndarray, offsets: np.ndarray, *, fixed: np.ndarray, resolution: np.ndarray
) -> SectorView:
    """What can be compared of each outline, given its ``radii`` and the lines that cut it.

    An object's outlines are a group of ``offsets``, and ``fixed`` tells whether its origin stays in place.
    """
    view = SectorView.unobstructed(radii.copy())
    layout = _Layout(
        starts=rings.starts,
        first=rings.first,
        cut_xy=cuts.xy,
        cut_starts=cuts.starts,
        cut_first=cuts.first,
        borders=sector_borders(radii.shape[1]),
    )
    begins = offsets[:-1]
    ends = offsets[1:]
    is_ever_cut = np.add.reduceat(np.diff(cuts.first), begins) > 0

    in_place = is_ever_cut & fixed
    if in_place.any():
        _see_in_place(rings.xy, layout, begins[in_place], ends[in_place], view.radii, view.state)
    travelling = is_ever_cut & ~fixed
    if travelling.any():
        _see_travelling(rings.xy, layout, begins[travelling], ends[travelling], resolution, view)
    return view


@inner
def _outline_at(xy: np.ndarray, layout: _Layout, row: int) -> CutOutline:
    starts = layout.starts[layout.first[row] : layout.first[row + 1] + 1]
    cut_starts = layout.cut_starts[layout.cut_first[row] : layout.cut_first[row + 1] + 1]
    return CutOutline(xy, starts, layout.cut_xy, cut_starts, layout.borders)


@kernel(cost_us=3)
def _see_in_place(
    xy: np.ndarray, layout: _Layout, begins: np.ndarray, ends: np.ndarray, radii: np.ndarray, state: np.ndarray
) -> None:
    """From a fixed origin, a coast hides the same ground each time. Only a cut that comes or goes is discounted."""
    sectors = radii.shape[1]
    for obj in range(len(begins)):
        past_radius = np.zeros(sectors)
        past_cut = np.zeros(sectors)
        was_closed = np.zeros(sectors, np.bool_)
        for row in range(begins[obj], ends[obj]):
            outline = _outline_at(xy, layout, row)
            cut = swept_areas(outline.cut_xy, outline.cut_starts, 0.0, 0.0, outline.borders, signed=False)
            edge = swept_areas(outline.xy, outline.starts, 0.0, 0.0, outline.borders, signed=False)
            rounding = _ROUNDING_SHARE * edge.sum() / sectors
            for sector in range(sectors):
                is_closed = cut[sector] > rounding and cut[sector] >= _CLOSED_SHARE * edge[sector]
                growth = radii[row, sector] - past_radius[sector]
                has_changed = row > begins[obj] and growth * growth > sectors * rounding
                if has_changed:
                    stays_closed = is_closed and was_closed[sector]
                    if stays_closed or _follows_cut(growth, cut[sector], past_cut[sector], rounding):
                        state[row, sector] = NEW if growth > 0 else HIDDEN

                if state[row, sector] != HIDDEN:
                    past_radius[sector] = radii[row, sector]
                    past_cut[sector] = cut[sector]
                    was_closed[sector] = is_closed


@inner
def _follows_cut(growth: float, cut: float, past_cut: float, rounding: float) -> bool:
    """Whether a sector shrank as a cut came, or grew as one went."""
    more_cut = cut - past_cut
    has_moved = abs(more_cut) > _MOVED_CUT_SHARE * max(cut, past_cut) + rounding
    return has_moved and growth * more_cut < 0


@kernel(cost_us=20)
def _see_travelling(
    xy: np.ndarray, layout: _Layout, begins: np.ndarray, ends: np.ndarray, resolution: np.ndarray, view: SectorView
) -> None:
    """Measure each cut outline from the origin at which it best matches its past."""
    radii, state, shift = view
    sectors = radii.shape[1]
    for obj in range(len(begins)):
        past = np.zeros(sectors)
        origin = np.zeros(2)
        origin_is_centre = True  # of the whole object, so that ``past`` can be compared with a whole outline
        for row in range(begins[obj], ends[obj]):
            is_whole = layout.cut_first[row] == layout.cut_first[row + 1]
            if is_whole:
                for sector in range(sectors):
                    state[row, sector] = SEEN if origin_is_centre else NEW
                    past[sector] = radii[row, sector]
                origin.fill(0.0)
                origin_is_centre = True
                continue

            outline = _outline_at(xy, layout, row)
            least_change = _TOLERANCE_SHARE * _greatest_radius(past, radii[row])
            tolerance = max(resolution[row], least_change)
            probe = max(least_change, resolution[row] / _PROBES_PER_RESOLUTION)
            if not _find_origin(outline, past, probe, tolerance, origin):
                # Too little is left to go by: start afresh from this outline's own centre.
                past.fill(0.0)
                origin.fill(0.0)
                origin_is_centre = False

            shift[row, 0] = origin[0]
            shift[row, 1] = origin[1]
            seen = _steady_radii(outline, origin[0], origin[1], probe)
            _note_radii(seen, tolerance, past, radii[row], state[row])


@inner
def _greatest_radius(past: np.ndarray, radii: np.ndarray) -> float:
    greatest = 0.0
    for sector in range(len(radii)):
        greatest = max(greatest, past[sector], radii[sector])
    return greatest


@inner
def _find_origin(outline: CutOutline, past: np.ndarray, probe: float, tolerance: float, origin: np.ndarray) -> bool:
    """Move ``origin`` to match the past as a rigid shape or, if that fits badly, as one that has grown evenly.

    Returns whether a match was found. If none was, ``origin`` is of no use.
    """
    misfit = align(outline, past, probe, origin, may_grow=False)
    if misfit == np.inf:
        return False
    if misfit > tolerance:
        trial = origin.copy()
        if align(outline, past, probe, trial, may_grow=True) < np.inf:
            origin[0] = trial[0]
            origin[1] = trial[1]
    return True


@inner
def _steady_radii(outline: CutOutline, x: float, y: float, probe: float) -> np.ndarray:
    """The uncut radii, with 0 for each sector that grazes the outline.

    Such a sector would turn the least error of the origin into a prong.
    """
    radii = uncut_radii(outline, x, y)
    for dx, dy in ((probe, 0.0), (0.0, probe), (-probe, 0.0), (0.0, -probe)):
        nudged = uncut_radii(outline, x + dx, y + dy)
        for sector in range(len(radii)):
            if abs(nudged[sector] - radii[sector]) > _GRAZING_SLOPE * probe:
                radii[sector] = 0.0
    return radii


@inner
def _note_radii(seen: np.ndarray, tolerance: float, past: np.ndarray, radii: np.ndarray, state: np.ndarray) -> None:
    """Write the ``seen`` radii into one outline's ``radii`` and ``state``, and bring ``past`` up to date."""
    for sector in range(len(seen)):
        radius = seen[sector]
        radii[sector] = radius
        if radius == 0:
            state[sector] = HIDDEN
        elif past[sector] == 0:
            state[sector] = NEW
            past[sector] = radius
        else:
            state[sector] = SEEN
            # Following every flicker of the pixels would let the origin wander off.
            if abs(radius - past[sector]) > tolerance:
                past[sector] = radius
