"""Snakes as an outline on the ground: only what the frame shows of them."""

from typing import NamedTuple

import numpy as np
import shapely

from sthelix_geo.detect.trace import label_outlines
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.seams import mend
from sthelix_geo.video.snakes.snake import Snake

_LEAST_AREA_PIXELS = 1  # with less in view, the object was not seen
_SHORTEST_CUT_PIXELS = 1e-6  # a shorter line is only a touch, lengthened by rounding
_LONGEST_SIDE_PIXELS = 8  # a straight side may be bent on the ground, so a longer one gets more vertices
_VIEW_MARGIN_PIXELS = 2  # so that the box which is examined does not itself cut the shape


class Sighting(NamedTuple):
    """One object on one frame, in the frames' CRS."""

    outline: shapely.Geometry
    cut: shapely.Geometry | None
    """The lines along which the frame's edge or nodata cuts it."""
    uncertainty_m: float


def sighting_of(snakes: list[Snake], picture: np.ndarray, grid: Grid) -> Sighting | None:
    """What the picture shows of the snakes of one object, or None if it shows nothing."""
    whole = shapely.union_all([snake.outline for snake in snakes])
    if whole.is_empty:
        return None
    view = _view_round(whole, picture)
    if view.contains(whole):
        shown = whole
        cut = None
    else:
        shown = whole.intersection(view)
        cut = _cut_lines(view.boundary.intersection(whole), grid)
    if shown.area < _LEAST_AREA_PIXELS:
        return None

    outlines = mend(np.array([_on_the_ground(shown, grid)]), grid.ground)[0]
    column, row = shapely.get_coordinates(shown.centroid).T
    pixel_m = grid.pixel_sizes(column, row)[0]
    uncertainty = max(snake.uncertainty for snake in snakes)
    return Sighting(outlines[0], cut, uncertainty_m=pixel_m[0] * uncertainty)


def _cut_lines(contact: shapely.Geometry, grid: Grid) -> shapely.Geometry | None:
    lines = [line for line in shapely.get_parts(contact) if line.length > _SHORTEST_CUT_PIXELS]
    if not lines:
        return None
    return shapely.multilinestrings([_on_the_ground(line, grid) for line in lines])


def _on_the_ground(shape: shapely.Geometry, grid: Grid) -> shapely.Geometry:
    def to_xy(points: np.ndarray) -> np.ndarray:
        return np.column_stack(grid.xy(points[:, 0], points[:, 1]))

    return shapely.transform(shapely.segmentize(shape, _LONGEST_SIDE_PIXELS), to_xy)


def _view_round(shape: shapely.Geometry, picture: np.ndarray) -> shapely.Geometry:
    """What the picture shows round a shape. A gap of nodata that lies wholly within the shape counts as shown."""
    height, width = picture.shape[:2]
    low, high = np.reshape(shape.bounds, (2, 2))
    left, top = np.clip(low - _VIEW_MARGIN_PIXELS, 0, [width, height]).astype(int)
    right, bottom = np.clip(high + (_VIEW_MARGIN_PIXELS + 1), 0, [width, height]).astype(int)
    box = shapely.box(left, top, right, bottom)
    seen = ~np.isnan(picture[top:bottom, left:right, 0])
    if seen.all():
        return box

    in_picture_pixels = (1.0, 0.0, float(left), 0.0, 1.0, float(top))
    box_grid = Grid.regular(Ground("local"), seen.shape, in_picture_pixels)
    _, outlines = label_outlines(seen.astype(np.int32), box_grid)
    gaps = shapely.get_parts(outlines[0])  # label 0, the unseen, comes first
    open_gaps = gaps[~shapely.within(gaps, shape)]
    return box.difference(shapely.multipolygons(open_gaps))
