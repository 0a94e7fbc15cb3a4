"""The polygons of prongs."""

import numpy as np
import shapely

from sthelix_geo._core.ragged import argmax_by, offsets_of, owners, ranges
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import mend
from sthelix_geo.helix.prongs import Prongs

_ARC_STEP = np.radians(5)
_LONGEST_EDGE_M = 100_000.0


def wedge_rings(prongs: Prongs, sectors: int, band: bool) -> Rings:
    """Each prong in metres east and north of its origin, with each sector at its own radius."""
    spans, prong = np.diff(prongs.offsets), owners(prongs.offsets)
    outer, inner = np.maximum(prongs.old, prongs.new), np.minimum(prongs.old, prongs.new)
    pieces = int(np.ceil(2 * np.pi / sectors / _ARC_STEP - 1e-9))
    turns = ranges(prongs.sector, spans)[:, None] + np.linspace(0, 1, pieces + 1)
    round_about = spans == sectors
    if not band:
        arcs = _arcs(outer, turns, sectors)
        # A ring runs from the origin along its arcs and back; one all the way round has no need of the origin.
        sizes = spans * (pieces + 1) + np.where(round_about, 1, 2)
        starts, xy = offsets_of(sizes), np.zeros((sizes.sum(), 2))
        xy[ranges(starts[:-1] + ~round_about, spans * (pieces + 1))] = arcs
        xy[starts[1:] - 1] = xy[starts[:-1]]
        rings = Rings(xy, starts, np.arange(len(spans) + 1))
    else:
        inner = np.maximum(inner, 1e-3 * np.minimum.reduceat(outer, prongs.offsets[:-1])[prong])
        lean = _leans(outer, prongs.offsets, round_about) * 0.02 / pieces
        inner_turns = turns.copy()
        turns[:, [0, -1]] -= lean
        inner_turns[:, [0, -1]] += lean
        arcs, inner_arcs = _arcs(outer, turns, sectors), _arcs(inner, inner_turns, sectors)
        rings = _bands(arcs, inner_arcs, prongs.offsets * (pieces + 1), round_about)
    return rings.densified(np.full(len(spans), _LONGEST_EDGE_M))


def _arcs(radii: np.ndarray, turns: np.ndarray, sectors: int) -> np.ndarray:
    angles = turns % sectors * (2 * np.pi / sectors)
    return np.column_stack([(radii[:, None] * np.sin(angles)).ravel(), (radii[:, None] * np.cos(angles)).ravel()])


def _leans(outer: np.ndarray, offsets: np.ndarray, round_about: np.ndarray) -> np.ndarray:
    """+1 where the radius steps up across a sector's first and last border, and −1 where it steps down.

    The outer step is drawn a little early and the inner a little late, so a band stays one polygon where its
    neighbouring sectors do not overlap.
    """
    rows = np.arange(len(outer))
    before, after = rows - 1, rows + 1
    before[offsets[:-1]] = np.where(round_about, offsets[1:] - 1, offsets[:-1])
    after[offsets[1:] - 1] = np.where(round_about, offsets[:-1], offsets[1:] - 1)
    return np.sign(np.column_stack([outer - outer[before], outer[after] - outer]))


def _bands(outer: np.ndarray, inner: np.ndarray, offsets: np.ndarray, round_about: np.ndarray) -> Rings:
    """Out along one arc and back along the other; all the way round, the inner arc is a hole."""
    counts = np.diff(offsets)
    begins = offsets_of(2 * counts + 1 + round_about)
    middles = begins[:-1] + counts + round_about
    xy = np.empty((begins[-1], 2))
    xy[ranges(begins[:-1], counts)] = outer
    xy[ranges(middles, counts)] = inner[np.repeat(offsets[:-1] + offsets[1:] - 1, counts) - np.arange(len(inner))]
    starts = np.sort(np.concatenate([begins, middles[round_about]]))
    xy[starts[1:] - 1] = xy[starts[:-1]]
    return Rings(xy, starts, offsets_of(1 + round_about))


def wedge_polygons(
    rings: Rings, lon: np.ndarray, lat: np.ndarray, near_x: np.ndarray, z: np.ndarray, ground: Ground, band: bool
) -> np.ndarray:
    """Valid PolygonZ about each origin, on the side of the seam nearest to ``near_x``."""
    surface, offsets = ground.surface, rings.offsets
    prong = owners(offsets)
    x, y = ground.xy(*surface.from_planes(rings.xy, offsets, surface.planes(lon, lat)))
    if ground.period:
        x = ground.near(x, ground.near(ground.xy(lon, lat)[0], near_x)[prong])
    vertices = np.column_stack([x, y, z[prong]])
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, vertices, (rings.starts, rings.first))
    # A wedge is star-shaped, and stays so unless the map bends noticeably within it.
    reach = np.maximum.reduceat(np.abs(rings.xy).ravel(), 2 * offsets[:-1]) * surface.curvature
    doubtful = np.flatnonzero(band | (reach > 0.005 * np.cos(np.radians(lat))))
    wide = np.ptp(shapely.bounds(polygons[doubtful])[:, ::2], axis=1) > (ground.period / 2 or np.inf)
    broken = doubtful[wide | ~shapely.is_valid(polygons[doubtful])]
    if len(broken):
        parts, owner = shapely.get_parts(mend(shapely.force_2d(polygons[broken]), ground)[0], return_index=True)
        mended, counts = np.unique(owner, return_counts=True)
        largest = parts[argmax_by(shapely.area(parts), offsets_of(counts))]
        polygons[broken[mended]] = shapely.force_3d(largest, z[broken[mended]])
    return polygons
