"""The origin of a travelling object whose outline is cut by the edge of the data.

A cut shifts the centre of mass. Seen from there, a rigid object would seem to grow on one side and to collapse on the
other. So the origin is moved back to where the uncut part of the outline best matches its past.
"""

import math
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import inner
from sthelix_geo.helix.sectors import add_swept_areas

# Smaller areas are only rounding error.
_EMPTY_SECTOR_M2 = 1e-9
_UNCUT_SHARE = 1e-6  # of the sector's area

# The fit is by Gauss-Newton steps. Lengths are in *probes*: the distance over which the derivatives are taken.
_MAX_STEPS = 12
_CONVERGED_PROBES = 0.25
_MAX_STEP_PROBES = 10  # the derivatives hold only nearby
_RIDGE = 1e-3  # keeps the step finite in a direction that the sectors in view say nothing about

# With fewer sectors in view than either of these, too little is left to go by.
_MIN_SECTORS = 3
_MIN_SECTOR_SHARE = 1 / 8

# The terms of the least squares problem. Each has a value in each sector.
_EAST = 0  # how the radius changes when the origin moves one probe to the east
_NORTH = 1  # and to the north
_RESIDUAL = 2  # the past radius less the present one
_GROWTH = 3  # the past radius, of which even growth adds a multiple
_TERMS = 4


class CutOutline(NamedTuple):
    """One outline and the lines that cut it, in metres, with the ``borders`` of the sectors.

    ``starts`` picks its rings out of ``xy``, and ``cut_starts`` its lines out of ``cut_xy``.
    """

    xy: np.ndarray
    starts: np.ndarray
    cut_xy: np.ndarray
    cut_starts: np.ndarray
    borders: np.ndarray


@inner
def swept_areas(
    xy: np.ndarray, starts: np.ndarray, x: float, y: float, borders: np.ndarray, signed: bool
) -> np.ndarray:
    """As `add_swept_areas`, into a new array."""
    areas = np.zeros(len(borders) - 1)
    add_swept_areas(xy, starts, x, y, borders, areas, signed)
    return areas


@inner
def uncut_radii(outline: CutOutline, x: float, y: float) -> np.ndarray:
    """The sector radii from (x, y), with 0 for each sector that is empty or holds part of a cut."""
    areas = swept_areas(outline.xy, outline.starts, x, y, outline.borders, signed=True)
    cut_areas = swept_areas(outline.cut_xy, outline.cut_starts, x, y, outline.borders, signed=False)
    sectors = len(areas)
    radii = areas  # filled in place, to spare an array
    for sector in range(sectors):
        area = areas[sector]
        if area > _EMPTY_SECTOR_M2 and cut_areas[sector] < _UNCUT_SHARE * area:
            radii[sector] = math.sqrt(area * sectors / math.pi)
        else:
            radii[sector] = 0.0
    return radii


@inner
def align(outline: CutOutline, past: np.ndarray, probe: float, origin: np.ndarray, may_grow: bool) -> float:
    """Move ``origin`` until the uncut radii match ``past``; or with ``may_grow``, until they match a multiple of it.

    Returns the greatest difference of radius that is left, or infinity if no match was found.
    """
    sectors = len(past)
    for _ in range(_MAX_STEPS):
        products, used, worst = _sums_of_products(outline, past, probe, origin[0], origin[1])
        if used < min(_MIN_SECTORS, sectors) or used < _MIN_SECTOR_SHARE * sectors:
            break
        if may_grow:
            _eliminate_growth(products)

        east, north = _solve(products, _RIDGE * used * probe * probe)
        length = math.sqrt(east * east + north * north)
        if length < _CONVERGED_PROBES:
            return worst
        damping = min(1.0, _MAX_STEP_PROBES / length)
        origin[0] += east * probe * damping
        origin[1] += north * probe * damping
    return np.inf


@inner
def _sums_of_products(
    outline: CutOutline, past: np.ndarray, probe: float, x: float, y: float
) -> tuple[np.ndarray, int, float]:
    """The normal equations at (x, y); the number of sectors that they use; and the greatest residual among those."""
    here = uncut_radii(outline, x, y)
    from_east = uncut_radii(outline, x + probe, y)
    from_north = uncut_radii(outline, x, y + probe)
    products = np.zeros((_TERMS, _TERMS))
    used = 0
    worst = 0.0
    for sector in range(len(past)):
        radius = here[sector]
        if min(radius, from_east[sector], from_north[sector], past[sector]) > 0:
            residual = past[sector] - radius
            terms = (from_east[sector] - radius, from_north[sector] - radius, residual, past[sector])
            for i in range(_TERMS):
                for j in range(_TERMS):
                    products[i, j] += terms[i] * terms[j]
            used += 1
            worst = max(worst, abs(residual))
    return products, used, worst


@inner
def _eliminate_growth(products: np.ndarray) -> None:
    """Take out of the other terms what even growth explains."""
    for i in range(_GROWTH):
        for j in range(_GROWTH):
            products[i, j] -= products[i, _GROWTH] * products[_GROWTH, j] / products[_GROWTH, _GROWTH]


@inner
def _solve(products: np.ndarray, ridge: float) -> tuple[float, float]:
    """The step to the east and to the north, in probes, by Cramer's rule."""
    east_east = products[_EAST, _EAST] + ridge
    north_north = products[_NORTH, _NORTH] + ridge
    east_north = products[_EAST, _NORTH]
    east_residual = products[_EAST, _RESIDUAL]
    north_residual = products[_NORTH, _RESIDUAL]
    determinant = east_east * north_north - east_north * east_north
    east = (north_north * east_residual - east_north * north_residual) / determinant
    north = (east_east * north_residual - east_north * east_residual) / determinant
    return east, north
