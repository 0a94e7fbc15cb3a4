"""Polygons on a map whose x repeats: rings that jump at the seam or circle a pole are made plain and valid."""

import numpy as np
import shapely

from sthelix_geo._core.ragged import argmax_by, offsets_of, owners
from sthelix_geo._core.shapes.repair import as_multipolygons, repaired
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground.crs import Ground


def mend(geometries: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """Valid MultiPolygons (None where no area is left), and which of them had to be repaired."""
    polygons = as_multipolygons(geometries)
    if ground.period:
        west, _, east, _ = shapely.bounds(polygons).T
        for row in np.flatnonzero(east - west > ground.period / 2):
            polygons[row] = _unwrapped(polygons[row], ground)
    invalid = ~(shapely.is_valid(polygons) | shapely.is_missing(polygons))
    for row in np.flatnonzero(invalid):
        polygons[row] = repaired(polygons[row])
    return polygons, invalid


def shared_area(first: np.ndarray, second: np.ndarray, ground: Ground) -> np.ndarray:
    """The area, in the CRS's own units, that each pair has in common, on whichever side of the seam each is drawn."""
    areas = shapely.area(shapely.intersection(first, second))
    (west, _, east, _), (other_west, _, other_east, _) = shapely.bounds(first).T, shapely.bounds(second).T
    for shift in (-ground.period, ground.period) if ground.period else ():
        meet = (other_west + shift < east) & (other_east + shift > west)
        areas[meet] += shapely.area(shapely.intersection(first[meet], shifted(second[meet], shift)))
    return areas


def shifted(geometries: np.ndarray, x: float) -> np.ndarray:
    return shapely.transform(geometries, lambda xy: xy + np.array([x, 0.0]))


def on_every_side(geometries: np.ndarray, ground: Ground) -> shapely.Geometry:
    """The union of the geometries and of their copies a turn of the world to the west and to the east."""
    return shapely.union_all([shifted(geometries, shift) for shift in sorted(ground.seam_shifts)])


def drawn_box(west: float, south: float, east: float, north: float, ground: Ground) -> shapely.Geometry | None:
    """The polygon of a box, or None if the edges make no box. An east that is less than west crosses the seam."""
    crosses_seam = east < west and ground.has_seam
    if not (south < north and (west < east or crosses_seam)):
        return None
    turn = ground.period if crosses_seam else 0.0
    box = shapely.box(west, south, east + turn, north)
    # An edge of over half a turn would be taken to run the other way round the world.
    return shapely.segmentize(box, ground.period / 4 or np.inf)


def beside(shape: shapely.Geometry, other: shapely.Geometry, ground: Ground) -> shapely.Geometry:
    """A whole shape, moved to the side of the seam where ``other`` is drawn."""
    west, _, east, _ = other.bounds
    return _moved_near(np.array([shape]), np.array([(west + east) / 2]), ground)[0]


def gather_parts(polygons: np.ndarray, near_x: np.ndarray, ground: Ground) -> np.ndarray:
    """Polygons with every part on the side of the seam nearest to their ``near_x``.

    Those that change become valid 2-D MultiPolygons. If none changes, the array itself is returned.
    """
    west_and_east = shapely.bounds(polygons)[:, ::2]
    is_far = ground.past_half_world(np.abs(west_and_east - near_x[:, None]))
    rows = np.flatnonzero(is_far.any(axis=1))
    if not len(rows):
        return polygons
    parts, owner = shapely.get_parts(polygons[rows], return_index=True)
    parts = _moved_near(parts, near_x[rows][owner], ground)
    gathered = polygons.copy()
    gathered[rows] = mend(shapely.multipolygons(parts, indices=owner), ground)[0]
    return gathered


def gather_rings(rings: Rings, ground: Ground) -> Rings:
    """Shapes with every ring on the side of the seam where their largest ring is."""
    largest = argmax_by(rings.ring_areas(), rings.first)
    near_x = _middles(rings.xy, rings.starts)[largest]
    return rings.at(_groups_near(rings.xy, rings.starts, near_x[owners(rings.first)], ground))


def _moved_near(shapes: np.ndarray, near_x: np.ndarray, ground: Ground) -> np.ndarray:
    offsets = offsets_of(shapely.get_num_coordinates(shapes))
    return shapely.transform(shapes, lambda xy: _groups_near(xy, offsets, near_x, ground))


def _groups_near(xy: np.ndarray, offsets: np.ndarray, near_x: np.ndarray, ground: Ground) -> np.ndarray:
    """Each group of vertices, moved as one by whole turns of the world until its middle is nearest to ``near_x``."""
    middles = _middles(xy, offsets)
    shifts = np.outer(ground.near(middles, near_x) - middles, [1, 0])
    return xy + shifts[owners(offsets)]


def _middles(xy: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The x half way across each group of vertices."""
    west = np.minimum.reduceat(xy[:, 0], offsets[:-1])
    east = np.maximum.reduceat(xy[:, 0], offsets[:-1])
    return (west + east) / 2


def _unwrapped(polygon: shapely.Geometry, ground: Ground) -> shapely.Geometry:
    parts = [[shapely.get_coordinates(ring) for ring in shapely.get_rings(part)] for part in shapely.get_parts(polygon)]
    if not any(_jumps(ring, ground).any() for rings in parts for ring in rings):
        return polygon
    pieces = []
    for rings in parts:
        shell, *holes = (_plain_ring(ring, ground) for ring in rings)
        for hole in holes:
            for turns in (-1, 0, 1):
                shell = shell.difference(shifted(hole, turns * ground.period))
        pieces.append(shell)
    return as_multipolygons(np.array([shapely.union_all(pieces)]))[0]


def _jumps(ring: np.ndarray, ground: Ground) -> np.ndarray:
    """The turns of the world that each edge jumps. A level edge right across the map is meant, as in a band's side."""
    dx, dy = np.diff(ring, axis=0).T
    turns = np.round(dx / ground.period)
    across = np.isclose(np.abs(dx), ground.period) & (dy == 0)
    return np.where(across, 0, turns) if not turns[~across].any() and _spans_area(ring) else turns


def _spans_area(ring: np.ndarray) -> bool:
    return shapely.polygons(ring).is_valid


def _plain_ring(ring: np.ndarray, ground: Ground) -> shapely.Geometry:
    turns = np.concatenate([[0], np.cumsum(_jumps(ring, ground))])
    ring = np.column_stack([ring[:, 0] - ground.period * turns, ring[:, 1]])
    if turns[-1]:  # it circles a pole: begin at the vertex nearest to that, so that the way there crosses nothing
        side = 1 if ring[:, 1].mean() >= 0 else -1
        pole = (
            side * ground.period / 4
            if ground.crs.is_geographic
            else ground.xy(np.zeros(1), side * np.full(1, 89.99))[1][0]
        )
        top = int(np.argmax(side * ring[:-1, 1]))
        ring = np.vstack([ring[top:-1], ring[: top + 1] - [ground.period * turns[-1], 0]])
        ring = np.vstack([ring, [[ring[-1, 0], pole], [ring[0, 0], pole]]])
        ring[:, 0] -= ground.period * np.round(ring[-2:, 0].mean() / ground.period)
    return repaired(shapely.polygons(ring)) or shapely.Polygon()
