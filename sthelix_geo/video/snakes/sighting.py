"""Snakes as an outline on the ground: only what the frame shows of them."""

import numpy as np
import shapely

from sthelix_geo.detect.trace import label_outlines
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.seams import mend
from sthelix_geo.video.snakes.snake import Snake

COLUMNS = ["id", "time", "frame", "geometry", "cut", "uncert_m"]
_HAIR = 1e-6  # pixels


def sighting(snakes: list[Snake], picture: np.ndarray, grid: Grid) -> tuple[object, object, float] | None:
    """The outline, the lines where the frame's edge or nodata cuts it, and its uncertainty in metres."""
    whole = shapely.union_all([snake.outline for snake in snakes])
    if whole.is_empty:
        return None
    view = _view(whole, picture)
    shown, cut = whole, None
    if not view.contains(whole):
        shown, cut = whole.intersection(view), view.boundary.intersection(whole)
    if shown.area < 1:
        return None

    def placed(shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shapely.segmentize(shape, 8), lambda points: np.column_stack(grid.xy(*points.T)))

    lines = [placed(line) for line in shapely.get_parts(cut) if line.length > _HAIR]
    pixel_m = grid.pixel_sizes(*shapely.get_coordinates(shown.centroid).T)[0][0]
    outline = mend(np.array([placed(shown)]), grid.ground)[0][0]
    return outline, shapely.multilinestrings(lines) if lines else None, pixel_m * max(s.uncertainty for s in snakes)


def _view(shape: shapely.Geometry, picture: np.ndarray) -> shapely.Geometry:
    """What the picture shows round a shape, less gaps of nodata that lie wholly within it."""
    left, top, right, bottom = np.clip(np.add(shape.bounds, [-2, -2, 3, 3]), 0, picture.shape[1::-1] * 2).astype(int)
    seen = ~np.isnan(picture[top:bottom, left:right, 0])
    if seen.all():
        return shapely.box(left, top, right, bottom)
    pixels = Grid.regular(Ground("local"), seen.shape, (1.0, 0.0, float(left), 0.0, 1.0, float(top)))
    gaps = shapely.get_parts(label_outlines(seen.astype(np.int32), pixels)[1][0])
    return shapely.box(left, top, right, bottom).difference(shapely.multipolygons(gaps[~shapely.within(gaps, shape)]))
