"""A snake: a ring of evenly spaced vertices, with what it has learned about its object's edge."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from sthelix_geo.video.snakes.crop import Crop, crop_round

VERTEX_SETS = 3
"""The number of vertices is a multiple of this. Those three apart share no energy term, so they move at once."""
MIDDLE_LEVEL = 0.5

_WORKING_RADIUS_PIXELS = 48  # a larger object is zoomed out to at most this radius
_SMALLEST_AREA_PIXELS = 4.0  # a smaller snake has shrunk away
_MARGIN_CORNER_SEGMENTS = 4  # its vertices are so close that few are needed round each

# In zoomed pixels:
_SHARP_EDGE_BLUR = 1.3  # trades noise against the detail of the outline
_VERTEX_SPACING = 2.0  # closer vertices would see the same blurred pixels
_LEAST_UNCERTAINTY = 1.5  # even a sharp edge on a grid jumps by up to the diagonal of a pixel
_SHORTEST_SEARCH = 5
_LONGEST_SEARCH = 16
_CROP_SLACK = 4  # room for the blur

_SEARCH_RADII = 0.4  # a longer search follows faster changes of shape, and meets more edges of other things
_CROP_SEARCHES = 3  # the snake moves several times within one crop
_FEWEST_VERTICES_PER_SET = 6  # enough for a ring round the smallest object
_MAX_VERTICES_PER_SET = 700  # bounds the work on a long, thin outline
_UNCERTAINTY_SIGMAS = 2


@dataclass(frozen=True)
class Snake:
    """An outline on one picture."""

    ring: np.ndarray
    """The column and row of each vertex."""
    sigmas: np.ndarray
    """Each vertex's standard deviation along its normal, in pixels."""
    contrast: np.ndarray
    """At each vertex, the channels inside less those outside."""
    level: float = MIDDLE_LEVEL
    """Where the outline was drawn on the way from the outside's value (0) to the inside's (1)."""
    separability: float = 0.0
    """From 0 to 1: how well that one level told inside from outside, all round the drawn outline."""
    edge_strength: float = 0.0
    """The usual slope of its edges on recent frames, or 0 before the first."""
    blur: float = _SHARP_EDGE_BLUR
    """How much pictures are smoothed for it, in zoomed pixels."""
    margin: float = 0.0
    """How far outside the ring the outline lies, as a share of its radius."""

    @property
    def outline(self) -> shapely.Geometry:
        shape = shapely.make_valid(shapely.Polygon(self.ring))
        if not self.margin:
            return shape
        return shape.buffer(self.margin * self.radius, quad_segs=_MARGIN_CORNER_SEGMENTS)

    @property
    def radius(self) -> float:
        """That of a circle of the same area, in pixels."""
        area = shapely.Polygon(self.ring).area
        return float(np.sqrt(area / np.pi))

    @property
    def zoom(self) -> int:
        """How many pixels lie along one zoomed pixel."""
        return int(np.ceil(self.radius / _WORKING_RADIUS_PIXELS))

    @property
    def search_length(self) -> int:
        """How many zoomed pixels each vertex looks inward and outward."""
        length = _SEARCH_RADII * self.radius / self.zoom
        return int(np.clip(length, _SHORTEST_SEARCH, _LONGEST_SEARCH))

    @property
    def uncertainty(self) -> float:
        """The pixels within which the true edge is expected."""
        rms_sigma = float(np.sqrt(np.mean(self.sigmas**2)))
        return max(_LEAST_UNCERTAINTY * self.zoom, _UNCERTAINTY_SIGMAS * rms_sigma)

    def crop_of(self, picture: np.ndarray) -> Crop:
        """The part of a picture in which the snake can settle."""
        zoom = self.zoom
        margin = (_CROP_SEARCHES * self.search_length + _CROP_SLACK) * zoom
        return crop_round(picture, self.ring, margin=margin, zoom=zoom, blur=self.blur)

    def respaced_on(self, ring: np.ndarray) -> "Snake | None":
        """The snake with its vertices moved to ``ring``, then freed of loops and spaced evenly.

        It is None if it has shrunk away.
        """
        shape = _without_loops(shapely.Polygon(ring))
        if shape.area < _SMALLEST_AREA_PIXELS:
            return None
        even_ring = _evenly_spaced(closed_ring(shape), self.zoom)
        old_vertices = shapely.STRtree(shapely.points(ring))
        nearest = old_vertices.nearest(shapely.points(even_ring))
        return replace(self, ring=even_ring, sigmas=self.sigmas[nearest], contrast=self.contrast[nearest])


def closed_ring(shape: shapely.Polygon) -> np.ndarray:
    """A polygon's exterior, with the first vertex repeated. It always runs the same way, so normals point outward."""
    return np.array(shapely.geometry.polygon.orient(shape).exterior.coords)


def _without_loops(shape: shapely.Polygon) -> shapely.Polygon:
    if shape.is_valid:
        return shape
    parts = shapely.get_parts(shape.buffer(0))
    return max(parts, key=shapely.area, default=shapely.Polygon())


def _evenly_spaced(closed: np.ndarray, zoom: int) -> np.ndarray:
    side_lengths = np.linalg.norm(np.diff(closed, axis=0), axis=1)
    distances = np.concatenate([[0], np.cumsum(side_lengths)])
    perimeter = distances[-1]
    per_set = round(perimeter / (VERTEX_SETS * _VERTEX_SPACING * zoom))
    count = VERTEX_SETS * int(np.clip(per_set, _FEWEST_VERTICES_PER_SET, _MAX_VERTICES_PER_SET))
    even_distances = np.arange(count) * perimeter / count
    columns = np.interp(even_distances, distances, closed[:, 0])
    rows = np.interp(even_distances, distances, closed[:, 1])
    return np.column_stack([columns, rows])
