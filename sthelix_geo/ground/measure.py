"""Outlines laid on the ground: their true areas, their centres of mass, and their shapes in local planes."""

from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import ranges
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground.crs import Ground
from sthelix_geo.ground.surface import Pair

# A lattice of nine samples fixes a quadratic patch over an outline's box, and two more points check it.
_SAMPLES = np.array([(u, v) for u in (-1.0, 0, 1) for v in (-1.0, 0, 1)] + [(0.58, 0.58), (-0.58, 0.58)])
_PATCH_ERROR = 2e-7


@dataclass(frozen=True)
class Draped:
    """Rings whose vertices are known as places, and so can be drawn in any plane at little cost."""

    rings: Rings
    places: np.ndarray
    ground: Ground

    @classmethod
    def polygons(cls, polygons: np.ndarray, ground: Ground) -> "Draped":
        rings = Rings.of_polygons(polygons)
        west, south, east, north = shapely.bounds(polygons).T
        if _is_mirrored(ground, rings):
            rings = rings.reversed(np.ones(len(rings.starts) - 1, bool))
        rings = rings.densified(_steps(polygons, ground))
        middle, half = (
            np.column_stack([east + west, north + south]) / 2,
            np.column_stack([east - west, north - south]) / 2,
        )
        return cls(rings, _places(rings, middle, half, ground), ground)

    @classmethod
    def lines(cls, lines: np.ndarray, ground: Ground, like: np.ndarray) -> "Draped":
        """Lines along the edges of the polygons ``like``, cut into the same pieces as those edges."""
        rings = Rings.of_lines(lines).densified(_steps(like, ground))
        return cls(rings, ground.surface.places(*ground.lonlat(*rings.xy.T)), ground)

    def about(self, lon: np.ndarray, lat: np.ndarray) -> Rings:
        """Each shape in metres east and north of its own point, with its true area."""
        surface = self.ground.surface
        return self.rings.at(surface.to_planes(self.places, self.rings.offsets, surface.planes(lon, lat)))

    def centres(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each polygon's area, and the longitude and latitude of its centre of mass."""
        surface = self.ground.surface
        lon, lat = self._rough_centres()
        area, unsettled = np.zeros(len(lon)), np.ones(len(lon), bool)
        for _ in range(6):
            signed, centroid = self.about(lon, lat).moments()
            if surface.curvature:  # a polygon that covers the plane's antipode comes out as its complement
                signed = np.where(signed < -1, signed + 4 * np.pi / surface.curvature**2, signed)
                centroid = np.clip(centroid, -1 / surface.curvature, 1 / surface.curvature)
            area[unsettled] = np.abs(signed[unsettled])
            moved = surface.from_planes(centroid, np.arange(len(lon) + 1), surface.planes(lon, lat))
            lon, lat = np.where(unsettled, moved[0], lon), np.where(unsettled, moved[1], lat)
            # What a plane centred a little off still gets wrong is of the third order.
            off, size = np.hypot(*centroid.T), np.sqrt(area)
            unsettled &= off * ((size + off) * surface.curvature) ** 2 > 2e-5 * size
            if not unsettled.any():
                break
        return area, lon, lat

    def _rough_centres(self) -> Pair:
        """The mean vertex or, for an outline as wide as an ocean, the direction in which its area faces."""
        surface, offsets = self.ground.surface, self.rings.offsets
        mean = np.column_stack([np.add.reduceat(axis, offsets[:-1]) for axis in self.places.T])
        mean /= np.diff(offsets)[:, None]
        wide = np.linalg.norm(mean, axis=1) * surface.curvature < 0.9
        for shape in np.flatnonzero(wide) if surface.curvature else ():
            places = self.places[offsets[shape] : offsets[shape + 1]]
            faces = np.cross(places[:-1], places[1:])
            faces[self.rings.starts[self.rings.first[shape] + 1 : self.rings.first[shape + 1]] - offsets[shape] - 1] = 0
            facing = faces.sum(axis=0)
            mean[shape] = facing if np.linalg.norm(facing) * surface.curvature**2 > 1e-6 else (0, 0, 1)
        return surface.lonlat(mean)


def _steps(polygons: np.ndarray, ground: Ground) -> np.ndarray:
    """A small outline whose parts lie far apart, as on both sides of the seam, is still small."""
    west, south, east, north = shapely.bounds(polygons).T
    return ground.straight_step(np.minimum(np.hypot(east - west, north - south), shapely.length(polygons) / 2))


def _is_mirrored(ground: Ground, rings: Rings) -> bool:
    """Whether anticlockwise on the map is clockwise on the ground, as where x runs south and y west."""
    if ground.local or ground.crs.is_geographic:
        return False
    x, y = (rings.xy[0] + np.array([[0, 0], [10, 0], [0, 10]]) / ground.unit_m).T
    here, along_x, along_y = ground.surface.places(*ground.try_lonlat(x, y))
    return bool(np.cross(along_x - here, along_y - here) @ here < 0)


def _places(rings: Rings, middle: np.ndarray, half: np.ndarray, ground: Ground) -> np.ndarray:
    """PROJ costs more than all else that is done to a vertex, so a small outline of many vertices is interpolated."""
    offsets, places = rings.offsets, np.empty((len(rings.xy), 3))
    exact = np.ones(len(rings), bool)
    tried = np.flatnonzero((np.diff(offsets) > 2 * len(_SAMPLES)) & (half.max(axis=1) * ground.unit_m < 30_000))
    if len(tried) and not ground.local:
        x, y = (middle[tried, None] + half[tried, None] * _SAMPLES).reshape(-1, 2).T
        samples = ground.surface.places(*ground.try_lonlat(x, y)).reshape(len(tried), -1, 3)
        checks = np.empty((2 * len(tried), 3))
        pairs = np.arange(0, 2 * len(tried) + 1, 2)
        xy = np.column_stack([x, y]).reshape(len(tried), -1, 2)[:, 9:].reshape(-1, 2)
        _interpolate(xy, pairs[:-1], pairs[1:], middle[tried], half[tried], samples, checks)
        error = np.linalg.norm(checks.reshape(-1, 2, 3) - samples[:, 9:], axis=2).max(axis=1)
        good = error <= _PATCH_ERROR * np.linalg.norm(samples[:, 0] - samples[:, 8], axis=1) + 1e-8
        tried, samples = tried[good], samples[good]
        if len(tried):
            _interpolate(rings.xy, offsets[tried], offsets[tried + 1], middle[tried], half[tried], samples, places)
        exact[tried] = False
    rows = slice(None) if exact.all() else ranges(offsets[:-1][exact], np.diff(offsets)[exact])
    places[rows] = ground.surface.places(*ground.lonlat(*rings.xy[rows].T))
    return places


@kernel(cost_us=6)
def _interpolate(
    xy: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    middle: np.ndarray,
    half: np.ndarray,
    samples: np.ndarray,
    places: np.ndarray,
) -> None:
    for shape in range(len(begins)):
        s = samples[shape]
        for i in range(begins[shape], ends[shape]):
            u, v = (xy[i, 0] - middle[shape, 0]) / half[shape, 0], (xy[i, 1] - middle[shape, 1]) / half[shape, 1]
            u0, u1, u2 = u * (u - 1) / 2, 1 - u * u, u * (u + 1) / 2
            v0, v1, v2 = v * (v - 1) / 2, 1 - v * v, v * (v + 1) / 2
            for k in range(3):
                places[i, k] = (
                    u0 * (v0 * s[0, k] + v1 * s[1, k] + v2 * s[2, k])
                    + u1 * (v0 * s[3, k] + v1 * s[4, k] + v2 * s[5, k])
                    + u2 * (v0 * s[6, k] + v1 * s[7, k] + v2 * s[8, k])
                )
