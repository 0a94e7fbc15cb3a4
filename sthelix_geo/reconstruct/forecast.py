"""Outlines past the last observation. This is extrapolation, and no model of fire or weather."""

from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo._core.times import shortest_steps
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.ground import planes
from sthelix_geo.helix.sectors import sector_radii
from sthelix_geo.reconstruct.displacement import convergence, from_moved_planes, heading_of
from sthelix_geo.reconstruct.history import History
from sthelix_geo.reconstruct.trends import SECTORS, RecentPast

RECENT_OUTLINES = 24
"""How many of the latest outlines a forecast looks at. More give more hindcasts, but of older behaviour."""

_MIN_RADIUS_SHARE = 0.1  # of the largest radius; growth would stretch a nearly empty sector without bound
_MIN_STRETCH = 0.05  # what shrinks away keeps a little area, so that it stays a valid polygon
_CORNER_ALLOWANCE = 1.5  # a little over √2: `planes.reach` measures along the axes, and a corner lies farther out


class ForecastOutlines(NamedTuple):
    """One object's outlines at later times, and their error radii."""

    shapes: np.ndarray
    error_m: np.ndarray


def forecast(history: History, owner: int, time: np.ndarray) -> ForecastOutlines:
    """Carry one object's recent motion and growth on to times after its last outline."""
    rows = _recent_rows(history, owner)
    origin_rows = _origin_rows(history, owner, rows)
    last_row = rows[-1]
    last_shape = history.shapes[last_row]
    past = _recent_past(history, rows, origin_rows)
    if past is None:
        return ForecastOutlines(np.full(len(time), last_shape), np.full(len(time), np.nan))

    fixed = history.fixed[owner]
    velocity = 0 * past.centres if fixed else past.velocities()
    rates = past.growth_rates(velocity)
    lead_s = (time - history.time[last_row]) / MICROS_PER_S

    growth_m = lead_s[:, None] * rates[-1]
    grow = _grown_in_place if fixed else _grown
    shapes = from_moved_planes(
        grow(past.shapes[-1], past.radii[-1], growth_m),
        history.centres(origin_rows[-1:]),
        heading=heading_of(velocity[-1:]),
        length_m=np.abs(velocity[-1]) * lead_s,
        near_x=planes.middle_x(history.shapes[[last_row]]),
        ground=history.ground,
    )
    if not velocity[-1] and not rates[-1].any():
        shapes[:] = last_shape  # exactly, without the rounding of a projection
    return ForecastOutlines(shapes, past.error_radii_m(velocity, rates, lead_s))


def _recent_rows(history: History, owner: int) -> np.ndarray:
    """An object's latest rows, without the outlines that were corrected moments later."""
    end = history.offsets[owner + 1]
    start = max(history.offsets[owner], end - RECENT_OUTLINES)
    rows = np.arange(start, end)
    seconds = (history.time[rows] - history.time[start]) / MICROS_PER_S
    until_next_s = np.diff(seconds, append=np.inf)
    shortest_step_s = shortest_steps(seconds, np.array([0, len(rows)]))
    return rows[until_next_s >= shortest_step_s]


def _origin_rows(history: History, owner: int, rows: np.ndarray) -> np.ndarray:
    """For each of ``rows``, the row from whose centre it is measured.

    What travels is measured from its own centre. What stays in place is measured from that of its smallest outline.
    """
    if not history.fixed[owner]:
        return rows
    first_row = history.offsets[owner]
    areas = history.area_m2[first_row : rows[-1] + 1]
    return np.full(len(rows), first_row + np.argmin(areas))


def _recent_past(history: History, rows: np.ndarray, origin_rows: np.ndarray) -> RecentPast | None:
    """Some outlines of one object, measured. It is None if there is only one, or one is too large for a plane."""
    ground = history.ground
    last_origin = origin_rows[-1:]
    origins = history.centres(origin_rows)
    leaving, arriving, length_m = ground.surface.between(*history.centres(last_origin), *origins)
    rotation = convergence(leaving, arriving, length_m > 0)
    shapes = planes.to_planes(history.shapes[rows], *origins, ground, rotation)
    if len(rows) == 1:
        return None
    fits_plane = ground.local or planes.reach(shapes).max() < planes.FARTHEST_M
    if not fits_plane:
        return None
    return RecentPast(
        seconds=(history.time[rows] - history.time[rows[-1]]) / MICROS_PER_S,
        centres=history.displacement(last_origin, origin_rows),
        radii=sector_radii(Rings.of_polygons(shapes), SECTORS),
        shapes=shapes,
    )


def _grown(shape: shapely.Geometry, radii: np.ndarray, growth_m: np.ndarray) -> np.ndarray:
    """``shape`` with each row of ``growth_m`` added to its sector radii, as far as its plane has room."""
    [reach_m] = planes.reach(np.array([shape]))
    max_stretch = max(planes.FARTHEST_M / reach_m / _CORNER_ALLOWANCE, 1)
    base_m = np.maximum(radii, _MIN_RADIUS_SHARE * radii.max())
    factors = np.clip(1 + growth_m / base_m, _MIN_STRETCH, max_stretch)
    return planes.stretched(np.full(len(growth_m), shape), factors)


def _grown_in_place(shape: shapely.Geometry, radii: np.ndarray, growth_m: np.ndarray) -> np.ndarray:
    """As `_grown`, but what spreads loses no ground, and what retreats gains none."""
    if growth_m.sum() > 0:
        stretched = _grown(shape, radii, np.maximum(growth_m, 0))
        nested = shapely.union(stretched, shape)
    else:
        stretched = _grown(shape, radii, np.minimum(growth_m, 0))
        nested = shapely.intersection(stretched, shape)
    nested = planes.valid(nested)
    return np.where(shapely.is_missing(nested), stretched, nested)
