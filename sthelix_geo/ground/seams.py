"""Shapes on a map whose x repeats.

Rings that jump at the seam or circle a pole are made plain and valid, and shapes that the seam divides are gathered on
one side of it. On a map with no seam, each function here does the plain thing.
"""

import numpy as np
import shapely

from sthelix_geo._core.ragged import argmax_by, offsets_of, owners
from sthelix_geo._core.shapes.repair import as_multipolygon, as_multipolygons, repaired
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground.crs import Ground

# A cylindrical projection may have no y for the pole itself, so a ring round a pole is closed just short of it.
_NEAR_POLE_DEG = 89.99


def mend(geometries: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """Valid MultiPolygons (None where no area is left), and which of them had to be repaired."""
    polygons = as_multipolygons(geometries)
    if ground.has_seam:
        west, _, east, _ = shapely.bounds(polygons).T
        for row in np.flatnonzero(ground.past_half_world(east - west)):
            polygons[row] = _unwrapped(polygons[row], ground)
    invalid = ~(shapely.is_valid(polygons) | shapely.is_missing(polygons))
    for row in np.flatnonzero(invalid):
        polygons[row] = repaired(polygons[row])
    return polygons, invalid


def shared_area(first: np.ndarray, second: np.ndarray, ground: Ground) -> np.ndarray:
    """The area, in the CRS's own units, that each pair has in common, on whichever side of the seam each is drawn."""
    areas = shapely.area(shapely.intersection(first, second))
    west, _, east, _ = shapely.bounds(first).T
    other_west, _, other_east, _ = shapely.bounds(second).T
    for shift in ground.seam_shifts[1:]:
        meet = (other_west + shift < east) & (other_east + shift > west)
        common = shapely.intersection(first[meet], _shifted(second[meet], shift))
        areas[meet] += shapely.area(common)
    return areas


def _shifted(geometries: np.ndarray, x: float) -> np.ndarray:
    """Copies, moved along x."""
    return shapely.transform(geometries, lambda xy: xy + np.array([x, 0.0]))


def on_every_side(geometries: np.ndarray, ground: Ground) -> shapely.Geometry:
    """The union of the geometries and of their copies a turn of the world to the west and to the east."""
    return shapely.union_all([_shifted(geometries, shift) for shift in sorted(ground.seam_shifts)])


def drawn_box(west: float, south: float, east: float, north: float, ground: Ground) -> shapely.Geometry | None:
    """The polygon of a box, or None if the edges make no box. An east that is less than west crosses the seam."""
    crosses_seam = east < west and ground.has_seam
    if not (south < north and (west < east or crosses_seam)):
        return None
    turn = ground.period if crosses_seam else 0.0
    box = shapely.box(west, south, east + turn, north)
    # An edge of over half a turn would be taken to run the other way round the world.
    return shapely.segmentize(box, ground.quarter_turn or np.inf)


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


def _unwrapped(polygon: shapely.Geometry, ground: Ground) -> shapely.Geometry | None:
    """A polygon whose rings run on past the seam where they jumped across the map."""
    parts = [_ring_vertices(part) for part in shapely.get_parts(polygon)]
    if not any(_jumps(ring, ground).any() for rings in parts for ring in rings):
        return polygon
    pieces = []
    for shell, *holes in parts:
        piece = _enclosed_by(shell, ground)
        for ring in holes:
            hole = _enclosed_by(ring, ground)
            for shift in sorted(ground.seam_shifts):  # it may have come out on another side than its shell
                piece = piece.difference(_shifted(hole, shift))
        pieces.append(piece)
    return as_multipolygon(shapely.union_all(pieces))


def _ring_vertices(part: shapely.Geometry) -> list[np.ndarray]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(part)]


def _jumps(ring: np.ndarray, ground: Ground) -> np.ndarray:
    """The turns of the world that each edge jumps. A level edge right across the map is meant, as in a band's side."""
    dx, dy = np.diff(ring, axis=0).T
    turns = np.round(dx / ground.period)
    spans_map = np.isclose(np.abs(dx), ground.period) & (dy == 0)
    jumps_elsewhere = turns[~spans_map].any()
    if jumps_elsewhere or not shapely.polygons(ring).is_valid:
        return turns
    return np.where(spans_map, 0, turns)


def _enclosed_by(ring: np.ndarray, ground: Ground) -> shapely.Geometry:
    """The valid polygon inside a ring that may jump at the seam, or circle a pole."""
    turns = np.concatenate([[0], np.cumsum(_jumps(ring, ground))])
    x, y = ring.T
    ring = np.column_stack([x - ground.period * turns, y])
    if turns[-1]:
        ring = _closed_over_pole(ring, turns[-1], ground)
    return repaired(shapely.polygons(ring)) or shapely.Polygon()


def _closed_over_pole(ring: np.ndarray, turns: float, ground: Ground) -> np.ndarray:
    """An unwrapped ring that ends ``turns`` of the world from its start, closed along the top or bottom of the map."""
    hemisphere = 1 if ring[:, 1].mean() >= 0 else -1
    pole_y = _pole_y(hemisphere, ground)
    # Begin at the vertex nearest to the pole, so that the way there crosses nothing.
    nearest = int(np.argmax(hemisphere * ring[:-1, 1]))
    head = ring[nearest:-1]
    tail = ring[: nearest + 1] - [ground.period * turns, 0]
    along_pole = np.array([[tail[-1, 0], pole_y], [head[0, 0], pole_y]])
    ring = np.vstack([head, tail, along_pole])
    middle_x = along_pole[:, 0].mean()
    ring[:, 0] -= ground.period * np.round(middle_x / ground.period)
    return ring


def _pole_y(hemisphere: int, ground: Ground) -> float:
    if ground.crs.is_geographic:
        return hemisphere * ground.quarter_turn
    _, y = ground.xy(np.zeros(1), np.full(1, hemisphere * _NEAR_POLE_DEG))
    return y[0]
