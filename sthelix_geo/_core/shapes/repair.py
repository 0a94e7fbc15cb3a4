"""Valid multipolygons from whatever was drawn."""

import numpy as np
import shapely

_POLYGON, _MULTIPOLYGON = shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON


def as_multipolygons(geometries: np.ndarray) -> np.ndarray:
    """Each geometry's polygons as one MultiPolygon, or None where it has none."""
    kinds = np.where(shapely.is_empty(geometries), -1, shapely.get_type_id(geometries))
    result = np.where(kinds == _MULTIPOLYGON, geometries, np.array(None))
    if (single := kinds == _POLYGON).any():
        result[single] = shapely.multipolygons(geometries[single][:, None])
    for row in np.flatnonzero(kinds == shapely.GeometryType.GEOMETRYCOLLECTION):
        parts = shapely.get_parts(as_multipolygons(shapely.get_parts(geometries[row])))
        result[row] = shapely.multipolygons(parts) if len(parts) else None
    return result


def repaired(polygon: shapely.Geometry) -> shapely.Geometry | None:
    """A valid MultiPolygon that keeps the area that an invalid one was drawn around, or None if there is none.

    Parts that overlap are united rather than cancelled, and a "hole" that lies outside its shell is a part.
    """
    pieces = []
    for part in shapely.get_parts(polygon):
        if part.is_valid:
            pieces.append(part)
            continue
        rings = shapely.get_rings(part)
        shell, holes = _enclosed(rings[0]), np.array([_enclosed(ring) for ring in rings[1:]], object)
        inside = shapely.area(shapely.intersection(holes, shell)) > shapely.area(holes) / 2
        inside &= shapely.area(holes) < shell.area * (1 - 1e-9)
        pieces += [shell.difference(shapely.union_all(holes[inside])), *holes[~inside]]
    return as_multipolygons(np.array([shapely.union_all(pieces)]))[0]


def _enclosed(ring: shapely.Geometry) -> shapely.Geometry:
    """All that a ring winds round. The even-odd rule alone would lose what it winds round twice."""
    polygon = shapely.polygons(ring)
    if polygon.is_valid:
        return polygon
    odd = as_multipolygons(np.array([shapely.make_valid(polygon)]))[0]
    return shapely.union_all([odd, polygon.buffer(0)]) if odd else polygon.buffer(0)
