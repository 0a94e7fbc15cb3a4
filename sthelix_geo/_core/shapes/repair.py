"""Valid multipolygons from whatever was drawn."""

import numpy as np
import shapely

_MISSING = int(shapely.GeometryType.MISSING)
_POLYGON = int(shapely.GeometryType.POLYGON)
_MULTIPOLYGON = int(shapely.GeometryType.MULTIPOLYGON)
_COLLECTION = int(shapely.GeometryType.GEOMETRYCOLLECTION)

# A "hole" that falls short of its shell's area by less than this share is that shell drawn twice.
_SAME_AREA_SHARE = 1e-9


def as_multipolygons(geometries: np.ndarray) -> np.ndarray:
    """Each geometry's polygons as one MultiPolygon, or None where it has none."""
    kinds = np.where(shapely.is_empty(geometries), _MISSING, shapely.get_type_id(geometries))
    result = np.where(kinds == _MULTIPOLYGON, geometries, np.array(None))
    is_single = kinds == _POLYGON
    if is_single.any():
        result[is_single] = shapely.multipolygons(geometries[is_single][:, None])
    for row in np.flatnonzero(kinds == _COLLECTION):
        members = as_multipolygons(shapely.get_parts(geometries[row]))
        parts = shapely.get_parts(members)
        result[row] = shapely.multipolygons(parts) if len(parts) else None
    return result


def as_multipolygon(geometry: shapely.Geometry) -> shapely.Geometry | None:
    """As `as_multipolygons`, for one geometry."""
    return as_multipolygons(np.array([geometry]))[0]


def repaired(polygon: shapely.Geometry) -> shapely.Geometry | None:
    """A valid MultiPolygon that keeps the area that an invalid one was drawn around, or None if there is none.

    Parts that overlap are united rather than cancelled, and a "hole" that lies outside its shell is a part.
    """
    pieces = []
    for part in shapely.get_parts(polygon):
        if part.is_valid:
            pieces.append(part)
        else:
            pieces.extend(_valid_pieces(part))
    return as_multipolygon(shapely.union_all(pieces))


def _valid_pieces(part: shapely.Geometry) -> list[shapely.Geometry]:
    """An invalid polygon's shell less its true holes, and then the rings that were only drawn as holes."""
    rings = shapely.get_rings(part)
    shell = _enclosed(rings[0])
    holes = np.array([_enclosed(ring) for ring in rings[1:]], object)
    areas = shapely.area(holes)
    mostly_inside = shapely.area(shapely.intersection(holes, shell)) > areas / 2
    smaller = areas < shell.area * (1 - _SAME_AREA_SHARE)
    is_hole = mostly_inside & smaller
    body = shell.difference(shapely.union_all(holes[is_hole]))
    return [body, *holes[~is_hole]]


def _enclosed(ring: shapely.Geometry) -> shapely.Geometry:
    """All that a ring winds round. The even-odd rule alone would lose what it winds round twice."""
    polygon = shapely.polygons(ring)
    if polygon.is_valid:
        return polygon
    by_even_odd = as_multipolygon(shapely.make_valid(polygon))
    by_winding = polygon.buffer(0)
    if not by_even_odd:
        return by_winding
    return shapely.union_all([by_even_odd, by_winding])
