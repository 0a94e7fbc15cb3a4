"""Outlines laid on the ground: their true areas, their centres of mass, and their shapes in local planes."""

from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground.crs import Ground
from sthelix_geo.ground.planes import diagonals
from sthelix_geo.ground.quadratic import vertex_places
from sthelix_geo.ground.surface import Pair

# A centre of mass is found in a plane about the last estimate. A small outline settles at once; this bounds the rest.
_CENTRE_ITERATIONS = 6
# A centre has settled when its likely error is under this share of the outline's size.
_CENTRE_TOLERANCE = 2e-5
# An area more negative than this is no rounding error.
_NEGATIVE_AREA_M2 = -1
# An outline whose mean vertex lies deeper than this share of the Earth's radius is as wide as an ocean.
_WIDE_OUTLINE_RADII = 0.9
# An outline whose vector area is less than this, in squared radii, faces no way. A band round the equator is one.
_LEAST_VECTOR_AREA = 1e-6
_NORTH_POLE = (0, 0, 1)
# A corner and a point along each axis, in metres, that show which way a map turns.
_HANDEDNESS_PROBES_M = np.array([[0, 0], [10, 0], [0, 10]])


@dataclass(frozen=True)
class Draped:
    """Rings whose vertices are known as places, and so can be drawn in any plane at little cost."""

    rings: Rings
    places: np.ndarray
    ground: Ground

    @classmethod
    def polygons(cls, polygons: np.ndarray, ground: Ground) -> "Draped":
        """Polygons in the ground's CRS, with long edges cut up so that they keep their course."""
        rings = Rings.of_polygons(polygons)
        if _is_mirrored(ground, rings):
            every_ring = np.ones(len(rings.starts) - 1, bool)
            rings = rings.reversed(every_ring)
        rings = rings.densified(_longest_edges(polygons, ground))
        return cls(rings, vertex_places(rings, shapely.bounds(polygons), ground), ground)

    @classmethod
    def lines(cls, lines: np.ndarray, ground: Ground, like: np.ndarray) -> "Draped":
        """Lines along the edges of the polygons ``like``, cut into the same pieces as those edges."""
        rings = Rings.of_lines(lines).densified(_longest_edges(like, ground))
        return cls(rings, ground.places(*rings.xy.T), ground)

    def about(self, lon: np.ndarray, lat: np.ndarray) -> Rings:
        """Each shape in metres east and north of its own point, with its true area."""
        surface = self.ground.surface
        points = surface.to_planes(self.places, self.rings.offsets, surface.planes(lon, lat))
        return self.rings.at(points)

    def centres(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each polygon's area, and the longitude and latitude of its centre of mass."""
        surface = self.ground.surface
        lon, lat = self._rough_centres()
        one_point_each = np.arange(len(lon) + 1)
        area = np.zeros(len(lon))
        unsettled = np.ones(len(lon), bool)
        for _ in range(_CENTRE_ITERATIONS):
            signed_area, centroid = self._moments_about(lon, lat)
            area[unsettled] = np.abs(signed_area[unsettled])
            new_lon, new_lat = surface.from_planes(centroid, one_point_each, surface.planes(lon, lat))
            lon = np.where(unsettled, new_lon, lon)
            lat = np.where(unsettled, new_lat, lat)

            # What a plane centred a little off still gets wrong is of the third order.
            correction = np.hypot(*centroid.T)
            size = np.sqrt(area)
            error = correction * ((size + correction) * surface.curvature) ** 2
            unsettled &= error > _CENTRE_TOLERANCE * size
            if not unsettled.any():
                break
        return area, lon, lat

    def _moments_about(self, lon: np.ndarray, lat: np.ndarray) -> Pair:
        """Each polygon's area and centroid in the plane about its own point."""
        area, centroid = self.about(lon, lat).moments()
        curvature = self.ground.surface.curvature
        if not curvature:
            return area, centroid
        # A polygon that covers the plane's antipode comes out as its complement.
        earth_area = 4 * np.pi / curvature**2
        area = np.where(area < _NEGATIVE_AREA_M2, area + earth_area, area)
        radius = 1 / curvature
        return area, np.clip(centroid, -radius, radius)

    def _rough_centres(self) -> Pair:
        """The mean vertex or, for an outline as wide as an ocean, the direction in which its area faces."""
        surface = self.ground.surface
        offsets = self.rings.offsets
        centres = np.column_stack([np.add.reduceat(axis, offsets[:-1]) for axis in self.places.T])
        centres /= np.diff(offsets)[:, None]
        if surface.curvature:
            is_wide = np.linalg.norm(centres, axis=1) * surface.curvature < _WIDE_OUTLINE_RADII
            for shape in np.flatnonzero(is_wide):
                facing = self._vector_area(int(shape))
                has_direction = np.linalg.norm(facing) * surface.curvature**2 > _LEAST_VECTOR_AREA
                centres[shape] = facing if has_direction else _NORTH_POLE
        return surface.lonlat(centres)

    def _vector_area(self, shape: int) -> np.ndarray:
        """The sum of the cross products along a shape's edges, which is twice its vector area."""
        first_ring, end_ring = self.rings.first[shape : shape + 2]
        starts = self.rings.starts[first_ring : end_ring + 1]
        places = self.places[starts[0] : starts[-1]]
        products = np.cross(places[:-1], places[1:])
        products[starts[1:-1] - starts[0] - 1] = 0  # no edge joins one ring to the next
        return products.sum(axis=0)


def _longest_edges(polygons: np.ndarray, ground: Ground) -> np.ndarray:
    # A small outline whose parts lie far apart, as on both sides of the seam, is still small.
    size = np.minimum(diagonals(polygons), shapely.length(polygons) / 2)
    return ground.straight_step(size)


def _is_mirrored(ground: Ground, rings: Rings) -> bool:
    """Whether anticlockwise on the map is clockwise on the ground, as where x runs south and y west."""
    if ground.local or ground.crs.is_geographic:
        return False
    probes = rings.xy[0] + _HANDEDNESS_PROBES_M / ground.unit_m
    here, along_x, along_y = ground.try_places(*probes.T)
    normal = np.cross(along_x - here, along_y - here)
    return bool(normal @ here < 0)
