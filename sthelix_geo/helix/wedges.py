"""The polygons of prongs: a full wedge from the origin, or only the band between the old radius and the new."""

import numpy as np
import shapely

from sthelix_geo._core.ragged import argmax_by, offsets_of, owners, ranges
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.ground.planes import vertices_from_planes
from sthelix_geo.ground.seams import mend
from sthelix_geo.helix.prongs import Prongs

_MAX_ARC_STEP_RAD = np.radians(5)  # a shorter step looks rounder, and makes a larger file
_ROUNDING_STEPS = 1e-9  # a sector of exactly two steps does not get three
_LONGEST_EDGE_M = 100_000.0  # a longer edge would not follow the curve that it has on the map

_LEAST_INNER_SHARE = 1e-3  # of a band's least outer radius: its inner arc must not shrink to a point
_LEAN_STEPS = 0.02  # see `_step_signs`; it is too little to be seen

_NOTABLE_BEND_RAD = 0.005  # where north turns by more than this across a wedge, the map may fold it


def wedge_rings(prongs: Prongs, *, band: bool) -> Rings:
    """Each prong in metres east and north of its origin, with each sector at its own radius."""
    runs = prongs.runs
    steps = int(np.ceil(2 * np.pi / runs.sectors / _MAX_ARC_STEP_RAD - _ROUNDING_STEPS))
    # A bearing is a direction counted in sectors from north. Each sector of each prong has a row of them.
    bearings = ranges(runs.first, runs.span)[:, None] + np.linspace(0, 1, steps + 1)
    rings = _bands(prongs, bearings) if band else _full_wedges(prongs, bearings)
    return rings.densified(np.full(len(runs.span), _LONGEST_EDGE_M))


def _arcs(radii: np.ndarray, bearings: np.ndarray, sectors: int) -> np.ndarray:
    """The vertices of all the arcs, end to end."""
    azimuths = bearings % sectors * (2 * np.pi / sectors)
    east = radii[:, None] * np.sin(azimuths)
    north = radii[:, None] * np.cos(azimuths)
    return np.column_stack([east.ravel(), north.ravel()])


def _full_wedges(prongs: Prongs, bearings: np.ndarray) -> Rings:
    """A ring runs from the origin along its arcs and back. One that goes all the way round leaves the origin out."""
    runs = prongs.runs
    outer = np.maximum(prongs.old_radii, prongs.new_radii)
    arc_sizes = runs.span * bearings.shape[1]
    has_origin = runs.span < runs.sectors
    starts = offsets_of(has_origin + arc_sizes + 1)

    xy = np.zeros((starts[-1], 2))
    xy[ranges(starts[:-1] + has_origin, arc_sizes)] = _arcs(outer, bearings, runs.sectors)
    _close_rings(xy, starts)
    return Rings(xy, starts, np.arange(len(arc_sizes) + 1))


def _bands(prongs: Prongs, bearings: np.ndarray) -> Rings:
    runs = prongs.runs
    is_all_round = runs.span == runs.sectors
    outer = np.maximum(prongs.old_radii, prongs.new_radii)
    inner = np.minimum(prongs.old_radii, prongs.new_radii)
    least_outer = np.minimum.reduceat(outer, prongs.offsets[:-1])
    inner = np.maximum(inner, _LEAST_INNER_SHARE * least_outer[owners(prongs.offsets)])

    vertices_per_arc = bearings.shape[1]
    lean = np.zeros_like(bearings)
    lean[:, [0, -1]] = _step_signs(outer, prongs.offsets, is_all_round) * _LEAN_STEPS / (vertices_per_arc - 1)
    outer_arcs = _arcs(outer, bearings - lean, runs.sectors)
    inner_arcs = _arcs(inner, bearings + lean, runs.sectors)
    return _joined_arcs(outer_arcs, inner_arcs, prongs.offsets * vertices_per_arc, is_all_round)


def _step_signs(outer: np.ndarray, offsets: np.ndarray, is_all_round: np.ndarray) -> np.ndarray:
    """+1 where the radius steps up across a sector's first and last border, and −1 where it steps down.

    A step up is drawn a little early on the outer arc, and a little late on the inner. So a band stays one polygon
    even where its neighbouring sectors do not overlap.
    """
    first = offsets[:-1]
    last = offsets[1:] - 1
    before = np.arange(len(outer)) - 1
    after = np.arange(len(outer)) + 1
    before[first] = np.where(is_all_round, last, first)
    after[last] = np.where(is_all_round, first, last)
    return np.sign(np.column_stack([outer - outer[before], outer[after] - outer]))


def _joined_arcs(outer: np.ndarray, inner: np.ndarray, offsets: np.ndarray, is_all_round: np.ndarray) -> Rings:
    """Out along the outer arc and back along the inner. In a band that goes all the way round, the inner is a hole."""
    arc_sizes = np.diff(offsets)
    ring_counts = 1 + is_all_round
    begins = offsets_of(2 * arc_sizes + ring_counts)  # each ring has a vertex that closes it
    inner_begins = begins[:-1] + arc_sizes + is_all_round
    backwards = np.repeat(offsets[:-1] + offsets[1:] - 1, arc_sizes) - np.arange(len(inner))

    xy = np.empty((begins[-1], 2))
    xy[ranges(begins[:-1], arc_sizes)] = outer
    xy[ranges(inner_begins, arc_sizes)] = inner[backwards]
    starts = np.sort(np.concatenate([begins, inner_begins[is_all_round]]))
    _close_rings(xy, starts)
    return Rings(xy, starts, offsets_of(ring_counts))


def _close_rings(xy: np.ndarray, starts: np.ndarray) -> None:
    xy[starts[1:] - 1] = xy[starts[:-1]]


def wedge_polygons(
    rings: Rings, lon: np.ndarray, lat: np.ndarray, near_x: np.ndarray, z: np.ndarray, ground: Ground, *, band: bool
) -> np.ndarray:
    """The wedges as valid PolygonZ on the map: each about its origin, on the side of the seam nearest to ``near_x``."""
    offsets = rings.offsets
    x, y = vertices_from_planes(rings.xy, offsets, lon, lat, near_x, ground)
    vertices = np.column_stack([x, y, z[owners(offsets)]])
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, vertices, (rings.starts, rings.first))

    # Testing is slow. A full wedge is star-shaped, and so valid, unless the map bends noticeably within it.
    doubtful = np.flatnonzero(band | _is_bent_by_map(rings, lat, ground))
    west, _, east, _ = shapely.bounds(polygons[doubtful]).T
    is_broken = ground.past_half_world(east - west) | ~shapely.is_valid(polygons[doubtful])
    broken = doubtful[is_broken]
    if len(broken):
        _keep_largest_valid_parts(polygons, broken, z, ground)
    return polygons


def _is_bent_by_map(rings: Rings, lat: np.ndarray, ground: Ground) -> np.ndarray:
    reach_m = np.maximum.reduceat(np.abs(rings.xy).ravel(), 2 * rings.offsets[:-1])
    reach_rad = reach_m * ground.surface.curvature
    return reach_rad > _NOTABLE_BEND_RAD * np.cos(np.radians(lat))


def _keep_largest_valid_parts(polygons: np.ndarray, broken: np.ndarray, z: np.ndarray, ground: Ground) -> None:
    """Replace each of the ``broken`` polygons by the largest part that mending it gives."""
    valid = mend(shapely.force_2d(polygons[broken]), ground)[0]
    parts, owner = shapely.get_parts(valid, return_index=True)
    with_parts, part_counts = np.unique(owner, return_counts=True)
    largest = argmax_by(shapely.area(parts), offsets_of(part_counts))
    rows = broken[with_parts]
    polygons[rows] = shapely.force_3d(parts[largest], z[rows])
